//! The `git` binary, run so that a repository's configuration cannot make it run anything.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::{Error, Repository, Result};

const SAFE_SETTINGS: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.quotePath", "false"),
    ("core.attributesFile", "/dev/null"),
    ("mailmap.file", "/dev/null"),
    ("color.ui", "never"),
    ("diff.submodule", "short"),
    ("submodule.recurse", "false"),
    ("log.showSignature", "false"),
    // A `%G?` in a format, which the repository may set, starts these.
    ("gpg.program", "false"),
    ("gpg.openpgp.program", "false"),
    ("gpg.x509.program", "false"),
    ("gpg.ssh.program", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

/// The keys of each kind of driver that name a program, and the values that switch them off.
const DRIVER_SETTINGS: &[(&str, &[(&str, &str)])] = &[
    ("filter", &[("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")]),
    ("diff", &[("textconv", "cat"), ("cachetextconv", "false"), ("command", "false")]),
    ("merge", &[("driver", "false")]),
];

const SAFE_ENVIRONMENT: &[(&str, &str)] = &[
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // Stops the lazy fetch of a git too old to know the variable above.
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];

/// What would point git at another repository, as it is when a hook runs us.
const LOCATING_ENVIRONMENT: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];

const MAX_FETCH_TIME: Duration = Duration::from_secs(6 * 3600);
const MAX_ERROR_BYTES: u64 = 4096;

/// How long an answer may take and how large it may be.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(60), bytes: 64 << 20 }
    }
}

/// One read-only git command. Put `--end-of-options` or `--` before any text that is not yours.
pub struct Git {
    command: Command,
    subcommand: String,
    input: Vec<u8>,
    limits: Limits,
}

#[derive(Debug)]
pub struct GitOutput {
    pub stdout: Vec<u8>,
    /// Whether a limit stopped the command.
    pub partial: bool,
}

impl Git {
    pub(super) fn reading(repository: &Repository, subcommand: &str) -> Self {
        let mut command = Command::new("git");
        command.env_clear().envs(SAFE_ENVIRONMENT.iter().copied());
        for name in ["PATH", "HOME", "XDG_CONFIG_HOME", "TZ"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        let settings = settings(repository);
        command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (number, (key, value)) in settings.into_iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command.current_dir(repository.path()).env("GIT_DIR", repository.git_dir());
        command.envs(repository.work_dir().map(|folder| ("GIT_WORK_TREE", folder)));
        command.args(["--no-pager", subcommand]);
        if matches!(subcommand, "log" | "show" | "diff" | "diff-tree" | "blame") {
            command.args(["--no-textconv", "--no-ext-diff"]);
        }
        let subcommand = subcommand.to_owned();
        Self { command, subcommand, input: Vec::new(), limits: Limits::default() }
    }

    /// For a mirror of our own, at the user's request and so with the user's credentials.
    pub(crate) fn fetching(folder: &Path, subcommand: &str) -> Self {
        let mut command = Command::new("git");
        LOCATING_ENVIRONMENT.iter().for_each(|name| _ = command.env_remove(name));
        command.current_dir(folder).env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        command.args(["-c", "core.hooksPath=/dev/null", subcommand]);
        let limits = Limits { time: MAX_FETCH_TIME, ..Limits::default() };
        Self { command, subcommand: subcommand.to_owned(), input: Vec::new(), limits }
    }

    /// Keeps git from looking in the folders above, should `git_dir` be damaged.
    pub(crate) fn in_git_dir(mut self, git_dir: &Path) -> Self {
        self.command.env("GIT_DIR", git_dir);
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Takes paths as they are spelled, with no globs or `:(magic)`.
    pub fn literal_paths(mut self) -> Self {
        self.command.env("GIT_LITERAL_PATHSPECS", "1");
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Only for a command that converts no content: the user's own filters come with it.
    pub(crate) fn with_users_settings(mut self) -> Self {
        self.command.env_remove("GIT_CONFIG_GLOBAL");
        self
    }

    /// The whole output; reaching a limit is an error.
    pub fn output(self) -> Result<Vec<u8>> {
        let (command, limits) = (self.subcommand.clone(), self.limits);
        match self.run()? {
            GitOutput { stdout, partial: false } => Ok(stdout),
            _ => {
                let message =
                    format!("no answer within {:?} and {} bytes", limits.time, limits.bytes);
                Err(Error::Git { command, message })
            }
        }
    }

    /// As [`Self::output`], as text.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output()?).into_owned())
    }

    /// What the command prints until it ends or reaches a limit.
    pub fn run(self) -> Result<GitOutput> {
        let command = self.subcommand.clone();
        self.wait().map_err(|error| {
            let message = match error.kind() {
                io::ErrorKind::NotFound => "git is not installed, or not on PATH".to_owned(),
                _ => error.to_string(),
            };
            Error::Git { command, message }
        })
    }

    fn wait(mut self) -> io::Result<GitOutput> {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped");
        };
        let (Limits { time, bytes }, input) = (self.limits, self.input);
        let (mut printed, mut complaint) = (Vec::new(), Vec::new());
        let (finished, watch) = mpsc::channel();
        let (status, partial) = thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(&input));
            scope.spawn(|| {
                stderr.by_ref().take(MAX_ERROR_BYTES).read_to_end(&mut complaint)?;
                io::copy(&mut stderr, &mut io::sink())
            });
            scope.spawn(|| {
                let read = stdout.take((bytes as u64).saturating_add(1)).read_to_end(&mut printed);
                finished.send(read.is_ok_and(|length| length <= bytes))
            });
            let partial = watch.recv_timeout(time) != Ok(true);
            if partial {
                // It fails only when git has just ended by itself.
                let _ = child.kill();
            }
            (child.wait(), partial)
        });
        if !status?.success() && !partial {
            let complaint = String::from_utf8_lossy(&complaint);
            return Err(io::Error::other(complaint.trim().trim_start_matches("fatal: ")));
        }
        printed.truncate(bytes);
        Ok(GitOutput { stdout: printed, partial })
    }
}

fn settings(repository: &Repository) -> Vec<(std::ffi::OsString, &'static str)> {
    use std::os::unix::ffi::OsStringExt;

    let mut settings: Vec<_> =
        SAFE_SETTINGS.iter().map(|&(key, value)| (key.into(), value)).collect();
    let gix = repository.gix();
    let configuration = gix.config_snapshot();
    for &(kind, keys) in DRIVER_SETTINGS {
        for section in configuration.plumbing().sections_by_name(kind).into_iter().flatten() {
            let header = section.header();
            let Some(driver) = header.subsection_name() else { continue };
            settings.extend(keys.iter().map(|&(key, value)| {
                let key = [kind.as_bytes(), driver, key.as_bytes()].join(&b'.');
                (std::ffi::OsString::from_vec(key), value)
            }));
        }
    }
    settings
}

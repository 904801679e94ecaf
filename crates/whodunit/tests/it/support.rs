use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder, and the binary run in it with fresh state and a clean environment.
pub(crate) struct Scratch {
    folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(scratch.path("home")).unwrap();
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The binary. Its state, and its `config.toml`, are in `state`.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_whodunit"));
        self.clean(&mut command, self.folder.path());
        command.env("WHODUNIT_HOME", self.path("state")).args(args);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// What a command that answers, yes or no, prints.
    pub(crate) fn text(&self, args: &[&str]) -> String {
        let output = self.run(args);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{args:?}: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The objects that a command prints under `--json`.
    pub(crate) fn json(&self, args: &[&str]) -> Vec<Value> {
        let text = self.text(&[&["--json"], args].concat());
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The message of a command that must fail with status 2.
    pub(crate) fn error(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(
            output.status.code(),
            Some(2),
            "{args:?}: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        String::from_utf8(output.stderr).unwrap()
    }

    pub(crate) fn git(&self, repo: &str, args: &[&str]) -> String {
        let mut command = Command::new("git");
        self.clean(&mut command, &self.path(repo));
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let output = command.args(identity).args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// Writes files into `repo`, making it a repository if need be, and returns the new commit.
    pub(crate) fn commit(&self, repo: &str, message: &str, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            self.write(&format!("{repo}/{name}"), content);
        }
        if !self.path(repo).join(".git").exists() {
            self.git(repo, &["init", "-q", "-b", "main"]);
        }
        self.git(repo, &["add", "-A"]);
        self.git(repo, &["commit", "-q", "--allow-empty", "-m", message]);
        self.git(repo, &["rev-parse", "HEAD"])
    }

    fn clean(&self, command: &mut Command, folder: &Path) {
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path("home"))
            .env("LANG", "C.UTF-8")
            .current_dir(folder)
            .stdin(Stdio::null());
    }
}

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use whodunit_sandbox::{Command, Error, Exit, Host, Isolation, Options, Scratch};

/// A made-up machine: a workspace, a home folder and a folder outside both.
pub(crate) struct World {
    folder: TempDir,
    options: Options,
}

/// Runs the test under each kind of isolation that this system has, and Landlock at its oldest too.
pub(crate) fn in_each_sandbox(test: impl Fn(&World)) {
    let kinds = [
        (Isolation::Namespaces, None),
        (Isolation::Landlock, None),
        (Isolation::Landlock, Some(2)),
    ];
    let mut tested = 0;
    for (isolation, landlock_abi) in kinds {
        let world =
            World::new(Options { isolation: Some(isolation), landlock_abi, ..Options::default() });
        match Scratch::new(&world.host(), &world.path("workspace"), &world.options) {
            Err(Error::Unavailable(reason)) => eprintln!("not tested with {isolation:?}: {reason}"),
            other => {
                drop(other.unwrap());
                println!("with {isolation:?}, Landlock version {landlock_abi:?}");
                test(&world);
                tested += 1;
            }
        }
    }
    assert!(tested > 0, "this system has no sandbox");
}

impl World {
    pub(crate) fn new(options: Options) -> Self {
        let world = Self { folder: tempfile::tempdir().unwrap(), options };
        for folder in ["workspace", "home", "outside", "state"] {
            fs::create_dir(world.path(folder)).unwrap();
        }
        world
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn host(&self) -> Host {
        let python = outside(Path::new("/"), "python3 -c 'import sys; print(sys.base_prefix)'");
        let variables = [
            ("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", python.trim())),
            ("HOME", self.path("home").display().to_string()),
            ("DEPLOY_TOKEN", "hunter2-in-the-environment".to_owned()),
        ];
        Host::new(&self.path("state"), variables.map(|(name, value)| (name.to_owned(), value)))
    }

    pub(crate) fn scratch(&self) -> Scratch {
        self.scratch_with(|_| ())
    }

    pub(crate) fn scratch_with(&self, change: impl FnOnce(&mut Options)) -> Scratch {
        let mut options = self.options.clone();
        change(&mut options);
        Scratch::new(&self.host(), &self.path("workspace"), &options).unwrap()
    }

    /// The line with `@` standing for the world's folder.
    pub(crate) fn line(&self, line: &str) -> Command {
        Command::shell(&line.replace("@/", &self.path("").display().to_string()))
    }
}

pub(crate) fn python(code: &str) -> Command {
    Command::new(["python3", "-c", code])
}

pub(crate) fn run(scratch: &mut Scratch, command: &Command) -> (Exit, String) {
    let finished = scratch.run(command).unwrap();
    (finished.exit, String::from_utf8_lossy(&finished.output).into_owned())
}

/// The output of a command that must succeed.
#[track_caller]
pub(crate) fn output(scratch: &mut Scratch, command: &Command) -> String {
    let (exit, output) = run(scratch, command);
    assert_eq!(exit, Exit::Code(0), "{output}");
    output
}

#[track_caller]
pub(crate) fn outside(folder: &Path, line: &str) -> String {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-ec", line]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for who in ["AUTHOR", "COMMITTER"] {
        shell
            .env(format!("GIT_{who}_NAME"), "Test")
            .env(format!("GIT_{who}_EMAIL"), "test@example.com");
    }
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

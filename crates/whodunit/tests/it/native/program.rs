//! A program that crashes. Its first comments say how to build it and what the verdict must name.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use itertools::Itertools;
use serde_json::Value;

use crate::support::Scratch;

pub(super) struct Program {
    pub(super) name: String,
    source: String,
    pub(super) scratch: Scratch,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/crashes")
}

pub(super) fn all_names() -> Vec<String> {
    let entries = fs::read_dir(folder()).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

/// Runs a shell script in the scratch folder.
pub(super) fn try_shell(scratch: &Scratch, script: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(scratch.path("")).env_remove("DEBUGINFOD_URLS");
    command.env_remove("RUST_BACKTRACE").output().unwrap()
}

pub(super) fn shell(scratch: &Scratch, script: &str) -> String {
    let output = try_shell(scratch, script);
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

impl Program {
    /// Builds `program` in a folder of its own.
    pub(super) fn build(name: &str, compiler: &str) -> Self {
        let source = fs::read_to_string(folder().join(name)).unwrap();
        let program = Self { name: name.to_owned(), source, scratch: Scratch::new() };
        program.scratch.write(name, &program.source);
        program.shell(&format!("{compiler} -g {name} -o program {}", program.header("flags")));
        program
    }

    /// Built with the machine's C compiler, and dumped into `core` by `capture`.
    pub(super) fn captured(name: &str, flags: &str) -> Self {
        let program = Self::build(name, &format!("cc -pthread {flags}"));
        program.capture();
        program
    }

    pub(super) fn header(&self, key: &str) -> &str {
        let prefix = format!("// {key}: ");
        self.source.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap_or_default()
    }

    pub(super) fn shell(&self, script: &str) -> String {
        shell(&self.scratch, script)
    }

    pub(super) fn capture(&self) -> Value {
        self.scratch.json(&["capture", "--keep", "core", "--", "./program"]).remove(0)
    }

    /// Leaves the core that the kernel, or qemu, writes in `core`.
    pub(super) fn crash(&self, runner: &str) {
        try_shell(&self.scratch, &format!("ulimit -c unlimited; {runner} ./program"));
        let cores = self.shell("ls qemu_*.core core* 2>/dev/null | sort -r || true");
        let core = cores.lines().next().expect("the machine writes cores into the working folder");
        fs::rename(self.scratch.path(core), self.scratch.path("core")).unwrap();
    }

    pub(super) fn analyze(&self, args: &[&str]) -> Value {
        self.scratch.json(&[&["analyze"], args].concat()).remove(0)
    }

    /// What is wrong with the verdict, if anything.
    pub(super) fn judge(&self, case: &Value) -> Option<String> {
        let (cause, said) = (&case["verdict"]["cause"], claims(case));
        let is_right = cause == self.header("cause")
            && self.header("names").split(", ").all(|name| said.contains(name));
        (!is_right).then(|| format!("{}: {cause}: {said}", self.name))
    }
}

pub(super) fn claims(case: &Value) -> String {
    case["verdict"]["claims"]
        .as_array()
        .unwrap()
        .iter()
        .map(|claim| claim["text"].as_str().unwrap())
        .join("\n")
}

pub(super) fn frames(case: &Value) -> &[Value] {
    let threads = case["report"]["threads"].as_array().unwrap();
    threads.iter().find(|thread| thread["faulting"] == true).unwrap()["frames"].as_array().unwrap()
}

/// `function:line` for each frame of the faulting thread.
pub(super) fn stack(case: &Value) -> Vec<String> {
    frames(case).iter().map(place).collect()
}

pub(super) fn place(frame: &Value) -> String {
    format!("{}:{}", frame["function"].as_str().unwrap_or("?"), frame["line"].as_u64().unwrap_or(0))
}

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What to run in a checkout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The program and its arguments. No shell reads them.
    pub arguments: Vec<String>,
    /// Relative to the checkout.
    pub folder: PathBuf,
    /// Added to the clean environment.
    pub variables: Vec<(String, String)>,
    pub network: Network,
    pub limits: Limits,
}

impl Command {
    pub fn new(arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { arguments: arguments.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn shell(line: &str) -> Self {
        Self::new(["sh", "-c", line])
    }

    /// The shell line that does the same, which is what the policy judges and a person approves.
    pub fn line(&self) -> String {
        let quote = |word: &str| match shlex::try_quote(word) {
            Ok(quoted) => quoted.into_owned(),
            // No program can be given a zero byte, so this line will never run.
            Err(_) => format!("$'{}'", word.escape_default()),
        };
        let variables =
            self.variables.iter().map(|(name, value)| format!("{name}={}", quote(value)));
        variables.chain(self.arguments.iter().map(|word| quote(word))).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    /// A command reaches only what it started itself.
    #[default]
    OwnLoopback,
    /// The host's network, for an approved installation.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub seconds: u64,
    /// For all processes together.
    pub memory_mb: u64,
    /// Processes and threads alive at one time.
    pub processes: u64,
    pub output_mb: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 1800, memory_mb: 8192, processes: 4096, output_mb: 256 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// The sandbox ended it.
    Limit(Limit),
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
            Self::Limit(Limit::Time) => f.write_str("stopped at the time limit"),
            Self::Limit(Limit::Memory) => f.write_str("stopped at the memory limit"),
            Self::Limit(Limit::Processes) => f.write_str("stopped at the limit on processes"),
            Self::Limit(Limit::Output) => f.write_str("stopped at the limit on output"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub exit: Exit,
    /// Standard output and standard error, in the order written.
    pub output: Vec<u8>,
    pub duration: Duration,
}

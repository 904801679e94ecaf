use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use whodunit_case::{Error, Exception, Frame};

/// What is known of how the command ended, apart from its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Unknown,
    Succeeded,
    Failed,
    TimedOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Code did not compile, or tests could not be loaded, and no test failed.
    BuildError,
    /// The runner ended normally, and found or ran no test.
    NoTests,
    Timeout,
    Unknown,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::BuildError => "build-error",
            Self::NoTests => "no-tests",
            Self::Timeout => "timeout",
            Self::Unknown => "unknown",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Digest {
    pub outcome: Outcome,
    pub tools: Vec<String>,
    /// The runners' own totals. They exceed `tests` where a runner does not name what passed.
    pub counts: Counts,
    pub tests: Vec<Test>,
    pub failures: Vec<Failure>,
    pub omitted: Omitted,
    /// What a person or a model is shown.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The same from one run of the suite to the next.
    pub id: String,
    pub status: Status,
}

/// When one test is reported twice, the later in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Also a failure that was expected.
    Skipped,
    Passed,
    Failed,
    /// It failed, then passed when the runner tried again.
    Flaky,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.passed = self.passed.saturating_add(more.passed);
        self.failed = self.failed.saturating_add(more.failed);
        self.skipped = self.skipped.saturating_add(more.skipped);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Test,
    /// A compiler's error, or tests that could not be loaded.
    Build,
    /// An error line that belongs to neither.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The [`Test::id`].
    pub test: Option<String>,
    /// The failure as the log names it.
    pub title: String,
    pub message: String,
    pub location: Option<Location>,
    /// The exception or panic, as a crash report's would be read.
    pub error: Option<Error>,
    /// Innermost first.
    pub stack: Vec<Frame>,
    pub causes: Vec<Exception>,
    /// Its first and last line in the log, from 1. Unset for one that only a report file tells of.
    pub lines: Option<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
}

/// What the digest does not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omitted {
    pub log_lines: usize,
    /// Failures whose message `text` shortens.
    pub shortened_messages: usize,
    /// Failures that only `failures` holds.
    pub failures: usize,
    /// Lines that look like errors, belong to no failure, and did not fit.
    pub error_lines: usize,
    /// Tests that the runner counted without naming them.
    pub unnamed_tests: u64,
}

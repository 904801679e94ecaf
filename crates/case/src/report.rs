use serde::{Deserialize, Serialize};

use crate::{Address, Format, Frame, Thread, is_default};

/// What was read from the input: the same shape for every format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: Format,
    /// The signal, or the exception finally thrown. Its frames are the faulting thread's.
    pub error: Option<Error>,
    /// From the error's direct cause to the original one.
    pub causes: Vec<Exception>,
    pub threads: Vec<Thread>,
    /// Threads of other processes, which this one may be waiting for.
    #[serde(skip_serializing_if = "is_default")]
    pub peers: Vec<Thread>,
    /// Stacks that belong to no running thread.
    #[serde(skip_serializing_if = "is_default")]
    pub related: Vec<RelatedStack>,
    #[serde(skip_serializing_if = "is_default")]
    pub process: Process,
    /// What the program said as it aborted.
    #[serde(skip_serializing_if = "is_default")]
    pub abort_message: Option<String>,
    /// The platform's own remarks, such as a tombstone's `Cause`.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    #[serde(skip_serializing_if = "is_default")]
    pub modules: Vec<Module>,
    #[serde(skip_serializing_if = "is_default")]
    pub maps: Vec<Mapping>,
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Vec<MemoryRange>,
    /// Log lines and breadcrumbs from before the crash, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub logs: Vec<LogLine>,
    /// The words of a [`Format::Text`] report.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
    /// Whether the input ended before the report did.
    #[serde(skip_serializing_if = "is_default")]
    pub cut_off: bool,
    /// What could not be read, or is missing.
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Error {
    /// `SIGSEGV`, `EXC_BAD_ACCESS`, `java.lang.IllegalStateException`.
    #[serde(rename = "type")]
    pub kind: String,
    pub message: Option<String>,
    /// The address that could not be accessed.
    pub address: Option<Address>,
    /// The signal's code by name: `SEGV_MAPERR`, `SI_USER`, `KERN_PROTECTION_FAILURE`.
    #[serde(skip_serializing_if = "is_default")]
    pub code: Option<String>,
    /// The POSIX signal, where `kind` is a Mach exception.
    #[serde(skip_serializing_if = "is_default")]
    pub signal: Option<String>,
    /// The process that sent the signal.
    #[serde(skip_serializing_if = "is_default")]
    pub sender: Option<u64>,
}

/// One link of an exception chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exception {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: Option<String>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelatedStack {
    pub role: StackRole,
    /// The report's own heading for it.
    pub title: String,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StackRole {
    Allocated,
    Freed,
    /// The other side of a race or a lock-order inversion.
    Conflicting,
    /// Where a thread or task was started.
    Spawned,
    /// Where the exception that ended in an abort was thrown.
    Thrown,
    Suppressed,
    GroupMember,
    /// The faulting thread at another moment of a hang.
    OtherSample,
    Other,
}

/// The program and the machine, as far as the report names them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pid: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub command_line: Option<String>,
    /// The application's version or release name.
    #[serde(skip_serializing_if = "is_default")]
    pub version: Option<String>,
    /// The commit that was built.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub os: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub device: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub arch: Option<String>,
    /// When it happened, as printed.
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub label: String,
    pub text: String,
}

/// A loaded binary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Module {
    pub path: String,
    pub base: Option<Address>,
    pub size: Option<u64>,
    pub build_id: Option<String>,
}

/// A range of the address space; `end` is the first address past it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mapping {
    pub start: Address,
    pub end: Address,
    /// `rwx`, with `-` for each right that is missing.
    pub permissions: String,
    #[serde(skip_serializing_if = "is_default")]
    pub offset: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
}

/// Memory that the report dumps. It stays in the original: raw bytes cannot be redacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemoryRange {
    /// The register that points into it.
    pub register: Option<String>,
    pub start: Address,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogLine {
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub level: Option<String>,
    /// The logcat tag, logger or breadcrumb category.
    #[serde(skip_serializing_if = "is_default")]
    pub tag: Option<String>,
    pub text: String,
}

impl Report {
    pub fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    pub fn faulting_thread(&self) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.faulting)
    }

    pub fn faulting_frames(&self) -> &[Frame] {
        self.faulting_thread().map_or(&[], |thread| &thread.frames)
    }

    pub fn related(&self, role: StackRole) -> impl Iterator<Item = &RelatedStack> {
        self.related.iter().filter(move |stack| stack.role == role)
    }

    /// The text of the first note with this label.
    pub fn note(&self, label: &str) -> Option<&str> {
        self.notes.iter().find(|note| note.label == label).map(|note| note.text.as_str())
    }

    pub fn add_note(&mut self, label: &str, text: impl Into<String>) {
        self.notes.push(Note { label: label.to_owned(), text: text.into() });
    }

    /// Every stack in the report, for a pass that rewrites frames.
    pub fn stacks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Frame>> {
        let threads =
            self.threads.iter_mut().chain(&mut self.peers).map(|thread| &mut thread.frames);
        let causes = self.causes.iter_mut().map(|cause| &mut cause.frames);
        threads.chain(causes).chain(self.related.iter_mut().map(|stack| &mut stack.frames))
    }
}

impl Error {
    pub fn new(kind: impl Into<String>, message: Option<String>) -> Self {
        Self { kind: kind.into(), message, ..Self::default() }
    }
}

impl Mapping {
    pub fn contains(&self, address: Address) -> bool {
        (self.start..self.end).contains(&address)
    }
}

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NullDereference,
    UseAfterFree,
    DoubleFree,
    BufferOverflow,
    HeapCorruption,
    WildPointer,
    StackOverflow,
    Assertion,
    UncaughtException,
    IllegalInstruction,
    BusError,
    Arithmetic,
    OutOfMemory,
    FdMisuse,
    Leak,
    DataRace,
    Deadlock,
    LockWait,
    IpcWait,
    IoWait,
    Sleep,
    Busy,
    Idle,
    Watchdog,
    SentSignal,
    #[default]
    Unknown,
}

impl Cause {
    /// The cause as it reads in a sentence.
    pub fn in_words(self) -> String {
        match self {
            Self::FdMisuse => "file descriptor misuse".into(),
            Self::IpcWait => "IPC wait".into(),
            Self::IoWait => "I/O wait".into(),
            Self::Arithmetic => "arithmetic fault".into(),
            Self::Unknown => "cause unknown".into(),
            _ => self.to_string().replace('-', " "),
        }
    }

    /// Whether the damage may have been done long before, by code that is not on the stack.
    pub fn is_memory_corruption(self) -> bool {
        use Cause::*;
        matches!(self, UseAfterFree | DoubleFree | BufferOverflow | HeapCorruption | WildPointer)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Address, Frame, is_default};

/// A thread, goroutine or task, at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub name: Option<String>,
    /// The thread that crashed or, in a hang, the one that does not answer.
    pub faulting: bool,
    pub frames: Vec<Frame>,
    /// The id by which the report's other parts name this thread.
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<u64>,
    /// Set in reports that can hold several processes.
    #[serde(skip_serializing_if = "is_default")]
    pub pid: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub state: Option<ThreadState>,
    /// Processor time used since the thread started.
    #[serde(skip_serializing_if = "is_default")]
    pub cpu_ms: Option<u64>,
    /// By lower-case name, as the platform calls them (`rip`, `x0`, `sp`).
    #[serde(skip_serializing_if = "is_default")]
    pub registers: BTreeMap<String, Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub waits: Option<Wait>,
    /// The locks held, named as [`Wait::object`] names them.
    #[serde(skip_serializing_if = "is_default")]
    pub holds: Vec<String>,
}

/// What the scheduler or the runtime said a thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ThreadState {
    Running,
    /// Trying to take a lock.
    Blocked,
    /// Waiting to be woken: a condition, a channel, a future.
    Waiting,
    Sleeping,
    Io,
    /// In native code, where the runtime cannot tell running from waiting.
    Native,
    /// Stopped by the runtime, often just to be dumped.
    Suspended,
}

/// What a thread cannot go on without.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    /// The lock's address or name, or the call.
    pub object: String,
    /// What the object is, such as its class.
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub holder: Option<ThreadRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitKind {
    Lock,
    Condition,
    Ipc,
}

/// A thread by [`Thread::id`], in the same process unless `pid` says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadRef {
    pub id: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pid: Option<u64>,
}

impl Thread {
    /// How a sentence refers to this thread.
    pub fn label(&self) -> String {
        match (&self.name, self.id) {
            (Some(name), _) => format!("`{name}`"),
            (None, Some(id)) => format!("thread {id}"),
            (None, None) => "the thread".into(),
        }
    }

    pub fn stack_pointer(&self) -> Option<Address> {
        self.first_register(&["sp", "rsp", "esp", "r13"])
    }

    pub fn program_counter(&self) -> Option<Address> {
        self.first_register(&["pc", "rip", "eip"])
    }

    fn first_register(&self, names: &[&str]) -> Option<Address> {
        names.iter().find_map(|name| self.registers.get(*name).copied())
    }
}

//! The vocabulary of whodunit: reports, evidence, verdicts and events. No I/O.
//!
//! These types are the JSON contract and the stored form of a case, so a field is only ever added,
//! with a default.

mod address;
mod audit;
mod case;
mod cause;
mod evidence;
mod finding;
mod format;
mod frame;
mod report;
mod thread;
mod verdict;

pub use address::Address;
pub use audit::{Decision, Ruling, ToolCall};
pub use case::{Case, CaseId, Event, Fingerprint, Hidden, Step};
pub use cause::Cause;
pub use evidence::{Evidence, EvidenceId, Observation, Trust};
pub use finding::{Conclusion, Diagnosis, Finding, Statement};
pub use format::Format;
pub use frame::{Frame, Unwound, Variable};
pub use report::{
    Error, Exception, LogLine, Mapping, MemoryRange, Module, Note, Process, RelatedStack, Report,
    StackRole,
};
pub use thread::{Thread, ThreadRef, ThreadState, Wait, WaitKind};
pub use verdict::{
    Claim, ClaimKind, Excerpt, Grade, Hypothesis, HypothesisStatus, KeyFrames, Suspect, Verdict,
};

/// Keeps defaults out of the JSON, where thousands of frames would repeat them.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

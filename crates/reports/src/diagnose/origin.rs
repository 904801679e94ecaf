//! The link of an exception chain that decides the cause.

use whodunit_case::{Exception, Frame, Report, StackRole};

use crate::scan::Scan;

#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub(crate) kind: Option<&'a str>,
    pub(crate) message: Option<&'a str>,
    pub(crate) frames: &'a [Frame],
    /// Whether the error finally thrown only wraps it.
    pub(crate) is_wrapped: bool,
}

/// These are attached to say where something else happened.
fn only_gives_context(cause: &Exception) -> bool {
    let message = cause.message.as_deref().unwrap_or_default();
    cause.kind.ends_with("StackTrace")
        || cause.kind.contains_any(&[
            "OnAssemblyException",
            "RxJavaAssembly",
            "DiagnosticCoroutine",
        ])
        || message.starts_with("Remote stack trace")
}

pub(crate) fn of(report: &Report) -> Origin<'_> {
    let chain = &report.causes
        [..report.causes.iter().position(only_gives_context).unwrap_or(report.causes.len())];
    let thrown = report.related(StackRole::Thrown).map(|stack| stack.frames.as_slice());
    let stacks = chain.iter().rev().map(|cause| cause.frames.as_slice());
    let frames =
        stacks.chain(thrown).find(|frames| !frames.is_empty()).unwrap_or(report.faulting_frames());
    match chain.last() {
        Some(cause) => Origin {
            kind: Some(&cause.kind),
            message: cause.message.as_deref(),
            frames,
            is_wrapped: true,
        },
        None => {
            let error = report.error.as_ref();
            Origin {
                kind: error.map(|error| error.kind.as_str()),
                message: error.and_then(|error| error.message.as_deref()),
                frames,
                is_wrapped: false,
            }
        }
    }
}

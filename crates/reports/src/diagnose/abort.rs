//! An abort or a trap is deliberate: first read what the program said, then who called it.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, RuledOut, Shown};
use whodunit_case::{Diagnosis, Observation, StackRole};

use super::{QUOTED, Scene, Telltale, first_telltale, frame_evidence};
use crate::shortened;

const OVERWRITTEN: &str = "The allocator found its own records damaged.";
const UNCAUGHT: &str = "An exception was thrown and nothing caught it.";
const FAILED_CHECK: &str = "The program stopped itself on a failed check.";
const SMASHED: &str = "A write ran past a buffer on the stack and hit the canary.";
const FORTIFIED: &str = "A fortified library call stopped a write past the end of its buffer.";
const DESCRIPTOR: &str = "A file descriptor was used by code that does not own it; the thread that aborted may be innocent.";

#[rustfmt::skip]
const MESSAGES: &[Telltale] = &[
    Telltale(&["destroyed mutex", "deallocated instance", "already deallocated", "deleted global reference", "deleted local reference"], UseAfterFree, Likely, "An object was used after it had been destroyed."),
    Telltale(&["FD_SET", "fdsan", "close file descriptor", "exchange ownership of file descriptor"], FdMisuse, Shown, DESCRIPTOR),
    Telltale(&["EBADF", "Bad file descriptor", "Too many open files"], FdMisuse, Likely, DESCRIPTOR),
    Telltale(&["stack corruption detected", "stack smashing detected", "stack buffer overflow"], BufferOverflow, Shown, SMASHED),
    Telltale(&["-byte write into", "-byte read from", "past end of", "buffer overflow detected", "detected buffer overflow"], BufferOverflow, Shown, FORTIFIED),
    Telltale(&["FORTIFY"], BufferOverflow, Likely, FORTIFIED),
    Telltale(&["double free detected", "(fasttop)"], DoubleFree, Shown, "The allocator was given a block that was already free."),
    Telltale(&["invalid chunk state", "(!prev)", "(top)", "ouble free of", "was not allocated", "double free for"], DoubleFree, Likely, "The allocator was given a block that it does not hold as live."),
    Telltale(&["bad_alloc", "ut of memory", "OutOfMemory", "memory allocation of", "Failed to allocate"], OutOfMemory, Likely, "An allocation failed."),
    Telltale(&["corrupted", "corruption", "free(): ", "malloc(): ", "realloc(): ", "munmap_chunk", "Scudo ERROR", "ncorrect checksum", "sysmalloc"], HeapCorruption, Likely, OVERWRITTEN),
    Telltale(&["overflowed its stack", "StackOverflowError"], StackOverflow, Likely, "The stack ran out."),
    Telltale(&["pending exception"], UncaughtException, Likely, "A Java exception from an earlier JNI call was still pending when native code went on."),
    Telltale(&["uncaught exception", "terminate called after throwing", "terminating due to uncaught"], UncaughtException, Shown, UNCAUGHT),
    Telltale(&["already owned by current thread", "deadlock"], Deadlock, Likely, "The thread would have waited for itself."),
    Telltale(&["Assertion `", "Assertion '", "Assertion failed", "assertion \""], Assertion, Shown, "An assertion failed."),
    Telltale(&["ssertion", "Check failed", "CHECK", "Fatal error", "Precondition failed", "BUG IN CLIENT", "JNI DETECTED ERROR"], Assertion, Likely, FAILED_CHECK),
    Telltale(&["panicked at", "called `"], UncaughtException, Likely, "A Rust panic ended the process."),
];

#[rustfmt::skip]
const CALLERS: &[Telltale] = &[
    Telltale(&["__stack_chk_fail"], BufferOverflow, Shown, SMASHED),
    Telltale(&["__chk_fail", "__fortify_fail", "__fortify_fatal"], BufferOverflow, Likely, FORTIFIED),
    Telltale(&["fdsan_error"], FdMisuse, Shown, DESCRIPTOR),
    Telltale(&["__assert_fail", "__assert_rtn", "__assert2", "g_assertion_message"], Assertion, Shown, "An assertion failed."),
    Telltale(&["reportInvalidChunkState", "POINTER_BEING_FREED"], DoubleFree, Likely, "The allocator was given a block that it does not hold as live."),
    Telltale(&["malloc_printerr", "malloc_report", "malloc_zone_error", "scudo::report", "scudo::die"], HeapCorruption, Likely, OVERWRITTEN),
    Telltale(&["handle_alloc_error", "throw_bad_alloc", "OOMErrorHandler", "OutOfMemory"], OutOfMemory, Likely, "An allocation failed."),
    Telltale(&["stack_overflow::imp"], StackOverflow, Likely, "The stack ran out."),
    Telltale(&["swift_abortRetainUnowned"], UseAfterFree, Likely, "An unowned reference was read after its object had gone."),
    Telltale(&["objc_exception_throw", "_objc_terminate", "__cxa_throw", "__cxa_rethrow", "std::terminate", "_crashOnException"], UncaughtException, Likely, UNCAUGHT),
    Telltale(&["panic_cannot_unwind"], UncaughtException, Likely, "A Rust panic reached a function that cannot unwind."),
    Telltale(&["rust_panic", "panicking::"], UncaughtException, Likely, "A Rust panic ended the process."),
    Telltale(&["_assertionFailure", "_dispatch_assert", "fatalError", "runtime failure", "LogMessage", "__android_log_assert"], Assertion, Likely, FAILED_CHECK),
];

const DEPTH: usize = 20;

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let report = scene.report;
    let Some(signal @ ("SIGABRT" | "SIGTRAP" | "SIGILL" | "signal 35")) = scene.signal() else {
        return;
    };
    // Sentry has no field for the abort message but the error's own.
    let said = report
        .abort_message
        .as_deref()
        .or(report.error.as_ref().and_then(|error| error.message.as_deref()));
    let said = said.filter(|message| scene.trusts(message, diagnosis));
    let before = diagnosis.findings.len();
    if let Some((message, Telltale(words, cause, conclusion, text))) =
        said.and_then(|message| Some((message, first_telltale(MESSAGES, message)?)))
    {
        let line = message
            .lines()
            .position(|line| words.iter().any(|word| line.contains(word)))
            .unwrap_or(0);
        let quoted = shortened(
            &message.lines().skip(line).take(2).map(str::trim).collect::<Vec<_>>().join(" "),
            QUOTED,
        );
        let text = if matches!(cause, Assertion | UncaughtException) {
            format!("{}: {quoted}", text.trim_end_matches('.'))
        } else {
            (*text).to_owned()
        };
        diagnosis.conclude(
            *conclusion,
            *cause,
            text,
            [Observation::reported("abort message", quoted)],
        );
    } else if let Some(thrown) = report.related(StackRole::Thrown).next() {
        diagnosis.conclude(
            Shown,
            UncaughtException,
            UNCAUGHT,
            [Observation::reported("stack", format!("the report has a {}", thrown.title))],
        );
    } else if let Some((frame, Telltale(_, cause, conclusion, text))) =
        CALLERS.iter().find_map(|caller| Some((scene.on_stack(DEPTH, caller.0)?, caller)))
    {
        diagnosis.conclude(*conclusion, *cause, *text, [frame_evidence(frame)]);
    } else if signal == "SIGABRT"
        && (report.abort_message.is_some() || scene.on_stack(6, &["abort"]).is_some())
    {
        let quoted = report
            .abort_message
            .as_ref()
            .map(|message| Observation::reported("abort message", shortened(message, QUOTED)));
        diagnosis.conclude(
            Likely,
            Assertion,
            "The program called `abort` on purpose.",
            [scene.error_evidence()].into_iter().chain(quoted),
        );
    }
    if diagnosis.findings.len() > before && signal == "SIGABRT" {
        diagnosis.conclude(
            RuledOut,
            SentSignal,
            "the process aborted itself",
            [scene.error_evidence()],
        );
    }
}

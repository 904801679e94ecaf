//! An exception or a panic: the original cause of the chain decides.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, RuledOut, Shown};
use whodunit_case::{Cause, ClaimKind, Conclusion, Diagnosis, Format, Observation, StackRole};

use super::{QUOTED, Scene, frame_evidence};
use crate::scan::Scan;
use crate::{notes, shortened};

/// How the type's name ends, what the message holds (anything, if none), and what that means.
struct Sign(&'static [&'static str], &'static [&'static str], Cause, Conclusion);

const ANY: &[&str] = &[""];

#[rustfmt::skip]
const SIGNS: &[Sign] = &[
    Sign(&["NullPointerException", "NullReferenceException"], ANY, NullDereference, Shown),
    Sign(&["AttributeError", "TypeError"], &["'NoneType' object"], NullDereference, Shown),
    Sign(&["TypeError"], &["of undefined", "of null", "undefined is not an object", "null is not an object"], NullDereference, Shown),
    Sign(&["NoMethodError"], &["for nil"], NullDereference, Shown),
    Sign(&["panic"], &["nil pointer dereference"], NullDereference, Shown),
    Sign(&["Error", "Exception"], &["() on null", "Null check operator used", "was called on null"], NullDereference, Shown),
    Sign(&["Error", "Exception"], &["\" on null", "of type null", "as it is undefined", "as it is null", "undefined or null", "type 'Null' is not"], NullDereference, Likely),
    Sign(&["TypeError"], &["NoneType", " is undefined", " is null", "nil can't be", "conversion of nil"], NullDereference, Likely),
    Sign(&["StackOverflowError", "StackOverflowException", "RecursionError", "SystemStackError", "stack overflow"], ANY, StackOverflow, Shown),
    Sign(&["fatal error"], &["stack overflow"], StackOverflow, Shown),
    Sign(ANY, &["Maximum call stack size", "maximum recursion depth", "too much recursion"], StackOverflow, Shown),
    Sign(ANY, &["stack overflow", "Stack overflow", "Stack Overflow", "function nesting level", "stack level too deep"], StackOverflow, Likely),
    Sign(&["OutOfMemoryError", "OutOfMemoryException", "MemoryError", "allocation failure"], ANY, OutOfMemory, Shown),
    Sign(&["atal error", "FATAL ERROR", "FatalError"], &["out of memory", "Allowed memory size"], OutOfMemory, Shown),
    Sign(ANY, &["out of memory", "Out of memory", "OutOfMemory", "annot allocate memory"], OutOfMemory, Likely),
    Sign(&["fatal error"], &["concurrent map"], DataRace, Shown),
    Sign(&["fatal error"], &["all goroutines are asleep"], Deadlock, Shown),
    Sign(&["fatal"], &["No live threads left"], Deadlock, Likely),
    Sign(&["AssertionError", "AssertionFailedError", "ComparisonFailure", "AssertionException", "ExpectationNotMetError", "assertion"], ANY, Assertion, Likely),
    Sign(&["panic", "Error", "FailFast"], &["assertion failed", "assertion `", "Assertion failed", "Failed assertion"], Assertion, Likely),
    Sign(&["AccessViolationException"], ANY, WildPointer, Likely),
    Sign(&["Fatal error"], &["Maximum execution time"], Watchdog, Likely),
];

/// With these in it, an exception may stand for one of the more particular causes.
const DOUBTS: &[&str] = &[
    "null",
    "nil",
    "none",
    "undefined",
    "uninitiali",
    "lateinit",
    "assert",
    "zero",
    "arithmetic",
    "overflow",
    "memory",
    "deadlock",
    "concurrentmod",
    "open files",
    "descriptor",
    "timed out",
    "timeout",
    "interrupt",
    "disposed",
    "unreachable",
    "fatal",
    "not responding",
    "notresponding",
];

fn classify(kind: &str, message: &str) -> Option<(Cause, Conclusion)> {
    let fits = |Sign(endings, words, ..): &&Sign| {
        endings.iter().any(|ending| kind.ends_with(ending)) && message.contains_any(words)
    };
    SIGNS.iter().find(fits).map(|Sign(.., cause, conclusion)| (*cause, *conclusion))
}

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let (report, origin) = (scene.report, scene.origin);
    let (Some(error), Some(kind)) = (&report.error, origin.kind) else { return };
    let is_native = matches!(
        report.format,
        Format::Sanitizer
            | Format::Valgrind
            | Format::JvmHsErr
            | Format::Core
            | Format::Minidump
            | Format::KernelOom
    );
    if is_native
        || scene.signal().is_some()
        || super::hang::is_hang(scene)
        || diagnosis.leading().is_some()
        || kind.starts_with_any(&["EXC_", "EXCEPTION_", "0"])
    {
        return;
    }
    // A message may quote other errors on its later lines.
    let message = origin.message.and_then(|message| message.lines().next()).unwrap_or_default();
    let quoted =
        format!("{kind}: {}", shortened(message, QUOTED)).trim_end_matches([':', ' ']).to_owned();
    let evidence =
        Observation::reported(if origin.is_wrapped { "original cause" } else { "error" }, &quoted);
    let particular = classify(kind, message);
    let (cause, mut conclusion) = particular.unwrap_or_else(|| {
        let doubtful = format!("{kind} {message}").to_lowercase().contains_any(DOUBTS)
            || kind == "panic" && message.is_empty();
        (UncaughtException, if doubtful { Likely } else { Shown })
    });

    let links = std::iter::once((&error.kind, &error.message))
        .chain(report.causes.iter().map(|link| (&link.kind, &link.message)));
    let others =
        links.filter_map(|(kind, message)| classify(kind, message.as_deref().unwrap_or_default()));
    let members = report
        .related(StackRole::GroupMember)
        .filter_map(|member| classify(member.title.before(":"), &member.title));
    let is_contested = others.chain(members).any(|(other, _)| other != cause)
        || particular.is_some() && report.note(notes::IMPLICIT_CHAIN).is_some();
    // What is cut off may be the original cause.
    if is_contested || report.cut_off {
        conclusion = conclusion.min(Likely);
    }
    let text = match cause {
        NullDereference => format!("A null value was used. {quoted}"),
        UncaughtException if kind == "panic" => format!(
            "The program panicked: {}",
            if message.is_empty() {
                "the message is not in the report".into()
            } else {
                shortened(message, QUOTED)
            }
        ),
        _ => quoted,
    };
    diagnosis.conclude(
        conclusion,
        cause,
        text,
        [evidence.clone()].into_iter().chain(origin.frames.first().map(frame_evidence)),
    );
    if origin.is_wrapped {
        diagnosis.state(
            ClaimKind::Fact,
            format!("`{}` was raised after `{kind}`, which is the original cause.", error.kind),
            [scene.error_evidence(), evidence.clone()],
        );
        if cause != UncaughtException {
            diagnosis.conclude(
                RuledOut,
                UncaughtException,
                format!("`{}` only follows from it", error.kind),
                [evidence],
            );
        }
    }
    for member in report.related(StackRole::GroupMember).take(3) {
        let title = shortened(&member.title, QUOTED);
        diagnosis.state(
            ClaimKind::Fact,
            format!("The group holds {title}"),
            [Observation::reported("exception group", title)],
        );
    }
    if cause == OutOfMemory {
        diagnosis.needs.push("What holds the memory? The top frame is only the last to ask for some; take a heap dump.".into());
    }
}

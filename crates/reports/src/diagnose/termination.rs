//! The system ended the process, and says why.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, RuledOut, Shown};
use whodunit_case::{ClaimKind, Diagnosis, Observation};

use super::{QUOTED, Scene, Telltale, first_telltale};
use crate::scan::Scan;
use crate::{notes, shortened};

/// Matched against lower-case text.
#[rustfmt::skip]
const REASONS: &[Telltale] = &[
    Telltale(&["8badf00d", "2343432205", "watchdog"], Watchdog, Shown, "The system's watchdog ended the app because its main thread did not answer in time."),
    Telltale(&["dead10cc"], Watchdog, Likely, "The system ended the app because it held a file or database lock while being suspended."),
    Telltale(&["oom kill", "out of memory error"], OutOfMemory, Shown, "The process ran out of memory."),
    Telltale(&["per-process-limit", "vm-pageshortage", "highwater", "high watermark"], OutOfMemory, Shown, "The system ended the process to take back its memory."),
    Telltale(&["jetsam", "exc_resource memory", "resource_type_memory"], OutOfMemory, Likely, "The system ended the process to take back its memory."),
    Telltale(&["exc_resource cpu", "exc_resource wakeups", "cpu exception"], Busy, Likely, "The process went over its allowance of processor time."),
    Telltale(&["guard_type_fd"], FdMisuse, Shown, "A guarded file descriptor was closed or duplicated by code that does not own it."),
    Telltale(&["exception_stack_overflow"], StackOverflow, Shown, "The stack ran out."),
    Telltale(&["status_heap_corruption"], HeapCorruption, Likely, "The heap's own checks found it damaged."),
    Telltale(&["internal error"], Assertion, Likely, "The virtual machine stopped itself on a failed internal check."),
];

/// Endings that are no bug in the code that was running, whatever signal they came as.
const NOT_THE_CODE: &[(&[&str], &str)] = &[
    (&["code signature invalid", "codesigning"], "The system refused a code signature"),
    (
        &["dyld ", "library not loaded", "symbol not found"],
        "The dynamic linker could not load the program",
    ),
    (&["c00010ff"], "The system ended the app because the device was too hot"),
    (&["tcc "], "The app used protected data with no usage description in its Info.plist"),
];

pub(super) const ANOTHER_REASON: &str = "the system names another reason";

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let report = scene.report;
    let Some(error) = &report.error else { return };
    let reasons = report
        .notes
        .iter()
        .filter(|note| note.label.starts_with(notes::TERMINATION))
        .map(|note| note.text.as_str());
    let reasons: Vec<&str> = reasons.filter(|reason| scene.trusts(reason, diagnosis)).collect();
    // An exception's message may speak of anything; only the system's own errors count here.
    let is_from_system = error.kind.starts_with_any(&[
        "EXC_",
        "EXCEPTION_",
        "STATUS_",
        "Jetsam",
        "OOM kill",
        "Out of Memory Error",
        "Internal Error",
        "CPU exception",
        "Watchdog",
    ]);
    let own = if is_from_system {
        format!("{} {}", error.kind, error.message.as_deref().unwrap_or_default())
    } else {
        String::new()
    };
    let text = format!("{own} {}", reasons.join(" ")).to_lowercase();
    let mut evidence = vec![scene.error_evidence()];
    evidence.extend(
        reasons
            .iter()
            .map(|reason| Observation::reported("termination", shortened(reason, QUOTED))),
    );

    if let Some((_, what)) = NOT_THE_CODE.iter().find(|(words, _)| text.contains_any(words)) {
        diagnosis.state(
            ClaimKind::Fact,
            format!("{what}; this is no memory bug."),
            evidence.clone(),
        );
        for cause in [NullDereference, WildPointer, Assertion, SentSignal] {
            diagnosis.conclude(RuledOut, cause, ANOTHER_REASON, evidence.clone());
        }
    } else if let Some(Telltale(_, cause, conclusion, text)) = first_telltale(REASONS, &text) {
        let detail = error.message.as_ref().filter(|_| *cause == OutOfMemory).map(|message| {
            format!("Out of memory: {}.", shortened(message, QUOTED).trim_end_matches('.'))
        });
        diagnosis.conclude(*conclusion, *cause, detail.unwrap_or((*text).to_owned()), evidence);
    }
    if let Some(largest) = report
        .note(notes::LARGEST_PROCESS)
        .filter(|largest| Some(*largest) != report.process.name.as_deref())
    {
        let text = format!(
            "The largest process was `{largest}`, so the one that was killed may not be the one at fault."
        );
        diagnosis.state(
            ClaimKind::Inference,
            text,
            [Observation::reported("largest process", largest)],
        );
    }
}

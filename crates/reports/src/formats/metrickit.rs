//! MetricKit's diagnostic payload, or one diagnostic of it.

use serde_json::Value;
use whodunit_case::{Address, Error, Format, Frame, Process, Report, Thread};

use super::JsonFormat;
use super::json::Json;
use crate::scan::Scan;
use crate::{notes, signals};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    recognises: |payload| diagnostics(payload).next().is_some(),
    parse: |payload| diagnostics(payload).map(report).collect(),
};

const LISTS: &[&str] = &[
    "crashDiagnostics",
    "hangDiagnostics",
    "cpuExceptionDiagnostics",
    "diskWriteExceptionDiagnostics",
];

/// By their numbers in `mach/exception_types.h`.
const MACH_EXCEPTIONS: &[(u64, &str)] = &[
    (1, "EXC_BAD_ACCESS"),
    (2, "EXC_BAD_INSTRUCTION"),
    (3, "EXC_ARITHMETIC"),
    (6, "EXC_BREAKPOINT"),
    (10, "EXC_CRASH"),
    (11, "EXC_RESOURCE"),
    (12, "EXC_GUARD"),
];

fn diagnostics(payload: &Value) -> impl Iterator<Item = &Value> {
    let listed = LISTS.iter().flat_map(|list| payload[*list].items());
    listed.chain([payload]).filter(|diagnostic| diagnostic.get("callStackTree").is_some())
}

fn report(diagnostic: &Value) -> Report {
    let about = &diagnostic["diagnosticMetaData"];
    let mut report = Report {
        error: Some(error(about)),
        process: Process {
            name: about["bundleIdentifier"].text(),
            pid: about["pid"].number(),
            version: about["appVersion"].text(),
            os: about["osVersion"].text(),
            device: about["deviceType"].text(),
            arch: about["platformArchitecture"].text(),
            ..Process::default()
        },
        ..Report::new(Format::AppleMetrickit)
    };
    let exception = about.first_of(&["objectiveCexceptionReason", "exceptionReason"]);
    if let (Some(name), Some(message)) =
        (exception["exceptionName"].text(), exception["composedMessage"].text())
    {
        report.abort_message = Some(format!("uncaught exception '{name}', reason: '{message}'"));
    }
    if let Some(reason) = about["terminationReason"].text() {
        report.add_note(notes::TERMINATION, reason);
    }
    let is_sampled = diagnostic["callStackTree"]["callStackPerThread"] == false;
    let stacks = diagnostic["callStackTree"]["callStacks"].items();
    let attributed = stacks.iter().position(|stack| stack["threadAttributed"] == true).unwrap_or(0);
    for (index, stack) in stacks.iter().enumerate() {
        let mut frames = heaviest_path(&stack["callStackRootFrames"]);
        // A crash's root is its innermost frame; a tree of samples grows from the outermost.
        if is_sampled {
            frames.reverse();
        }
        report.threads.push(Thread {
            faulting: index == attributed,
            frames,
            id: Some(index as u64),
            ..Thread::default()
        });
    }
    report
}

fn error(about: &Value) -> Error {
    for (field, kind) in [
        ("hangDuration", "Hang"),
        ("totalCPUTime", "CPU exception"),
        ("writesCaused", "Disk write exception"),
    ] {
        if let Some(amount) = about[field].text() {
            return Error::new(kind, Some(amount));
        }
    }
    // Darwin numbers SIGBUS 10, and the other fatal signals as Linux does.
    let signal = about["signal"]
        .number()
        .and_then(|number| signals::by_number(if number == 10 { 7 } else { number }));
    let kind = MACH_EXCEPTIONS
        .iter()
        .find(|(number, _)| about["exceptionType"].number() == Some(*number))
        .map(|(_, name)| *name);
    let address = about["virtualMemoryRegionInfo"].as_str().and_then(Scan::leading_hex);
    Error {
        signal: signal.map(str::to_owned),
        address,
        ..Error::new(kind.or(signal).unwrap_or("EXC_UNKNOWN"), None)
    }
}

fn heaviest_path(mut level: &Value) -> Vec<Frame> {
    let mut frames = Vec::new();
    while let Some(entry) =
        level.items().iter().rev().max_by_key(|entry| entry["sampleCount"].number())
    {
        frames.push(Frame {
            module: entry["binaryName"].text(),
            address: entry["address"].address(),
            module_offset: entry["offsetIntoBinaryTextSegment"].number().map(Address),
            build_id: entry["binaryUUID"].build_id(),
            ..Frame::default()
        });
        level = &entry["subFrames"];
    }
    frames
}

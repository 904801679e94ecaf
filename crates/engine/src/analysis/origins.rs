//! For a null dereference: which value was null, and where it can have come from.

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Format, Frame, Observation};
use whodunit_reports::shortened;
use whodunit_source::graph::Budget;
use whodunit_source::nulls::{self, Crash, Position, Step, Trace};

use super::Inquiry;
use crate::Result;

/// The code that may be parsed beyond the failing file, and the files that may be searched. Work
/// is bounded rather than time, so that one report always gets one answer.
const MAX_BYTES: usize = 256 << 10;
const MAX_FILES: usize = 150;
const MAX_FRAMES: usize = 24;

/// A longer way is told by its two ends; the evidence has every step.
const MAX_CLAUSES: usize = 4;

/// What Rust and Swift say when an optional is unwrapped with nothing in it.
const FAILED_UNWRAPS: [&str; 2] = ["on a `None` value", "found nil while"];

pub(super) fn follow_null(inquiry: &mut Inquiry) -> Result<()> {
    let Some((snapshot, crash)) = crash(inquiry) else { return Ok(()) };
    let failing = &crash.frames[0].path;
    let size = inquiry
        .file_at(snapshot, failing)
        .and_then(|file| inquiry.files.text(file))
        .map_or(0, |text| text.len());
    let budget = Budget {
        bytes: size + MAX_BYTES,
        near: Some((failing.clone(), MAX_FILES)),
        ..Budget::default()
    };
    let indexed = inquiry.context.index().open(&inquiry.files.snapshots()[snapshot]);
    if let Some(trace) = nulls::trace(&inquiry.context.graph(&indexed, budget)?, &crash) {
        state(inquiry, snapshot, &trace);
    }
    Ok(())
}

/// The crash as the repository of its first application frame sees it.
fn crash(inquiry: &Inquiry) -> Option<(usize, Crash)> {
    let (report, reading) = (inquiry.report, inquiry.reading);
    let original = report
        .causes
        .last()
        .map(|cause| &cause.message)
        .or(report.error.as_ref().map(|error| &error.message));
    let message = original.into_iter().chain([&report.abort_message]).flatten().join(" ");
    let is_unwrap = FAILED_UNWRAPS.iter().any(|words| message.contains(words));
    let first = reading
        .frames
        .first_application
        .as_ref()
        .filter(|_| is_unwrap || inquiry.diagnosis.cause() == Cause::NullDereference)?;
    let snapshot = inquiry.files.find(first)?.file.snapshot;
    let position = |frame: &Frame| {
        let (file, frame) = inquiry.placed(frame);
        let file = file
            .filter(|file| file.snapshot == snapshot && inquiry.has_quoted_line(*file, &frame))?;
        Some(Position { path: file.path.to_owned(), line: frame.line?, column: frame.column })
    };
    let callers = reading.stack.iter().skip_while(|frame| *frame != first).skip(1).take(MAX_FRAMES);
    let frames = std::iter::once(position(first)?).chain(callers.filter_map(position)).collect();
    // A panic has the runtime's own frames above the line that failed.
    let failed = if is_unwrap || report.format == Format::Go {
        &reading.frames.first_non_runtime
    } else {
        &reading.frames.crash
    };
    let is_null = |value: &str| {
        matches!(value, "0x0" | "(nil)" | "nil" | "null" | "NULL" | "None" | "undefined")
            || value
                .strip_prefix("0x")
                .is_some_and(|digits| digits.bytes().all(|digit| digit == b'0'))
    };
    let nulls = first
        .variables
        .iter()
        .filter(|variable| is_null(&variable.value))
        .map(|variable| &variable.name);
    let nulls =
        inquiry.null.iter().chain(nulls.filter(|_| inquiry.null.is_none())).cloned().collect();
    Some((
        snapshot,
        Crash {
            frames,
            message,
            nulls,
            in_library: failed.as_ref().is_some_and(|failed| failed != first),
        },
    ))
}

fn state(inquiry: &mut Inquiry, snapshot: usize, trace: &Trace) {
    let Trace { expression, fault, is_certain, paths } = trace;
    let cite = |inquiry: &Inquiry, steps: &[Step]| -> Vec<Observation> {
        let seen = steps.iter().filter_map(|step| {
            Some(inquiry.code_evidence(
                inquiry.file_at(snapshot, &step.path)?,
                step.line,
                &step.code,
            ))
        });
        seen.collect()
    };
    if inquiry.null.as_ref() != Some(expression) {
        let was = if *is_certain { "was" } else { "was probably" };
        let text = format!(
            "`{}` {was} null when {} ({}).",
            shortened(expression, 80),
            fault.text,
            place(fault)
        );
        inquiry.diagnosis.state(
            ClaimKind::Inference,
            text,
            cite(inquiry, std::slice::from_ref(fault)),
        );
    }
    if let Some(excerpt) = &mut inquiry.excerpt {
        excerpt.mark =
            Some((expression.clone(), if *is_certain { "null" } else { "probably null" }.into()));
    }
    for (rank, steps) in paths.iter().enumerate() {
        let Some(origin) = steps.last() else { continue };
        let opening = if rank == 0 { "" } else { "Or else: " };
        inquiry.diagnosis.state(
            ClaimKind::Inference,
            format!("{opening}{} ({}).", told(steps), place(origin)),
            cite(inquiry, steps),
        );
        // The origin follows the failing line, ahead of that line's callers.
        let stores = steps.first().filter(|_| rank == 0 && steps.len() > 1);
        for (step, role) in [(origin, "the null can come from here")]
            .into_iter()
            .chain(stores.map(|step| (step, "the null is passed on here")))
        {
            let frame = Frame {
                function: step.function.clone(),
                line: Some(step.line),
                ..Frame::default()
            };
            inquiry.suspect(
                inquiry.file_at(snapshot, &step.path),
                &frame,
                format!("{role}: {}", step.text),
            );
        }
        let is_origin = |lead: &super::Lead| {
            lead.suspect.file.as_ref() == Some(&origin.path)
                && lead.suspect.line == Some(origin.line)
        };
        if let Some(at) = inquiry.leads.iter().position(is_origin).filter(|&at| rank == 0 && at > 0)
        {
            inquiry.leads[1..=at].rotate_right(1);
            inquiry.leads[1].is_origin = true;
        }
    }
}

fn told(steps: &[Step]) -> String {
    let mut clauses = steps.iter().map(|step| step.text.as_str()).collect_vec();
    if clauses.len() > MAX_CLAUSES {
        clauses.splice(2..clauses.len() - 1, ["more steps follow"]);
    }
    match clauses.split_last() {
        Some((last, earlier @ [_, ..])) => format!("{}, and {last}", earlier.join(", ")),
        _ => clauses.concat(),
    }
}

fn place(step: &Step) -> String {
    format!("{}:{}", step.path.rsplit('/').next().unwrap_or_default(), step.line)
}

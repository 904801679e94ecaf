//! Error lines that no tool's reader has claimed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::{Draft, Findings};
use super::log::{Log, Symbol, symbol};
use super::types::FailureKind;
use crate::scan::{Scan, is_exception_name};
use crate::shortened;

/// How many are kept when they are all there is, and beside failures that were understood.
const ALONE: usize = 100;
const BESIDE_FAILURES: usize = 12;
const CONTEXT_LINES: usize = 40;
const TITLE_BYTES: usize = 300;

/// The way that a build tool or a CI system says that a step failed.
const VERDICTS: &[&str] = &[
    "BUILD FAILED",
    "Build FAILED",
    "** BUILD FAILED",
    "** TEST FAILED",
    "npm ERR!",
    "npm error",
    "ninja: build stopped",
    "ELIFECYCLE",
    "ERROR: Job failed",
    "Finished: FAILURE",
    "error Command failed",
    "Segmentation fault",
];
const EXIT_STATUSES: &[&str] = &[
    "completed with exit code ",
    "exited with code ",
    "failed with exit code ",
    "returned a non-zero code: ",
];

const ERROR_STARTS: &[&str] = &[
    "error",
    "Error",
    "ERROR",
    "[ERROR]",
    "[error]",
    "[FAIL",
    "FAIL",
    "Failed ",
    "Failure",
    "FATAL",
    "Fatal",
    "fatal error",
    "panic:",
    "PANIC",
    "not ok",
    "Traceback (most",
    "Exception in thread",
    "Unhandled exception",
    "Uncaught ",
    "PHP Fatal",
    "PHP Parse",
    "❌",
];
const ERROR_PARTS: &[&str] = &[
    "panicked at",
    ": error:",
    " FAILED",
    "command not found",
    "ERROR: ",
    "ERROR in ",
    "Assertion failed",
    "' failed",
];
const HINTS: &[&str] = &[
    "error",
    "Error",
    "ERROR",
    "fail",
    "Fail",
    "FAIL",
    "fatal",
    "Exception",
    "not found",
    "timed out",
];

/// Summaries of failures that are shown anyway.
const ECHOES: &[&str] = &[
    "error: could not compile",
    "error: aborting due",
    "error: test failed",
    "error: test run failed",
    "error: doctest failed",
    "targets failed:",
    " FAILED TEST",
    "-- FAILED.",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Verdict,
    Error,
    /// It only holds a word such as "failed".
    Hint,
}

pub(super) struct Others {
    pub(super) drafts: Vec<Draft>,
    pub(super) left_out: usize,
    pub(super) has_verdict: bool,
    pub(super) has_error: bool,
}

pub(super) fn read(log: &Log<'_>, suspects: &[usize], findings: &Findings) -> Others {
    let claims = findings.claims(log.len());
    let named = findings.failure_count();
    let is_explained = named > 0 && named as u64 >= findings.counts().failed;
    let most = if is_explained { BESIDE_FAILURES } else { ALONE };
    let mut seen = FxHashSet::default();
    let mut weights = FxHashMap::default();
    let mut found = Vec::new();
    let mut taken_until = 0;
    for &index in suspects.iter().filter(|index| !claims[**index]) {
        let row = log.row(index);
        let Some(weight) =
            weights.entry(row).or_insert_with(|| weigh(row)).filter(|_| index >= taken_until)
        else {
            continue;
        };
        if is_explained && (weight == Weight::Hint || row.contains_any(ECHOES)) {
            continue;
        }
        let end =
            if weight == Weight::Error { context_end(log, index, &claims) } else { index + 1 };
        taken_until = end;
        if seen.insert((row, log.row(end - 1))) {
            found.push((weight, index..end));
        }
    }
    let has = |wanted| found.iter().any(|(weight, _)| *weight == wanted);
    let (has_verdict, has_error) =
        (has(Weight::Verdict), has(Weight::Verdict) || has(Weight::Error));

    // The first errors are often the cause, and the last ones what ended the run.
    let count = found.len();
    let mut ranked: Vec<_> = found.into_iter().enumerate().collect();
    ranked.sort_by_key(|(order, (weight, _))| (*weight, (*order).min(count - order)));
    let hints = ranked.iter().position(|(_, (weight, _))| *weight == Weight::Hint).unwrap_or(count);
    ranked.truncate(most.min(hints + BESIDE_FAILURES));
    ranked.sort_by_key(|(order, _)| *order);
    let draft = |(_, (_, lines)): (usize, (Weight, std::ops::Range<usize>))| Draft {
        body: lines.clone(),
        ..Draft::new(FailureKind::Other, &shortened(log.row(lines.start), TITLE_BYTES), lines)
    };
    Others {
        left_out: count - ranked.len(),
        drafts: ranked.into_iter().map(draft).collect(),
        has_verdict,
        has_error,
    }
}

fn weigh(row: &str) -> Option<Weight> {
    let head = &row[..row.floor_char_boundary(TITLE_BYTES)];
    let is_status = |status: &&str| {
        head.after(status)
            .and_then(|rest| rest.leading_number::<u64>())
            .is_some_and(|code| code > 0)
    };
    let is_make = head.starts_with_any(&["make", "gmake"]) && head.contains(": *** ");
    if head.starts_with_any(VERDICTS)
        || is_make
        || (head.contains("code") && EXIT_STATUSES.iter().any(is_status))
    {
        return Some(Weight::Verdict);
    }
    // `errors.py` and `Failed: 0` are no errors.
    let rest = ERROR_STARTS.iter().find_map(|start| {
        head.strip_prefix(start).filter(|rest| {
            start.ends_with(' ')
                || !rest.starts_with(|c: char| {
                    c.is_alphanumeric() && !start.starts_with(['F', '[']) || "-_./".contains(c)
                })
        })
    });
    let is_error = rest.is_some_and(|rest| rest.trim_start_matches(['s', 'S', ':', ' ']) != "0")
        || head.contains_any(ERROR_PARTS)
        || head
            .split_once(':')
            .is_some_and(|(name, _)| !name.contains(' ') && is_exception_name(name))
        || symbol(head).is_some_and(|(symbol, _)| symbol == Symbol::Cross);
    let is_passing =
        head.starts_with_any(&["warning", "ok ", "PASS", "Compiling ", "Checking ", "Download"])
            || symbol(head).is_some();
    if is_error {
        Some(Weight::Error)
    } else {
        (!is_passing && head.contains_any(HINTS)).then_some(Weight::Hint)
    }
}

/// An error goes on through the lines that are indented below it, and a panic or a traceback further.
fn context_end(log: &Log<'_>, index: usize, claims: &[bool]) -> usize {
    let (row, depth) = (log.row(index), log.line(index).indent());
    let is_part = |below: &usize| {
        let is_deeper = log.line(*below).indent() > depth
            && weigh(log.row(*below))
                .is_none_or(|weight| weight == Weight::Hint || !row.starts_with("error"));
        !claims[*below] && (is_deeper || log.row(*below).starts_with("Caused by: "))
    };
    let end = index + 1 + (index + 1..log.len()).take(CONTEXT_LINES).take_while(is_part).count();
    let more = match row {
        _ if row.starts_with("Traceback") => 1,
        _ if row.contains("panicked at") => 1 + usize::from(log.row(end).is_empty()),
        _ if row.starts_with("panic:") => CONTEXT_LINES / 2,
        _ => 0,
    };
    end + (end..log.len()).take(more).take_while(|below| !claims[*below]).count()
}

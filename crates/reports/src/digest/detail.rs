//! Reads a failure's text for its message, stack and location.

use super::cut::Cut;
use whodunit_case::Frame;

use super::findings::Draft;
use super::log::{Log, Symbol, location, symbol};
use super::types::{Failure, Location};
use crate::scan::Scan;
use crate::{Knowledge, read_text, shortened};

const MESSAGE_LINES: usize = 30;
const LINE_BYTES: usize = 400;
/// Lines read of one failure, half from each end.
const BODY_LINES: usize = 2000;
/// Further failures keep their message and location, and get no stack.
const STACKS: usize = 500;

const LIBRARY_PATHS: &[&str] = &[
    "node_modules",
    "node:",
    "site-packages",
    "dist-packages",
    "/lib/python",
    "\\Lib\\",
    "/rustc/",
    ".cargo",
    "/gems/",
    "/vendor/",
    "/usr/",
    "/src/testing/",
    "/src/runtime/",
    "<",
];
const LIBRARY_FUNCTIONS: &[&str] = &[
    "java.",
    "jdk.",
    "sun.",
    "kotlin.",
    "org.junit.",
    "junit.",
    "org.opentest4j.",
    "org.assertj.",
    "org.hamcrest.",
    "org.testng.",
    "org.gradle.",
    "worker.org.gradle.",
    "org.apache.maven.",
    "System.",
    "Xunit.",
    "NUnit.",
    "core::",
    "std::",
    "__rustc",
];

const NOISE: &[&str] = &[
    "note: run with `RUST_BACKTRACE",
    "note: Some details are omitted",
    "stack backtrace:",
    "Traceback (most",
    "Error Context: ",
    "=== ",
    "... ",
    "[gw",
];

pub(super) fn failures(log: &Log<'_>, drafts: Vec<Draft>) -> Vec<Failure> {
    let knowledge = Knowledge::default();
    drafts
        .into_iter()
        .enumerate()
        .map(|(count, draft)| failure(log, draft, (count < STACKS).then_some(&knowledge)))
        .collect()
}

fn failure(log: &Log<'_>, draft: Draft, knowledge: Option<&Knowledge>) -> Failure {
    let mut body: Vec<&str> = match &draft.text {
        Some(text) => text.lines().collect(),
        None => draft.body.clone().map(|index| log.line(index)).collect(),
    };
    if body.len() > BODY_LINES {
        body.drain(BODY_LINES / 2..body.len() - BODY_LINES / 2);
    }
    let report = knowledge
        .filter(|_| body.len() > 1)
        .and_then(|knowledge| read_text(&dedented(&body), knowledge).pop());
    let mut report = report.map(|found| found.report).unwrap_or_default();
    let mut stack = report.faulting_frames().to_vec();
    if stack.is_empty() {
        stack = body.iter().filter_map(|line| loose_frame(line.trim_ascii_start())).collect();
    }
    let location = draft.location.or_else(|| {
        let own = stack.iter().filter(|frame| !is_library(frame)).find_map(frame_location);
        own.or_else(|| body.iter().find_map(|line| mentioned_location(line)))
    });
    let message = match &draft.message {
        Some(message) => tidy(&message.lines().collect::<Vec<_>>()),
        None => message(&body),
    };
    let blank_end =
        draft.lines.clone().rev().take_while(|index| log.row(*index).is_empty()).count();
    let lines = (!draft.lines.is_empty())
        .then(|| (draft.lines.start + 1, (draft.lines.end - blank_end).max(draft.lines.start + 1)));
    let (error, causes) = (report.error.take(), report.causes);
    Failure {
        kind: draft.kind,
        test: draft.test,
        title: draft.title,
        message,
        location,
        error,
        stack,
        causes,
        lines,
    }
}

pub(super) fn is_library(frame: &Frame) -> bool {
    frame.file.as_deref().is_none_or(|file| file.contains_any(LIBRARY_PATHS))
        || frame
            .function
            .as_deref()
            .is_some_and(|function| function.starts_with_any(LIBRARY_FUNCTIONS))
}

fn frame_location(frame: &Frame) -> Option<Location> {
    Some(Location { file: frame.file.clone()?, line: frame.line?, column: frame.column })
}

fn mentioned_location(line: &str) -> Option<Location> {
    let words =
        line.split_ascii_whitespace().filter(|word| word.contains(':') && !word.contains("://"));
    words.map(|word| word.trim_matches(|c| "()[]:,".contains(c))).find_map(location)
}

/// A frame as runners print it when they dress a stack up: with no exception above it, or with
/// their own bullet. `at f (a.js:1:2)`, `❯ f a.js:1:2`, ``# ./a.rb:1:in `f'``, `/a.php:1`.
fn loose_frame(row: &str) -> Option<Frame> {
    let pointed =
        symbol(row).filter(|(symbol, _)| *symbol == Symbol::Pointer).map(|(_, rest)| rest);
    let bulleted = pointed.or_else(|| row.strip_prefix("at ")).or_else(|| row.strip_prefix("# "));
    let text = bulleted.unwrap_or(row).trim_end_matches(" {");
    if !text.ends_with(|c: char| c.is_ascii_digit() || c == ')' || c == '\'') {
        return None;
    }
    let (function, place) = match (text.cut(":in "), text.split_last_group(), text.rsplit_once(' '))
    {
        (Some((place, function)), ..) => (function.trim_matches(['`', '\'']), place),
        (_, Some((function, place)), _) if bulleted.is_some() || function.ends_with(' ') => {
            (function, place)
        }
        (.., Some(parts)) if pointed.is_some() => parts,
        (.., Some(_)) if bulleted.is_none() => return None,
        _ => ("", text),
    };
    let Location { file, line, column } = location(place)?;
    Some(Frame {
        function: function.some_text(),
        file: Some(file),
        line: Some(line),
        column,
        ..Frame::default()
    })
}

/// The lines that say what went wrong: no frames and no quoted source.
fn message(body: &[&str]) -> String {
    // Whatever a test printed comes before its panic.
    let start = body
        .iter()
        .position(|line| line.contains("panicked at") || line.starts_with("panic: "))
        .unwrap_or(0);
    let mut kept = Vec::new();
    let mut frame_depth = None;
    for line in &body[start..] {
        let row = line.trim_ascii_start();
        if row.starts_with_any(&["stack backtrace:", "goroutine "]) || kept.len() > MESSAGE_LINES {
            break;
        }
        // Python quotes a frame's source below it.
        if row.starts_with("File \"") {
            frame_depth = Some(line.indent());
        } else if frame_depth.is_none_or(|depth| line.indent() <= depth) {
            frame_depth = None;
            if !(row.is_empty()
                || row.starts_with("at ")
                || is_quoted_source(row)
                || loose_frame(row).is_some())
            {
                kept.push(*line);
            }
        }
    }
    tidy(&kept)
}

fn is_quoted_source(row: &str) -> bool {
    let gutter = row.trim_start_matches(|c: char| c == '>' || c == ' ' || c.is_ascii_digit());
    gutter.starts_with('|')
        && (gutter.len() < row.len() || gutter[1..].trim_start().starts_with('^'))
}

fn tidy(lines: &[&str]) -> String {
    let is_telling = |line: &&str| {
        let row = line.trim_ascii_start();
        !row.starts_with_any(NOISE)
            && row.contains(char::is_alphanumeric)
            && symbol(row).is_none_or(|(it, _)| it != Symbol::Rule)
    };
    let lines: Vec<&str> = lines.iter().copied().filter(is_telling).take(MESSAGE_LINES).collect();
    let short = |line: &str| " ".repeat(line.indent().min(12)) + &shortened(line, LINE_BYTES);
    dedented(&lines).lines().map(short).collect::<Vec<_>>().join("\n")
}

fn dedented(lines: &[&str]) -> String {
    let depth =
        lines.iter().filter(|line| !line.is_blank()).map(|line| line.indent()).min().unwrap_or(0);
    lines.iter().flat_map(|line| [line.get(depth..).unwrap_or_default(), "\n"]).collect()
}

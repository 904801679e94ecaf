//! A case on the terminal: the answer, why, what was ruled out, and what to do next.

use std::io::{self, Write};

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;
use whodunit_case::{Case, ClaimKind, Excerpt, Frame, Grade, HypothesisStatus, Report, Suspect};

use super::style::{BOLD, DIM, DOUBT, ERROR, GOOD};

const LABEL_WIDTH: usize = 11;
const WIDEST: usize = 110;
const FRAMES_SHOWN: usize = 40;
const LOG_LINES_SHOWN: usize = 15;

pub(crate) fn headline(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    let verdict = &case.verdict;
    let style = if verdict.grade == Grade::Confirmed { GOOD } else { DOUBT };
    let count = if case.count > 1 { format!(" · {} times", case.count) } else { String::new() };
    writeln!(
        out,
        "{BOLD}Case {}{BOLD:#} · {} · {BOLD}{}{BOLD:#} · {style}{}{style:#}{count}",
        case.id,
        verdict.summary,
        verdict.cause.in_words(),
        verdict.grade
    )
}

pub(crate) fn verdict(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    answer(out, case)?;
    row(out, "Next", DIM, &format!("every piece of evidence: whodunit show {}", case.id), "")
}

fn answer(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    headline(out, case)?;
    writeln!(out)?;
    for claim in &case.verdict.claims {
        let style = if claim.kind == ClaimKind::Fact { GOOD } else { DOUBT };
        row(out, &claim.kind.to_string(), style, &claim.text, &claim.evidence.iter().join(" "))?;
    }
    writeln!(out)?;
    if let Some(excerpt) = &case.verdict.excerpt {
        code(out, excerpt)?;
        writeln!(out)?;
    }
    let with_status = |status| {
        case.hypotheses.iter().filter(move |hypothesis| {
            hypothesis.status == status && hypothesis.cause != case.verdict.cause
        })
    };
    let ruled_out = with_status(HypothesisStatus::Eliminated)
        .map(|hypothesis| format!("{} ({})", hypothesis.text, hypothesis.reason))
        .join(" · ");
    row(out, "Ruled out", DIM, &ruled_out, "")?;
    row(
        out,
        "Still open",
        DIM,
        &with_status(HypothesisStatus::Open).map(|hypothesis| &hypothesis.text).join(" · "),
        "",
    )?;
    if case.report.cut_off {
        row(out, "Warning", DOUBT, "the report is cut off; this is what there was", "")?;
    }
    rows(out, "Warning", DOUBT, case.report.warnings.iter().cloned())?;
    rows(out, "Needs", DIM, case.verdict.needs.iter().cloned())
}

pub(crate) fn in_full(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    answer(out, case)?;
    let heading = |out: &mut dyn Write, title: &str| writeln!(out, "\n{BOLD}{title}{BOLD:#}");
    heading(out, "Evidence")?;
    for item in &case.evidence {
        let seen = &item.observation;
        let origin = [
            Some(seen.source.as_str()),
            seen.freshness.as_deref(),
            seen.negative.then_some("speaks against"),
        ]
        .into_iter()
        .flatten()
        .join(", ");
        row(out, &item.id.to_string(), BOLD, &seen.text, "")?;
        writeln!(out, "  {:LABEL_WIDTH$}{DIM}{origin}{DIM:#}", "")?;
    }
    if !case.verdict.suspects.is_empty() {
        heading(out, "Suspects")?;
    }
    for (rank, suspect) in (1..).zip(&case.verdict.suspects) {
        row(out, &rank.to_string(), BOLD, &format!("{}: {}", place(suspect), suspect.reason), "")?;
    }
    heading(out, "Report")?;
    for (label, text) in facts(case) {
        row(out, label, DIM, &text, "")?;
    }
    for (title, frames) in stacks(&case.report) {
        heading(out, &title)?;
        frame_lines(frames).try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    let logs = &case.report.logs;
    if !logs.is_empty() {
        heading(out, "Log before it")?;
    }
    for line in &logs[logs.len().saturating_sub(LOG_LINES_SHOWN)..] {
        let prefix: String = [&line.time, &line.level, &line.tag]
            .into_iter()
            .flatten()
            .map(|part| format!("{part} "))
            .collect();
        writeln!(out, "  {DIM}{prefix}{DIM:#}{}", line.text)?;
    }
    Ok(())
}

/// `total (shop/cart.c:42), commit 3c1e9aa`
pub(super) fn place(suspect: &Suspect) -> String {
    let file = suspect
        .file
        .as_ref()
        .map(|file| suspect.line.map_or(file.clone(), |line| format!("{file}:{line}")));
    let place = match (&suspect.function, file) {
        (Some(function), Some(file)) => format!("{function} ({file})"),
        (function, file) => function.clone().or(file).unwrap_or_default(),
    };
    suspect.commit.as_ref().map_or(place.clone(), |commit| format!("{place}, commit {commit:.7}"))
}

/// What is known of the report, each under a label.
pub(super) fn facts(case: &Case) -> Vec<(&'static str, String)> {
    let (report, frames) = (&case.report, &case.verdict.frames);
    let process = &report.process;
    let list = |parts: &[&Option<String>]| parts.iter().copied().flatten().join(", ");
    let error = report
        .error
        .iter()
        .map(|error| std::iter::once(&error.kind).chain(&error.message).join(": "))
        .join("");
    let named = |frame: &Option<Frame>| frame.iter().join("");
    let facts = [
        ("Input", format!("{} ({})", case.input, report.format)),
        ("Error", error),
        ("Aborted", list(&[&report.abort_message])),
        ("Process", list(&[&process.name, &process.version, &process.time])),
        ("System", list(&[&process.os, &process.device, &process.arch])),
        ("Crash at", named(&frames.crash)),
        ("Entered at", named(&frames.first_non_runtime)),
        ("Own code", named(&frames.first_application)),
        ("Group", case.fingerprint.hash.clone()),
        ("Hidden", case.hidden.iter().map(|value| &value.placeholder).join(" ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// The faulting thread, the chain of causes and the related stacks, each with a title.
pub(super) fn stacks(report: &Report) -> impl Iterator<Item = (String, &[Frame])> {
    let faulting = report
        .faulting_thread()
        .map(|thread| (format!("Stack of {}", thread.label()), thread.frames.as_slice()));
    let causes = report
        .causes
        .iter()
        .map(|cause| (format!("Caused by {}", cause.kind), cause.frames.as_slice()));
    let related =
        report.related.iter().map(|stack| (stack.title.lines().join(" "), stack.frames.as_slice()));
    faulting.into_iter().chain(causes).chain(related).filter(|(_, frames)| !frames.is_empty())
}

pub(super) fn frame_lines(frames: &[Frame]) -> impl Iterator<Item = String> {
    let line = |(number, frame): (usize, &Frame)| {
        let variables: String = frame
            .variables
            .iter()
            .take(8)
            .map(|variable| {
                format!(
                    "\n        {} = {}",
                    variable.name,
                    variable.value.lines().next().unwrap_or_default()
                )
            })
            .collect();
        format!("{number:>3} {frame}{variables}")
    };
    let more = frames
        .len()
        .checked_sub(FRAMES_SHOWN + 1)
        .map(|more| format!("    … {} more, under --json", more + 1));
    frames.iter().take(FRAMES_SHOWN).enumerate().map(line).chain(more)
}

fn code(out: &mut dyn Write, excerpt: &Excerpt) -> io::Result<()> {
    let digits = (excerpt.first_line as usize + excerpt.lines.len()).to_string().len();
    for (number, line) in (excerpt.first_line..).zip(&excerpt.lines) {
        let line = line.replace('\t', "    ");
        let is_failing = number == excerpt.line;
        let (arrow, style) = if is_failing { ('>', BOLD) } else { (' ', DIM) };
        writeln!(
            out,
            "{ERROR}{arrow}{ERROR:#} {DIM}{number:digits$} │{DIM:#} {style}{line}{style:#}"
        )?;
        if let Some((expression, word)) = excerpt.mark.as_ref().filter(|_| is_failing)
            && let Some(at) = use_of(expression, &line)
        {
            writeln!(
                out,
                "  {DIM}{:digits$} │{DIM:#} {}{ERROR}{} {word}{ERROR:#}",
                "",
                " ".repeat(line[..at].width()),
                "^".repeat(expression.width())
            )?;
        }
    }
    Ok(())
}

fn rows(
    out: &mut dyn Write,
    label: &str,
    style: Style,
    texts: impl Iterator<Item = String>,
) -> io::Result<()> {
    texts.enumerate().try_for_each(|(index, text)| {
        row(out, if index == 0 { label } else { "" }, style, &text, "")
    })
}

/// A label, text wrapped by its width on screen, and citations in a column of their own.
fn row(
    out: &mut dyn Write,
    label: &str,
    style: Style,
    text: &str,
    citations: &str,
) -> io::Result<()> {
    let screen = terminal_size::terminal_size_of(io::stdout())
        .map_or(WIDEST, |(width, _)| usize::from(width.0).min(WIDEST));
    let width = screen.saturating_sub(LABEL_WIDTH + 14).max(30);
    // Paths and names stay whole, so that they can be copied; CJK text has no blanks to break at.
    let has_wide_text = text.width() > text.chars().count();
    let options = textwrap::Options::new(width)
        .break_words(has_wide_text)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = if text.is_empty() { Vec::new() } else { textwrap::wrap(text, options) };
    for (index, line) in lines.iter().enumerate() {
        write!(
            out,
            "  {style}{:LABEL_WIDTH$}{style:#}{line}",
            if index == 0 { label } else { "" }
        )?;
        if index + 1 == lines.len() && !citations.is_empty() {
            write!(
                out,
                "{}  {DIM}{citations}{DIM:#}",
                " ".repeat(width.saturating_sub(line.width()))
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Where an expression stands whole on a line, and for choice where it is dereferenced.
fn use_of(expression: &str, line: &str) -> Option<usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let places = line.match_indices(expression).map(|(at, _)| (at, &line[at + expression.len()..]));
    let whole =
        places.filter(|(at, rest)| !line[..*at].ends_with(is_word) && !rest.starts_with(is_word));
    whole
        .min_by_key(|(at, rest)| {
            (line[..*at].ends_with('.'), !rest.starts_with(['.', '-', '[', '!']))
        })
        .map(|(at, _)| at)
}

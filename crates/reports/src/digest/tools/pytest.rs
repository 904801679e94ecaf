//! pytest. A failure is told three times under two spellings: as it runs, in a section, in the summary.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Tool;
use crate::digest::findings::{Draft, Findings};
use crate::digest::log::{Log, counts, location};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "pytest",
    signs: &[
        "=* test session starts *",
        "=* short test summary info *",
        "=* FAILURES =*",
        "=* ERRORS =*",
        "=* in *s*=",
        "* passed in *s",
        "* failed in *s",
        "* passed, * in *s",
        "* deselected in *s",
        "* skipped in *s",
        "no tests ran in *",
        "FAILED *.py::*",
        "ImportError while loading conftest *",
        "*::*%]",
    ],
    read,
};

/// The sections of failures by their heading, until the summary gives their full names.
type Sections<'a> = FxHashMap<&'a str, VecDeque<Range<usize>>>;

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut sections = Sections::default();
    let mut failed: Vec<(&str, usize)> = Vec::new();
    let (mut part, mut running, mut skip_until) = ("", "", 0);
    for (index, row) in log.rows() {
        if index < skip_until {
            continue;
        }
        if let Some(totals) = totals(row) {
            join(log, findings, &mut sections, &mut failed);
            findings.end(index, Some(counts(totals)));
            part = "";
        } else if let Some(title) = heading(row, '=') {
            part = title;
            findings.claim(index..index + 1);
            if title == "test session starts" {
                findings.begin();
            }
        } else if let Some(title) =
            heading(row, '_').filter(|_| matches!(part, "FAILURES" | "ERRORS"))
        {
            let block = log.block(index, |row| {
                heading(row, '_').is_some() || is_part(row) || totals(row).is_some()
            });
            skip_until = block.end;
            findings.claim(block.clone());
            match title.strip_prefix("ERROR collecting ") {
                Some(file) => explain(
                    log,
                    findings.build_error(&format!("ERROR collecting {file}"), block.clone()),
                    block,
                ),
                None => sections
                    .entry(
                        title
                            .after(" of ")
                            .filter(|_| title.starts_with("ERROR at "))
                            .unwrap_or(title),
                    )
                    .or_default()
                    .push_back(block),
            }
        } else if row.starts_with("ImportError while loading conftest") {
            let block = index
                ..(index + 1..log.len())
                    .take(200)
                    .find(|below| log.row(*below).starts_with("E "))
                    .map_or(index + 1, |last| last + 1);
            explain(log, findings.build_error(row, block.clone()), block);
        } else if let Some(file) = row
            .strip_prefix("ERROR ")
            .filter(|rest| part.starts_with("short") && !rest.before(" - ").contains("::"))
        {
            findings
                .build_error(&format!("ERROR collecting {}", file.before(" - ")), index..index + 1);
        } else if let Some((id, status)) = result(row, &mut running) {
            match status {
                Status::Failed => failed.push((id, index)),
                _ => findings.result(id, status, index),
            }
        } else if heading(row, '+') == Some("Timeout") {
            findings.timed_out = true;
        } else if row.starts_with("INTERNALERROR>")
            || (row.starts_with("ERROR: ") && part == "test session starts")
        {
            findings.says_failed = true;
        } else if row.starts_with("collected ") {
            findings.claim(index..index + 1);
        }
    }
    join(log, findings, &mut sections, &mut failed);
}

/// The text between rules of this character. `_ _ _` is a rule within a section.
fn heading(row: &str, rule: char) -> Option<&str> {
    let title = row
        .strip_prefix(rule)?
        .strip_suffix(rule)?
        .trim_matches(rule)
        .strip_prefix(' ')?
        .strip_suffix(' ')?;
    (!title.starts_with("_ ") && !title.is_empty()).then_some(title)
}

/// A test's own output may hold rules of `=` too.
fn is_part(row: &str) -> bool {
    let parts = [
        "FAILURES",
        "ERRORS",
        "PASSES",
        "XFAILURES",
        "XPASSES",
        "warnings summary",
        "short test",
        "slowest",
        "tests coverage",
        "test session",
    ];
    heading(row, '=').is_some_and(|title| title.starts_with_any(&parts))
        || heading(row, '-')
            .is_some_and(|title| title.starts_with_any(&["generated xml", "coverage:"]))
}

fn totals(row: &str) -> Option<&str> {
    let text = heading(row, '=').unwrap_or(row);
    if !text.starts_with(|c: char| c.is_ascii_digit()) && !text.starts_with("no tests ran") {
        return None;
    }
    let (totals, time) = text.rsplit_once(" in ")?;
    let is_count = |part: &str| {
        part.split_once(' ').is_some_and(|(number, word)| {
            number.is_digits()
                && word.contains_any(&[
                    "passed",
                    "failed",
                    "skipped",
                    "error",
                    "warning",
                    "deselected",
                    "rerun",
                ])
        })
    };
    (time.leading_number::<u64>().is_some()
        && (totals == "no tests ran" || totals.split(", ").all(is_count)))
    .then_some(totals)
}

fn status(word: &str) -> Option<Status> {
    match word {
        "PASSED" | "XPASS" => Some(Status::Passed),
        "FAILED" | "ERROR" => Some(Status::Failed),
        "SKIPPED" | "XFAIL" => Some(Status::Skipped),
        _ => None,
    }
}

/// `id PASSED [ 5%]`, `FAILED id - message`, or xdist's `[gw0] [ 5%] PASSED id`. With `-s` a test's
/// output comes between its id and the word, so `running` remembers the id.
fn result<'a>(row: &'a str, running: &mut &'a str) -> Option<(&'a str, Status)> {
    let row =
        if row.starts_with("[gw") { row.after("%] ").or_else(|| row.after("] "))? } else { row };
    let (first, rest) = split_id(row);
    if let Some(status) = status(first) {
        let id = if rest.is_empty() || rest.starts_with(['[', '(']) {
            std::mem::take(running)
        } else {
            split_id(rest).0
        };
        return id.contains("::").then_some((id, status));
    }
    let colon =
        memchr::memchr(b':', first.as_bytes()).filter(|colon| first[*colon..].starts_with("::"))?;
    first[..colon].contains('.').then_some(())?;
    let rest =
        if rest.starts_with("<- ") { rest.splitn(3, ' ').nth(2).unwrap_or_default() } else { rest };
    let status = status(split_id(rest).0);
    *running = if status.is_some() { "" } else { first };
    Some((first, status?))
}

/// Splits at the first blank that is not between a test's brackets.
fn split_id(text: &str) -> (&str, &str) {
    let blank = memchr::memchr(b' ', text.as_bytes()).unwrap_or(text.len());
    let end = if text[..blank].contains('[') && !text[..blank].ends_with(']') {
        let ends = ["] - ", "] PASSED", "] FAILED", "] SKIPPED", "] ERROR", "] XFAIL", "] XPASS"];
        ends.iter()
            .filter_map(|end| text.find(end))
            .min()
            .or_else(|| text.rfind(']'))
            .map_or(blank, |at| at + 1)
    } else {
        blank
    };
    (&text[..end], text[end..].trim_ascii_start())
}

/// Gives each failed test its section. A section that no line names in full keeps its heading.
fn join(
    log: &Log<'_>,
    findings: &mut Findings,
    sections: &mut Sections<'_>,
    failed: &mut Vec<(&str, usize)>,
) {
    for (id, index) in failed.drain(..) {
        let name = id.after("::").unwrap_or(id);
        let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
        let headings = [path.replace("::", ".") + parameters, format!("[doctest] {name}")];
        let draft = findings.fail(id, index);
        let heading = headings.iter().find(|heading| sections.contains_key(heading.as_str()));
        if !draft.body.is_empty() {
            continue;
        }
        match heading.and_then(|heading| sections.get_mut(heading.as_str())?.pop_front()) {
            Some(block) => explain(log, draft, block),
            None => {
                draft.message = log
                    .row(index)
                    .after(id)
                    .and_then(|rest| rest.strip_prefix(" - "))
                    .map(str::to_owned)
            }
        }
    }
    let mut unnamed: Vec<_> = sections
        .drain()
        .filter_map(|(title, mut blocks)| Some((blocks.pop_front()?, title)))
        .collect();
    unnamed.sort_by_key(|(block, _)| block.start);
    for (block, title) in unnamed {
        explain(log, findings.fail(title, block.start), block);
    }
}

fn explain(log: &Log<'_>, draft: &mut Draft, block: Range<usize>) {
    if !draft.body.is_empty() {
        return;
    }
    draft.under_heading(block.clone());
    draft.body.end = draft
        .body
        .clone()
        .find(|index| heading(log.row(*index), '-').is_some())
        .unwrap_or(block.end);
    let rows = || draft.body.clone().map(|index| log.row(index));
    let errors: Vec<&str> = rows().filter_map(|row| row.strip_prefix("E ")).collect();
    let place = rows()
        .rev()
        .filter_map(|row| location(row.before(": ").trim_end_matches(':')))
        .find(|place| {
            place.file.ends_with(".py") && !place.file.contains_any(&["site-packages", " "])
        });
    (draft.message, draft.location) = ((!errors.is_empty()).then(|| errors.join("\n")), place);
}

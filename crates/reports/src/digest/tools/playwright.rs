//! Playwright Test: `[project] › file:line:column › group › test`. An id leaves the position out.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Symbol, counts, location, numbered, symbol, without_time};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "Playwright",
    signs: &["Running * using * worker*", "[*] › *:* › *", "1) *.*:*:* › *"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    // The summary lists tests under headings such as `2 flaky`.
    let mut heading: Option<Status> = None;
    let mut totals: Option<Counts> = None;
    let mut is_running = false;
    for (index, row) in log.rows() {
        if row.starts_with("Running ") && row.contains(" using ") {
            (heading, is_running) = (None, true);
            findings.begin();
        } else if let Some((title, id)) = numbered(row).and_then(test) {
            let block = log.block(index, |row| {
                numbered(row).and_then(test).is_some()
                    || total(row).is_some()
                    || progress(row).is_some()
                    || listed(row).is_some()
            });
            findings.claim(block.clone());
            let retry = block
                .clone()
                .find(|below| log.row(*below).starts_with_any(&["Retry #", "attachment #"]));
            findings
                .fail(&id, index)
                .titled(title)
                .under_heading(index..retry.unwrap_or(block.end));
        } else if let Some((status, (title, id))) =
            listed(row).or_else(|| Some((heading?, test(row)?)))
        {
            let was_retried = status == Status::Passed && row.contains("(retry #");
            findings.result(id.clone(), if was_retried { Status::Flaky } else { status }, index);
            if status == Status::Failed {
                findings.fail(&id, index).titled(title);
            }
        } else if let Some(status) = total(row)
            .filter(|_| is_running || log.row(index + 1).contains('›') || totals.is_some())
        {
            heading = Some(status);
            *totals.get_or_insert_default() +=
                counts(&row.replace("interrupted", "failed").replace("did not run", "skipped"));
            findings.claim(index..index + 1);
        } else if progress(row).is_some() {
            findings.claim(index..index + 1);
        } else if totals.is_some() {
            findings.end(index - 1, totals.take());
            (heading, is_running) = (None, false);
        }
    }
    if totals.is_some() {
        findings.end(log.len() - 1, totals);
    }
}

/// The title as printed, and the id.
fn test(text: &str) -> Option<(&str, String)> {
    let rule = text
        .split(' ')
        .next_back()
        .filter(|last| symbol(last).is_some_and(|(symbol, _)| symbol == Symbol::Rule));
    let title = without_time(text[..text.len() - rule.map_or(0, str::len)].trim_ascii_end())
        .before(" (retry #");
    let mut words = title.split(' ').take(6);
    let (word, place) = words
        .find_map(|word| Some((word, location(word).filter(|place| place.column.is_some())?)))?;
    title.after(word)?.starts_with(' ').then(|| (title, title.replacen(word, &place.file, 1)))
}

/// The list reporter's `✓  3 title (5ms)`, which on Windows is `ok 3` or `x  3`.
fn listed(row: &str) -> Option<(Status, (&str, String))> {
    let (status, rest) = match (symbol(row), row.split_once(' ')) {
        (Some((Symbol::Tick, rest)), _) | (_, Some(("ok", rest))) => (Status::Passed, rest),
        (Some((Symbol::Cross, rest)), _) | (_, Some(("x", rest))) => (Status::Failed, rest),
        (_, Some(("-", rest))) => (Status::Skipped, rest),
        _ => return None,
    };
    Some((status, test(rest.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()))?))
}

/// The line reporter's `[3/15] title`.
fn progress(row: &str) -> Option<&str> {
    row.strip_prefix('[')?
        .cut("] ")
        .filter(|(count, _)| count.split('/').all(Scan::is_digits))
        .map(|(_, title)| title)
}

fn total(row: &str) -> Option<Status> {
    match row.split_once(' ').filter(|(count, _)| count.is_digits())?.1.before(" (") {
        "failed" | "interrupted" => Some(Status::Failed),
        "flaky" => Some(Status::Flaky),
        "passed" => Some(Status::Passed),
        "skipped" | "did not run" => Some(Status::Skipped),
        _ => None,
    }
}

//! Jest. An id is the file, then the groups and the test.

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Outline, Symbol, counts, symbol, without_time};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "Jest",
    signs: &[
        "Test Suites: *",
        "Tests:  * total",
        "● * › *",
        "● Test suite failed to run",
        "No tests found, exiting*",
        "FAIL *.test.*",
        "FAIL *.spec.*",
    ],
    read,
};

/// Bullets that are no tests.
const NOTICES: &[&str] =
    &["Console", "Deprecation Warning", "Validation Warning", "Cannot log after"];

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut file = "";
    // The list of a file's tests lasts until the first blank line.
    let mut outline: Option<Outline<'_>> = None;
    for (index, row) in log.rows() {
        let id = |name: &str| {
            if file.is_empty() { name.to_owned() } else { format!("{file} › {name}") }
        };
        if let Some(name) = suite(row) {
            (file, outline) = (name, Some(Outline::default()));
            // Vitest starts its lines alike, so only the list below can tell that this is Jest.
            continue;
        }
        outline = outline.filter(|_| {
            !log.row(index.wrapping_sub(1)).is_empty() && log.line(index).starts_with("  ")
        });
        match (
            bullet(log, index).map(|title| (Symbol::Bullet, title)).or(symbol(row)),
            &mut outline,
        ) {
            (Some((Symbol::Bullet, title)), _) => {
                outline = None;
                let (title, last) = log.heading(index, title);
                let is_end = |below: &usize| {
                    let row = log.row(*below);
                    suite(row).is_some()
                        || bullet(log, *below).is_some()
                        || row.starts_with_any(&[
                            "Test Suites:",
                            "Summary of all",
                            "Snapshot Summary",
                            "-------",
                        ])
                };
                let (title, block) =
                    (&*title, last..(last + 1..log.len()).find(is_end).unwrap_or(log.len()));
                if title.starts_with_any(&["Test suite failed to run", "Validation Error"]) {
                    findings
                        .build_error(&id(title), block.clone())
                        .explained_by(last + 1..block.end);
                } else if !title.starts_with_any(NOTICES) {
                    findings.fail_under(&id(title), block);
                }
            }
            (Some((mark, name)), Some(outline)) => {
                let (status, name) = match mark {
                    Symbol::Tick => (Status::Passed, name),
                    Symbol::Cross => (Status::Failed, name),
                    _ => (
                        Status::Skipped,
                        name.trim_start_matches("skipped ").trim_start_matches("todo "),
                    ),
                };
                findings.result(
                    id(&outline.enter(log.line(index).indent(), without_time(name), " › ")),
                    status,
                    index,
                );
            }
            (None, Some(outline)) => drop(outline.enter(log.line(index).indent(), row, "")),
            _ if row.starts_with("Tests:") && row.ends_with(" total") => {
                findings.end(index, Some(counts(row)))
            }
            _ if row.starts_with("Test Suites:") => findings.says_failed |= counts(row).failed > 0,
            _ if row.starts_with("No tests found") => findings.end(index, Some(Counts::default())),
            _ => {}
        }
    }
    if findings.has_totals() {
        log.rows()
            .filter(|(_, row)| suite(row).is_some())
            .for_each(|(index, _)| findings.claim(index..index + 1));
    }
}

/// The title after `●`. Whatever a code page has made of the symbol, its line stands alone, indented by two.
fn bullet<'a>(log: &'a Log<'_>, index: usize) -> Option<&'a str> {
    match symbol(log.row(index)) {
        Some((symbol, title)) => (symbol == Symbol::Bullet).then_some(title),
        None => {
            let (mark, title) = log.line(index).strip_prefix("  ")?.split_once(' ')?;
            let is_mark = (1..=3).contains(&mark.chars().count())
                && mark.chars().all(|c| c == '?' || !c.is_ascii());
            (is_mark && log.row(index + 1).is_empty()).then_some(title)
        }
    }
}

/// The file of `FAIL project src/a.test.js (5.1 s)`.
fn suite(row: &str) -> Option<&str> {
    let rest = row.strip_prefix("FAIL ").or_else(|| row.strip_prefix("PASS "))?.trim_ascii_start();
    let file = rest.before(" (").trim_start_matches("./");
    (file.contains('.') && !file.contains_any(&[" > ", " [", "\t"])).then_some(file)
}

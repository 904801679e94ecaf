//! PHPUnit 8 to 12, plain and with `--testdox`.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Symbol, labelled_counts, numbered, symbol};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "PHPUnit",
    signs: &[
        "PHPUnit * by Sebastian*",
        "Tests: *, Assertions: *",
        "OK (* assertion*)",
        "There w* failure*:",
        "There w* error*:",
    ],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let (mut list, mut group, mut is_running) = ("", "", false);
    // `--testdox` names a failure in words. Newer versions list it again under its real name.
    let mut described = Vec::new();
    for (index, row) in log.rows() {
        if row.starts_with("PHPUnit ") && row.contains(" by ") {
            is_running = true;
            findings.begin();
        } else if is_list(row) {
            list = row;
            findings.claim(index..index + 1);
        } else if let Some(title) = numbered(row).filter(|_| !list.is_empty()) {
            let block = log.block(index, |row| {
                numbered(row).is_some()
                    || is_list(row)
                    || is_verdict(row)
                    || row.starts_with("Tests: ")
            });
            let id = title.cut(" with data set ").map_or(title, |(name, set)| {
                &title[..name.len() + " with data set ".len() + set.before(" (").len()]
            });
            findings.claim(block.clone());
            if list.contains_any(&["skipped", "incomplete"]) {
                findings.test(id, Status::Skipped);
            } else if list.contains_any(&["failure", "error"]) {
                described.clear();
                match id.contains("::") {
                    true => drop(
                        findings
                            .fail_under(id, block)
                            .titled(&crate::shortened(title, id.len() + 200)),
                    ),
                    false => drop(
                        findings
                            .build_error(log.row(index + 1), block.clone())
                            .explained_by(index + 2..block.end),
                    ),
                }
            }
        } else if let Some(total) = row
            .strip_prefix("Tests: ")
            .filter(|_| row.contains("Assertions: "))
            .or_else(|| row.strip_prefix("OK ("))
            .and_then(Scan::leading_number)
        {
            findings.end(
                index,
                Some(labelled_counts(
                    row,
                    total,
                    &["Failures: ", "Errors: "],
                    &["Skipped: ", "Incomplete: "],
                )),
            );
            (list, is_running) = ("", false);
        } else if row == "No tests executed!" {
            findings.end(index, Some(Counts::default()));
        } else if is_verdict(row) {
            findings.claim(index..index + 1);
        } else if is_running && list.is_empty() {
            match symbol(row) {
                Some((Symbol::Tick, name)) => {
                    findings.result(format!("{group}: {name}"), Status::Passed, index)
                }
                Some((Symbol::Skip, name)) => {
                    findings.result(format!("{group}: {name}"), Status::Skipped, index)
                }
                Some((Symbol::Cross, name)) => {
                    findings.claim(log.indented(index));
                    described.push((format!("{group}: {name}"), log.indented(index)));
                }
                _ if symbol(log.row(index + 1)).is_some()
                    && row.starts_with(char::is_alphabetic) =>
                {
                    group = row;
                    findings.claim(index..index + 1);
                }
                _ => {}
            }
        }
    }
    for (id, block) in described {
        let text = block
            .clone()
            .skip(1)
            .flat_map(|line| [log.row(line).trim_start_matches(['│', '┐', '├', '┴']), "\n"])
            .collect();
        findings.fail_under(&id, block).text = Some(text);
    }
}

fn is_list(row: &str) -> bool {
    row.ends_with(':')
        && (row.starts_with_any(&["There was ", "There were "]) || row.contains(" triggered "))
}

fn is_verdict(row: &str) -> bool {
    matches!(row, "FAILURES!" | "ERRORS!" | "WARNINGS!") || row.starts_with("OK, but")
}

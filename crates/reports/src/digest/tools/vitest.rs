//! Vitest. An id is the file, then the groups and the test.

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Symbol, counts, symbol, without_time};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "Vitest",
    signs: &["RUN  v*", "Test Files  *", "FAIL  * > *", "No test files found*"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let (mut file, mut is_running) = ("", false);
    // The list names a test without its groups, so its failures only count if no section follows.
    let mut listed: Vec<(String, usize)> = Vec::new();
    let mut sections: Vec<String> = Vec::new();
    for (index, row) in log.rows() {
        if let Some(title) =
            heading(row).filter(|title| !title.is_empty() || log.ends_in_blank(index))
        {
            let (title, last) = log.heading(index, title);
            // Tests that fail alike share the text below the last of their headings.
            let start = (last..log.len())
                .take(200)
                .find(|below| heading(log.row(below + 1)).is_none())
                .unwrap_or(last);
            let block = log.block(start, |row| {
                heading(row).is_some() || is_rule(row) || row.starts_with("Test Files ")
            });
            findings.claim(index..block.end);
            match title.contains(" > ") {
                true => drop(findings.fail(&title, index).under_heading(block)),
                false => drop(
                    findings
                        .build_error(&format!("FAIL {}", title.before(" [ ")), index..block.end)
                        .explained_by(block.start + 1..block.end),
                ),
            }
            sections.push(title);
        } else if row.starts_with_any(&["RUN  v", "DEV  v"]) {
            is_running = true;
            findings.begin();
        } else if let Some(totals) = row.strip_prefix("Tests  ") {
            is_running = false;
            findings.end(index, Some(counts(totals)));
        } else if row.starts_with_any(&["Test Files  ", "Errors  "]) {
            findings.says_failed |= counts(row).failed > 0;
        } else if row.starts_with("No test files found") {
            findings.end(index, Some(Counts::default()));
        } else if let Some((mark, name)) = symbol(row).filter(|_| is_running) {
            let name = without_time(name);
            let status = match mark {
                _ if name.ends_with(')')
                    && name
                        .rsplit('(')
                        .next()
                        .is_some_and(|count| count.leading_number::<u64>().is_some())
                    && name.contains('.') =>
                {
                    file = name.before(" (").trim_ascii_end();
                    continue;
                }
                Symbol::Tick => Status::Passed,
                Symbol::Cross => Status::Failed,
                Symbol::Skip => Status::Skipped,
                _ => continue,
            };
            let is_whole = log.line(index).indent() <= 1 || file.is_empty();
            let id = if is_whole { name.to_owned() } else { format!("{file} > {name}") };
            match status {
                Status::Failed => listed.push((id, index)),
                _ if is_whole => findings.result(id, status, index),
                _ => findings.claim(index..index + 1),
            }
        }
    }
    let leaf = |id: &str| id.rsplit(" > ").next().unwrap_or(id).replace(' ', "");
    let explained: rustc_hash::FxHashSet<String> =
        sections.iter().map(|title| leaf(title)).collect();
    for (id, index) in listed {
        let block = log.indented(index);
        findings.claim(block.clone());
        if !explained.contains(&leaf(&id)) {
            findings.fail_under(&id, block);
        }
    }
}

fn heading(row: &str) -> Option<&str> {
    let title = row.strip_prefix("FAIL")?;
    (title.is_empty() || (title.starts_with("  ") && title.contains_any(&[" > ", " [ "])))
        .then(|| title.trim_ascii_start())
}

fn is_rule(row: &str) -> bool {
    symbol(row).is_some_and(|(symbol, _)| symbol == Symbol::Rule)
}

//! Mocha's spec reporter, which Cypress and Hardhat use too.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Outline, Symbol, counts, numbered, symbol, without_time};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool { name: "Mocha", signs: &["* passing (*)"], read };

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut start = 0;
    for (index, _) in log.rows().filter(|(_, row)| is_totals(row)) {
        read_list(log, findings, start..index);
        let lines = index
            ..index
                + 1
                + (index + 1..index + 3)
                    .take_while(|below| log.row(*below).leading_number::<u64>().is_some())
                    .count();
        let totals =
            counts(&lines.clone().map(|line| log.row(line)).collect::<Vec<_>>().join(", "));
        findings.end(index, Some(totals));
        start = lines.end;
        for _ in 0..totals.failed {
            let Some(first) = (start..log.len())
                .find(|below| !log.row(*below).is_empty())
                .filter(|first| numbered(log.row(*first)).is_some())
            else {
                break;
            };
            let end = (first + 1..log.len()).find(|below| {
                let is_outer = !log.row(*below).is_empty()
                    && log.line(*below).indent() <= log.line(first).indent();
                is_outer
                    && (numbered(log.row(*below)).is_some()
                        || is_totals(log.row(*below))
                        || log.row(below - 1).is_empty() && log.row(below - 2).is_empty())
            });
            start = end.unwrap_or(log.len());
            // The name runs over a line for each group, and ends with a colon.
            let last = (first..start).find(|line| log.row(*line).ends_with(':')).unwrap_or(first);
            let names: Vec<&str> = (first..=last)
                .map(|line| numbered(log.row(line)).unwrap_or(log.row(line)))
                .collect();
            findings.claim(first..start);
            findings.fail(names.join(" ").trim_end_matches(':'), first).under_heading(last..start);
        }
    }
}

fn is_totals(row: &str) -> bool {
    row.cut(" passing (").is_some_and(|(count, _)| count.is_digits())
}

fn read_list(log: &Log<'_>, findings: &mut Findings, lines: std::ops::Range<usize>) {
    let mut outline = Outline::default();
    for index in lines.filter(|index| log.line(*index).starts_with("  ")) {
        let (row, depth) = (log.row(index), log.line(index).indent());
        match (symbol(row), row.strip_prefix("- ")) {
            (Some((Symbol::Tick, name)), _) => findings.result(
                outline.enter(depth, without_time(name), " "),
                Status::Passed,
                index,
            ),
            (_, Some(name)) => {
                findings.result(outline.enter(depth, name, " "), Status::Skipped, index)
            }
            _ if numbered(row).is_some() => findings.says_failed = true,
            _ => drop(outline.enter(depth, row, "")),
        }
    }
}

//! RSpec. An id is an example's full description.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Outline, counts, numbered, remainder_passed};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "RSpec",
    signs: &["Finished in *(files took *", "Failed examples:", "Failure/Error:*", "rspec *./* # *"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let (mut part, mut start) = ("", 0);
    for (index, row) in log.rows() {
        if row == "Failures:" || row.starts_with_any(&["Pending:", "Finished in "]) {
            if part.is_empty() {
                read_documentation(log, findings, start..index);
            }
            part = row;
            findings.claim(index..index + 1);
        } else if let Some(id) = numbered(row)
            .filter(|_| part == "Failures:" || log.row(index + 1).starts_with("Failure/Error"))
        {
            findings.fail_under(id, log.indented(index));
        } else if let Some(id) = numbered(row).filter(|_| part.starts_with("Pending")) {
            findings.test(id, Status::Skipped);
            findings.claim(log.indented(index));
        } else if let Some((_, id)) = row.strip_prefix("rspec ").and_then(|rest| rest.cut(" # ")) {
            findings.fail(id, index).titled(row);
        } else if row.starts_with("An error occurred ")
            || (row.starts_with("While loading ") && row.contains("SyntaxError"))
        {
            let block = log.block(index, |row| {
                row.starts_with_any(&["An error occurred ", "No examples found", "Finished in "])
            });
            findings.build_error(row, block.clone()).explained_by(index + 1..block.end);
        } else if let Some(total) =
            row.leading_number().filter(|_| row.contains(" example") && row.contains(" failure"))
        {
            findings.says_failed |= row.contains("outside of examples");
            findings.end(index, Some(remainder_passed(total, counts(row))));
            (part, start) = ("", index + 1);
        } else if row == "Failed examples:" {
            findings.claim(index..index + 1);
        }
    }
}

/// `--format documentation` prints an outline whose leaves are the examples.
fn read_documentation(log: &Log<'_>, findings: &mut Findings, lines: std::ops::Range<usize>) {
    // The outline follows a blank line and has no mark of its own, so only its last stretch is trusted.
    let is_outline = |index: &usize| {
        log.line(*index).indent().is_multiple_of(2)
            && !log.row(*index).starts_with_any(&["Run options", "Randomized", "An error", "#"])
    };
    let first = lines.clone().rev().take_while(is_outline).last().unwrap_or(lines.end);
    let mut outline = Outline::default();
    let mut examples = Vec::new();
    for index in (first..lines.end).filter(|index| !log.row(*index).is_empty()) {
        let (row, depth) = (log.row(index), log.line(index).indent());
        // RSpec puts no blank before a method's name.
        let id = outline.enter(depth, row, " ").replace(" #", "#").replace(" .", ".");
        if depth > 0 && log.line(index + 1).indent() <= depth {
            examples.push((id, index));
        }
    }
    let total = (lines.end..log.len())
        .map(|index| log.row(index))
        .find(|row| row.contains(" example") && row.contains(" failure"));
    if total.and_then(Scan::leading_number) == Some(examples.len()) {
        for (id, index) in examples {
            findings.claim(index..index + 1);
            if !id.contains_any(&["(FAILED - ", "(PENDING: "]) {
                findings.test(id, Status::Passed);
            }
        }
    }
}

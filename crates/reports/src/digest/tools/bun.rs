//! `bun test`, which prints a failure's text before its name.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Symbol, counts, symbol, without_time};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "bun test",
    signs: &["bun test v*", "(fail) *", "(pass) *", "Ran * across * file*"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let (mut file, mut start, mut is_running, mut in_recap) = ("", 0, false, false);
    for (index, row) in log.rows() {
        if let Some((status, name)) = result(row, is_running) {
            let id = if file.is_empty() { name.to_owned() } else { format!("{file} > {name}") };
            if in_recap {
                findings.claim(index..index + 1);
            } else if status == Status::Failed {
                // In GitHub Actions the message is printed once more, as an annotation.
                let is_frame = |index: &usize| log.row(*index).starts_with("at ");
                let frames = (start..index).find(is_frame).unwrap_or(index);
                findings.claim(start..index);
                findings.fail(&id, index).explained_by(
                    start..(frames..index).find(|below| !is_frame(below)).unwrap_or(index),
                );
            } else {
                findings.result(id, status, index);
            }
            start = index + 1;
        } else if let Some(name) = row.strip_suffix(':').filter(|name| {
            name.contains_any(&[".test.", ".spec.", "_test.", "_spec."]) && !name.contains(' ')
        }) {
            (file, start) = (name, index + 1);
        } else if row.starts_with("bun test v") {
            (is_running, in_recap, start) = (true, false, index + 1);
            findings.begin();
        } else if row.starts_with("# Unhandled error") {
            let block = log.block(index + 1, |row| row.starts_with("-----"));
            findings.build_error(&format!("{file} {row}"), index..block.end).explained_by(block);
        } else if row.leading_number::<u64>().is_some()
            && row.ends_with(':')
            && row.contains(" test")
        {
            // A log that starts in the middle has its failures only here.
            (in_recap, file) = (!file.is_empty(), "");
            start = index + 1;
        } else if row.starts_with("Ran ") && row.contains(" across ") {
            let mut totals = Counts::default();
            let above = (index.saturating_sub(8)..index).map(|above| log.row(above));
            above
                .filter(|row| {
                    row.leading_number::<u64>().is_some()
                        && row.split(' ').count() == 2
                        && !row.contains("error")
                })
                .for_each(|row| totals += counts(row));
            findings.end(index, Some(totals));
            (is_running, in_recap) = (false, false);
        }
    }
}

fn result(row: &str, is_running: bool) -> Option<(Status, &str)> {
    let (status, name) = match (row.cut(") "), symbol(row).filter(|_| is_running)) {
        (Some(("(pass", name)), _) | (_, Some((Symbol::Tick, name))) => (Status::Passed, name),
        (Some(("(fail", name)), _) | (_, Some((Symbol::Cross, name))) => (Status::Failed, name),
        (Some(("(skip" | "(todo", name)), _) | (_, Some((Symbol::Skip, name))) => {
            (Status::Skipped, name)
        }
        _ => return None,
    };
    Some((status, without_time(name)))
}

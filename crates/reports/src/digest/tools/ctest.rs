//! CTest: `2/4 Test #2: name ....***Failed  0.00 sec`.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::Log;
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "CTest",
    signs: &[
        "Test project *",
        "* Test *#*: * sec",
        "The following tests FAILED:",
        "No tests were found!!!",
    ],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut in_list = false;
    let mut skipped = 0;
    for (index, row) in log.rows() {
        let listed = row.cut(" - ").filter(|(number, _)| in_list && number.is_digits());
        in_list = row == "The following tests FAILED:" || listed.is_some();
        if let Some((name, verdict)) = result(row) {
            findings.begin();
            if verdict.starts_with("Passed") {
                findings.result(name, Status::Passed, index);
            } else if verdict.starts_with("Skipped") || verdict.contains("(Disabled)") {
                skipped += 1;
                findings.result(name, Status::Skipped, index);
            } else {
                let block = log.block(index, |row| {
                    result(row).is_some()
                        || (row.starts_with("Start ") && row.contains(": "))
                        || row.contains("% tests passed")
                });
                let is_silent = block.clone().skip(1).all(|below| log.row(below).is_empty());
                // The output stays open to the reader of whichever framework printed it.
                let draft = findings.fail(name, index);
                (draft.body, draft.message) =
                    (index + 1..block.end, is_silent.then(|| verdict.before("  ").to_owned()));
            }
        } else if let Some((_, entry)) = listed {
            let (name, reason) = entry.rsplit_once(" (").unwrap_or((entry, ""));
            let draft = findings.fail(name, index);
            if draft.body.is_empty() && draft.message.is_none() {
                draft.message = Some(reason.before(")").to_owned());
            }
        } else if let Some(rest) = row.after("% tests passed") {
            let failed = rest.trim_start_matches(',').leading_number().unwrap_or(0);
            let total: u64 = rest.after("out of ").and_then(Scan::leading_number).unwrap_or(failed);
            findings.end(
                index,
                Some(Counts {
                    passed: total.saturating_sub(failed),
                    failed,
                    skipped: std::mem::take(&mut skipped),
                }),
            );
        } else if row.starts_with("No tests were found") {
            findings.end(index, Some(Counts::default()));
        } else if in_list || row == "Errors while running CTest" {
            findings.claim(index..index + 1);
        }
    }
}

fn result(row: &str) -> Option<(&str, &str)> {
    let (_, rest) = row
        .strip_suffix(" sec")?
        .cut("Test ")?
        .1
        .trim_ascii_start()
        .strip_prefix('#')?
        .cut(": ")?;
    let (name, verdict) = rest.cut(" .").or_else(|| rest.cut("***"))?;
    Some((name.trim_ascii_end(), verdict.trim_start_matches(['.', '*', ' '])))
}

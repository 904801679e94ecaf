//! `dotnet test`.

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, labelled_counts};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "dotnet test",
    signs: &[
        "Starting test execution*",
        "Passed!  - *",
        "Failed!  - *",
        "Failed * [*s]",
        "Test Run *.",
    ],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    for (index, row) in log.rows() {
        if let Some((name, status)) = result(row) {
            if status == Status::Failed {
                let block = log.block(index, |row| {
                    result(row).is_some()
                        || row.starts_with_any(&["Failed!", "Test Run ", "[xUnit", "Results File"])
                });
                findings.fail_under(name, block).body.start +=
                    usize::from(log.row(index + 1) == "Error Message:");
            } else {
                findings.result(name, status, index);
            }
        } else if row.starts_with_any(&["Passed!", "Failed!"])
            && let Some(total) = row.after("Total:").and_then(Scan::leading_number)
        {
            findings.end(index, Some(labelled_counts(row, total, &["Failed:"], &["Skipped:"])));
        } else if let Some(verdict) = row.strip_prefix("Test Run ") {
            findings.says_failed |= verdict != "Successful.";
            findings.end(index, None);
        } else if row.ends_with("[FAIL]") {
            findings.claim(index..index + 1);
        }
    }
}

fn result(row: &str) -> Option<(&str, Status)> {
    let (word, rest) = row.ends_with("s]").then(|| row.split_once(' '))??;
    let status = match word {
        "Passed" => Status::Passed,
        "Failed" => Status::Failed,
        "Skipped" => Status::Skipped,
        _ => return None,
    };
    Some((rest.rsplit_once(" [")?.0, status))
}

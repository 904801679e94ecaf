//! Gradle. Unless told otherwise it names only the tests that failed; its report files name all.

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, counts, remainder_passed};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "Gradle",
    signs: &[
        "> Task :*",
        "FAILURE: Build *",
        "BUILD SUCCESSFUL in *",
        "BUILD FAILED in *",
        "* > * FAILED",
    ],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    for (index, row) in log.rows() {
        if row.starts_with_any(&["> Task ", "FAILURE: Build"]) {
            findings.begin();
            findings.claim(index..index + 1);
        } else if let Some((name, status)) = result(row) {
            let id = name.replace(" > ", ".").replace("()", "");
            if status == Status::Failed {
                findings.fail_under(&id, log.indented(index)).titled(name);
            } else {
                findings.result(id, status, index);
            }
        } else if let Some(total) = row
            .leading_number()
            .filter(|_| row.contains_any(&[" tests completed", " test completed"]))
        {
            findings.end(index, Some(remainder_passed(total, counts(row))));
        } else if row == "* What went wrong:" {
            let block = log.block(index, |row| row.starts_with("* ") || row.starts_with("BUILD "));
            let is_about_tests =
                block.clone().any(|below| log.row(below).contains("failing tests"));
            findings.says_failed = true;
            findings.claim(block.clone());
            if block.clone().any(|below| log.row(below).contains("No tests found for given")) {
                (findings.says_failed, findings.says_empty) = (false, true);
            } else if !is_about_tests {
                findings
                    .build_error(log.row(index + 1), block.clone())
                    .under_heading(index + 1..block.end);
            }
        } else if row.starts_with_any(&["BUILD SUCCESSFUL", "BUILD FAILED"]) {
            findings.says_failed |= row.starts_with("BUILD FAILED") && !findings.says_empty;
            findings.end(index, None);
        }
    }
}

fn result(row: &str) -> Option<(&str, Status)> {
    let (name, word) = row.ends_with("ED").then(|| row.rsplit_once(' '))??;
    let status = match word {
        "FAILED" => Status::Failed,
        "PASSED" => Status::Passed,
        "SKIPPED" => Status::Skipped,
        _ => return None,
    };
    // Kotlin Multiplatform prints `a.Class.method[jvm] FAILED`.
    (name.contains(" > ") || (name.contains('.') && !name.before("[").contains([' ', ':'])))
        .then(|| (name.trim_ascii_end(), status))
}

//! Minitest, and Rails' runner.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, counts, location, numbered, remainder_passed};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool =
    Tool { name: "Minitest", signs: &["# Running:", "* runs, * assertions, * skips"], read };

fn read(log: &Log<'_>, findings: &mut Findings) {
    for (index, row) in log.rows() {
        if is_heading(row) && log.row(index + 1).contains('#') {
            let block = log.block(index + 1, |row| {
                is_heading(row)
                    || is_totals(row)
                    || row.starts_with_any(&["bin/rails test", "rails test", "Finished in "])
            });
            let title = log.row(index + 1).trim_end_matches(':');
            findings.claim(index..index + 1);
            findings.fail_under(title.before(" ["), block).location =
                title.between(" [", "]").and_then(location);
        } else if let Some((id, mark)) =
            row.cut(" = ").and_then(|(id, rest)| Some((id, rest.after(" s = ")?)))
        {
            let status = match mark {
                "." => Status::Passed,
                "S" => Status::Skipped,
                _ => Status::Failed,
            };
            findings.result(id, status, index);
        } else if let Some(total) = row.leading_number().filter(|_| is_totals(row)) {
            findings.end(index, Some(remainder_passed(total, counts(row))));
        }
    }
}

fn is_heading(row: &str) -> bool {
    matches!(numbered(row).unwrap_or(row), "Failure:" | "Error:")
}

fn is_totals(row: &str) -> bool {
    row.ends_with(" skips") && row.contains(" assertions, ")
}

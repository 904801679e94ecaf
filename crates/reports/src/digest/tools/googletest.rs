//! GoogleTest.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, without_time};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool =
    Tool { name: "GoogleTest", signs: &["[ RUN      ] *", "[  FAILED  ] *"], read };

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut running: Option<(&str, usize)> = None;
    for (index, row) in log.rows() {
        let Some((tag, rest)) = row.strip_prefix('[').and_then(|rest| rest.cut("] ")) else {
            continue;
        };
        let name = without_time(rest).before(", where ");
        match tag.trim_ascii() {
            "RUN" => {
                // A test that never ended has crashed.
                if let Some((name, start)) = running.replace((name, index)) {
                    findings.fail_under(name, start..index);
                }
                findings.begin();
            }
            word @ ("OK" | "SKIPPED" | "FAILED") if !name.contains(' ') => {
                let start = running.take().map_or(index, |(_, start)| start);
                findings.claim(start..index + 1);
                match word {
                    "OK" => findings.test(name, Status::Passed),
                    "SKIPPED" => findings.test(name, Status::Skipped),
                    _ => drop(findings.fail(name, index).explained_by(start + 1..index)),
                }
            }
            "PASSED" | "FAILED" => findings.end_package(index, rest.starts_with("0 tests")),
            _ => {}
        }
    }
    if let Some((name, start)) = running.filter(|(_, start)| start + 1 < log.len()) {
        findings.fail_under(name, start..log.len().min(start + 60));
    }
}

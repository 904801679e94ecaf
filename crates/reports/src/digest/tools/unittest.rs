//! Python's unittest, and Django's runner, which prints the same.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, labelled_counts};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "unittest",
    signs: &["Ran * test* in *s", "FAIL: * (*)*", "ERROR: test* (*)*", "test_* (*) ... *"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    // A docstring or the test's own output comes between its name and its result.
    let mut running = None;
    for (index, row) in log.rows() {
        let title = row
            .strip_prefix("FAIL: ")
            .or_else(|| row.strip_prefix("ERROR: "))
            .or_else(|| row.strip_prefix("UNEXPECTED SUCCESS: "));
        let is_ruled = || {
            log.row(index.wrapping_sub(1)).starts_with("=====")
                || log.row(index + 1).starts_with("-----")
        };
        if let Some(title) = title.filter(|_| is_ruled()) {
            let is_end = |row: &str| {
                row.starts_with("=====")
                    || (row.starts_with("Ran ") && row.contains(" test"))
                    || row.starts_with_any(&["FAIL: ", "ERROR: test"])
            };
            let block = log.block(index, is_end);
            let draft = match title.contains("unittest.loader.") {
                true => findings.build_error(row, block.clone()),
                false => findings
                    .fail(&identity(title).unwrap_or_else(|| title.to_owned()), index)
                    .titled(title),
            };
            // A docstring's first line comes before the rule.
            draft.under_heading(block.clone()).body.start +=
                usize::from(log.row(index + 2).starts_with("-----"));
            findings.claim(block);
            running = None;
        } else if let Some(total) = row
            .strip_prefix("Ran ")
            .filter(|rest| rest.contains_any(&[" tests in ", " test in "]))
            .and_then(Scan::leading_number)
        {
            let Some(last) = (index + 1..index + 4)
                .find(|below| log.row(*below).starts_with_any(&["OK", "FAILED", "NO TESTS"]))
            else {
                continue;
            };
            let verdict = log.row(last).replace("expected failures=", "known=");
            findings.says_failed |= verdict.starts_with("FAILED");
            findings.end(
                last,
                Some(labelled_counts(
                    &verdict,
                    total,
                    &["failures=", "errors=", "successes="],
                    &["skipped=", "known="],
                )),
            );
        } else {
            let (name, word) =
                row.rsplit_once(" ... ").unwrap_or((row.trim_end_matches(" ..."), row));
            if row.starts_with("test")
                && let Some(id) = identity(name)
            {
                running = Some(id);
                findings.begin();
            }
            let status = match word {
                "ok" => Status::Passed,
                "FAIL" | "ERROR" | "unexpected success" => Status::Failed,
                _ if word.starts_with("skipped") || word == "expected failure" => Status::Skipped,
                _ => continue,
            };
            match running.take() {
                Some(id) if id.starts_with("unittest.loader.") => findings.claim(index..index + 1),
                Some(id) => findings.result(id, status, index),
                None => {}
            }
        }
    }
}

/// `test_a (m.C.test_a) (n=1)` as `m.C.test_a (n=1)`. Before Python 3.11 the name is not repeated.
fn identity(title: &str) -> Option<String> {
    let (name, rest) = title.cut(" (")?;
    let (path, subtest) =
        rest.split_once(')').filter(|(path, _)| !name.contains(' ') && !path.contains(' '))?;
    let subtest = subtest.before(" ... ");
    Some(if path.rsplit('.').next() == Some(name) {
        format!("{path}{subtest}")
    } else {
        format!("{path}.{name}{subtest}")
    })
}

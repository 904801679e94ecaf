//! `cargo test`. An id is the test binary, then the test, as nextest writes it.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, counts};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "cargo test",
    signs: &[
        "running * test",
        "running * tests",
        "test result: *",
        "---- * stdout ----",
        "test * ... FAILED",
    ],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    // nextest quotes this tool's output for each failure.
    let claims = findings.claims(log.len());
    let mut binary = String::new();
    // With `--nocapture` a test's output comes between its name and its result.
    let mut running: Option<(&str, usize)> = None;
    let (mut skip_until, mut in_list) = (0, false);
    for (index, row) in log.rows().filter(|(index, _)| !claims[*index]) {
        let id =
            |name: &str| [&binary, name.strip_suffix(" - should panic").unwrap_or(name)].concat();
        if index < skip_until {
            continue;
        } else if let Some(totals) = row.strip_prefix("test result: ") {
            findings.says_failed |= totals.starts_with("FAILED");
            findings.end(index, Some(counts(totals)));
            (running, in_list) = (None, false);
        } else if let Some((name, word)) =
            row.strip_prefix("test ").and_then(|rest| rest.cut(" ..."))
        {
            match status(word.trim_ascii_start()) {
                Some(status) => findings.result(id(name), status, index),
                None => running = Some((name, index)),
            }
        } else if let Some(status) = status(row).filter(|_| !row.contains(' '))
            && let Some((name, start)) = running.take()
        {
            findings.result(id(name), status, index);
            if status == Status::Failed {
                findings.fail_under(&id(name), start..index);
            }
        } else if let Some(name) = section(row) {
            let block = log.block(index, |row| {
                section(row).is_some()
                    || matches!(row, "failures:" | "successes:")
                    || row.starts_with("test result: ")
            });
            skip_until = block.end;
            // `--show-output` prints the same sections for tests that passed.
            if in_list {
                findings.fail_under(&id(name), block);
            }
        } else if let Some(name) = row.strip_suffix(" --- FAILED") {
            findings.fail(&id(name), index);
        } else if matches!(row, "failures:" | "successes:") {
            in_list = row == "failures:";
        } else if in_list
            && log.line(index).starts_with("    ")
            && !row.before(" - ").contains(' ')
            && !log.row(index - 1).is_empty()
        {
            findings.fail(&id(row), index);
        } else if row.starts_with("running ") && row.trim_end_matches('s').ends_with(" test") {
            findings.begin();
        } else if let Some(name) = binary_name(row) {
            binary = name + " ";
        } else if row.starts_with("process didn't exit successfully") && row.contains("signal") {
            // The binary died, and with it the test that was running.
            findings.says_failed = true;
            if let Some((name, start)) = running.take() {
                findings.fail_under(&id(name), start..index + 1);
            }
        }
    }
}

fn status(word: &str) -> Option<Status> {
    match word.split([' ', ',']).next()? {
        "ok" | "bench:" => Some(Status::Passed),
        "FAILED" => Some(Status::Failed),
        "ignored" => Some(Status::Skipped),
        _ => None,
    }
}

fn section(row: &str) -> Option<&str> {
    row.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// From `Running tests/api.rs (target/debug/deps/api-9bcf)`, whose hash changes between builds.
fn binary_name(row: &str) -> Option<String> {
    if let Some(package) = row.strip_prefix("Doc-tests ") {
        return Some(format!("{package}::doc"));
    }
    let path = row.strip_prefix("Running ").filter(|rest| rest.contains("deps"))?;
    let (name, _hash) = path.rsplit(['/', '\\']).next()?.rsplit_once('-')?;
    Some(if path.contains("main.rs") && path.starts_with("unittests") {
        format!("{name}::bin")
    } else {
        name.to_owned()
    })
}

//! `go test`. A package is only named after its tests, so they wait for it.

use crate::digest::cut::Cut;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::Log;
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "go test",
    signs: &[
        "=== RUN *",
        "--- FAIL: *",
        "--- PASS: *",
        "ok  *",
        "ok\t*",
        "FAIL\t*",
        "FAIL * [* failed]",
        "? *[no test files]",
        "=== FAIL: *",
    ],
    read,
};

/// What has been seen of one package.
#[derive(Default)]
struct Package<'a> {
    results: Vec<(&'a str, Status, Range<usize>)>,
    /// Under `-v`, the lines that each test printed while it ran. A test stays here until it ends.
    running: FxHashMap<&'a str, Vec<usize>>,
    printed: FxHashMap<&'a str, Vec<usize>>,
    panic: Option<Range<usize>>,
}

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut package = Package::default();
    let (mut current, mut skip_until) = ("", 0);
    for (index, row) in log.rows() {
        if index < skip_until {
            continue;
        } else if let Some((name, status)) = result(row) {
            let block = log
                .block(index, |row| row.starts_with_any(&["--- ", "=== "]) || is_package_end(row));
            let block = index
                ..(index + 1..block.end)
                    .find(|below| {
                        !log.row(*below).is_empty()
                            && log.line(*below).indent() <= log.line(index).indent()
                    })
                    .unwrap_or(block.end);
            skip_until = block.end;
            findings.claim(block.clone());
            let printed = package.running.remove(name).filter(|_| status == Status::Failed);
            package.printed.extend(printed.map(|lines| (name, lines)));
            package.results.push((name, status, block));
            current = "";
        } else if let Some((word, name)) =
            row.strip_prefix("=== ").and_then(|rest| rest.split_once(' '))
        {
            current = name.trim_ascii_start();
            if word == "RUN" {
                findings.begin();
                package.running.insert(current, Vec::new());
            } else if word == "FAIL:" {
                // gotestsum's summary: `=== FAIL: package TestName (0.00s)`.
                findings.fail_under(
                    current.before(" ("),
                    log.block(index, |row| row.starts_with_any(&["=== ", "DONE "])),
                );
            }
            findings.claim(index..index + 1);
        } else if is_package_end(row) {
            findings.claim(index..index + 1);
            let mut words = row.split_ascii_whitespace();
            if let (Some(word), Some(name)) = (words.next(), words.next()) {
                let has_failure = std::mem::take(&mut package).finish(log, findings, name);
                end_package(findings, word, row, index, has_failure);
            }
        } else if row.starts_with_any(&["panic: ", "fatal error: "]) && log.line(index).indent() < 5
        {
            let block = log.block(index, |row| is_package_end(row) || row.starts_with("=== RUN"));
            findings.timed_out |= row.starts_with("panic: test timed out");
            skip_until = block.end;
            package.panic = Some(block);
        } else if let Some(lines) = package.running.get_mut(current) {
            lines.push(index);
            findings.claim(index..index + 1);
        }
    }
    package.finish(log, findings, "");
}

fn result(row: &str) -> Option<(&str, Status)> {
    // A test's own output may lack a final new line.
    let rest =
        row.strip_prefix("--- ").or_else(|| row.ends_with("s)").then(|| row.after("--- "))?)?;
    let (word, name) = rest.cut(": ")?;
    let status = match word {
        "PASS" => Status::Passed,
        "FAIL" => Status::Failed,
        "SKIP" => Status::Skipped,
        _ => return None,
    };
    Some((name.rsplit_once(" (").map_or(name, |(name, _)| name), status))
}

fn is_package_end(row: &str) -> bool {
    let is_timed = || row.ends_with(['s', ']', ')']) || row.contains("coverage:");
    matches!(row, "FAIL" | "PASS")
        || (row.starts_with_any(&["ok  ", "ok\t", "FAIL\t", "FAIL  ", "?  ", "?\t"]) && is_timed())
}

fn end_package(findings: &mut Findings, word: &str, row: &str, index: usize, has_failure: bool) {
    let is_empty = word == "?" || row.contains("[no tests to run]");
    findings.end_package(index, is_empty);
    if row.ends_with(" failed]") {
        findings.build_error(
            &row.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
            index..index + 1,
        );
    } else if word == "FAIL" && !has_failure {
        findings.fail(row.split_ascii_whitespace().nth(1).unwrap_or(row), index);
    }
}

impl Package<'_> {
    /// Whether any test failed.
    fn finish(mut self, log: &Log<'_>, findings: &mut Findings, package: &str) -> bool {
        let id = |name: &str| [package, " ", name].concat().trim_ascii().to_owned();
        let text = |lines: &mut dyn Iterator<Item = usize>| {
            lines.flat_map(|index| [log.line(index), "\n"]).collect::<String>()
        };
        if let Some(panic) = &self.panic {
            // Tests that never ended were running when the process died.
            let mut unfinished: Vec<_> = self.running.drain().collect();
            unfinished.sort();
            self.results.extend(
                unfinished
                    .iter()
                    .map(|(name, _)| (*name, Status::Failed, panic.start..panic.start + 1)),
            );
            self.printed.extend(unfinished);
            if !self
                .results
                .iter()
                .any(|(_, status, block)| *status == Status::Failed && block.end >= panic.start)
            {
                self.results.push(("", Status::Failed, panic.start..panic.start + 1));
            }
        }
        let has_failure = self.results.iter().any(|(_, status, _)| *status == Status::Failed);
        for (name, status, block) in self.results {
            if status != Status::Failed {
                findings.test(id(name), status);
                continue;
            }
            let printed = self.printed.remove(name).unwrap_or_default();
            let panic = self
                .panic
                .clone()
                .filter(|panic| block.end >= panic.start && block.start <= panic.start)
                .unwrap_or(0..0);
            let id =
                Some(id(name)).filter(|id| !id.is_empty()).unwrap_or_else(|| "panic".to_owned());
            let draft = findings.fail(&id, block.start);
            draft.lines = printed.first().map_or(block.start, |first| block.start.min(*first))
                ..block.end.max(panic.end);
            draft.text = Some(text(&mut printed.into_iter().chain(block.skip(1)).chain(panic)));
        }
        has_failure
    }
}

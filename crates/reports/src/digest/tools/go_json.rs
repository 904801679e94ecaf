//! `go test -json`: one event a line.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, location};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool { name: "go test -json", signs: &["{*\"Action\":*"], read };

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    action: &'a str,
    #[serde(default, borrow)]
    package: Cow<'a, str>,
    #[serde(default, borrow)]
    test: Cow<'a, str>,
    #[serde(default, borrow)]
    output: Cow<'a, str>,
}

/// The tests that have not ended, and under an empty name the package itself: first line and output.
type Running<'a> = IndexMap<Cow<'a, str>, (usize, String), FxBuildHasher>;

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut packages: FxHashMap<Cow<'_, str>, (Running<'_>, bool)> = FxHashMap::default();
    for (index, row) in log.rows().filter(|(_, row)| row.starts_with('{')) {
        let Ok(Event { action, package, test, output }) = serde_json::from_str(row) else {
            continue;
        };
        findings.claim(index..index + 1);
        if action == "build-output" {
            if let Some(place) = location(output.before(": ")) {
                findings.build_error(output.trim(), index..index + 1).location = Some(place);
            }
            continue;
        }
        let (running, has_failure) = packages.entry(package.clone()).or_default();
        let status = match action {
            "pass" => Status::Passed,
            "fail" => Status::Failed,
            "skip" => Status::Skipped,
            "build-fail" => continue,
            _ => {
                findings.begin();
                findings.timed_out |= output.starts_with("panic: test timed out");
                let (_, text) = running.entry(test).or_insert((index, String::new()));
                if !output.trim_ascii_start().starts_with_any(&["=== ", "--- ", "FAIL\n"]) {
                    text.push_str(&output);
                }
                continue;
            }
        };
        let mut ended =
            vec![(test.clone(), running.swap_remove(&test).unwrap_or((index, String::new())))];
        if test.is_empty() {
            let text = &ended[0].1.1;
            findings
                .end_package(index, status == Status::Skipped || text.contains("no tests to run"));
            if status != Status::Failed {
                running.clear();
                continue;
            } else if text.contains(" failed]") {
                findings.build_error(
                    &text.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
                    index..index + 1,
                );
                continue;
            }
            // Tests that never ended were running when the process died.
            let is_explained = (*has_failure || !running.is_empty()) && !text.contains("panic: ");
            ended.truncate(usize::from(!is_explained));
            ended.extend(running.drain(..));
        }
        for (name, (first, text)) in ended {
            let id = [&package, " ", &name].concat();
            if status == Status::Failed {
                *has_failure = true;
                let draft = findings.fail(id.trim_ascii(), index);
                (draft.lines, draft.text) = (first..index + 1, Some(text));
            } else {
                // A crash just after a test has passed is booked to that test.
                if let Some(start) =
                    text.find("panic: ").filter(|start| text[*start..].contains("\ngoroutine "))
                {
                    let (_, own) =
                        running.entry(Cow::Borrowed("")).or_insert((first, String::new()));
                    let (panic, stack) = text[start..].split_once('\n').unwrap_or_default();
                    own.push_str(&format!("{panic}\n\tafter {name}\n{stack}"));
                }
                findings.test(id, status);
            }
        }
    }
    if packages.values().any(|(running, _)| !running.is_empty()) {
        findings.begin();
    }
}

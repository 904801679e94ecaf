//! Maven with Surefire or Failsafe, from version 2.12 on. Only its report files name what passed.

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, labelled_counts};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "Maven",
    signs: &[
        "[INFO] Scanning for projects*",
        "[INFO] BUILD *",
        "[*] Tests run: *",
        "Tests run: *",
        "[ERROR] Failed to execute goal*",
        "*<<< FAILURE!",
        "*<<< ERROR!",
    ],
    read,
};

const LEVELS: &[&str] = &["[INFO]", "[ERROR]", "[WARNING]", "[WARN]"];
const LISTS: &[&str] = &["Failures:", "Errors:", "Failed tests:", "Tests in error:", "Flakes:"];

/// The advice that ends every failed build.
const ADVICE: &[&str] = &[
    "To see the full",
    "Re-run Maven",
    "For more information",
    "[Help ",
    "-> [Help",
    "Please refer to",
    "After correcting",
    "mvn <",
    "See ",
    "COMPILATION ERROR",
];

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut failed: Vec<String> = Vec::new();
    let (mut class, mut list) = ("", "");
    for (index, row) in log.rows() {
        let text = without_level(row);
        if let Some(total) = text.strip_prefix("Tests run: ").and_then(Scan::leading_number) {
            list = "";
            findings.claim(index..index + 1);
            class = text.rsplit_once(" in ").map_or(class, |(_, name)| name);
            // Each class has a line like this, with its time; the module's total has none.
            if !text.contains("Time elapsed") {
                findings.end(
                    index,
                    Some(labelled_counts(text, total, &["Failures: ", "Errors: "], &["Skipped: "])),
                );
            }
        } else if text.ends_with('!') && text.contains(" <<< ") {
            let name = text.before("Time elapsed").trim_end_matches([' ', '-']);
            let id = identity(name, class);
            let block = log.block(index, |row| {
                row.starts_with_any(LEVELS)
                    || row.contains(" <<< ")
                    || row.starts_with_any(&["Running ", "Results ", "Tests run: "])
            });
            findings.fail_under(&id, block).titled(&if id.contains(name) {
                id.clone()
            } else {
                format!("{id} · {name}")
            });
            failed.push(id);
        } else if let Some(name) = text.strip_prefix("Running ") {
            class = name;
            findings.begin();
        } else if let Some(heading) = LISTS.iter().find(|heading| text.starts_with(**heading)) {
            list = heading;
            findings.claim(index..index + 1);
            summary_entry(
                text[heading.len()..].trim_ascii_start(),
                list,
                index,
                &mut failed,
                findings,
            );
        } else if !list.is_empty() && !row.starts_with("[INFO]") {
            findings.claim(index..index + 1);
            summary_entry(text, list, index, &mut failed, findings);
        } else if let Some(verdict) = text.strip_prefix("BUILD ").filter(|_| row.starts_with('[')) {
            findings.says_failed |= verdict != "SUCCESS";
            findings.end(index, None);
        } else if text.starts_with("No tests to run") {
            findings.says_empty = true;
        } else if row.starts_with("[ERROR]")
            && (text.is_empty()
                || text.starts_with_any(ADVICE)
                || text.contains("There are test failures"))
        {
            findings.claim(index..index + 1);
        } else if text.starts_with("Failed to execute goal") {
            findings.says_failed = true;
            if !text.contains_any(&["surefire", "failsafe"]) {
                findings.build_error(&crate::shortened(text, 400), index..index + 1);
            }
        }
    }
}

fn without_level(row: &str) -> &str {
    LEVELS.iter().find_map(|level| row.strip_prefix(level)).unwrap_or(row).trim_ascii_start()
}

/// `method(a.Class)`, `a.Class.method` or, from JUnit 5 under Surefire 2, `method` alone.
fn identity(name: &str, class: &str) -> String {
    match name.split_last_group() {
        Some((method, owner)) if owner.contains('.') && !method.before("[").contains('.') => {
            format!("{owner}.{method}")
        }
        _ if name.before("(").before("[").contains('.') || class.is_empty() => name.to_owned(),
        _ => format!("{class}.{name}"),
    }
}

/// `Class.method:12 message`. It repeats a failure from above, unless the log starts after that.
fn summary_entry(
    text: &str,
    list: &str,
    index: usize,
    failed: &mut Vec<String>,
    findings: &mut Findings,
) {
    let name = text.first_word().before(">").before(":").trim_end_matches('-');
    let id = identity(name, "");
    let is_test = id.rsplit('.').nth(1).is_some_and(|class| class.starts_with(char::is_uppercase))
        && !id.ends_with('.');
    let known = failed.iter().rev().take(1000).find(|known| known.contains(&id)).cloned();
    match known {
        _ if !is_test => {}
        known if list == "Flakes:" => findings.test(known.unwrap_or(id), Status::Flaky),
        Some(_) => {}
        None => {
            findings.fail(&id, index).message = Some(text.to_owned());
            failed.push(id);
        }
    }
}

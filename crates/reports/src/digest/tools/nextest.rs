//! cargo-nextest: `FAIL [ 0.006s] (2/6) binary test`.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, counts};
use crate::digest::types::Status;
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "nextest",
    signs: &["Starting * across * binar*", "Summary [*s] *", "FAIL [*s] *"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let mut has_ended = false;
    for (index, row) in log.rows() {
        let Some((word, rest)) = status_line(row) else {
            if row.starts_with("Starting ") && row.contains(" across ") {
                findings.begin();
                has_ended = false;
            }
            continue;
        };
        let id = if rest.starts_with('(') { rest.after(") ").unwrap_or(rest) } else { rest };
        match word.rsplit(' ').next().unwrap_or(word) {
            "Summary" => {
                findings.end(index, Some(counts(&rest.replace(" flaky", ""))));
                has_ended = true;
            }
            "PASS" if word.starts_with("TRY") => findings.result(id, Status::Flaky, index),
            _ if word.starts_with("FLAKY") => findings.result(id, Status::Flaky, index),
            "PASS" | "LEAK" => findings.result(id, Status::Passed, index),
            "SKIP" => findings.result(id, Status::Skipped, index),
            "SLOW" | "START" | "TERMINATING" | "SETUP" => {}
            _ if word.starts_with_any(&["RETRY", "DELAY"]) => {}
            _ if has_ended => drop(findings.fail(id, index)),
            _ => {
                let block = log.block(index, |row| status_line(row).is_some());
                let stderr = block
                    .clone()
                    .find(|below| log.row(*below).starts_with_any(&["stderr ", "--- STDERR"]));
                let note =
                    block.clone().find(|below| log.row(*below).starts_with("note: test did not"));
                let draft = findings.fail_under(id, block.clone());
                draft.body = note
                    .map(|note| note..note + 1)
                    .or(stderr.map(|start| start + 1..block.end))
                    .unwrap_or(draft.body.clone());
            }
        }
    }
}

fn status_line(row: &str) -> Option<(&str, &str)> {
    let (word, rest) =
        row.get(..row.len().min(24))?.cut(" [").map(|(word, _)| (word, &row[word.len() + 2..]))?;
    let (time, rest) = rest.cut("] ")?;
    let is_word = word == "Summary"
        || (word.starts_with(|c: char| c.is_ascii_uppercase())
            && !word.contains(char::is_lowercase));
    (is_word && (time.ends_with('s') || time.is_blank()) && time.len() > 6).then_some((word, rest))
}

//! The Test Anything Protocol, which `node --test` prints into a pipe, and Node's own spec form.

use super::Tool;
use crate::digest::cut::Cut;
use crate::digest::findings::Findings;
use crate::digest::log::{Log, Outline, Symbol, location, symbol, without_time};
use crate::digest::types::{Counts, Status};
use crate::scan::Scan;

pub(super) const TOOL: Tool = Tool {
    name: "TAP or node:test",
    signs: &["TAP version *", "not ok *", "1..*", "ℹ tests *"],
    read,
};

fn read(log: &Log<'_>, findings: &mut Findings) {
    let is_spec = log.rows().any(|(_, row)| row.starts_with("ℹ tests "));
    let mut outline = Outline::default();
    let (mut planned, mut in_recap, mut last_depth) = (None, false, 0);
    for (index, row) in log.rows() {
        let depth = log.line(index).indent();
        if let Some(name) = row.strip_prefix("# Subtest: ").or_else(|| row.strip_prefix("▶ ")) {
            outline.enter(depth, without_time(name), "");
        } else if let Some((status, name)) = if is_spec { spec_result(row) } else { result(row) } {
            // A group's own line comes after those of its tests.
            let is_group = std::mem::replace(&mut last_depth, depth) > depth;
            let (id, block) = (outline.enter(depth, name, " > "), log.indented(index));
            findings.claim(block.clone());
            if is_group || in_recap {
                findings.says_failed |= status == Status::Failed;
            } else if status == Status::Failed {
                explain(log, findings, &id, block);
            } else {
                findings.test(id, status);
            }
        } else if row.starts_with_any(&["# pass ", "ℹ pass "]) {
            let count = |label: &str| {
                (index..index + 5)
                    .filter_map(|line| log.row(line).after(label)?.leading_number::<u32>())
                    .map(u64::from)
                    .sum::<u64>()
            };
            let totals = Counts {
                passed: count(" pass "),
                failed: count(" fail ") + count(" cancelled "),
                skipped: count(" skipped ") + count(" todo "),
            };
            findings.claim(index..(index + 5).min(log.len()));
            findings.end(index, Some(totals));
        } else if row.ends_with("failing tests:") && is_spec {
            in_recap = true;
            findings.claim(index..index + 1);
        } else if row.starts_with("Bail out!") {
            findings.says_failed = true;
        } else if let Some(count) =
            row.strip_prefix("1..").filter(|count| count.is_digits() && depth == 0)
        {
            planned = count.parse().ok();
        }
    }
    // A plan may come first, and then alone says nothing of how the run ended.
    if planned.is_some_and(|planned| findings.counts().total() >= planned) && !findings.has_totals()
    {
        findings.end(log.len() - 1, None);
    }
}

fn result(row: &str) -> Option<(Status, &str)> {
    let (status, rest) = match row.strip_prefix("not ok ") {
        Some(rest) => (Status::Failed, rest),
        None => (Status::Passed, row.strip_prefix("ok ")?),
    };
    rest.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    let name = rest.after(" ").unwrap_or(rest).trim_start_matches("- ");
    Some(with_directive(status, name))
}

fn spec_result(row: &str) -> Option<(Status, &str)> {
    let (status, name) = match symbol(row).filter(|_| row.contains("ms)"))? {
        (Symbol::Tick, name) => (Status::Passed, name),
        (Symbol::Cross, name) => (Status::Failed, name),
        (_, name) => (Status::Skipped, name),
    };
    let (status, name) = with_directive(status, name);
    Some((status, without_time(name)))
}

fn with_directive(status: Status, name: &str) -> (Status, &str) {
    match name.cut(" # ") {
        Some((name, directive))
            if directive.to_ascii_uppercase().starts_with_any(&["SKIP", "TODO"]) =>
        {
            (Status::Skipped, name)
        }
        _ => (status, name),
    }
}

/// Below a failure comes a block of YAML, whose `error` is the message.
fn explain(log: &Log<'_>, findings: &mut Findings, id: &str, block: std::ops::Range<usize>) {
    let field = |key: &str| block.clone().find(|line| log.row(*line).starts_with(key));
    let draft = findings.fail_under(id, block.clone());
    draft.message = field("error: ").map(|line| match log.row(line) {
        "error: |-" => {
            log.indented(line).skip(1).map(|below| log.line(below)).collect::<Vec<_>>().join("\n")
        }
        row => row["error: ".len()..].trim_matches('\'').to_owned(),
    });
    draft.location =
        field("location: ").and_then(|line| location(log.row(line).between("'", "'")?));
}

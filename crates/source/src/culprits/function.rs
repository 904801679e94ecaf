//! The recent edits of a function. Unlike blame, this sees lines that were removed.

use std::ops::RangeInclusive;

use gix::ObjectId;

use super::History;
use crate::Result;

const MOST_EDITS: usize = 8;
const KEYWORDS: &[&str] = &[
    "return", "self", "this", "new", "let", "var", "val", "const", "int", "await", "for", "if",
    "else",
];
const CHECKS: &[&str] = &["if", "unless", "guard", "assert", "try", "require", "check"];

pub(super) struct Edit {
    pub(super) commit: ObjectId,
    pub(super) subject: String,
    pub(super) time: i64,
    pub(super) created_function: bool,
    /// Whether it touched a name that the failing line uses.
    pub(super) shares_a_name: bool,
    pub(super) removed_check: bool,
}

/// Newest first.
pub(super) fn edits(
    history: &History,
    lines: &RangeInclusive<u32>,
    failing_line: &str,
) -> Result<Vec<Edit>> {
    let output = (history.snapshot.repository().git("log").args([
        "--no-merges",
        "--no-color",
        "--format=%x00%H %ct %s",
    ]))
    .arg(format!("--max-count={MOST_EDITS}"))
    .arg(format!("-L{},{}:{}", lines.start(), lines.end(), history.path))
    .arg(history.tip.to_string())
    .args(history.horizon.map(|id| format!("^{id}")))
    .text()?;
    let names: Vec<&str> = words(failing_line)
        .filter(|word| !KEYWORDS.contains(word) && !word.starts_with(|c: char| c.is_ascii_digit()))
        .collect();
    Ok(output
        .split('\0')
        .filter_map(|entry| edit(entry, &names))
        .filter(|edit| !history.ignored.contains(&edit.commit))
        .collect())
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !(c.is_alphanumeric() || c == '_')).filter(|word| !word.is_empty())
}

fn edit(entry: &str, names: &[&str]) -> Option<Edit> {
    let mut header = entry.lines().next()?.splitn(3, ' ');
    let (commit, time) =
        (ObjectId::from_hex(header.next()?.as_bytes()).ok()?, header.next()?.parse().ok()?);
    let hunks = || entry.lines().skip_while(|line| !line.starts_with("@@"));
    let side = |sign: char| {
        let is_code = |line: &&str| {
            !line.is_empty()
                && !["//", "# ", "/*", "* ", "*/"].iter().any(|comment| line.starts_with(comment))
        };
        hunks()
            .filter_map(|line| line.strip_prefix(sign))
            .map(str::trim)
            .filter(is_code)
            .collect::<Vec<_>>()
    };
    let (removed, added) = (side('-'), side('+'));
    if squeezed(&removed.concat()) == squeezed(&added.concat()) {
        return None;
    }
    let only_in = |lines: &[&str], other: &[&str]| -> Vec<String> {
        let other: Vec<String> = other.iter().map(|line| squeezed(line)).collect();
        lines
            .iter()
            .filter(|line| {
                !other.contains(&squeezed(line)) && words(line).any(|word| names.contains(&word))
            })
            .map(|line| (*line).to_owned())
            .collect()
    };
    let (lost, gained) = (only_in(&removed, &added), only_in(&added, &removed));
    let checks = |lines: &[String]| {
        lines.iter().filter(|line| words(line).any(|word| CHECKS.contains(&word))).count()
    };
    Some(Edit {
        commit,
        subject: header.next().unwrap_or_default().to_owned(),
        time,
        created_function: removed.is_empty()
            && !hunks().any(|line| line.starts_with(' ') && line.trim().len() > 1),
        shares_a_name: !lost.is_empty() || !gained.is_empty(),
        removed_check: checks(&lost) > checks(&gained),
    })
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

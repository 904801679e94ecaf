//! Matches lines of a log to the statements that printed them.

use std::time::Duration;

use crate::locate::is_test_path;
use crate::syntax::Language;
use crate::{Grep, Indexed, Limits, Result};

/// Less fixed text than this fits too many statements.
const SHORTEST_MATCH: usize = 8;
const MOST_PHRASES_PER_LINE: usize = 8;
const LIMITS: Limits = Limits { time: Duration::from_secs(10), bytes: 8 << 20 };

#[derive(Clone, Debug, PartialEq)]
pub struct LogStatement {
    pub path: String,
    pub line: u32,
    pub code: String,
    /// How much of the log line the statement's fixed text accounts for, in bytes.
    pub matched: usize,
}

/// For each logged text, the statement that fits it best, if any does.
pub fn log_statements(indexed: &Indexed, logged: &[&str]) -> Result<Vec<Option<LogStatement>>> {
    let mut patterns: Vec<String> = logged.iter().flat_map(|text| phrases(text)).collect();
    patterns.sort();
    patterns.dedup();
    let mut best: Vec<Option<LogStatement>> = vec![None; logged.len()];
    if patterns.is_empty() {
        return Ok(best);
    }
    let files = indexed.grep(&Grep { patterns, ..Grep::literal("") }, LIMITS)?.files;
    for file in files
        .iter()
        .filter(|file| Language::of_path(&file.path).is_some() && !is_test_path(&file.path))
    {
        for line in file.lines.iter().filter(|line| line.text.len() < 1000) {
            let templates: Vec<Vec<&str>> =
                line.text.split(['"', '\'', '`']).skip(1).step_by(2).map(fixed_parts).collect();
            for (text, best) in logged.iter().zip(&mut best) {
                let matched: usize = templates.iter().filter_map(|parts| fit(parts, text)).sum();
                if matched >= SHORTEST_MATCH
                    && matched * 5 >= text.len()
                    && best.as_ref().is_none_or(|best| matched > best.matched)
                {
                    *best = Some(LogStatement {
                        path: file.path.clone(),
                        line: line.number as u32,
                        code: line.text.trim().to_owned(),
                        matched,
                    });
                }
            }
        }
    }
    Ok(best)
}

/// Pairs of neighbouring words, and long single ones: a few are bound to be fixed text.
fn phrases(text: &str) -> Vec<String> {
    let is_fixed = |c: char| c.is_alphabetic() || matches!(c, ' ' | '_');
    let runs = text
        .split(|c| !is_fixed(c))
        .map(|run| run.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>());
    let phrases = runs.flat_map(|words| {
        words.windows(2.min(words.len()).max(1)).map(|pair| pair.join(" ")).collect::<Vec<_>>()
    });
    phrases.filter(|phrase| phrase.len() >= SHORTEST_MATCH).take(MOST_PHRASES_PER_LINE).collect()
}

/// The text of a format string around `%s`, `%{public}d`, `{name}`, `${name}`, `$name` and `\n`.
fn fixed_parts(literal: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = literal;
    while let Some(at) = rest.find(['%', '{', '$', '\\']) {
        parts.push(rest[..at].trim_end_matches('#'));
        let (mark, after) = (rest.as_bytes()[at], &rest[at + 1..]);
        let closing = |text: &'_ str, close: char| text.find(close).map_or(text.len(), |at| at + 1);
        let group = match after.chars().next() {
            _ if mark == b'{' => closing(after, '}'),
            Some('{') => closing(after, '}'),
            Some('(') => closing(after, ')'),
            _ => 0,
        };
        rest = &after[group..];
        rest = match mark {
            b'%' => {
                let conversion =
                    rest.trim_start_matches(|c: char| c.is_ascii_digit() || ".-+#*lhz".contains(c));
                conversion
                    .strip_prefix(|c: char| c.is_ascii_alphabetic() || c == '@')
                    .unwrap_or(conversion)
            }
            b'$' if group == 0 => {
                rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
            }
            b'\\' if group == 0 => rest.strip_prefix(['n', 't', 'r']).unwrap_or(rest),
            _ => rest,
        };
    }
    parts.push(rest);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// The length of the parts, if the text has them all in order.
fn fit(parts: &[&str], text: &str) -> Option<usize> {
    parts.iter().try_fold(text, |rest, part| rest.split_once(part).map(|(_, after)| after))?;
    Some(parts.iter().map(|part| part.len()).sum())
}

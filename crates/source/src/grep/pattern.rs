//! Turns what the user typed into a matcher, and into a query for the index.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};
use serde::{Deserialize, Serialize};

use super::Grep;
use super::matcher::LineMatcher;
use crate::index::Query;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// As `git grep -E`, with Perl's classes such as `\d`.
    #[default]
    Extended,
    /// As `git grep -G`: `\(`, `\|` and `\+` are the operators.
    Basic,
    Fixed,
}

pub(super) fn compile(grep: &Grep) -> Result<(LineMatcher, Query)> {
    let mut parser = ParserBuilder::new();
    parser.utf8(false).multi_line(true).crlf(true).case_insensitive(grep.ignore_case);
    let mut expressions = Vec::new();
    // As in git, each line of a pattern is a pattern.
    for pattern in grep.patterns.iter().flat_map(|pattern| pattern.split('\n')) {
        let expression = match grep.syntax {
            Syntax::Extended => pattern.to_owned(),
            Syntax::Basic => from_basic(pattern),
            Syntax::Fixed => regex_syntax::escape(pattern),
        };
        let parsed = parser.build().parse(&expression).map_err(|error| {
            let reason = match &error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                other => other.to_string(),
            };
            Error::BadPattern { pattern: pattern.to_owned(), reason }
        })?;
        expressions.push(parsed);
    }
    let bad = |reason: String| Error::BadPattern { pattern: grep.patterns.join("|"), reason };
    if expressions.is_empty() {
        return Err(bad("no pattern was given".to_owned()));
    }
    let mut any = Hir::alternation(expressions);
    if grep.whole_words {
        any = Hir::concat(vec![
            Hir::look(Look::WordStartHalfAscii),
            any,
            Hir::look(Look::WordEndHalfAscii),
        ]);
    }
    Ok((LineMatcher::new(&any).map_err(bad)?, Query::of(&any)))
}

fn from_basic(pattern: &str) -> String {
    let is_swapped = |character| matches!(character, '(' | ')' | '{' | '}' | '|' | '+' | '?');
    let mut extended = String::new();
    let mut characters = pattern.chars();
    let mut is_at_start = true;
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let is_at_end = rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
        let was_at_start = std::mem::take(&mut is_at_start);
        match character {
            '\\' => match characters.next() {
                Some(operator) if is_swapped(operator) => {
                    extended.push(operator);
                    is_at_start = matches!(operator, '(' | '|');
                }
                other => extended.extend(std::iter::once('\\').chain(other)),
            },
            '[' => characters = copy_bracket(rest, &mut extended).chars(),
            '^' if was_at_start => {
                extended.push('^');
                is_at_start = true;
            }
            '*' if was_at_start => extended.push_str("\\*"),
            '$' if is_at_end => extended.push('$'),
            _ if is_swapped(character) || matches!(character, '^' | '$') => {
                extended.extend(['\\', character])
            }
            _ => extended.push(character),
        }
    }
    extended
}

/// Copies a bracket expression, in which POSIX has no escapes, and returns what follows it.
fn copy_bracket<'a>(inside: &'a str, extended: &mut String) -> &'a str {
    let mut rest = inside.strip_prefix('^').unwrap_or(inside);
    extended.push_str(if rest.len() < inside.len() { "[^" } else { "[" });
    let first = rest.len();
    while let Some(character) = rest.chars().next() {
        let class = rest.starts_with("[:").then(|| rest.find(":]")).flatten();
        let (taken, tail) = rest.split_at(class.map_or(character.len_utf8(), |end| end + 2));
        let is_end = taken == "]" && rest.len() < first;
        if !is_end && matches!(taken, "\\" | "[" | "]" | "&" | "~") {
            extended.push('\\');
        }
        extended.push_str(taken);
        rest = tail;
        if is_end {
            break;
        }
    }
    rest
}

//! A log as lines, and the small readers that its tools share.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::types::{Counts, Location};
use crate::parallel::each_line;
use crate::scan::{Scan, frame_at};
use crate::{limits, unwrap};

/// Every compiler error and error line holds one of these.
const SUSPECT_WORDS: &[&str] = &[
    "rror",
    "RROR",
    "ERR!",
    "FAIL",
    "ailed",
    "ailure",
    "xception",
    "anic",
    "atal",
    "FATAL",
    "e: ",
    ".go:",
    "ndefined ",
    "egmentation",
    "not found",
    "timed out",
    "xit code",
    "xit status",
    "not ok",
    "Traceback",
    "✗",
    "✘",
    "✖",
    "✕",
    "❌",
];

/// Symbols that runners print, and what Windows' code pages 437, 850 and 1252 make of them.
const SYMBOLS: &[(Symbol, &[&str])] = &[
    (Symbol::Tick, &["✓", "✔", "√", "Γ£ô", "Ô£ô", "âœ“", "Γ£ö", "Ô£ö", "âœ”", "ΓêÜ", "ÔêÜ", "âˆš"]),
    (
        Symbol::Cross,
        &[
            "×", "✕", "✖", "✗", "✘", "├ù", "Ã—", "Γ£ò", "Ô£ò", "âœ•", "Γ£û", "Ô£û", "âœ–", "Γ£ÿ",
            "Ô£ÿ", "âœ˜",
        ],
    ),
    (Symbol::Skip, &["○", "↓", "﹣", "↩", "»", "✎", "Γùï", "Ôùï", "â—‹", "Γåô", "Ôåô", "â†“"]),
    (Symbol::Bullet, &["●", "ΓùÅ", "ÔùÅ", "â—\u{fffd}", "â—"]),
    (Symbol::Pointer, &["❯", "Γ¥»", "ÔØ»", "â¯"]),
    (Symbol::Rule, &["⎯", "─", "ΓÄ»", "ÔÄ»", "âŽ¯", "ΓöÇ", "ÔöÇ", "â”€"]),
];

/// Shorter logs are read faster than threads start.
const PARALLEL_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symbol {
    Tick,
    Cross,
    Skip,
    Bullet,
    Pointer,
    Rule,
}

pub(super) struct Log<'a> {
    pub(super) text: &'a str,
    lines: Vec<Cow<'a, str>>,
    ends: Vec<usize>,
}

fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let is_open = !text.is_empty() && !text.ends_with('\n');
    unwrap::line_ends(text.as_bytes()).chain(is_open.then_some(text.len())).dedup()
}

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    line_ends(text).scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// Redaction knows a private key by its first line, which a shortened message or a range of lines
/// may lack. So its body goes first, and the lines keep their numbers.
pub(super) fn without_private_keys(text: &str) -> Cow<'_, str> {
    const MARK: &str = "PRIVATE KEY-----";
    const LONGEST_KEY: usize = 32 << 10;
    let (mut safe, mut done) = (String::new(), 0);
    let marks = memchr::memmem::find_iter(text.as_bytes(), MARK).map(|at| at + MARK.len());
    for (start, end) in marks.tuple_windows() {
        let body = text[start..end].rfind("-----END").filter(|length| *length < LONGEST_KEY);
        if let Some(length) = body {
            safe.push_str(&text[done..start]);
            safe.extend(text[start..start + length].chars().filter(|c| *c == '\n'));
            done = start + length;
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(safe + &text[done..]) }
}

impl<'a> Log<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let ends: Vec<usize> = line_ends(text).collect();
        let line = |index: usize| {
            plain(&text[index.checked_sub(1).map_or(0, |above| ends[above])..ends[index]])
        };
        let lines = each_line(ends.len(), line);
        Self { text, lines, ends }
    }

    pub(super) fn is_long(&self) -> bool {
        self.text.len() >= PARALLEL_BYTES
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    /// With its indentation. Empty past the end.
    pub(super) fn line(&self, index: usize) -> &str {
        self.lines.get(index).map_or("", |line| line)
    }

    /// Without its indentation.
    pub(super) fn row(&self, index: usize) -> &str {
        self.line(index).trim_ascii_start()
    }

    /// The rows that are not blank, with their indices.
    pub(super) fn rows(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines
            .iter()
            .map(|line| line.trim_ascii_start())
            .enumerate()
            .filter(|(_, row)| !row.is_empty())
    }

    /// From `start` up to the next row that `ends` it.
    pub(super) fn block(&self, start: usize, ends: impl Fn(&str) -> bool) -> Range<usize> {
        start..(start + 1..self.len()).find(|index| ends(self.row(*index))).unwrap_or(self.len())
    }

    /// A line and those below it that are blank or indented further.
    pub(super) fn indented(&self, start: usize) -> Range<usize> {
        let depth = self.line(start).indent();
        let is_outside =
            |index: &usize| !self.row(*index).is_empty() && self.line(*index).indent() <= depth;
        start..(start + 1..self.len()).find(is_outside).unwrap_or(self.len())
    }

    pub(super) fn ends_in_blank(&self, index: usize) -> bool {
        let start = index.checked_sub(1).map_or(0, |above| self.ends[above]);
        crate::terminal::without_control_codes(
            self.text[start..self.ends[index]].trim_end_matches(['\r', '\n']),
        )
        .ends_with(' ')
    }

    /// The whole of a heading that starts with `title`, and its last line. PowerShell wraps standard
    /// error, and each wrapped line ends in the blank at which it was broken.
    pub(super) fn heading(&self, index: usize, title: &str) -> (String, usize) {
        const MOST_LINES: usize = 8;
        let goes_on = |line: &usize| {
            let next = self.row(line + 1);
            !next.is_empty() && !next.before(":").ends_with("Error") && self.ends_in_blank(*line)
        };
        let last = index + (index..index + MOST_LINES).take_while(goes_on).count();
        let rest = (index + 1..=last).map(|line| self.row(line));
        ([title].into_iter().chain(rest).join(" ").trim_ascii_start().to_owned(), last)
    }

    pub(super) fn index_at(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end <= offset)
    }

    /// The lines that may tell of an error, found in one pass so that the rest cost nothing more.
    pub(super) fn suspects(&self) -> Vec<usize> {
        static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(aho_corasick::MatchKind::LeftmostFirst)
                .build(SUSPECT_WORDS)
                .expect("the patterns are few and short")
        });
        let (mut suspects, mut index, mut offset) = (Vec::new(), 0, 0);
        while offset < self.text.len()
            && let Some(found) = WORDS.find(&self.text[offset..])
        {
            index +=
                self.ends[index..].iter().take_while(|end| **end <= offset + found.start()).count();
            suspects.push(index);
            offset = self.ends[index];
        }
        suspects
    }
}

fn plain(line: &str) -> Cow<'_, str> {
    let trim = |text: &str| {
        let start = text.len() - without_task(text).len();
        start
            ..start
                + text[start..text.floor_char_boundary(limits::TEXT_BYTES).max(start)]
                    .trim_ascii_end()
                    .len()
    };
    match unwrap::line(line) {
        Cow::Borrowed(text) => Cow::Borrowed(&text[trim(text)]),
        Cow::Owned(mut text) => {
            let kept = trim(&text);
            text.truncate(kept.end);
            text.drain(..kept.start);
            Cow::Owned(text)
        }
    }
}

/// Takes off what build tools put before a task's output: Jenkins' `12:34:56`, Turborepo's
/// `web:test:`, pnpm's `packages/web test:`, and PowerShell's `cargo :` before standard error.
fn without_task(line: &str) -> &str {
    let head = &line.as_bytes()[..line.len().min(60)];
    let Some(colon) = memchr::memchr(b':', head) else { return line };
    let (name, rest) = (&line[..colon], &line[colon + 1..]);
    let is_name = |name: &str| {
        !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@/._-".contains(&byte))
    };
    let inner = if colon == 2 && name.is_digits() {
        rest.get(5..).filter(|_| {
            rest.get(..5)
                .is_some_and(|time| time.split(':').all(|part| part.len() == 2 && part.is_digits()))
        })
    } else if let Some(task) =
        ["test:", "build:", "typecheck:", "lint:"].iter().find(|task| rest.starts_with(*task))
    {
        is_name(name).then(|| &rest[task.len()..])
    } else if let Some(package) = name.strip_suffix(" test").or_else(|| name.strip_suffix(" build"))
    {
        (package.contains('/') && is_name(package)).then_some(rest)
    } else {
        name.strip_suffix(' ')
            .filter(|program| {
                program.ends_with(".exe")
                    || ["cargo", "npm", "npx", "python", "go"].contains(program)
            })
            .map(|_| rest)
    };
    inner
        .and_then(|inner| inner.strip_prefix(' ').or(inner.is_empty().then_some(inner)))
        .unwrap_or(line)
}

/// The symbol that a row starts with, and the rest of the row.
pub(super) fn symbol(row: &str) -> Option<(Symbol, &str)> {
    if row.as_bytes().first()?.is_ascii() {
        return None;
    }
    SYMBOLS.iter().find_map(|(symbol, forms)| {
        Some((*symbol, forms.iter().find_map(|form| row.strip_prefix(form))?.trim_ascii_start()))
    })
}

/// What follows `12) `.
pub(super) fn numbered(row: &str) -> Option<&str> {
    row.trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(") ")
        .filter(|rest| rest.len() + 2 < row.len())
}

/// A name without the `(12 ms)`, `[0.5s]` or `3ms` after it.
pub(super) fn without_time(name: &str) -> &str {
    let is_time = |text: &str| {
        let number = text
            .strip_suffix("ms")
            .or_else(|| text.strip_suffix(['s', 'm']))
            .unwrap_or_default()
            .trim_ascii_end();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    let split = match name.strip_suffix([')', ']']) {
        Some(open) => open.rsplit_once(['(', '[']),
        None => name.rsplit_once(' ').filter(|(_, last)| last.ends_with("ms")),
    };
    split.filter(|(_, time)| is_time(time)).map_or(name, |(name, _)| name.trim_ascii_end())
}

/// `path:line` or `path:line:column`, where the path looks like a file's.
pub(super) fn location(text: &str) -> Option<Location> {
    let frame = frame_at(text.strip_prefix("file://").unwrap_or(text));
    let file = frame.file.filter(|file| {
        file.contains(['.', '/', '\\'])
            && file.rsplit_once('.').is_none_or(|(stem, _)| !stem.is_empty())
            && file.contains(char::is_alphabetic)
    })?;
    Some(Location { file, line: frame.line?, column: frame.column })
}

/// Reads totals such as `2 failed, 3 passed`.
pub(super) fn counts(text: &str) -> Counts {
    let mut counts = Counts::default();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .filter(|word| !word.is_empty())
        .collect();
    for pair in words.windows(2) {
        let Ok(number) = pair[0].parse() else { continue };
        let none = Counts::default();
        counts += match pair[1].trim_end_matches('.') {
            "passed" | "pass" | "passing" | "xpassed" | "flaky" => {
                Counts { passed: number, ..none }
            }
            "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
            | "timed" => Counts { failed: number, ..none },
            "skipped" | "skip" | "skips" | "ignored" | "pending" | "todo" | "xfailed" => {
                Counts { skipped: number, ..none }
            }
            _ => none,
        };
    }
    counts
}

/// Reads totals such as `Failures: 1, Skipped: 2`, of which the rest of `total` passed.
pub(super) fn labelled_counts(text: &str, total: u64, failed: &[&str], skipped: &[&str]) -> Counts {
    let sum = |labels: &[&str]| {
        labels
            .iter()
            .filter_map(|label| text.after(label)?.leading_number::<u32>())
            .map(u64::from)
            .sum()
    };
    remainder_passed(total, Counts { passed: 0, failed: sum(failed), skipped: sum(skipped) })
}

pub(super) fn remainder_passed(total: u64, others: Counts) -> Counts {
    Counts { passed: total.saturating_sub(others.failed).saturating_sub(others.skipped), ..others }
}

/// The names of the groups that indentation puts a row in.
#[derive(Default)]
pub(super) struct Outline<'a>(Vec<(usize, &'a str)>);

impl<'a> Outline<'a> {
    /// Adds a row, and gives its name after those of its groups.
    pub(super) fn enter(&mut self, depth: usize, name: &'a str, separator: &str) -> String {
        self.0.retain(|(outer, _)| *outer < depth);
        self.0.push((depth, name));
        self.0.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(separator)
    }
}

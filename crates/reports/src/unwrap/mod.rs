//! Removes whatever carried a text here: colours, mail quotes, Markdown fences, the prefixes of
//! logcat, journals, containers and CI, and JSON log records. Parsers see what the program printed.

mod json;
mod learned;
mod logcat;
mod prefixes;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use whodunit_case::LogLine;

use self::prefixes::Prefix;
use crate::limits;
use crate::parallel::each_line;
use crate::terminal::without_control_codes;

/// A line as its program printed it.
#[derive(Clone, Debug, Default)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    /// The index of the input's line that it came from. A JSON record can give many lines.
    pub source: usize,
    /// Equal for the lines of one writer, where a log interleaves several.
    pub stream: u64,
    pub pid: Option<u32>,
    /// The thread that a JSON record names.
    pub thread: Option<Arc<str>>,
}

/// JSON that is a report in itself.
pub(crate) struct Document {
    pub(crate) value: Value,
    pub(crate) sources: Range<usize>,
    pub(crate) cut_off: bool,
}

pub(crate) struct Unwrapped<'a> {
    text: &'a str,
    /// Where each of the input's lines ends.
    ends: Vec<usize>,
    lines: Vec<Line<'a>>,
    pub(crate) documents: Vec<Document>,
}

/// One line without its control codes and the prefixes that can be told from it alone.
pub fn line(text: &str) -> Cow<'_, str> {
    let mut text = plain(text);
    let length = prefixes::read(&text).length;
    drop_front(&mut text, length);
    text
}

/// A logcat or HiLog line that a report quotes.
pub(crate) fn quoted_log_line(text: &str) -> Option<LogLine> {
    let prefix = prefixes::read(text.trim_start());
    prefix.level?;
    Some(prefix.log_line(&text.trim_start()[prefix.length..]))
}

/// The offset after each line's end: LF, CRLF or a lone CR.
pub(crate) fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    // `adb shell` on Windows ends lines with CR CR LF.
    let is_followed_by_lf =
        |at: usize| matches!(&bytes[at + 1..], [] | [b'\n', ..] | [b'\r'] | [b'\r', b'\n', ..]);
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(move |&at| bytes[at] == b'\n' || !is_followed_by_lf(at))
        .map(|at| at + 1)
}

impl<'a> Unwrapped<'a> {
    /// JSON for which `is_document` holds is set aside whole; other JSON gives up its text.
    pub(crate) fn new(text: &'a str, is_document: fn(&Value) -> bool) -> Self {
        let mut ends: Vec<usize> = line_ends(text.as_bytes()).collect();
        if ends.last().copied().unwrap_or(0) < text.len() {
            ends.push(text.len());
        }
        let mut lines = each_line(ends.len(), |source| {
            let start = source.checked_sub(1).map_or(0, |above| ends[above]);
            Line { text: plain(&text[start..ends[source]]), source, ..Line::default() }
        });
        remove_quotes(&mut lines);
        remove_prefixes(&mut lines);
        let (mut lines, documents) = json::expand(lines, is_document);
        for line in lines.iter_mut().filter(|line| line.text.len() > limits::TEXT_BYTES) {
            line.text = Cow::Owned(crate::shortened(&line.text, limits::TEXT_BYTES));
        }
        learned::remove_prefixes(&mut lines);
        Self { text, ends, lines, documents }
    }

    pub(crate) fn lines(&self) -> &[Line<'a>] {
        &self.lines
    }

    pub(crate) fn source_count(&self) -> usize {
        self.ends.len()
    }

    /// The input's own text for these lines.
    pub(crate) fn source_text(&self, sources: Range<usize>) -> &'a str {
        let offset = |line: usize| line.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[offset(sources.start)..offset(sources.end)]
    }

    /// A line with the time, level and tag that its prefix gave.
    pub(crate) fn log_line(&self, index: usize) -> LogLine {
        let line = &self.lines[index];
        let source = |at: usize| plain(self.source_text(at..at + 1));
        let own = source(line.source);
        let above = source(line.source.saturating_sub(1));
        logcat::long_header(&above).unwrap_or_else(|| prefixes::read(&own)).log_line(&line.text)
    }
}

/// A line without its ending, control codes, no-break spaces or code fence.
fn plain(line: &str) -> Cow<'_, str> {
    let line = line.trim_ascii_end();
    let line = line.strip_prefix('\u{feff}').unwrap_or(line);
    let line = match line.trim_ascii_start().strip_prefix("```") {
        Some(rest) if !rest.contains(' ') => "",
        Some(rest) => rest,
        None => line,
    };
    let text = without_control_codes(line.strip_suffix("```").unwrap_or(line));
    if text.is_ascii() || !text.contains('\u{a0}') {
        text
    } else {
        Cow::Owned(text.replace('\u{a0}', " "))
    }
}

fn drop_front(text: &mut Cow<'_, str>, length: usize) {
    match text {
        Cow::Borrowed(borrowed) => *borrowed = &borrowed[length..],
        Cow::Owned(owned) => drop(owned.drain(..length)),
    }
}

/// Removes the `>` marks that a line shares with a neighbour. One alone is pytest's marker.
fn remove_quotes(lines: &mut [Line]) {
    fn marks(text: &str) -> impl Iterator<Item = usize> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let rest = text[end..].strip_prefix('>')?;
            end = text.len() - rest.strip_prefix(' ').unwrap_or(rest).len();
            Some(end)
        })
    }
    let mut above = 0;
    for index in 0..lines.len() {
        let depth = marks(&lines[index].text).count();
        if depth > 0 {
            let below = lines.get(index + 1).map_or(0, |line| marks(&line.text).count());
            let text = &mut lines[index].text;
            let shared = if text.ends_with('}') && text.contains("> {\"") {
                depth
            } else {
                above.max(below)
            };
            let length = marks(text).take(shared).last().unwrap_or(0);
            drop_front(text, length);
            if text.starts_with("```") {
                *text = Cow::Borrowed("");
            }
        }
        above = depth;
    }
}

/// A line with no prefix of its own continues the one above it.
fn remove_prefixes(lines: &mut Vec<Line>) {
    let mut writer = (0, None);
    let mut in_quoted_log = false;
    let mut kept = 0usize;
    let mut joins_next = false;
    for index in 0..lines.len() {
        let mut line = std::mem::take(&mut lines[index]);
        let header = logcat::long_header(&line.text);
        let is_header = header.is_some();
        let prefix: Prefix = header.unwrap_or_else(|| prefixes::read(&line.text));
        // The log at the end of a tombstone is part of the tombstone.
        in_quoted_log = logcat::opens_quoted_log(&line.text)
            || in_quoted_log && (prefix.level.is_some() || line.text.starts_with("---------"));
        let (length, is_partial) =
            if in_quoted_log { (0, false) } else { (prefix.length, prefix.is_partial) };
        if length > 0 && prefix.stream != 0 {
            writer = (prefix.stream, prefix.pid);
        }
        let above = kept.checked_sub(1).map(|above| &mut lines[above]);
        if is_header {
            kept -= usize::from(above.is_some_and(|above| above.text.is_empty()));
            continue;
        }
        drop_front(&mut line.text, length);
        (line.stream, line.pid) = writer;
        match above {
            Some(above) if joins_next && above.stream == line.stream => {
                above.text.to_mut().push_str(&line.text)
            }
            _ => {
                lines[kept] = line;
                kept += 1;
            }
        }
        joins_next = is_partial;
    }
    lines.truncate(kept);
}

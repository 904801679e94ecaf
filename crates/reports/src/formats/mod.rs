//! A file per format, and the scan that tries them.
//!
//! A text format names the lines worth a look. Its parser is called on such a line, may read back
//! as far as the previous report and forward to the end, and says which lines it took.

mod android_anr;
mod android_header;
mod apple_crash;
mod apple_ips;
mod dart;
mod dotnet;
mod gdb;
mod go;
mod go_race;
mod harmony_appfreeze;
mod harmony_cppcrash;
mod harmony_header;
mod harmony_jscrash;
mod java_threads;
mod javascript;
mod json;
mod jvm;
mod jvm_hs_err;
mod jvm_threaddump;
mod kernel_oom;
mod lldb;
mod metrickit;
mod php;
mod pytest;
mod python;
mod python_faulthandler;
mod ruby;
mod rust;
mod sanitizer;
mod sentry;
mod tombstone;
pub(crate) mod tombstone_proto;
mod valgrind;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashMap;
use serde_json::Value;
use whodunit_case::{Error, Exception, Format, Frame, RelatedStack, Report, StackRole, Thread};

use crate::parallel::each_line;
use crate::unwrap::Unwrapped;

/// Tried in this order on a line that several want.
const TEXT_FORMATS: &[TextFormat] = &[
    harmony_appfreeze::FORMAT,
    harmony_cppcrash::FORMAT,
    harmony_jscrash::FORMAT,
    android_anr::FORMAT,
    jvm_threaddump::FORMAT,
    tombstone::FORMAT,
    jvm_hs_err::FORMAT,
    apple_crash::FORMAT,
    sanitizer::FORMAT,
    valgrind::FORMAT,
    jvm::FORMAT,
    python_faulthandler::FORMAT,
    python::FORMAT,
    pytest::FORMAT,
    go_race::FORMAT,
    go::FORMAT,
    rust::FORMAT,
    ruby::FORMAT,
    php::FORMAT,
    dart::FORMAT,
    lldb::FORMAT,
    gdb::FORMAT,
    javascript::FORMAT,
    dotnet::FORMAT,
    kernel_oom::FORMAT,
];

const JSON_FORMATS: &[JsonFormat] =
    &[apple_ips::FORMAT, metrickit::FORMAT, harmony_cppcrash::JSON_FORMAT, sentry::FORMAT];

struct TextFormat {
    /// How a line worth a look begins, indentation aside.
    starts: &'static [&'static str],
    /// Or what it holds.
    contains: &'static [&'static str],
    parse: fn(lines: &[&str], at: usize) -> Option<Parsed>,
}

struct JsonFormat {
    recognises: fn(&Value) -> bool,
    parse: fn(&Value) -> Vec<Report>,
}

struct Parsed {
    report: Report,
    lines: Range<usize>,
    /// Whether the program logged this and went on.
    was_handled: bool,
}

impl Parsed {
    fn new(report: Report, lines: Range<usize>) -> Self {
        Self { report, lines, was_handled: false }
    }

    fn handled_if(self, was_handled: bool) -> Self {
        Self { was_handled, ..self }
    }

    /// Marks frames under no error, which give way to any real report.
    fn fragment_if_headless(self) -> Self {
        let is_headless = self.report.error.is_none();
        self.handled_if(is_headless)
    }
}

/// A report and where it stands in a window.
pub(crate) struct Located {
    pub(crate) report: Report,
    pub(crate) was_handled: bool,
    /// The input's lines.
    pub(crate) sources: Range<usize>,
    /// The index of its first unwrapped line, unless it is a JSON document.
    pub(crate) first_line: Option<usize>,
}

pub(crate) fn is_document(value: &Value) -> bool {
    json::documents_in(value).next().is_some()
}

/// Every report in the text, in order.
pub(crate) fn find_all(text: &Unwrapped) -> Vec<Located> {
    let mut found = Vec::new();
    let mut streams: FxHashMap<u64, (Vec<&str>, Vec<usize>)> = FxHashMap::default();
    let wanted =
        each_line(text.lines().len(), |index| TRIGGERS.formats_for(&text.lines()[index].text));
    for (index, line) in text.lines().iter().enumerate() {
        let (lines, indexes) = streams.entry(line.stream).or_default();
        lines.push(&line.text);
        indexes.push(index);
    }
    for (lines, indexes) in streams.values() {
        for Parsed { report, lines, was_handled } in scan(lines, |at| wanted[indexes[at]]) {
            let (first, last) = (indexes[lines.start], indexes[lines.end - 1]);
            let sources = text.lines()[first].source..text.lines()[last].source + 1;
            found.push(Located { report, was_handled, sources, first_line: Some(first) });
        }
    }
    for document in &text.documents {
        for mut report in
            json::documents_in(&document.value).flat_map(|(format, value)| (format.parse)(value))
        {
            report.cut_off |= document.cut_off;
            found.push(Located {
                report,
                was_handled: false,
                sources: document.sources.clone(),
                first_line: None,
            });
        }
    }
    // Frames under no error count only when they are all there is: next to a real report they
    // are its repeats, or a stack that someone logged.
    let is_fragment = |located: &Located| located.was_handled && located.report.error.is_none();
    if !found.iter().all(is_fragment) {
        found.retain(|located| !is_fragment(located));
    }
    found.sort_by_key(|located| (located.sources.start, located.first_line));
    found
}

/// `wanted_by` gives the bits of the formats that want a look at a line.
fn scan(lines: &[&str], wanted_by: impl Fn(usize) -> u64) -> Vec<Parsed> {
    let mut found = Vec::new();
    let (mut at, mut floor) = (0, 0);
    while at < lines.len() {
        let wanted = wanted_by(at);
        let mut formats =
            TEXT_FORMATS.iter().enumerate().filter(|(index, _)| wanted & (1 << index) != 0);
        let parse = || formats.find_map(|(_, format)| (format.parse)(&lines[floor..], at - floor));
        match (wanted != 0).then(parse).flatten() {
            Some(mut parsed) => {
                let end = (floor + parsed.lines.end).clamp(at + 1, lines.len());
                parsed.lines = (floor + parsed.lines.start).min(at)..end;
                (at, floor) = (end, end);
                found.push(parsed);
            }
            None => at += 1,
        }
    }
    found
}

/// Every format's `starts` and `contains`, each with its format's bit.
struct Triggers {
    by_first_byte: Vec<Vec<(&'static str, u64)>>,
    finder: AhoCorasick,
    contains: Vec<u64>,
}

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let mut by_first_byte = vec![Vec::new(); 256];
    let (mut patterns, mut contains) = (Vec::<&str>::new(), Vec::new());
    for (index, format) in TEXT_FORMATS.iter().enumerate() {
        for start in format.starts {
            by_first_byte[usize::from(start.as_bytes()[0])].push((*start, 1 << index));
        }
        patterns.extend(format.contains);
        contains.resize(patterns.len(), 1 << index);
    }
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(patterns);
    Triggers { by_first_byte, finder: finder.expect("the patterns are few and short"), contains }
});

impl Triggers {
    fn formats_for(&self, line: &str) -> u64 {
        let line = line.trim_ascii_start();
        let Some(&first) = line.as_bytes().first() else { return 0 };
        let starts = self.by_first_byte[usize::from(first)]
            .iter()
            .filter(|(start, _)| line.starts_with(start));
        let contains = self.finder.find_iter(line).map(|found| self.contains[found.pattern()]);
        starts.map(|(_, bit)| *bit).chain(contains).fold(0, |all, bit| all | bit)
    }
}

/// The `most` lines before `at`, nearest first.
fn lines_before<'a>(
    lines: &[&'a str],
    at: usize,
    most: usize,
) -> impl Iterator<Item = (usize, &'a str)> + Clone {
    (at.saturating_sub(most)..at).rev().map(|index| (index, lines[index].trim()))
}

/// The `most` lines from `at` on.
fn lines_from<'a>(
    lines: &[&'a str],
    at: usize,
    most: usize,
) -> impl Iterator<Item = (usize, &'a str)> + Clone {
    (at..lines.len().min(at.saturating_add(most))).map(|index| (index, lines[index].trim()))
}

/// The first line with text on it, within a few lines from `at`.
fn next_written<'a>(lines: &[&'a str], at: usize) -> Option<(usize, &'a str)> {
    lines_from(lines, at, 4).find(|(_, line)| !line.is_empty())
}

/// A report of an exception chain, the exception finally thrown first. An exception with no type
/// stands for frames whose heading is lost.
fn chain_report(format: Format, chain: impl IntoIterator<Item = Exception>) -> Report {
    let mut chain = chain.into_iter();
    let Exception { kind, message, frames } = chain.next().unwrap_or_default();
    Report {
        error: (!kind.is_empty()).then(|| Error::new(kind, message)),
        threads: vec![faulting(None, frames)],
        causes: chain.collect(),
        ..Report::new(format)
    }
}

fn faulting(name: Option<String>, frames: Vec<Frame>) -> Thread {
    Thread { name, faulting: true, frames, ..Thread::default() }
}

fn related(role: StackRole, title: &str, frames: Vec<Frame>) -> RelatedStack {
    RelatedStack { role, title: title.trim().trim_end_matches(':').to_owned(), frames }
}

/// An exception kept beside the chain, under its own heading.
fn related_exception(
    role: StackRole,
    Exception { kind, message, frames }: Exception,
) -> RelatedStack {
    related(role, &format!("{kind}: {}", message.unwrap_or_default()), frames)
}

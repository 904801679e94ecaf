//! Gathers the reports of every window and archive member, and counts the repeats.

use std::collections::HashMap;

use whodunit_case::{Format, Report};

use super::windows::Window;
use super::{Found, context};
use crate::fingerprint::{Site, fingerprint};
use crate::scan::Scan;
use crate::unwrap::Unwrapped;
use crate::{Knowledge, ReadError, formats, limits};

struct Entry {
    found: Found,
    site: Site,
    was_handled: bool,
}

pub(super) struct Collector<'a> {
    knowledge: &'a Knowledge,
    entries: Vec<Entry>,
    by_hash: HashMap<String, Vec<usize>>,
    left_out: u64,
    member: Option<String>,
    /// Stands in for a report when no trace turns up.
    prose: Option<Report>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(knowledge: &'a Knowledge) -> Self {
        Self {
            knowledge,
            entries: Vec::new(),
            by_hash: HashMap::new(),
            left_out: 0,
            member: None,
            prose: None,
        }
    }

    pub(super) fn enter_member(&mut self, name: String) {
        self.member = Some(name);
    }

    /// Takes the reports that belong to this window, and returns the line after the last of them.
    pub(super) fn scan(&mut self, text: &str, window: &Window) -> usize {
        let unwrapped = Unwrapped::new(text, formats::is_document);
        let mut taken_until = 0;
        for located in formats::find_all(&unwrapped) {
            let lines = located.sources.clone();
            if !(window.take_from..window.take_until).contains(&lines.start) {
                continue;
            }
            let mut report = located.report;
            report.cut_off |= window.cut_off && lines.end + 1 >= unwrapped.source_count();
            let context_start =
                lines.start.saturating_sub(limits::LOG_LINES).max(taken_until.min(lines.start));
            let excerpt = || unwrapped.source_text(context_start..lines.end).as_bytes().to_vec();
            let line = window.offset + lines.start as u64 + 1;
            if let Some(first) = self.add(report, located.was_handled, line, excerpt)
                && let Some(index) = located.first_line
            {
                context::attach(first, &unwrapped, index, taken_until);
            }
            taken_until = taken_until.max(lines.end);
        }
        if self.entries.is_empty() && window.take_until == usize::MAX {
            self.keep_prose(text, window);
        }
        taken_until
    }

    /// Counts a report; returns it if it is the first of its kind.
    pub(super) fn add(
        &mut self,
        mut report: Report,
        was_handled: bool,
        line: u64,
        excerpt: impl FnOnce() -> Vec<u8>,
    ) -> Option<&mut Report> {
        keep_within_limits(&mut report);
        let fingerprint = fingerprint(&report, self.knowledge);
        let site = Site::of(&report, self.knowledge);
        let mut alike = self.by_hash.get(&fingerprint.hash).into_iter().flatten().copied();
        if let Some(index) = alike.find(|&index| self.entries[index].site.matches(&site)) {
            let entry = &mut self.entries[index];
            entry.found.count += u64::from(!is_same_event(&entry.found.report, &report));
            let is_better =
                entry.was_handled && !was_handled || detail(&report) > detail(&entry.found.report);
            if !is_better {
                return None;
            }
            entry.was_handled &= was_handled;
            let member = self.member.clone();
            entry.found = Found {
                report,
                fingerprint,
                count: entry.found.count,
                excerpt: excerpt(),
                member,
                line,
            };
            return Some(&mut entry.found.report);
        }
        if self.entries.len() == limits::DISTINCT_REPORTS {
            self.left_out += 1;
            return None;
        }
        self.by_hash.entry(fingerprint.hash.clone()).or_default().push(self.entries.len());
        let found = Found {
            report,
            fingerprint,
            count: 1,
            excerpt: excerpt(),
            member: self.member.clone(),
            line,
        };
        self.entries.push(Entry { found, site, was_handled });
        self.entries.last_mut().map(|entry| &mut entry.found.report)
    }

    fn keep_prose(&mut self, text: &str, window: &Window) {
        // Of a long log, the end is what matters.
        let start = text.ceil_char_boundary(text.len().saturating_sub(limits::PROSE_BYTES));
        let prose = crate::terminal::without_control_codes(&text[start..]);
        let longest =
            self.prose.as_ref().and_then(|report| report.text.as_ref()).map_or(0, String::len);
        if prose.trim().len() > longest {
            let mut report = Report {
                text: prose.some_text(),
                cut_off: window.cut_off,
                ..Report::new(Format::Text)
            };
            if start > 0 || window.offset > 0 {
                report.warnings.push(format!(
                    "only the last {} MiB of the text is kept",
                    limits::PROSE_BYTES >> 20
                ));
            }
            let is_json = prose
                .trim_start()
                .strip_prefix('{')
                .is_some_and(|rest| rest.trim_start().starts_with('"'));
            let values = is_json.then(|| {
                serde_json::Deserializer::from_str(&prose).into_iter::<serde::de::IgnoredAny>()
            });
            if let Some(error) =
                values.and_then(|mut values| values.find_map(Result::err)).filter(|_| start == 0)
            {
                report.warnings.push(format!(
                    "it was read as plain text, since it is not valid JSON: {error}"
                ));
            }
            self.prose = Some(report);
        }
    }

    pub(super) fn finish(mut self) -> Result<Vec<Found>, ReadError> {
        if self.entries.is_empty() {
            let report = self.prose.take().ok_or(ReadError::Empty)?;
            let excerpt = report.text.clone().unwrap_or_default().into_bytes();
            self.member = None;
            self.add(report, false, 1, || excerpt);
        }
        Ok(self.into_traces())
    }

    /// In the input's order, but crashes before exceptions that were only logged.
    pub(super) fn into_traces(mut self) -> Vec<Found> {
        self.entries.sort_by_key(|entry| entry.was_handled);
        if let (Some(first), 1..) = (self.entries.first_mut(), self.left_out) {
            first.found.report.warnings.push(format!(
                "the input has more than {} distinct crashes; {} further reports got no case",
                limits::DISTINCT_REPORTS,
                self.left_out
            ));
        }
        self.entries.into_iter().map(|entry| entry.found).collect()
    }
}

/// A bug report holds one native crash three times: in the log, as text and as protobuf.
fn is_same_event(a: &Report, b: &Report) -> bool {
    let differ_in_form = detail(a) != detail(b) || a.format != b.format;
    let is_native =
        matches!(a.format, Format::AndroidTombstone | Format::AppleIps | Format::AppleCrash);
    is_native && differ_in_form && a.process.pid.is_some() && a.process.pid == b.process.pid
}

/// Orders the copies of one crash by how much they hold.
fn detail(report: &Report) -> (bool, bool, bool) {
    (!report.cut_off, report.format == Format::AppleIps, !report.maps.is_empty())
}

fn keep_within_limits(report: &mut Report) {
    let mut dropped = 0;
    for stack in report.stacks_mut().filter(|stack| stack.len() > limits::FRAMES) {
        // The outermost frames say how a recursion began.
        let surplus = limits::FRAMES / 2..stack.len() - limits::FRAMES / 2;
        dropped += stack.drain(surplus).len();
    }
    if dropped > 0 {
        report
            .warnings
            .push(format!("{dropped} frames from the middle of a very deep stack are left out"));
    }
}

//! JUnit XML, as Surefire, Gradle, pytest and most other runners can write it.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Tool;
use crate::digest::findings::Findings;
use crate::digest::log::Log;
use crate::digest::types::{Counts, Location, Status};

pub(super) const TOOL: Tool =
    Tool { name: "JUnit XML", signs: &["<testsuite*", "<?xml*<testsuite*", "<testcase *"], read };

struct Case {
    id: String,
    status: Status,
    start: usize,
    location: Option<Location>,
    message: String,
    text: String,
}

/// Takes the tests of the report files that a run wrote.
pub(in crate::digest) fn adopt_reports(reports: &[&str], findings: &mut Findings) {
    let mut all = Findings::default();
    reports.iter().for_each(|report| read(&Log::new(report), &mut all));
    findings.adopt(all);
}

fn read(log: &Log<'_>, findings: &mut Findings) {
    let Some(offset) = log.text.find("<testsuite").or_else(|| log.text.find("<testcase")) else {
        return;
    };
    // Pasting turns blanks into no-break spaces. The replacements keep every offset.
    let xml = log.text[offset..].replace('\u{a0}', "  ").replace("\r\n", " \n").replace('\r', "\n");
    let mut reader = Reader::from_str(&xml);
    let config = reader.config_mut();
    (
        config.expand_empty_elements,
        config.check_end_names,
        config.allow_unmatched_ends,
        config.allow_dangling_amp,
    ) = (true, false, true, true);
    let (mut case, mut in_failure, mut depth) = (None::<Case>, false, 0usize);
    let (mut totals, mut suites) = (Counts::default(), Vec::new());
    findings.begin();
    loop {
        let position = offset + reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                depth += 1;
                match (tag.name().as_ref(), &mut case) {
                    ("testsuite", _) => suites.push(attribute(&tag, "name")),
                    ("testcase", _) => {
                        case = Some(Case::new(&tag, suites.last(), log.index_at(position)))
                    }
                    ("skipped", Some(case)) => case.status = Status::Skipped,
                    ("flakyFailure" | "flakyError", Some(case)) => case.status = Status::Flaky,
                    ("failure" | "error", Some(case)) => {
                        (case.status, in_failure) = (Status::Failed, true);
                        case.message += &(attribute(&tag, "message") + "\n");
                    }
                    // A suite that could not start has its error outside any case.
                    ("failure" | "error", None) => {
                        let index = log.index_at(position);
                        findings
                            .build_error(
                                suites.last().map_or("error", String::as_str),
                                index..index + 1,
                            )
                            .message = Some(attribute(&tag, "message"));
                    }
                    _ => {}
                }
            }
            Ok(Event::End(tag)) => {
                (in_failure, depth) = (false, depth.saturating_sub(1));
                match tag.name().as_ref() {
                    "testcase" => case.take().into_iter().for_each(|case| {
                        case.record(findings, &mut totals, log.index_at(position))
                    }),
                    "testsuite" => drop(suites.pop()),
                    _ => {}
                }
                if depth == 0 {
                    findings.claim(log.index_at(offset)..log.index_at(position) + 1);
                    findings.end(log.index_at(position), Some(std::mem::take(&mut totals)));
                }
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(event) => {
                if let Some(case) = case.as_mut().filter(|_| in_failure) {
                    case.text += &text(&event);
                }
            }
        }
    }
    // The file was cut off.
    if depth > 0 {
        findings.begin();
        findings.claim(log.index_at(offset)..log.len());
        case.filter(|case| case.status == Status::Failed)
            .into_iter()
            .for_each(|case| case.record(findings, &mut totals, log.len()));
    }
}

impl Case {
    fn new(tag: &BytesStart<'_>, suite: Option<&String>, start: usize) -> Self {
        let (name, class) = (attribute(tag, "name"), attribute(tag, "classname"));
        let class = if class.is_empty() { suite.cloned().unwrap_or_default() } else { class };
        let id = if class.is_empty() || name.starts_with(&class) {
            name
        } else {
            format!("{class}.{name}")
        };
        let line = attribute(tag, "line").parse().ok();
        let location = line
            .map(|line| Location { file: attribute(tag, "file"), line, column: None })
            .filter(|it| !it.file.is_empty());
        let status = if matches!(&*attribute(tag, "status"), "notrun" | "disabled") {
            Status::Skipped
        } else {
            Status::Passed
        };
        Self { id, status, start, location, message: String::new(), text: String::new() }
    }

    fn record(self, findings: &mut Findings, totals: &mut Counts, end: usize) {
        *match self.status {
            Status::Passed | Status::Flaky => &mut totals.passed,
            Status::Failed => &mut totals.failed,
            Status::Skipped => &mut totals.skipped,
        } += 1;
        if self.status != Status::Failed {
            return findings.test(self.id, self.status);
        }
        let draft = match self.message.starts_with("collection failure") {
            true => findings.build_error(&self.id, self.start..end + 1),
            false => findings.fail(&self.id, self.start),
        };
        // Many runners write a mere "Failed" here, and the real message as the element's text.
        let is_telling = self.text.trim().is_empty()
            || self.message.trim().contains(' ') && !self.message.starts_with("collection failure");
        (draft.lines, draft.location) = (self.start..end + 1, self.location);
        (draft.message, draft.text) = (is_telling.then_some(self.message), Some(self.text));
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let Ok(Some(attribute)) = tag.try_get_attribute(name) else { return String::new() };
    unescaped(&attribute.value)
}

fn text(event: &Event<'_>) -> String {
    match event {
        Event::Text(text) => text.to_string(),
        Event::CData(text) => text.to_string(),
        Event::GeneralRef(name) => unescaped(&format!("&{};", &**name)),
        _ => String::new(),
    }
}

fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), Into::into)
}

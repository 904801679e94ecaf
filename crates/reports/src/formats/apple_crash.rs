//! Apple's crash report as text: the system's, Xcode's, PLCrashReporter's and KSCrash's, the
//! console's uncaught exception, and the exports of Crashlytics and Bugly.

use std::collections::BTreeMap;

use whodunit_case::{Address, Error, Format, Frame, Module, Report, StackRole, Thread};

use super::{Parsed, TextFormat, android_header, faulting, lines_before, lines_from, related};
use crate::frames::{apple, machine};
use crate::scan::{self, Scan};
use crate::{notes, signals};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["Exception Type:", "0 ", "0\t"], contains: &[], parse };

const THROWN_HEADINGS: &[&str] = &[
    "Last Exception Backtrace",
    "Application Specific Backtrace",
    "*** First throw call stack",
    "Fatal Exception:",
];
const OPENINGS: &[&str] = &[
    "Incident Identifier",
    "Process:",
    "# Crashlytics",
    "Crashed",
    "Thread ",
    "SIG",
    "EXC_",
    "Triggered by Thread:",
];
const NOTE_FIELDS: &[&str] = &[
    "Exception Note",
    "Exception Message",
    "Termination Description",
    "VM Region Info",
    "CrashDoctor Diagnosis",
];

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let has_header = lines[at].trim().starts_with('E');
    if has_header {
        lines[at].contains_any(&["EXC_", "SIG", "00000020"]).then_some(())?;
    } else {
        apple::frame(lines[at]).filter(|frame| frame.module.is_some())?;
    }
    let is_opening = |line: &str| {
        line.starts_with_any(OPENINGS)
            || line.starts_with_any(THROWN_HEADINGS)
            || line.contains("Terminating app due to")
    };
    let above = lines_before(lines, at, if has_header { 45 } else { 14 });
    let start = above.filter(|(_, line)| is_opening(line)).last().map_or(at, |(index, _)| index);
    let mut reader = Reader { report: Report::new(Format::AppleCrash), ..Reader::default() };
    let (mut index, mut end) = (start, at + 1);
    let longest_gap = if has_header { 150 } else { 12 };
    while index < lines.len() && index <= end + longest_gap {
        let line = lines[index].trim();
        if index > at
            && line.starts_with_any(&[
                "Incident Identifier",
                "Exception Type:",
                "# Crashlytics",
                "Process:",
            ])
        {
            break;
        }
        match reader.read(lines, index) {
            Some(after) => (index, end) = (after, end.max(after)),
            None => index += 1,
        }
    }
    let mut report = reader.finish();
    report.cut_off = report.process.pid.is_some()
        && report.modules.is_empty()
        && scan::only_blanks_from(lines, end + 1);
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

#[derive(Default)]
struct Reader {
    report: Report,
    crashed_id: Option<u64>,
    /// From a `Thread 3 name:` line, for the thread that follows.
    pending_name: Option<String>,
    registers: BTreeMap<String, Address>,
}

impl Reader {
    /// Returns the index after what it read at `at`.
    fn read(&mut self, lines: &[&str], at: usize) -> Option<usize> {
        let line = lines[at].trim();
        if line.starts_with_any(THROWN_HEADINGS) {
            return Some(self.read_thrown(lines, at));
        }
        if line.contains("Thread State") {
            let rows = lines_from(lines, at + 1, 14)
                .take_while(|(_, line)| machine::read_registers(line, &mut self.registers));
            return Some(at + 1 + rows.count());
        }
        if let Some(module) = binary_image(line) {
            self.report.modules.push(module);
            return Some(at + 1);
        }
        if apple::frame(line).is_some() {
            let heading = lines_before(lines, at, 4)
                .find(|(_, line)| !line.is_empty() && !is_bare_error(line));
            let (frames, end) = scan::frames_from(lines, at, apple::frame);
            self.add_thread(heading.map_or("", |(_, heading)| heading), frames);
            return Some(end);
        }
        if line.starts_with_any(&["Application Specific Information", "Dyld Error Message"]) {
            let goes_on = |line: &str| {
                !line.is_empty()
                    && !line.starts_with("Thread ")
                    && !line.starts_with_any(THROWN_HEADINGS)
            };
            let end = at
                + 1
                + lines_from(lines, at + 1, 20).take_while(|(_, line)| goes_on(line)).count();
            self.report.abort_message = scan::message(
                self.report.abort_message.as_deref().unwrap_or_default(),
                &lines[at + 1..end],
            );
            return Some(end);
        }
        self.read_field(line).then_some(at + 1)
    }

    fn read_field(&mut self, line: &str) -> bool {
        let report = &mut self.report;
        if let Some(at) = line.find("*** Terminating app due to") {
            report.abort_message = line[at..].some_text();
            return true;
        }
        if is_bare_error(line) {
            report.error.get_or_insert(Error::new(line.before("(").first_word(), None));
            read_subtype(line, report);
            return true;
        }
        let Some((key, value)) = line.split_once(':').map(|(key, value)| (key, value.trim()))
        else {
            return false;
        };
        let process = &mut report.process;
        match key {
            "Process" => {
                (process.name, process.pid) = (
                    value.before(" [").some_text(),
                    value.after("[").and_then(Scan::leading_number),
                )
            }
            "Version" => process.version = value.some_text(),
            "Code Type" => process.arch = value.first_word().some_text(),
            "OS Version" => process.os = value.some_text(),
            "Hardware Model" => process.device = value.some_text(),
            "Date/Time" => process.time = value.some_text(),
            "Crashed Thread" | "Triggered by Thread" | "Highlighted by Thread" => {
                self.crashed_id = value.leading_number()
            }
            "Exception Type" => {
                let remark = value.between("(", ")");
                let signal = remark.and_then(signals::name_in).map(str::to_owned);
                report.error = Some(Error {
                    signal,
                    ..Error::new(value.first_word(), remark.map(str::to_owned))
                });
            }
            "Exception Subtype" | "Exception Codes" => read_subtype(value, report),
            "Termination Reason" => report.add_note(notes::TERMINATION, value),
            _ if NOTE_FIELDS.contains(&key) => report.add_note(key, value),
            _ if key.starts_with("Thread ") && key.ends_with(" name") => {
                self.pending_name = thread_name(value)
            }
            _ if line.starts_with_any(&["<RBSTerminateContext", "Elapsed application CPU"]) => {
                report.add_note(notes::TERMINATION, line)
            }
            _ => return line.starts_with('#') && android_header::read(line, process),
        }
        true
    }

    fn read_thrown(&mut self, lines: &[&str], at: usize) -> usize {
        let heading = lines[at].trim();
        let is_row = |line: &str| line.starts_with("(0x");
        let first = lines_from(lines, at + 1, 6)
            .find(|(_, line)| apple::frame(line).is_some() || is_row(line));
        let Some((first, line)) = first else { return at + 1 };
        let (frames, end) = if is_row(line) {
            let addresses = line.trim_matches(['(', ')']).split(' ').filter_map(Address::parse);
            (
                addresses
                    .map(|address| Frame { address: Some(address), ..Frame::default() })
                    .collect(),
                first + 1,
            )
        } else {
            scan::frames_from(lines, first, apple::frame)
        };
        if let Some(name) = heading.strip_prefix("Fatal Exception:") {
            self.report.error =
                Some(Error::new(name.trim(), scan::message("", &lines[at + 1..first])));
        }
        self.report.related.push(related(StackRole::Thrown, heading, frames));
        end
    }

    fn add_thread(&mut self, heading: &str, frames: Vec<Frame>) {
        let numbered = heading
            .strip_prefix("Thread ")
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let name = match numbered {
            Some(rest) => rest.after("::").and_then(thread_name).or(self.pending_name.take()),
            None => heading.trim_start_matches("Crashed:").some_text(),
        };
        let faulting =
            heading.before("::").contains("Crashed") && self.report.faulting_thread().is_none();
        self.report.threads.push(Thread {
            name,
            faulting,
            frames,
            id: numbered.and_then(Scan::leading_number),
            ..Thread::default()
        });
    }

    fn finish(mut self) -> Report {
        let report = &mut self.report;
        if report.error.is_none()
            && let Some(message) = &report.abort_message
            && let Some(kind) = message.between("exception '", "'")
        {
            report.error = Some(Error::new(
                kind,
                message.after("reason: ").map(|reason| reason.trim_matches('\'').to_owned()),
            ));
        }
        // Where the error is the exception itself, its stack is the one that threw it.
        let is_exception = report
            .error
            .as_ref()
            .is_some_and(|error| !error.kind.starts_with_any(&["EXC_", "SIG", "0"]));
        if let Some(thrown) = report.related.pop_if(|_| is_exception) {
            report.threads.iter_mut().for_each(|thread| thread.faulting = false);
            report.threads.insert(0, faulting(None, thrown.frames));
        }
        let by_id = report
            .threads
            .iter()
            .position(|thread| thread.id.is_some() && thread.id == self.crashed_id);
        let crashed =
            report.threads.iter().position(|thread| thread.faulting).or(by_id).unwrap_or(0);
        if let Some(thread) = report.threads.get_mut(crashed) {
            (thread.faulting, thread.registers) = (true, self.registers);
        }
        place_in_modules(report);
        self.report
    }
}

/// Crashlytics and Bugly print the exception and its code with no label.
fn is_bare_error(line: &str) -> bool {
    line.starts_with_any(&["EXC_", "SIG", "SEGV_", "BUS_"])
}

/// The thread's own name, its queue, or both.
fn thread_name(text: &str) -> Option<String> {
    text.split("Dispatch queue:")
        .filter_map(Scan::some_text)
        .collect::<Vec<_>>()
        .join(" on ")
        .some_text()
}

/// `KERN_INVALID_ADDRESS at 0x8 -> 0x8 (possible pointer authentication failure)`
pub(super) fn read_subtype(subtype: &str, report: &mut Report) {
    let Some(error) = &mut report.error else { return };
    let code = signals::code_in(subtype);
    let unlabelled = subtype
        .rsplit(' ')
        .next()
        .filter(|word| word.starts_with("0x") && code.is_some() && !subtype.contains(','));
    let is_fault = matches!(error.kind.as_str(), "EXC_BAD_ACCESS" | "SIGSEGV" | "SIGBUS");
    error.address = error.address.or(subtype
        .after(" at ")
        .or(unlabelled)
        .and_then(Scan::leading_hex)
        .filter(|_| is_fault));
    error.code = error.code.take().or(code);
    if !subtype.starts_with(['0', '#']) && subtype != error.kind {
        error.message = Some(
            error
                .message
                .take()
                .map_or(subtype.to_owned(), |remark| format!("{remark}, {subtype}")),
        );
    }
    if subtype.to_ascii_lowercase().contains("8badf00d") {
        report.add_note(notes::TERMINATION, subtype);
    }
}

/// `0x1040d4000 - 0x105a1ffff +App arm64 <uuid> /path/App`
fn binary_image(line: &str) -> Option<Module> {
    let (start, rest) = line.strip_prefix("0x")?.split_once(" -")?;
    let (base, last) = (Address::parse(start.trim())?, rest.leading_hex()?);
    let path =
        rest.after("> ").or_else(|| rest.find(" /").map(|at| &rest[at..]))?.trim().to_owned();
    let build_id = rest.between("<", ">").map(|uuid| uuid.replace('-', "").to_ascii_lowercase());
    Some(Module {
        path,
        base: Some(base),
        size: Some(last.0.saturating_sub(base.0).saturating_add(1)),
        build_id,
    })
}

/// Gives each frame the path, build id and offset of the image that its address lies in.
fn place_in_modules(report: &mut Report) {
    let mut modules = report.modules.clone();
    modules.sort_by_key(|module| module.base);
    for frame in report.stacks_mut().flatten() {
        let Some(address) = frame.address else { continue };
        let below = modules.partition_point(|module| module.base <= Some(address)).checked_sub(1);
        let Some(Module { path, base: Some(base), size: Some(size), build_id }) =
            below.map(|index| &modules[index])
        else {
            continue;
        };
        if address.0 - base.0 < *size {
            frame.module_offset = Some(Address(address.0 - base.0));
            frame.build_id = build_id.clone();
            // A bundle identifier says more than a path that does not hold it.
            if frame.module.as_deref().is_none_or(|name| path.ends_with(name)) {
                frame.module = Some(path.clone());
            }
        }
    }
}

//! Android's native crash as text: a tombstone file, its copy in logcat, and the excerpts that
//! Play, Crashlytics and Bugly export.

use whodunit_case::{Error, Format, MemoryRange, Report, StackRole, Thread};

use super::{Parsed, TextFormat, android_header, faulting, lines_before, lines_from, related};
use crate::frames::{java, machine, pc};
use crate::scan::{self, Scan};
use crate::{notes, signals};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["signal ", "#00", "Abort message:"], contains: &["#00 pc"], parse };

/// Unknown lines that may follow a known one before the tombstone counts as ended.
const LONGEST_GAP: usize = 12;
const LONGEST_ABORT_MESSAGE: usize = 400;
const SKIPPED: &[&str] = &[
    "stack:",
    "memory near",
    "code around",
    "open files:",
    "Memory tags around",
    "memory info:",
    "build id:",
];

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let first = lines[at].trim();
    (signal_line(first).is_some()
        || first.starts_with("Abort message:")
        || pc::frame(first).is_some())
    .then_some(())?;
    let mut reader = Reader { report: Report::new(Format::AndroidTombstone), ..Reader::default() };
    reader.report.threads.push(faulting(None, Vec::new()));
    let start = reader.read_header(lines, at);
    let end = reader.read_body(lines, at);
    let Reader { mut report, announced_frames, .. } = reader;
    let frames = report.faulting_frames().len();
    if frames == 0 && (report.error.is_none() || start == at && end == at + 1) {
        return None;
    }
    report.cut_off = frames == 0
        || frames < announced_frames && scan::only_blanks_from(lines, end)
        || scan::ends_in_partial(lines, end, "#");
    report.memory.retain(|range| !range.bytes.is_empty());
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

/// `signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x1c`
fn signal_line(line: &str) -> Option<Error> {
    let rest = line.strip_prefix("signal ")?;
    let number = rest.leading_number().filter(|_| rest.contains('('))?;
    let kind = signals::name_in(rest)
        .or(signals::by_number(number))
        .map_or(format!("signal {number}"), str::to_owned);
    Some(Error {
        address: rest.after("fault addr ").and_then(Scan::leading_hex),
        code: signals::code_in(rest),
        sender: rest.after("from pid ").and_then(Scan::leading_number),
        ..Error::new(kind, None)
    })
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Thread,
    Related,
    Memory,
    Maps,
    /// Lines of no use, that still belong to the tombstone.
    Skipped,
}

#[derive(Default)]
struct Reader {
    report: Report,
    section: Section,
    announced_frames: usize,
}

impl Reader {
    /// Reads back from `at`, and returns the first line of the report.
    fn read_header(&mut self, lines: &[&str], at: usize) -> usize {
        let mut start = at;
        for (index, line) in lines_before(lines, at, 40) {
            if index + 8 < start || pc::frame(line).is_some() {
                break;
            }
            // Crashlytics: `Crashed: Thread: SIGSEGV 0x0`. Bugly: `SIGSEGV(SEGV_MAPERR)`.
            let exported =
                signals::name_in(line).filter(|name| line.starts_with_any(&["Crashed:", name]));
            if let Some(name) = exported.filter(|_| self.report.error.is_none()) {
                let address = line
                    .rsplit(' ')
                    .next()
                    .filter(|word| word.starts_with("0x") && name != "SIGABRT");
                let address = address.and_then(Scan::leading_hex);
                self.report.error =
                    Some(Error { address, code: signals::code_in(line), ..Error::new(name, None) });
            } else if line.starts_with("pid:") {
                self.name_thread(line);
            }
            if android_header::read(line, &mut self.report.process)
                || exported.is_some()
                || line == "backtrace:"
            {
                start = index;
            }
            if line.starts_with("*** ***") {
                break;
            }
        }
        start
    }

    fn name_thread(&mut self, line: &str) {
        if let Some(thread) = self.report.threads.last_mut() {
            thread.id = line.after("tid:").and_then(Scan::leading_number);
            thread.name = line.after("name:").and_then(|name| name.before(">>>").some_text());
        }
    }

    /// Returns the index after the last line.
    fn read_body(&mut self, lines: &[&str], at: usize) -> usize {
        let (mut index, mut end) = (at, at + 1);
        while index < lines.len() && index <= end + LONGEST_GAP {
            let line = lines[index].trim();
            let awaits_nothing =
                self.report.threads.last().is_some_and(|thread| !thread.frames.is_empty());
            let is_restart =
                awaits_nothing && (signal_line(line).is_some() || line.starts_with("pid:"));
            let is_second_abort =
                self.report.abort_message.is_some() && line.starts_with("Abort message:");
            if line.starts_with_any(&["*** *** ***", "FATAL EXCEPTION"])
                || is_restart
                || is_second_abort
            {
                break;
            }
            let after = match line {
                _ if line.starts_with("Abort message:") => {
                    Some(self.read_abort_message(lines, index))
                }
                _ if line.starts_with_any(&["--------- tail", "--------- log", "logcat:"]) => {
                    Some(android_header::read_quoted_log(lines, index + 1, &mut self.report))
                }
                _ => self.read_line(line, index == end).then_some(index + 1),
            };
            index = after.unwrap_or(index + 1);
            end = after.unwrap_or(end);
        }
        end
    }

    fn read_abort_message(&mut self, lines: &[&str], at: usize) -> usize {
        let is_next_part = |line: &str| {
            line.starts_with_any(&["backtrace:", "Abort message:"])
                || machine::read_registers(line, &mut Default::default())
        };
        let last = lines_from(lines, at, LONGEST_ABORT_MESSAGE)
            .take_while(|(index, line)| *index == at || !is_next_part(line))
            .filter(|(_, line)| line.ends_with('\''))
            .last()
            .map_or(at, |(index, _)| index);
        let message =
            scan::message(lines[at].after(":").unwrap_or_default(), &lines[at + 1..=last])
                .unwrap_or_default();
        let message = message.strip_prefix('\'').unwrap_or(&message);
        self.report.abort_message = message.strip_suffix('\'').unwrap_or(message).some_text();
        last + 1
    }

    /// Returns whether the line belongs to the tombstone.
    fn read_line(&mut self, line: &str, follows_known: bool) -> bool {
        let report = &mut self.report;
        let is_row = match self.section {
            Section::Maps => {
                machine::mapping(line, 1).map(|mapping| report.maps.push(mapping)).is_some()
            }
            Section::Memory => {
                report.memory.last_mut().is_some_and(|range| machine::read_memory_row(line, range))
            }
            _ => false,
        };
        if is_row || self.open_section(line) {
            return true;
        }
        let report = &mut self.report;
        let is_first_thread = report.threads.len() == 1;
        let Some(thread) = report.threads.last_mut() else { return false };
        if let Some(frame) = pc::frame(line).or_else(|| java::frame(line).filter(|_| follows_known))
        {
            match (&self.section, report.related.last_mut()) {
                (Section::Related, Some(stack)) => stack.frames.push(frame),
                (Section::Thread, _) => thread.frames.push(frame),
                _ => {}
            }
        } else if let Some(error) = signal_line(line) {
            report.error.get_or_insert(error);
        } else if let Some(cause) = line.strip_prefix("Cause: ") {
            report.add_note(notes::CAUSE, cause);
        } else if line.ends_with(" total frames") && is_first_thread {
            self.announced_frames = line.leading_number().unwrap_or(0);
        } else if line.starts_with("pid:") {
            self.name_thread(line);
        } else {
            return match self.section {
                Section::Thread => machine::read_registers(line, &mut thread.registers),
                Section::Related => line == "...",
                _ => follows_known && !line.is_empty(),
            };
        }
        true
    }

    fn open_section(&mut self, line: &str) -> bool {
        let report = &mut self.report;
        let mut open_stack = |role| {
            report.related.push(related(role, line, Vec::new()));
            Section::Related
        };
        self.section = match line {
            "backtrace:" => Section::Thread,
            "java:" | "java stacktrace:" => open_stack(StackRole::Other),
            _ if line.starts_with("deallocated by thread") => open_stack(StackRole::Freed),
            _ if line.starts_with("allocated by thread") => open_stack(StackRole::Allocated),
            _ if line.starts_with_any(&["--- --- ---", "Thread #"]) => {
                report.threads.push(Thread::default());
                Section::Thread
            }
            _ if line.starts_with("memory near ") && report.threads.len() == 1 => {
                let register =
                    line["memory near ".len()..].first_word().trim_end_matches(':').some_text();
                report.memory.push(MemoryRange { register, ..MemoryRange::default() });
                Section::Memory
            }
            _ if line.starts_with("memory map") => Section::Maps,
            _ if line.starts_with_any(SKIPPED) => Section::Skipped,
            _ => return false,
        };
        true
    }
}

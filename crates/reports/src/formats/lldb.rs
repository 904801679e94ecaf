//! An lldb session.

use whodunit_case::{Address, Error, Format, Frame, Report, Thread};

use super::{Parsed, TextFormat, gdb, lines_before, lines_from};
use crate::frames::machine;
use crate::scan::{Scan, frame_at};
use crate::{signals, waits};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["frame #", "* frame #"], contains: &[], parse };

const LONGEST_GAP: usize = 60;

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    frame(lines[at])?;
    let start = lines_before(lines, at, 2)
        .find(|(_, line)| line.contains("thread #"))
        .map_or(at, |(index, _)| index);
    let mut report = Report::new(Format::Gdb);
    let said = lines_before(lines, start, 6).find(|(_, line)| {
        line.contains_any(&[
            "Assertion failed",
            "Fatal error:",
            "terminating ",
            "Terminating app",
            "malloc: ***",
        ])
    });
    report.abort_message = said.and_then(|(_, line)| line.some_text());
    let (mut current, mut end) = (None, at + 1);
    for (index, line) in lines_from(lines, start, usize::MAX) {
        if index > end + LONGEST_GAP || index > at && matches!(line, "(lldb) run" | "(lldb) r") {
            break;
        }
        if let Some(heading) = line.trim_start_matches("* ").strip_prefix("thread #") {
            current = Some(open_thread(heading, &mut report));
        } else if let Some((number, frame)) = frame(line) {
            let thread = *current.get_or_insert_with(|| open_thread("", &mut report));
            // The stop shows the first frame, and `bt` shows it again.
            if number >= report.threads[thread].frames.len() {
                report.threads[thread].frames.push(frame);
            }
        } else if let (Some(marked), Some(thread)) = (line.strip_prefix("-> "), current) {
            let frames = &mut report.threads[thread].frames;
            if let Some(frame) = frames
                .iter_mut()
                .find(|frame| frame.line.is_some() && frame.line == marked.leading_number())
            {
                frame.code =
                    marked.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').some_text();
            }
        } else if !current.is_some_and(|thread| {
            machine::read_registers(line, &mut report.threads[thread].registers)
        }) {
            continue;
        }
        end = end.max(index + 1);
    }
    if report.faulting_thread().is_none() {
        waits::mark_stuck_thread(&mut report);
    }
    Some(Parsed::new(report, start..end))
}

/// `1, name = 'shop', stop reason = signal SIGSEGV: invalid address (fault address: 0x8)`
fn open_thread(heading: &str, report: &mut Report) -> usize {
    let id = heading.leading_number();
    let index = report.threads.iter().position(|thread| thread.id == id).unwrap_or_else(|| {
        let name = heading
            .between("name = '", "'")
            .or(heading.between("queue = '", "'"))
            .map(str::to_owned);
        report.threads.push(Thread { id, name, ..Thread::default() });
        report.threads.len() - 1
    });
    let reason = heading
        .after("stop reason = ")
        .filter(|reason| !reason.starts_with_any(&["breakpoint", "step", "signal SIGSTOP"]));
    if let Some(reason) = reason.filter(|_| report.error.is_none()) {
        let kind = signals::name_in(reason).unwrap_or(reason.before(" (").before(":"));
        let address =
            ["address: ", "address="].iter().find_map(|key| reason.after(key)?.leading_hex());
        report.error = Some(Error {
            address,
            code: signals::code_in(reason),
            ..Error::new(kind, reason.some_text())
        });
        report.threads[index].faulting = true;
    }
    index
}

/// ``frame #1: 0x1004 shop`total(item=0x0) + 12 at cart.c:42:5 [opt]``
fn frame(line: &str) -> Option<(usize, Frame)> {
    let (number, rest) =
        line.trim().trim_start_matches("* ").strip_prefix("frame #")?.split_once(": ")?;
    let address = Address::parse(rest.first_word()).filter(|_| rest.starts_with("0x"));
    let rest = if address.is_some() { rest.after(" ").unwrap_or_default() } else { rest };
    let (module, call) = rest.split_once('`').unwrap_or((rest, ""));
    let call = call.trim_end_matches(" [opt]").trim_end_matches(" [inlined]");
    let (call, place) =
        call.rsplit_once(" at ").filter(|(_, place)| !place.contains(')')).unwrap_or((call, ""));
    let call = call
        .rsplit_once(" + ")
        .filter(|(_, offset)| offset.is_digits())
        .map_or(call, |(call, _)| call);
    let (function, arguments) = call
        .split_last_group()
        .filter(|(_, arguments)| arguments.contains('='))
        .unwrap_or((call, ""));
    let frame = Frame {
        function: function.some_text(),
        module: module.some_text(),
        address,
        variables: gdb::variables(arguments),
        ..frame_at(place)
    };
    Some((number.parse().ok()?, frame))
}

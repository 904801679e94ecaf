//! The reports of ASan, HWASan, LSan, MSan, TSan and UBSan.

use whodunit_case::{Address, Error, Format, Frame, Report, StackRole};

use super::{Parsed, TextFormat, faulting, lines_before, related};
use crate::notes;
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["Direct leak of ", "Indirect leak of "],
    contains: &["Sanitizer: ", ": runtime error: "],
    parse,
};

const LONGEST_GAP: usize = 12;

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let line = lines[at].trim();
    let mut report = Report::new(Format::Sanitizer);
    let (error, place) = heading(line)?;
    let is_leak = line.contains("eak of ");
    // UBSan's one line and a leak's one stack have nothing after them.
    let gap = if place.is_some() {
        4
    } else if is_leak {
        0
    } else {
        LONGEST_GAP
    };
    report.process.pid =
        line.between("==", "==").or(line.after("pid=")).and_then(Scan::leading_number);
    report.error = Some(error);
    let mut name = line
        .split_last_group()
        .and_then(|(_, group)| {
            group.rsplit(' ').next().filter(|id| id.starts_with('T'))?.some_text()
        })
        .or(thread_in(line));
    let (mut index, mut end, mut has_summary) = (at + 1, at + 1, false);
    while index < lines.len()
        && index <= end + gap
        && heading(lines[index].trim()).is_none()
        && !has_summary
    {
        let line = lines[index].trim();
        let (frames, after) = scan::frames_from(lines, index, frame);
        if frames.is_empty() {
            has_summary = line.starts_with("SUMMARY: ");
            index += 1;
            if has_summary || read_remark(line, &mut report) {
                end = index;
            }
            continue;
        }
        let title = lines_before(lines, index, 3)
            .map(|(_, line)| line)
            .find(|line| !line.is_empty())
            .unwrap_or_default();
        if report.threads.is_empty() {
            name = name.or(thread_in(title));
            report.threads.push(faulting(None, frames));
        } else {
            report.related.push(related(role(title), title, frames));
        }
        (index, end) = (after, after);
    }
    report.cut_off =
        !has_summary && place.is_none() && !is_leak && scan::only_blanks_from(lines, end + 1);
    if report.threads.is_empty() {
        report.threads.push(faulting(None, place.into_iter().collect()));
    }
    report.threads[0].name = name;
    Some(Parsed::new(report, at..end).handled_if(line.starts_with("Indirect")))
}

/// The error, and for UBSan where it happened.
fn heading(line: &str) -> Option<(Error, Option<Frame>)> {
    if line.starts_with_any(&["Direct leak of ", "Indirect leak of "]) {
        let leak = line.before(" allocated from");
        return Some((
            Error::new(
                "memory leak",
                Some(format!("LeakSanitizer: detected memory leaks: {leak}")),
            ),
            None,
        ));
    }
    if let Some((place, message)) = line.split_once(": runtime error: ") {
        let place =
            Some(frame_at(place.rsplit(' ').next()?)).filter(|place| place.column.is_some())?;
        return Some((
            Error::new("undefined-behavior", Some(format!("runtime error: {message}"))),
            Some(place),
        ));
    }
    let message = ["ERROR: ", "WARNING: ", "FATAL: "].iter().find_map(|level| line.after(level))?;
    let what =
        message.after("Sanitizer: ").filter(|what| !what.starts_with("detected memory leaks"))?;
    let kind = what.trim_start_matches("attempting ").before(" on ").before(" (").before(":");
    let kind = if kind == "free" { "bad-free" } else { kind };
    let address = what.before(" (pc").before(" at pc").after(" 0x").and_then(Scan::leading_hex);
    Some((Error { address, ..Error::new(kind, message.some_text()) }, None))
}

fn thread_in(line: &str) -> Option<String> {
    if line.contains("main thread") {
        return Some("main thread".into());
    }
    let number: u32 = line.after("hread T")?.leading_number()?;
    Some(format!("T{number}"))
}

fn read_remark(line: &str, report: &mut Report) -> bool {
    let text = line.strip_prefix("==").and_then(|rest| rest.after("==")).unwrap_or(line);
    if text.contains(" of size ")
        && text.contains(" at 0x")
        && !text.starts_with_any(&["Previous", "Location"])
    {
        if let Some(error) = &mut report.error {
            error.address = error.address.or(text.after(" at ").and_then(Scan::leading_hex));
        }
        report.add_note("Access", text.trim_end_matches(':'));
    } else if text.contains(" is located ")
        || text.starts_with("Location is")
        || text.contains("<== Memory access")
    {
        report.add_note(notes::LOCATION, text.trim_end_matches(':'));
    } else if let Some(cause) = text.strip_prefix("Cause: ").or(text.strip_prefix("Hint: ")) {
        report.add_note(notes::CAUSE, cause);
    } else {
        return false;
    }
    true
}

fn role(title: &str) -> StackRole {
    match title {
        _ if title.contains("freed by") => StackRole::Freed,
        _ if title.contains("allocated") => StackRole::Allocated,
        _ if title.contains("created by") => StackRole::Spawned,
        _ if title.starts_with("Previous") || title.contains("acquired here") => {
            StackRole::Conflicting
        }
        _ => StackRole::Other,
    }
}

/// `#1 0x4f5a in total(int) /src/cart.cc:12:5 (shop+0x1f5a) (BuildId: 1a2b)`, any part optional.
fn frame(line: &str) -> Option<Frame> {
    let (number, rest) = line.trim().strip_prefix('#')?.split_once(' ')?;
    number.is_digits().then_some(())?;
    let mut frame = Frame::default();
    let mut rest = rest.trim_start();
    if rest.starts_with("0x") {
        frame.address = Address::parse(rest.first_word());
        rest = rest[rest.first_word().len()..].trim_start();
        rest = rest.strip_prefix("in ").unwrap_or(rest);
    }
    while let Some((head, group)) =
        rest.split_last_group().filter(|(head, _)| head.is_empty() || head.ends_with(' '))
    {
        if let Some(id) = group.strip_prefix("BuildId: ") {
            frame.build_id = id.some_text();
        } else if let Some((module, offset)) = group.rsplit_once("+0x") {
            (frame.module, frame.module_offset) = (module.some_text(), Address::parse(offset));
        } else if group != "<unknown module>" {
            break;
        }
        rest = head.trim_end();
    }
    if let Some((function, last)) = rest.rsplit_once(' ') {
        let place = frame_at(last);
        let is_file =
            place.line.is_some() || last.contains(['/', '.']) && !last.ends_with([')', '>']);
        if is_file {
            (frame.file, frame.line, frame.column) = (place.file, place.line, place.column);
        }
        rest = if is_file || last == "<null>" { function } else { rest };
    }
    frame.function = rest.some_text().filter(|name| name != "<null>");
    Some(frame)
}

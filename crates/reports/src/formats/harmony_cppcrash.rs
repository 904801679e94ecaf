//! HarmonyOS's native crash log, as text and as the JSON record of version 7.

use serde_json::Value;
use whodunit_case::{Error, Format, Frame, MemoryRange, Process, Report, StackRole, Thread};

use super::json::Json;
use super::{JsonFormat, Parsed, TextFormat, android_header, harmony_header, related};
use crate::frames::{machine, pc};
use crate::scan::{self, Scan};
use crate::{notes, signals};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["Reason:", "Tid:"], contains: &[], parse };
pub(super) const JSON_FORMAT: JsonFormat = JsonFormat {
    recognises: |record| record.get("KEY_THREAD_INFO").is_some(),
    parse: parse_record,
};

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let reason = lines[at].trim().strip_prefix("Reason:").map(str::trim);
    match reason {
        Some(reason) => reason.starts_with_any(&["Signal:", "SIG"]).then_some(())?,
        None => (!harmony_header::read_thread(lines, at)?.0.frames.is_empty()).then_some(())?,
    }
    let (mut report, start) = harmony_header::read(lines, at, Format::HarmonyCppcrash);
    if let Some(reason) = reason {
        read_reason(reason, &mut report);
    }
    let end = harmony_header::end_of_log(lines, at);
    let (mut index, mut last_known) = (at, at + 1);
    let mut section = "";
    while index < end {
        let line = lines[index].trim();
        let mut next = index + 1;
        if let Some((thread, after)) = harmony_header::read_thread(lines, index) {
            // Some versions list the faulting thread among the others again.
            if report.threads.first().is_none_or(|first| first.id != thread.id) {
                report.threads.push(Thread { faulting: report.threads.is_empty(), ..thread });
            }
            next = after;
        } else if let Some(message) = line.strip_prefix("LastFatalMessage:") {
            read_last_fatal_message(message, &mut report);
        } else if line.contains("SubmitterStacktrace")
            || line.starts_with("#00") && report.threads.is_empty()
        {
            let (frames, after) =
                scan::frames_from(lines, index + usize::from(!line.starts_with('#')), pc::frame);
            match report.threads.is_empty() {
                true => report.threads.push(super::faulting(None, frames)),
                false => report.related.push(related(StackRole::Spawned, "submitted by", frames)),
            }
            next = after.max(next);
        } else if line == "HiLog:" {
            next = android_header::read_quoted_log(lines, index + 1, &mut report);
        } else if line.starts_with_any(&[
            "Memory near registers",
            "Maps:",
            "FaultStack:",
            "OpenFiles:",
        ]) {
            section = line;
        } else if !read_section_line(section, line, &mut report) {
            index += 1;
            continue;
        }
        (index, last_known) = (next, next);
    }
    report.memory.retain(|range| !range.bytes.is_empty());
    report.cut_off =
        report.faulting_frames().is_empty() || scan::ends_in_partial(lines, last_known, "#");
    Some(Parsed::new(report, start..last_known))
}

fn read_section_line(section: &str, line: &str, report: &mut Report) -> bool {
    if section == "Maps:" {
        return machine::mapping(line, 0).map(|mapping| report.maps.push(mapping)).is_some();
    }
    if !section.starts_with("Memory") {
        return false;
    }
    let register = line.before("(").trim_end_matches(':');
    if machine::is_register(register) {
        report
            .memory
            .push(MemoryRange { register: register.some_text(), ..MemoryRange::default() });
        return true;
    }
    report.memory.last_mut().is_some_and(|range| machine::read_memory_row(line, range))
}

/// `Signal:SIGSEGV(SEGV_MAPERR)@0x10 from:pid:uid`, then maybe a hint.
fn read_reason(reason: &str, report: &mut Report) {
    let kind = reason.trim_start_matches("Signal:").before("(").first_word();
    let code = signals::code_in(reason);
    let after_at = reason.after("@").unwrap_or_default();
    let sender = after_at.after("from:").and_then(Scan::leading_number);
    // For a signal that was sent, the value after `@` packs the sender.
    let address =
        after_at.leading_hex().filter(|_| !code.as_deref().is_some_and(signals::was_sent));
    report.error = Some(Error { address, code, sender, ..Error::new(kind, None) });
    if let Some(hint) = after_at.after(" ").filter(|_| sender.is_none()).and_then(Scan::some_text) {
        report.add_note(notes::CAUSE, hint);
    }
}

/// It is only the latest fatal log line, so it explains nothing but an abort.
fn read_last_fatal_message(message: &str, report: &mut Report) {
    if report.error.as_ref().is_some_and(|error| error.kind == "SIGABRT") {
        report.abort_message = message.some_text();
    } else {
        report.add_note("LastFatalMessage", message.trim());
    }
}

fn parse_record(record: &Value) -> Vec<Report> {
    let mut report = Report::new(Format::HarmonyCppcrash);
    report.process = Process {
        name: record["PNAME"].text(),
        pid: record["PID"].number(),
        os: record["BUILD_INFO"].text(),
        time: record["TIMESTAMP"].text(),
        ..Process::default()
    };
    let text = |key: &str| record[key].as_str().unwrap_or_default();
    read_reason(text("REASON"), &mut report);
    if let Some(message) = record["LAST_FATAL_MESSAGE"].text() {
        read_last_fatal_message(&message, &mut report);
    }
    let mut key_thread = Thread { faulting: true, ..record_thread(&record["KEY_THREAD_INFO"]) };
    for line in text("KEY_THREAD_REGISTERS").lines() {
        machine::read_registers(line, &mut key_thread.registers);
    }
    report.threads.push(key_thread);
    report.threads.extend(record["OTHER_THREAD_INFO"].items().iter().map(record_thread));
    report.maps =
        text("PROCESS_MAPS").lines().filter_map(|line| machine::mapping(line, 0)).collect();
    vec![report]
}

fn record_thread(thread: &Value) -> Thread {
    let frame = |frame: &Value| {
        let offset = frame["pc"].address();
        Frame {
            function: frame["symbol"].text(),
            module: frame[if offset.is_some() { "file" } else { "packageName" }].text(),
            file: frame["file"].text().filter(|_| offset.is_none()),
            line: frame["line"].line_number(),
            column: frame["column"].line_number(),
            module_offset: offset,
            build_id: frame["buildId"].text(),
            ..Frame::default()
        }
    };
    let frames = thread["frames"].items().iter().map(frame).collect();
    Thread {
        name: thread["thread_name"].text(),
        id: thread["tid"].number(),
        frames,
        ..Thread::default()
    }
}

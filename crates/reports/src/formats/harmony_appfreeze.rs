//! HarmonyOS's freeze log: a warning and an event, each with a queue dump and stacks, then the
//! binder calls under way and the stacks of the processes that serve them.

use whodunit_case::{Error, Format, Report, Thread, ThreadRef, Wait, WaitKind};

use super::{Parsed, TextFormat, android_header, harmony_header};
use crate::scan::Scan;
use crate::{notes, waits};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["Reason:", "EVENTNAME", "STRINGID:"], contains: &[], parse };

/// The threads of one process at one moment.
#[derive(Default)]
struct Dump<'a> {
    pid: Option<u64>,
    taken_at: &'a str,
    threads: Vec<Thread>,
}

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let reason = lines[at].split_once([':', '='])?.1.trim();
    let is_freeze = reason.contains_any(&[
        "_BLOCK",
        "LIFECYCLE_",
        "SERVICE_TIMEOUT",
        "SERVICE_WARNING",
        "NO_DRAW",
    ]);
    (is_freeze && !reason.contains(char::is_lowercase)).then_some(())?;
    let (mut report, start) = harmony_header::read(lines, at, Format::HarmonyAppfreeze);
    report.error = Some(Error::new(reason, None));
    let end = harmony_header::end_of_log(lines, at);
    let mut dumps = vec![Dump::default()];
    let (mut calls, mut blocked_id) = (Vec::new(), None);
    let mut index = at + 1;
    while index < end {
        let line = lines[index].trim();
        let dump = dumps.last_mut()?;
        if let Some((thread, after)) = harmony_header::read_thread(lines, index) {
            let pid = dump.pid.or(report.process.pid);
            if dump.threads.first().is_some_and(|first| first.id == thread.id) {
                dumps.push(Dump { pid, ..Dump::default() });
            }
            dumps.last_mut()?.threads.push(Thread { pid, ..thread });
            index = after;
            continue;
        }
        let value = line.split_once([':', '=']).map_or("", |(_, value)| value.trim());
        if line.starts_with_any(&["PID:", "PID ="]) && report.process.pid.is_none() {
            report.process.pid = value.leading_number();
        } else if line.starts_with_any(&[
            "EVENTNAME",
            "Dump main thread stack start",
            "Catche stack trace start",
        ]) {
            dumps.push(Dump {
                taken_at: if line.starts_with('E') { "" } else { value },
                ..Dump::default()
            });
        } else if line.starts_with("Pid:")
            || line.contains_any(&["PeerBinder Stacktrace", "type is peer"])
        {
            let pid = line.rsplit([':', '=', ' ']).find_map(Scan::leading_number);
            let taken_at = if dump.threads.is_empty() { dump.taken_at } else { "" };
            dumps.push(Dump { pid, taken_at, threads: Vec::new() });
        } else if let Some(id) = line.after("Blocked thread id") {
            blocked_id =
                blocked_id.or(id.trim_start_matches([' ', '=', ':']).leading_number::<u64>());
        } else if let Some(call) = binder_call(line) {
            calls.push(call);
        } else if line == "HiLog:" {
            android_header::read_quoted_log(lines, index + 1, &mut report);
        } else {
            read_remark(line, &mut report);
        }
        index += 1;
    }
    place_threads(dumps, blocked_id, &mut report);
    for thread in report.threads.iter_mut().chain(&mut report.peers) {
        let call =
            calls.iter().find(|(from, _)| from.pid == thread.pid && Some(from.id) == thread.id);
        thread.waits = call.map(|(_, wait)| wait.clone());
    }
    Some(Parsed::new(report, start..end))
}

fn read_remark(line: &str, report: &mut Report) {
    if let Some(task) = line.strip_prefix("Current Running: ") {
        let name = task
            .after("task name = ")
            .map_or(String::new(), |name| format!(", task {}", name.before(",")));
        report.add_note(notes::RUNNING_TASK, format!("{}{name}", task.before(",")));
    } else if let Some(size) = line.strip_prefix("Total event size :") {
        report.add_note(notes::QUEUE_LENGTH, size.trim());
    } else if let Some(note) = line.strip_prefix("NOTE:") {
        report.add_note(notes::DEVICE, note.trim());
    }
}

/// `1561:1561 to 685:0 code 0 wait:10.3 s`, where thread 0 means that none was free.
fn binder_call(line: &str) -> Option<(ThreadRef, Wait)> {
    let thread = |text: &str| {
        let (pid, id) = text.trim().split_once(':')?;
        Some(ThreadRef { id: id.leading_number()?, pid: Some(pid.parse().ok()?) })
    };
    let (from, to) = line.split_once(" code ")?.0.split_once(" to ")?;
    let (from, to) = (thread(from)?, thread(to)?);
    let object = format!(
        "process {}{}",
        to.pid?,
        if to.id == 0 { ", which had no free thread" } else { "" }
    );
    Some((
        from,
        Wait { kind: WaitKind::Ipc, object, description: None, holder: (to.id != 0).then_some(to) },
    ))
}

/// The first dump of the frozen process gives the threads; its later ones are further samples.
fn place_threads(dumps: Vec<Dump>, blocked_id: Option<u64>, report: &mut Report) {
    let mut dumps = dumps
        .into_iter()
        .filter(|dump| dump.threads.iter().any(|thread| !thread.frames.is_empty()))
        .peekable();
    let pid = report.process.pid.or_else(|| dumps.peek()?.threads[0].pid);
    let mut moments = Vec::new();
    for Dump { pid: dumped, taken_at, mut threads } in dumps {
        if dumped.is_some() && dumped != pid {
            report.peers.append(&mut threads);
            continue;
        }
        let position =
            |id: Option<u64>| threads.iter().position(|thread| id.is_some() && thread.id == id);
        if report.threads.is_empty() {
            let stuck = position(blocked_id).or(position(pid)).unwrap_or(0);
            threads[stuck].faulting = true;
            report.threads = threads;
        } else if let Some(again) = report.faulting_thread().and_then(|first| position(first.id))
            // When a dump fails, the log repeats the earlier one with its start time.
            && (taken_at.is_empty() || !moments.contains(&taken_at))
        {
            waits::add_sample(report, threads.swap_remove(again));
        }
        moments.push(taken_at);
    }
    if report.threads.is_empty() {
        report.warnings.push("the log holds no stack of the frozen process".into());
    }
}

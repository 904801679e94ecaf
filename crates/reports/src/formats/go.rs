//! Go's panics, fatal errors and goroutine dumps.

use whodunit_case::{Error, Exception, Format, Frame, Report, StackRole, Thread, ThreadState};

use super::{Parsed, TextFormat, faulting, lines_before, lines_from, next_written, related};
use crate::scan::{self, Scan, frame_at};
use crate::{signals, waits};

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["goroutine ", "runtime stack:", "panic: runtime error"],
    contains: &[".go:"],
    parse,
};

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let mut report = Report::new(Format::Go);
    let first = lines[at].trim();
    let (mut start, mut end) = (at, at);
    if first.starts_with("panic") {
        // With goroutines below it, they start the reading.
        lines_from(lines, at, 12)
            .all(|(_, line)| goroutine(line).is_none() && !line.starts_with("runtime stack"))
            .then_some(())?;
        end += lines_from(lines, at, 2)
            .filter(|(index, line)| *index == at || line.starts_with("[signal"))
            .count();
        report.cut_off = true;
    } else if goroutine(first).is_none() && first != "runtime stack:" {
        // Loggers and `pkg/errors` print the frames with no heading.
        start = at.checked_sub(1)?;
        let (frames, after) = read_frames(lines, start);
        (frames.len() > 1).then_some(())?;
        report.threads.push(faulting(None, frames));
        end = after;
    }
    let first_stack = if report.cut_off { end } else { start };
    while let Some((index, heading)) = next_written(lines, end) {
        let thread = goroutine(heading);
        if thread.is_none() && heading != "runtime stack:" {
            break;
        }
        let (frames, after) = read_frames(lines, index + 1);
        end = after;
        let mut creator = None;
        if let Some(function) =
            lines.get(end).and_then(|line| line.trim().strip_prefix("created by "))
        {
            creator = lines
                .get(end + 1)
                .and_then(|line| place(line))
                .map(|place| Frame { function: function.first_word().some_text(), ..place });
            end += 1 + usize::from(creator.is_some());
        }
        match thread {
            Some(thread) => report.threads.push(Thread { frames, ..thread }),
            None => report.related.push(related(StackRole::Other, heading, frames)),
        }
        if let Some(creator) = creator.filter(|_| report.threads.len() == 1) {
            report.related.push(related(StackRole::Spawned, "created by", vec![creator]));
        }
    }
    start = start.min(read_error(lines, first_stack, &mut report));
    report.cut_off |= lines.get(end).is_some_and(|line| line.contains('(') && !line.contains(": "))
        && scan::only_blanks_from(lines, end + 2);
    choose_faulting(&mut report);
    let is_fragment =
        report.error.is_none() && report.threads.iter().all(|thread| thread.id.is_none());
    Some(Parsed::new(report, start..end).handled_if(is_fragment))
}

/// `goroutine 7 [chan receive, 5 minutes]:`
fn goroutine(line: &str) -> Option<Thread> {
    let id = line.strip_prefix("goroutine ")?.leading_number()?;
    let reason = line.between("[", "]").filter(|_| line.ends_with(':'))?.before(",");
    let state = match reason {
        "running" | "runnable" => ThreadState::Running,
        "sleep" => ThreadState::Sleeping,
        "IO wait" => ThreadState::Io,
        "syscall" => ThreadState::Native,
        _ if reason.contains("Mutex") || reason == "semacquire" => ThreadState::Blocked,
        _ => ThreadState::Waiting,
    };
    Some(Thread {
        name: Some(format!("goroutine {id}")),
        id: Some(id),
        state: Some(state),
        ..Thread::default()
    })
}

fn place(line: &str) -> Option<Frame> {
    Some(frame_at(line.before(" +0x").before(" fp=").before(" pc=")))
        .filter(|frame| frame.line.is_some() || line.contains(":0"))
}

/// Pairs of a function and its place; returns the index after them.
pub(super) fn read_frames(lines: &[&str], start: usize) -> (Vec<Frame>, usize) {
    let (mut frames, mut end) = (Vec::new(), start);
    while let Some(call) = lines.get(end).map(|line| line.trim()) {
        if call.starts_with("...") {
            end += 1;
            continue;
        }
        let function = call.split_last_group().map_or(call, |(function, _)| function);
        let is_function =
            !function.is_empty() && !function.contains([' ', ':']) || function == "non-Go function";
        let Some(place) = lines.get(end + 1).and_then(|line| place(line)).filter(|_| is_function)
        else {
            break;
        };
        frames.push(Frame { function: function.some_text(), ..place });
        end += 2;
    }
    (frames, end)
}

/// Reads the lines above the first stack, and returns the first of them.
fn read_error(lines: &[&str], first_stack: usize, report: &mut Report) -> usize {
    let mut start = first_stack;
    let mut chain: Vec<Exception> = Vec::new();
    let (mut signal, mut below) = (None, first_stack);
    for (index, line) in lines_before(lines, first_stack, 30) {
        let opening = ["panic: ", "fatal error: ", "panic serving "]
            .into_iter()
            .find_map(|lead| Some((lead, line.after(lead)?)));
        if let Some((lead, text)) = opening {
            let text =
                if lead.contains("serving") { text.after(": ").unwrap_or(text) } else { text };
            let message = scan::message(text.before(" [recovered"), &lines[index + 1..below]);
            chain.push(Exception {
                kind: if lead.starts_with('p') { "panic" } else { "fatal error" }.into(),
                message,
                frames: Vec::new(),
            });
        } else if line.starts_with_any(&["[signal ", "SIG"]) {
            signal = Some(line);
        } else if !line.starts_with_any(&[
            "runtime: ",
            "PC=",
            "signal arrived",
            "unexpected fault address",
        ]) {
            if chain.is_empty() && signal.is_none() { continue } else { break }
        }
        (start, below) = (index, index);
    }
    chain.dedup();
    let name = signal.and_then(|line| {
        signals::name_in(line)
            .or_else(|| signals::by_number(line.after("signal ")?.leading_hex()?.0))
    });
    let bare_signal = name.map(|name| Exception {
        kind: name.into(),
        message: signal.and_then(|line| line.after(": ")?.some_text()),
        frames: Vec::new(),
    });
    let mut chain = chain
        .into_iter()
        .chain(bare_signal.filter(|_| signal.is_some_and(|line| line.starts_with("SIG"))));
    let panicked = report.threads.first().is_some_and(|thread| {
        thread
            .frames
            .iter()
            .any(|frame| matches!(frame.function.as_deref(), Some("panic" | "runtime.gopanic")))
    });
    let recovered = panicked.then(|| Exception { kind: "panic".into(), ..Exception::default() });
    if let Some(Exception { kind, message, .. }) = chain.next().or(recovered) {
        let address =
            lines[start..first_stack].iter().find_map(|line| line.after("addr=")?.leading_hex());
        report.error =
            Some(Error { address, signal: name.map(str::to_owned), ..Error::new(kind, message) });
        report.causes = chain.collect();
    }
    start
}

fn choose_faulting(report: &mut Report) {
    let is_hang = report.error.as_ref().is_none_or(|error| {
        error.kind == "SIGQUIT"
            || error.message.as_deref().is_some_and(|text| text.starts_with("test timed out"))
    });
    if report.faulting_thread().is_some() {
        return;
    }
    // Goroutine 0 is the scheduler's own stack.
    let crashed = report.threads.iter().position(|thread| thread.id != Some(0));
    match crashed {
        Some(index) if !is_hang => report.threads[index].faulting = true,
        _ => waits::mark_stuck_thread(report),
    }
}

//! ANR traces: the first process is the one that hung; the others may be what it waits for.

use whodunit_case::{Error, Format, Report, Thread, ThreadRef, Wait, WaitKind};

use super::{Parsed, TextFormat, android_header, java_threads, lines_before};
use crate::scan::Scan;
use crate::waits;

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["----- pid ", "----- Waiting Channels", "DALVIK THREADS", "\""],
    contains: &["):tid="],
    parse,
};

/// ART prints its statistics between a process's first line and its threads.
const LONGEST_PREAMBLE: usize = 1500;
const LONGEST_GAP: usize = 12;

/// One `----- pid` section.
#[derive(Default)]
struct Dump {
    pid: Option<u64>,
    threads: Vec<Thread>,
}

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let first = lines[at].trim();
    if !first.starts_with_any(&["-----", "DALVIK"]) {
        let (_, rest) = java_threads::header(first)?;
        let has_decimal_tid = rest.after("tid=").is_some_and(|id| !id.starts_with("0x"));
        (has_decimal_tid && !rest.contains("nid=") || rest.contains("sysTid=")).then_some(())?;
    }
    let mut report = Report::new(Format::AndroidAnr);
    let mut subject = None;
    let mut start = at;
    for (index, line) in lines_before(lines, at, 400)
        .take_while(|(_, line)| !line.starts_with_any(&["------ ", "----- "]))
    {
        if let Some(text) = line.strip_prefix("Subject: ") {
            (subject, start) = (text.some_text(), index);
        } else if line.starts_with_any(&["*** ***", "App version:", "App ID:", "# "])
            && android_header::read(line, &mut report.process)
        {
            start = index;
        }
    }
    let (dumps, end) = read_dumps(lines, at, &mut report);
    let mut dumps = dumps.into_iter().filter(|dump| !dump.threads.is_empty());
    let Dump { pid, threads } = dumps.next()?;
    report.threads = threads;
    report.process.pid = pid.or(report.process.pid);
    report.process.name = report.process.name.take().or(report.process.command_line.clone());
    report.error = Some(Error::new("ANR", subject));
    let main = main_thread(&report.threads, pid);
    report.threads[main].faulting = true;
    for mut dump in dumps {
        if dump.pid != pid {
            report.peers.append(&mut dump.threads);
            continue;
        }
        let later = dump.threads.swap_remove(main_thread(&dump.threads, pid));
        if later.name == report.threads[main].name {
            waits::add_sample(&mut report, later);
        }
    }
    link_binder_calls(&mut report);
    Some(Parsed::new(report, start..end))
}

fn read_dumps(lines: &[&str], at: usize, report: &mut Report) -> (Vec<Dump>, usize) {
    let mut dumps = vec![Dump::default()];
    let (mut index, mut end) = (at, at + 1);
    let (mut is_open, mut has_threads) = (false, false);
    while index < lines.len() && index <= end + if is_open { LONGEST_PREAMBLE } else { LONGEST_GAP }
    {
        let line = lines[index].trim();
        if let (Some((thread, after)), Some(dump)) =
            (java_threads::read(lines, index), dumps.last_mut())
        {
            dump.threads.push(Thread { pid: dump.pid, ..thread });
            (index, end, has_threads) = (after, after, true);
            continue;
        }
        if line.starts_with_any(&["----- pid ", "----- Waiting Channels"]) {
            // Sections that hold nothing must not send the search on without end.
            if !has_threads && dumps.len() > 3 {
                break;
            }
            dumps.push(Dump {
                pid: line.after("pid ").and_then(Scan::leading_number),
                threads: Vec::new(),
            });
            (end, is_open) = (index + 1, true);
            if !has_threads {
                report.process.time = line.between(" at ", " -----").map(str::to_owned);
            }
        } else if line.starts_with("----- end ") {
            (end, is_open) = (index + 1, false);
        } else if line.starts_with("------ ") || line.starts_with("Subject: ") && has_threads {
            break;
        } else if line == "logcat:" {
            end = android_header::read_quoted_log(lines, index + 1, report);
            break;
        } else if !has_threads {
            android_header::read(line, &mut report.process);
        }
        index += 1;
    }
    report.cut_off = is_open && index >= lines.len();
    (dumps, end)
}

/// A native dump names no thread `main`; there its id is the process's.
fn main_thread(threads: &[Thread], pid: Option<u64>) -> usize {
    let named = threads.iter().position(|thread| thread.name.as_deref() == Some("main"));
    named.or_else(|| threads.iter().position(|thread| thread.id == pid)).unwrap_or(0)
}

fn functions(thread: &Thread) -> impl Iterator<Item = &str> {
    thread.frames.iter().filter_map(|frame| frame.function.as_deref())
}

/// Pairs each `IFoo$Stub$Proxy.call` with the thread of another process that serves it, and keeps
/// only the other processes that the hung one reaches in this way.
fn link_binder_calls(report: &mut Report) {
    let all = || report.threads.iter().chain(&report.peers);
    let servers: Vec<&Thread> = all()
        .filter(|thread| functions(thread).any(|name| name.ends_with(".onTransact")))
        .collect();
    let calls: Vec<Option<Wait>> = all().map(|caller| binder_wait(caller, &servers)).collect();
    for (thread, call) in report.threads.iter_mut().chain(&mut report.peers).zip(calls) {
        thread.waits = thread.waits.take().or(call);
    }
    let chain =
        report.faulting_thread().into_iter().flat_map(|main| waits::follow(report, main).threads);
    let reached: Vec<_> = chain.map(|thread| thread.pid).collect();
    report.peers.retain(|peer| reached.contains(&peer.pid));
}

fn binder_wait(caller: &Thread, servers: &[&Thread]) -> Option<Wait> {
    let first_java = caller.frames.iter().find(|frame| frame.module_offset.is_none())?;
    first_java
        .function
        .as_deref()
        .filter(|name| name.starts_with("android.os.BinderProxy.transact"))?;
    let call = functions(caller)
        .skip_while(|name| !name.contains("BinderProxy."))
        .find(|name| !name.contains("BinderProxy."))?;
    let holder = call.split_once("$Stub$Proxy.").and_then(|(interface, method)| {
        let (stub, method) = (format!("{interface}$Stub.onTransact"), format!(".{method}"));
        let serves = |server: &&&Thread| {
            server.pid != caller.pid
                && functions(server).any(|name| name == stub)
                && functions(server).any(|name| name.ends_with(&method))
        };
        let server = servers.iter().find(serves)?;
        Some(ThreadRef { id: server.id?, pid: server.pid })
    });
    Some(Wait { kind: WaitKind::Ipc, object: call.to_owned(), description: None, holder })
}

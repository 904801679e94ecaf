//! A hang: blocked or busy, and if blocked, by whom.

use itertools::Itertools;
use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, Possible, RuledOut, Shown};
use whodunit_case::{
    Cause, ClaimKind, Diagnosis, Format, Frame, Observation, StackRole, Thread, ThreadState,
    WaitKind,
};

use super::{Scene, frame_evidence};
use crate::scan::Scan;
use crate::{Role, notes, waits};

/// Calls that tell what a thread is doing, most telling first, and how a sentence says it.
#[rustfmt::skip]
const ACTIVITIES: &[(&[&str], Cause, &str)] = &[
    (&["BinderProxy.transact", "IPCThreadState::waitForResponse", "IPCThreadState15waitForResponse", "WaitForCompletion", "xpc_connection_send_message_with_reply_sync"], IpcWait, "waits for another process"),
    (&["Thread.sleep", "nanosleep", "usleep", "time.Sleep", "SystemClock.sleep", "sleepForTimeInterval", "thread::sleep"], Sleep, "sleeps"),
    (&["nativePollOnce", "EpollIoWaiter::WaitFor", "EventQueue::WaitUntilLocked", "__CFRunLoopServiceMachPort"], Idle, "is idle, waiting for work"),
    (&["mutex_lock", "mutex_timedlock", "mutex::lock", "lll_lock_wait", "rwlock", "psynch_mutexwait", "os_unfair_lock", "Lock.lock", "Mutex).Lock", "Monitor::Lock"], LockWait, "waits for a lock"),
    (&["socketRead", "SocketImpl.", "SocketInputStream", "libcore.io.", "java.io.File", "RandomAccessFile", "sun.nio.ch.", "SQLite", "sqlite3", "fsync", "fdatasync", "getaddrinfo", "InetAddress", "NativeCrypto.SSL", "recvfrom", "pread", "pwrite", "__libc_read", "__libc_write", "poll.runtime_poll"], IoWait, "waits for I/O"),
    (&["Object.wait", "Unsafe.park", "Thread.join", "cond_wait", "cond_timedwait", "condition_variable", "sem_wait", "semaphore_wait", "pthread_join", "pthread_clockjoin", "dispatch_sync", "DISPATCH_WAIT"], LockWait, "waits for another thread"),
];

/// A thread that has used this much has been working, even if it was stopped for the dump.
const BUSY_CPU_MS: u64 = 4000;
const DEPTH: usize = 14;

pub(super) fn is_hang(scene: &Scene) -> bool {
    let report = scene.report;
    match &report.error {
        _ if matches!(
            report.format,
            Format::AndroidAnr | Format::HarmonyAppfreeze | Format::JvmThreaddump
        ) =>
        {
            true
        }
        Some(error) => {
            matches!(error.kind.as_str(), "Hang" | "SIGQUIT" | "SIGINT" | "SIGSTOP")
                || error.kind.contains_any(&["ApplicationNotResponding", "App Hang", "ANRError"])
                || error
                    .message
                    .as_deref()
                    .is_some_and(|message| message.starts_with("test timed out"))
        }
        None => {
            matches!(
                report.format,
                Format::Go | Format::Gdb | Format::Core | Format::Minidump | Format::Python
            ) && (report.threads.len() > 1 || report.format == Format::Core)
        }
    }
}

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let report = scene.report;
    let Some(stuck) =
        report.faulting_thread().filter(|_| is_hang(scene) || diagnosis.cause() == Watchdog)
    else {
        return;
    };
    for (label, lead) in [
        (notes::RUNNING_TASK, "The task that was running:"),
        (notes::DEVICE, "The device was under strain:"),
    ] {
        if let Some(text) = report.note(label) {
            diagnosis.state(
                ClaimKind::Fact,
                format!("{lead} {text}"),
                [Observation::reported(&label.to_lowercase(), text)],
            );
        }
    }
    if let Some(frame) = stuck
        .frames
        .iter()
        .take(DEPTH)
        .find(|frame| frame.module_name().is_some_and(|name| name.contains("jdwp")))
    {
        return diagnosis.state(
            ClaimKind::Fact,
            "A debugger had stopped the thread; the app did not hang by itself.",
            [frame_evidence(frame)],
        );
    }
    if !judge_waits(scene, stuck, diagnosis) && !judge_samples(scene, stuck, diagnosis) {
        judge_one_sample(scene, stuck, diagnosis);
    }
}

fn position(scene: &Scene, thread: &Thread) -> String {
    scene.roles.most_telling(&thread.frames).map_or(String::new(), |frame| format!(" in {frame}"))
}

/// Follows lock and IPC holders to the last one, or to a cycle.
fn judge_waits(scene: &Scene, stuck: &Thread, diagnosis: &mut Diagnosis) -> bool {
    let Some(wait) = stuck.waits.as_ref().filter(|wait| wait.kind != WaitKind::Condition) else {
        return false;
    };
    let chain = waits::follow(scene.report, stuck);
    let link = |thread: &&Thread| {
        let wait = thread.waits.as_ref()?;
        let what = wait
            .description
            .as_ref()
            .map_or(wait.object.clone(), |class| format!("{} ({class})", wait.object));
        Some(Observation::reported(
            "threads",
            format!("{} waits for {what}{}", thread.label(), position(scene, thread)),
        ))
    };
    let last = chain.threads[chain.threads.len() - 1];
    let waiting = if chain.cycle_start.is_some() {
        &chain.threads[..]
    } else {
        &chain.threads[..(chain.threads.len() - 1).max(1)]
    };
    let mut evidence: Vec<Observation> = waiting.iter().filter_map(link).collect();
    diagnosis.conclude(RuledOut, Busy, "the thread is blocked", evidence.first().cloned());
    if let Some(start) = chain.cycle_start {
        let cycle = chain.threads[start..]
            .iter()
            .chain([&chain.threads[start]])
            .map(|thread| thread.label())
            .join(" → ");
        let behind = if start > 0 {
            format!(" {} waits behind them.", stuck.label())
        } else {
            String::new()
        };
        diagnosis.conclude(
            Shown,
            Deadlock,
            format!("Threads wait for each other in a cycle: {cycle}.{behind}"),
            evidence,
        );
        return true;
    }
    let (cause, what) = if wait.kind == WaitKind::Ipc {
        (IpcWait, format!("a call to {}", wait.object))
    } else {
        (LockWait, "a lock".into())
    };
    if chain.threads.len() == 1 {
        diagnosis.conclude(
            Likely,
            cause,
            format!(
                "{} waits for {what}{}; the report does not show who holds it up.",
                stuck.label(),
                position(scene, stuck)
            ),
            evidence.clone(),
        );
        diagnosis.conclude(
            Possible,
            Deadlock,
            "The holder may in turn wait for this thread.",
            evidence,
        );
        diagnosis.needs.push("Who holds it? Take a dump with lock owners (`jstack -l`), or one that includes the other process.".into());
        return true;
    }
    let doing = activity(scene, last).map_or("runs", |(_, doing, _)| doing);
    evidence.push(Observation::reported(
        "threads",
        format!("{} {doing}{}", last.label(), position(scene, last)),
    ));
    // A holder that waits for something unnamed may still close a cycle.
    let is_end = !doing.starts_with("waits for a")
        && last.waits.as_ref().is_none_or(|wait| wait.kind == WaitKind::Condition);
    let text = format!(
        "{} waits for {what}, held up by {}, which {doing}{}.",
        stuck.label(),
        chain.threads[1..].iter().map(|thread| thread.label()).join(" → "),
        position(scene, last)
    );
    diagnosis.conclude(
        if is_end && cause == LockWait { Shown } else { Likely },
        cause,
        text,
        evidence.clone(),
    );
    diagnosis.conclude(
        if is_end { RuledOut } else { Possible },
        Deadlock,
        format!("the chain of waits ends at {}", last.label()),
        evidence,
    );
    true
}

/// What the frames above the application's own say the thread is doing.
fn activity<'t>(scene: &Scene, thread: &'t Thread) -> Option<(Cause, &'static str, &'t Frame)> {
    let top = || {
        thread
            .frames
            .iter()
            .take_while(|frame| {
                scene.roles.of(frame) != Role::Application
                    || frame.file.is_none() && frame.module.is_none()
            })
            .take(DEPTH)
    };
    ACTIVITIES.iter().find_map(|(names, cause, doing)| {
        let frame = top().find(|frame| {
            frame.function.as_deref().is_some_and(|name| {
                name.contains_any(names)
                    || *cause == IoWait
                        && matches!(name, "read" | "write" | "connect" | "recv" | "open")
            })
        })?;
        Some((*cause, *doing, frame))
    })
}

/// Stacks that differ, or processor time that rises, mean work and not a wait.
fn judge_samples(scene: &Scene, stuck: &Thread, diagnosis: &mut Diagnosis) -> bool {
    let report = scene.report;
    let Some(later) =
        report.related(StackRole::OtherSample).find(|sample| !sample.frames.is_empty())
    else {
        return false;
    };
    let used = report.note(notes::CPU_BETWEEN_SAMPLES).and_then(Scan::leading_number::<u64>);
    let has_moved = later.frames != stuck.frames;
    let mut evidence = vec![Observation::reported(
        "samples",
        if has_moved {
            "the stack differs between two dumps"
        } else {
            "the stack is the same in two dumps"
        },
    )];
    evidence.extend(used.map(|used| {
        Observation::reported(
            "samples",
            format!("the thread used {used} ms of processor time between them"),
        )
    }));
    let waits_now = activity(scene, stuck).is_some();
    if used.is_some_and(|used| used >= 500) && !waits_now
        || has_moved && !waits_now && used != Some(0)
    {
        let shared = stuck.frames.iter().find(|frame| {
            scene.roles.of(frame) == Role::Application
                && later.frames.iter().any(|other| other.function == frame.function)
        });
        let place = shared.map_or(String::new(), |frame| format!(" in {frame}"));
        evidence.extend(report.note(notes::QUEUE_LENGTH).map(|length| {
            Observation::reported("task queue", format!("{length} tasks were queued"))
        }));
        diagnosis.conclude(
            RuledOut,
            LockWait,
            "the thread went on working between two dumps",
            evidence.clone(),
        );
        diagnosis.conclude(
            if used.is_some_and(|used| used >= 500) { Shown } else { Likely },
            Busy,
            format!("{} was working the whole time{place}.", stuck.label()),
            evidence,
        );
        return true;
    }
    if !has_moved {
        let starved = if used == Some(0) && !waits_now {
            " It used no processor time, so it may have been starved."
        } else {
            ""
        };
        diagnosis.state(
            ClaimKind::Fact,
            format!("{} stayed in one place across two dumps.{starved}", stuck.label()),
            evidence,
        );
    }
    false
}

fn judge_one_sample(scene: &Scene, stuck: &Thread, diagnosis: &mut Diagnosis) {
    let cpu = stuck
        .cpu_ms
        .map_or(String::new(), |used| format!(", with {used} ms of processor time used"));
    let state = stuck.state.map(|state| {
        Observation::reported(
            "threads",
            format!("{} is {}{cpu}", stuck.label(), format!("{state:?}").to_lowercase()),
        )
    });
    let by_state = match stuck.state {
        Some(ThreadState::Blocked) => Some((LockWait, "waits for a lock")),
        Some(ThreadState::Sleeping) => Some((Sleep, "sleeps")),
        Some(ThreadState::Io) => Some((IoWait, "waits for I/O")),
        Some(ThreadState::Running) => Some((Busy, "is running")),
        Some(ThreadState::Suspended | ThreadState::Native) if stuck.cpu_ms >= Some(BUSY_CPU_MS) => {
            Some((Busy, "is running"))
        }
        Some(ThreadState::Suspended) => {
            Some((Busy, "was running when it was stopped for the dump"))
        }
        None if stuck.frames.first().is_some_and(|frame| {
            scene.roles.of(frame) == Role::Application && frame.function.is_some()
        }) =>
        {
            Some((Busy, "is running"))
        }
        _ => None,
    };
    let seen = activity(scene, stuck);
    let Some((cause, doing)) = seen.map(|(cause, doing, _)| (cause, doing)).or(by_state) else {
        diagnosis.needs.push("What is the thread waiting for? Supply symbols for its top frames, or a second dump a few seconds later.".into());
        return;
    };
    let evidence: Vec<Observation> = seen
        .map(|(.., frame)| frame)
        .or(stuck.frames.first())
        .map(frame_evidence)
        .into_iter()
        .chain(state)
        .collect();
    let text = match cause {
        Idle => format!(
            "{} {doing}: the dump came too late, or the fault is elsewhere. Nothing on this stack is to blame.",
            stuck.label()
        ),
        _ => format!("{} {doing}{}.", stuck.label(), position(scene, stuck)),
    };
    diagnosis.conclude(
        if cause == Sleep && stuck.state == Some(ThreadState::Sleeping) { Shown } else { Likely },
        cause,
        text,
        evidence.clone(),
    );
    match cause {
        Busy => diagnosis.needs.push(
            "Is it stuck there or passing through? Take a second dump a few seconds later.".into(),
        ),
        _ => diagnosis.conclude(RuledOut, Busy, "the thread is not running", evidence),
    }
}

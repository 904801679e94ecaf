//! Who waits for whom.

use whodunit_case::{RelatedStack, Report, StackRole, Thread, ThreadState, WaitKind};

use crate::notes;

/// No real chain of waits is longer, and a crafted one must not cost quadratic time.
const LONGEST_CHAIN: usize = 64;

/// A thread, the holder of what it waits for, that one's holder, and so on.
pub(crate) struct Chain<'a> {
    pub(crate) threads: Vec<&'a Thread>,
    /// Where the cycle begins, if the last thread waits for an earlier one.
    pub(crate) cycle_start: Option<usize>,
}

fn holder<'a>(report: &'a Report, waiter: &Thread) -> Option<&'a Thread> {
    let wait = waiter.waits.as_ref()?;
    let mut all = report.threads.iter().chain(&report.peers);
    match wait.holder {
        Some(holder) => all
            .find(|thread| thread.id == Some(holder.id) && thread.pid == holder.pid.or(waiter.pid)),
        None if wait.kind == WaitKind::Lock => {
            all.find(|thread| thread.pid == waiter.pid && thread.holds.contains(&wait.object))
        }
        None => None,
    }
}

pub(crate) fn follow<'a>(report: &'a Report, start: &'a Thread) -> Chain<'a> {
    let mut threads = vec![start];
    while let Some(next) =
        holder(report, threads[threads.len() - 1]).filter(|_| threads.len() < LONGEST_CHAIN)
    {
        if let Some(seen) = threads.iter().position(|thread| std::ptr::eq(*thread, next)) {
            return Chain { threads, cycle_start: Some(seen) };
        }
        threads.push(next);
    }
    Chain { threads, cycle_start: None }
}

/// Marks as faulting the thread that best shows the hang, in a dump that names none.
pub(crate) fn mark_stuck_thread(report: &mut Report) {
    let rank = |thread: &Thread| {
        let chain = follow(report, thread);
        let has_stack = !thread.frames.is_empty();
        let is_main = has_stack && matches!(thread.name.as_deref(), Some("main" | "goroutine 1"));
        let is_blocked =
            has_stack && (chain.threads.len() > 1 || thread.state == Some(ThreadState::Blocked));
        let is_running = has_stack && thread.state == Some(ThreadState::Running);
        let (behind_deadlock, in_deadlock) =
            (chain.cycle_start.is_some(), chain.cycle_start == Some(0));
        (
            behind_deadlock,
            is_blocked,
            is_main,
            in_deadlock,
            is_running,
            has_stack,
            thread.cpu_ms.filter(|_| is_running),
        )
    };
    let stuck = report
        .threads
        .iter()
        .enumerate()
        .rev()
        .max_by_key(|(_, thread)| rank(thread))
        .map(|(index, _)| index);
    if let Some(index) = stuck {
        report.threads[index].faulting = true;
    }
}

/// Records the faulting thread as a later dump shows it.
pub(crate) fn add_sample(report: &mut Report, later: Thread) {
    if let (Some(before), Some(after)) =
        (report.faulting_thread().and_then(|thread| thread.cpu_ms), later.cpu_ms)
    {
        report.add_note(notes::CPU_BETWEEN_SAMPLES, format!("{} ms", after.saturating_sub(before)));
    }
    report.related.push(RelatedStack {
        role: StackRole::OtherSample,
        title: "a later dump".into(),
        frames: later.frames,
    });
}

//! Notices that a traced program hangs.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use libc::pid_t;
use whodunit_case::Address;

use super::{Shared, process_of, status_field, threads_of};

const TICK: Duration = Duration::from_millis(250);
/// How long every thread must have waited on another before that is called a hang.
const PATIENCE: Duration = Duration::from_secs(3);

/// Stops the process that hangs, for the tracer to dump. Returns when `finished` is closed.
pub(super) fn watch(shared: &Shared, timeout: Option<Duration>, finished: Receiver<()>) {
    let started = Instant::now();
    let (mut stuck, mut since) = (None, started);
    while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let threads = shared.threads().clone();
        let processes = threads.into_iter().filter_map(process_of).sorted().dedup().collect_vec();
        let now = processes.iter().find_map(|process| Some((*process, waits_on_itself(*process)?)));
        if now != stuck {
            (stuck, since) = (now, Instant::now());
        }
        let is_overdue = timeout.is_some_and(|timeout| started.elapsed() >= timeout);
        let stuck =
            stuck.filter(|_| is_overdue || since.elapsed() >= PATIENCE).map(|(process, _)| process);
        // A shell or a test runner only waits for the youngest process.
        if let Some(process) = stuck.or(processes.last().copied().filter(|_| is_overdue)) {
            shared.hung.store(process, Ordering::SeqCst);
            // SAFETY: the call takes only integers.
            unsafe { libc::kill(process, libc::SIGSTOP) };
        }
    }
}

/// How often the threads have slept, if each is now in a wait that only another of them can end.
fn waits_on_itself(process: pid_t) -> Option<u64> {
    let (mut sleeps, mut is_private) = (0, false);
    for thread in threads_of(process) {
        let call =
            std::fs::read_to_string(format!("/proc/{process}/task/{thread}/syscall")).ok()?;
        let [number, _, operation, _, timeout] = call.split(' ').next_array()?;
        (number.parse() == Ok(libc::SYS_futex) && timeout == "0x0").then_some(())?;
        is_private |= Address::parse(operation)?.0 & libc::FUTEX_PRIVATE_FLAG as u64 != 0;
        sleeps += status_field(thread, "voluntary_ctxt_switches:")?.parse::<u64>().ok()?;
    }
    is_private.then_some(sleeps)
}

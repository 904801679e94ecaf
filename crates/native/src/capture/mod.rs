//! Runs a program under `ptrace`, and dumps it when it crashes or hangs.
//!
//! The core is written here rather than by the kernel, so the machine's core settings do not matter.

mod core_file;
mod hang;

use std::collections::HashSet;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use libc::{c_int, pid_t};

use crate::{Ending, Error, Result};

/// The signals that end a process with a core.
const FATAL: [c_int; 10] = [
    libc::SIGQUIT,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGSEGV,
    libc::SIGXCPU,
    libc::SIGXFSZ,
    libc::SIGSYS,
];
const OPTIONS: c_int = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACEEXEC;

/// Runs `command` and its children. At the first crash or hang it writes `core` and ends them all.
pub fn capture(mut command: Command, timeout: Option<Duration>, core: &Path) -> Result<Ending> {
    let program = command.get_program().to_string_lossy().into_owned();
    // SAFETY: the hook makes one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(|| request(libc::PTRACE_TRACEME as _, 0, 0, 0)) };
    let shared = Shared::default();
    let (finished, on_finish) = mpsc::channel::<()>();
    // A tracer is a thread, and when it ends the kernel ends whatever it still traces.
    let ending = std::thread::scope(|scope| {
        scope.spawn(|| hang::watch(&shared, timeout, on_finish));
        let tracer = scope.spawn(|| {
            let _finished = finished;
            let root = command.spawn()?.id() as pid_t;
            Tracer { shared: &shared, core }.follow(root)
        });
        tracer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    ending.map_err(|source| Error::Capture { program, source })
}

#[derive(Default)]
struct Shared {
    threads: Mutex<HashSet<pid_t>>,
    /// The process that the watcher has just stopped because it hangs.
    hung: AtomicI32,
}

impl Shared {
    fn threads(&self) -> std::sync::MutexGuard<'_, HashSet<pid_t>> {
        self.threads.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

struct Tracer<'t> {
    shared: &'t Shared,
    core: &'t Path,
}

impl Tracer<'_> {
    fn follow(&self, root: pid_t) -> io::Result<Ending> {
        wait(root)?;
        request(libc::PTRACE_SETOPTIONS as _, root, 0, OPTIONS as usize)?;
        self.shared.threads().insert(root);
        resume(root, 0);
        loop {
            let (thread, status) = wait(-1)?;
            let Some(signal) = status.stopped_signal() else {
                self.shared.threads().remove(&thread);
                if thread == root {
                    return Ok(Ending::Exited(status));
                }
                continue;
            };
            let is_event = status.into_raw() >> 16 != 0;
            let is_new = self.shared.threads().insert(thread);
            let mut info = [0u8; 128];
            let is_delivery = request(
                libc::PTRACE_GETSIGINFO as _,
                thread,
                0,
                info.as_mut_ptr().expose_provenance(),
            )
            .is_ok();
            if is_event || !is_delivery || is_new && signal == libc::SIGSTOP {
                resume(thread, 0);
            } else if signal == libc::SIGSTOP
                && Some(self.shared.hung.load(Ordering::SeqCst)) == process_of(thread)
            {
                return self.dump(thread, None).map(|()| Ending::Hung);
            } else if FATAL.contains(&signal) && !is_handled(thread, signal) {
                return self.dump(thread, Some(&info)).map(|()| Ending::Crashed);
            } else {
                resume(thread, signal);
            }
        }
    }

    fn dump(&self, stopped: pid_t, signal: Option<&[u8]>) -> io::Result<()> {
        let process = process_of(stopped).ok_or_else(io::Error::last_os_error)?;
        let mut threads = vec![stopped];
        // A main thread that has left stays listed, and would never report a stop.
        let is_alive = |thread: &pid_t| {
            status_field(*thread, "State:").is_some_and(|state| !state.starts_with(['Z', 'X']))
        };
        for other in
            threads_of(process).into_iter().filter(|other| *other != stopped).filter(is_alive)
        {
            // SAFETY: the call takes only integers.
            unsafe { libc::syscall(libc::SYS_tgkill, process, other, libc::SIGSTOP) };
            threads.extend(
                wait(other).ok().and_then(|(_, status)| status.stopped_signal()).map(|_| other),
            );
        }
        if signal.is_none() {
            threads.sort_by_key(|thread| (*thread != process, *thread));
        }
        core_file::write(self.core, process, &threads, signal)
    }
}

fn request(operation: u32, thread: pid_t, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: each caller that passes a pointer passes one to a buffer as large as the request fills.
    let result = unsafe { libc::ptrace(operation as _, thread, address, data) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A thread that has been killed meanwhile cannot be resumed, and reports its end by itself.
fn resume(thread: pid_t, signal: c_int) {
    let _ = request(libc::PTRACE_CONT as _, thread, 0, signal as usize);
}

fn wait(thread: pid_t) -> io::Result<(pid_t, ExitStatus)> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    match unsafe { libc::waitpid(thread, &mut status, libc::__WALL | libc::__WNOTHREAD) } {
        -1 => Err(io::Error::last_os_error()),
        thread => Ok((thread, ExitStatus::from_raw(status))),
    }
}

fn status_field(thread: pid_t, name: &str) -> Option<String> {
    let status = std::fs::read(format!("/proc/{thread}/status")).ok()?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

fn process_of(thread: pid_t) -> Option<pid_t> {
    status_field(thread, "Tgid:")?.parse().ok()
}

fn threads_of(process: pid_t) -> Vec<pid_t> {
    let entries =
        std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// Runtimes such as the JVM fault on purpose, and carry on.
fn is_handled(thread: pid_t, signal: c_int) -> bool {
    let mask = |name| u64::from_str_radix(&status_field(thread, name)?, 16).ok();
    ["SigCgt:", "SigIgn:"].into_iter().filter_map(mask).any(|mask| mask >> (signal - 1) & 1 == 1)
}

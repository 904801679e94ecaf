//! The process that adopts whatever a command starts, and ends it all.

use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};

use super::channel::Channel;
use super::checked;

/// Returns in a new process, which is to become the command. The caller stays as its keeper.
pub(super) fn fork_command(channel: &Channel) -> io::Result<()> {
    // In a session of its own, the keeper outlives a Ctrl-C and can clean up after it.
    process::setsid()?;
    process::set_child_subreaper(Some(process::getpid()))?;
    let Some(command) = fork()? else {
        process::setsid()?;
        return Ok(());
    };
    // This is a copy of whodunit, with the user's environment in its memory.
    let _ = process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    close_all_but(channel.as_fd().as_raw_fd());
    let status = wait_for(command, channel);
    // When process 1 exits, the kernel ends its whole namespace.
    if !process::getpid().is_init() {
        kill_descendants();
    }
    if let Ok(Some(status)) = status {
        channel.ended(status);
    }
    exit(0)
}

/// The command's wait status, or none if whodunit hung up first.
fn wait_for(command: Pid, channel: &Channel) -> io::Result<Option<i32>> {
    let deaths = watch_children()?;
    loop {
        while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
            if pid == command {
                return Ok(Some(status.as_raw()));
            }
        }
        let mut watched =
            [PollFd::new(channel, PollFlags::IN), PollFd::new(&deaths, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        if !watched[0].revents().is_empty() {
            return Ok(None);
        }
        rustix::io::read(&deaths, &mut [0; size_of::<libc::signalfd_siginfo>()])?;
    }
}

/// A descriptor that becomes readable when a child ends.
fn watch_children() -> io::Result<OwnedFd> {
    // SAFETY: the sets are initialised before use, and `signalfd` returns a new descriptor.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGCHLD);
        Ok(OwnedFd::from_raw_fd(checked(libc::signalfd(-1, &signals, 0))? as RawFd))
    }
}

/// Each orphan becomes the keeper's child, so killing children until there is none leaves nobody.
fn kill_descendants() {
    loop {
        let mut list = [0; 1 << 16];
        let opened = rustix::fs::open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty());
        let Ok(length) = opened.and_then(|file| rustix::io::read(file, &mut list)) else { return };
        // Each number ends with a space, so one that the buffer cut short is passed over.
        let numbers = list[..length].split_inclusive(|byte| *byte == b' ');
        let numbers = numbers.filter_map(|number| str::from_utf8(number.strip_suffix(b" ")?).ok());
        for child in numbers.filter_map(|number| Pid::from_raw(number.parse().ok()?)) {
            // A whole group dies at once, however fast it forks. The command has its own session,
            // so only before it has started can it still be in the keeper's group.
            if let Some(group) = process::getpgid(Some(child))
                .ok()
                .filter(|it| *it != process::getpgrp() && !it.is_init())
            {
                let _ = process::kill_process_group(group, Signal::KILL);
            }
            let _ = process::kill_process(child, Signal::KILL);
        }
        if process::wait(WaitOptions::empty()).is_err() {
            return;
        }
        while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
    }
}

/// The child's id in the parent, and none in the child.
pub(super) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: every caller only makes system calls in the child, until it execs or exits.
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })? as i32))
}

pub(super) fn exit(code: i32) -> ! {
    // SAFETY: ends the process without running what the parent registered for its own exit.
    unsafe { libc::_exit(code) }
}

/// A helper must not hold the output pipe, nor another sandbox's lifeline. Negative keeps none.
pub(super) fn close_all_but(kept: RawFd) {
    // SAFETY: the caller never returns to the code that owns these descriptors.
    unsafe {
        if kept > 0 {
            libc::syscall(libc::SYS_close_range, 0, kept - 1, 0);
        }
        libc::syscall(libc::SYS_close_range, kept + 1, u32::MAX, 0);
    }
}

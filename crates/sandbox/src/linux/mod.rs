//! Confinement on Linux: namespaces where the kernel permits them, Landlock where it does not.
//!
//! ```text
//! whodunit ── keeper ── command ── …             with Landlock
//! whodunit ── waiter ── keeper ── command ── …   with namespaces, where the keeper is process 1
//! ```
//!
//! All of these are set up between `fork` and `exec`, in a copy of a process that may have had
//! other threads. So whatever runs there is prepared beforehand, and neither allocates nor locks.

mod channel;
mod keeper;
mod landlock;
mod mounts;
mod namespaces;
mod privileges;
mod processes;
mod seccomp;
mod supervisor;

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child, ExitStatus};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{CWD, FileType, Mode, OFlags, XattrFlags};

use self::channel::{Channel, Message};
use self::mounts::{Mounts, c_path};
use self::namespaces::Namespaces;
use self::seccomp::Filter;
use self::supervisor::Supervisor;
use crate::error::Explain;
use crate::process::{Usage, ready};
use crate::view::{Layout, View};
use crate::{Command, Error, Isolation, Limits, Network, Result};

/// Finds the best isolation that works here, and whether the workspace can have an overlay.
pub(crate) fn probe(layout: &Layout, wanted: Option<Isolation>) -> Result<(Isolation, bool)> {
    let mut refusals = Vec::new();
    if matches!(wanted, None | Some(Isolation::Namespaces)) {
        // Without extended attributes an overlay mounts, and then fails to replace a folder.
        let has_attributes =
            rustix::fs::setxattr(&layout.folder, "user.probe", b"", XattrFlags::empty()).is_ok();
        let attempt = |overlay| {
            Ok::<_, Error>(
                Namespaces::new(Mounts::trial(layout, overlay)?, Network::OwnLoopback).try_out(),
            )
        };
        if has_attributes && attempt(true)?.is_ok() {
            return Ok((Isolation::Namespaces, true));
        }
        match attempt(false)? {
            Ok(()) => return Ok((Isolation::Namespaces, false)),
            Err(error) => refusals.push(format!("user namespaces are refused ({error})")),
        }
    }
    if matches!(wanted, None | Some(Isolation::Landlock)) {
        if landlock::abi(None) >= landlock::OLDEST_ABI {
            return Ok((Isolation::Landlock, false));
        }
        refusals.push("Landlock is off, or older than Linux 5.19".to_owned());
    }
    refusals.push("allow user namespaces, or install Linux 5.19 or later with Landlock".to_owned());
    Err(Error::Unavailable(refusals.join("; ")))
}

/// Marks a file of an overlay's lower layer as removed.
pub(crate) fn white_out(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}

/// A running command with everything that it started.
pub(crate) struct Confined {
    child: Child,
    channel: Channel,
    supervisor: Option<Supervisor>,
    /// How many of the tree's processes are whodunit's own.
    helpers: u64,
}

impl Confined {
    pub(crate) fn prepare(_: &View, _: &Command, arguments: &[String]) -> process::Command {
        let mut process = process::Command::new(&arguments[0]);
        process.args(&arguments[1..]);
        process
    }

    /// The inner error says that the sandbox stands but the program could not be started.
    pub(crate) fn start(
        mut process: process::Command,
        view: &View,
        command: &Command,
    ) -> Result<io::Result<Self>> {
        let layout = &view.layout;
        let (channel, far_end) = Channel::pair().during("make a socket pair")?;
        let folder = layout
            .inside(&layout.workspace.join(&command.folder))
            .components()
            .collect::<std::path::PathBuf>();
        process.env("PWD", &folder);
        let folder = c_path(&folder)?;
        let (namespaces, ruleset, filter) = if layout.has_mounts() {
            let namespaces = Namespaces::new(Mounts::of(view)?, command.network);
            (Some(namespaces), None, Filter::for_namespaces(command.network))
        } else {
            let abi = landlock::abi(layout.landlock_abi);
            (None, Some(landlock::ruleset(view, abi)?), Filter::for_landlock(command.network, abi))
        };
        let limits = command.limits;

        let confine = move || {
            let step =
                |name: &[u8], result: io::Result<()>| result.inspect_err(|_| far_end.failed(name));
            privileges::die_first();
            let mut has_own_users = false;
            if let Some(namespaces) = &namespaces {
                has_own_users = namespaces.enter(&|name| far_end.failed(name))?;
            }
            step(b"start its keeper", keeper::fork_command(&far_end))?;
            step(
                b"enter the folder to run in",
                rustix::process::chdir(&*folder).map_err(Into::into),
            )?;
            step(b"open /dev/null", reopen_input())?;
            step(
                b"drop privileges",
                privileges::drop_all(&limits, has_own_users, namespaces.is_some()),
            )?;
            if let Some(ruleset) = &ruleset {
                step(b"apply Landlock", landlock::restrict(ruleset))?;
            }
            step(b"apply seccomp", filter.apply().and_then(|listener| far_end.started(listener)))
        };
        // SAFETY: `confine` only makes system calls on data that was prepared above.
        let spawned = unsafe { process.pre_exec(confine) }.spawn();
        // The parent's copies of the pipe and of the far end go with it.
        drop(process);

        match (spawned, channel.receive().during("hear from the command")?) {
            (Ok(child), Some(Message::Started(listener))) => {
                let keeper = child.id() as i32;
                let supervisor = listener
                    .map(|listener| Supervisor::start(listener, layout, keeper))
                    .transpose();
                let supervisor = supervisor.during("start its supervisor")?;
                Ok(Ok(Self {
                    child,
                    channel,
                    supervisor,
                    helpers: 1 + u64::from(layout.has_mounts()),
                }))
            }
            (Err(error), Some(Message::Started(_))) => Ok(Err(error)),
            (Err(error), Some(Message::Failed(step))) => Err(error).during(&step),
            (Err(error), _) => Err(error).during("start a process"),
            (Ok(mut child), _) => {
                drop(channel);
                let status = child.wait().during("start a process")?;
                Err(io::Error::other(status.to_string())).during("start a process")
            }
        }
    }

    /// Waits for output or for the command's end, and says which came.
    pub(crate) fn wait(
        &mut self,
        output: Option<&PipeReader>,
        patience: Duration,
    ) -> io::Result<(bool, bool)> {
        let sources = [self.channel.as_fd()].into_iter().chain(output.map(AsFd::as_fd));
        let mut watched: Vec<_> =
            sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        ready(&mut watched, patience)?;
        let has_news = |index: usize| watched.get(index).is_some_and(|fd| !fd.revents().is_empty());
        Ok((has_news(1), has_news(0)))
    }

    pub(crate) fn usage(&self, limits: &Limits) -> Usage {
        processes::usage(self.child.id() as i32, self.helpers, limits)
    }

    /// Ends whatever still runs, and returns only when all of it is gone.
    pub(crate) fn end(mut self) -> io::Result<ExitStatus> {
        self.channel.hang_up()?;
        let message = self.channel.receive();
        self.child.wait()?;
        drop(self.supervisor);
        Ok(ExitStatus::from_raw(match message? {
            Some(Message::Ended(status)) => status,
            _ => libc::SIGKILL,
        }))
    }
}

/// The `/dev/null` that was opened outside is on a writable mount, where root could change its mode.
fn reopen_input() -> io::Result<()> {
    let null = rustix::fs::open(c"/dev/null", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
    Ok(rustix::stdio::dup2_stdin(null)?)
}

/// The result of a raw system call.
fn checked(result: impl Into<libc::c_long>) -> io::Result<libc::c_long> {
    Some(result.into()).filter(|value| *value >= 0).ok_or_else(io::Error::last_os_error)
}

//! Keeps the promises that Landlock alone cannot: no host socket, no change to an outside file's
//! mode or times, no signal to an outside process.
//!
//! seccomp hands those calls to a thread of whodunit. A command could change a path or an address
//! after it was checked, so the supervisor copies it, checks the copy and makes the call itself.

mod call;
mod files;
mod shared_memory;
mod signals;
mod sockets;

use std::io::{self, PipeWriter};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, poll};

use self::call::{Call, Reply};
use super::seccomp::Filter;
use crate::Network;
use crate::view::Layout;

/// Gives no reply to a call that is not its own.
type Handler = fn(&Call<'_>, &Bounds) -> Option<io::Result<Reply>>;

const HANDLERS: &[Handler] =
    &[sockets::handle, files::handle, shared_memory::handle, signals::handle];

pub(super) fn add_rules(filter: &mut Filter, network: Network, abi: i32) {
    if network == Network::OwnLoopback {
        sockets::add_rules(filter);
    }
    files::add_rules(filter);
    shared_memory::add_rules(filter);
    signals::add_rules(filter, abi);
}

/// What belongs to the sandbox.
struct Bounds {
    folders: [PathBuf; 3],
    shared_memory: PathBuf,
    keeper: i32,
}

impl Bounds {
    fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
            || path.starts_with(&self.shared_memory)
    }
}

/// Serves until it is dropped.
pub(super) struct Supervisor(Option<(PipeWriter, JoinHandle<()>)>);

impl Supervisor {
    pub(super) fn start(listener: OwnedFd, layout: &Layout, keeper: i32) -> io::Result<Self> {
        let bounds = Bounds { folders: layout.writable(), shared_memory: layout.work(), keeper };
        std::fs::create_dir_all(&bounds.shared_memory)?;
        let (stopped, stop) = io::pipe()?;
        let thread = thread::Builder::new().spawn(move || {
            loop {
                let mut watched =
                    [PollFd::new(&listener, PollFlags::IN), PollFd::new(&stopped, PollFlags::IN)];
                let polled = rustix::io::retry_on_intr(|| poll(&mut watched, None));
                if polled.is_err() || !watched[0].revents().contains(PollFlags::IN) {
                    return;
                }
                // Receiving fails when the caller was killed in the meantime.
                if let Ok(call) = Call::receive(&listener) {
                    let reply = HANDLERS.iter().find_map(|handle| handle(&call, &bounds));
                    call.answer(reply.unwrap_or_else(|| refuse(libc::ENOSYS)));
                }
            }
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn refuse<T>(error: i32) -> io::Result<T> {
    Err(io::Error::from_raw_os_error(error))
}

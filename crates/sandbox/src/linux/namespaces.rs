//! Gives a command its own processes, mounts and network.

use std::ffi::CStr;
use std::io;
use std::os::fd::AsRawFd;

use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::checked;
use super::keeper::{close_all_but, exit, fork};
use super::mounts::Mounts;
use crate::Network;

pub(super) struct Namespaces {
    mounts: Mounts,
    network: Network,
    user_map: String,
    group_map: String,
}

impl Namespaces {
    pub(super) fn new(mounts: Mounts, network: Network) -> Self {
        let same = |id: u32| format!("{id} {id} 1");
        let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
        Self { mounts, network, user_map: same(user), group_map: same(group) }
    }

    /// Returns as process 1 of the new namespaces, saying whether one for users was needed too.
    /// The caller's own process waits for that one, and exits as it does.
    pub(super) fn enter(&self, failed: &dyn Fn(&[u8])) -> io::Result<bool> {
        let has_own_users = self.unshare().inspect_err(|_| failed(b"create namespaces"))?;
        if let Some(first) = fork()? {
            close_all_but(-1);
            let _ = process::setsid();
            exit(exit_code(first));
        }
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if self.network == Network::OwnLoopback {
            raise_loopback().inspect_err(|_| failed(b"bring up its loopback"))?;
        }
        self.mounts.apply(failed)?;
        Ok(has_own_users)
    }

    /// Whether all that works. Some systems grant a user namespace and then no right in it.
    pub(super) fn try_out(&self) -> io::Result<()> {
        let Some(child) = fork()? else {
            exit(
                self.enter(&|_| ())
                    .map_or_else(|error| error.raw_os_error().unwrap_or(libc::EPERM), |_| 0),
            )
        };
        match exit_code(child) {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }

    fn unshare(&self) -> io::Result<bool> {
        let mut kinds =
            libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC | libc::CLONE_NEWUTS;
        if self.network == Network::OwnLoopback {
            kinds |= libc::CLONE_NEWNET;
        }
        // SAFETY: this process has one thread, and does not unshare its descriptors.
        let unshare = |kinds| checked(unsafe { libc::unshare(kinds) });
        // Root does without a user namespace, in which other users' files would be closed to it.
        if unshare(kinds).is_ok() {
            return Ok(false);
        }
        unshare(kinds | libc::CLONE_NEWUSER)?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &self.user_map)?;
        write(c"/proc/self/gid_map", &self.group_map)?;
        Ok(true)
    }
}

fn exit_code(child: Pid) -> i32 {
    let waited = rustix::io::retry_on_intr(|| process::waitpid(Some(child), WaitOptions::empty()));
    waited.ok().flatten().and_then(|(_, status)| status.exit_status()).unwrap_or(libc::EPERM)
}

pub(super) fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes is a valid `ifreq`, and the call only reads it.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request))?;
    }
    Ok(())
}

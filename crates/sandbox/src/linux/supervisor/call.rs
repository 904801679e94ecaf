//! One system call that waits for the supervisor's answer.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use super::{Bounds, refuse};
use crate::linux::checked;

pub(super) enum Reply {
    /// The supervisor made the call.
    Done,
    /// The kernel makes it. Only for calls that stay safe whatever the caller's memory holds.
    Proceed,
    /// The call returns this file.
    Opened { file: OwnedFd, close_on_exec: bool },
    /// This file takes the place of one of the caller's, and the call succeeds.
    Replaced { file: OwnedFd, number: RawFd, close_on_exec: bool },
}

pub(super) struct Call<'a> {
    listener: &'a OwnedFd,
    notice: libc::seccomp_notif,
}

impl<'a> Call<'a> {
    pub(super) fn receive(listener: &'a OwnedFd) -> io::Result<Self> {
        // SAFETY: all zeroes is a valid notice, and what the kernel demands.
        let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        control(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice)?;
        Ok(Self { listener, notice })
    }

    pub(super) fn number(&self) -> libc::c_long {
        self.notice.data.nr.into()
    }

    pub(super) fn thread(&self) -> i32 {
        self.notice.pid as i32
    }

    pub(super) fn word(&self, argument: usize) -> u64 {
        self.notice.data.args[argument]
    }

    pub(super) fn int(&self, argument: usize) -> i32 {
        self.word(argument) as i32
    }

    /// The caller's memory that an argument points to: `length` bytes, or as many as are mapped.
    pub(super) fn bytes(&self, argument: usize, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let memory = File::open(self.in_proc("mem"))?;
        let count =
            memory.read_at(&mut bytes, self.word(argument)).or_else(|_| refuse(libc::EFAULT))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    pub(super) fn path(&self, argument: usize) -> io::Result<PathBuf> {
        let mut bytes = self.bytes(argument, libc::PATH_MAX as usize)?;
        let Some(end) = memchr::memchr(0, &bytes) else { return refuse(libc::ENAMETOOLONG) };
        bytes.truncate(end);
        Ok(OsString::from_vec(bytes).into())
    }

    pub(super) fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread()).into()
    }

    /// Pins the file that the caller means, and refuses it unless it is the sandbox's own.
    /// An empty path means `folder` itself.
    pub(super) fn own_file(
        &self,
        bounds: &Bounds,
        folder: RawFd,
        path: &Path,
        follow: bool,
    ) -> io::Result<Pinned> {
        let base = match folder {
            libc::AT_FDCWD => self.in_proc("cwd"),
            number => self.in_proc(&format!("fd/{number}")),
        };
        let (path, follow) = match path.strip_prefix("/proc/self") {
            Ok(rest) => (self.in_proc("").join(rest), follow),
            Err(_) if path.as_os_str().is_empty() => (base, true),
            Err(_) => (base.join(path), follow),
        };
        let last = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        let file =
            Pinned(rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | last, Mode::empty())?);
        let place = std::fs::read_link(file.path())?;
        // A pipe or a file in memory has no place, and belongs to whoever holds it.
        let is_nameless = place.is_relative() || place.to_string_lossy().starts_with("/memfd:");
        if bounds.holds(&place) || is_nameless { Ok(file) } else { refuse(libc::EACCES) }
    }

    pub(super) fn answer(self, reply: io::Result<Reply>) {
        let mut response =
            libc::seccomp_notif_resp { id: self.notice.id, val: 0, error: 0, flags: 0 };
        let result = reply.and_then(|reply| match reply {
            Reply::Done => Ok(0),
            Reply::Proceed => {
                response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
                Ok(0)
            }
            Reply::Opened { file, close_on_exec } => self.give(&file, None, close_on_exec),
            Reply::Replaced { file, number, close_on_exec } => {
                self.give(&file, Some(number), close_on_exec).map(|_| 0)
            }
        });
        match result {
            Ok(value) => response.val = value,
            Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EINVAL),
        }
        // It fails only if the caller is gone.
        let _ = control(self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn give(&self, file: &OwnedFd, number: Option<RawFd>, close_on_exec: bool) -> io::Result<i64> {
        let mut request = libc::seccomp_notif_addfd {
            id: self.notice.id,
            flags: if number.is_some() { libc::SECCOMP_ADDFD_FLAG_SETFD as u32 } else { 0 },
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or(0) as u32,
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        control(self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request)
    }
}

/// A file held open, so that no renaming can make its path mean another.
pub(super) struct Pinned(pub(super) OwnedFd);

impl Pinned {
    pub(super) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}

fn control<T>(listener: &OwnedFd, request: libc::Ioctl, data: &mut T) -> io::Result<i64> {
    // SAFETY: each caller passes the structure that its request is defined with.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(data)) })
}

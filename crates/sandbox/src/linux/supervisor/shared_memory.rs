//! A private `/dev/shm`, which semaphores and so Python's `multiprocessing` need.
//!
//! Landlock closes the real one. The calls that `sem_open` and `shm_open` make are served from a
//! folder that only the supervisor can reach; any other path goes on to Landlock.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use libc::c_long;
use rustix::fs::{Mode, OFlags};

use super::Bounds;
use super::call::{Call, Reply};
use super::files::OPENS;
use crate::linux::seccomp::{Filter, has, masked};

/// The call that the C library uses, and which arguments are paths.
#[cfg(target_arch = "x86_64")]
const LINK: (c_long, usize, usize) = (libc::SYS_link, 0, 1);
#[cfg(target_arch = "x86_64")]
const UNLINK: (c_long, usize) = (libc::SYS_unlink, 0);
#[cfg(not(target_arch = "x86_64"))]
const LINK: (c_long, usize, usize) = (libc::SYS_linkat, 1, 3);
#[cfg(not(target_arch = "x86_64"))]
const UNLINK: (c_long, usize) = (libc::SYS_unlinkat, 1);

pub(super) fn add_rules(filter: &mut Filter) {
    for (call, flags) in OPENS {
        filter.supervise(*call, &[has(*flags, libc::O_RDWR | libc::O_EXCL)]);
        let walking = libc::O_DIRECTORY | libc::O_PATH;
        filter.supervise(*call, &[masked(*flags, libc::O_NOFOLLOW | walking, libc::O_NOFOLLOW)]);
    }
    filter.supervise(LINK.0, &[]);
    filter.supervise(UNLINK.0, &[]);
}

pub(super) fn handle(call: &Call<'_>, bounds: &Bounds) -> Option<io::Result<Reply>> {
    let private = |argument| -> Option<PathBuf> {
        let path =
            call.path(argument).ok().filter(|path| path.parent() == Some(Path::new("/dev/shm")))?;
        Some(bounds.shared_memory.join(path.file_name()?))
    };
    let served = if call.number() == UNLINK.0 {
        private(UNLINK.1).map(|path| fs::remove_file(path).map(|()| Reply::Done))
    } else if call.number() == LINK.0 {
        private(LINK.1)
            .zip(private(LINK.2))
            .map(|(from, to)| fs::hard_link(from, to).map(|()| Reply::Done))
    } else {
        let flags = OPENS.iter().find(|(number, _)| *number == call.number())?.1 as usize;
        private(flags - 1).map(|path| open(&path, call.int(flags)))
    };
    Some(served.unwrap_or(Ok(Reply::Proceed)))
}

fn open(path: &Path, flags: i32) -> io::Result<Reply> {
    let flags = OFlags::from_bits_truncate(flags as u32);
    let kept = flags & (OFlags::RWMODE | OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC);
    let file = rustix::fs::open(path, kept | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?;
    Ok(Reply::Opened { file, close_on_exec: flags.contains(OFlags::CLOEXEC) })
}

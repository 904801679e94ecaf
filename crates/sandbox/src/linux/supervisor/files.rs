//! Changes to a file's mode, owner, times and length, which Landlock lets through.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use libc::c_long;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};

use super::call::{Call, Reply};
use super::{Bounds, refuse};
use crate::linux::seccomp::{Filter, masked};

/// How a call's first arguments name the file.
#[derive(Clone, Copy)]
enum Named {
    Descriptor,
    Path,
    /// A path whose last link is not followed.
    Link,
    /// A folder and a path, and which argument holds the `AT_` flags.
    At(Option<usize>),
}

/// What the arguments after those give.
#[derive(Clone, Copy)]
enum Change {
    Mode,
    Owner,
    Length,
    /// Two times in seconds, each followed by a fraction in units of this many nanoseconds.
    Times(Option<i64>),
}

const FCHMODAT2: c_long = 452;

const CALLS: &[(c_long, Named, Change)] = &[
    (libc::SYS_fchmod, Named::Descriptor, Change::Mode),
    (libc::SYS_fchmodat, Named::At(None), Change::Mode),
    (FCHMODAT2, Named::At(Some(3)), Change::Mode),
    (libc::SYS_fchown, Named::Descriptor, Change::Owner),
    (libc::SYS_fchownat, Named::At(Some(4)), Change::Owner),
    (libc::SYS_truncate, Named::Path, Change::Length),
    (libc::SYS_utimensat, Named::At(Some(3)), Change::Times(Some(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Named::Path, Change::Mode),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Named::Path, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Named::Link, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Named::Path, Change::Times(None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Named::Path, Change::Times(Some(1000))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Named::At(None), Change::Times(Some(1000))),
];

/// The calls that open a file, and which argument holds the flags.
pub(super) const OPENS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub(super) fn add_rules(filter: &mut Filter) {
    for (call, ..) in CALLS {
        filter.supervise(*call, &[]);
    }
    // Before Linux 6.2, Landlock let a file that is not opened for writing be emptied.
    for (call, flags) in OPENS {
        for access in [libc::O_RDONLY, libc::O_ACCMODE] {
            let test = masked(*flags, libc::O_ACCMODE | libc::O_TRUNC, access | libc::O_TRUNC);
            filter.refuse(*call, &[test], libc::EACCES);
        }
    }
}

pub(super) fn handle(call: &Call<'_>, bounds: &Bounds) -> Option<io::Result<Reply>> {
    let (_, named, change) = CALLS.iter().find(|(number, ..)| *number == call.number())?;
    Some(apply(call, bounds, *named, *change).map(|()| Reply::Done))
}

fn apply(call: &Call<'_>, bounds: &Bounds, named: Named, change: Change) -> io::Result<()> {
    let (folder, path, follow, next) = match named {
        Named::Descriptor => (call.int(0), PathBuf::new(), true, 1),
        Named::Path | Named::Link => {
            (libc::AT_FDCWD, call.path(0)?, matches!(named, Named::Path), 1)
        }
        Named::At(flags) => {
            let follow = flags.is_none_or(|flags| call.int(flags) & libc::AT_SYMLINK_NOFOLLOW == 0);
            (call.int(0), if call.word(1) == 0 { PathBuf::new() } else { call.path(1)? }, follow, 2)
        }
    };
    let file = call.own_file(bounds, folder, &path, follow)?;
    match change {
        Change::Mode => {
            fs::set_permissions(file.path(), Permissions::from_mode(call.int(next) as u32 & 0o1777))
        }
        Change::Owner => {
            let id = |argument| Some(call.int(argument) as u32).filter(|id| *id != u32::MAX);
            std::os::unix::fs::chown(file.path(), id(next), id(next + 1))
        }
        Change::Length => {
            let opened = rustix::fs::open(
                file.path(),
                OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            )?;
            Ok(rustix::fs::ftruncate(opened, call.word(next))?)
        }
        Change::Times(unit) => Ok(rustix::fs::utimensat(
            CWD,
            file.path(),
            &times(call, next, unit)?,
            AtFlags::empty(),
        )?),
    }
}

fn times(call: &Call<'_>, argument: usize, unit: Option<i64>) -> io::Result<Timestamps> {
    let time = |tv_sec, fraction: i64| Timespec {
        tv_sec,
        tv_nsec: fraction.saturating_mul(unit.unwrap_or(1)),
    };
    if call.word(argument) == 0 {
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        return Ok(Timestamps { last_access: now, last_modification: now });
    }
    let bytes = call.bytes(argument, if unit.is_some() { 32 } else { 16 })?;
    let words: Vec<i64> =
        bytes.as_chunks().0.iter().map(|word| i64::from_ne_bytes(*word)).collect();
    let (last_access, last_modification) = match (&*words, unit) {
        (&[accessed, modified], None) => (time(accessed, 0), time(modified, 0)),
        (&[accessed, early, modified, late], _) => (time(accessed, early), time(modified, late)),
        _ => return refuse(libc::EFAULT),
    };
    Ok(Timestamps { last_access, last_modification })
}

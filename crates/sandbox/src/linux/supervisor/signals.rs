//! Calls that act on another process: only the sandbox's own may be named.

use std::io;

use libc::c_long;

use super::call::{Call, Reply};
use super::{Bounds, refuse};
use crate::linux::landlock::SIGNAL_ABI;
use crate::linux::processes;
use crate::linux::seccomp::{Filter, is, is_not};

/// Their first argument is a process, or zero for the caller.
const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];
const ADJUSTMENTS: &[c_long] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

/// Their first argument is the value for "one process", which their second then names.
const PRIORITIES: &[(c_long, i32)] = &[(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)];

const F_SETOWN_EX: i32 = 15;
/// `FIOSETOWN` and `SIOCSPGRP`.
const OWNER_IOCTLS: [i32; 2] = [0x8901, 0x8902];

pub(super) fn add_rules(filter: &mut Filter, abi: i32) {
    for call in ADJUSTMENTS.iter().chain(SIGNALS.iter().filter(|_| abi < SIGNAL_ABI)) {
        filter.supervise(*call, &[is_not(0, 0)]);
    }
    for (call, one_process) in PRIORITIES {
        filter.refuse(*call, &[is_not(0, *one_process)], libc::EPERM);
        filter.supervise(*call, &[is_not(1, 0)]);
    }
    if abi < SIGNAL_ABI {
        filter.refuse(libc::SYS_pidfd_send_signal, &[], libc::ENOSYS);
        filter.refuse(libc::SYS_pidfd_open, &[], libc::ENOSYS);
        // The owner of a file is sent a signal when it becomes ready.
        filter.supervise(libc::SYS_fcntl, &[is(1, libc::F_SETOWN), is_not(2, 0)]);
        filter.refuse(libc::SYS_fcntl, &[is(1, F_SETOWN_EX)], libc::EPERM);
        for request in OWNER_IOCTLS {
            filter.refuse(libc::SYS_ioctl, &[is(1, request)], libc::EPERM);
        }
    }
}

pub(super) fn handle(call: &Call<'_>, bounds: &Bounds) -> Option<io::Result<Reply>> {
    let target = match call.number() {
        libc::SYS_fcntl => call.int(2),
        number if SIGNALS.contains(&number) || ADJUSTMENTS.contains(&number) => call.int(0),
        number if PRIORITIES.iter().any(|(call, _)| *call == number) => call.int(1),
        _ => return None,
    };
    let group = |process| processes::status(process, "NSpgid:");
    let is_own = match target {
        -1 => false,
        // A group lies within one session, and the sandbox's sessions hold nothing else.
        ..0 => processes::tree(bounds.keeper)
            .skip(1)
            .any(|(member, _)| group(member) == target.checked_neg()),
        _ => {
            let parent = |process: &i32| processes::status(*process, "PPid:");
            std::iter::successors(parent(&target), parent).any(|ancestor| ancestor == bounds.keeper)
        }
    };
    Some(if is_own { Ok(Reply::Proceed) } else { refuse(libc::ESRCH) })
}

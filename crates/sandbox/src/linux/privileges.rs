//! Takes from a command what its user has beyond running a build.

use std::io;

use rustix::process::{self, Resource, Rlimit};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::checked;
use crate::Limits;

pub(super) fn drop_all(limits: &Limits, has_own_users: bool, has_mounts: bool) -> io::Result<()> {
    // SAFETY: only marks descriptors, so that none which whodunit inherited reaches the command.
    checked(unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
    })?;
    // A core would go to the host's crash handler.
    lower(Resource::Core, 0)?;
    if has_own_users {
        // Here the kernel counts the sandbox's processes alone. This bounds a burst between two counts.
        lower(Resource::Nproc, limits.processes.saturating_mul(2).saturating_add(16))?;
    }

    // Root stays root over the files that it can see, so that tests behave as they do outside.
    let mut kept = CapabilitySet::empty();
    if process::geteuid().is_root() {
        kept |= CapabilitySet::DAC_OVERRIDE;
        if has_mounts {
            kept |= CapabilitySet::CHOWN
                | CapabilitySet::FOWNER
                | CapabilitySet::SETUID
                | CapabilitySet::SETGID;
        }
    }
    kept &= thread::capabilities(None)?.permitted;
    // With no new privileges, `exec` gives root no capability back.
    thread::set_no_new_privs(true)?;
    let sets =
        CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(thread::set_capabilities(None, sets)?)
}

/// If the machine runs out of memory between two counts, the kernel picks the sandbox first.
pub(super) fn die_first() {
    let _ = super::namespaces::write(c"/proc/self/oom_score_adj", "1000");
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(process::getrlimit(resource).maximum.map_or(limit, |most| most.min(limit)));
    Ok(process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

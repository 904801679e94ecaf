//! Limits which files a command can open, where it cannot be given a file system of its own.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};

use super::checked;
use super::mounts::DEVICES;
use crate::error::Explain;
use crate::view::View;
use crate::{Error, Result};

/// Before this version no file could be moved to another folder, which every build does.
pub(super) const OLDEST_ABI: i32 = 2;
/// From this version Landlock keeps signals inside the sandbox. Before it, the supervisor does.
pub(super) const SIGNAL_ABI: i32 = 6;

/// The version to use. The supervisor covers what those after [`SIGNAL_ABI`] add.
pub(super) fn abi(newest: Option<i32>) -> i32 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION)
    };
    (version as i32).min(newest.unwrap_or(SIGNAL_ABI).clamp(OLDEST_ABI, SIGNAL_ABI))
}

pub(super) fn ruleset(view: &View, abi: i32) -> Result<OwnedFd> {
    let ruleset = build(view, abi).map_err(io::Error::other).during("prepare Landlock")?;
    ruleset.ok_or_else(|| Error::Unavailable("Landlock is off".to_owned()))
}

fn build(view: &View, version: i32) -> std::result::Result<Option<OwnedFd>, RulesetError> {
    let abi = ABI::from(version);
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if version >= SIGNAL_ABI {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let own = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    // Landlock itself closes the environment and memory of outside processes in `/proc`.
    let readable = view.readable().chain([Path::new("/proc"), Path::new("/sys/fs/cgroup")]);
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(DEVICES, AccessFs::from_file(abi)))?
        .add_rules(path_beneath_rules(view.layout.writable(), own))?;
    Ok(ruleset.into())
}

pub(super) fn restrict(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes a descriptor and flags.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })?;
    Ok(())
}

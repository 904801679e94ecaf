//! Reads core dumps, minidumps and symbols, and explains a native crash from them.
//!
//! `dump` reads each format into one shape, and `process` joins it with the binaries that `symbols`
//! finds. `unwind`, `code`, `dwarf`, `value`, `trace` and `heap` each read one aspect of that
//! process; `explain` draws conclusions from them, and `explore` answers questions.
//!
//! A dump is untrusted: every read is checked, and every walk has a bound.

mod analysis;
mod arch;
#[cfg(target_os = "linux")]
mod capture;
mod code;
mod device;
mod dump;
mod dwarf;
mod error;
mod explain;
mod explore;
mod heap;
mod process;
mod raw;
mod symbols;
mod trace;
mod unwind;
mod value;

pub use analysis::enrich;
#[cfg(target_os = "linux")]
pub use capture::capture;
pub use device::{Bridge, Device};
pub use dump::is_dump;
pub use error::{Error, Result};
pub use explain::Explanation;
pub use explore::{Focus, Question};
pub use process::Process;
pub use symbols::{AddedSymbols, CachedSymbols, Search, add_symbols, list_symbols, look_up};

/// How a program that was run for capture ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Crashed,
    Hung,
    /// By itself, or by a signal that leaves no core.
    Exited(std::process::ExitStatus),
}

#[cfg(not(target_os = "linux"))]
pub fn capture(
    command: std::process::Command,
    _: Option<std::time::Duration>,
    _: &std::path::Path,
) -> Result<Ending> {
    let program = command.get_program().to_string_lossy().into_owned();
    Err(Error::Capture { program, source: std::io::Error::other("capture needs Linux") })
}

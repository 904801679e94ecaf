//! `CMake Error at file:line (command):`.

use super::Diagnostic;
use crate::digest::log::{Log, location};
use crate::scan::Scan;

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let rest = log.row(index).strip_prefix("CMake Error")?;
    let location = rest
        .strip_prefix(" at ")
        .and_then(|place| location(place.before(" (").trim_end_matches(':')));
    Some(Diagnostic { compiler: "CMake", location })
}

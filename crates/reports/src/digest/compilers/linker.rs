//! GNU ld, lld and Apple's ld.

use super::Diagnostic;
use crate::digest::log::{Log, location};
use crate::scan::Scan;

const MARKS: &[&str] = &[
    ": undefined reference to ",
    "lld: error: ",
    "ld: error: ",
    "Undefined symbols for architecture",
    ": error: ld returned",
];

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let row = log.row(index);
    row.contains_any(MARKS).then(|| Diagnostic {
        compiler: "linker",
        location: location(row.before(": undefined").rsplit(' ').next().unwrap_or_default()),
    })
}

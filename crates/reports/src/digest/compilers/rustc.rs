//! `error[E0308]: message`, with ` --> file:line:column` below it.

use super::Diagnostic;
use crate::digest::log::{Log, location};
use crate::scan::Scan;

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let rest = log.row(index).strip_prefix("error").filter(|rest| rest.starts_with([':', '[']))?;
    // PowerShell puts its own lines after the first one of standard error, and wraps long ones.
    let mut below = (index + 1..index + 12)
        .map(|below| log.row(below))
        .take_while(|row| !row.starts_with_any(&["error", "warning"]));
    let location = below.find_map(|row| location(row.strip_prefix("--> ")?));
    const STOPS: &[&str] = &[
        ": failed to run custom build",
        ": linking with",
        ": failed to select",
        ": failed to parse manifest",
        ": no matching package",
        ": failed to load",
        ": failed to get",
    ];
    (location.is_some() || rest.starts_with("[E") || rest.starts_with_any(STOPS)).then_some(
        Diagnostic {
            compiler: if rest.starts_with_any(STOPS) { "cargo" } else { "rustc" },
            location,
        },
    )
}

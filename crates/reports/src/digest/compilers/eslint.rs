//! ESLint: a file's name, then `  12:5  error  message  rule` for each finding.

use super::Diagnostic;
use crate::digest::cut::Cut;
use crate::digest::log::{Log, location};

const MOST_FINDINGS: usize = 500;

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let is_finding = |row: &str| row.starts_with(|c: char| c.is_ascii_digit());
    let (position, _) = Some(log.row(index)).filter(|row| is_finding(row))?.cut("  error  ")?;
    let file = (0..index)
        .rev()
        .take(MOST_FINDINGS)
        .map(|above| log.row(above))
        .find(|row| !is_finding(row))?;
    Some(Diagnostic {
        compiler: "ESLint",
        location: Some(location(&format!("{file}:{}", position.trim_end()))?),
    })
}

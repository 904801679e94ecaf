//! Microsoft's form, `file(line,column): error CODE: message`, which tsc shares, and tsc's
//! coloured one, `file:line:column - error CODE: message`.

use super::Diagnostic;
use crate::digest::cut::Cut;
use crate::digest::log::{Log, location};
use crate::digest::types::Location;
use crate::scan::Scan;

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let (origin, rest) = without_project(log.row(index)).cut("error ")?;
    let origin = origin.trim_end_matches("fatal ");
    let origin = if origin.is_empty() {
        origin
    } else {
        origin.strip_suffix(": ").or_else(|| origin.strip_suffix(" - "))?.trim_end()
    };
    let (code, _) = rest.split_once(':')?;
    let digits = code.trim_end().trim_start_matches(|c: char| c.is_ascii_uppercase());
    let in_parentheses = origin.split_last_group().and_then(|(file, position)| {
        let column = position.after(",").and_then(Scan::leading_number);
        Some(Location { file: file.to_owned(), line: position.leading_number()?, column })
    });
    let has_code = digits.is_digits() && digits.len() < code.len();
    let compiler = if code.starts_with("TS") { "tsc" } else { "MSBuild" };
    (has_code || (code.is_empty() && !origin.is_empty()))
        .then(|| Diagnostic { compiler, location: in_parentheses.or_else(|| location(origin)) })
}

/// A line without the `12>` of a parallel build and the `[project]` after it, by which repeats differ.
pub(super) fn without_project(row: &str) -> &str {
    let row =
        row.split_once('>').filter(|(node, _)| node.is_digits()).map_or(row, |(_, rest)| rest);
    let project = row.strip_suffix(']').and_then(|open| open.rsplit_once(" ["));
    project.filter(|(_, project)| project.contains("proj")).map_or(row, |(message, _)| message)
}

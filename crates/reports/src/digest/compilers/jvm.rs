//! javac and kotlinc as Maven and Gradle pass them on: `[ERROR] A.java:[3,9] message`,
//! `e: file:///A.kt:3:9 message`, and the older `e: /A.kt: (3, 9): message`.

use super::Diagnostic;
use crate::digest::cut::Cut;
use crate::digest::log::{Log, location};
use crate::digest::types::Location;
use crate::scan::Scan;

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let row = log.row(index);
    let rest = row.strip_prefix("[ERROR] ").or_else(|| row.strip_prefix("e: "))?;
    let bracketed = rest.cut(":[").or_else(|| rest.cut(": (")).and_then(|(file, position)| {
        let column = position.after(",").and_then(Scan::leading_number);
        Some(Location { file: file.to_owned(), line: position.leading_number()?, column })
    });
    let location = bracketed.or_else(|| location(rest.first_word().trim_end_matches(':')));
    let extension = location.as_ref().and_then(|location| location.file.rsplit('.').next());
    let compiler = match extension {
        Some("java") => "javac",
        Some("kt" | "kts") => "kotlinc",
        Some("scala" | "groovy") => "Maven",
        _ if row.starts_with("e: ") => "kotlinc",
        _ => return None,
    };
    Some(Diagnostic { compiler, location })
}

//! `file:line:column: error: message`, as gcc, clang, javac, kotlinc, swiftc and mypy print it,
//! and Go's the same without the word.

use super::Diagnostic;
use crate::digest::cut::Cut;
use crate::digest::log::{Log, location};
use crate::scan::Scan;

const MARKS: &[&str] = &[
    ": error:",
    ": fatal error:",
    ": Error:",
    ": Fatal Error:",
    ": Fehler:",
    ": 错误",
    ": エラー",
];

pub(super) fn read(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let row = log.row(index);
    let Some(place) = MARKS.iter().find_map(|mark| Some(row.cut(mark)?.0)) else {
        return go(log, index);
    };
    // Ant and Bazel put a tag before the path.
    let place = place.strip_prefix('[').and_then(|tagged| tagged.after("] ")).unwrap_or(place);
    let Some(location) = location(place) else {
        let is_driver =
            ["cc1", "cc1plus", "gcc", "g++", "cc", "c++", "clang", "clang++", "<command-line>"]
                .contains(&place);
        return is_driver.then_some(Diagnostic { compiler: "clang or gcc", location: None });
    };
    let compiler = match location.file.rsplit('.').next().unwrap_or_default() {
        "java" => "javac",
        "kt" | "kts" => "kotlinc",
        "swift" => "swiftc",
        "py" | "pyi" => "mypy",
        "rs" => "rustc",
        _ => "clang or gcc",
    };
    Some(Diagnostic { compiler, location: Some(location) })
}

/// A test's own `t.Log` lines look the same, but are indented.
fn go(log: &Log<'_>, index: usize) -> Option<Diagnostic> {
    let line = log.line(index);
    let (place, _) = line
        .strip_prefix("vet: ")
        .unwrap_or(line)
        .cut(": ")
        .filter(|(place, _)| !place.contains([' ', '\t']))?;
    let location = location(place).filter(|location| location.file.ends_with(".go"))?;
    let mut above = (index.saturating_sub(40)..index).rev().map(|above| log.line(above));
    let is_under_package = above
        .find(|line| !line.contains(".go:") && !line.starts_with('\t'))
        .is_some_and(|line| line.starts_with("# "));
    (location.column.is_some() || is_under_package)
        .then_some(Diagnostic { compiler: "go build", location: Some(location) })
}

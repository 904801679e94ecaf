//! Compilers' and linkers' errors. Warnings are left out.

mod cmake;
mod eslint;
mod gnu;
mod jvm;
mod linker;
mod msbuild;
mod rustc;

use super::findings::Findings;
use super::log::Log;
use super::types::Location;
use crate::scan::Scan;
use crate::shortened;

const TITLE_BYTES: usize = 400;
/// Lines of quoted source and notes kept below an error.
const NOTE_LINES: usize = 24;

struct Diagnostic {
    compiler: &'static str,
    location: Option<Location>,
}

/// Tells whether the line at an index opens an error.
type Reader = fn(&Log<'_>, usize) -> Option<Diagnostic>;

const READERS: &[Reader] =
    &[rustc::read, jvm::read, msbuild::read, cmake::read, linker::read, eslint::read, gnu::read];

/// Returns the compilers that reported errors.
pub(super) fn read(
    log: &Log<'_>,
    suspects: &[usize],
    findings: &mut Findings,
) -> Vec<&'static str> {
    let claims = findings.claims(log.len());
    let diagnostic = |index: usize| READERS.iter().find_map(|read| read(log, index));
    let mut compilers = Vec::new();
    for &index in suspects.iter().filter(|index| !claims[**index]) {
        let Some(Diagnostic { compiler, location }) = diagnostic(index) else { continue };
        let quotes_bare = matches!(compiler, "javac" | "clang or gcc" | "kotlinc");
        let is_note = |below: &usize| {
            let is_source =
                quotes_bare && *below == index + 1 && log.row(below + 1).starts_with(['^', '~']);
            (is_source || (compiler != "MSBuild" && continues(log, index, *below)))
                && !claims[*below]
                && diagnostic(*below).is_none()
        };
        let lines =
            index..index + 1 + (index + 1..log.len()).take(NOTE_LINES).take_while(is_note).count();
        let mut title = shortened(msbuild::without_project(log.row(index)), TITLE_BYTES);
        // These give the file on a line of its own, and the same words for many places.
        if let Some(Location { file, line, column }) =
            location.as_ref().filter(|_| matches!(compiler, "rustc" | "ESLint"))
        {
            title = format!("{file}:{line}:{}: {title}", column.unwrap_or(1));
        }
        let notes = lines.clone().skip(1).filter(|note| !log.row(*note).starts_with("--> "));
        let notes = notes.map(|note| log.line(note)).collect::<Vec<_>>().join("\n");
        let draft = findings.build_error(&title, lines);
        draft.location = location;
        draft.message.get_or_insert(notes);
        if !compilers.contains(&compiler) {
            compilers.push(compiler);
        }
    }
    compilers
}

/// Whether a line is the quoted source or a note of the error at `index`.
fn continues(log: &Log<'_>, index: usize, below: usize) -> bool {
    let row = log.row(below);
    let gutter = row.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    !row.is_empty()
        && !row.contains("warning")
        && (log.line(below).indent() > log.line(index).indent()
            || gutter.starts_with(['|', '^'])
            || row.starts_with_any(&["note: ", "help: ", "...", "[ERROR]   "])
            || row.contains(": note: "))
}

//! JavaScript source maps.

use memchr::memmem;
use oxc_sourcemap::SourceMap;
use whodunit_case::{Frame, Report};

use super::BuildId;
use super::file::SymbolFile;
use crate::raw::{self, Fields};

/// Whether this is a source map, and if so its debug id.
pub(super) fn identify(text: &[u8]) -> Option<Option<BuildId>> {
    let has = |key: &str| memmem::find(text, key.as_bytes());
    text.trim_ascii_start().strip_prefix(b"{")?;
    has("\"mappings\"").and(has("\"sources\""))?;
    let id = has("\"debugId\"").or_else(|| has("\"debug_id\""));
    Some(id.and_then(|at| BuildId::parse(text.text_at(at, 64)?.split('"').nth(3)?)))
}

fn script_name(frame: &Frame) -> Option<&str> {
    Some(raw::file_name(frame.file.as_deref()?.split(['?', '#']).next()?))
}

/// Moves the frames that lie in the map's script to the original source. Returns whether any did.
///
/// With `is_only`, a map that names no script of the report is tried on a report with one script.
pub(super) fn apply(report: &mut Report, file: &SymbolFile, is_only: bool) -> bool {
    let map =
        str::from_utf8(&file.data).ok().and_then(|json| SourceMap::from_json_string(json).ok());
    let Some(map) = map else { return false };
    let mut scripts: Vec<String> = (report.stacks_mut().flat_map(|stack| stack.iter()))
        .filter(|frame| {
            frame.column.is_some()
                && frame.file.as_ref().is_some_and(|file| !file.starts_with("node:"))
        })
        .filter_map(|frame| script_name(frame).map(str::to_owned))
        .collect();
    scripts.sort();
    scripts.dedup();
    let names = [map.get_file().map(raw::file_name), file.name.strip_suffix(".map")];
    let is_anonymous = is_only && scripts.len() == 1 && names == [None, None];
    let lines = map.generate_lookup_table();
    let token = |frame: &Frame| {
        let is_its = match (frame.build_id.as_deref().and_then(BuildId::parse), &file.id) {
            (Some(wanted), Some(own)) => wanted.matches(own),
            _ => is_anonymous || names.contains(&Some(script_name(frame)?)),
        };
        let (line, column) = (frame.line?.checked_sub(1)?, frame.column?.saturating_sub(1));
        map.lookup_source_view_token(&lines, line, column).filter(|_| is_its)
    };
    let mut changed = false;
    for stack in report.stacks_mut() {
        let tokens: Vec<_> = stack.iter().map(token).collect();
        for (index, frame) in stack.iter_mut().enumerate() {
            let Some((token, source)) = tokens[index].and_then(|t| Some((t, t.get_source()?)))
            else {
                continue;
            };
            let line = token.get_src_line();
            let content = token.get_source_content();
            frame.file = Some(source.to_owned());
            frame.line = Some(line.saturating_add(1));
            frame.column = Some(token.get_src_col().saturating_add(1));
            frame.code =
                content.and_then(|text| Some(text.lines().nth(line as usize)?.trim().to_owned()));
            // A map names what is written at a position, so the call site names the function.
            let called_as =
                tokens.get(index + 1).copied().flatten().and_then(|caller| caller.get_name());
            frame.function = called_as.map(str::to_owned).or(frame.function.take());
            changed = true;
        }
    }
    changed
}

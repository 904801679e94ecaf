//! The frames of V8 and Hermes (`at run (app.js:1:2)`), and of Firefox and Safari (`run@app.js:1:2`).

use whodunit_case::Frame;

use crate::scan::{Scan, frame_at};

const NO_LOCATION: &[&str] = &["<anonymous>", "native", "unknown location", "[native code]"];
const SCRIPT_ENDINGS: &[&str] =
    &[".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".ets", "bundle", ".vue", ".html", ".svelte"];

pub(crate) fn frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    match line.strip_prefix("at ") {
        Some(call) => v8(call.trim_start()),
        None => at_sign(line).or_else(|| location_first(line)).or_else(|| vitest(line)),
    }
}

fn v8(call: &str) -> Option<Frame> {
    // Node opens the error's properties on its last frame.
    let call = call.trim_end_matches([' ', '{', ',']);
    let call = call.strip_prefix("async ").unwrap_or(call);
    let (function, location) = match call.split_last_group() {
        Some((function, location)) if function.ends_with(' ') => (function.some_text(), location),
        _ => (None, call),
    };
    let location = match location.strip_prefix("eval at ") {
        Some(origin) => origin.rsplit('(').next()?.before(")"),
        None => location.strip_prefix("address at ").unwrap_or(location),
    };
    if NO_LOCATION.contains(&location)
        || location.starts_with("index ")
        || location.starts_with("wasm://")
    {
        return Some(Frame { function, ..Frame::default() });
    }
    let frame = frame_at(location);
    let is_located = frame.column.is_some() || frame.line.is_some() && is_script(&frame);
    is_located.then_some(Frame { function, ..frame })
}

fn is_script(frame: &Frame) -> bool {
    let file = frame.file.as_deref().unwrap_or_default();
    file.contains("://") || SCRIPT_ENDINGS.iter().any(|ending| file.before("?").ends_with(ending))
}

fn at_sign(line: &str) -> Option<Frame> {
    if line == "[native code]" {
        return Some(Frame::default());
    }
    let (function, location) = line
        .split_once('@')
        .filter(|(function, _)| !function.contains(':') && function.matches(' ').count() < 3)?;
    let function = function.strip_prefix("async*").unwrap_or(function).some_text();
    if NO_LOCATION.contains(&location.trim()) {
        return Some(Frame { function, ..Frame::default() });
    }
    let frame = frame_at(location);
    // React Native prints `run@12:345` when the bundle has no name.
    if let (Some(line), Some(column)) =
        (frame.file.as_deref().and_then(|file| file.parse().ok()), frame.line)
    {
        return Some(Frame {
            function,
            line: Some(line),
            column: Some(column),
            ..Frame::default()
        });
    }
    (frame.line.is_some() && (is_script(&frame) || location.contains(" code:")))
        .then_some(Frame { function, ..frame })
}

/// `main.jsbundle:12:34 run`, as Bugsnag prints it, and Safari's anonymous frames.
fn location_first(line: &str) -> Option<Frame> {
    if let Some(function) = line.strip_prefix("[native code] ") {
        return Some(Frame { function: function.some_text(), ..Frame::default() });
    }
    let (location, function) = line.split_once(' ').unwrap_or((line, ""));
    let frame = frame_at(location);
    let is_bundled = location.contains("bundle") || location.contains("://");
    (frame.column.is_some() && is_bundled && is_script(&frame) && !function.contains(' '))
        .then(|| Frame { function: function.some_text(), ..frame })
}

/// `❯ run src/app.ts:1:2`
fn vitest(line: &str) -> Option<Frame> {
    let call = line.strip_prefix("❯ ")?;
    let (function, location) = call.rsplit_once(' ').unwrap_or(("", call));
    let frame = frame_at(location);
    frame.column.is_some().then(|| Frame { function: function.some_text(), ..frame })
}

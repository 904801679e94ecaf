//! The numbered frames of Android and HarmonyOS.
//!
//! ```text
//! #00 pc 0004863f  /system/lib/libc.so (abort+50) (BuildId: 01331f74)
//! #01 pc 0009c3bc /system/lib/ld-musl-arm.so.1(abort+16)(3de40c79448a2bbc)
//! #02 at onClick entry (entry/src/main/ets/Index.ets:8:13)
//! ```

use whodunit_case::{Address, Frame};

use crate::scan::{Scan, frame_at};

pub(crate) fn frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    // Bugly numbers the lines once more.
    let line = line
        .strip_prefix("native:")
        .unwrap_or(line)
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let (number, rest) = line.trim_start().strip_prefix('#')?.split_once([' ', '\t'])?;
    let rest = rest.trim_start();
    if !number.is_digits() {
        return None;
    }
    if rest.starts_with("at ") {
        return ark(rest);
    }
    let rest = rest.strip_prefix("pc")?.trim_start();
    let (offset, mut rest) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    let mut frame =
        Frame { module_offset: Some(Address::parse(offset.before("("))?), ..Frame::default() };
    if let Some((head, tail)) = rest
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once(" ["))
        .filter(|(_, tail)| tail.starts_with_any(&["arm", "x86"]))
    {
        frame.build_id = tail.after("::").and_then(Scan::some_text);
        rest = head;
    }
    while let Some((head, group)) = rest.trim_end().split_last_group() {
        match group {
            _ if group.starts_with("BuildId:") => {
                frame.build_id = group.after(":").and_then(Scan::some_text)
            }
            _ if group.len() >= 16 && group.is_hex() => frame.build_id = group.some_text(),
            _ if group.starts_with("offset ") || matches!(group, "deleted" | "???") => {}
            _ if frame.function.is_none() => name(&mut frame, group),
            _ => break,
        }
        rest = head;
    }
    // A logger may cut a long symbol before its closing parenthesis.
    if let Some((module, symbol)) = rest
        .split_once('(')
        .filter(|_| frame.function.is_none() && !rest.trim_start().starts_with('['))
    {
        name(&mut frame, symbol);
        rest = module;
    }
    frame.module =
        rest.some_text().filter(|module| !matches!(module.as_str(), "???" | "<unknown>"));
    Some(frame)
}

/// `symbol+12`, or Crashlytics' `symbol [file.cpp:12]`.
fn name(frame: &mut Frame, symbol: &str) {
    let mut symbol = symbol;
    if let Some((head, place)) =
        symbol.strip_suffix(']').and_then(|symbol| symbol.rsplit_once(" ["))
    {
        let place = frame_at(place);
        if place.line.is_some() {
            (frame.file, frame.line, symbol) = (place.file, place.line, head);
        }
    }
    let without_offset =
        symbol.rsplit_once('+').filter(|(_, offset)| offset.trim_start_matches("0x").is_hex());
    frame.function = without_offset.map_or(symbol, |(name, _)| name).some_text();
}

/// `at run module (path:line:column)`, where the path may be `hap|module|version|path`.
pub(crate) fn ark(line: &str) -> Option<Frame> {
    let (names, location) = line.trim().strip_prefix("at ")?.split_last_group()?;
    let mut names = names.split_whitespace();
    let (function, module) = (names.next(), names.next());
    let mut packaged = location.rsplit('|');
    let frame = frame_at(packaged.next()?);
    let module = module.or(packaged.nth(1));
    Some(Frame {
        function: function.map(str::to_owned),
        module: module.map(str::to_owned),
        ..frame
    })
}

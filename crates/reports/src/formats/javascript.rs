//! JavaScript errors from Node, browsers, Hermes and test runners, and V8's own fatal errors.

use whodunit_case::{Exception, Format, Frame};

use super::{Parsed, TextFormat, chain_report, lines_before, lines_from};
use crate::frames::javascript::frame;
use crate::scan::{self, Scan, is_exception_name};

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["at ", "❯ ", "FATAL ERROR: "],
    contains: &[".js:", "bundle:", "@http", "@file:", "[native code]"],
    parse,
};

const LONGEST_MESSAGE: usize = 60;

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    if let Some(message) = lines[at].trim().strip_prefix("FATAL ERROR: ") {
        return fatal_error(lines, at, message);
    }
    frame(lines[at])?;
    let (start, mut top) = read_heading(lines, at).unwrap_or((at, Exception::default()));
    let mut end;
    (top.frames, end) = read_frames(lines, at);
    if top.kind.is_empty() && top.frames.len() < 2 {
        return None;
    }
    quote_source(lines, start, &mut top.frames);
    let mut chain = vec![top];
    // Node prints the cause among the error's properties.
    loop {
        let reach = if lines[end - 1].ends_with('{') { 40 } else { 2 };
        let mut below = lines_from(lines, end, reach).take_while(|(_, line)| frame(line).is_none());
        let Some((index, _)) =
            below.find(|(_, line)| line.starts_with_any(&["[cause]:", "cause:", "Caused by"]))
        else {
            break;
        };
        let first_frame = lines_from(lines, index + 1, 10)
            .find(|(_, line)| frame(line).is_some())
            .map_or(index + 1, |(index, _)| index);
        let Some((kind, first)) = embedded_heading(lines[index]) else { break };
        let frames;
        (frames, end) = read_frames(lines, first_frame);
        chain.push(Exception {
            kind: kind.to_owned(),
            message: scan::message(first, &lines[index + 1..first_frame]),
            frames,
        });
    }
    let mut report = chain_report(Format::Javascript, chain);
    report.cut_off = scan::ends_in_partial(lines, end, "at ");
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

fn read_frames(lines: &[&str], start: usize) -> (Vec<Frame>, usize) {
    let (mut frames, mut end) = scan::frames_from(lines, start, frame);
    // `... 4 lines matching cause stack trace ...`, `From previous event:`
    while lines
        .get(end)
        .is_some_and(|line| line.trim().starts_with_any(&["... ", "From previous", "----"]))
    {
        let (more, after) = scan::frames_from(lines, end + 1, frame);
        if more.is_empty() {
            break;
        }
        frames.extend(more);
        end = after;
    }
    (frames, end)
}

/// `TypeError [ERR_CODE]: message`, where the text starts with it.
fn heading(line: &str) -> Option<(&str, &str)> {
    let length = line
        .find(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '$' | '.')))
        .unwrap_or(line.len());
    let (kind, rest) = line.split_at(length);
    let rest = if rest.starts_with(" [") { rest.after("]")? } else { rest };
    let is_builtin = matches!(kind, "TypeError" | "ReferenceError" | "RangeError" | "SyntaxError");
    (is_exception_name(kind) && (rest.is_empty() || rest.starts_with(':') || is_builtin))
        .then(|| (kind, rest.trim_start_matches(':')))
}

fn embedded_heading(line: &str) -> Option<(&str, &str)> {
    let starts = line.match_indices([' ', '[', '"', '=', '\t']).map(|(at, _)| at + 1);
    let mut found =
        std::iter::once(0).chain(starts).take(64).filter_map(|start| heading(&line[start..]));
    let (kind, message) = found.next()?;
    // In `Request Error: TypeError: x`, the first word is the logger's.
    Some(
        heading(message.trim_start())
            .filter(|_| kind == "Error" && !line.starts_with(kind))
            .unwrap_or((kind, message)),
    )
}

fn read_heading(lines: &[&str], first_frame: usize) -> Option<(usize, Exception)> {
    let above = lines_before(lines, first_frame, LONGEST_MESSAGE)
        .take_while(|(_, line)| frame(line).is_none());
    let written = above.filter(|(_, line)| !line.is_empty());
    let by = |most: usize, read: fn(&str) -> Option<(&str, &str)>| {
        written.clone().take(most).find_map(|(index, line)| Some((index, read(line)?)))
    };
    let (index, (kind, first)) = by(1, embedded_heading)
        .or_else(|| by(LONGEST_MESSAGE, heading))
        .or_else(|| by(6, embedded_heading))
        .or_else(|| {
            by(LONGEST_MESSAGE, |line| {
                line.starts_with("expect(").then_some(("AssertionError", line))
            })
        })
        .or_else(|| {
            by(1, |line| {
                line.split_once(": ").filter(|(kind, _)| {
                    *kind == "error" || kind.starts_with(char::is_uppercase) && kind.len() < 40
                })
            })
        })?;
    let is_excerpt = |line: &&str| {
        line.trim_start_matches([' ', '>'])
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .trim_start()
            .starts_with('|')
    };
    let rest: Vec<&str> = lines[index + 1..first_frame]
        .iter()
        .copied()
        .take_while(|line| !is_excerpt(line))
        .collect();
    Some((
        index,
        Exception {
            kind: kind.to_owned(),
            message: scan::message(first, &rest),
            frames: Vec::new(),
        },
    ))
}

/// Above an uncaught error Node prints its place, the line of source and a caret.
fn quote_source(lines: &[&str], heading: usize, frames: &mut [Frame]) {
    let caret = lines_before(lines, heading, 3)
        .find(|(_, line)| line.starts_with('^'))
        .map(|(index, _)| index);
    let Some([place, code]) = caret.and_then(|caret| lines.get(caret.checked_sub(2)?..caret))
    else {
        return;
    };
    let place = scan::frame_at(place);
    if let Some(frame) = frames
        .iter_mut()
        .find(|frame| frame.line == place.line && frame.file_name() == place.file_name())
    {
        frame.code = code.some_text();
    }
}

/// ` 1: 0xb7b3e0 node::Abort() [node]`
fn fatal_error(lines: &[&str], at: usize, message: &str) -> Option<Parsed> {
    message.contains_any(&["Allocation failed", "v8::", "napi_"]).then_some(())?;
    let native = |line: &str| {
        let (_, rest) = line.trim().split_once(": ").filter(|(number, _)| number.is_digits())?;
        let (symbol, module) =
            rest.after(" ").unwrap_or_default().rsplit_once('[').unwrap_or((rest, ""));
        Some(Frame {
            function: symbol.some_text(),
            module: module.before("]").some_text(),
            address: rest.leading_hex(),
            ..Frame::default()
        })
    };
    let first = lines_from(lines, at + 1, 4)
        .find(|(_, line)| native(line).is_some())
        .map_or(at + 1, |(index, _)| index);
    let (frames, end) = scan::frames_from(lines, first, native);
    let error = Exception { kind: "FATAL ERROR".into(), message: message.some_text(), frames };
    Some(Parsed::new(chain_report(Format::Javascript, [error]), at..end))
}

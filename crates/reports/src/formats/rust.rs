//! Rust's panics and backtraces, with the layouts of `anyhow` and `color-eyre`.

use whodunit_case::{Address, Error, Exception, Format, Frame, Report, StackRole};

use super::{Parsed, TextFormat, faulting, lines_before, lines_from, related};
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["0: ", "memory allocation of ", "The application panicked"],
    contains: &["panicked at ", "has overflowed its stack"],
    parse,
};

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let line = lines[at].trim();
    let mut report = Report::new(Format::Rust);
    let (mut frames, mut start, mut end) = (Vec::new(), at, at + 1);
    let mut heading = Some(at);
    if line.starts_with("0: ") {
        (frames, end) = read_frames(lines, at);
        let is_announced = lines_before(lines, at, 2)
            .any(|(_, line)| line.to_ascii_lowercase().contains("backtrace"));
        // Some panic hooks print the backtrace first.
        heading = lines_from(lines, end, 3)
            .find(|(_, line)| line.contains("panicked at "))
            .map(|(index, _)| index);
        (!frames.is_empty()
            && (is_announced
                || heading.is_some()
                || frames.iter().any(|frame| frame.line.is_some())))
        .then_some(())?;
        start = read_anyhow(lines, at, &mut report).unwrap_or(at);
    }
    let (mut place, mut name) = (None, None);
    if let Some(heading) = heading {
        let error;
        (error, place, end) = read_heading(lines, heading)?;
        report.error = Some(error);
        name = lines[heading].between("thread '", "'").map(str::to_owned);
    }
    let below = lines_from(lines, end, 8).take_while(|(_, line)| !line.contains("panicked at "));
    if let Some((first, _)) =
        below.filter(|_| frames.is_empty()).find(|(_, line)| line.starts_with("0: "))
    {
        (frames, end) = read_frames(lines, first);
    }
    match place {
        Some(place) if frames.is_empty() => frames.push(place),
        Some(place)
            if !frames.iter().any(|frame| {
                frame.line == place.line && frame.file_name() == place.file_name()
            }) =>
        {
            report.related.push(related(StackRole::Thrown, "panicked at", vec![place]));
        }
        _ => {}
    }
    report.threads.push(faulting(name, frames));
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

/// The error, where it was raised, and the index after its message.
fn read_heading(lines: &[&str], at: usize) -> Option<(Error, Option<Frame>, usize)> {
    let line = lines[at].trim();
    if line.contains("has overflowed its stack") {
        return Some((Error::new("stack overflow", line.some_text()), None, at + 1));
    }
    if line.starts_with("memory allocation") {
        return line
            .ends_with("bytes failed")
            .then(|| (Error::new("allocation failure", line.some_text()), None, at + 1));
    }
    let panic = |message, place: &str, end| {
        Some((
            Error::new("panic", message),
            Some(frame_at(place)).filter(|place| place.line.is_some()),
            end,
        ))
    };
    let Some(rest) = line.after("panicked at ") else {
        let field = |name| {
            lines_from(lines, at, 8)
                .find_map(|(index, line)| Some((index, line.strip_prefix(name)?)))
        };
        let ((_, message), (last, place)) = (field("Message:")?, field("Location:")?);
        return panic(message.some_text(), place, last + 1);
    };
    // Before Rust 1.73 the message came first, in quotes.
    if let Some(quoted) = rest.strip_prefix('\'') {
        let (last, _) = lines_from(lines, at, 40).find(|(_, line)| {
            line.rsplit_once("', ").is_some_and(|(_, place)| place.contains(".rs:"))
        })?;
        let text = scan::message(quoted, &lines[at + 1..=last])?;
        let (message, place) = text.rsplit_once("', ")?;
        return panic(message.some_text(), place, last + 1);
    }
    let (place, inline) = rest.split_once(": ").unwrap_or((rest.trim_end_matches(':'), ""));
    frame_at(place).line?;
    let is_after = |line: &str| {
        line.is_empty()
            || line.starts_with_any(&[
                "note: ",
                "stack backtrace",
                "thread '",
                "0: ",
                "error: ",
                "fatal runtime",
            ])
    };
    let length = lines_from(lines, at + 1, 30).position(|(_, line)| is_after(line)).unwrap_or(1);
    let end = lines.len().min(at + 1 + if inline.is_empty() { length } else { 0 });
    panic(scan::message(inline, &lines[at + 1..end]), place, end)
}

/// `Error: message`, then `Caused by:` and a list. Returns its first line.
fn read_anyhow(lines: &[&str], backtrace: usize, report: &mut Report) -> Option<usize> {
    lines_before(lines, backtrace, 1).find(|(_, line)| *line == "Stack backtrace:")?;
    let (start, line) =
        lines_before(lines, backtrace, 20).find(|(_, line)| line.starts_with("Error: "))?;
    report.error = Some(Error::new("Error", line.after(": ").and_then(Scan::some_text)));
    let listed = lines_from(lines, start, backtrace - 1 - start)
        .skip_while(|(_, line)| *line != "Caused by:")
        .skip(1);
    let messages = listed.filter_map(|(_, line)| {
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':').some_text()
    });
    report.causes = messages
        .map(|message| Exception {
            kind: "Error".into(),
            message: Some(message),
            frames: Vec::new(),
        })
        .collect();
    Some(start)
}

fn read_frames(lines: &[&str], start: usize) -> (Vec<Frame>, usize) {
    let mut frames: Vec<Frame> = Vec::new();
    let mut end = start;
    for (index, line) in lines_from(lines, start, usize::MAX) {
        let has_place = lines.get(index + 1).is_some_and(|next| next.trim().starts_with("at "));
        if index > start && line.starts_with("0: ") {
            break;
        } else if let (Some(place), Some(frame)) = (line.strip_prefix("at "), frames.last_mut()) {
            let place = frame_at(place);
            (frame.file, frame.line, frame.column) = (place.file, place.line, place.column);
        } else if let Some((_, symbol)) =
            line.split_once(": ").filter(|(number, _)| number.is_digits())
        {
            frames.push(frame(symbol.trim_start()));
        } else if has_place && line.contains("::") {
            frames.push(Frame { inlined: true, ..frame(line) });
        } else if !line.starts_with_any(&["[... omitted", "⋮"]) {
            break;
        }
        end = index + 1;
    }
    (frames, end)
}

/// `0x55d0 - shop::total::h0123456789abcdef`
fn frame(symbol: &str) -> Frame {
    let (address, name) =
        symbol.split_once(" - ").filter(|_| symbol.starts_with("0x")).unwrap_or(("", symbol));
    let name = name
        .rsplit_once("::h")
        .filter(|(_, hash)| hash.len() == 16 && hash.is_hex())
        .map_or(name, |(name, _)| name);
    // The newer mangling puts a hash after each crate: `std[e28293b1aa0f68bd]::io`.
    let is_hash = |text: &str| text.len() >= 12 && text.is_hex();
    let name: String = (name.split_inclusive(']'))
        .map(|part| {
            part.rsplit_once('[')
                .filter(|(_, hash)| is_hash(hash.trim_end_matches(']')))
                .map_or(part, |(head, _)| head)
        })
        .collect();
    Frame {
        function: name.some_text().filter(|name| name != "<unknown>"),
        address: Address::parse(address),
        ..Frame::default()
    }
}

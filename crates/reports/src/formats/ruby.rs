//! Ruby's uncaught exceptions in both orders, the logs of Rails and RSpec, and interpreter crashes.

use whodunit_case::{Error, Exception, Format, Frame, Report};

use super::{Parsed, TextFormat, chain_report, faulting, lines_before, lines_from};
use crate::scan::{self, Scan, frame_at};
use crate::signals;

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &[], contains: &[":in `", ":in '", ": [BUG] "], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    if lines[at].contains(": [BUG] ") {
        return interpreter_crash(lines, at);
    }
    let (_, message) = frame(lines[at])?;
    let (mut chain, mut start, mut end) = (Vec::new(), at, at);
    let is_reversed = lines[at].trim().before(": from ").is_digits();
    if is_reversed {
        let (mut callers, after) = read_frames(lines, at);
        let (mut exception, last) =
            read_raised(lines, after).unwrap_or((Exception::default(), after));
        callers.reverse();
        exception.frames.extend(callers);
        chain.push(exception);
        end = last;
    } else if message.is_none() {
        let mut logged = Exception::default();
        if let Some((index, kind, first)) = lines_before(lines, at, 12).find_map(|(index, line)| {
            logged_heading(line).map(|(kind, first)| (index, kind, first))
        }) {
            (start, logged.kind, logged.message) =
                (index, kind.to_owned(), scan::message(first, &lines[index + 1..at]));
        }
        (logged.frames, end) = read_frames(lines, at);
        (start < at || logged.frames.len() > 1).then_some(())?;
        chain.push(logged);
    } else {
        // A cause follows its exception directly, and was raised under the same outermost frame.
        while let Some((exception, after)) = read_raised(lines, end)
            .filter(|(next, _)| chain.last().is_none_or(|last| is_cause(last, next)))
        {
            chain.push(exception);
            end = after;
        }
    }
    let mut report = chain_report(Format::Ruby, Some(chain).filter(|chain| !chain.is_empty())?);
    report.cut_off = scan::ends_in_partial(lines, end, "from ");
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

fn is_cause(exception: &Exception, next: &Exception) -> bool {
    let outermost = |exception: &Exception| {
        exception.frames.last().map(|frame| (frame.file.clone(), frame.function.clone()))
    };
    outermost(exception) == outermost(next) && exception.frames != next.frames
}

/// ``from path:12:in `method'``, with the message that follows it on an exception's first line.
fn frame(line: &str) -> Option<(Frame, Option<&str>)> {
    let (place, rest) = line.trim().split_once(":in ")?;
    let place = place.after("from ").unwrap_or(place).trim_start_matches("# ");
    let (method, message) = rest.strip_prefix(['`', '\''])?.split_once('\'')?;
    let place = frame_at(place.rsplit(") ").next()?.rsplit(": ").next()?.trim_start_matches("#0 "));
    Some((Frame { function: method.some_text(), ..place }, message.strip_prefix(':')))
}

fn read_frames(lines: &[&str], start: usize) -> (Vec<Frame>, usize) {
    let (mut frames, mut end) = (Vec::new(), start);
    for (index, line) in lines_from(lines, start, usize::MAX) {
        match frame(line) {
            Some((frame, None)) => frames.push(frame),
            None if line.starts_with("... ") && line.contains("levels") => {}
            _ => break,
        }
        end = index + 1;
    }
    (frames, end)
}

/// `frame: message (Class)`, then any highlighted source, then the callers.
fn read_raised(lines: &[&str], at: usize) -> Option<(Exception, usize)> {
    let (mut top, first) = frame(lines.get(at)?)?;
    let first = first?;
    let mut below = lines_from(lines, at + 1, 20)
        .take_while(|(_, line)| !matches!(frame(line), Some((_, Some(_)))));
    let callers = below
        .find(|(_, line)| line.starts_with("from ") && frame(line).is_some())
        .map(|(index, _)| index);
    let caret = lines_from(lines, at + 3, 1)
        .find(|(_, line)| line.starts_with('^'))
        .map(|(index, _)| index);
    top.code = caret.and_then(|caret| lines[caret - 1].some_text());
    let text = scan::message(
        first,
        &lines[at + 1..callers.filter(|_| caret.is_none()).unwrap_or(at + 1)],
    )?;
    let classed =
        text.lines().find_map(|line| line.split_last_group().filter(|(_, class)| is_class(class)));
    let kind = classed.map_or("RuntimeError", |(_, class)| class);
    let message = text.replacen(&format!(" ({kind})"), "", 1).some_text();
    let (callers, end) =
        callers.map_or((Vec::new(), caret.unwrap_or(at) + 1), |first| read_frames(lines, first));
    Some((
        Exception {
            kind: kind.to_owned(),
            message,
            frames: std::iter::once(top).chain(callers).collect(),
        },
        end,
    ))
}

fn is_class(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, ':' | '_'))
}

/// Rails' `Class (message):`, logfmt's `error_class=Class error=message`, or `Class: message`.
fn logged_heading(line: &str) -> Option<(&str, &str)> {
    let mut offset = 0;
    line.split_inclusive(' ').take(32).find_map(|word| {
        offset += word.len();
        let (class, rest) = (word.trim_end_matches([' ', ':']), &line[offset..]);
        if let Some(class) = class.strip_prefix("error_class=") {
            return Some((class, rest.trim_start_matches("error=").trim_matches('"')));
        }
        let message =
            rest.strip_prefix('(').map_or(rest, |inner| inner.strip_suffix("):").unwrap_or(inner));
        let is_heading = word.trim_end().ends_with(':') || rest.starts_with(['(', '-']);
        (is_heading && is_class(class) && (class.contains("::") || scan::is_exception_name(class)))
            .then_some((class, message))
    })
}

/// `app.rb:3: [BUG] Segmentation fault at 0x0`
fn interpreter_crash(lines: &[&str], at: usize) -> Option<Parsed> {
    let message = lines[at].after("[BUG] ")?;
    let (heading, _) =
        lines_from(lines, at, 400).find(|(_, line)| line.starts_with("-- Ruby level backtrace"))?;
    let (mut frames, end) = read_frames(lines, heading + 1);
    frames.reverse();
    let kind = signals::by_description(message).unwrap_or("BUG");
    let error = Error {
        address: message.after(" at ").and_then(Scan::leading_hex),
        ..Error::new(kind, message.some_text())
    };
    Some(Parsed::new(
        Report {
            error: Some(error),
            threads: vec![faulting(None, frames)],
            ..Report::new(Format::Ruby)
        },
        at..end,
    ))
}

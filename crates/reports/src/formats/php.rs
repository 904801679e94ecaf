//! PHP's uncaught exceptions and fatal errors, Xdebug's stack, and the logs of Monolog and Laravel.
//!
//! PHP pairs each function with the place it was called from. A frame here pairs a function with
//! the place inside it, so every place moves down by one.

use whodunit_case::{Exception, Format, Frame};

use super::{Parsed, TextFormat, chain_report, lines_before, lines_from, next_written};
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["#0 "], contains: &["Fatal error: "], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    if !lines[at].trim().starts_with("#0 ") {
        return fatal_error(lines, at);
    }
    call(lines[at])?;
    let (start, first, mut end) = read_exception(lines, at);
    let mut chain = vec![first];
    // The engine prints the original cause first; Monolog prints it last.
    while let Some((index, line)) = next_written(lines, end)
        .filter(|(_, line)| line.starts_with_any(&["Next ", "[previous exception]"]))
    {
        let Some((first_call, _)) =
            lines_from(lines, index, 30).find(|(_, line)| line.starts_with("#0 "))
        else {
            break;
        };
        let exception;
        (_, exception, end) = read_exception(lines, first_call);
        chain.insert(if line.starts_with('N') { 0 } else { chain.len() }, exception);
    }
    let cut_off = lines[end - 1].trim().starts_with('#')
        && !lines[end - 1].contains("{main}")
        && scan::only_blanks_from(lines, end + 1);
    if lines.get(end).is_some_and(|line| line.trim().starts_with("thrown")) {
        // Laravel goes on to print the same exception again, inside JSON.
        let reach = if lines[end].contains("{\"") { 2000 } else { 0 };
        end = lines_from(lines, end, reach)
            .find(|(_, line)| line.starts_with("\"}"))
            .map_or(end, |(index, _)| index)
            + 1;
    }
    let mut report = chain_report(Format::Php, chain);
    report.cut_off = cut_off;
    Some(Parsed::new(report, start..past_echo(lines, start, end)).fragment_if_headless())
}

/// The command line prints an error twice: to its log, with `PHP` before it, and to its output.
fn past_echo(lines: &[&str], start: usize, end: usize) -> usize {
    let text = |line: &'_ str| line.after("Fatal error:").map(|text| text.trim().to_owned());
    match next_written(lines, end) {
        Some((index, line))
            if !line.contains("PHP ")
                && text(line).is_some()
                && text(line) == text(lines[start]) =>
        {
            index + end - start
        }
        _ => end,
    }
}

/// `#1 /app/Cart.php(12): Cart->total(Array)` gives a function and where it was called.
fn call(line: &str) -> Option<(String, Frame)> {
    let (number, rest) = line.trim().strip_prefix('#')?.split_once(' ')?;
    number.is_digits().then_some(())?;
    if rest.starts_with("{main}") {
        return Some(("{main}".into(), Frame::default()));
    }
    let (place, function) = match rest.strip_prefix("[internal function]: ") {
        Some(function) => (Frame::default(), function),
        None => {
            let (place, function) = rest.split_once("): ")?;
            let (file, line) = place.rsplit_once('(')?;
            (
                Frame {
                    file: file.replace("\\\\", "\\").some_text(),
                    line: Some(line.parse().ok()?),
                    ..Frame::default()
                },
                function,
            )
        }
    };
    Some((function.before("(").replace("\\\\", "\\"), place))
}

/// The exception whose calls start at `at`, between its first line and the index after its last.
fn read_exception(lines: &[&str], at: usize) -> (usize, Exception, usize) {
    let found = lines_before(lines, at, 30)
        .take_while(|(_, line)| call(line).is_none())
        .find_map(|(index, line)| Some((index, heading(line)?)));
    let (start, (kind, first)) = found.unwrap_or((at, ("", "")));
    let rest: Vec<&str> = lines_from(lines, start + 1, at.saturating_sub(start + 1))
        .map(|(_, line)| line)
        .filter(|line| !line.contains_any(&["Stack trace:", "[stacktrace]"]))
        .collect();
    let text =
        scan::message(first, &rest).unwrap_or_default().replace("\\\\", "\\").replace("\\\"", "\"");
    let (message, thrown_at) = split_place(&text);
    let calls: Vec<(String, Frame)> =
        lines_from(lines, at, usize::MAX).map_while(|(_, line)| call(line)).collect();
    let end = at + calls.len().max(1);
    (
        start,
        Exception { kind: kind.replace("\\\\", "\\"), message, frames: frames(thrown_at, calls) },
        end,
    )
}

fn frames(mut place: Frame, calls: Vec<(String, Frame)>) -> Vec<Frame> {
    let mut frames = Vec::new();
    for (function, called_at) in calls {
        frames.push(Frame { function: Some(function), ..std::mem::replace(&mut place, called_at) });
    }
    frames.extend(Some(place).filter(|place| place.file.is_some()));
    frames
}

fn heading(line: &str) -> Option<(&str, &str)> {
    if let Some((class, rest)) =
        line.after("[object] (").and_then(|rest| rest.split_once("(code: "))
    {
        return Some((class, rest.after("): ")?));
    }
    if let Some((class, rest)) = line.after("xception '").and_then(|rest| rest.split_once('\'')) {
        return Some((class, rest.trim_start_matches(" with message")));
    }
    let led = line.after("Uncaught ").or(line.strip_prefix("Next "));
    let mut candidates =
        led.into_iter().chain(std::iter::successors(Some(line), |rest| rest.after(" ")).take(32));
    candidates.find_map(|text| {
        let class = text.first_word().trim_end_matches(':');
        let is_class = led.is_some()
            || text[class.len()..].starts_with(':')
                && (class.contains('\\') || scan::is_exception_name(class));
        (is_class && text.starts_with(class))
            .then(|| (class, text[class.len()..].trim_start_matches(':')))
    })
}

/// `message in /app/Cart.php:12`, `message at /app/Cart.php:12)` or `message in /app/Cart.php on line 12`.
fn split_place(text: &str) -> (Option<String>, Frame) {
    let padded = format!(" {text}");
    let last = [" in ", " at "].iter().filter_map(|word| padded.rfind(word)).max();
    let place =
        last.map(|at| frame_at(&padded[at + 4..].trim_end_matches(')').replace(" on line ", ":")));
    match (last, place) {
        (Some(at), Some(place)) if place.line.is_some() => (padded[..at].some_text(), place),
        _ => (text.some_text(), Frame::default()),
    }
}

/// An error that is no exception has a place, and a stack only under Xdebug.
fn fatal_error(lines: &[&str], at: usize) -> Option<Parsed> {
    let text = lines[at].after("Fatal error:")?.trim();
    let (message, place) = split_place(text);
    (place.line.is_some() && text.contains(" on line ") && !text.starts_with("Uncaught"))
        .then_some(())?;
    let xdebug = |line: &str| {
        let (_, rest) = line
            .after("PHP ")?
            .trim_start()
            .split_once(". ")
            .filter(|(number, _)| number.is_digits())?;
        Some((rest.before("(").to_owned(), frame_at(rest.rsplit_once(") ")?.1)))
    };
    let mut calls: Vec<_> =
        lines_from(lines, at + 2, usize::MAX).map_while(|(_, line)| xdebug(line)).collect();
    calls.reverse();
    let end = at + 1 + calls.len() + usize::from(!calls.is_empty());
    let mut frames = frames(place, calls);
    frames.retain(|frame| frame.function.is_some() || frame.line.is_some());
    let error = Exception { kind: "Fatal error".into(), message, frames };
    Some(Parsed::new(chain_report(Format::Php, [error]), at..past_echo(lines, at, end)))
}

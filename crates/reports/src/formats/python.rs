//! Python tracebacks: chains, exception groups, and the layouts of IPython and Rich.

use whodunit_case::{Exception, Format, Frame, StackRole};

use super::{
    Parsed, TextFormat, chain_report, lines_before, lines_from, next_written, related_exception,
};
use crate::notes;
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["File \"", "File ~", "File /", "Cell In"], contains: &[HEADER], parse };

const HEADER: &str = "Traceback (most recent call last)";
const FROM: &str = "The above exception was the direct cause";
pub(super) const DURING: &str = "During handling of the above exception";
/// Lines of source and of variables that may stand between two frames.
const LONGEST_GAP: usize = 80;

pub(super) fn is_connector(line: &str) -> bool {
    line.starts_with_any(&[FROM, DURING])
}

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let has_header = lines[at].contains(HEADER);
    if !has_header {
        frame(lines[at].trim())?;
    }
    let (mut chain, mut members, mut start) = (Vec::new(), Vec::new(), at);
    let mut is_implicit = false;
    // A cause that was never raised has no traceback of its own.
    let mut above = lines_before(lines, at, 6).filter(|(_, line)| !line.is_empty());
    if let (Some((_, connector)), Some((index, line))) = (above.next(), above.next())
        && let Some((kind, message)) = heading(line).filter(|_| is_connector(connector))
    {
        chain.push(Exception {
            kind: kind.to_owned(),
            message: message.some_text(),
            frames: Vec::new(),
        });
        start = index;
    }
    let mut end = at;
    loop {
        let (exception, after) = read_traceback(lines, end);
        chain.push(exception);
        end = read_members(lines, after, &mut members);
        match next_written(lines, end).filter(|(_, line)| is_connector(line)) {
            Some((index, connector)) => {
                is_implicit |= connector.starts_with(DURING);
                end = index + 1;
            }
            None => break,
        }
    }
    if chain.iter().all(|exception| exception.frames.is_empty()) && chain.last()?.kind.is_empty() {
        return None;
    }
    let is_unfinished = chain.last()?.kind.is_empty();
    let mut report = chain_report(
        Format::Python,
        chain.into_iter().rev().filter(|link| !link.kind.is_empty() || !link.frames.is_empty()),
    );
    report.related = members
        .into_iter()
        .map(|member| related_exception(StackRole::GroupMember, member))
        .collect();
    report.cut_off = is_unfinished;
    if is_implicit {
        report.add_note(notes::IMPLICIT_CHAIN, DURING);
    }
    let announced = lines_before(lines, at, 2)
        .find_map(|(_, line)| line.strip_prefix("Exception in thread ")?.strip_suffix(':'));
    report.threads[0].name = announced.and_then(Scan::some_text);
    Some(Parsed::new(report, start..end).handled_if(is_unfinished && !has_header))
}

/// A line without the bar that a group or Rich's box draws before it.
fn unboxed(line: &str) -> &str {
    let trimmed = line.trim_start();
    let boxed =
        trimmed.strip_prefix('│').and_then(|inner| inner.strip_suffix('│')).map(str::trim_end);
    boxed.or(trimmed.strip_prefix('|')).unwrap_or(line)
}

/// Reads one traceback up to its exception, and returns the index after it.
fn read_traceback(lines: &[&str], start: usize) -> (Exception, usize) {
    let mut frames: Vec<Frame> = Vec::new();
    let (mut last_frame, mut frame_indent, mut end) = (start, usize::MAX, start);
    for (index, raw) in lines.iter().enumerate().skip(start) {
        let line = unboxed(raw);
        let text = line.trim();
        if index > last_frame + if frames.is_empty() { 6 } else { LONGEST_GAP }
            || text.contains(HEADER) && !frames.is_empty()
        {
            break;
        }
        let awaits_code = frames.last().is_some_and(|frame| frame.code.is_none());
        if let Some(kind) = text.strip_prefix("Exception Type: ") {
            // Django's debug page.
            let value =
                lines.get(index + 1).and_then(|line| line.trim().strip_prefix("Exception Value:"));
            frames.reverse();
            let exception = Exception {
                kind: kind.first_word().to_owned(),
                message: value.and_then(Scan::some_text),
                frames,
            };
            return (exception, index + 1 + usize::from(value.is_some()));
        }
        if let Some(frame) = frame(text) {
            frames.push(frame);
            // Rich prints the exception below its box.
            let indent = if raw.ends_with('│') { raw.indent() } else { line.indent() };
            (last_frame, frame_indent, end) = (index, indent, index + 1);
        } else if let (Some((number, code)), Some(frame)) = (marked_line(text), frames.last_mut()) {
            (frame.line, frame.code, end) = (Some(number), code.some_text(), index + 1);
        } else if let (Some(count), Some(frame)) =
            (text.strip_prefix("[Previous line repeated "), frames.last_mut())
        {
            frame.repeats = count.leading_number().unwrap_or(0);
        } else if let Some((kind, first)) = heading(text).filter(|(kind, _)| {
            // Where indentation is lost, only its name tells an exception from a line of code.
            let could_be_code =
                awaits_code && index == last_frame + 1 && line.indent() >= frame_indent;
            line.indent() <= frame_indent
                && (!could_be_code || scan::is_exception_name(kind) || text.contains(": "))
        }) {
            let end = message_end(lines, index, first);
            let rest: Vec<&str> = lines[index + 1..end].iter().map(|line| unboxed(line)).collect();
            frames.reverse();
            return (
                Exception { kind: kind.to_owned(), message: scan::message(first, &rest), frames },
                end,
            );
        } else if let Some(frame) =
            frames.last_mut().filter(|_| awaits_code && index <= last_frame + 2 && !text.is_empty())
        {
            if !text.first_word().is_digits() {
                frame.code = text.some_text();
            }
            end = index + 1;
        }
    }
    frames.reverse();
    (Exception { frames, ..Exception::default() }, end)
}

/// A message goes on over lines that are indented, or that a chained exception follows.
fn message_end(lines: &[&str], at: usize, first: &str) -> usize {
    let below = lines_from(lines, at + 1, 30)
        .take_while(|(_, line)| !line.contains(HEADER) && !line.starts_with("+-"));
    if let Some((connector, _)) = below.clone().find(|(_, line)| is_connector(unboxed(line).trim()))
    {
        return connector;
    }
    let is_open = first.is_blank() && lines[at].ends_with(':') || first.ends_with(':');
    let goes_on = |(index, line): &(usize, &str)| {
        !line.is_empty()
            && frame(line).is_none()
            && (is_open || lines[*index].indent() > lines[at].indent())
    };
    at + 1 + below.take_while(goes_on).count()
}

/// The members of a group, those of nested groups included.
fn read_members(lines: &[&str], start: usize, members: &mut Vec<Exception>) -> usize {
    if !lines.get(start).is_some_and(|line| line.trim().starts_with("+-+")) {
        return start;
    }
    let end = start
        + lines_from(lines, start, usize::MAX)
            .take_while(|(_, line)| line.starts_with(['|', '+']))
            .count();
    for member in lines[start..end]
        .split(|line| line.trim().starts_with("+-") || is_connector(unboxed(line).trim()))
    {
        members.extend(Some(read_traceback(member, 0).0).filter(|member| !member.kind.is_empty()));
    }
    end
}

/// `package.SomeError: message`
pub(super) fn heading(line: &str) -> Option<(&str, &str)> {
    let (kind, message) = line.split_once(':').unwrap_or((line, ""));
    let is_name =
        kind.replace("<locals>", "").chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    let class = kind.rsplit('.').next()?.trim_start_matches('_');
    let is_class = class.starts_with(char::is_uppercase) && class.contains(char::is_lowercase)
        || class.ends_with("rror")
        || class == "timeout"
        || kind.contains('.') && class.starts_with(char::is_uppercase);
    (is_name
        && is_class
        && !kind.starts_with(|c: char| c.is_ascii_digit())
        && (message.is_empty() || message.starts_with(' ')))
    .then_some((kind, message))
}

/// IPython's `----> 12 code`, and Rich's `❱ 12 code`.
fn marked_line(line: &str) -> Option<(u32, &str)> {
    let rest = line
        .strip_prefix('❱')
        .or_else(|| line.strip_prefix('-')?.trim_start_matches('-').strip_prefix('>'))?;
    let rest = rest.trim_start();
    Some((
        rest.leading_number()?,
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == '│'),
    ))
}

pub(super) fn frame(line: &str) -> Option<Frame> {
    let function = |text: &str| text.before("(").some_text();
    let line = line.strip_prefix("> ").unwrap_or(line);
    if let Some((file, rest)) =
        line.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line "))
    {
        let function = rest.after(" in ").and_then(Scan::some_text);
        return Some(Frame {
            function,
            file: file.some_text(),
            line: rest.leading_number(),
            ..Frame::default()
        });
    }
    if line.starts_with_any(&["Cell In", "Input In"]) {
        let function = line
            .after(", in ")
            .filter(|name| !name.starts_with("<cell"))
            .and_then(function)
            .or(Some("<module>".into()));
        let number = line.after(", line ").and_then(Scan::leading_number);
        return Some(Frame {
            function,
            file: line.before(",").some_text(),
            line: number,
            ..Frame::default()
        });
    }
    if let Some(rest) = line.strip_prefix("File ") {
        let place = frame_at(rest.before(", in "));
        return place
            .line
            .map(|_| Frame { function: rest.after(", in ").and_then(function), ..place });
    }
    let (place, name) = line.split_once(" in ")?;
    let place = frame_at(place);
    let file = place.file.as_deref()?;
    let is_source =
        [".py", ".pyx", ".pyc", ".pxi", ".pxd"].iter().any(|ending| file.ends_with(ending))
            || file.starts_with('<') && file.ends_with('>');
    (is_source && (name.ends_with([')', '>']) || place.line.is_some()))
        .then(|| Frame { function: function(name), ..place })
}

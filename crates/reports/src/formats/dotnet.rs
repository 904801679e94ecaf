//! .NET, Mono and Unity exceptions.
//!
//! The headings of a chain come first, outermost first; the stacks follow, innermost first.

use whodunit_case::{Exception, Format, Frame, StackRole};

use super::{Parsed, TextFormat, chain_report, lines_before, lines_from, related_exception};
use crate::scan::{self, Scan, frame_at};

/// "at" in the languages that the runtime is translated to.
const AT: &[&str] = &[
    "at ", "bei ", "à ", "en ", "em ", "in ", "в ", "在 ", "於 ", "場所 ", "위치: ", "w ", "v ",
    "konum: ",
];
pub(super) const FORMAT: TextFormat = TextFormat { starts: AT, contains: &[") (at "], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    frame(lines[at])?;
    let above = lines_before(lines, at, 60).take_while(|(_, line)| frame(line).is_none());
    let top = above
        .filter(|(_, line)| !line.starts_with("--->"))
        .find(|(_, line)| heading(line).is_some());
    let start = top.map_or(at, |(index, _)| index);
    let headings = scan::message("", &lines[start..at]).unwrap_or_default();
    let mut chain: Vec<Exception> = headings.split("--->").filter_map(exception).collect();
    if chain.is_empty() {
        frame(lines.get(at + 1)?)?;
        chain.push(Exception::default());
    }
    let mut owner = chain.len() - 1;
    let mut members: Vec<Exception> = Vec::new();
    let mut end = at;
    for (index, line) in lines_from(lines, at, usize::MAX) {
        if let Some(frame) = frame(line.trim_end_matches("<---")) {
            members.last_mut().unwrap_or(&mut chain[owner]).frames.push(frame);
        } else if let Some(member) =
            line.strip_prefix("---> (").and_then(|rest| exception(rest.after(") ")?))
        {
            members.push(member);
        } else if let Some(outer) = line.strip_prefix("Rethrow as ").and_then(exception) {
            chain.insert(0, outer);
            owner = 0;
        } else if line.starts_with("--- ") && !is_async_boundary(line) {
            owner = owner.saturating_sub(1);
        } else if line.is_empty() && index == end {
            continue;
        } else if !line.starts_with("---") && line != "<---" {
            break;
        }
        end = index + 1;
    }
    // A stack overflow prints its cycle once, between two rules.
    if let Some(count) = lines_before(lines, at, 2)
        .find_map(|(_, line)| line.strip_prefix("Repeat")?.after(" ")?.leading_number())
    {
        let length =
            lines_from(lines, at, usize::MAX).take_while(|(_, line)| frame(line).is_some()).count();
        chain[0].frames.iter_mut().take(length).for_each(|frame| frame.repeats = count);
    }
    let is_unfinished = owner > 0;
    let mut report = chain_report(Format::Dotnet, chain);
    report.related = members
        .into_iter()
        .map(|member| related_exception(StackRole::GroupMember, member))
        .collect();
    report.cut_off = is_unfinished && scan::only_blanks_from(lines, end)
        || scan::ends_in_partial(lines, end, "at ");
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

/// `--- End of stack trace from previous location ---`, unlike the end of an inner exception.
fn is_async_boundary(line: &str) -> bool {
    line.contains_any(&[
        "previous location",
        "vorhergehenden",
        "précédent",
        "anterior",
        "上一位置",
        "上一个位置",
        "直前の場所",
        "предыдущего",
    ])
}

fn heading(text: &str) -> Option<(&str, &str)> {
    if text.starts_with("Stack overflow.") || text.contains("due to StackOverflowException") {
        return Some(("System.StackOverflowException", "Stack overflow."));
    }
    if let Some(message) = text.strip_prefix("Process terminated.") {
        return Some(("FailFast", message));
    }
    let mut offset = 0;
    text.split_inclusive([' ', '\n', '\t']).take(64).find_map(|word| {
        offset += word.len();
        let name = word.trim_end().trim_end_matches(':');
        let is_type = name.before("`").ends_with("Exception") && name != "Exception"
            || name.contains('.') && name.ends_with("Error");
        // A code may follow the type: `SocketException (111): refused`.
        let rest = &text[offset..];
        is_type.then(|| {
            (name, if rest.starts_with('(') { rest.after("): ").unwrap_or(rest) } else { rest })
        })
    })
}

fn exception(text: &str) -> Option<Exception> {
    let (kind, message) = heading(text.trim())?;
    let message = message.before("\n   --- ");
    Some(Exception { kind: kind.to_owned(), message: message.some_text(), frames: Vec::new() })
}

fn frame(line: &str) -> Option<Frame> {
    let line = line.trim().before("  //").trim_end();
    let led = AT.iter().find_map(|lead| line.strip_prefix(lead));
    let (call, place) = match line.rsplit_once(" (at ") {
        Some((call, place)) => (call, frame_at(place.strip_suffix(')')?)),
        None => split_place(led?),
    };
    let call = call.before(" [0x").before(" <0x").trim_end();
    let name = call.split_last_group().map_or(call, |(name, _)| name).trim_end();
    // Prose also starts with "at"; a method has a dotted name, or a return type and parameters.
    let is_method = call.ends_with(')')
        && !call.starts_with("0x")
        && (name.contains('.') || !call.contains(" ("))
        || call.contains(")+") && call.contains('.')
        || call.contains("=>{}");
    (is_method
        && (!name.contains(' ')
            || line.starts_with("at ") && !call[name.len()..].starts_with(' ')
            || line.contains("(wrapper")))
    .then(|| Frame { function: name.some_text(), ..place })
}

/// `call in path:line 12` in any language, or Mono's `call in path:12`.
fn split_place(text: &str) -> (&str, Frame) {
    let located = || {
        let (head, number) = text.trim_end_matches('.').rsplit_once(':')?;
        let line = number.rsplit(' ').next()?.parse::<u32>().ok()?;
        let (call, file) = [" in ", " dans ", " en ", " na ", " в ", " 位置 ", " 場所 ", " 於 "]
            .iter()
            .find_map(|word| {
                let at = head
                    .match_indices(word)
                    .find(|(at, _)| head[..*at].ends_with([')', ']', '>', '}']))?
                    .0;
                Some((&head[..at], &head[at + word.len()..]))
            })?;
        let is_known = !file.starts_with('<');
        Some((
            call,
            Frame {
                file: file.some_text().filter(|_| is_known),
                line: Some(line).filter(|&line| line > 0),
                ..Frame::default()
            },
        ))
    };
    located().unwrap_or((text, Frame::default()))
}

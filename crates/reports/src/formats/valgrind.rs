//! One error of Valgrind's Memcheck, Helgrind or DRD.

use whodunit_case::{Address, Error, Format, Frame, Report, StackRole};

use super::{Parsed, TextFormat, faulting, lines_before, lines_from, related};
use crate::scan::{self, Scan, frame_at};
use crate::{notes, signals};

pub(super) const FORMAT: TextFormat = TextFormat { starts: &[], contains: &["at 0x"], parse };

/// A line without its `==pid==`.
fn text(line: &str) -> &str {
    let line = line.trim();
    line.strip_prefix("==").and_then(|rest| rest.after("==")).unwrap_or(line).trim_start()
}

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    frame(lines[at]).filter(|_| text(lines[at]).starts_with("at "))?;
    let is_own = |line: &str| line.starts_with("==") == lines[at].trim().starts_with("==");
    let above = lines_before(lines, at, 4)
        .take_while(|(_, line)| is_own(line) && !text(line).is_empty() && frame(line).is_none());
    let mut heading: Vec<(usize, &str)> = above
        .map(|(index, line)| (index, text(line)))
        .filter(|(_, line)| !line.starts_with("---"))
        .collect();
    let name = heading
        .pop_if(|(_, line)| line.starts_with("Thread ") && !line.contains('#'))
        .and_then(|(_, line)| line.trim_end_matches(':').some_text());
    heading.reverse();
    let (start, first) = *heading.first()?;
    if first.contains_any(&["was created", "root thread", "first observed", "still reachable"]) {
        return None;
    }
    let message = heading.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n");
    let mut error = Error::new(kind(first), message.some_text());
    error.address = ["at address ", " at "]
        .iter()
        .find_map(|lead| message.after(lead).filter(|rest| rest.starts_with("0x"))?.leading_hex());
    let mut report = Report::new(Format::Valgrind);
    report.process.pid = lines[at].between("==", "==").and_then(Scan::leading_number);
    let (frames, mut end) = scan::frames_from(lines, at, frame);
    report.threads.push(faulting(name, frames));
    while let Some((index, line)) = lines_from(lines, end, 2).find(|(index, line)| {
        !text(line).is_empty() && is_detail(text(line), *index == end && is_own(line))
    }) {
        let title = text(line);
        let first_frame = index
            + 1
            + usize::from(
                lines.get(index + 1).is_some_and(|line| text(line).starts_with("Locks held")),
            );
        let (frames, after) = scan::frames_from(lines, first_frame, frame);
        if let Some(address) = title.strip_prefix("Address ") {
            error.address = address.leading_hex();
            report.add_note(notes::LOCATION, title);
        }
        if !frames.is_empty() {
            report.related.push(related(role(title), title, frames));
        }
        end = after;
    }
    // A fatal signal and a leak often only follow from an earlier error.
    let is_sequel = first.starts_with("Process terminating") || first.contains(" lost in ");
    report.error = Some(error);
    Some(Parsed::new(report, start..end).handled_if(is_sequel))
}

fn is_detail(line: &str, is_adjacent: bool) -> bool {
    line.starts_with("This conflicts with")
        || is_adjacent
            && line.starts_with_any(&[
                "Address ",
                "Block was",
                "Uninitialised value was",
                "Location ",
                "in frame",
            ])
}

fn kind(heading: &str) -> &str {
    match heading {
        _ if heading.starts_with("Process terminating") => {
            signals::name_in(heading).unwrap_or("signal")
        }
        _ if heading.contains(" lost in ") => "memory leak",
        _ if heading.starts_with("Possible data race") => "Possible data race",
        _ => heading.before(" of size").before("()").before(" in ").before(" at "),
    }
}

fn role(title: &str) -> StackRole {
    match title {
        _ if title.ends_with("free'd") => StackRole::Freed,
        _ if title.contains("alloc") => StackRole::Allocated,
        _ if title.contains("conflicts") => StackRole::Conflicting,
        _ => StackRole::Other,
    }
}

/// `by 0x10A924: total (cart.c:36)` or `at 0x484988F: free (in /usr/lib/libc.so)`
fn frame(line: &str) -> Option<Frame> {
    let line = text(line);
    let (address, rest) =
        line.strip_prefix("at 0x").or(line.strip_prefix("by 0x"))?.split_once(": ")?;
    let (function, place) =
        rest.split_last_group().filter(|(head, _)| head.ends_with(' ')).unwrap_or((rest, ""));
    let place = match place.strip_prefix("in ") {
        Some(module) => Frame { module: module.some_text(), ..Frame::default() },
        None => frame_at(place),
    };
    Some(Frame {
        function: function.some_text().filter(|name| name != "???"),
        address: Some(Address::parse(address)?),
        ..place
    })
}

//! What Python's `faulthandler` prints on a fatal signal or a timeout.

use whodunit_case::{Error, Format, Report, Thread};

use super::{Parsed, TextFormat, lines_before, next_written, python};
use crate::scan::{self, Scan};
use crate::signals;

pub(super) const FORMAT: TextFormat = TextFormat { starts: &[], contains: &[HEADING], parse };

const HEADING: &str = "(most recent call first)";

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let mut report = Report::new(Format::Python);
    let mut end = at;
    while let Some((index, heading)) =
        next_written(lines, end).filter(|(_, line)| line.contains(HEADING))
    {
        let skipped = usize::from(lines.get(index + 1).is_some_and(|line| {
            line.trim().starts_with_any(&["Garbage-collecting", "<no Python"])
        }));
        let (frames, after) =
            scan::frames_from(lines, index + 1 + skipped, |line| python::frame(line.trim()));
        let name = heading.between("[", "]").unwrap_or(heading.before(" (most")).some_text();
        report.threads.push(Thread {
            name,
            faulting: !heading.starts_with("Thread"),
            frames,
            ..Thread::default()
        });
        end = after;
    }
    // The main thread is printed last.
    if report.faulting_thread().is_none() {
        report.threads.last_mut()?.faulting = true;
    }
    let mut start = at;
    for (index, line) in lines_before(lines, at, 5) {
        if let Some(message) = line.after("Fatal Python error: ") {
            let kind = signals::by_description(message).unwrap_or("Fatal Python error");
            report.error = Some(Error::new(kind, Some(format!("Fatal Python error: {message}"))));
        } else if let Some(message) = line.after("Windows fatal exception: ") {
            let kind = format!("EXCEPTION_{}", message.to_ascii_uppercase().replace(' ', "_"));
            report.error = Some(Error::new(kind, message.some_text()));
        } else if let Some(time) = line.between("Timeout (", ")!") {
            report.error = Some(Error::new("Hang", Some(format!("Timeout ({time})"))));
        } else {
            continue;
        }
        start = index;
        break;
    }
    Some(Parsed::new(report, start..end))
}

//! A report of Go's race detector.

use whodunit_case::{Error, Format, Report, StackRole};

use super::{Parsed, TextFormat, faulting, go, next_written, related};
use crate::scan::Scan;

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["WARNING: DATA RACE"], contains: &[], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let mut report = Report::new(Format::Go);
    let mut end = at + 1;
    while let Some((index, heading)) =
        next_written(lines, end).filter(|(_, line)| line.ends_with(':'))
    {
        let (frames, after) = go::read_frames(lines, index + 1);
        if report.error.is_none() {
            let address = heading.after(" at ").and_then(Scan::leading_hex);
            report.error = Some(Error {
                address,
                ..Error::new("DATA RACE", heading.trim_end_matches(':').some_text())
            });
            report.threads.push(faulting(heading.between(" by ", ":").map(str::to_owned), frames));
        } else {
            let role = if heading.starts_with("Previous") {
                StackRole::Conflicting
            } else {
                StackRole::Spawned
            };
            report.related.push(related(role, heading, frames));
        }
        end = after;
    }
    report.cut_off = report.related.is_empty();
    report.error.is_some().then(|| Parsed::new(report, at..end))
}

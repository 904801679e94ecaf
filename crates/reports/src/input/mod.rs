//! From bytes to the distinct reports in them.

mod archive;
mod collect;
mod context;
mod windows;

use std::io::Read;

use whodunit_case::{Fingerprint, Report};

use self::collect::Collector;
use crate::{Knowledge, ReadError};

/// One distinct crash of an input.
#[derive(Debug)]
pub struct Found {
    /// Its first occurrence.
    pub report: Report,
    pub fingerprint: Fingerprint,
    pub count: u64,
    /// The input's own bytes for this report and the log before it, unredacted.
    pub excerpt: Vec<u8>,
    /// The file within an archive.
    pub member: Option<String>,
    /// The line that it starts on, from 1.
    pub line: u64,
}

/// Every distinct report in `input`. Text with no known trace gives one report of format `text`.
/// Memory stays bounded however long a log is.
pub fn read(mut input: impl Read, knowledge: &Knowledge) -> Result<Vec<Found>, ReadError> {
    let mut collector = Collector::new(knowledge);
    archive::open(&mut input, &mut collector)?;
    collector.finish()
}

/// The traces in a piece of text, such as a failed test's output; none if it has none.
pub fn read_text(text: &str, knowledge: &Knowledge) -> Vec<Found> {
    let mut collector = Collector::new(knowledge);
    collector.scan(text, &windows::Window::whole());
    collector.into_traces()
}

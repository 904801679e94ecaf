//! Cuts a text of any length into overlapping windows of whole lines.
//!
//! A report that starts in the overlap is left to the next window, so only a report longer than
//! the overlap, in an input longer than a window, can be cut.

use std::io::{self, Read};

use super::collect::Collector;
use crate::{ReadError, limits};

const WINDOW_BYTES: usize = 24 << 20;
const WINDOW_LINES: usize = 400_000;
/// The overlap is this fraction of a window's lines.
const OVERLAP: usize = 8;

/// Where a window lies, in lines.
pub(super) struct Window {
    /// Lines of the input before this window.
    pub(super) offset: u64,
    /// Reports that start before this line were taken by the window before.
    pub(super) take_from: usize,
    /// Reports that start at this line or later are left to the next window.
    pub(super) take_until: usize,
    /// Whether the input broke off at the end of this window.
    pub(super) cut_off: bool,
}

impl Window {
    pub(super) fn whole() -> Self {
        Self { offset: 0, take_from: 0, take_until: usize::MAX, cut_off: false }
    }
}

/// Reads until `buffer` has grown by `most` or the input ends; true if it ended too early.
pub(super) fn fill(
    input: &mut dyn Read,
    buffer: &mut Vec<u8>,
    most: u64,
) -> Result<bool, ReadError> {
    match input.take(most).read_to_end(buffer) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(true),
        Err(error) => Err(error.into()),
        Ok(_) => Ok(false),
    }
}

pub(super) fn scan(
    mut input: impl Read,
    cut_off: bool,
    collector: &mut Collector,
) -> Result<(), ReadError> {
    let mut buffer = Vec::new();
    let mut window = Window { cut_off, ..Window::whole() };
    let mut at_end = false;
    let mut wanted = WINDOW_BYTES;
    loop {
        if !at_end && buffer.len() < wanted {
            let missing = wanted - buffer.len();
            window.cut_off |= fill(&mut input, &mut buffer, missing as u64)?;
            at_end = buffer.len() < wanted;
        }
        let ends: Vec<usize> = crate::unwrap::line_ends(&buffer).take(WINDOW_LINES).collect();
        if at_end && ends.len() < WINDOW_LINES {
            window.take_until = usize::MAX;
            collector.scan(&text_of(&buffer), &window);
            return Ok(());
        }
        if ends.len() <= window.take_from {
            let line_bytes = buffer.len() - ends.last().unwrap_or(&0);
            if line_bytes as u64 > limits::LINE_BYTES {
                return Err(ReadError::LineTooLong);
            }
            wanted = buffer.len() + WINDOW_BYTES / 2;
            continue;
        }
        window.take_until = (ends.len() - ends.len() / OVERLAP).max(window.take_from + 1);
        let text = text_of(&buffer[..ends[ends.len() - 1]]);
        let taken_until =
            collector.scan(&text, &Window { cut_off: false, ..window }).max(window.take_until);
        // The next window starts a little early, for the log before its first report.
        let context = limits::LOG_LINES.min(taken_until / OVERLAP);
        let dropped = taken_until.min(ends.len()) - context;
        buffer.drain(..ends[dropped - 1]);
        window.offset += dropped as u64;
        window.take_from = context;
        wanted = WINDOW_BYTES;
    }
}

fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

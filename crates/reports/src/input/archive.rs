//! Tells gzip, zip, protobuf and text apart by content, and opens each within the limits.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::collect::Collector;
use super::windows;
use crate::formats::tombstone_proto;
use crate::{ReadError, limits};

const SAMPLE_BYTES: u64 = 4096;

/// Bytes taken from the input, and bytes that came out of archives.
#[derive(Default)]
struct Meter {
    stored: Cell<u64>,
    expanded: Cell<u64>,
}

struct Metered<'a, R> {
    inner: R,
    meter: &'a Meter,
    expands: bool,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let Meter { stored, expanded } = self.meter;
        let count = if self.expands { expanded } else { stored };
        count.set(count.get() + length as u64);
        if count.get() > limits::INPUT_BYTES {
            return Err(io::Error::other(ReadError::TooLarge(limits::INPUT_BYTES)));
        }
        if expanded.get() > limits::FREE_EXPANSION_BYTES.max(stored.get() * limits::EXPANSION_RATIO)
        {
            return Err(io::Error::other(ReadError::ExpandsTooFar));
        }
        Ok(length)
    }
}

pub(super) fn open(input: &mut dyn Read, collector: &mut Collector) -> Result<(), ReadError> {
    let meter = Meter::default();
    open_layer(&mut Metered { inner: input, meter: &meter, expands: false }, &meter, 0, collector)
}

fn open_layer(
    input: &mut dyn Read,
    meter: &Meter,
    depth: usize,
    collector: &mut Collector,
) -> Result<(), ReadError> {
    let mut sample = Vec::new();
    let cut_off = windows::fill(input, &mut sample, SAMPLE_BYTES)?;
    if cut_off && sample.is_empty() {
        return Err(ReadError::Io(io::Error::other(
            "the archive is cut off before its first line",
        )));
    }
    let mut input = sample.as_slice().chain(input);
    let is_archive = sample.starts_with(b"\x1f\x8b") || sample.starts_with(b"PK\x03\x04");
    if is_archive && depth == limits::ARCHIVE_DEPTH {
        return Err(ReadError::NestedTooDeep);
    }
    match sample.as_slice() {
        [] => Err(ReadError::Empty),
        [0x1f, 0x8b, ..] => {
            let mut expanded = Metered { inner: MultiGzDecoder::new(input), meter, expands: true };
            open_layer(&mut expanded, meter, depth + 1, collector)
        }
        _ if is_archive => open_zip(in_memory(&mut input)?, meter, depth, collector),
        _ if tombstone_proto::could_be(&sample) => {
            let bytes = in_memory(&mut input)?;
            let report = tombstone_proto::parse(&bytes).ok_or(ReadError::Binary)?;
            collector.add(report, false, 1, || bytes);
            Ok(())
        }
        _ if is_text(&sample) => {
            let decoder =
                DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
            windows::scan(decoder, cut_off, collector)
        }
        _ => Err(ReadError::Binary),
    }
}

fn open_zip(
    bytes: Vec<u8>,
    meter: &Meter,
    depth: usize,
    collector: &mut Collector,
) -> Result<(), ReadError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    if archive.len() > limits::ARCHIVE_MEMBERS {
        return Err(ReadError::TooManyMembers);
    }
    if archive.decompressed_size().is_some_and(|size| size > u128::from(limits::INPUT_BYTES)) {
        return Err(ReadError::TooLarge(limits::INPUT_BYTES));
    }
    let mut read_any = false;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        collector.enter_member(String::from_utf8_lossy(member.name_raw()).into_owned());
        match open_layer(
            &mut Metered { inner: member, meter, expands: true },
            meter,
            depth + 1,
            collector,
        ) {
            Ok(()) => read_any = true,
            // A bug report also holds folders, screenshots and databases.
            Err(ReadError::Empty | ReadError::Binary | ReadError::NothingInArchive) => {}
            Err(error) => return Err(error),
        }
    }
    if read_any { Ok(()) } else { Err(ReadError::NothingInArchive) }
}

fn in_memory(input: &mut dyn Read) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    windows::fill(input, &mut bytes, limits::IN_MEMORY_BYTES + 1)?;
    if bytes.len() as u64 > limits::IN_MEMORY_BYTES {
        return Err(ReadError::TooLarge(limits::IN_MEMORY_BYTES));
    }
    Ok(bytes)
}

fn is_text(sample: &[u8]) -> bool {
    // A Sentry envelope starts as JSON and may go on with binary attachments.
    if encoding_rs::Encoding::for_bom(sample).is_some() || sample.starts_with(b"{\"") {
        return true;
    }
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31)).count();
    controls * 32 < sample.len()
}

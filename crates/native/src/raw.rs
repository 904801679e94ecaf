//! Mapped files, and little-endian reads that are checked against their ends.

use std::fs::File;
use std::io;
use std::path::Path;

use bytes::Bytes;

use crate::{Error, Result};

/// Maps a regular file. Paths come from dumps too, so a device or a pipe is never opened.
pub(crate) fn map(path: &Path) -> Result<Bytes> {
    let open = || match path.metadata()?.is_file() {
        true => map_file(&File::open(path)?),
        false => Err(io::Error::other("it is not a regular file")),
    };
    open().map_err(Error::reading(path))
}

pub(crate) fn map_file(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is read-only, and dumps and symbol files are not rewritten while in use.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file) }?))
}

/// As much of the range as the data holds.
pub(crate) fn clamped(data: &Bytes, offset: u64, size: u64) -> Bytes {
    let end = offset.saturating_add(size).min(data.len() as u64);
    data.slice(offset.min(end) as usize..end as usize)
}

pub(crate) trait Fields {
    fn uint_at(&self, offset: usize, size: usize) -> Option<u64>;

    /// The text up to the first NUL.
    fn text_at(&self, offset: usize, most: usize) -> Option<String>;

    fn u16_at(&self, offset: usize) -> Option<u16> {
        self.uint_at(offset, 2).map(|value| value as u16)
    }

    fn u32_at(&self, offset: usize) -> Option<u32> {
        self.uint_at(offset, 4).map(|value| value as u32)
    }

    fn u64_at(&self, offset: usize) -> Option<u64> {
        self.uint_at(offset, 8)
    }
}

impl Fields for [u8] {
    #[inline]
    fn uint_at(&self, offset: usize, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        bytes.get_mut(..size)?.copy_from_slice(self.get(offset..offset.checked_add(size)?)?);
        Some(u64::from_le_bytes(bytes))
    }

    fn text_at(&self, offset: usize, most: usize) -> Option<String> {
        let rest = self.get(offset..)?;
        let rest = &rest[..rest.len().min(most)];
        let end = memchr::memchr(0, rest).unwrap_or(rest.len());
        // Checking valid text is several times faster than converting it.
        let text = &rest[..end];
        Some(str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text).into(), Into::into))
    }
}

pub(crate) fn is_zero(bytes: &[u8]) -> bool {
    // Without an early exit this is vectorised.
    bytes.iter().fold(0, |any, byte| any | byte) == 0
}

pub(crate) fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\t' | b'\r')
}

/// Whether this is something a person wrote, rather than bytes that happen to decode.
pub(crate) fn is_readable(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|c| c != '\u{fffd}' && (!c.is_control() || c.is_ascii_whitespace()))
}

/// The characters that a would-be pointer spells, if it is really text.
pub(crate) fn spelled(value: u64) -> Option<String> {
    let text = value.to_le_bytes().text_at(0, 8)?;
    let whole = text.len() == 8 - value.leading_zeros() as usize / 8;
    // One in some hundreds of real six-byte addresses is printable; they start with U, V or 0x7f.
    let is_address = matches!(value >> 40, 0x55 | 0x56 | 0x7e);
    (whole && text.len() >= 4 && !is_address && text.bytes().all(is_printable)).then_some(text)
}

/// The last component of a path, on any platform.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\', '!']).next().unwrap_or(path)
}

/// The entry whose start is the last one at or before `address`, in a list sorted by start.
pub(crate) fn last_at_or_before<T>(
    sorted: &[T],
    address: u64,
    start: impl Fn(&T) -> u64,
) -> Option<&T> {
    sorted[..sorted.partition_point(|entry| start(entry) <= address)].last()
}

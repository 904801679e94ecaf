//! The one file format of the index: numbered sections, written once and checked as they are read.
//!
//! ```text
//! sections… | end of each section: u64 × 8 | CRC-32 of each block of all that | its length: u64 | MAGIC
//! ```
//!
//! A read checks only the blocks that it touches, so a query pays nothing for a large file, and a
//! torn write needs no `fsync` to be noticed. A file gets its name only once it is complete.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use tempfile::NamedTempFile;

use super::folder;
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"whoidx01";
const BLOCK: usize = 4096;
const MAX_SECTIONS: usize = 8;
const TABLE_BYTES: usize = MAX_SECTIONS * 8;
/// Few files are this large, so their descriptors cannot run out.
const LARGE_FILE_BYTES: usize = 64 << 20;
const WRITE_BUFFER: usize = 256 * BLOCK;

pub(super) struct Sealed {
    path: PathBuf,
    map: Mmap,
    /// Kept open if it is large, for [`Self::scattered_part`].
    large: Option<File>,
    checked_length: usize,
    ends: [usize; MAX_SECTIONS],
}

impl Sealed {
    /// A file that is absent counts as damaged: either way it must be made again.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let damaged = || Error::DamagedIndex(path.to_owned());
        let file = File::open(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => damaged(),
            _ => Error::io(path)(error),
        })?;
        folder::mark_used(&file);
        // SAFETY: files of the index are replaced and unlinked, but never changed in place.
        let map = unsafe { Mmap::map(&file) }.map_err(Error::io(path))?;
        let (rest, length) =
            map.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk).ok_or_else(damaged)?;
        let checked_length = u64::from_le_bytes(*length) as usize;
        if checked_length < TABLE_BYTES
            || rest.len().checked_sub(checked_length) != Some(checked_length.div_ceil(BLOCK) * 4)
        {
            return Err(damaged());
        }
        let large = (map.len() >= LARGE_FILE_BYTES).then_some(file);
        let mut sealed =
            Self { path: path.to_owned(), map, large, checked_length, ends: [0; MAX_SECTIONS] };
        let table = sealed.checked(checked_length - TABLE_BYTES..checked_length)?.as_chunks().0;
        sealed.ends = std::array::from_fn(|section| u64::from_le_bytes(table[section]) as usize);
        Ok(sealed)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn size(&self) -> usize {
        self.map.len()
    }

    pub(super) fn damaged(&self) -> Error {
        Error::DamagedIndex(self.path.clone())
    }

    pub(super) fn length(&self, section: usize) -> usize {
        self.span(section).len()
    }

    pub(super) fn section(&self, section: usize) -> Result<&[u8]> {
        self.checked(self.span(section))
    }

    /// For a section that [`Self::section`] has already passed.
    pub(super) fn section_again(&self, section: usize) -> &[u8] {
        &self.map[self.span(section)]
    }

    pub(super) fn part(&self, section: usize, range: Range<usize>) -> Result<&[u8]> {
        self.checked(self.within(section, range)?)
    }

    /// As [`Self::part`], for one of a few reads far apart. Each page fault maps sixteen pages,
    /// which takes several times as long as copying the wanted ones.
    pub(super) fn scattered_part(&self, section: usize, range: Range<usize>) -> Result<Part<'_>> {
        let range = self.within(section, range)?;
        let Some(file) = &self.large else {
            return Ok(Part { bytes: self.checked(range)?.into(), start: 0 });
        };
        let blocks = self.blocks_around(&range)?;
        let mut bytes = vec![0; blocks.len()];
        file.read_exact_at(&mut bytes, blocks.start as u64).map_err(|_| self.damaged())?;
        self.check(&bytes, blocks.start)?;
        bytes.truncate(range.end - blocks.start);
        Ok(Part { bytes: bytes.into(), start: range.start - blocks.start })
    }

    /// `N` numbers of a section of `u32`, from the one at `first`.
    pub(super) fn numbers<const N: usize>(&self, section: usize, first: usize) -> Result<[u32; N]> {
        Ok(numbers(&self.scattered_part(section, first * 4..(first + N) * 4)?))
    }

    fn span(&self, section: usize) -> Range<usize> {
        section.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[section]
    }

    fn within(&self, section: usize, range: Range<usize>) -> Result<Range<usize>> {
        let span = self.span(section);
        (range.end <= span.len())
            .then(|| span.start + range.start..span.start + range.end)
            .ok_or_else(|| self.damaged())
    }

    fn checked(&self, range: Range<usize>) -> Result<&[u8]> {
        let blocks = self.blocks_around(&range)?;
        self.check(&self.map[blocks.clone()], blocks.start)?;
        Ok(&self.map[range])
    }

    fn blocks_around(&self, range: &Range<usize>) -> Result<Range<usize>> {
        if range.start > range.end || range.end > self.checked_length {
            return Err(self.damaged());
        }
        Ok(range.start / BLOCK * BLOCK..range.end.next_multiple_of(BLOCK).min(self.checked_length))
    }

    fn check(&self, blocks: &[u8], offset: usize) -> Result<()> {
        let sums = self.map[self.checked_length + offset / BLOCK * 4..].as_chunks().0;
        let is_intact = blocks
            .chunks(BLOCK)
            .zip(sums)
            .all(|(block, sum)| crc32fast::hash(block).to_le_bytes() == *sum);
        if is_intact { Ok(()) } else { Err(self.damaged()) }
    }
}

/// Checked bytes, in the map or in a copy of the blocks around them.
pub(crate) struct Part<'a> {
    bytes: Cow<'a, [u8]>,
    start: usize,
}

impl Deref for Part<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// The first `N` numbers in `bytes`.
pub(super) fn numbers<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let words = bytes.as_chunks().0;
    std::array::from_fn(|at| u32::from_le_bytes(words[at]))
}

pub(super) struct SealedWriter {
    file: NamedTempFile,
    buffer: Vec<u8>,
    sums: Vec<u8>,
    length: usize,
    ends: Vec<usize>,
}

impl SealedWriter {
    pub(super) fn new(folder: &Path) -> Result<Self> {
        let file = folder::unfinished_file(folder)?;
        Ok(Self { file, buffer: Vec::new(), sums: Vec::new(), length: 0, ends: Vec::new() })
    }

    /// How much the current section holds.
    pub(super) fn position(&self) -> usize {
        self.length - self.ends.last().unwrap_or(&0)
    }

    pub(super) fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.length += bytes.len();
        while let Some((now, later)) = bytes.split_at_checked(WRITE_BUFFER - self.buffer.len()) {
            self.buffer.extend_from_slice(now);
            self.flush()?;
            bytes = later;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn write_numbers(&mut self, numbers: &[u32]) -> Result<()> {
        numbers.iter().try_for_each(|number| self.write(&number.to_le_bytes()))
    }

    pub(super) fn end_section(&mut self) {
        self.ends.push(self.length);
    }

    /// Publishes the file under a name of its own.
    pub(super) fn finish(self) -> Result<Sealed> {
        let path = self.file.path().with_extension("");
        self.finish_as(&path)
    }

    pub(super) fn finish_as(mut self, path: &Path) -> Result<Sealed> {
        self.ends.resize(MAX_SECTIONS, self.length);
        for end in self.ends.clone() {
            self.write(&(end as u64).to_le_bytes())?;
        }
        self.flush()?;
        let trailer = [&self.sums, &(self.length as u64).to_le_bytes()[..], MAGIC].concat();
        self.file.write_all(&trailer).map_err(Error::io(path))?;
        self.file.persist(path).map_err(|failure| Error::io(path)(failure.error))?;
        Sealed::open(path)
    }

    fn flush(&mut self) -> Result<()> {
        let sums = self.buffer.chunks(BLOCK).map(crc32fast::hash);
        self.sums.extend(sums.flat_map(u32::to_le_bytes));
        self.file.write_all(&self.buffer).map_err(Error::io(self.file.path()))?;
        self.buffer.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copied_parts_are_read_and_checked_like_mapped_ones() {
        let folder = tempfile::tempdir().unwrap();
        let bytes: Vec<_> = (0..3 * BLOCK as u32).map(|number| (number % 251) as u8).collect();
        let mut writer = SealedWriter::new(folder.path()).unwrap();
        writer.write(&bytes).unwrap();
        let mut sealed = writer.finish().unwrap();
        let file = File::options().read(true).write(true).open(sealed.path()).unwrap();
        file.write_all_at(b"damage", 0).unwrap();
        for large in [None, Some(file)] {
            sealed.large = large;
            for range in [BLOCK..BLOCK, BLOCK + 5..2 * BLOCK + 1, 2 * BLOCK..3 * BLOCK] {
                assert_eq!(*sealed.scattered_part(0, range.clone()).unwrap(), bytes[range]);
            }
            assert!(sealed.scattered_part(0, BLOCK - 1..BLOCK + 1).is_err());
            assert!(sealed.scattered_part(0, BLOCK..3 * BLOCK + 1).is_err());
        }
    }
}

//! A view: where in the segments each file of one tree is, so that a query walks no tree.

use std::ops::Range;
use std::path::Path;

use gix::ObjectId;

use super::keys::ID_BYTES;
use super::sealed::{Sealed, SealedWriter, numbers};
use super::segment::{self, Segment};
use crate::{Content, File, Result};

/// File names, a line each.
const SEGMENTS: usize = 0;
/// For each file in order of path: its segment, first chunk, and the chunk past its last.
const PLACES: usize = 1;
const PATHS: usize = 2;
const PATH_STARTS: usize = 3;
const IDS: usize = 4;
/// The blobs that the clone lacked.
const MISSING: usize = 5;

const NO_SEGMENT: u32 = u32::MAX;

/// A blob's segment, by number, and its chunks there.
pub(super) type Row = (usize, [u32; 2]);

#[derive(Clone)]
pub(super) enum Place {
    Text {
        segment: usize,
        chunks: Range<u32>,
    },
    Binary,
    /// Missing from the clone, or too large.
    Unindexed,
}

pub(super) struct View {
    file: Sealed,
    pub(super) segments: Vec<Segment>,
}

impl View {
    pub(super) fn open(path: &Path, segment_folder: &Path) -> Result<Self> {
        let file = Sealed::open(path)?;
        let names = String::from_utf8_lossy(file.section(SEGMENTS)?).into_owned();
        let segments = names.lines().map(|name| Segment::open(&segment_folder.join(name)));
        let segments =
            segments.collect::<Result<_>>().inspect_err(|_| super::folder::discard(path))?;
        Ok(Self { file, segments })
    }

    pub(super) fn write(
        path: &Path,
        files: &[File],
        places: &[Option<Row>],
        segments: &[Segment],
        missing: &[ObjectId],
    ) -> Result<()> {
        let mut used: Vec<usize> = places.iter().flatten().map(|&(segment, _)| segment).collect();
        used.sort_unstable();
        used.dedup();
        let mut writer = SealedWriter::new(path.parent().unwrap_or(path))?;
        for &segment in &used {
            let name = segments[segment].file.path().file_name().unwrap_or_default();
            writer.write(&[name.as_encoded_bytes(), b"\n"].concat())?;
        }
        writer.end_section();
        for place in places {
            writer.write_numbers(&place.map_or(
                [NO_SEGMENT, 0, 0],
                |(segment, [first, end])| {
                    [used.partition_point(|&other| other < segment) as u32, first, end]
                },
            ))?;
        }
        writer.end_section();
        let mut starts = vec![0];
        for file in files {
            writer.write(file.path.as_bytes())?;
            starts.push(writer.position() as u32);
        }
        writer.end_section();
        writer.write_numbers(&starts)?;
        writer.end_section();
        files.iter().try_for_each(|file| writer.write(file.blob_id()?.as_bytes()))?;
        writer.end_section();
        missing.iter().try_for_each(|id| writer.write(id.as_bytes()))?;
        writer.end_section();
        writer.finish_as(path).map(drop)
    }

    pub(super) fn paths_on_disk(&self) -> Vec<&Path> {
        self.segments.iter().map(|segment| segment.file.path()).chain([self.file.path()]).collect()
    }

    pub(super) fn places(&self) -> Result<impl Iterator<Item = Place>> {
        Ok(self.file.section(PLACES)?.as_chunks::<12>().0.iter().map(|row| match numbers(row) {
            [NO_SEGMENT, _, _] => Place::Unindexed,
            [_, first, end] if [first, end] == segment::BINARY => Place::Binary,
            [segment, first, end] => Place::Text { segment: segment as usize, chunks: first..end },
        }))
    }

    pub(super) fn path(&self, file: usize) -> Result<&str> {
        let [start, end] = self.file.numbers(PATH_STARTS, file)?;
        let bytes = self.file.part(PATHS, start as usize..end as usize)?;
        str::from_utf8(bytes).map_err(|_| self.file.damaged())
    }

    pub(super) fn file(&self, file: usize) -> Result<File> {
        let id = self.file.part(IDS, file * ID_BYTES..(file + 1) * ID_BYTES)?;
        let content = Content::Blob(ObjectId::from_bytes_or_panic(id));
        Ok(File { path: self.path(file)?.to_owned(), content })
    }

    /// Every path with its blob, in order.
    pub(super) fn files(&self) -> Result<impl Iterator<Item = (&[u8], ObjectId)>> {
        let paths = self.file.section(PATHS)?;
        let bounds = self.file.section(PATH_STARTS)?.windows(8).step_by(4).map(numbers);
        let paths = bounds.map(|[start, end]| &paths[start as usize..end as usize]);
        Ok(paths.zip(self.ids(IDS)?))
    }

    pub(super) fn missing(&self) -> Result<impl Iterator<Item = ObjectId>> {
        self.ids(MISSING)
    }

    /// How many files sort before `path`.
    pub(super) fn position(&self, path: &str) -> Result<usize> {
        let mut range = 0..self.file.length(IDS) / ID_BYTES;
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            range =
                if self.path(middle)? < path { middle + 1..range.end } else { range.start..middle };
        }
        Ok(range.start)
    }

    fn ids(&self, section: usize) -> Result<impl Iterator<Item = ObjectId>> {
        Ok(self.file.section(section)?.chunks_exact(ID_BYTES).map(ObjectId::from_bytes_or_panic))
    }
}

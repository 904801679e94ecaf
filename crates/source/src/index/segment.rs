//! A segment: the text of some blobs, cut into chunks of whole lines, with their trigrams.
//!
//! The text is kept as it is because inflating it from git's packs is what makes `git grep` slow.
//! Chunks keep a rare word in a huge file from costing a scan of all of it.

use std::ops::Range;
use std::path::Path;

use gix::ObjectId;
use rustc_hash::FxHashMap;

use super::keys;
use super::postings::{self, ChunkSet, PostingsBuilder};
use super::query::Query;
use super::sealed::{Part, Sealed, SealedWriter};
use crate::Result;

const TEXT: usize = 0;
/// For each chunk, and one past the last: its offset in the text and the lines before it.
const CHUNKS: usize = 1;
/// Each blob's first chunk and the one past its last.
const BLOBS: usize = 2;
const LISTS: usize = 3;
const LIST_STARTS: usize = 4;

const CHUNK_BYTES: usize = 16 << 10;
const CHUNKS_PER_SPARE_SCAN: usize = 8192;

/// Stands in place of the chunks of a blob that is not text.
pub(super) const BINARY: [u32; 2] = [u32::MAX; 2];

pub(super) struct Segment {
    pub(super) file: Sealed,
}

/// Whole lines of one file.
pub(crate) struct Piece<'a> {
    pub(crate) text: Part<'a>,
    pub(crate) lines_before: u32,
}

impl Segment {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Ok(Self { file: Sealed::open(path)? })
    }

    /// A table for [`keys`].
    pub(super) fn blobs(&self) -> Result<&[u8]> {
        self.file.section(BLOBS)
    }

    /// The text of neighbouring chunks of one blob.
    pub(super) fn piece(&self, chunks: Range<u32>) -> Result<Piece<'_>> {
        let [start, lines_before] = self.file.numbers(CHUNKS, chunks.start as usize * 2)?;
        let [end] = self.file.numbers(CHUNKS, chunks.end as usize * 2)?;
        Ok(Piece {
            text: self.file.scattered_part(TEXT, start as usize..end as usize)?,
            lines_before,
        })
    }

    /// Every chunk that may satisfy the query.
    pub(super) fn select(&self, query: &Query) -> Result<ChunkSet> {
        self.evaluate(query, &mut FxHashMap::default())
    }

    fn evaluate(&self, query: &Query, known: &mut FxHashMap<usize, ChunkSet>) -> Result<ChunkSet> {
        let chunks = self.file.length(CHUNKS) / 8 - 1;
        let mut set = ChunkSet::filled(chunks, matches!(query, Query::All(_)));
        match query {
            Query::Trigram(trigram) => {
                let bits = (self.file.length(LIST_STARTS) / 4).ilog2();
                let bucket = postings::bucket(*trigram, bits);
                if let Some(set) = known.get(&bucket) {
                    return Ok(set.clone());
                }
                let [start, end] = self.file.numbers(LIST_STARTS, bucket)?;
                set = ChunkSet::decode(
                    &self.file.scattered_part(LISTS, start as usize..end as usize)?,
                    chunks,
                );
                known.insert(bucket, set.clone());
            }
            Query::All(parts) => {
                for part in parts {
                    set.intersect(&self.evaluate(part, known)?);
                    // Scanning a chunk costs no more than reading a list; a small segment keeps going.
                    if !set.has_more_than(chunks / CHUNKS_PER_SPARE_SCAN) {
                        break;
                    }
                }
            }
            Query::Any(parts) => {
                for part in parts {
                    set.unite(&self.evaluate(part, known)?);
                }
            }
        }
        Ok(set)
    }
}

pub(super) struct SegmentWriter {
    writer: SealedWriter,
    postings: PostingsBuilder,
    chunks: Vec<[u32; 2]>,
    blobs: Vec<keys::Row>,
}

impl SegmentWriter {
    pub(super) fn new(folder: &Path, expected_blobs: usize) -> Result<Self> {
        let postings = PostingsBuilder::new((expected_blobs.max(1) * 256).ilog2().clamp(12, 18));
        Ok(Self {
            writer: SealedWriter::new(folder)?,
            postings,
            chunks: Vec::new(),
            blobs: Vec::new(),
        })
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.writer.position()
    }

    /// `text` is `None` for a binary blob.
    pub(super) fn add(&mut self, id: ObjectId, text: Option<&[u8]>) -> Result<()> {
        let Some(mut rest) = text else {
            self.blobs.push((id, BINARY));
            return Ok(());
        };
        let first = self.chunks.len() as u32;
        let mut lines_before = 0;
        while !rest.is_empty() {
            let newline = rest.get(CHUNK_BYTES..).and_then(|tail| memchr::memchr(b'\n', tail));
            let (chunk, tail) =
                rest.split_at(newline.map_or(rest.len(), |at| CHUNK_BYTES + at + 1));
            self.chunks.push([self.writer.position() as u32, lines_before]);
            self.postings.add_chunk(chunk);
            self.writer.write(chunk)?;
            lines_before += memchr::memchr_iter(b'\n', chunk).count() as u32;
            rest = tail;
        }
        self.blobs.push((id, [first, self.chunks.len() as u32]));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Segment> {
        self.chunks.push([self.writer.position() as u32, 0]);
        self.writer.end_section();
        self.writer.write_numbers(self.chunks.as_flattened())?;
        self.writer.end_section();
        keys::write(&mut self.writer, self.blobs)?;
        self.postings.write(&mut self.writer)?;
        Ok(Segment { file: self.writer.finish()? })
    }
}

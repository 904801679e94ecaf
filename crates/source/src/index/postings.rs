//! Which chunks of a segment hold each trigram.
//!
//! Trigrams are folded to ASCII lower case and hashed into buckets, so one lookup needs no search,
//! and a collision only adds candidates. A bucket's list is the gaps between its chunks as
//! varints, or a bitmap once that is no longer; its length tells which.

use std::ops::Range;

use super::sealed::SealedWriter;
use crate::Result;

pub(super) type Trigram = [u8; 3];

pub(super) fn bucket(trigram: Trigram, bits: u32) -> usize {
    hash(u32::from_be_bytes([0, trigram[0], trigram[1], trigram[2]]), bits)
}

/// The shift drops the byte that has left the trigram.
fn hash(window: u32, bits: u32) -> usize {
    ((window << 8).wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

/// A set of the chunks of one segment.
#[derive(Clone)]
pub(super) struct ChunkSet(Vec<u8>);

impl ChunkSet {
    pub(super) fn filled(chunks: usize, with: bool) -> Self {
        Self(vec![if with { u8::MAX } else { 0 }; chunks.div_ceil(8)])
    }

    pub(super) fn decode(list: &[u8], chunks: usize) -> Self {
        if list.len() == chunks.div_ceil(8) {
            Self(list.to_vec())
        } else {
            Self::from_gaps(list, chunks)
        }
    }

    fn from_gaps(list: &[u8], chunks: usize) -> Self {
        let mut set = Self::filled(chunks, false);
        let (mut next, mut shift) = (0, 0);
        for &byte in list {
            next += usize::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                set.0[next / 8] |= 1 << (next % 8);
                (next, shift) = (next + 1, 0);
            }
        }
        set
    }

    pub(super) fn contains(&self, chunk: u32) -> bool {
        self.0.get(chunk as usize / 8).is_some_and(|byte| byte >> (chunk % 8) & 1 == 1)
    }

    /// Asked of every file, so the usual few chunks are tested at once.
    pub(super) fn contains_any(&self, mut chunks: Range<u32>) -> bool {
        match self.0.get(chunks.start as usize / 8..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) if chunks.len() <= 56 => {
                u64::from_le_bytes(bytes) >> (chunks.start % 8) & ((1 << chunks.len()) - 1) != 0
            }
            _ => chunks.any(|chunk| self.contains(chunk)),
        }
    }

    /// Roughly: neighbours may count as one.
    pub(super) fn has_more_than(&self, count: usize) -> bool {
        self.0
            .chunks(64)
            .filter(|bytes| bytes.iter().fold(0, |any, byte| any | byte) != 0)
            .flatten()
            .filter(|&&byte| byte != 0)
            .nth(count)
            .is_some()
    }

    pub(super) fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= theirs);
    }

    pub(super) fn unite(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

pub(super) struct PostingsBuilder {
    bits: u32,
    lists: Vec<List>,
    chunks: u32,
    /// Scratch: the buckets of the current chunk, as flags and as a list.
    is_seen: Vec<bool>,
    seen: Vec<u32>,
}

#[derive(Clone, Default)]
struct List {
    gaps: Vec<u8>,
    next: u32,
}

impl PostingsBuilder {
    pub(super) fn new(bits: u32) -> Self {
        let buckets = 1 << bits;
        let (is_seen, seen) = (vec![false; buckets], vec![0; buckets + 1]);
        Self { bits, lists: vec![List::default(); buckets], chunks: 0, is_seen, seen }
    }

    pub(super) fn add_chunk(&mut self, text: &[u8]) {
        // The first two windows are padded with zeros, which at worst adds a candidate.
        let (mut window, mut count) = (0, 0);
        for byte in text {
            window = window << 8 | u32::from(byte.to_ascii_lowercase());
            let bucket = hash(window, self.bits);
            // No branch: whether a trigram is new cannot be predicted.
            self.seen[count] = bucket as u32;
            count += usize::from(!std::mem::replace(&mut self.is_seen[bucket], true));
        }
        for &bucket in &self.seen[..count] {
            self.is_seen[bucket as usize] = false;
            let list = &mut self.lists[bucket as usize];
            let mut gap = self.chunks - list.next;
            while gap >= 0x80 {
                list.gaps.push(gap as u8 | 0x80);
                gap >>= 7;
            }
            list.gaps.push(gap as u8);
            list.next = self.chunks + 1;
        }
        self.chunks += 1;
    }

    /// Writes two sections: the lists, then where each starts.
    pub(super) fn write(self, writer: &mut SealedWriter) -> Result<()> {
        let chunks = self.chunks as usize;
        let mut starts = vec![0];
        for List { gaps, .. } in self.lists {
            let is_dense = gaps.len() >= chunks.div_ceil(8);
            writer.write(&if is_dense { ChunkSet::from_gaps(&gaps, chunks).0 } else { gaps })?;
            starts.push(writer.position() as u32);
        }
        writer.end_section();
        writer.write_numbers(&starts)?;
        writer.end_section();
        Ok(())
    }
}

//! Finds glibc's arenas and free lists by their shape, since libc usually has no symbols for them.
//!
//! The layouts are those of 64-bit glibc from 2.27 on.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Bin;
use crate::dump::Memory;
use crate::process::Process;
use crate::raw::Fields;

const FAST_BINS: u64 = 16;
const TOP: u64 = 96;
const LAST_BIN: u64 = 2128;
const NEXT_ARENA: u64 = 2160;
const SYSTEM_MEMORY: u64 = 2184;
const ARENA_SIZE: u64 = 2200;
/// Heaps of arenas other than the main one are aligned to this.
const HEAP_ALIGNMENT: u64 = 64 << 20;
const MOST_ARENAS: usize = 4096;
const MOST_LISTED: usize = 1 << 20;

/// A run of chunks.
pub(super) struct Segment {
    pub(super) chunks: Range<u64>,
    /// The unused end, in the segment that is still growing.
    pub(super) top: Option<u64>,
}

pub(super) fn find_arenas(process: &Process) -> Option<Vec<u64>> {
    let memory = &process.dump.memory;
    let ring = |first: u64| {
        let next =
            |arena: &u64| memory.word(arena.checked_add(NEXT_ARENA)?).filter(|next| *next != first);
        let arenas: Vec<_> = std::iter::successors(Some(first), next).take(MOST_ARENAS).collect();
        let closes = memory.word(arenas.last()?.checked_add(NEXT_ARENA)?) == Some(first);
        (closes && memory.word(first + SYSTEM_MEMORY)? != 0).then_some(arenas)
    };
    let libc = process.modules.iter().find(|module| module.is_libc());
    let module = libc.or(process.modules.iter().find(|module| module.wanted.is_main))?;
    let is_data = |start: u64| {
        process.dump.mapping(start).is_some_and(|mapping| mapping.permissions.contains('w'))
    };
    let mut data = memory
        .ranges()
        .filter(|(start, _)| start.wrapping_sub(module.base) < module.size && is_data(*start));
    data.find_map(|(start, bytes)| {
        // The last bin is never used, and an empty bin points just before itself.
        let words = (start..).step_by(8).zip(bytes.chunks_exact(8).take(1 << 20));
        let mut empty_bins = words.filter(|(at, word)| word.u64_at(0) == Some(at.wrapping_sub(16)));
        empty_bins.find_map(|(at, _)| ring(at.checked_sub(LAST_BIN)?))
    })
}

pub(super) fn segments(memory: &Memory, arenas: &[u64]) -> Vec<Segment> {
    let main = main_segment(memory, arenas[0]);
    let others = arenas[1..].iter().flat_map(|&arena| {
        let top = memory.word(arena + TOP).unwrap_or(0);
        let first_heap = arena & !(HEAP_ALIGNMENT - 1);
        let heaps =
            std::iter::successors(Some(top & !(HEAP_ALIGNMENT - 1)), |heap| memory.word(heap + 8));
        heaps.take_while(move |heap| memory.word(*heap) == Some(arena)).take(256).filter_map(
            move |heap| {
                let start = if heap == first_heap {
                    arena + ARENA_SIZE
                } else {
                    heap + (arena - first_heap)
                };
                let chunks = start.next_multiple_of(16)
                    ..heap.checked_add(memory.word(heap + 16)?.min(HEAP_ALIGNMENT))?;
                Some(Segment { top: Some(top).filter(|top| chunks.contains(top)), chunks })
            },
        )
    });
    let mut segments: Vec<_> = main.into_iter().chain(others).collect();
    segments.sort_by_key(|segment| segment.chunks.start);
    segments
}

fn main_segment(memory: &Memory, arena: u64) -> Option<Segment> {
    const NONCONTIGUOUS: u64 = 2 << 32;
    memory.word(arena).filter(|flags| flags & NONCONTIGUOUS == 0)?;
    let top = memory.word(arena + TOP)?;
    let saved_end = top + memory.at(top)?.len() as u64;
    // An overflow may have destroyed the size that says where the heap ends.
    let end = top
        .checked_add(memory.word(top + 8)? & !15)
        .filter(|end| *end > top && *end <= saved_end && end.is_multiple_of(16));
    let end = end.unwrap_or(saved_end);
    let start = end.checked_sub(memory.word(arena + SYSTEM_MEMORY)?)?.next_multiple_of(16);
    (start <= top).then_some(Segment { chunks: start..end, top: Some(top) })
}

/// The freed blocks that look live to their neighbours: those in thread caches and fast bins.
#[derive(Default)]
pub(super) struct FreeLists {
    pub(super) blocks: FxHashMap<u64, Bin>,
    /// What `free` writes into the second word of every cached block.
    pub(super) key: Option<u64>,
    pub(super) broken: Option<BrokenLink>,
}

/// A free list that leads nowhere, because a block on it was written to.
#[derive(Clone, Copy)]
pub(crate) struct BrokenLink {
    /// Unset when `malloc` has already handed the block out again.
    pub(crate) block: Option<u64>,
    pub(crate) size: u64,
}

impl FreeLists {
    pub(super) fn read(process: &Process, arenas: &[u64], segments: &[Segment]) -> Self {
        let memory = &process.dump.memory;
        let in_heap = |at: u64| {
            at.is_multiple_of(16) && segments.iter().any(|segment| segment.chunks.contains(&at))
        };
        // A thread's cache is its first allocation, and thread-local storage points to it.
        let pointers = process.dump.threads.iter().filter_map(|thread| thread.thread_pointer);
        let local =
            pointers.flat_map(|at| (at.saturating_sub(2048)..at.saturating_add(2048)).step_by(8));
        let first = segments.iter().map(|segment| segment.chunks.start + 16);
        let mut caches: Vec<_> =
            first.chain(local.filter_map(|at| memory.word(at))).filter(|at| in_heap(*at)).collect();
        caches.sort_unstable();
        caches.dedup();

        let mut lists = Self::default();
        for (size, head, count) in
            caches.into_iter().filter_map(|at| cache_bins(memory, at)).flatten()
        {
            lists.key = lists.key.or(memory
                .word(head.wrapping_add(8))
                .filter(|key| *key > 1 << 32 && in_heap(head)));
            lists.follow(memory, &in_heap, head, count, Bin::ThreadCache, size);
        }
        for (arena, bin) in arenas.iter().flat_map(|arena| (0..10).map(move |bin| (arena, bin))) {
            let head = memory.word(arena + FAST_BINS + bin * 8).filter(|head| *head != 0);
            head.inspect(|head| {
                lists.follow(
                    memory,
                    &in_heap,
                    head.wrapping_add(16),
                    MOST_LISTED,
                    Bin::Fast,
                    24 + bin * 16,
                )
            });
        }
        lists
    }

    fn follow(
        &mut self,
        memory: &Memory,
        in_heap: &dyn Fn(u64) -> bool,
        mut block: u64,
        most: usize,
        bin: Bin,
        size: u64,
    ) {
        // Fast bins link the chunks' headers, and caches the blocks after them.
        let header = if bin == Bin::Fast { 16 } else { 0 };
        let mut previous = None;
        for _ in 0..most {
            let Some(stored) = memory.word(block).filter(|_| in_heap(block)) else {
                self.broken.get_or_insert(BrokenLink { block: previous, size });
                return;
            };
            // Since 2.32 a link is mixed with its own address.
            let next = if in_heap(stored) || stored == 0 { stored } else { stored ^ block >> 12 };
            if self.blocks.len() >= MOST_LISTED
                || self.blocks.insert(block, bin).is_some()
                || next == 0
            {
                return;
            }
            (previous, block) = (Some(block), next.wrapping_add(header));
        }
    }
}

/// The block size, first block and length of each list, if a thread's cache is at this address.
fn cache_bins(memory: &Memory, at: u64) -> Option<Vec<(u64, u64, usize)>> {
    // Counts were bytes until 2.30. Since 2.42 there are more bins, and they count the room left.
    let (bins, width, counts_room) = match memory.word(at - 8)? & !15 {
        0x250 => (64, 1, false),
        0x290 => (64, 2, false),
        0x300 => (76, 2, true),
        _ => return None,
    };
    let cache = memory.at(at)?;
    let mut lists = Vec::new();
    for bin in 0..64 {
        let (count, head) =
            (cache.uint_at(bin * width, width)?, cache.u64_at(bins * width + bin * 8)?);
        if count > 127 || count > 0 && head == 0 && !counts_room {
            return None;
        }
        let count = if counts_room { 127 } else { count as usize };
        lists.extend((head != 0 && count > 0).then_some((24 + bin as u64 * 16, head, count)));
    }
    Some(lists)
}

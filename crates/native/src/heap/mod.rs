//! glibc's heap: which block an address is in, whether it is live, and where it is damaged.
//!
//! A chunk is a word of the previous block, a word with its size and three flags, and the block.

mod arena;
mod references;

use std::cell::OnceCell;
use std::fmt;

pub(crate) use self::arena::BrokenLink;
use self::arena::{FreeLists, Segment};
pub(crate) use self::references::references;
use crate::dump::Memory;
use crate::process::Process;
use crate::raw;

const PREVIOUS_IN_USE: u64 = 1;
const IS_MAPPED: u64 = 2;
/// How much of the dump a walk may touch. Beyond it, blocks are recognised by their neighbours.
const MOST_WALKED_BYTES: u64 = 32 << 20;

pub(crate) struct Heap<'p> {
    process: &'p Process,
    pub(crate) arenas: usize,
    segments: Vec<Segment>,
    lists: FreeLists,
    walk: OnceCell<Walk>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Block {
    /// As `malloc` returned it.
    pub(crate) start: u64,
    pub(crate) size: u64,
    /// Where it is kept, if it has been freed.
    pub(crate) bin: Option<Bin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bin {
    ThreadCache,
    Fast,
    Regular,
    /// The unused end of the heap, which swallows a freed block next to it.
    Top,
}

/// The first header that makes no sense.
#[derive(Clone, Copy)]
pub(crate) struct Damage {
    /// The address of the size word, and what it holds.
    pub(crate) at: u64,
    pub(crate) found: u64,
    pub(crate) before: Block,
}

#[derive(Default)]
struct Walk {
    /// Sorted.
    chunks: Vec<u64>,
    damage: Option<Damage>,
    is_partial: bool,
}

impl Block {
    pub(crate) fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.size
    }

    /// Whether `malloc` would give a block of this size for so many bytes.
    pub(crate) fn fits_exactly(&self, bytes: u64) -> bool {
        bytes <= self.size && (self.size - bytes < 16 || self.size == 24)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, size, bin } = self;
        let kept = match bin {
            None => return write!(f, "a live heap block of {size} bytes at {start:#x}"),
            Some(Bin::Top) => {
                return write!(
                    f,
                    "freed memory at {start:#x}, merged into the unused end of the heap"
                );
            }
            Some(Bin::ThreadCache) => "on a tcache list",
            Some(Bin::Fast) => "on a fast bin",
            Some(Bin::Regular) => "marked free in its neighbour's header",
        };
        write!(f, "a freed heap block of {size} bytes at {start:#x}, {kept}")
    }
}

/// The allocator in use, where it is one whose records are not read.
pub(crate) fn other_allocator(process: &Process) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 6] = [
        ("jemalloc", "jemalloc"),
        ("tcmalloc", "tcmalloc"),
        ("mimalloc", "mimalloc"),
        ("scudo", "Scudo"),
        ("bionic", "Android's allocator"),
        ("musl", "musl"),
    ];
    let has = |sign| {
        process
            .modules
            .iter()
            .any(|module| module.wanted.path.contains(sign) && !module.wanted.is_main)
    };
    SIGNS.into_iter().find(|(sign, _)| has(*sign)).map(|(_, name)| name)
}

impl<'p> Heap<'p> {
    pub(crate) fn find(process: &'p Process) -> Option<Self> {
        let arenas = arena::find_arenas(process)?;
        let segments = arena::segments(&process.dump.memory, &arenas);
        let lists = FreeLists::read(process, &arenas, &segments);
        Some(Self { process, arenas: arenas.len(), segments, lists, walk: OnceCell::new() })
    }

    fn memory(&self) -> &'p Memory {
        &self.process.dump.memory
    }

    fn segment(&self, address: u64) -> Option<&Segment> {
        raw::last_at_or_before(&self.segments, address, |s| s.chunks.start)
            .filter(|s| s.chunks.contains(&address))
    }

    pub(crate) fn contains(&self, address: u64) -> bool {
        self.segment(address).is_some()
    }

    /// The size of the chunk, if its header could be real.
    fn chunk_size(&self, segment: &Segment, chunk: u64) -> Option<u64> {
        let header = self.memory().word(chunk + 8)?;
        let (size, end) = (header & !7, chunk.checked_add(header & !7)?);
        let fits = match segment.top {
            Some(top) if chunk == top => end == segment.chunks.end,
            top => end <= top.unwrap_or(segment.chunks.end) && size >= 32,
        };
        (fits && size.is_multiple_of(16) && header & IS_MAPPED == 0).then_some(size)
    }

    fn walk(&self) -> &Walk {
        self.walk.get_or_init(|| {
            let (mut walk, mut budget) = (Walk::default(), MOST_WALKED_BYTES);
            for segment in &self.segments {
                let (mut chunk, mut previous) = (segment.chunks.start, None);
                // A heap that has been outgrown ends in two stub chunks.
                while chunk + if segment.top.is_some() { 0 } else { 48 } < segment.chunks.end {
                    let Some(found) = self.memory().word(chunk + 8).filter(|_| budget > 0) else {
                        walk.is_partial = true;
                        break;
                    };
                    let agrees = found & PREVIOUS_IN_USE != 0
                        || self.memory().word(chunk) == previous.map(|at| chunk - at);
                    let Some(size) = self.chunk_size(segment, chunk).filter(|_| agrees) else {
                        let before = previous.map(|at| self.listed(at, chunk - at));
                        walk.damage = walk.damage.or(before.map(|before| Damage {
                            at: chunk + 8,
                            found,
                            before,
                        }));
                        walk.is_partial = true;
                        break;
                    };
                    walk.chunks.push(chunk);
                    budget = budget.saturating_sub(size.min(64 << 10));
                    (previous, chunk) = (Some(chunk), chunk + size);
                }
            }
            walk
        })
    }

    /// A block, with what the free lists say of it.
    fn listed(&self, chunk: u64, size: u64) -> Block {
        Block {
            start: chunk + 16,
            size: size - 8,
            bin: self.lists.blocks.get(&(chunk + 16)).copied(),
        }
    }

    fn block(&self, segment: &Segment, chunk: u64) -> Option<Block> {
        let size = self.chunk_size(segment, chunk)?;
        let mut block = self.listed(chunk, size);
        let word = |at| self.memory().word(at);
        let links_back = || word(word(block.start)?.checked_add(24)?);
        let is_free = word(chunk + size + 8).is_some_and(|next| next & PREVIOUS_IN_USE == 0)
            && (word(chunk + size) == Some(size) || links_back() == Some(chunk));
        if segment.top == Some(chunk) {
            block.bin = Some(Bin::Top);
        } else if is_free {
            block.bin = Some(Bin::Regular);
        } else if block.bin.is_none() && self.key().is_some() && word(block.start + 8) == self.key()
        {
            block.bin = Some(Bin::ThreadCache);
        }
        Some(block)
    }

    pub(crate) fn block_at(&self, address: u64) -> Option<Block> {
        let address = self.process.arch().untagged(address);
        let Some(segment) = self.segment(address) else { return self.mapped_block(address) };
        let holding =
            |chunk: u64| self.block(segment, chunk).filter(|block| block.contains(address));
        let walked =
            || holding(*raw::last_at_or_before(&self.walk().chunks, address, |chunk| chunk + 16)?);
        let by_neighbours = || {
            let next = |chunk: &u64| {
                Some(chunk + self.chunk_size(segment, *chunk)?)
                    .filter(|next| *next < segment.chunks.end)
            };
            let is_chain = |chunk: &u64| {
                let chain: Vec<_> = std::iter::successors(Some(*chunk), next).take(6).collect();
                chain.len() == 6 || chain.last().copied() == segment.top
            };
            let nearby = (1..4096).map_while(|step| (address & !15).checked_sub(step * 16));
            nearby
                .take_while(|chunk| *chunk >= segment.chunks.start)
                .filter(is_chain)
                .find_map(holding)
        };
        let block = if address - segment.chunks.start > MOST_WALKED_BYTES {
            by_neighbours().or_else(walked)
        } else {
            walked().or_else(|| self.walk().is_partial.then(by_neighbours)?)
        }?;
        // Past the blocks that it swallowed, the top is memory that was never handed out.
        let was_used = |at: u64| {
            self.memory()
                .at(at)
                .is_some_and(|rest| rest.iter().take(1 << 16).any(|byte| *byte != 0))
        };
        (block.bin != Some(Bin::Top) || address == block.start || was_used(address - 8))
            .then_some(block)
    }

    /// A large block, which has a mapping to itself. Neighbouring mappings run together.
    fn mapped_block(&self, address: u64) -> Option<Block> {
        let (start, _) = self.memory().range(address)?;
        let size = |chunk: u64| {
            let header = self
                .memory()
                .word(chunk.checked_add(8)?)
                .filter(|header| header & 0xfff == IS_MAPPED && *header > 0xfff)?;
            (self.memory().word(chunk)? == 0).then_some(header - IS_MAPPED)
        };
        let chain =
            std::iter::successors(Some(start), |chunk| chunk.checked_add(size(*chunk)?)).take(256);
        let blocks = [address & !0xfff].into_iter().chain(chain).filter_map(|chunk| {
            Some(Block { start: chunk + 16, size: size(chunk)? - 16, bin: None })
        });
        blocks.into_iter().find(|block| block.contains(address))
    }

    /// Every block that the walk reached, and whether it stopped early.
    pub(crate) fn blocks(&self) -> (impl Iterator<Item = Block>, bool) {
        let blocks =
            self.walk().chunks.iter().filter_map(|chunk| self.block(self.segment(*chunk)?, *chunk));
        (blocks, self.walk().is_partial)
    }

    pub(crate) fn damage(&self) -> Option<Damage> {
        self.walk().damage
    }

    pub(crate) fn broken_link(&self) -> Option<BrokenLink> {
        self.lists.broken
    }

    fn key(&self) -> Option<u64> {
        self.lists.key
    }

    /// The freed blocks in which `free` itself left this value, as a link or as its mark.
    pub(crate) fn freed_with(&self, value: u64) -> Vec<Block> {
        let holds = |start: &&u64| {
            [0, 8].iter().any(|offset| self.memory().word(*start + offset) == Some(value))
        };
        let mut starts: Vec<_> =
            self.lists.blocks.keys().filter(|_| value > 0xffff).filter(holds).collect();
        starts.sort_unstable();
        starts.into_iter().take(8).filter_map(|start| self.block_at(*start)).collect()
    }
}

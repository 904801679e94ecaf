use bytes::Bytes;

use crate::raw::{self, Fields};

/// The parts of the address space whose contents were saved.
#[derive(Default)]
pub(crate) struct Memory {
    ranges: Vec<(u64, Bytes)>,
}

impl Memory {
    pub(crate) fn new(ranges: impl IntoIterator<Item = (u64, Bytes)>) -> Self {
        let fits = |(start, bytes): &(u64, Bytes)| {
            !bytes.is_empty() && start.checked_add(bytes.len() as u64).is_some()
        };
        let mut ranges: Vec<_> = ranges.into_iter().filter(fits).collect();
        ranges.sort_by_key(|(start, bytes)| (*start, std::cmp::Reverse(bytes.len())));
        // Minidumps repeat parts of a stack; a range inside another would hide the outer one's end.
        ranges.dedup_by(|inner, outer| {
            inner.0 + inner.1.len() as u64 <= outer.0 + outer.1.len() as u64
        });
        Self { ranges }
    }

    /// The saved range that holds `address`, with its start.
    pub(crate) fn range(&self, address: u64) -> Option<(u64, &Bytes)> {
        let (start, bytes) = raw::last_at_or_before(&self.ranges, address, |range| range.0)?;
        (address - start < bytes.len() as u64).then_some((*start, bytes))
    }

    /// The bytes from `address` to the end of its range.
    pub(crate) fn at(&self, address: u64) -> Option<&[u8]> {
        self.range(address).map(|(start, bytes)| &bytes[(address - start) as usize..])
    }

    pub(crate) fn word(&self, address: u64) -> Option<u64> {
        self.at(address)?.u64_at(0)
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = (u64, &Bytes)> {
        self.ranges.iter().map(|(start, bytes)| (*start, bytes))
    }
}

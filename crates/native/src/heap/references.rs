use std::ops::Range;

use crate::process::Process;

/// The address and value of each word that points into `range`. At most `budget` bytes are read:
/// globals and stacks first, since a name is likeliest there.
pub(crate) fn references(
    process: &Process,
    range: Range<u64>,
    mut budget: usize,
) -> impl Iterator<Item = (u64, u64)> {
    let stack_pointers: Vec<_> =
        process.stacks.iter().filter_map(|stack| Some(stack.frames.first()?.sp)).collect();
    let mut areas: Vec<_> = (process.dump.memory.ranges())
        .filter(|(start, _)| {
            process.dump.mapping(*start).is_none_or(|mapping| mapping.permissions.contains('w'))
        })
        .map(|(start, bytes)| {
            // What lies below the stack pointer is left over from calls that have returned.
            let in_use = stack_pointers
                .iter()
                .map(|sp| (sp & !7).wrapping_sub(start))
                .filter(|skipped| *skipped < bytes.len() as u64)
                .min();
            let is_named = in_use.is_some() || process.module_at(start).is_some();
            let skipped = in_use.unwrap_or(0);
            (!is_named, start + skipped, &bytes[skipped as usize..])
        })
        .collect();
    areas.sort_by_key(|(is_anonymous, _, bytes)| (*is_anonymous, bytes.len()));
    areas.into_iter().flat_map(move |(_, start, bytes)| {
        let bytes = &bytes[..bytes.len().min(budget)];
        budget -= bytes.len();
        let range = range.clone();
        let words = bytes
            .as_chunks::<8>()
            .0
            .iter()
            .map(|word| process.arch().untagged(u64::from_le_bytes(*word)));
        words
            .enumerate()
            .filter(move |(_, word)| range.contains(word))
            .map(move |(index, word)| (start + index as u64 * 8, word))
    })
}

//! A binary's functions, inlined calls and lines, laid out to be searched where it is mapped.
//!
//! After the magic and two counts come the ranges (address, place), sorted; the places (function,
//! file, line, column, place of the caller it is inlined into); and NUL-terminated strings. Every
//! number is a little-endian `u32`, and addresses are relative to the image.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Place, Symbols, demangle};
use crate::raw::Fields;

const MAGIC: &[u8] = b"whodunit-table-1";
const HEADER: usize = MAGIC.len() + 8;
const NONE: u32 = u32::MAX;
const MOST_INLINED: usize = 256;

pub(super) fn is_table(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

pub(super) fn places(table: &[u8], offset: u64) -> Option<Vec<Place>> {
    let count = |at| table.u32_at(MAGIC.len() + at).map(|count| count as usize);
    let (ranges, rest) = table.get(HEADER..)?.split_at_checked(count(0)? * 8)?;
    let (places, strings) = rest.split_at_checked(count(4)? * 20)?;
    let ranges = ranges.as_chunks::<8>().0;
    let range = crate::raw::last_at_or_before(ranges, offset, |r| r.uint_at(0, 4).unwrap_or(0))?;
    let record = |index: u32| places.get(index as usize * 20..).filter(|rest| !rest.is_empty());
    let chain = std::iter::successors(record(range.u32_at(4)?), |place| record(place.u32_at(16)?));
    let place = |place: &[u8]| {
        let text = |at| strings.text_at(place.u32_at(at)? as usize, usize::MAX);
        let number = |at| place.u32_at(at).filter(|number| *number != 0);
        Place { function: text(0), file: text(4), line: number(8), column: number(12) }
    };
    Some(chain.take(MOST_INLINED).map(place).collect())
}

pub(super) fn build(symbols: &Symbols) -> Option<Vec<u8>> {
    let (debug, image) = (symbols.dwarf()?, symbols.debug.as_ref()?);
    let mut starts = debug.boundaries();
    for symbol in image.symbols() {
        starts.extend([symbol.address, symbol.address.saturating_add(symbol.size)]);
    }
    let relative = |start: u64| u32::try_from(start.checked_sub(image.link_base)?).ok();
    let mut starts: Vec<_> = starts.into_iter().filter_map(relative).collect();
    starts.par_sort_unstable();
    starts.dedup();

    let mut writer = Writer::default();
    for batch in starts.chunks(1 << 16) {
        let found =
            symbols.mangled_places(&batch.iter().map(|at| u64::from(*at)).collect::<Vec<_>>());
        batch.iter().zip(found).for_each(|(start, places)| writer.add(*start, places));
    }
    let counts = [writer.ranges.len() as u32 / 2, writer.places.len() as u32 / 5];
    let numbers = counts.iter().chain(&writer.ranges).chain(&writer.places);
    let mut table = MAGIC.to_vec();
    table.extend(numbers.flat_map(|number| number.to_le_bytes()));
    table.extend(writer.strings);
    Some(table)
}

#[derive(Default)]
struct Writer {
    ranges: Vec<u32>,
    places: Vec<u32>,
    strings: Vec<u8>,
    known_places: FxHashMap<[u32; 5], u32>,
    known_strings: FxHashMap<String, u32>,
}

impl Writer {
    fn add(&mut self, start: u32, innermost_first: Vec<Place>) {
        let place = innermost_first.into_iter().rev().fold(NONE, |caller, place| {
            let (function, file) =
                (self.string(place.function, demangle), self.string(place.file, str::to_owned));
            let record =
                [function, file, place.line.unwrap_or(0), place.column.unwrap_or(0), caller];
            *self.known_places.entry(record).or_insert_with(|| {
                self.places.extend(record);
                self.places.len() as u32 / 5 - 1
            })
        });
        if self.ranges.last() != Some(&place) {
            self.ranges.extend([start, place]);
        }
    }

    fn string(&mut self, text: Option<String>, shown: fn(&str) -> String) -> u32 {
        let Some(text) = text else { return NONE };
        *self.known_strings.entry(text).or_insert_with_key(|text| {
            let at = self.strings.len() as u32;
            self.strings.extend(shown(text).bytes().chain([0]));
            at
        })
    }
}

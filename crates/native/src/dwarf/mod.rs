//! DWARF, read only where it is asked: one compilation unit at a time.

mod entry;
mod lines;
mod location;
mod scopes;
mod split;
mod types;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use gimli::{DebugInfoOffset, SectionId, UnitHeader, UnitOffset};
use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use self::entry::Entry;
use self::lines::Lines;
pub(crate) use self::location::{Machine, Storage, evaluate};
pub(crate) use self::scopes::Local;
pub(crate) use self::types::{Member, Shape, Type};
use crate::raw;
use crate::symbols::{Image, Place};

/// Not really static: every slice points into a [`Sections`] that the same [`Debug`] owns, and none
/// leaves this module.
type Slice = gimli::EndianSlice<'static, gimli::LittleEndian>;
type Dwarf = gimli::Dwarf<Slice>;

pub(crate) struct Debug {
    units: Units,
    supplement: Option<Units>,
    /// From the address index, which not every compiler writes for every unit.
    indexed: Vec<Span<usize>>,
    unindexed: OnceLock<Vec<Span<usize>>>,
    path: PathBuf,
    _sections: [Sections; 2],
}

struct Units {
    dwarf: Arc<Dwarf>,
    units: Vec<(UnitHeader<Slice>, LazyUnit)>,
}

type LazyUnit = OnceLock<Option<Box<Unit>>>;

struct Unit {
    dwarf: Arc<Dwarf>,
    unit: gimli::Unit<Slice>,
    is_supplement: bool,
    language: Option<gimli::DwLang>,
    /// For a skeleton, the unit in a `.dwo` file that holds its entries.
    split: Option<(Box<Unit>, Sections)>,
    lines: OnceLock<Lines>,
    functions: OnceLock<Vec<Span<UnitOffset>>>,
    globals: OnceLock<Vec<(u64, UnitOffset)>>,
}

#[derive(Clone, Copy)]
struct Span<T> {
    start: u64,
    end: u64,
    of: T,
}

fn span_at<T: Copy>(sorted: &[Span<T>], address: u64) -> Option<T> {
    let span = raw::last_at_or_before(sorted, address, |span| span.start)?;
    (address < span.end).then_some(span.of)
}

/// Drops what the linker discarded, which it leaves at address 0 or 1.
fn sorted_spans<T>(mut spans: Vec<Span<T>>) -> Vec<Span<T>> {
    spans.retain(|span| span.start > 1 && span.start < span.end);
    spans.sort_by_key(|span| span.start);
    spans
}

#[derive(Default)]
struct Sections(Vec<(SectionId, Bytes)>);

impl Sections {
    fn read(image: &Image, name: fn(SectionId) -> Option<&'static str>) -> Self {
        use SectionId::*;
        let read = |id| Some((id, image.section(&name(id)?[1..])?));
        let others = [
            DebugAbbrev,
            DebugAddr,
            DebugAranges,
            DebugLine,
            DebugLineStr,
            DebugLoc,
            DebugLocLists,
            DebugRanges,
            DebugRngLists,
            DebugStr,
            DebugStrOffsets,
            DebugCuIndex,
        ];
        // Where sections are compressed, the entries take as long as all the rest.
        std::thread::scope(|scope| {
            let others = scope.spawn(|| others.into_iter().filter_map(read).collect::<Vec<_>>());
            Self(read(DebugInfo).into_iter().chain(others.join().unwrap_or_default()).collect())
        })
    }

    fn get(&self, id: SectionId) -> gimli::Result<Slice> {
        let bytes = self.0.iter().find(|(own, _)| *own == id).map_or(&[][..], |(_, bytes)| bytes);
        // SAFETY: `Bytes` never moves its contents, and these sections are stored in the `Debug`
        // that holds the slice, which hands out only copies and borrows of itself.
        let bytes = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        Ok(Slice::new(bytes, gimli::LittleEndian))
    }
}

impl Units {
    fn new(dwarf: Arc<Dwarf>) -> Self {
        let units = dwarf.units().map_while(Result::ok).map(|header| (header, OnceLock::new()));
        Self { units: units.collect(), dwarf }
    }

    fn index_of(&self, offset: DebugInfoOffset) -> Option<usize> {
        self.units.partition_point(|(header, _)| header.offset().0 <= offset.0).checked_sub(1)
    }
}

impl Unit {
    fn new(dwarf: Arc<Dwarf>, unit: gimli::Unit<Slice>, is_supplement: bool) -> Self {
        let root = unit.entry(unit.root_offset()).ok();
        let language = match root.and_then(|root| root.attr_value(gimli::DW_AT_language)) {
            Some(gimli::AttributeValue::Language(language)) => Some(language),
            _ => None,
        };
        let (lines, functions, globals) = Default::default();
        Self { dwarf, unit, is_supplement, language, split: None, lines, functions, globals }
    }

    fn with_entries(&self) -> &Self {
        self.split.as_ref().map_or(self, |(unit, _)| unit)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::read(self))
    }
}

impl Debug {
    pub(crate) fn load(image: &Image, supplement: Option<&Image>) -> Option<Self> {
        let read = |image| Sections::read(image, |id| Some(id.name()));
        let sections = [read(image), supplement.map(read).unwrap_or_default()];
        let mut dwarf = Dwarf::load(|id| sections[0].get(id)).ok()?;
        if supplement.is_some() {
            dwarf.load_sup(|id| sections[1].get(id)).ok()?;
        }
        let supplement = dwarf.sup.clone().map(Units::new);
        let units = Units::new(Arc::new(dwarf));
        let mut indexed = Vec::new();
        for header in units.dwarf.debug_aranges.headers().map_while(Result::ok) {
            let Some(of) = units.index_of(header.debug_info_offset()) else { continue };
            let ranges = header.entries().map_while(Result::ok).map(|entry| entry.range());
            indexed.extend(ranges.map(|range| Span { start: range.begin, end: range.end, of }));
        }
        (!units.units.is_empty()).then(|| Self {
            units,
            supplement,
            indexed: sorted_spans(indexed),
            unindexed: OnceLock::new(),
            path: image.path.clone(),
            _sections: sections,
        })
    }

    fn units(&self, of_supplement: bool) -> Option<&Units> {
        if of_supplement { self.supplement.as_ref() } else { Some(&self.units) }
    }

    fn read_unit(&self, in_supplement: bool, index: usize) -> Option<Box<Unit>> {
        let Units { dwarf, units } = self.units(in_supplement)?;
        let mut unit =
            Unit::new(dwarf.clone(), dwarf.unit(units.get(index)?.0).ok()?, in_supplement);
        unit.split = split::load(&unit, &self.path);
        Some(Box::new(unit))
    }

    fn unit_in(&self, in_supplement: bool, index: usize) -> Option<&Unit> {
        let (_, unit) = self.units(in_supplement)?.units.get(index)?;
        unit.get_or_init(|| self.read_unit(in_supplement, index)).as_deref()
    }

    fn all_units(&self) -> impl ParallelIterator<Item = &Unit> {
        (0..self.units.units.len()).into_par_iter().filter_map(|index| self.unit_in(false, index))
    }

    fn unit_index(&self, address: u64) -> Option<usize> {
        let unindexed = || self.unindexed.get_or_init(|| self.read_unindexed());
        span_at(&self.indexed, address).or_else(|| span_at(unindexed(), address))
    }

    fn unit_at(&self, address: u64) -> Option<&Unit> {
        self.unit_in(false, self.unit_index(address)?)
    }

    fn read_unindexed(&self) -> Vec<Span<usize>> {
        let mut is_indexed = vec![false; self.units.units.len()];
        self.indexed.iter().for_each(|span| is_indexed[span.of] = true);
        let mut spans = Vec::new();
        for of in (0..is_indexed.len()).filter(|index| !is_indexed[*index]) {
            let Some(unit) = self.unit_in(false, of) else { continue };
            let ranges =
                unit.dwarf.unit_ranges(&unit.unit).into_iter().flatten().map_while(Result::ok);
            spans.extend(ranges.map(|range| Span { start: range.begin, end: range.end, of }));
        }
        sorted_spans(spans)
    }

    fn entry_at(&self, in_supplement: bool, offset: DebugInfoOffset) -> Option<Entry<'_>> {
        let unit = self.unit_in(in_supplement, self.units(in_supplement)?.index_of(offset)?)?;
        Some(Entry { debug: self, unit, offset: offset.to_unit_offset(&unit.unit.header)? })
    }

    /// The place of each address, then the places that it was inlined into. Names are mangled.
    pub(crate) fn places(&self, addresses: &[u64]) -> Vec<Vec<Place>> {
        const MOST_KEPT_UNITS: usize = 256;
        let by_unit = (0..addresses.len()).into_group_map_by(|at| self.unit_index(addresses[*at]));
        // Keeping every unit of a kernel would cost more in fresh memory than reading them does.
        let is_kept = by_unit.len() <= MOST_KEPT_UNITS;
        let in_unit = |(index, positions): (Option<usize>, Vec<usize>)| {
            let passing = index.filter(|_| !is_kept).and_then(|index| self.read_unit(false, index));
            let unit = passing.as_deref().or_else(|| self.unit_in(false, index?))?;
            Some(
                positions
                    .into_iter()
                    .map(|at| (at, self.places_in(unit, addresses[at])))
                    .collect_vec(),
            )
        };
        let by_unit = by_unit.into_iter().sorted_unstable().collect_vec();
        let found: Vec<_> = by_unit.into_par_iter().with_min_len(4).filter_map(in_unit).collect();
        let mut places = vec![Vec::new(); addresses.len()];
        found.into_iter().flatten().for_each(|(at, found)| places[at] = found);
        places
    }

    fn places_in(&self, unit: &Unit, address: u64) -> Vec<Place> {
        let mut place = unit.lines().place(unit, address).unwrap_or_default();
        let mut places = Vec::new();
        for call in self.calls_at(unit, address).into_iter().rev() {
            let number =
                |name| call.number(name).and_then(|n| u32::try_from(n).ok()).filter(|n| *n > 0);
            let caller = Place {
                function: None,
                file: call
                    .number(gimli::DW_AT_call_file)
                    .and_then(|index| lines::file(unit, index)),
                line: number(gimli::DW_AT_call_line),
                column: number(gimli::DW_AT_call_column),
            };
            places.push(Place {
                function: call.symbol_name(),
                ..std::mem::replace(&mut place, caller)
            });
        }
        if places.is_empty() && place.line.is_some() {
            places.push(place);
        }
        places
    }

    /// Every address at which [`Self::places`] may change.
    pub(crate) fn boundaries(&self) -> Vec<u64> {
        let of_unit = |unit: &Unit| {
            let mut addresses = unit.with_entries().scope_boundaries();
            addresses.extend(unit.lines().addresses());
            addresses
        };
        self.all_units().flat_map_iter(of_unit).collect()
    }
}

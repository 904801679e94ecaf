//! Functions, the calls inlined into them, and variables.

use std::ops::Range;

use gimli::{Abbreviation, AttributeValue, DwTag, UnitOffset};
use rayon::prelude::*;

use super::entry::Walk;
use super::{Debug, Entry, Span, Unit, sorted_spans, span_at};

/// An argument or local variable of a machine frame.
#[derive(Clone, Copy)]
pub(crate) struct Local<'d> {
    pub(crate) entry: Entry<'d>,
    /// How many inlined calls deep it is declared.
    pub(crate) depth: usize,
    pub(crate) is_parameter: bool,
}

fn is_scope(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_inlined_subroutine
            | gimli::DW_TAG_lexical_block
            | gimli::DW_TAG_try_block
            | gimli::DW_TAG_catch_block
    )
}

fn has_code(abbreviation: &Abbreviation) -> bool {
    abbreviation
        .attributes()
        .iter()
        .any(|a| matches!(a.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
}

impl Unit {
    pub(super) fn is_c(&self) -> bool {
        matches!(
            self.language,
            Some(
                gimli::DW_LANG_C
                    | gimli::DW_LANG_C89
                    | gimli::DW_LANG_C99
                    | gimli::DW_LANG_C11
                    | gimli::DW_LANG_C17
            )
        )
    }

    fn entries(
        &self,
        enter: impl Fn(DwTag) -> bool,
    ) -> impl Iterator<Item = (UnitOffset, &Abbreviation)> {
        let mut walk = Walk::below(self, self.unit.root_offset());
        std::iter::from_fn(move || walk.as_mut()?.next(|_, tag| enter(tag)))
    }

    fn ranges(&self, offset: UnitOffset) -> impl Iterator<Item = Range<u64>> + use<> {
        let ranges =
            self.unit.entry(offset).and_then(|entry| self.dwarf.die_ranges(&self.unit, &entry));
        ranges.into_iter().flatten().map_while(Result::ok).map(|range| range.begin..range.end)
    }

    fn functions(&self) -> &[Span<UnitOffset>] {
        self.functions.get_or_init(|| {
            // Only in C are all functions at the top; elsewhere a lambda can sit anywhere.
            let is_c = self.is_c();
            let functions = self
                .entries(|_| !is_c)
                .filter(|(_, a)| a.tag() == gimli::DW_TAG_subprogram && has_code(a));
            let spans =
                |(of, _)| self.ranges(of).map(move |r| Span { start: r.start, end: r.end, of });
            sorted_spans(functions.flat_map(spans).collect())
        })
    }

    pub(super) fn scope_boundaries(&self) -> Vec<u64> {
        let is_call =
            |tag| matches!(tag, gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine);
        let calls = self.entries(|_| true).filter(|(_, a)| is_call(a.tag()) && has_code(a));
        calls.flat_map(|(offset, _)| self.ranges(offset)).flat_map(|r| [r.start, r.end]).collect()
    }

    /// Variables at fixed addresses, those that are `static` in a function included.
    fn globals(&self, debug: &Debug) -> &[(u64, UnitOffset)] {
        self.globals.get_or_init(|| {
            let holds = |tag| {
                matches!(
                    tag,
                    gimli::DW_TAG_namespace
                        | gimli::DW_TAG_subprogram
                        | gimli::DW_TAG_lexical_block
                )
            };
            let variables =
                self.entries(holds).filter(|(_, entry)| entry.tag() == gimli::DW_TAG_variable);
            let address = |offset| {
                let location =
                    Entry { debug, unit: self, offset }.attribute(gimli::DW_AT_location)?;
                let AttributeValue::Exprloc(expression) = location else { return None };
                let mut operations = expression.operations(self.unit.encoding());
                let address = match operations.next().ok()?? {
                    gimli::Operation::Address { address } => address,
                    gimli::Operation::AddressIndex { index } => {
                        self.dwarf.address(&self.unit, index).ok()?
                    }
                    _ => return None,
                };
                (address != 0 && operations.next().ok()?.is_none()).then_some((address, offset))
            };
            let mut globals: Vec<_> = variables.filter_map(|(offset, _)| address(offset)).collect();
            globals.sort_unstable();
            globals
        })
    }
}

impl<'d> Entry<'d> {
    pub(crate) fn code(self) -> Vec<Range<u64>> {
        self.unit.ranges(self.offset).collect()
    }

    fn covers(self, address: u64) -> bool {
        self.unit.ranges(self.offset).any(|range| range.contains(&address))
    }

    /// A function's variables that are in scope at `address`, outermost first.
    pub(crate) fn locals(self, address: u64) -> Vec<Local<'d>> {
        let mut locals = Vec::new();
        let mut scopes = vec![(self, 0)];
        while let Some((scope, depth)) = scopes.pop() {
            for entry in scope.children() {
                let tag = entry.tag();
                let is_parameter = tag == gimli::DW_TAG_formal_parameter;
                if is_parameter
                    || tag == gimli::DW_TAG_variable
                        && entry.attribute(gimli::DW_AT_declaration).is_none()
                {
                    locals.push(Local { entry, depth, is_parameter });
                } else if is_scope(tag) && entry.covers(address) {
                    scopes.push((
                        entry,
                        depth + usize::from(tag == gimli::DW_TAG_inlined_subroutine),
                    ));
                }
            }
        }
        locals
    }
}

impl Debug {
    pub(crate) fn function_at(&self, address: u64) -> Option<Entry<'_>> {
        self.function_in(self.unit_at(address)?, address)
    }

    fn function_in<'d>(&'d self, unit: &'d Unit, address: u64) -> Option<Entry<'d>> {
        let unit = unit.with_entries();
        Some(Entry { debug: self, unit, offset: span_at(unit.functions(), address)? })
    }

    /// The function at `address`, then each call inlined there, outermost first.
    pub(super) fn calls_at<'d>(&'d self, unit: &'d Unit, address: u64) -> Vec<Entry<'d>> {
        let Some(function) = self.function_in(unit, address) else { return Vec::new() };
        let (mut calls, mut scope) = (vec![function], function);
        while let Some(inner) = scope.children().find(|c| is_scope(c.tag()) && c.covers(address)) {
            calls.extend(Some(inner).filter(|_| inner.tag() == gimli::DW_TAG_inlined_subroutine));
            scope = inner;
        }
        calls
    }

    fn globals_of<'d>(&'d self, unit: &'d Unit) -> impl Iterator<Item = (u64, Entry<'d>)> {
        let unit = unit.with_entries();
        unit.globals(self)
            .iter()
            .map(move |&(at, offset)| (at, Entry { debug: self, unit, offset }))
    }

    /// The globals, with their addresses, that are compiled together with the code at `address`.
    pub(crate) fn globals_near(&self, address: u64) -> impl Iterator<Item = (u64, Entry<'_>)> {
        self.unit_at(address).into_iter().flat_map(|unit| self.globals_of(unit))
    }

    /// Every global, unless the program is so large that reading them all would be felt.
    pub(crate) fn globals_if_few(&self) -> impl Iterator<Item = (u64, Entry<'_>)> {
        const MOST_BYTES: usize = 2 << 20;
        let size: usize =
            self.units.units.iter().map(|(header, _)| header.length_including_self()).sum();
        let units = (0..self.units.units.len()).filter(move |_| size <= MOST_BYTES);
        units.filter_map(|index| self.unit_in(false, index)).flat_map(|unit| self.globals_of(unit))
    }

    /// The first global that passes the test. This may read every unit.
    pub(crate) fn find_global(
        &self,
        test: impl Fn(u64, Entry) -> bool + Sync,
    ) -> Option<(u64, Entry<'_>)> {
        self.all_units()
            .find_map_first(|unit| self.globals_of(unit).find(|(at, entry)| test(*at, *entry)))
    }

    /// The definition of a type that one unit only declares. This may read every unit.
    pub(super) fn find_definition(&self, name: &str) -> Option<Entry<'_>> {
        self.all_units().find_map_first(|unit| {
            let unit = unit.with_entries();
            let is_record = |tag| {
                matches!(
                    tag,
                    gimli::DW_TAG_structure_type
                        | gimli::DW_TAG_class_type
                        | gimli::DW_TAG_union_type
                )
            };
            let entries = unit.entries(|tag| tag == gimli::DW_TAG_namespace);
            (entries.filter(|(_, entry)| entry.has_children() && is_record(entry.tag())))
                .map(|(offset, _)| Entry { debug: self, unit, offset })
                .find(|entry| {
                    entry.name().as_deref() == Some(name)
                        && entry.attribute(gimli::DW_AT_declaration).is_none()
                })
        })
    }
}

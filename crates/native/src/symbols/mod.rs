//! From an address, or an obfuscated name, to the source.

pub(crate) mod breakpad;
mod cache;
mod demangle;
mod file;
mod finder;
mod id;
mod image;
mod pdb;
mod proguard;
mod report;
mod source_map;
mod swift;
mod table;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rayon::prelude::*;
use whodunit_case::Frame;

pub use self::cache::{AddedSymbols, CachedSymbols, add_symbols, list_symbols};
pub(crate) use self::demangle::{demangle, demangle_type};
use self::file::{Kind, SymbolFile};
pub(crate) use self::finder::Finder;
pub use self::finder::Search;
pub(crate) use self::id::{BuildId, Wanted};
pub(crate) use self::image::Image;
pub use self::report::look_up;
pub(crate) use self::report::symbolicate;
use crate::dwarf::Debug;
use crate::raw;
use crate::unwind::Cfi;

/// A position in the source.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub(crate) function: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) column: Option<u32>,
}

/// Turns one machine frame into a frame for each of its places, which run from the innermost.
pub(crate) fn expand(frame: &Frame, places: Vec<Place>) -> Vec<Frame> {
    let count = places.len();
    if count == 0 {
        return vec![frame.clone()];
    }
    let at = |(index, place): (usize, Place)| Frame {
        function: place.function.or_else(|| frame.function.clone()),
        line: place.line.or(frame.line.filter(|_| place.file.is_none())),
        file: place.file.or_else(|| frame.file.clone()),
        column: place.column,
        inlined: index + 1 < count,
        ..frame.clone()
    };
    places.into_iter().enumerate().map(at).collect()
}

/// The files of one module. Addresses here are offsets from the start of its image.
#[derive(Default)]
pub(crate) struct Symbols {
    pub(crate) binary: Option<Arc<Image>>,
    pub(crate) debug: Option<Arc<Image>>,
    supplement: Option<Arc<Image>>,
    pub(crate) breakpad: Option<breakpad::Breakpad>,
    pdb: Option<Bytes>,
    table: Option<Bytes>,
    /// A file that is used although nothing proves that it is the right build.
    unverified: Option<PathBuf>,
    /// A file of the right name and another build.
    refused: Option<(PathBuf, Option<BuildId>)>,
    dwarf: OnceLock<Option<Debug>>,
    cfi: OnceLock<Cfi>,
}

impl Symbols {
    fn add(&mut self, file: &SymbolFile) {
        match &file.kind {
            Kind::Image(image) => {
                if image.has_code() {
                    self.binary.get_or_insert_with(|| image.clone());
                }
                if image.has_dwarf() || !image.has_code() {
                    self.debug.get_or_insert_with(|| image.clone());
                }
            }
            Kind::Breakpad if self.breakpad.is_none() => {
                self.breakpad = breakpad::Breakpad::parse(&file.data)
            }
            Kind::Pdb => self.pdb = Some(file.data.clone()),
            Kind::Table => self.table = Some(file.data.clone()),
            Kind::Breakpad | Kind::Proguard | Kind::SourceMap => {}
        }
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.debug.is_some()
            || self.breakpad.is_some()
            || self.pdb.is_some()
            || self.table.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.binary.is_none() && !self.has_lines()
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.debug.iter().chain(&self.binary).map(|image| &**image)
    }

    pub(crate) fn link_base(&self) -> u64 {
        self.images().last().map_or(0, |image| image.link_base)
    }

    pub(crate) fn dwarf(&self) -> Option<&Debug> {
        self.dwarf
            .get_or_init(|| Debug::load(self.debug.as_ref()?, self.supplement.as_deref()))
            .as_ref()
    }

    pub(crate) fn cfi(&self) -> &Cfi {
        self.cfi.get_or_init(|| Cfi::load(self))
    }

    /// The mangled name and the extent of the function or variable at this offset.
    pub(crate) fn symbol(&self, offset: u64) -> Option<(String, Range<u64>)> {
        let address = offset.wrapping_add(self.link_base());
        let symbol = self.images().find_map(|image| image.symbol_at(address))?;
        let start = offset.checked_sub(address - symbol.address)?;
        Some((symbol.name(), start..start.saturating_add(symbol.size)))
    }

    /// The place of each offset, followed by the places that it was inlined into.
    pub(crate) fn places(&self, offsets: &[u64]) -> Vec<Vec<Place>> {
        if let Some(places) = self.pdb.as_ref().and_then(|file| pdb::places(file, offsets)) {
            return places;
        }
        if let Some(table) = &self.table {
            let places = |offset: &u64| table::places(table, *offset).unwrap_or_default();
            return offsets.par_iter().with_min_len(256).map(places).collect();
        }
        let mut places = self.mangled_places(offsets);
        let names = places.iter_mut().flatten().flat_map(|place| &mut place.function);
        names.for_each(|name| *name = demangle(name));
        places
    }

    fn mangled_places(&self, offsets: &[u64]) -> Vec<Vec<Place>> {
        let linked: Vec<_> = offsets.iter().map(|at| at.wrapping_add(self.link_base())).collect();
        let from_dwarf = self.dwarf().map(|debug| debug.places(&linked));
        let mut all = from_dwarf.unwrap_or_else(|| vec![Vec::new(); offsets.len()]);
        for (places, &offset) in all.iter_mut().zip(offsets) {
            if let Some(breakpad) = self.breakpad.as_ref().filter(|_| places.is_empty()) {
                *places = breakpad.places(offset);
            }
            if places.last().is_none_or(|place| place.function.is_none())
                && let Some((name, _)) = self.symbol(offset)
            {
                let outermost = places.pop().unwrap_or_default();
                places.push(Place { function: Some(name), ..outermost });
            }
        }
        all
    }

    /// Why this module's frames may be bare or wrong.
    pub(crate) fn warning(&self, wanted: &Wanted) -> Option<String> {
        let name = raw::file_name(&wanted.path);
        if let Some((path, id)) = &self.refused {
            let build = |id: &Option<BuildId>| {
                id.as_ref().map_or("another build".into(), |id| format!("build id {id}"))
            };
            let (path, found, needed) = (path.display(), build(id), build(&wanted.id));
            return Some(format!(
                "{path} was not used: it is {found}, and {name} ran as {needed}."
            ));
        }
        let path = self.unverified.as_ref()?.display();
        Some(format!("Unverified: {path} is used for {name}, for which no build id was recorded."))
    }

    /// The request that would give this module's frames their lines.
    pub(crate) fn need(&self, wanted: &Wanted) -> Option<String> {
        let name = raw::file_name(&wanted.path);
        let id = wanted.id.as_ref().map(|id| format!(" with build id {id}")).unwrap_or_default();
        let what =
            if self.is_empty() { "the binary and debug symbols" } else { "the debug symbols" };
        (!self.has_lines()).then(|| format!("Pass {what} of {name}{id} with --symbols."))
    }
}

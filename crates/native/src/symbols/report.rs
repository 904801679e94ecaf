//! Symbolicates the frames of a text report.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use whodunit_case::{Address, Format, Frame, Report};

use super::file::{Kind, SymbolFile};
use super::{
    BuildId, Finder, Search, Symbols, Wanted, cache, demangle, expand, proguard, source_map,
};
use crate::process::is_system_path;
use crate::{Error, Result};

/// Returns the requests for symbols that the application's frames still need.
pub(crate) fn symbolicate(report: &mut Report, finder: &Finder) -> Vec<String> {
    let mut needs = add_native_places(report, finder);
    needs.extend(apply_mappings(report, finder));
    needs
}

fn add_native_places(report: &mut Report, finder: &Finder) -> Vec<String> {
    use Format::*;
    // These print an address inside the call; the others print where it returns to.
    let is_adjusted = matches!(
        report.format,
        AndroidTombstone | AndroidAnr | HarmonyCppcrash | HarmonyAppfreeze | Sanitizer
    );
    let site = |index: usize, frame: &Frame| {
        let offset = frame.module_offset.filter(|_| frame.line.is_none())?.0;
        Some((frame.module.clone()?, offset.saturating_sub((index > 0 && !is_adjusted).into())))
    };
    let mut modules: HashMap<String, (Frame, Vec<u64>)> = HashMap::new();
    for (index, frame) in report.stacks_mut().flat_map(|stack| stack.iter_mut().enumerate()) {
        if let Some((module, offset)) = site(index, frame) {
            frame.function = frame.function.as_deref().map(demangle);
            modules.entry(module).or_insert_with(|| (frame.clone(), Vec::new())).1.push(offset);
        }
    }
    let (mut needs, mut found) = (Vec::new(), HashMap::new());
    for (module, (frame, offsets)) in modules.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let Some(wanted) = Wanted::for_frame(&frame, report) else { continue };
        let symbols = finder.find(&wanted);
        report.warnings.extend(symbols.warning(&wanted));
        let is_on_top =
            report.faulting_frames().iter().any(|frame| frame.module.as_ref() == Some(&module));
        let listed =
            report.modules.iter().find(|listed| crate::raw::file_name(&listed.path) == module);
        if is_on_top && wanted.id.is_some() && !is_system_path(listed.map_or(&module, |m| &m.path))
        {
            needs.extend(symbols.need(&wanted));
        }
        let places = symbols.places(&relative(&symbols, &offsets));
        found.extend(offsets.into_iter().map(|offset| (module.clone(), offset)).zip(places));
    }
    for stack in report.stacks_mut().filter(|_| !found.is_empty()) {
        let places = |index, frame| site(index, frame).and_then(|site| found.get(&site));
        let frames = stack.iter().enumerate();
        *stack = frames
            .flat_map(|(i, frame)| expand(frame, places(i, frame).cloned().unwrap_or_default()))
            .collect();
    }
    needs
}

/// Tools print an address in a fixed-position executable as the linker saw it.
fn relative(symbols: &Symbols, addresses: &[u64]) -> Vec<u64> {
    let base = symbols.link_base();
    let is_linked = |address| symbols.images().any(|image| image.segment(address).is_some());
    addresses.iter().map(|&at| if is_linked(at) { at.wrapping_sub(base) } else { at }).collect()
}

fn apply_mappings(report: &mut Report, finder: &Finder) -> Option<String> {
    let frames = || report.threads.iter().flat_map(|thread| &thread.frames);
    let mapping_id = frames().find_map(proguard::wanted_id);
    let script_ids = frames()
        .filter(|frame| frame.column.is_some())
        .filter_map(|f| BuildId::parse(f.build_id.as_ref()?));
    let ids: Vec<_> = script_ids.chain(mapping_id.clone()).unique().collect();
    let mut files = finder.given.clone();
    if let Some(folder) = &finder.search.cache {
        files.extend(
            ids.iter()
                .flat_map(|id| cache::files(folder, id))
                .flat_map(|path| SymbolFile::all_in(&path)),
        );
        // Platforms print `1.4.2`, `1.4.2 (310)` or `shop@1.4.2+310`.
        let printed = report.process.version.iter();
        let versions = printed.flat_map(|version| {
            [version.as_str()].into_iter().chain(version.split([' ', '@', '+']))
        });
        let folder = versions
            .map(|version| cache::version_folder(folder, version))
            .find(|path| path.is_dir());
        files.extend(folder.iter().flat_map(|folder| SymbolFile::all_under(folder)));
    }
    let is_proven = |file: &SymbolFile| file.id.as_ref().is_some_and(|id| ids.contains(id));
    let (mappings, maps): (Vec<_>, Vec<_>) = (files.iter())
        .filter(|file| matches!(file.kind, Kind::Proguard | Kind::SourceMap))
        .partition(|file| matches!(file.kind, Kind::Proguard));
    let mut usable = mappings.into_iter().filter(|file| mapping_id.is_none() || is_proven(file));
    let mapping = usable.find(|file| proguard::retrace(report, &file.data));
    let is_only = maps.len() == 1;
    let used: Vec<_> = maps
        .into_iter()
        .filter(|file| source_map::apply(report, file, is_only))
        .chain(mapping)
        .collect();
    for file in used.into_iter().filter(|file| !is_proven(file)) {
        report
            .warnings
            .push(format!("Unverified: no id proves that {} belongs to this build.", file.name));
    }
    let id = mapping_id.filter(|_| mapping.is_none())?;
    Some(format!("Pass the R8 mapping with id {id} with --symbols."))
}

/// The frames at each address of a module, which is a symbol file's path or a cached build id.
pub fn look_up(search: &Search, module: &str, addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
    let mut search = search.clone();
    let mut wanted = Wanted {
        path: module.to_owned(),
        id: BuildId::parse(module),
        is_main: true,
        ..Wanted::default()
    };
    if wanted.id.is_none() || Path::new(module).exists() {
        search.binary = Some(module.into());
    }
    let finder = Finder::new(&search)?;
    wanted.id = finder.binary().map_or(wanted.id, |file| file.id.clone());
    let symbols = finder.find(&wanted);
    if symbols.is_empty() {
        return Err(Error::Question(format!("no symbols are cached for build id {module}")));
    }
    let frames = |(address, places): (&u64, Vec<_>)| {
        expand(&Frame { address: Some(Address(*address)), ..Frame::default() }, places)
    };
    Ok(addresses.iter().zip(symbols.places(&relative(&symbols, addresses))).map(frames).collect())
}

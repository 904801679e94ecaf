//! Finds the files that belong to a module, and refuses those of another build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{Kind, SymbolFile};
use super::{Image, Symbols, Wanted, cache};
use crate::raw::{self, Fields};
use crate::{Error, Result};

/// Where to look for binaries and symbols.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The program that crashed.
    pub binary: Option<PathBuf>,
    /// Files and folders, searched by content.
    pub paths: Vec<PathBuf>,
    /// The folder that [`crate::add_symbols`] fills.
    pub cache: Option<PathBuf>,
    /// Folders that mirror a device's file system, such as Xcode's device support.
    pub roots: Vec<PathBuf>,
    /// debuginfod servers. Nothing is fetched while this is empty.
    pub debuginfod: Vec<String>,
}

pub(crate) struct Finder {
    pub(super) search: Search,
    binary: Vec<SymbolFile>,
    pub(super) given: Vec<SymbolFile>,
}

enum Fit {
    Proven,
    /// Nothing tells the builds apart.
    Assumed,
    OtherBuild,
    Unrelated,
}

impl Finder {
    pub(crate) fn new(search: &Search) -> Result<Self> {
        let read = |path: &PathBuf| {
            let is_folder = path.metadata().map_err(Error::reading(path))?.is_dir();
            let files = SymbolFile::all_under(path);
            if files.is_empty() && !is_folder {
                Err(Error::NoSymbols(path.clone()))
            } else {
                Ok(files)
            }
        };
        let binary = search.binary.as_ref().map(read).transpose()?.unwrap_or_default();
        let given = search.paths.iter().map(read).collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { search: search.clone(), binary, given })
    }

    /// The contents of the program that the user named.
    pub(crate) fn binary(&self) -> Option<&SymbolFile> {
        self.binary.first()
    }

    pub(crate) fn find(&self, wanted: &Wanted) -> Symbols {
        let mut found = Symbols::default();
        if let Some(contents) = &wanted.contents {
            found.binary = Image::parse(Path::new(&wanted.path), contents.clone()).map(Arc::new);
            return found;
        }
        let name = raw::file_name(&wanted.path);
        let mut other_build = None;
        let mut consider = |found: &mut Symbols, file: &SymbolFile, is_meant: bool| match fit(
            file,
            wanted,
            is_meant || is_named(file, name),
        ) {
            Fit::Proven => found.add(file),
            Fit::Assumed if found.binary.is_none() => {
                found.add(file);
                found.unverified = Some(file.path.clone());
            }
            Fit::OtherBuild => other_build = other_build.take().or_else(|| Some(file.clone())),
            Fit::Assumed | Fit::Unrelated => {}
        };
        self.binary.iter().for_each(|file| consider(&mut found, file, wanted.is_main));
        self.given.iter().for_each(|file| consider(&mut found, file, false));
        // Where only a name ties a file to the module, the user has to point at it.
        let is_checkable =
            wanted.id.is_some() || wanted.first_page.is_some() || wanted.dynamic_section.is_some();
        let cached = self
            .search
            .cache
            .iter()
            .zip(&wanted.id)
            .flat_map(|(folder, id)| cache::files(folder, id));
        for path in cached.chain(self.places_of_binary(wanted).filter(|_| is_checkable)) {
            if found.binary.is_none()
                || path.starts_with(self.search.cache.as_deref().unwrap_or(&path))
            {
                SymbolFile::all_in(&path).iter().for_each(|file| consider(&mut found, file, false));
            }
        }
        self.add_debug_file(wanted, &mut found);
        if found.is_empty() {
            found.refused = other_build.map(|file| (file.path, file.id));
        }
        found
    }

    fn places_of_binary(&self, wanted: &Wanted) -> impl Iterator<Item = PathBuf> {
        let name = raw::file_name(&wanted.path);
        let beside_binary = self.search.binary.iter().map(move |path| path.with_file_name(name));
        let in_roots =
            self.search.roots.iter().map(|root| root.join(wanted.path.trim_start_matches('/')));
        // Debian keeps the libraries of other processors here, and qemu-user runs with them.
        let cross = (wanted.arch == Some(crate::arch::Arch::Arm64))
            .then(|| Path::new("/usr/aarch64-linux-gnu/lib").join(name));
        [PathBuf::from(&wanted.path)].into_iter().chain(beside_binary).chain(in_roots).chain(cross)
    }

    fn add_debug_file(&self, wanted: &Wanted, found: &mut Symbols) {
        let binary = found.binary.clone();
        let id = wanted.id.clone().or_else(|| binary.as_ref()?.id.clone());
        let link = binary.as_ref().and_then(|binary| binary.section("gnu_debuglink"));
        let belongs = |file: &SymbolFile| match (&id, &file.id, &link) {
            (Some(id), Some(own), _) => id.matches(own),
            (None, None, Some(link)) => {
                let mut checksum = flate2::Crc::new();
                checksum.update(&file.data);
                link.u32_at(link.len().saturating_sub(4)) == Some(checksum.sum())
            }
            _ => false,
        };
        let mut places: Vec<_> = id.iter().map(|id| by_build_id(id.as_str())).collect();
        if let Some(path) = binary.as_ref().map(|binary| &binary.path) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            places
                .push(path.with_file_name(format!("{name}.dSYM/Contents/Resources/DWARF/{name}")));
            places.push(path.with_extension("pdb"));
            if let Some(linked) = link.as_ref().and_then(|link| link.text_at(0, 255)) {
                let beside = path.with_file_name(&linked);
                let mirrored =
                    Path::new(DEBUG_ROOT).join(beside.strip_prefix("/").unwrap_or(&beside));
                places.extend([path.with_file_name(format!(".debug/{linked}")), beside, mirrored]);
            }
        }
        let fetched = std::iter::once_with(|| cache::fetch(&self.search, id.as_ref()?)).flatten();
        let on_disk = places.into_iter().chain(fetched).flat_map(|path| SymbolFile::all_in(&path));
        let mut candidates = self.given.iter().cloned().chain(on_disk);
        while !found.has_lines()
            && let Some(file) = candidates.next()
        {
            if belongs(&file) {
                found.add(&file);
            }
        }
        found.supplement = found.debug.as_deref().and_then(|debug| self.supplement(debug));
    }

    /// The file into which `dwz` moved what several debug files share.
    fn supplement(&self, debug: &Image) -> Option<Arc<Image>> {
        let link = debug.section("gnu_debugaltlink")?;
        let path = link.text_at(0, 4096)?;
        let id = super::BuildId::from_bytes(link.get(path.len() + 1..)?)?;
        let places = [debug.path.with_file_name("").join(path), by_build_id(id.as_str())];
        let cached = self.search.cache.iter().flat_map(|folder| cache::files(folder, &id));
        let on_disk = places.into_iter().chain(cached).flat_map(|path| SymbolFile::all_in(&path));
        self.given.iter().cloned().chain(on_disk).find_map(|file| match file.kind {
            Kind::Image(image) if file.id.as_ref() == Some(&id) => Some(image),
            _ => None,
        })
    }
}

const DEBUG_ROOT: &str = "/usr/lib/debug";

fn by_build_id(id: &str) -> PathBuf {
    format!("{DEBUG_ROOT}/.build-id/{}/{}.debug", &id[..2], &id[2..]).into()
}

fn is_named(file: &SymbolFile, module: &str) -> bool {
    let stem = |name| {
        str::trim_end_matches(name, ".debug")
            .trim_end_matches(".pdb")
            .trim_end_matches(".exe")
            .trim_end_matches(".dll")
    };
    stem(&file.name) == stem(module)
}

fn fit(file: &SymbolFile, wanted: &Wanted, is_meant: bool) -> Fit {
    let image = match &file.kind {
        Kind::Image(image) => Some(image),
        Kind::Proguard | Kind::SourceMap => return Fit::Unrelated,
        _ => None,
    };
    let same_id = wanted.id.as_ref().map(|id| file.id.as_ref().is_some_and(|own| own.matches(id)));
    if same_id == Some(true) {
        return Fit::Proven;
    }
    let arches = image.and_then(|image| image.arch).zip(wanted.arch);
    if !is_meant || arches.is_some_and(|(own, wanted)| own != wanted) {
        return Fit::Unrelated;
    }
    // Stripping rewrites the ELF header's own fields, but nothing that follows it.
    let same_start =
        wanted.first_page.as_ref().map(|page| page.get(64..) == file.data.get(64..page.len()));
    let same_layout = wanted
        .dynamic_section
        .map(|at| image.and_then(|i| i.section_address("dynamic")) == Some(at));
    if [same_id, same_start, same_layout].contains(&Some(false)) {
        Fit::OtherBuild
    } else {
        Fit::Assumed
    }
}

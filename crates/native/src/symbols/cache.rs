//! The symbol cache: a flat folder of files named `ID.KIND`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::file::{Kind, SymbolFile};
use super::{BuildId, Search, Symbols, table};
use crate::{Error, Result};

/// A file in the cache.
#[derive(Debug, Serialize, Deserialize)]
pub struct CachedSymbols {
    /// The build id, or `v` and the app version for a file that has none.
    pub id: String,
    pub kind: String,
    pub bytes: u64,
    /// Where it was copied from, when it has just been added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<PathBuf>,
}

/// What [`add_symbols`] did.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AddedSymbols {
    pub added: Vec<CachedSymbols>,
    /// Files that nothing could be matched with later, for want of an id or a version.
    pub without_id: Vec<PathBuf>,
}

/// Copies every symbol file under `path` into the cache. `version` names the release that mappings
/// and source maps belong to.
pub fn add_symbols(cache: &Path, path: &Path, version: Option<&str>) -> Result<AddedSymbols> {
    path.metadata().map_err(Error::reading(path))?;
    let files = SymbolFile::all_under(path);
    if files.is_empty() {
        return Err(Error::NoSymbols(path.to_owned()));
    }
    let mut outcome = AddedSymbols::default();
    for file in files {
        let kind = file.kind.name();
        let by_version = version.filter(|_| matches!(file.kind, Kind::Proguard | Kind::SourceMap));
        let mut stored = Vec::new();
        if let Some(version) = by_version {
            let folder = version_folder(cache, version);
            store(&folder.join(path_safe(&file.name)), &file.data)?;
            stored.push(format!("v{version}"));
        }
        if let Some(id) = &file.id {
            let target = cache.join(format!("{id}.{kind}"));
            store(&target, &file.data)?;
            let mut symbols = Symbols::default();
            symbols.add(&file);
            if let Some(table) = table::build(&symbols) {
                store(&target.with_extension("table"), &table)?;
            }
            // A minidump may know a module only by Breakpad's spelling of its id.
            for spelling in &id.spellings()[1..] {
                store(&cache.join(format!("{spelling}.alias")), id.as_str().as_bytes())?;
            }
            stored.push(id.to_string());
        }
        if stored.is_empty() {
            outcome.without_id.push(file.path.clone());
        }
        let (bytes, from) = (file.data.len() as u64, Some(file.path));
        let entry = |id| CachedSymbols { id, kind: kind.into(), bytes, from: from.clone() };
        outcome.added.extend(stored.into_iter().map(entry));
    }
    Ok(outcome)
}

pub fn list_symbols(cache: &Path) -> Vec<CachedSymbols> {
    let entry = |file: SymbolFile| {
        let folder = file.path.parent().filter(|folder| *folder != cache).and_then(Path::file_name);
        let id = folder.or(file.path.file_stem())?.to_string_lossy().into_owned();
        let (kind, bytes) = (file.kind.name().into(), file.data.len() as u64);
        Some(CachedSymbols { id, kind, bytes, from: None })
    };
    SymbolFile::all_under(cache).into_iter().filter_map(entry).collect()
}

fn store(target: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        let folder = target.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::writing(target))
}

/// The cached files that may belong to this build.
pub(super) fn files(cache: &Path, id: &BuildId) -> Vec<PathBuf> {
    const KINDS: [&str; 8] =
        ["table", "unstripped", "binary", "debug", "breakpad", "pdb", "mapping", "sourcemap"];
    let alias = std::fs::read_to_string(cache.join(format!("{id}.alias"))).ok();
    let full = alias.and_then(|text| BuildId::parse(&text)).map(|id| id.to_string());
    let spellings = id.spellings().into_iter().chain(full);
    let paths = spellings.flat_map(|id| KINDS.map(|kind| cache.join(format!("{id}.{kind}"))));
    paths.filter(|path| path.exists()).collect()
}

pub(super) fn version_folder(cache: &Path, version: &str) -> PathBuf {
    cache.join(format!("v{}", path_safe(version)))
}

fn path_safe(name: &str) -> String {
    name.replace(['/', '\\', ':', '\0'], "_")
}

/// Downloads a debug file from the configured debuginfod servers into the cache.
pub(super) fn fetch(search: &Search, id: &BuildId) -> Option<PathBuf> {
    let cache = search.cache.as_ref()?;
    search.debuginfod.iter().find_map(|server| {
        std::fs::create_dir_all(cache).ok()?;
        let download = tempfile::NamedTempFile::new_in(cache).ok()?;
        let status = Command::new("curl")
            .args(["--disable", "--silent", "--fail", "--location", "--globoff"])
            .args(["--proto", "=http,https", "--connect-timeout", "5", "--max-time", "600"])
            .args(["--url", &format!("{}/buildid/{id}/debuginfo", server.trim_end_matches('/'))])
            .stdin(Stdio::null())
            .stdout(download.reopen().ok()?)
            .status()
            .ok()?;
        let file = SymbolFile::all_in(download.path()).pop().filter(|_| status.success())?;
        let target = cache.join(format!("{id}.{}", file.kind.name()));
        (file.id?.matches(id) && download.persist(&target).is_ok()).then_some(target)
    })
}

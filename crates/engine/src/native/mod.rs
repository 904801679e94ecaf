//! Core dumps, minidumps and symbols.

mod capture;
mod pull;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use whodunit_case::Frame;
pub use whodunit_native::{AddedSymbols, Bridge, CachedSymbols, Device, Ending, Focus, Question};
use whodunit_native::{Process, Search};

pub use self::capture::{Captured, capture};
pub use self::pull::{Pulled, pull};
use crate::{Context, Result};

/// The `[symbols]` table of the configuration.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// Folders that mirror a device's or a container's file system.
    roots: Vec<PathBuf>,
    debuginfod: Vec<String>,
}

/// The binaries and symbols that the user points to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Symbols {
    pub binary: Option<PathBuf>,
    pub paths: Vec<PathBuf>,
    /// The user's home folder, under which Xcode keeps the symbols of devices.
    pub user_home: Option<PathBuf>,
}

impl Context {
    fn symbol_cache(&self) -> PathBuf {
        self.home().join("symbols")
    }

    pub(crate) fn search(&self, symbols: &Symbols) -> Search {
        let settings = &self.config().symbols;
        let xcode = symbols.user_home.iter().flat_map(|home| device_support(home));
        Search {
            binary: symbols.binary.clone(),
            paths: symbols.paths.clone(),
            cache: Some(self.symbol_cache()),
            roots: settings.roots.iter().cloned().chain(xcode).collect(),
            debuginfod: settings.debuginfod.clone(),
        }
    }
}

/// `iOS DeviceSupport/17.4 (21E219)/Symbols` and its like.
fn device_support(home: &Path) -> Vec<PathBuf> {
    let children = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let platforms = children(home.join("Library/Developer/Xcode"));
    let platforms = platforms.filter(|folder| folder.to_string_lossy().ends_with(" DeviceSupport"));
    platforms.flat_map(children).map(|version| version.join("Symbols")).collect()
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Explored {
    pub lines: Vec<String>,
}

pub fn explore(
    context: &Context,
    dump: &Path,
    symbols: &Symbols,
    question: &Question,
    focus: Focus,
) -> Result<Explored> {
    let process = Process::open(dump, &context.search(symbols))?;
    context.redacted(&Explored { lines: process.answer(question, focus)? })
}

pub fn add_symbols(context: &Context, path: &Path, version: Option<&str>) -> Result<AddedSymbols> {
    context.redacted(&whodunit_native::add_symbols(&context.symbol_cache(), path, version)?)
}

pub fn list_symbols(context: &Context) -> Result<Vec<CachedSymbols>> {
    context.redacted(&whodunit_native::list_symbols(&context.symbol_cache()))
}

/// The frames at each address of a module, which is a file or a cached build id.
pub fn look_up(context: &Context, module: &str, addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
    let mut found =
        whodunit_native::look_up(&context.search(&Symbols::default()), module, addresses)?;
    let mut redactor = context.redactor()?;
    let mut harmless = rustc_hash::FxHashSet::default();
    for text in found
        .iter_mut()
        .flatten()
        .flat_map(|frame| [&mut frame.function, &mut frame.file])
        .flatten()
    {
        // The same few thousand names recur, and nearly all hide nothing.
        if !harmless.contains(text.as_str()) {
            match redactor.text(text).into_owned() {
                same if same == *text => drop(harmless.insert(same)),
                redacted => *text = redacted,
            }
        }
    }
    Ok(found)
}

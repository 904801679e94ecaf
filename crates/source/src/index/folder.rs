//! The index's folders on disk: locking, unfinished files and the size cap.

use std::fs::{self, DirBuilder, File, Metadata};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::{Error, Result};

const UNFINISHED: &str = "unfinished";

/// How exactly a file's time tells when it was last used.
const USE_RESOLUTION: Duration = Duration::from_secs(60);

/// The index copies source code, so only its owner may read it.
fn create(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io(folder))
}

/// Waits to be the only writer of `folder`, then clears what a killed one left there.
pub(super) fn lock(folder: &Path) -> Result<File> {
    create(folder)?;
    let lock = File::open(folder).map_err(Error::io(folder))?;
    lock.lock().map_err(Error::io(folder))?;
    entries(folder).filter(|path| is_unfinished(path)).for_each(|path| discard(&path));
    Ok(lock)
}

/// Only for the holder of the folder's lock.
pub(super) fn unfinished_file(folder: &Path) -> Result<NamedTempFile> {
    let suffix = format!(".{UNFINISHED}");
    let file =
        tempfile::Builder::new().prefix("").rand_bytes(16).suffix(&suffix).tempfile_in(folder);
    file.map_err(Error::io(folder))
}

/// The complete files of `folder`, most recently used first.
pub(super) fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = entries(folder).filter(|path| !is_unfinished(path)).collect();
    files
        .sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().ok().map(|file| used(&file))));
    files
}

/// Another process may have been first, and one that has the file open keeps reading it.
pub(super) fn discard(path: &Path) {
    let _ = fs::remove_file(path);
}

pub(super) fn mark_used(file: &File) {
    let age = file.metadata().ok().and_then(|file| used(&file).elapsed().ok());
    if age.is_some_and(|age| age > USE_RESOLUTION) {
        // A read-only index still answers.
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Removes the least recently used files under `root` until it fits, sparing those in use.
pub(super) fn evict(root: &Path, cap: u64, in_use: &[&Path]) {
    let mut files = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            Ok(folder) if folder.is_dir() => pending.extend(entries(&path)),
            Ok(file) => files.push((used(&file), file.len(), path)),
            Err(_) => {}
        }
    }
    files.sort();
    let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
    for (used, size, path) in files {
        let is_being_written =
            is_unfinished(&path) && !used.elapsed().is_ok_and(|age| age > USE_RESOLUTION);
        if total > cap && !is_being_written && !in_use.contains(&path.as_path()) {
            discard(&path);
            total -= size;
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_unfinished(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == UNFINISHED)
}

fn used(file: &Metadata) -> SystemTime {
    file.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

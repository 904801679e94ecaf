//! The folder on disk behind a checkout.
//!
//! Removing a folder can take milliseconds, on a disk that discards freed blocks at once. So a
//! checkout ends by removing only its files, and its empty folders go while a later one is in use.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Result;
use crate::error::Explain;

/// A folder this young may be one that its maker has yet to lock.
const SETTLED: Duration = Duration::from_secs(60);
const EMPTIED: &str = "emptied";
/// Past this many, leftovers are removed before anything else happens.
const MAX_LEFTOVERS: usize = 256;

/// Locked while in use, so that what a killed process left behind can be told apart and removed.
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub(super) fn create(parent: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(parent).at(parent)?;
        let parent = parent.canonicalize().at(parent)?;
        let path = tempfile::Builder::new().prefix("").tempdir_in(&parent).at(&parent)?.keep();
        let lock = File::open(&path).at(&path)?;
        lock.lock().at(&path)?;
        Ok(Self { path, _lock: lock })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes what earlier checkouts left, for as long as this process lives.
    pub(super) fn sweep_others(&self) {
        let others = self.path.parent().and_then(|parent| fs::read_dir(parent).ok());
        let others = others.into_iter().flatten().flatten().map(|entry| entry.path());
        let leftovers: Vec<PathBuf> = others.filter(|path| is_leftover(path)).collect();
        let count = leftovers.len();
        let sweep = move || leftovers.iter().for_each(|path| remove(path));
        match count {
            0 => {}
            1..MAX_LEFTOVERS => drop(std::thread::Builder::new().spawn(sweep)),
            _ => sweep(),
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        remove_files(&self.path);
        let _ = fs::rename(&self.path, self.path.with_extension(EMPTIED));
    }
}

fn is_leftover(path: &Path) -> bool {
    let age = || path.metadata().ok().and_then(|meta| meta.modified().ok()?.elapsed().ok());
    path.extension().is_some_and(|extension| extension == EMPTIED)
        || (age() > Some(SETTLED) && File::open(path).is_ok_and(|folder| folder.try_lock().is_ok()))
}

/// Whatever cannot be removed now is tried again when the next checkout is made.
pub(super) fn remove(path: &Path) {
    if fs::remove_dir_all(path).is_err() {
        remove_files(path);
        let _ = fs::remove_dir_all(path);
    }
}

fn remove_files(path: &Path) {
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        // Overlays and Go's module cache leave folders that even their owner may not change.
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

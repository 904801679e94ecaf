//! The folder on disk behind a checkout.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Result;
use crate::error::Explain;

/// A folder this young may be one that its maker has yet to lock.
const SETTLED: Duration = Duration::from_secs(60);

/// Locked while in use, so that what a killed process left behind can be told apart and removed.
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub(super) fn create(parent: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(parent).at(parent)?;
        let parent = parent.canonicalize().at(parent)?;
        for entry in fs::read_dir(&parent).at(&parent)?.flatten() {
            if is_abandoned(&entry.path()) {
                remove(&entry.path());
            }
        }
        let path = tempfile::Builder::new().prefix("").tempdir_in(&parent).at(&parent)?.keep();
        let lock = File::open(&path).at(&path)?;
        lock.lock().at(&path)?;
        Ok(Self { path, _lock: lock })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn clear(&self, part: &Path) {
        debug_assert!(part.starts_with(&self.path));
        remove(part);
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

fn is_abandoned(path: &Path) -> bool {
    let age = path.metadata().ok().and_then(|meta| meta.modified().ok()?.elapsed().ok());
    age > Some(SETTLED) && File::open(path).is_ok_and(|folder| folder.try_lock().is_ok())
}

/// Whatever cannot be removed now is tried again when the next checkout is made.
pub(super) fn remove(path: &Path) {
    if fs::remove_dir_all(path).is_err() {
        // Overlays and Go's module cache leave folders that even their owner may not change.
        let mut folders = vec![path.to_owned()];
        while let Some(folder) = folders.pop() {
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inner.map(|entry| entry.path()));
        }
        let _ = fs::remove_dir_all(path);
    }
}

//! One index for every commit, keyed by blob.
//!
//! ```text
//! ROOT/REPOSITORY/segments/…   text and trigrams of blobs
//!                 views/TREE   where each file of a tree is in the segments
//!                 KIND/…       other data derived from objects
//! ```
//!
//! Files are written once and renamed into place, so readers take no lock. Any of them may be
//! lost, evicted or damaged at any time; whoever notices makes it again.

mod build;
mod derived;
mod folder;
mod keys;
mod overlay;
mod postings;
mod query;
mod sealed;
mod segment;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use self::derived::Derived;
pub(crate) use self::overlay::{Candidate, Overlay};
pub(crate) use self::query::Query;
use crate::{Error, Repository, Result, Snapshot};

const SMALL_FILE_BYTES: usize = 16 << 20;
const MAX_SMALL_FILES: usize = 16;

/// Every repair discards a file; more of them mean that the disk loses what is written.
const MAX_REPAIRS: usize = 64;

/// Making one touches nothing on disk.
#[derive(Clone)]
pub struct Index {
    root: PathBuf,
    cap: u64,
    progress: Option<Arc<Observer>>,
}

type Observer = dyn Fn(Progress<'_>) + Send + Sync;

/// How far the indexing of one repository has come. The last report has `done == total`.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub repository: &'a str,
    pub done: usize,
    pub total: usize,
}

/// A snapshot that can be searched. The first search indexes whatever is new in it.
pub struct Indexed {
    index: Index,
    snapshot: Snapshot,
    overlay: Mutex<Option<Arc<Overlay>>>,
}

impl Index {
    pub const DEFAULT_CAP: u64 = 10 << 30;

    /// `cap` is in bytes. Only what a single snapshot needs may exceed it.
    pub fn new(root: impl Into<PathBuf>, cap: u64) -> Self {
        Self { root: root.into(), cap, progress: None }
    }

    pub fn with_progress(self, progress: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    pub fn open(&self, snapshot: &Snapshot) -> Indexed {
        Indexed { index: self.clone(), snapshot: snapshot.clone(), overlay: Mutex::default() }
    }

    /// The cache of one kind of data. `kind` names a folder, and changes whenever the data's
    /// meaning or encoding does: `outlines-3`.
    pub fn derived(&self, repository: &Repository, kind: &str) -> Derived {
        Derived::open(self.clone(), self.folder_of(repository).join(kind))
    }

    /// Deletes all that was derived from the repository.
    pub fn forget(&self, repository: &Repository) -> Result<()> {
        let folder = self.folder_of(repository);
        match std::fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::io(&folder)(error))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn report(&self, repository: &Repository, done: usize, total: usize) {
        if let Some(progress) = &self.progress {
            progress(Progress { repository: repository.name(), done, total });
        }
    }

    /// Everything inside is keyed by content, so two clones that collide here only share.
    fn folder_of(&self, repository: &Repository) -> PathBuf {
        self.root.join(repository.key())
    }

    fn evict(&self, in_use: &[&Path]) {
        folder::evict(&self.root, self.cap, in_use);
    }
}

impl Indexed {
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Indexes now what the first search would.
    pub fn prepare(&self) -> Result<()> {
        self.read(|_| Ok(()))
    }

    /// Runs `query`, and again after a repair whenever it meets damage.
    pub(crate) fn read<T>(&self, query: impl Fn(&Overlay) -> Result<T>) -> Result<T> {
        let mut repairs = 0;
        loop {
            match self.overlay().and_then(|overlay| query(&overlay)) {
                Err(Error::DamagedIndex(path)) if repairs < MAX_REPAIRS => {
                    folder::discard(&path);
                    *self.overlay.lock().unwrap_or_else(PoisonError::into_inner) = None;
                    repairs += 1;
                }
                answer => return answer,
            }
        }
    }

    fn overlay(&self) -> Result<Arc<Overlay>> {
        // Listing a working tree uses rayon, which may run a task that wants the lock below.
        if self.snapshot.is_working_tree() {
            self.snapshot.files()?;
        }
        let mut slot = self.overlay.lock().unwrap_or_else(PoisonError::into_inner);
        let overlay = match slot.take() {
            Some(overlay) => overlay,
            None => Arc::new(Overlay::open(&self.index, &self.snapshot)?),
        };
        Ok(Arc::clone(slot.insert(overlay)))
    }
}

/// Each commit may leave a small file, and each file costs every later query a little.
fn small_files_to_merge<T>(files: &[T], size: impl Fn(&T) -> usize) -> Vec<&T> {
    let small: Vec<_> = files.iter().filter(|file| size(file) < SMALL_FILE_BYTES).collect();
    if small.len() > MAX_SMALL_FILES { small } else { Vec::new() }
}

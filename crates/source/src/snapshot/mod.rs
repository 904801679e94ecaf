//! The files of a repository at one moment.

pub(crate) mod changes;
mod tree;
mod working_tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gix::ObjectId;

use crate::text::as_text;
use crate::{Error, Objects, Pathspec, Repository, Result};

pub(crate) const MAX_FILE_BYTES: u64 = 256 << 20;

/// A commit, or the working tree with its uncommitted edits and unignored new files.
///
/// Making one is free, and clones share the list of files once it is read.
#[derive(Clone, Debug)]
pub struct Snapshot {
    repository: Repository,
    commit: Option<ObjectId>,
    is_working_tree: bool,
    listing: Arc<OnceLock<Listing>>,
}

/// A regular file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// From the top of the repository, with `/` between folders.
    pub path: String,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Blob(ObjectId),
    /// New, or possibly changed since git last looked: only the file at this path can say.
    OnDisk(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submodule {
    pub path: String,
    pub commit: ObjectId,
}

#[derive(Debug, Default)]
struct Listing {
    files: Vec<File>,
    symlinks: Vec<String>,
    submodules: Vec<Submodule>,
}

impl Snapshot {
    pub(crate) fn of_commit(repository: &Repository, commit: ObjectId) -> Self {
        Self { is_working_tree: false, ..Self::of_working_tree(repository, Some(commit)) }
    }

    pub(crate) fn of_working_tree(repository: &Repository, commit: Option<ObjectId>) -> Self {
        let repository = repository.clone();
        Self { repository, commit, is_working_tree: true, listing: Arc::default() }
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// The commit, or the working tree's `HEAD`. There is none before the first commit.
    pub fn commit(&self) -> Option<ObjectId> {
        self.commit
    }

    pub fn is_working_tree(&self) -> bool {
        self.is_working_tree
    }

    /// Every regular file, sorted by path. No content is read.
    pub fn files(&self) -> Result<&[File]> {
        Ok(&self.listing()?.files)
    }

    /// Symbolic links are listed apart and never followed, since they may leave the repository.
    pub fn symlinks(&self) -> Result<&[String]> {
        Ok(&self.listing()?.symlinks)
    }

    pub fn submodules(&self) -> Result<&[Submodule]> {
        Ok(&self.listing()?.submodules)
    }

    /// The paths of files, links and submodules, in no order.
    pub fn paths(&self) -> Result<impl Iterator<Item = &str>> {
        let Listing { files, symlinks, submodules } = self.listing()?;
        let paths = files.iter().map(|file| &file.path).chain(symlinks);
        Ok(paths.chain(submodules.iter().map(|submodule| &submodule.path)).map(String::as_str))
    }

    /// Whether a pathspec matches anything.
    pub fn has_path(&self, spec: &str) -> Result<bool> {
        let pathspec = Pathspec::new(&[spec.to_owned()])?;
        Ok(self.paths()?.any(|path| pathspec.matches(path)))
    }

    pub fn file(&self, path: &str) -> Result<Option<&File>> {
        let files = self.files()?;
        Ok(files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &files[at]))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let file = self.file(path)?.ok_or_else(|| Error::NoSuchFile {
            repository: self.repository.name().to_owned(),
            path: path.to_owned(),
            at: self.to_string(),
        })?;
        file.read(&self.repository.objects())
    }

    /// As [`Self::read`], without a byte-order mark and with bytes that are not UTF-8 replaced.
    pub fn read_text(&self, path: &str) -> Result<String> {
        let bytes = self.read(path)?;
        Ok(String::from_utf8_lossy(as_text(&bytes).as_deref().unwrap_or(&bytes)).into_owned())
    }

    fn listing(&self) -> Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let mut listing = Listing::default();
        match self.commit {
            Some(commit) if !self.is_working_tree => {
                let objects = self.repository.objects();
                listing.add_tree(&objects, objects.tree_of(commit)?, "")?;
            }
            _ => listing.add_working_tree(&self.repository)?,
        }
        listing.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(self.listing.get_or_init(|| listing))
    }
}

/// `at 3c1e9aa` or `in the working tree`.
impl std::fmt::Display for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.commit {
            Some(commit) if !self.is_working_tree => write!(f, "at {}", commit.to_hex_with_len(7)),
            _ => f.write_str("in the working tree"),
        }
    }
}

impl File {
    pub fn read(&self, objects: &Objects) -> Result<Vec<u8>> {
        match &self.content {
            Content::Blob(id) => {
                let mut buffer = Vec::new();
                Ok(objects.read_file(*id, &mut buffer)?.to_vec())
            }
            Content::OnDisk(path) => read_from_disk(path),
        }
    }

    /// The id of the content. For a file on disk this reads and hashes it.
    pub fn blob_id(&self) -> Result<ObjectId> {
        match &self.content {
            Content::Blob(id) => Ok(*id),
            Content::OnDisk(path) => {
                let bytes = read_from_disk(path)?;
                Ok(gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, &bytes)?)
            }
        }
    }

    /// The last component of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

fn read_from_disk(path: &Path) -> Result<Vec<u8>> {
    if path.metadata().map_err(Error::io(path))?.len() > MAX_FILE_BYTES {
        return Err(Error::TooLarge);
    }
    std::fs::read(path).map_err(Error::io(path))
}

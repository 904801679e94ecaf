//! A checkout, linked worktree, bare or partial clone, opened for reading.

mod git;
mod objects;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;

pub use self::git::{Git, GitOutput, Limits};
pub use self::objects::Objects;
use crate::{Error, Result, Snapshot};

/// Cheap to clone and to share between threads.
#[derive(Clone)]
pub struct Repository {
    shared: Arc<gix::ThreadSafeRepository>,
    name: Arc<str>,
}

impl Repository {
    /// Opens the repository that is at `path` or holds it.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, |absolute| open_options().discover(absolute))
    }

    /// As [`Self::open`], but never one that merely holds `path`.
    pub fn open_exactly(path: &Path) -> Result<Self> {
        Self::open_with(path, |absolute| open_options().open(absolute))
    }

    fn open_with(
        path: &Path,
        open: impl FnOnce(PathBuf) -> gix::Result<gix::Repository>,
    ) -> Result<Self> {
        let refuse = |reason: String| Error::NotARepository { path: path.to_owned(), reason };
        let absolute = path.canonicalize().map_err(|error| refuse(error.to_string()))?;
        let opened = open(absolute).map_err(|error| refuse(error.probable_cause().to_string()))?;
        Ok(Self { name: name_of(&opened).into(), shared: Arc::new(opened.into_sync()) })
    }

    /// The repository that holds `folder`, if one does.
    pub fn discover(folder: &Path) -> Option<Self> {
        Self::open(folder).ok()
    }

    /// The name of its folder, unless it was registered under another.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn git_dir(&self) -> &Path {
        self.shared.git_dir()
    }

    /// The folder that linked worktrees share: the identity of the clone.
    pub fn common_dir(&self) -> PathBuf {
        let common = self.shared.common_dir.as_deref().unwrap_or(self.git_dir());
        common.canonicalize().unwrap_or_else(|_| common.to_owned())
    }

    /// Names the folders that hold state about this clone.
    pub fn key(&self) -> String {
        format!("{:08x}", crc32fast::hash(self.common_dir().as_os_str().as_encoded_bytes()))
    }

    /// The top of the checkout; a bare clone has none.
    pub fn work_dir(&self) -> Option<&Path> {
        self.shared.work_dir()
    }

    /// The path that opens this repository again.
    pub fn path(&self) -> &Path {
        self.work_dir().unwrap_or(self.git_dir())
    }

    /// A handle for this thread.
    pub fn gix(&self) -> gix::Repository {
        self.shared.to_thread_local()
    }

    /// A reader for this thread, to keep while reading many objects.
    pub fn objects(&self) -> Objects {
        Objects::new(self)
    }

    /// `git SUBCOMMAND` in this repository, unable to fetch or to run the repository's programs.
    pub fn git(&self, subcommand: &str) -> Git {
        Git::reading(self, subcommand)
    }

    /// The commit that `revision` names, in git's own syntax.
    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        let gix = self.gix();
        // gix cannot read refs that are kept in a reftable.
        let commit = if gix.common_dir().join("reftable").is_dir() {
            let parse = self.git("rev-parse").args(["--verify", "--end-of-options"]);
            let hex = parse.arg(format!("{revision}^{{commit}}")).text().unwrap_or_default();
            ObjectId::from_hex(hex.trim().as_bytes()).ok()
        } else {
            let commit =
                gix.rev_parse_single(revision).and_then(|id| id.object()?.peel_to_commit());
            commit.ok().map(|commit| commit.id)
        };
        commit.ok_or_else(|| Error::UnknownRevision {
            repository: self.name().to_owned(),
            revision: revision.to_owned(),
        })
    }

    /// The files at `revision`. With none: the working tree, or `HEAD` in a bare clone.
    pub fn snapshot(&self, revision: Option<&str>) -> Result<Snapshot> {
        match (revision, self.work_dir()) {
            (None, Some(_)) => Ok(Snapshot::of_working_tree(self, self.commit("HEAD").ok())),
            _ => Ok(self.snapshot_at(self.commit(revision.unwrap_or("HEAD"))?)),
        }
    }

    pub fn snapshot_at(&self, commit: ObjectId) -> Snapshot {
        Snapshot::of_commit(self, commit)
    }
}

impl std::fmt::Debug for Repository {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Repository").field(&self.path()).finish()
    }
}

fn open_options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::isolated();
    // An included file may define drivers, which `Git` must know of to switch them off.
    permissions.config.includes = true;
    permissions.env.home = gix::sec::Permission::Allow;
    gix::open::Options::isolated().permissions(permissions).config_overrides([
        // An id must always mean the same bytes, or nothing can be cached under it.
        "core.useReplaceRefs=false",
        "index.skipHash=true",
    ])
}

fn name_of(repository: &gix::Repository) -> String {
    let folder = repository.workdir().unwrap_or(repository.git_dir());
    let mut names = folder.iter().rev().map(|name| name.to_string_lossy());
    let name = names.find(|name| name != ".git").unwrap_or_default();
    name.strip_suffix(".git").unwrap_or(&name).to_owned()
}

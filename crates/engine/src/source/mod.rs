//! The source service: repositories at a commit, searched and ranked.

mod locate;
pub mod mirrors;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
pub use whodunit_source::{
    Arguments, FileMatches, GitOption, Grep, Limits, Line, Progress, Ranked, Ranking, Syntax, Verb,
    Wanted,
};
use whodunit_source::{Error as SourceError, Glossary, Index, Mirrors, Repository, Snapshot};

pub use self::locate::{LocateInput, locate};
pub use self::search::{Found, Listed, Printed, Query, git, grep, list};
use crate::{Context, Result};

/// The `[source]` table of the configuration.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    index_cap_mb: u64,
    /// From a module or package, which may be a glob, to a mirror's name or a path.
    modules: BTreeMap<String, String>,
    /// From a release name to a revision.
    releases: BTreeMap<String, String>,
    glossary: Glossary,
}

impl Default for Settings {
    fn default() -> Self {
        let (modules, releases, glossary) = Default::default();
        Self { index_cap_mb: Index::DEFAULT_CAP >> 20, modules, releases, glossary }
    }
}

/// Which code a question is about.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Folders, or names of mirrors.
    pub repos: Vec<PathBuf>,
    pub rev: Option<String>,
    /// Where the user stands. With no `repos`, the repository around it is meant.
    pub current_dir: Option<PathBuf>,
}

impl Scope {
    /// Those named, or else the one that the user stands in, if any.
    pub(crate) fn repositories(&self, context: &Context) -> Result<Vec<Repository>> {
        if self.repos.is_empty() {
            return Ok(self
                .current_dir
                .as_deref()
                .and_then(Repository::discover)
                .into_iter()
                .collect());
        }
        self.repos.iter().map(|name| context.repository(name)).collect()
    }

    /// At least one. Outside any repository, every mirror is meant.
    pub(crate) fn snapshots(&self, context: &Context) -> Result<Vec<Snapshot>> {
        let mut repositories = self.repositories(context)?;
        if repositories.is_empty() {
            repositories = context.open_mirrors()?;
        }
        let (mut snapshots, mut unknown) = (Vec::new(), None);
        for repository in &repositories {
            match self.snapshot(context, repository) {
                Ok(snapshot) => snapshots.push(snapshot),
                Err(error) => unknown = unknown.or(Some(error)),
            }
        }
        match unknown {
            Some(error) => Err(error.into()),
            None if snapshots.is_empty() => Err(SourceError::NoRepository.into()),
            None => Ok(snapshots),
        }
    }

    fn snapshot(&self, _: &Context, repository: &Repository) -> whodunit_source::Result<Snapshot> {
        repository.snapshot(self.rev.as_deref())
    }
}

/// `None` keeps a limit at its default.
pub fn limits(seconds: Option<u64>, bytes: Option<usize>) -> Limits {
    let default = Limits::default();
    Limits {
        time: seconds.map_or(default.time, Duration::from_secs),
        bytes: bytes.unwrap_or(default.bytes),
    }
}

impl Context {
    pub(crate) fn index(&self) -> Index {
        let cap = self.config().source.index_cap_mb.saturating_mul(1 << 20);
        let index = Index::new(self.home().join("index"), cap);
        self.progress.into_iter().fold(index, Index::with_progress)
    }

    fn mirrors(&self) -> Mirrors {
        Mirrors::new(self.home().join("mirrors"))
    }

    fn open_mirrors(&self) -> Result<Vec<Repository>> {
        let mirrors = self.mirrors();
        mirrors.names().iter().map(|name| Ok(mirrors.open(name)?)).collect()
    }

    /// A folder that is a repository itself wins over a mirror of that name; a mere subfolder does not.
    fn repository(&self, name: &Path) -> Result<Repository> {
        Ok(match name.to_str().filter(|name| self.mirrors().has(name)) {
            Some(mirror) => {
                Repository::open_exactly(name).or_else(|_| self.mirrors().open(mirror))?
            }
            None => Repository::open(name)?,
        })
    }
}

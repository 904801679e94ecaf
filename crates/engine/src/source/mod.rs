//! The source service: repositories at a commit, searched and ranked.

mod locate;
pub mod mirrors;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use whodunit_case::{Frame, Report};
pub use whodunit_source::{
    Arguments, FileMatches, GitOption, Grep, Limits, Line, Progress, Ranked, Ranking, Syntax, Verb,
    Wanted,
};
use whodunit_source::{
    Error as SourceError, Glossary, Index, Mirrors, Repository, Resolution, Snapshot, Sources,
};

pub(crate) use self::locate::rank;
pub use self::locate::{LocateOptions, locate};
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
            let mut around = self.current_dir.iter().flat_map(|folder| folder.ancestors());
            repositories = match around.find(|folder| folder.join(".git").exists()) {
                // It could not be opened, and this says why.
                Some(folder) => vec![Repository::open_exactly(folder)?],
                None => context.open_mirrors()?,
            };
        }
        if repositories.is_empty() {
            return Err(SourceError::NoRepository.into());
        }
        let sources =
            Sources { releases: context.config().source.releases.clone(), ..Sources::default() };
        let snapshot = |repository: &Repository| match &self.rev {
            Some(rev) => Ok(repository.snapshot_at(sources.revision(repository, rev)?.commit)),
            None => repository.snapshot(None),
        };
        let (found, unknown): (Vec<_>, Vec<SourceError>) =
            repositories.iter().map(snapshot).partition_result();
        // A commit is in one repository of many, so only those that the user named must have it.
        match unknown.into_iter().next() {
            Some(error) if found.is_empty() || !self.repos.is_empty() => Err(error.into()),
            _ => Ok(found),
        }
    }

    /// The repositories that a report's stacks cross, each at the commit that ran. There may be none.
    pub(crate) fn resolve(&self, context: &Context, report: &Report) -> Result<Resolution> {
        let Settings { modules, releases, .. } = &context.config().source;
        let modules = modules
            .iter()
            .map(|(glob, name)| Ok((glob.clone(), context.repository(name.as_ref())?)));
        let sources = Sources {
            given: self.repositories(context)?,
            mirrors: context.open_mirrors()?,
            modules: modules.collect::<Result<_>>()?,
            releases: releases.clone(),
        };
        Ok(sources.resolve(&report.process, &frames_of(report), self.rev.as_deref())?)
    }
}

/// The frames that bear on the fault, innermost first: the original cause's lead.
fn frames_of(report: &Report) -> Vec<Frame> {
    let causes = report.causes.iter().rev().flat_map(|cause| &cause.frames);
    let related = report.related.iter().flat_map(|stack| &stack.frames);
    causes.chain(report.faulting_frames()).chain(related).cloned().collect()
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

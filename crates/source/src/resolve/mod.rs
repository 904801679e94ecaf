//! Chooses the repositories that a report's stacks cross, and the commit of each.

mod manifests;
mod packages;
mod releases;
mod submodules;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use gix::glob::wildmatch;
use whodunit_case::{Frame, Process};

use self::packages::Package;
pub use self::releases::Resolved;
use self::versions::{Release, normal};
use crate::{Error, Repository, Result, Snapshot};

/// Where code may be found.
#[derive(Default)]
pub struct Sources {
    /// Always used. The first is taken for the application, unless the report names another.
    pub given: Vec<Repository>,
    /// Used when a frame belongs to one.
    pub mirrors: Vec<Repository>,
    /// The user's word on which repository builds the modules or packages that match a glob.
    pub modules: Vec<(String, Repository)>,
    /// The user's word on which revision a release name stands for.
    pub releases: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Resolution {
    /// The application's first.
    pub chosen: Vec<Chosen>,
    /// Names in the report that led nowhere, so that the code may not be what ran.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Chosen {
    pub snapshot: Snapshot,
    /// How its commit was chosen, unless it is only the working tree or `HEAD`.
    pub reason: Option<String>,
}

/// A repository, with the packages of the report's frames that it builds.
struct Owner {
    default: Snapshot,
    packages: Vec<Package>,
    is_application: bool,
}

impl Sources {
    /// The commit for what the user typed: a revision, or else a release name.
    pub fn revision(&self, repository: &Repository, name: &str) -> Result<Resolved> {
        match repository.commit(self.releases.get(name).map_or(name, String::as_str)) {
            Ok(commit) => Ok(Resolved { commit, how: "--rev".to_owned() }),
            Err(unknown)
                if name.contains(['~', '^', ':', '{']) || self.releases.contains_key(name) =>
            {
                Err(unknown)
            }
            Err(unknown) => repository.release(name).ok_or(unknown),
        }
    }

    /// `rev` overrules the report, in each given repository that has it.
    pub fn resolve(
        &self,
        process: &Process,
        frames: &[Frame],
        rev: Option<&str>,
    ) -> Result<Resolution> {
        let owners = self.owners(process, frames)?;
        let mut resolution = Resolution::default();
        let asked: Vec<_> = owners
            .iter()
            .map(|owner| rev.map(|rev| self.revision(owner.default.repository(), rev)))
            .collect();
        if let (Some(rev), Some(first)) = (rev, owners.first())
            && !asked.iter().flatten().any(Result::is_ok)
        {
            let repository = first.default.repository().name().to_owned();
            return Err(Error::UnknownRevision { repository, revision: rev.to_owned() });
        }
        let mut unpinned = Vec::new();
        for (owner, asked) in owners.into_iter().zip(asked) {
            let repository = owner.default.repository();
            let is_given =
                owner.is_application || self.given.iter().any(|given| is_same(given, repository));
            let resolved = match asked.and_then(Result::ok).filter(|_| is_given) {
                Some(asked) => Some(asked),
                None => self.named_by_report(&owner, process, &mut resolution)?,
            };
            if let Some(rev) = rev.filter(|_| resolved.is_none() && is_given) {
                unpinned.push((
                    resolution.chosen.len(),
                    format!(
                        "{} has no revision `{rev}`; its code was read {}",
                        repository.name(),
                        owner.default
                    ),
                ));
            }
            resolution.chosen.push(match resolved {
                Some(Resolved { commit, how }) => {
                    Chosen { snapshot: repository.snapshot_at(commit), reason: Some(how) }
                }
                None => Chosen { snapshot: owner.default, reason: None },
            });
        }
        self.add_submodules(&mut resolution.chosen, frames)?;
        let unpinned =
            unpinned.into_iter().filter(|&(at, _)| resolution.chosen[at].reason.is_none());
        resolution.warnings.extend(unpinned.map(|(_, warning)| warning));
        Ok(resolution)
    }

    fn owners(&self, process: &Process, frames: &[Frame]) -> Result<Vec<Owner>> {
        let release = process.version.as_deref().map(|name| Release::parse(name).package);
        let program =
            process.name.as_deref().and_then(|name| name.rsplit('/').next()?.split(':').next());
        let application: Vec<_> = release.into_iter().chain(program).map(normal).collect();
        let mut repositories: Vec<&Repository> = Vec::new();
        for repository in self
            .given
            .iter()
            .chain(self.modules.iter().map(|(_, repository)| repository))
            .chain(&self.mirrors)
        {
            if !repositories.iter().any(|other| is_same(other, repository)) {
                repositories.push(repository);
            }
        }
        // With one repository and no version in any frame, there is nothing to read manifests for.
        let has_versions =
            frames.iter().flat_map(packages::of).any(|package| package.version.is_some());
        let is_obvious = repositories.len() == 1 && !self.given.is_empty() && !has_versions;
        let (mut owners, mut names) = (Vec::new(), Vec::new());
        for repository in repositories {
            let is_given = self.given.iter().any(|given| is_same(given, repository));
            let default = match repository.snapshot(None) {
                Err(Error::UnknownRevision { .. }) if !is_given => continue,
                snapshot => snapshot?,
            };
            names.push(if is_obvious {
                BTreeSet::new()
            } else {
                manifests::names(&default).unwrap_or_default()
            });
            owners.push(Owner { default, packages: Vec::new(), is_application: false });
        }

        for frame in frames {
            let mut packages = packages::of(frame);
            let owner = match self.configured(frame, &packages) {
                Some(repository) => owners
                    .iter()
                    .position(|owner| is_same(owner.default.repository(), repository))
                    .map(|owner| (owner, 0)),
                None => packages.iter().enumerate().find_map(|(at, package)| {
                    Some((names.iter().position(|names| names.contains(&package.name))?, at))
                }),
            };
            if let Some((owner, at)) = owner {
                let version = packages.iter().find_map(|package| package.version.clone());
                let name = packages
                    .get_mut(at)
                    .map(|package| std::mem::take(&mut package.name))
                    .unwrap_or_default();
                let package = Package { name, version };
                if !owners[owner].packages.contains(&package) {
                    owners[owner].packages.push(package);
                }
            }
        }
        let is_given = |owner: &Owner| {
            self.given.iter().any(|given| is_same(given, owner.default.repository()))
        };
        let has_commit = |owner: &Owner| {
            process
                .revision
                .as_deref()
                .is_some_and(|id| owner.default.repository().release(id).is_some())
        };
        let named =
            || names.iter().position(|names| application.iter().any(|name| names.contains(name)));
        if let Some(at) = owners
            .iter()
            .position(has_commit)
            .or_else(named)
            .or_else(|| owners.iter().position(is_given))
        {
            owners[at].is_application = true;
        }
        owners
            .retain(|owner| owner.is_application || is_given(owner) || !owner.packages.is_empty());
        owners.sort_by_key(|owner| !owner.is_application);
        Ok(owners)
    }

    fn configured(&self, frame: &Frame, packages: &[Package]) -> Option<&Repository> {
        let written = [frame.module_name(), frame.function.as_deref(), frame.file.as_deref()];
        let matches = |glob: &str| {
            written
                .iter()
                .flatten()
                .any(|&name| wildmatch(glob.into(), name.into(), wildmatch::Mode::empty()))
                || packages.iter().any(|package| package.name == normal(glob))
        };
        self.modules.iter().find(|(glob, _)| matches(glob)).map(|(_, repository)| repository)
    }

    /// The application is at the report's release. A library is at the version in its frames'
    /// paths, or else at the one that the application depends on.
    fn named_by_report(
        &self,
        owner: &Owner,
        process: &Process,
        so_far: &mut Resolution,
    ) -> Result<Option<Resolved>> {
        let repository = owner.default.repository();
        let mut names: Vec<(String, String)> = Vec::new();
        if owner.is_application {
            let named = [&process.revision, &process.version].into_iter().flatten();
            names.extend(named.map(|name| (name.clone(), "the report".to_owned())));
        }
        for Package { name, version } in &owner.packages {
            names.extend(
                version.iter().map(|version| (format!("{name}@{version}"), "a frame".to_owned())),
            );
        }
        if let Some(application) =
            so_far.chosen.first().filter(|_| names.is_empty() && !owner.packages.is_empty())
        {
            let in_frames = owner.packages.iter().map(|package| package.name.clone());
            for name in in_frames.chain([normal(repository.name())]).collect::<BTreeSet<_>>() {
                let pinned = manifests::dependency(&application.snapshot, &name)?;
                names.extend(pinned.map(|(version, path)| (format!("{name}@{version}"), path)));
            }
        }
        for (name, source) in &names {
            let configured =
                self.releases.get(name).and_then(|revision| repository.commit(revision).ok());
            let configured =
                configured.map(|commit| Resolved { commit, how: "the configuration".to_owned() });
            if let Some(Resolved { commit, how }) = configured.or_else(|| repository.release(name))
            {
                return Ok(Some(Resolved {
                    commit,
                    how: format!("{source} names `{name}`, found by {how}"),
                }));
            }
        }
        so_far.warnings.extend(names.first().map(|(name, source)| {
            format!(
                "{source} names `{name}`, which {} does not have; its code was read {}",
                repository.name(),
                owner.default
            )
        }));
        Ok(None)
    }

    /// A submodule counts when it has a file that a frame names, or there are no frames to tell by.
    fn add_submodules(&self, chosen: &mut Vec<Chosen>, frames: &[Frame]) -> Result<()> {
        let known: Vec<_> = self.given.iter().chain(&self.mirrors).cloned().collect();
        let file_names: BTreeSet<_> = frames.iter().filter_map(Frame::file_name).collect();
        let mut next = 0;
        while let Some(parent) = chosen.get(next).map(|parent| parent.snapshot.clone()) {
            next += 1;
            for (path, snapshot) in submodules::of(&parent, &known)? {
                let reason =
                    Some(format!("{} has it as the submodule {path}", parent.repository().name()));
                let has_frame = || {
                    snapshot.files().is_ok_and(|files| {
                        frames.is_empty()
                            || files.iter().any(|file| file_names.contains(file.name()))
                    })
                };
                match chosen
                    .iter()
                    .position(|other| is_same(other.snapshot.repository(), snapshot.repository()))
                {
                    Some(at) if at >= next && chosen[at].reason.is_none() => {
                        chosen[at] = Chosen { snapshot, reason }
                    }
                    None if has_frame() => chosen.push(Chosen { snapshot, reason }),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn is_same(left: &Repository, right: &Repository) -> bool {
    left.git_dir() == right.git_dir()
}

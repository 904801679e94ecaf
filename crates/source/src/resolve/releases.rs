//! From a release name to the commit that was released.

use std::time::Duration;

use super::manifests;
use super::versions::{Release, normal};
use crate::{Limits, ObjectId, Repository};

/// `analyze` must answer at once, with or without this.
const HISTORY_TIME: Duration = Duration::from_secs(2);

/// What tags put before a version when they name no package.
const PLAIN_PREFIXES: &[&str] = &["", "release", "releases", "rel", "version", "ver", "r"];

/// A commit, and in words how a name led to it.
#[derive(Debug, PartialEq)]
pub struct Resolved {
    pub commit: ObjectId,
    pub how: String,
}

impl Repository {
    /// Tries a tag of that name, a commit id inside it, a tag of its version, and last the commit
    /// that put the version into a manifest. Nothing is guessed: an ambiguous name gives `None`.
    pub fn release(&self, name: &str) -> Option<Resolved> {
        let release = Release::parse(name.trim());
        let tags = self.tags();
        let tagged = |tag: &String| {
            Some(Resolved {
                commit: self.commit(&format!("refs/tags/{tag}")).ok()?,
                how: format!("tag {tag}"),
            })
        };
        if let Some(tag) =
            tags.iter().find(|tag| tag.strip_prefix('v').unwrap_or(tag) == name || *tag == name)
        {
            return tagged(tag);
        }
        let is_date = |id: &&str| {
            id.len() < 40
                && id.bytes().all(|byte| byte.is_ascii_digit())
                && !release.version.is_empty()
        };
        if let Some(id) = release.commit.filter(|id| !is_date(id)) {
            return Some(Resolved {
                commit: self.commit(id).ok()?,
                how: "its commit id".to_owned(),
            });
        }
        let of_version = tags
            .iter()
            .map(|tag| (tag, Release::parse(tag)))
            .filter(|(_, tag)| release.is_version(tag.version));
        let of_version: Vec<_> =
            of_version.map(|(tag, parsed)| (tag, normal(parsed.package))).collect();
        let (package, own) = (normal(release.package), normal(self.name()));
        let choices: [&dyn Fn(&str) -> bool; 3] = [
            &|prefix| !prefix.is_empty() && format!("-{package}").ends_with(&format!("-{prefix}")),
            &|prefix| PLAIN_PREFIXES.contains(&prefix) || prefix == own,
            &|_| package.is_empty(),
        ];
        for is_chosen in choices {
            let mut chosen = of_version
                .iter()
                .filter(|(_, prefix)| is_chosen(prefix))
                .filter_map(|(tag, _)| tagged(tag));
            if let Some(first) = chosen.next() {
                return chosen.all(|other| other.commit == first.commit).then_some(first);
            }
        }
        self.declared(&release)
    }

    fn tags(&self) -> Vec<String> {
        let listed =
            self.git("for-each-ref").args(["--format=%(refname:lstrip=2)", "refs/tags"]).text();
        listed.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// A version under development, such as `1.3-SNAPSHOT`, spans many commits and names none.
    fn declared(&self, release: &Release) -> Option<Resolved> {
        if !release.version.contains('.') || release.is_prerelease() {
            return None;
        }
        let log = self.git("log").args([
            "--first-parent",
            "--format=%x00%H",
            "--patch",
            "--unified=1",
            "--no-renames",
            "--no-prefix",
        ]);
        let log = log
            .arg(format!("-S{}", release.version))
            .args(["HEAD", "--"])
            .args(manifests::VERSIONED);
        let log = log.limits(Limits { time: HISTORY_TIME, ..Limits::default() }).text().ok()?;
        log.rsplit('\0').find_map(|commit| {
            let (mut path, mut previous) = ("", "");
            let found = commit.lines().any(|line| {
                path = line.strip_prefix("+++ ").unwrap_or(path);
                let is_dependency = std::mem::replace(&mut previous, line).contains("groupId>");
                let declared = line.strip_prefix('+').and_then(manifests::own_version);
                declared.is_some_and(|version| version == release.version) && !is_dependency
            });
            let commit =
                ObjectId::from_hex(commit.lines().next()?.as_bytes()).ok().filter(|_| found)?;
            Some(Resolved { commit, how: format!("the commit that set the version in {path}") })
        })
    }
}

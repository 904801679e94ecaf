//! Read-only bare clones, kept under a name.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Git, Repository, Result};

/// Branches and tags only: a forge's pull-request refs are other people's code.
const REFSPECS: [&str; 2] = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

pub struct Mirrors {
    folder: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mirror {
    pub name: String,
    pub url: String,
    /// The commit of its default branch.
    pub head: Option<String>,
}

impl Mirrors {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Clones `url`, which may be a path. The mirror appears only once it is complete.
    pub fn add(&self, url: &str, name: Option<&str>) -> Result<Repository> {
        let local = Path::new(url).canonicalize().ok();
        let url = local.as_deref().and_then(Path::to_str).unwrap_or(url);
        let name = name.unwrap_or_else(|| name_in(url));
        let path = self.path(name)?;
        if path.exists() {
            return Err(Error::Invalid(format!("there is already a mirror named `{name}`")));
        }
        // A URL may hold a password.
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        created.map_err(Error::io(&self.folder))?;
        let unfinished = tempfile::tempdir_in(&self.folder).map_err(Error::io(&self.folder))?;
        let clone = Git::fetching(unfinished.path(), "clone").args([
            "--bare",
            "--quiet",
            "--template=",
            "--origin=origin",
        ]);
        clone.args(["--config", "remote.origin.pushurl=read-only:", "--", url, "."]).output()?;
        fs::rename(unfinished.path(), &path).map_err(Error::io(&path))?;
        self.open(name)
    }

    /// In order.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = entries
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".git")?.to_owned()));
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).is_ok_and(|path| path.is_dir())
    }

    pub fn open(&self, name: &str) -> Result<Repository> {
        Repository::open_exactly(&self.existing(name)?)
    }

    pub fn describe(&self, name: &str) -> Result<Mirror> {
        let repository = self.open(name)?;
        let url = repository
            .gix()
            .config_snapshot()
            .string("remote.origin.url")
            .unwrap_or_default()
            .to_string();
        Ok(Mirror {
            name: name.to_owned(),
            url,
            head: repository.commit("HEAD").ok().map(|id| id.to_string()),
        })
    }

    pub fn sync(&self, name: &str) -> Result<()> {
        let path = self.existing(name)?;
        let git = |subcommand| Git::fetching(&path, subcommand).in_git_dir(&path);
        git("fetch").args(["--quiet", "--prune", "origin"]).args(REFSPECS).output()?;
        // The default branch may have been renamed.
        let head = git("ls-remote").args(["--symref", "origin", "HEAD"]).text()?;
        if let Some(branch) =
            head.strip_prefix("ref: ").and_then(|rest| rest.split_whitespace().next())
        {
            git("symbolic-ref").args(["--", "HEAD", branch]).output()?;
        }
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.existing(name)?;
        fs::remove_dir_all(&path).map_err(Error::io(&path))
    }

    fn existing(&self, name: &str) -> Result<PathBuf> {
        if self.has(name) { self.path(name) } else { Err(Error::NoSuchMirror(name.to_owned())) }
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let is_allowed =
            |character: char| character.is_alphanumeric() || "-_.+".contains(character);
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_allowed) {
            let rule = "start with a letter or digit, and use only those and `-_.+`";
            return Err(Error::Invalid(format!("`{name}` cannot name a mirror: {rule}")));
        }
        Ok(self.folder.join(format!("{name}.git")))
    }
}

/// `shop`, for `git@example.com:team/shop.git`.
pub(crate) fn name_in(url: &str) -> &str {
    let path = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    path.rsplit(['/', ':']).next().unwrap_or(path)
}

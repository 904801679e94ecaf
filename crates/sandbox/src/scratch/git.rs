//! The checkout's `.git`: the real history, read-only, without remotes, credentials or hooks.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::tree::{FileKind, Tree};
use crate::Result;
use crate::view::View;

const HISTORY: &[&str] = &["objects", "refs", "packed-refs", "reftable", "shallow", "info"];

/// The settings without which the repository would be misread.
const SETTINGS: &[&str] = &[
    "repositoryformatversion",
    "filemode",
    "symlinks",
    "ignorecase",
    "autocrlf",
    "precomposeunicode",
    "objectformat",
    "refstorage",
];

pub(super) struct GitDir {
    /// Holds `HEAD` and the index.
    own: PathBuf,
    /// Holds the history, which linked worktrees share.
    common: PathBuf,
}

impl GitDir {
    pub(super) fn of(workspace: &Path) -> Option<Self> {
        let dot_git = workspace.join(".git");
        let own = match fs::read_to_string(&dot_git) {
            Ok(pointer) => workspace.join(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => dot_git,
        };
        Self::at(&own)
    }

    fn at(own: &Path) -> Option<Self> {
        let own = own.canonicalize().ok().filter(|own| own.join("HEAD").is_file())?;
        let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
        Some(Self { common: own.join(common.trim()).canonicalize().ok()?, own })
    }

    pub(super) fn index(&self) -> PathBuf {
        self.own.join("index")
    }

    /// Builds the stand-in at `place` in the checkout, and one for each submodule below it.
    pub(super) fn show(&self, place: &Path, tree: &mut Tree, view: &mut View) -> Result<()> {
        let read = |path: PathBuf| {
            let is_plain = path.symlink_metadata().is_ok_and(|meta| meta.is_file());
            is_plain.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
        };
        let config = essential(&read(self.common.join("config")), place != Path::new(".git"));
        tree.write(&place.join("config"), FileKind::Regular, config.as_bytes())?;
        tree.write(&place.join("HEAD"), FileKind::Regular, read(self.own.join("HEAD")).as_bytes())?;

        for real in HISTORY.iter().map(|name| self.common.join(name)).chain([self.index()]) {
            // A link here is the repository's own doing, and could lead anywhere.
            if real.symlink_metadata().is_ok_and(|meta| !meta.is_symlink()) {
                view.borrow(&real, &place.join(real.file_name().unwrap_or_default()));
            }
        }
        // A clone made with `--shared` or `--reference` keeps objects in another repository.
        for line in read(self.common.join("objects/info/alternates")).lines() {
            let objects = Path::new(line).canonicalize().unwrap_or_default();
            if objects.ends_with("objects") && objects.with_file_name("HEAD").is_file() {
                view.show(&objects);
            }
        }

        let mut modules =
            WalkDir::new(self.own.join("modules")).follow_root_links(false).into_iter();
        while let Some(Ok(entry)) = modules.next() {
            if entry.file_type().is_dir()
                && let Some(module) = Self::at(entry.path())
                && let Ok(relative) = entry.path().strip_prefix(&self.own)
            {
                module.show(&place.join(relative), tree, view)?;
                modules.skip_current_dir();
            }
        }
        Ok(())
    }
}

fn essential(config: &str, is_submodule: bool) -> String {
    let is_kept = |line: &&str| {
        let key = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
        ["[core]", "[extensions]"].contains(&&*key)
            || SETTINGS.contains(&&*key)
            || (is_submodule && key == "worktree")
    };
    config.split_inclusive('\n').filter(is_kept).collect()
}

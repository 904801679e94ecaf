use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Explain;
use crate::{Isolation, Result};

/// The attribute by which an overlay's upper folder hides the lower one.
pub(crate) const OPAQUE: &str = "user.overlay.opaque";

/// Where a checkout's parts are on disk, and where commands see them.
pub(crate) struct Layout {
    pub(crate) folder: PathBuf,
    pub(crate) workspace: PathBuf,
    pub(crate) real_home: PathBuf,
    pub(crate) isolation: Isolation,
    pub(crate) overlays: bool,
    pub(crate) landlock_abi: Option<i32>,
}

impl Layout {
    pub(crate) fn create(folder: &Path, workspace: &Path, real_home: &Path) -> Result<Self> {
        let layout = Self {
            folder: folder.to_owned(),
            workspace: workspace.to_owned(),
            real_home: real_home.to_owned(),
            isolation: Isolation::Namespaces,
            overlays: false,
            landlock_abi: None,
        };
        for part in [layout.tree(), layout.home(), layout.temporary()] {
            fs::create_dir_all(&part).at(&part)?;
        }
        Ok(layout)
    }

    /// It keeps the workspace's name, from which some tools take the project's.
    pub(crate) fn tree(&self) -> PathBuf {
        self.folder.join("tree").join(self.workspace.file_name().unwrap_or_default())
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    pub(crate) fn temporary(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// What the sandbox itself needs, and no command can reach.
    pub(crate) fn work(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub(crate) fn writable(&self) -> [PathBuf; 3] {
        [self.tree(), self.home(), self.temporary()]
    }

    pub(crate) fn has_mounts(&self) -> bool {
        self.isolation == Isolation::Namespaces
    }

    /// A path of the workspace as commands must name it. Other paths stay as they are.
    pub(crate) fn inside(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.workspace) {
            Ok(relative) if !self.has_mounts() => self.tree().join(relative).components().collect(),
            _ => path.to_owned(),
        }
    }

    /// The same for every path of the workspace in an argument or a variable.
    pub(crate) fn inside_text(&self, text: &str) -> String {
        let (workspace, tree) = (self.workspace.to_string_lossy(), self.inside(&self.workspace));
        let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let mut pieces = text.split(&*workspace);
        let mut moved = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_whole = !piece.starts_with(is_in_name) && !moved.ends_with(is_in_name);
            moved.push_str(&if is_whole { tree.to_string_lossy() } else { workspace.clone() });
            moved.push_str(piece);
        }
        moved
    }

    /// Where a path of the real home folder lies in the private one.
    pub(crate) fn in_private_home(&self, path: &Path) -> Option<PathBuf> {
        Some(self.home().join(path.strip_prefix(&self.real_home).ok()?))
    }
}

//! A throwaway checkout in which commands run confined, one after another.

mod copy;
mod folder;
mod git;
mod secrets;
mod tree;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(crate) use self::copy::link_tree;
use self::folder::Folder;
pub use self::tree::FileKind;
use self::tree::Tree;
use crate::error::Explain;
use crate::view::{Layout, View};
use crate::{Command, Error, Finished, Host, Result, platform, process};

/// What enforces the sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// Linux namespaces and seccomp. The checkout appears at the workspace's own path.
    Namespaces,
    /// Landlock and seccomp, around a copy.
    Landlock,
    /// macOS `sandbox-exec`, around a copy.
    Seatbelt,
}

/// What a checkout starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// The workspace as it is, with its installed dependencies and build products.
    #[default]
    WorkingTree,
    /// Nothing, for a repository that has no working tree.
    Empty,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub start: Start,
    /// Unset means the best that the system permits.
    pub isolation: Option<Isolation>,
    /// More files and folders that commands may read.
    pub readable: Vec<PathBuf>,
    /// Whether dependencies will be installed, so that toolchains need a writable layer too.
    pub installs: bool,
    /// Use no Landlock feature newer than this version, as on an older kernel.
    pub landlock_abi: Option<i32>,
}

/// A checkout that keeps what commands write until it is dropped. The workspace never changes.
///
/// No process outlives [`Scratch::run`], and every method that touches files borrows the checkout,
/// so nothing can swap a path for a link while it is being used.
pub struct Scratch {
    tree: Tree,
    view: View,
    hidden: Vec<PathBuf>,
    _folder: Folder,
}

impl Scratch {
    pub fn new(host: &Host, workspace: &Path, options: &Options) -> Result<Self> {
        let workspace = workspace.canonicalize().at(workspace)?;
        if workspace == host.home || workspace.parent().is_none() {
            return Err(Error::TooWide(workspace));
        }
        let folder = Folder::create(&host.state.join("scratch"))?;
        let mut layout = Layout::create(folder.path(), &workspace, &host.home)?;
        (layout.isolation, layout.overlays) = platform::probe(&layout, options.isolation)?;
        layout.landlock_abi = options.landlock_abi;

        let mut view = View::of(host, layout, options)?;
        let mut tree = Tree::new(view.layout.tree(), None);
        let mut hidden = Vec::new();
        if options.start == Start::WorkingTree {
            let git = git::GitDir::of(&workspace);
            hidden = secrets::untracked(&workspace, git.as_ref(), &options.readable, &host.state);
            let private = [host.home.clone(), host.state.canonicalize().at(&host.state)?];
            let private = private.iter().filter_map(|path| path.strip_prefix(&workspace).ok());
            let mut left_out: Vec<PathBuf> = private.map(Path::to_owned).collect();
            left_out.extend(hidden.iter().cloned().chain(git.is_some().then(|| ".git".into())));
            if view.layout.overlays {
                tree = Tree::new(view.layout.tree(), Some(workspace));
                view.overlay_workspace();
                left_out.iter().try_for_each(|path| tree.remove(path))?;
            } else {
                copy::copy_workspace(&mut view, &left_out)?;
            }
            if let Some(git) = git {
                git.show(Path::new(".git"), &mut tree, &mut view)?;
            }
        }
        view.finish()?;
        folder.sweep_others();
        Ok(Self { tree, view, hidden, _folder: folder })
    }

    /// Runs a command to its end, or to a limit. Every process that it started is then gone.
    pub fn run(&mut self, command: &Command) -> Result<Finished> {
        process::run(&self.view, command)
    }

    /// Adds or replaces a file. Its path is relative to the checkout.
    pub fn write(&mut self, path: &Path, kind: FileKind, contents: &[u8]) -> Result<()> {
        self.tree.write(path, kind, contents)
    }

    /// Removes a file or a folder, if it is there.
    pub fn remove(&mut self, path: &Path) -> Result<()> {
        self.tree.remove(path)
    }

    /// The contents of a regular file. Links are not followed: a command may have made them.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.tree.read(path)
    }

    /// The regular files written since a moment, such as a test runner's reports.
    pub fn written_since(&self, moment: SystemTime) -> Vec<PathBuf> {
        self.tree.written_since(moment)
    }

    pub fn isolation(&self) -> Isolation {
        self.view.layout.isolation
    }

    /// Whether the checkout is an overlay, which costs nothing to make, and not a copy.
    pub fn is_overlay(&self) -> bool {
        self.view.layout.overlays
    }

    pub fn workspace(&self) -> &Path {
        &self.view.layout.workspace
    }

    /// The checkout's path as commands see it, and so as their output names it.
    pub fn root(&self) -> PathBuf {
        self.view.layout.inside(self.workspace())
    }

    /// The workspace's credential files, which the checkout lacks.
    pub fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }
}

//! What a command can see: files and variables. Each kind of isolation enforces the same view.

mod environment;
mod layout;
mod python;
mod system;
mod toolchains;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use self::environment::Environment;
pub(crate) use self::layout::{Layout, OPAQUE};
use crate::error::Explain;
use crate::{Host, Options, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// For the checkout's own folders alone.
    Write,
    /// Writes go to this folder, and the source stays as it is.
    Overlay(PathBuf),
}

pub(crate) struct Entry {
    pub(crate) source: PathBuf,
    pub(crate) access: Access,
}

pub(crate) struct View {
    pub(crate) layout: Layout,
    /// By the path at which commands look for them. A folder sorts before what is in it.
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    /// The links by which the host reaches entries, such as `/bin`.
    pub(crate) aliases: BTreeMap<PathBuf, PathBuf>,
    pub(crate) environment: Environment,
    /// Showing a folder above one of these leaves it out.
    private: Vec<PathBuf>,
}

impl View {
    pub(crate) fn of(host: &Host, layout: Layout, options: &Options) -> Result<Self> {
        let mut view = Self {
            environment: Environment::clean(host, &layout),
            entries: BTreeMap::new(),
            aliases: BTreeMap::new(),
            private: vec![host.home.clone(), host.state.clone(), layout.workspace.clone()],
            layout,
        };
        let own = [
            (PathBuf::from("/tmp"), view.layout.temporary()),
            (host.home.clone(), view.layout.home()),
            (view.layout.workspace.clone(), view.layout.tree()),
        ];
        for (place, source) in own {
            view.entries.insert(place, Entry { source, access: Access::Write });
        }
        view.private.extend(system::secrets());
        toolchains::show(host, &mut view, options.installs)?;
        system::show(&mut view);
        toolchains::show_path(host, &mut view, options.installs);
        for path in &options.readable {
            path.metadata().at(path)?;
            view.show(path);
        }
        python::redirect_editable_installs(host, &mut view);
        Ok(view)
    }

    /// Makes a file or folder of the host readable at its own path, if it exists.
    pub(crate) fn show(&mut self, path: &Path) {
        self.add(path, false);
    }

    /// The same, with a writable layer on top where overlays are available.
    fn show_writable(&mut self, path: &Path) {
        self.add(path, self.layout.overlays);
    }

    fn add(&mut self, path: &Path, overlay: bool) {
        let Ok(real) = path.canonicalize() else { return };
        if real != path && !self.shows(path) {
            self.aliases.insert(path.to_owned(), real.clone());
        }
        let is_own = real.starts_with(&self.layout.workspace) || self.entries.contains_key(&real);
        if is_own || self.private.contains(&real) || (self.shows(&real) && !overlay) {
            return;
        }
        if self.private.iter().any(|private| private.starts_with(&real)) {
            for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
                match fs::read_link(entry.path()) {
                    Ok(target) => drop(self.aliases.insert(entry.path(), target)),
                    Err(_) => self.add(&entry.path(), overlay),
                }
            }
            return;
        }
        let access = match overlay && real.is_dir() {
            true => {
                Access::Overlay(self.layout.folder.join(format!("layer{}", self.entries.len())))
            }
            false => Access::Read,
        };
        self.entries.insert(real.clone(), Entry { source: real, access });
    }

    fn shows(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find_map(|folder| self.entries.get(folder));
        nearest.is_some_and(|entry| entry.access != Access::Write)
    }

    /// Puts a file or folder of the host into the checkout, read-only.
    pub(crate) fn borrow(&mut self, source: &Path, place: &Path) {
        let entry = Entry { source: source.to_owned(), access: Access::Read };
        self.entries.insert(self.layout.workspace.join(place), entry);
    }

    /// Shows other contents in place of a file that holds secrets.
    fn replace(&mut self, path: &Path, contents: &str) -> Result<()> {
        let source = self.layout.folder.join(format!("settings{}", self.entries.len()));
        fs::write(&source, contents).at(&source)?;
        self.entries.insert(path.to_owned(), Entry { source, access: Access::Read });
        Ok(())
    }

    pub(crate) fn overlay_workspace(&mut self) {
        let source = self.layout.workspace.clone();
        let entry = Entry { source: source.clone(), access: Access::Overlay(self.layout.tree()) };
        self.entries.insert(source, entry);
    }

    /// Without mounts, links lead from the checkout and the private home to what they should hold.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if self.layout.has_mounts() {
            return Ok(());
        }
        let mut linked: Vec<PathBuf> = Vec::new();
        let shown = self.entries.iter().filter(|(_, entry)| entry.access == Access::Read);
        for (place, source) in
            shown.map(|(place, entry)| (place, &entry.source)).chain(&self.aliases)
        {
            let in_checkout = Some(self.layout.inside(place)).filter(|inside| inside != place);
            let Some(link) = in_checkout.or_else(|| self.layout.in_private_home(place)) else {
                continue;
            };
            // Below an earlier link lies the host's own folder.
            if link.symlink_metadata().is_err() && !linked.iter().any(|it| link.starts_with(it)) {
                fs::create_dir_all(link.parent().unwrap_or(&link)).at(&link)?;
                symlink(source, &link).at(&link)?;
                linked.push(link);
            }
        }
        Ok(())
    }

    /// The host's paths that commands may read.
    pub(crate) fn readable(&self) -> impl Iterator<Item = &Path> {
        let shown = self.entries.values().filter(|entry| entry.access == Access::Read);
        shown.map(|entry| entry.source.as_path())
    }
}

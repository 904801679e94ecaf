//! Reads and edits a checkout from outside, never through a link that a command left in it.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{XattrFlags, lgetxattr, lsetxattr};
use walkdir::WalkDir;

use crate::error::Explain;
use crate::view::OPAQUE;
use crate::{Error, Result};

const MAX_READ_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Executable,
    /// The contents are the link's target.
    Link,
}

/// A plain folder, or the upper layer of an overlay that is not mounted at present.
pub(super) struct Tree {
    upper: PathBuf,
    lower: Option<PathBuf>,
}

impl Tree {
    pub(super) fn new(upper: PathBuf, lower: Option<PathBuf>) -> Self {
        Self { upper, lower }
    }

    pub(super) fn write(&mut self, path: &Path, kind: FileKind, contents: &[u8]) -> Result<()> {
        let file = self.vacate(path)?;
        let mode = match kind {
            FileKind::Link => return symlink(OsStr::from_bytes(contents), &file).at(path),
            FileKind::Regular => 0o644,
            FileKind::Executable => 0o755,
        };
        fs::write(&file, contents).at(path)?;
        fs::set_permissions(&file, Permissions::from_mode(mode)).at(path)
    }

    pub(super) fn remove(&mut self, path: &Path) -> Result<()> {
        if self.find(path)?.is_some() {
            let file = self.vacate(path)?;
            if self.find(path)?.is_some() {
                crate::platform::white_out(&file).at(path)?;
            }
        }
        Ok(())
    }

    pub(super) fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.find(path)? else { return Ok(None) };
        match file.symlink_metadata().at(path)? {
            meta if !meta.is_file() => Ok(None),
            meta if meta.len() > MAX_READ_BYTES => Err(io::ErrorKind::FileTooLarge).at(path),
            _ => fs::read(file).map(Some).at(path),
        }
    }

    pub(super) fn written_since(&self, moment: SystemTime) -> Vec<PathBuf> {
        let entries = WalkDir::new(&self.upper).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .filter(|entry| {
                entry.metadata().ok().and_then(|meta| meta.modified().ok()) >= Some(moment)
            })
            .filter_map(|entry| Some(entry.path().strip_prefix(&self.upper).ok()?.to_owned()))
            .collect()
    }

    /// The entry that decides what `path` is: the upper layer's, if it has one.
    fn find(&self, path: &Path) -> Result<Option<PathBuf>> {
        let mut layers: Vec<PathBuf> =
            [&self.upper].into_iter().chain(&self.lower).cloned().collect();
        for name in names(path)? {
            let mut merged = Vec::new();
            for folder in layers.iter().take_while(|layer| is_folder(layer)) {
                merged.extend(Some(folder.join(name)).filter(|it| it.symlink_metadata().is_ok()));
                if lgetxattr(folder, OPAQUE, &mut [0; 1]).is_ok() {
                    break;
                }
            }
            layers = merged;
        }
        Ok(layers.into_iter().next())
    }

    /// Makes real folders down to `path` in the upper layer, and clears the place itself.
    fn vacate(&self, path: &Path) -> Result<PathBuf> {
        let names = names(path)?;
        let (last, parents) = names.split_last().ok_or(Error::OutsideCheckout(path.into()))?;
        let mut place = self.upper.clone();
        for name in parents {
            place.push(name);
            if !is_folder(&place) {
                let replaced = fs::remove_file(&place).is_ok();
                fs::create_dir(&place).at(path)?;
                if replaced && self.lower.is_some() {
                    lsetxattr(&place, OPAQUE, b"y", XattrFlags::empty()).at(path)?;
                }
            }
        }
        place.push(last);
        if is_folder(&place) {
            super::folder::remove(&place);
        } else if place.symlink_metadata().is_ok() {
            fs::remove_file(&place).at(path)?;
        }
        Ok(place)
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

fn names(path: &Path) -> Result<Vec<&OsStr>> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts
        .map(|part| match part {
            Component::Normal(name) => Ok(name),
            _ => Err(Error::OutsideCheckout(path.to_owned())),
        })
        .collect()
}

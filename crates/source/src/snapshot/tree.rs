//! Lists the files of a commit.

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::{Content, File, Listing, Submodule};
use crate::{Error, Objects, Result};

/// Trees can share subtrees, so a tiny repository can name more files than memory holds.
const MAX_ENTRIES: usize = 10_000_000;

impl Listing {
    /// Adds everything under `tree`. `folder` is empty or ends with a slash.
    pub(super) fn add_tree(
        &mut self,
        objects: &Objects,
        tree: ObjectId,
        folder: &str,
    ) -> Result<()> {
        let mut pending = vec![(folder.to_owned(), EntryKind::Tree, tree)];
        for _ in 0..MAX_ENTRIES {
            let Some((path, kind, id)) = pending.pop() else { return Ok(()) };
            match kind {
                EntryKind::Tree => {
                    pending.extend(objects.entries(id)?.into_iter().rev().map(|entry| {
                        let slash = if entry.mode.is_tree() { "/" } else { "" };
                        let path = [&path, &*String::from_utf8_lossy(&entry.name), slash].concat();
                        (path, entry.mode.kind(), entry.id)
                    }))
                }
                EntryKind::Link => self.symlinks.push(path),
                EntryKind::Commit => self.submodules.push(Submodule { path, commit: id }),
                EntryKind::Blob | EntryKind::BlobExecutable => {
                    self.files.push(File { path, content: Content::Blob(id) });
                }
            }
        }
        Err(Error::Unreadable(format!("a commit has more than {MAX_ENTRIES} files and folders")))
    }
}

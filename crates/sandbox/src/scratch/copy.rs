//! Stands in for an overlay where there is none.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Result;
use crate::error::Explain;
use crate::view::{Layout, View};

/// A cache's locks and indexes, which its tool rewrites, as it does the files at the top.
const RECORDS: &[&str] = &["bin", "lck", "lock", "properties"];

/// Copies the workspace with its modification times, so that builds stay incremental.
pub(super) fn copy_workspace(view: &mut View, left_out: &[PathBuf]) -> Result<()> {
    let (from, to) = (view.layout.workspace.clone(), view.layout.tree());
    let mut entries = WalkDir::new(&from).min_depth(1).into_iter();
    let is_moved = !view.layout.has_mounts();
    let mut cargo_records = Vec::new();
    while let Some(entry) = entries.next() {
        // What the user cannot read, a command could not have read either.
        let Ok(entry) = entry else { continue };
        let Ok(relative) = entry.path().strip_prefix(&from) else { continue };
        let is_folder = entry.file_type().is_dir();
        // A virtual environment's scripts name its own path, so it only works where it is.
        let stays = is_folder && is_moved && entry.path().join("pyvenv.cfg").exists();
        if stays {
            view.borrow(entry.path(), relative);
        }
        if stays || left_out.iter().any(|path| path == relative) {
            if is_folder {
                entries.skip_current_dir();
            }
            continue;
        }
        match copy_entry(&entry, &to.join(relative), &view.layout) {
            Err(error)
                if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::NotFound) => {}
            other => other.at(entry.path())?,
        }
        if is_moved && relative.extension().is_some_and(|extension| extension == "d") {
            cargo_records.push(to.join(relative));
        }
    }
    cargo_records.iter().for_each(|record| drop_if_tied(record, &from));
    Ok(())
}

/// Code that used `env!("CARGO_MANIFEST_DIR")` holds the workspace's path, and cargo does not
/// rebuild it when that changes. Without the product, it does.
fn drop_if_tied(record: &Path, workspace: &Path) {
    let is_plain = record.symlink_metadata().is_ok_and(|meta| meta.is_file());
    let text = is_plain.then(|| fs::read_to_string(record).ok()).flatten().unwrap_or_default();
    let mut values =
        text.lines().filter_map(|line| line.strip_prefix("# env-dep:CARGO_")?.split_once('='));
    if values.any(|(_, value)| Path::new(value).starts_with(workspace)) {
        let name = record.file_stem().unwrap_or_default().to_string_lossy();
        for product in [name.to_string(), format!("lib{name}.rlib"), format!("lib{name}.rmeta")] {
            let _ = fs::remove_file(record.with_file_name(product));
        }
    }
}

fn copy_entry(entry: &DirEntry, copy: &Path, layout: &Layout) -> io::Result<()> {
    let kind = entry.file_type();
    if kind.is_dir() {
        fs::create_dir(copy)
    } else if kind.is_symlink() {
        symlink(layout.inside(&fs::read_link(entry.path())?), copy)
    } else if kind.is_file() {
        fs::copy(entry.path(), copy)?;
        File::open(copy)?.set_modified(entry.metadata()?.modified()?)
    } else {
        // A socket, a pipe or a device leads out of the sandbox.
        Ok(())
    }
}

/// Real folders with a link for each file: a cache that can be added to but not changed.
pub(crate) fn link_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).into_iter().flatten() {
        let Ok(relative) = entry.path().strip_prefix(from) else { continue };
        let link = to.join(relative);
        if entry.file_type().is_dir() {
            fs::create_dir_all(&link).at(&link)?;
        } else if entry.depth() == 1
            || link.extension().is_some_and(|it| RECORDS.iter().any(|record| it == *record))
        {
            fs::copy(entry.path(), &link).at(&link)?;
        } else {
            symlink(entry.path(), &link).at(&link)?;
        }
    }
    Ok(())
}

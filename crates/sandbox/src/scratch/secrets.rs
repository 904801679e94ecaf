//! Finds the credential files that lie in a workspace, such as `.env`.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::git::GitDir;
use crate::credentials::is_credential;

/// Fewer folders on one level are read faster than threads start.
const MANY_FOLDERS: usize = 64;

/// Other people's files, whose keys are test data or public certificates.
const SKIPPED: &[&str] = &[".git", "node_modules", "site-packages", "target", "vendor"];

/// A committed file is no secret from the project's own code, and its tests may well need it.
pub(super) fn untracked(
    workspace: &Path,
    git: Option<&GitDir>,
    readable: &[PathBuf],
) -> Vec<PathBuf> {
    let index =
        LazyCell::new(|| git.and_then(|git| fs::read(git.index()).ok()).unwrap_or_default());
    let mut found = Vec::new();
    let mut level = vec![PathBuf::new()];
    while !level.is_empty() {
        let read = |folder: &PathBuf| read_folder(workspace, folder);
        let (folders, files): (Vec<_>, Vec<_>) = match level.len() < MANY_FOLDERS {
            true => level.iter().map(read).unzip(),
            false => level.par_iter().map(read).unzip(),
        };
        level = folders.into_iter().flatten().collect();
        found.extend(files.into_iter().flatten());
    }
    let is_wanted =
        |path: &Path| readable.iter().any(|allowed| workspace.join(path).starts_with(allowed));
    found.retain(|path| !is_listed(&index, path) && !is_wanted(path));
    found.sort();
    found
}

/// A folder's subfolders, and its credential files.
fn read_folder(workspace: &Path, folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut folders, mut files) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(workspace.join(folder)).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let path = folder.join(&name);
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(is_credential(&path).then_some(path));
        } else if !SKIPPED.iter().any(|skipped| name == *skipped) {
            folders.push(path);
        }
    }
    (folders, files)
}

/// An entry of git's index ends with the path's length, the path and a zero.
fn is_listed(index: &[u8], path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let entry = [&(path.len() as u16).to_be_bytes(), path, &[0]].concat();
    memchr::memmem::find(index, &entry).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_deep_in_a_large_tree_is_found() {
        let workspace = tempfile::tempdir().unwrap();
        for number in 0..5000 {
            fs::create_dir(workspace.path().join(number.to_string())).unwrap();
        }
        fs::create_dir(workspace.path().join("4999/api")).unwrap();
        fs::write(workspace.path().join("4999/api/.env"), "KEY=1").unwrap();
        assert_eq!(untracked(workspace.path(), None, &[]), [Path::new("4999/api/.env")]);
    }
}

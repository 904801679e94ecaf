//! Finds the credential files that lie in a workspace, such as `.env`.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::git::GitDir;
use crate::credentials::is_credential;

/// The search goes level by level and stops here, so that a huge tree starts as fast as a small one.
const MAX_ENTRIES: usize = 4000;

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
    let mut folders = VecDeque::from([PathBuf::new()]);
    let mut seen = 0;
    while seen < MAX_ENTRIES
        && let Some(folder) = folders.pop_front()
    {
        for entry in fs::read_dir(workspace.join(&folder)).into_iter().flatten().flatten() {
            seen += 1;
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !SKIPPED.iter().any(|skipped| name == *skipped) {
                    folders.push_back(folder.join(name));
                }
                continue;
            }
            let path = folder.join(name);
            if is_credential(&path)
                && !is_listed(&index, &path)
                && !readable.iter().any(|allowed| entry.path().starts_with(allowed))
            {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}

/// An entry of git's index ends with the path's length, the path and a zero.
fn is_listed(index: &[u8], path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let entry = [&(path.len() as u16).to_be_bytes(), path, &[0]].concat();
    memchr::memmem::find(index, &entry).is_some()
}

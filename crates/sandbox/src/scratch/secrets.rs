//! Finds the credential files that lie in a workspace, such as `.env`.

use std::cell::LazyCell;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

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
    state: &Path,
) -> Vec<PathBuf> {
    let index =
        LazyCell::new(|| git.and_then(|git| fs::read(git.index()).ok()).unwrap_or_default());
    let is_wanted =
        |path: &Path| readable.iter().any(|allowed| workspace.join(path).starts_with(allowed));
    let mut found = Survey::of(workspace, state).credentials;
    found.retain(|path| !is_listed(&index, path) && !is_wanted(path));
    found.sort();
    found
}

/// What a search found. Adding or renaming an entry changes its folder's time, so the answer holds
/// for as long as the times do, and checking them is far quicker than reading a large tree.
#[derive(Default, Serialize, Deserialize)]
struct Survey {
    folders: Vec<(PathBuf, Option<ChangeTime>)>,
    credentials: Vec<PathBuf>,
}

/// Unlike the time of modification, no program can set it.
type ChangeTime = (i64, i64);

fn change_time(folder: &Path) -> Option<ChangeTime> {
    folder.symlink_metadata().ok().map(|folder| (folder.ctime(), folder.ctime_nsec()))
}

impl Survey {
    fn of(workspace: &Path, state: &Path) -> Self {
        // Another version may know other names.
        let key = BuildHasherDefault::<DefaultHasher>::default()
            .hash_one((workspace, env!("CARGO_PKG_VERSION")));
        let file = state.join("surveys").join(format!("{key:016x}"));
        let is_current =
            |(folder, time): &(PathBuf, _)| change_time(&workspace.join(folder)) == *time;
        let saved =
            fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        if let Some(saved) = saved.filter(|saved| saved.folders.par_iter().all(is_current)) {
            return saved;
        }
        let started =
            SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
        let survey = Self::take(workspace);
        // A folder that changed just now could change again within the same tick of the clock.
        let is_settled = survey
            .folders
            .iter()
            .all(|(_, time)| time.is_some_and(|(seconds, _)| seconds + 2 < started));
        if is_settled && survey.folders.len() >= MANY_FOLDERS {
            // Half a file does not parse, and a missing one only costs the next search.
            let _ = fs::create_dir_all(state.join("surveys"))
                .and_then(|()| fs::write(&file, serde_json::to_vec(&survey)?));
        }
        survey
    }

    fn take(workspace: &Path) -> Self {
        let mut survey = Self::default();
        let mut level = vec![PathBuf::new()];
        while !level.is_empty() {
            let read = |folder: PathBuf| {
                let time = change_time(&workspace.join(&folder));
                (read_folder(workspace, &folder), (folder, time))
            };
            let (contents, folders): (Vec<_>, Vec<_>) = match level.len() < MANY_FOLDERS {
                true => level.into_iter().map(read).unzip(),
                false => level.into_par_iter().map(read).unzip(),
            };
            survey.folders.extend(folders);
            level = Vec::new();
            for (subfolders, credentials) in contents {
                level.extend(subfolders);
                survey.credentials.extend(credentials);
            }
        }
        survey
    }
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
    fn a_secret_added_deep_in_a_surveyed_tree_is_found() {
        let (workspace, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for number in 0..100 {
            fs::create_dir_all(workspace.path().join(format!("{number}/api"))).unwrap();
        }
        let secrets = || untracked(workspace.path(), None, &[], state.path());
        std::thread::sleep(std::time::Duration::from_secs(3));
        assert!(secrets().is_empty() && state.path().join("surveys").exists());
        fs::write(workspace.path().join("99/api/.env"), "KEY=1").unwrap();
        assert_eq!(secrets(), [Path::new("99/api/.env")]);
    }
}

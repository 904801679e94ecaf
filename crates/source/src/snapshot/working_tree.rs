//! Lists the working tree from git's index and each file's times and size, reading no content.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gix::index::entry::{Flags, Mode, Stage};
use gix::index::{Entry, State};
use rayon::prelude::*;

use super::{Content, File, Listing, Submodule};
use crate::{Repository, Result};

impl Listing {
    pub(super) fn add_working_tree(&mut self, repository: &Repository) -> Result<()> {
        let top = repository.path();
        let untracked = repository.git("ls-files").with_users_settings();
        let untracked = untracked.args(["--others", "--exclude-standard", "-z"]);
        let (tracked, untracked) =
            rayon::join(|| self.add_tracked(repository), || untracked.output());
        tracked?;
        for path in untracked?.split(|&byte| byte == 0).filter(|path| !path.is_empty()) {
            self.add_from_disk(top, path);
        }
        Ok(())
    }

    fn add_tracked(&mut self, repository: &Repository) -> Result<()> {
        let top = repository.path();
        let index = repository.gix().index_or_empty()?;
        let state: &State = &index;
        let written =
            repository.git_dir().join("index").metadata().and_then(|file| file.modified());
        let written = written.unwrap_or(SystemTime::UNIX_EPOCH);
        let is_unchanged = |entry: &Entry| {
            entry.flags.contains(Flags::SKIP_WORKTREE)
                || on_disk(top, entry.path(state))
                    .symlink_metadata()
                    .is_ok_and(|file| is_as_staged(entry, &file, written))
        };
        let unchanged: Vec<bool> = state.entries().par_iter().map(is_unchanged).collect();
        let mut previous: &[u8] = &[];
        for (entry, unchanged) in state.entries().iter().zip(unchanged) {
            let bytes: &[u8] = entry.path(state);
            // A conflict has an entry for each side.
            if std::mem::replace(&mut previous, bytes) == bytes {
                continue;
            }
            let path = String::from_utf8_lossy(bytes).into_owned();
            match entry.mode {
                Mode::COMMIT => self.submodules.push(Submodule { path, commit: entry.id }),
                Mode::DIR => self.add_tree(&repository.objects(), entry.id, &path)?,
                Mode::FILE | Mode::FILE_EXECUTABLE if unchanged => {
                    self.files.push(File { path, content: Content::Blob(entry.id) });
                }
                _ => self.add_from_disk(top, bytes),
            }
        }
        Ok(())
    }

    fn add_from_disk(&mut self, top: &Path, bytes: &[u8]) {
        let location = on_disk(top, bytes);
        let Ok(file) = location.symlink_metadata() else { return };
        let path = String::from_utf8_lossy(bytes).into_owned();
        // A folder on the way may have become a link, and an index may be forged to say `..`.
        let is_inside = || location.canonicalize().is_ok_and(|real| real.starts_with(top));
        if file.is_symlink() {
            self.symlinks.push(path);
        } else if file.is_file() && is_inside() {
            self.files.push(File { path, content: Content::OnDisk(location) });
        }
    }
}

fn on_disk(top: &Path, path: &[u8]) -> PathBuf {
    top.join(OsStr::from_bytes(path))
}

/// Git keeps the low 32 bits of each number. A file as new as the index may have changed unseen.
fn is_as_staged(entry: &Entry, file: &Metadata, index_written: SystemTime) -> bool {
    let staged = entry.stat;
    let same_time = |staged: gix::index::entry::stat::Time, seconds: i64, nanoseconds: i64| {
        staged.secs == seconds as u32 && (staged.nsecs == 0 || staged.nsecs == nanoseconds as u32)
    };
    entry.stage() == Stage::Unconflicted
        && !entry.flags.contains(Flags::INTENT_TO_ADD)
        && file.is_file()
        && staged.size == file.len() as u32
        && same_time(staged.mtime, file.mtime(), file.mtime_nsec())
        && same_time(staged.ctime, file.ctime(), file.ctime_nsec())
        && file.modified().is_ok_and(|modified| modified < index_written)
}

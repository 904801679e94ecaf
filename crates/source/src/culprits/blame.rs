//! The commit that last changed one line.
//!
//! `git blame` compares trees at every commit, which takes most of a second for an old line in a
//! long history. So past the recent commits this strides back while the line is still there,
//! reading little but the commits themselves, and asks git only about the commit where it is lost.

use std::hash::Hasher;

use gix::ObjectId;
use gix::objs::CommitRefIter;
use rustc_hash::FxHasher;

use super::History;
use crate::{Derived, Objects, Result};

const STRIDE: usize = 1000;
/// Renames and ignored commits that are strode past before git is left to do the rest.
const MOST_DETOURS: usize = 8;

pub(super) struct Blamed {
    pub(super) commit: Option<ObjectId>,
    pub(super) subject: String,
    pub(super) time: i64,
}

/// A line of a file at a commit, or in the working tree.
pub(super) struct Place {
    pub(super) commit: Option<ObjectId>,
    pub(super) path: String,
    pub(super) line: u32,
}

pub(super) enum Answer {
    Changed(Blamed),
    /// The line is already here, where the search was told to stop or a shallow clone ends.
    Older(Place),
}

/// Follows a line to its last change, however old.
pub(super) fn to_the_start(history: &History, mut place: Place) -> Result<Option<Blamed>> {
    let objects = history.snapshot.repository().objects();
    for detour in 0..=MOST_DETOURS {
        place = last_holder(&objects, history.ancestry, &place).unwrap_or(place);
        let parent = place.commit.and_then(|commit| first_parents(&objects, commit).nth(1));
        let stop = parent.filter(|_| detour < MOST_DETOURS);
        match blame(history, &place, stop)? {
            Answer::Changed(blamed) => return Ok(Some(blamed)),
            Answer::Older(older) if stop.is_some() => place = older,
            Answer::Older(_) => break,
        }
    }
    Ok(None)
}

pub(super) fn blame(history: &History, place: &Place, stop: Option<ObjectId>) -> Result<Answer> {
    let repository = history.snapshot.repository();
    let is_shallow = repository.common_dir().join("shallow").exists();
    let output =
        (repository.git("blame").args(["--porcelain", "-w", "-M", "-C", "--ignore-revs-file="]))
            .arg(if is_shallow { "--no-root" } else { "--root" })
            .args(history.ignored.iter().map(|id| format!("--ignore-rev={id}")))
            .arg(format!("-L{0},{0}", place.line))
            .args(place.commit.map(|id| id.to_string()))
            .args(stop.map(|id| format!("^{id}")))
            .args(["--", &place.path])
            .text()?;
    let field = |name: &str| output.lines().find_map(|line| line.strip_prefix(name));
    let mut header = output.split(' ');
    let commit = header
        .next()
        .and_then(|hex| ObjectId::from_hex(hex.as_bytes()).ok())
        .filter(|id| !id.is_null());
    if field("boundary").is_some() {
        // Git quotes an unusual name; such a file is followed under the name it had.
        let path = field("filename ")
            .filter(|name| !name.starts_with('"'))
            .unwrap_or(&place.path)
            .to_owned();
        let line = header.next().and_then(|line| line.parse().ok()).unwrap_or(place.line);
        return Ok(Answer::Older(Place { commit, path, line }));
    }
    let time = field("committer-time ").and_then(|time| time.parse().ok()).unwrap_or(0);
    Ok(Answer::Changed(Blamed {
        commit,
        subject: field("summary ").unwrap_or_default().to_owned(),
        time,
    }))
}

/// A file's lines, and the index of the one that is followed.
struct Version {
    lines: Vec<u64>,
    at: usize,
}

/// The oldest of the first parents whose file still has the line.
fn last_holder(objects: &Objects, ancestry: &Derived, place: &Place) -> Option<Place> {
    let read = |commit| Some(line_hashes(&text_at(objects, commit, &place.path)?));
    let mut holder = place.commit?;
    let mut version = Version { lines: read(holder)?, at: place.line.checked_sub(1)? as usize };
    let mut follow = |commit| {
        let Some(lines) = read(commit) else { return false };
        same_line(&version.lines, version.at, &lines)
            .map(|at| version = Version { lines, at })
            .is_some()
    };
    loop {
        let stride = stride(objects, ancestry, holder);
        match stride.last() {
            Some(&oldest) if follow(oldest) => holder = oldest,
            _ => {
                let held = stride.partition_point(|&commit| follow(commit));
                holder = held.checked_sub(1).map_or(holder, |last| stride[last]);
                // The search may have looked at a newer commit last.
                follow(holder);
                break;
            }
        }
    }
    Some(Place { commit: Some(holder), path: place.path.clone(), line: version.at as u32 + 1 })
}

/// The next first parents: at least a stride of them, unless history ends sooner.
///
/// The runs between landmarks are cached. A landmark is told by its id alone, so every walk through
/// a part of history meets the same ones.
fn stride(objects: &Objects, ancestry: &Derived, mut from: ObjectId) -> Vec<ObjectId> {
    let is_landmark = |commit: &ObjectId| commit.as_bytes()[0] == 0;
    let mut commits = Vec::new();
    while commits.len() < STRIDE {
        let start = commits.len();
        if let Some(run) = ancestry.get(from) {
            commits
                .extend(run.chunks_exact(from.as_bytes().len()).map(ObjectId::from_bytes_or_panic));
        } else {
            for commit in first_parents(objects, from).skip(1) {
                commits.push(commit);
                if is_landmark(&commit) {
                    break;
                }
            }
            if is_landmark(&from) && commits[start..].last().is_some_and(is_landmark) {
                ancestry.put(
                    from,
                    commits[start..].iter().flat_map(|id| id.as_bytes()).copied().collect(),
                );
            }
        }
        let Some(&last) = commits[start..].last() else { break };
        from = last;
    }
    commits
}

/// Equal for lines that differ only in blanks.
pub(super) fn line_hashes(text: &str) -> Vec<u64> {
    let hash = |line: &str| {
        let mut hasher = FxHasher::default();
        line.bytes()
            .filter(|byte| !byte.is_ascii_whitespace())
            .for_each(|byte| hasher.write_u8(byte));
        hasher.finish()
    };
    text.lines().map(hash).collect()
}

/// Where line `at` stands in `older`: by its text, and by its neighbours if that is not unique.
pub(super) fn same_line(lines: &[u64], at: usize, older: &[u64]) -> Option<usize> {
    if lines == older {
        return Some(at);
    }
    (0..8).find_map(|reach| {
        let start = at.saturating_sub(reach);
        let window = lines
            .get(start..lines.len().min(at + reach / 2 + 1))
            .filter(|window| !window.is_empty())?;
        let only = |lines: &[u64]| {
            let mut places =
                lines.windows(window.len()).enumerate().filter(|(_, other)| *other == window);
            places.next().filter(|_| places.next().is_none()).map(|(found, _)| found + at - start)
        };
        only(lines).and(only(older))
    })
}

/// A commit, its first parent and so on, as far as the clone has them.
pub(super) fn first_parents(objects: &Objects, commit: ObjectId) -> impl Iterator<Item = ObjectId> {
    let (mut next, mut buffer) = (Some(commit), Vec::new());
    std::iter::from_fn(move || {
        let commit = next?;
        let bytes = objects.read(commit, &mut buffer).ok()?;
        next = CommitRefIter::from_bytes(bytes, commit.kind()).parent_ids().next();
        Some(commit)
    })
}

pub(super) fn text_at(objects: &Objects, commit: ObjectId, path: &str) -> Option<String> {
    let child = |tree, name: &str| {
        objects
            .entries(tree)
            .ok()?
            .into_iter()
            .find(|entry| entry.name == name.as_bytes())
            .map(|entry| entry.id)
    };
    let blob = path.split('/').try_fold(objects.tree_of(commit).ok()?, child)?;
    Some(String::from_utf8_lossy(objects.read_file(blob, &mut Vec::new()).ok()?).into_owned())
}

//! The commit that last changed one line.
//!
//! `git blame` compares trees at every commit, which takes most of a second for an old line in a
//! long history. So past the recent commits this strides back while the line is still there,
//! reading little but the commits themselves, and leaves only the last stride to git.

use gix::ObjectId;
use gix::objs::CommitRefIter;

use super::{History, squeezed};
use crate::{Objects, Result};

const STRIDE: usize = 400;

pub(super) struct Blamed {
    pub(super) commit: Option<ObjectId>,
    pub(super) subject: String,
    pub(super) time: i64,
}

pub(super) fn line(
    history: &History,
    text: &str,
    line: u32,
    is_thorough: bool,
) -> Result<Option<Blamed>> {
    let start = Some(history.tip).filter(|_| !history.snapshot.is_working_tree());
    let recent = blame(history, start, history.horizon, line)?;
    let Some(horizon) = history.horizon.filter(|_| recent.is_none() && is_thorough) else {
        return Ok(recent);
    };
    match last_holder(history, horizon, text, line) {
        Some((commit, line)) => blame(history, Some(commit), None, line),
        None => blame(history, start, None, line),
    }
}

/// None if the line is older than `horizon`, or than a shallow clone reaches.
fn blame(
    history: &History,
    start: Option<ObjectId>,
    horizon: Option<ObjectId>,
    line: u32,
) -> Result<Option<Blamed>> {
    let repository = history.snapshot.repository();
    let is_shallow = repository.common_dir().join("shallow").exists();
    let output =
        (repository.git("blame").args(["--porcelain", "-w", "-M", "-C", "--ignore-revs-file="]))
            .arg(if is_shallow { "--no-root" } else { "--root" })
            .args(history.ignored.iter().map(|id| format!("--ignore-rev={id}")))
            .arg(format!("-L{line},{line}"))
            .args(start.map(|id| id.to_string()))
            .args(horizon.map(|id| format!("^{id}")))
            .args(["--", history.path])
            .text()?;
    let field = |name: &str| output.lines().find_map(|line| line.strip_prefix(name));
    let commit = output.get(..40).and_then(|hex| ObjectId::from_hex(hex.as_bytes()).ok());
    Ok(commit.filter(|_| field("boundary").is_none()).map(|commit| Blamed {
        commit: Some(commit).filter(|commit| !commit.is_null()),
        subject: field("summary ").unwrap_or_default().to_owned(),
        time: field("committer-time ").and_then(|time| time.parse().ok()).unwrap_or(0),
    }))
}

/// The oldest stride's commit whose file still has the line, and its number there.
fn last_holder(
    history: &History,
    horizon: ObjectId,
    text: &str,
    line: u32,
) -> Option<(ObjectId, u32)> {
    let objects = history.snapshot.repository().objects();
    let mut lines: Vec<String> = text.lines().map(squeezed).collect();
    let (mut at, mut holder, mut blob) = (line as usize - 1, None, None);
    for commit in std::iter::successors(Some(horizon), |commit| ancestor(&objects, *commit, STRIDE))
    {
        let Some((id, older)) = text_at(&objects, commit, history.path) else { break };
        if blob.replace(id) != Some(id) {
            let older: Vec<String> = older.lines().map(squeezed).collect();
            let Some(moved) = same_line(&lines, at, &older) else { break };
            (lines, at) = (older, moved);
        }
        holder = Some((commit, at as u32 + 1));
    }
    holder
}

/// Where line `at` stands in `older`: by its text, and by its neighbours if that is not unique.
fn same_line(lines: &[String], at: usize, older: &[String]) -> Option<usize> {
    (0..4).find_map(|reach| {
        let window = lines.get(at.checked_sub(reach)?..=at + reach)?;
        let only = |lines: &[String]| {
            let mut places =
                lines.windows(window.len()).enumerate().filter(|(_, other)| *other == window);
            places.next().filter(|_| places.next().is_none()).map(|(start, _)| start + reach)
        };
        only(lines).and(only(older))
    })
}

/// The commit `steps` first parents back, if the history is that long.
pub(super) fn ancestor(objects: &Objects, commit: ObjectId, steps: usize) -> Option<ObjectId> {
    let mut buffer = Vec::new();
    let found = (0..steps).try_fold(commit, |commit, _| {
        CommitRefIter::from_bytes(objects.read(commit, &mut buffer).ok()?, commit.kind())
            .parent_ids()
            .next()
    });
    found.filter(|commit| objects.contains(*commit))
}

pub(super) fn text_at(
    objects: &Objects,
    commit: ObjectId,
    path: &str,
) -> Option<(ObjectId, String)> {
    let child = |tree, name: &str| {
        objects
            .entries(tree)
            .ok()?
            .into_iter()
            .find(|entry| entry.name == name.as_bytes())
            .map(|entry| entry.id)
    };
    let blob = path.split('/').try_fold(objects.tree_of(commit).ok()?, child)?;
    Some((
        blob,
        String::from_utf8_lossy(objects.read_file(blob, &mut Vec::new()).ok()?).into_owned(),
    ))
}

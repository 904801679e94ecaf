//! Ranks the commits that may have broken a line, from its history and its function's.
//!
//! Only the snapshot's commit and its ancestors are read. Changes of whitespace, moves and the
//! commits in `.git-blame-ignore-revs` are looked past.

mod blame;
mod function;

use std::ops::RangeInclusive;

use gix::ObjectId;

use self::blame::{Answer, Blamed, Place};
use crate::{Derived, Index, Result, Snapshot, syntax};

/// The function's history is read this many commits back; the line's has no bound.
const RECENT_COMMITS: usize = 600;
const IGNORE_FILE: &str = ".git-blame-ignore-revs";

#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    /// None for an edit that is not committed.
    pub commit: Option<ObjectId>,
    pub subject: String,
    /// Seconds since 1970.
    pub time: i64,
    /// What it did, as a clause.
    pub reason: &'static str,
}

/// Likeliest first. Unless `is_thorough`, a line that has not changed lately gets none.
pub fn culprits(
    index: &Index,
    snapshot: &Snapshot,
    path: &str,
    line: u32,
    is_thorough: bool,
) -> Result<Vec<Culprit>> {
    let Some(tip) = snapshot.commit() else { return Ok(Vec::new()) };
    let text = snapshot.read_text(path)?;
    let Some(code) = text.lines().nth(line.saturating_sub(1) as usize) else {
        return Ok(Vec::new());
    };
    let ancestry = index.derived(snapshot.repository(), "first-parents");
    let history = History::new(snapshot, &ancestry, tip, path)?;
    let (blamed, edits) = std::thread::scope(|scope| {
        let blamed = scope.spawn(|| history.last_change(&text, line, is_thorough));
        let edits = (history.edited_function(&text, line))
            .map_or(Ok(Vec::new()), |lines| function::edits(&history, &lines, code));
        (blamed.join().unwrap_or(Ok(None)), edits)
    });
    let (blamed, edits) = (blamed?, edits?);

    let own_edit = blamed
        .as_ref()
        .and_then(|blamed| edits.iter().position(|edit| Some(edit.commit) == blamed.commit));
    let mut ranked = Vec::new();
    if let Some(Blamed { commit, subject, time }) = blamed {
        // Every line was written some time; a later change to the function says more than that.
        let is_mere_origin =
            commit.is_some() && own_edit.is_none_or(|at| edits[at].created_function);
        let reason = if commit.is_none() {
            "changes this line"
        } else if is_mere_origin {
            "wrote this line"
        } else {
            "last changed this line"
        };
        ranked
            .push((if is_mere_origin { 2 } else { 4 }, Culprit { commit, subject, time, reason }));
    }
    for (at, edit) in edits
        .into_iter()
        .enumerate()
        .filter(|(at, edit)| Some(*at) != own_edit && !edit.created_function)
    {
        let (rank, reason) = match own_edit.is_none_or(|own| at < own) {
            true if edit.removed_check => (5, "removed a check on what this line uses"),
            true if edit.shares_a_name => (3, "changed what this line uses, in the same function"),
            _ => (1, "changed the same function"),
        };
        ranked.push((
            rank,
            Culprit { commit: Some(edit.commit), subject: edit.subject, time: edit.time, reason },
        ));
    }
    ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    Ok(ranked.into_iter().map(|(_, culprit)| culprit).collect())
}

/// One file's past.
struct History<'a> {
    snapshot: &'a Snapshot,
    ancestry: &'a Derived,
    tip: ObjectId,
    path: &'a str,
    /// Where the recent past ends, if there is more before it.
    horizon: Option<ObjectId>,
    /// The file's lines there, hashed.
    old_lines: Vec<u64>,
    ignored: Vec<ObjectId>,
}

impl<'a> History<'a> {
    fn new(
        snapshot: &'a Snapshot,
        ancestry: &'a Derived,
        tip: ObjectId,
        path: &'a str,
    ) -> Result<Self> {
        let objects = snapshot.repository().objects();
        let listed = snapshot
            .file(IGNORE_FILE)?
            .and_then(|_| snapshot.read_text(IGNORE_FILE).ok())
            .unwrap_or_default();
        let ids = listed
            .lines()
            .filter_map(|line| ObjectId::from_hex(line.split('#').next()?.trim().as_bytes()).ok());
        let ignored = ids.filter(|id| objects.contains(*id)).collect();
        let horizon = blame::first_parents(&objects, tip).nth(RECENT_COMMITS);
        let old_text = horizon.and_then(|horizon| blame::text_at(&objects, horizon, path));
        let old_lines = blame::line_hashes(&old_text.unwrap_or_default());
        Ok(Self { snapshot, ancestry, tip, path, horizon, old_lines, ignored })
    }

    fn last_change(&self, text: &str, line: u32, is_thorough: bool) -> Result<Option<Blamed>> {
        let at = |commit, line| Place { commit, path: self.path.to_owned(), line };
        let index = line.saturating_sub(1) as usize;
        let answer = match blame::same_line(&blame::line_hashes(text), index, &self.old_lines) {
            Some(index) => Answer::Older(at(self.horizon, index as u32 + 1)),
            None => {
                let tip = Some(self.tip).filter(|_| !self.snapshot.is_working_tree());
                blame::blame(self, &at(tip, line), self.horizon)?
            }
        };
        match answer {
            Answer::Changed(blamed) => Ok(Some(blamed)),
            Answer::Older(place) if is_thorough => blame::to_the_start(self, place),
            Answer::Older(_) => Ok(None),
        }
    }

    /// The lines, as committed, of the function that holds a line of `text`, if it changed lately.
    fn edited_function(&self, text: &str, line: u32) -> Option<RangeInclusive<u32>> {
        let lines = blame::line_hashes(text);
        (lines != self.old_lines).then_some(())?;
        let outline = syntax::outline(self.path, text)?;
        let function =
            outline.functions().filter(|function| function.lines.contains(&line)).last()?;
        let body =
            lines.get(*function.lines.start() as usize - 1..*function.lines.end() as usize)?;
        self.old_lines.windows(body.len()).all(|old| old != body).then_some(())?;
        let committed = blame::text_at(&self.snapshot.repository().objects(), self.tip, self.path)?;
        if committed.lines().eq(text.lines()) {
            return Some(function.lines.clone());
        }
        let outline = syntax::outline(self.path, &committed)?;
        outline
            .functions()
            .find(|other| other.qualified == function.qualified)
            .map(|other| other.lines.clone())
    }
}

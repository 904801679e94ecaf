//! The recent ancestors of a commit: what each said, and which files it changed.

use std::collections::BinaryHeap;

use gix::ObjectId;
use gix::objs::CommitRef;
use rustc_hash::FxHashSet;

use super::corpus::in_parallel;
use super::words::{Field, Term, Tokenizer, hash, is_filler, tokens};
use crate::snapshot::changes::changes;
use crate::{Derived, Index, Objects, Result, Snapshot};

const KIND: &str = "commits-4";
const MAX_COMMITS: usize = 6000;

/// A commit that changes more is a sweep, and says nothing of any one file.
const MAX_FILES: usize = 30;
const MAX_MESSAGE_TOKENS: usize = 80;

const MERGE: u32 = 1;
const FIX: u32 = 2;
const REVERT: u32 = 4;

pub(super) struct Commit {
    pub(super) id: ObjectId,
    time: u32,
    parents: Vec<ObjectId>,
    marks: u32,
    /// The [`hash`] of each path.
    pub(super) files: Vec<Term>,
    /// The [`Field::key`] of each distinct word and identifier of the message.
    pub(super) terms: Vec<Term>,
}

/// Newest first. History that the clone lacks is left out.
pub(super) fn recent_commits(index: &Index, snapshot: &Snapshot) -> Vec<Commit> {
    let cache = index.derived(snapshot.repository(), KIND);
    let objects = snapshot.repository().objects();
    let (mut commits, mut new) = (Vec::new(), Vec::new());
    let (mut frontier, mut found, mut seen) = (BinaryHeap::new(), Vec::new(), FxHashSet::default());
    let mut next: Vec<_> = snapshot.commit().into_iter().collect();
    while commits.len() < MAX_COMMITS {
        for id in next.into_iter().filter(|&id| seen.insert(id)) {
            let cached = cache.get(id).map(|bytes| (Commit::decode(id, &bytes), false));
            if let Some(commit) =
                cached.or_else(|| Some((Commit::header(id, &objects).ok()?, true)))
            {
                frontier.push((commit.0.time, found.len()));
                found.push(Some(commit));
            }
        }
        let Some((commit, is_new)) = frontier.pop().and_then(|(_, at)| found[at].take()) else {
            break;
        };
        next = commit.parents.clone();
        new.extend(is_new.then_some(commits.len()));
        commits.push(commit);
    }
    let read = in_parallel(snapshot, new.len(), |number, objects, tokenizer| {
        Commit::read(commits[new[number]].id, objects, tokenizer, &cache).ok()
    });
    for (at, commit) in new.into_iter().zip(read).filter_map(|(at, commit)| Some((at, commit?))) {
        commits[at] = commit;
    }
    commits
}

/// `3c1e9aa "Retire products"`.
pub(super) fn describe(id: ObjectId, objects: &Objects) -> String {
    let mut buffer = Vec::new();
    let subject =
        parse(id, objects, &mut buffer).map(|commit| commit.message_summary().to_string());
    format!(
        "{} \"{}\"",
        id.to_hex_with_len(7),
        subject.unwrap_or_default().chars().take(72).collect::<String>()
    )
}

/// The numbers in `#123`, `/pull/123` and `/issues/123`.
pub(super) fn tickets(text: &str) -> impl Iterator<Item = &str> {
    let signs = ["#", "/pull/", "/issues/", "/ticket/", "/merge_requests/"];
    let numbers = signs.into_iter().flat_map(move |sign| text.split(sign).skip(1));
    let numbers =
        numbers.filter_map(|after| after.split(|next: char| !next.is_ascii_alphanumeric()).next());
    // A small number is more likely a frame's or a step's.
    numbers.filter(|number| number.len() > 2 && number.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) fn ticket_term(number: &str) -> Term {
    hash(&format!("#{number}"))
}

fn parse<'a>(id: ObjectId, objects: &Objects, buffer: &'a mut Vec<u8>) -> Result<CommitRef<'a>> {
    Ok(CommitRef::from_bytes(objects.read(id, buffer)?, id.kind())?)
}

impl Commit {
    pub(super) fn is_merge(&self) -> bool {
        self.marks & MERGE != 0
    }

    pub(super) fn is_fix(&self) -> bool {
        self.marks & FIX != 0
    }

    pub(super) fn is_revert(&self) -> bool {
        self.marks & REVERT != 0
    }

    /// Enough to walk on.
    fn header(id: ObjectId, objects: &Objects) -> Result<Self> {
        Ok(Self::without_details(id, &parse(id, objects, &mut Vec::new())?))
    }

    fn without_details(id: ObjectId, commit: &CommitRef) -> Self {
        let time = commit.time().map_or(0, |time| time.seconds as u32);
        Self {
            id,
            time,
            parents: commit.parents().collect(),
            marks: 0,
            files: Vec::new(),
            terms: Vec::new(),
        }
    }

    fn read(
        id: ObjectId,
        objects: &Objects,
        tokenizer: &mut Tokenizer,
        cache: &Derived,
    ) -> Result<Self> {
        let mut buffer = Vec::new();
        let parsed = parse(id, objects, &mut buffer)?;
        let mut commit = Self::without_details(id, &parsed);
        let before = commit.parents.first().map(|&parent| objects.tree_of(parent)).transpose()?;
        // A first commit adds everything, related or not.
        let changed =
            before.map(|before| changes(objects, before, parsed.tree(), MAX_FILES)).transpose()?;
        let changed = changed.flatten().unwrap_or_default();
        commit.files = changed.iter().map(|change| hash(&change.path)).collect();

        let message = String::from_utf8_lossy(parsed.message);
        let subject = message.lines().next().unwrap_or_default().to_lowercase();
        let is_fix = ["fix", "bug", "crash", "修复"].iter().any(|word| subject.contains(word));
        commit.marks = u32::from(commit.parents.len() > 1) * MERGE
            + u32::from(is_fix) * FIX
            + u32::from(subject.starts_with("revert") || subject.starts_with("回滚")) * REVERT;
        let said =
            message.lines().filter(|line| !line.contains("-by:") && !line.starts_with("Merge "));
        for (_, text) in
            said.flat_map(tokens).filter(|(_, text)| !is_filler(text)).take(MAX_MESSAGE_TOKENS)
        {
            let token = tokenizer.token(text);
            commit.terms.extend(token.words.iter().map(|&word| Field::Word.key(word)));
            commit
                .terms
                .extend((token.words.len() > 1).then(|| Field::Identifier.key(token.whole)));
        }
        commit.terms.extend(tickets(&subject).map(ticket_term));
        commit.terms.sort_unstable();
        commit.terms.dedup();
        cache.put(id, commit.encode());
        Ok(commit)
    }

    /// Four numbers, the files, the terms, and the parents.
    fn encode(&self) -> Vec<u8> {
        let header = [self.time, self.marks, self.files.len() as u32, self.terms.len() as u32];
        let numbers = header
            .iter()
            .chain(&self.files)
            .chain(&self.terms)
            .flat_map(|number| number.to_le_bytes());
        numbers.chain(self.parents.iter().flat_map(|parent| parent.as_bytes()).copied()).collect()
    }

    fn decode(id: ObjectId, bytes: &[u8]) -> Self {
        let mut numbers = bytes.as_chunks().0.iter().map(|&number| u32::from_le_bytes(number));
        let [time, marks, files, terms] =
            std::array::from_fn(|_| numbers.next().unwrap_or_default());
        let files = numbers.by_ref().take(files as usize).collect();
        let terms = numbers.by_ref().take(terms as usize).collect();
        let parents = bytes[bytes.len() - numbers.len() * 4..].chunks_exact(id.as_bytes().len());
        Self {
            id,
            time,
            parents: parents.map(ObjectId::from_bytes_or_panic).collect(),
            marks,
            files,
            terms,
        }
    }
}

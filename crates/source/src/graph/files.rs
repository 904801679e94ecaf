//! The snapshot's files, each read and parsed at most once, and only within the budget.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::paths;
use crate::syntax::{self, Assignment, Call, DefinitionId, ExpressionId, Language, Outline};
use crate::text::as_text;
use crate::{Content, Derived, File, Indexed, ObjectId, Objects, Result};

/// A file's position in its snapshot, so ids sort as paths do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// How much work the answers may take. What is left out shows in [`Graph::gaps`](super::Graph::gaps).
#[derive(Clone, Debug)]
pub struct Budget {
    pub time: Duration,
    /// How much code may be parsed. Its outlines take about twenty times as much memory.
    pub bytes: usize,
    /// Leaves the index alone, and searches only this many files: those nearest to this path.
    pub near: Option<(String, usize)>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { time: Duration::from_secs(30), bytes: 64 << 20, near: None }
    }
}

pub(super) struct Files<'s> {
    pub indexed: &'s Indexed,
    cache: Derived,
    pub budget: Budget,
    list: &'s [File],
    texts: Vec<OnceLock<Box<str>>>,
    parsed: Vec<OnceLock<Box<Parsed>>>,
    by_stem: OnceLock<FxHashMap<&'s str, Vec<FileId>>>,
    folders: OnceLock<FxHashMap<&'s str, Vec<&'s str>>>,
    started: Instant,
    bytes_parsed: AtomicUsize,
    /// The first file that each reason kept out, and how many it did.
    gaps: Mutex<BTreeMap<&'static str, (FileId, usize)>>,
    /// What the search said it could not do.
    notes: Mutex<BTreeSet<String>>,
}

/// An outline with its lookup tables.
pub(super) struct Parsed {
    pub outline: Outline,
    definitions: FxHashMap<String, Vec<DefinitionId>>,
    /// By the last name of the target.
    assignments: FxHashMap<String, Vec<usize>>,
    callees: FxHashMap<ExpressionId, usize>,
}

impl<'s> Files<'s> {
    pub(super) fn new(indexed: &'s Indexed, budget: Budget) -> Result<Self> {
        let snapshot = indexed.snapshot();
        let list = snapshot.files()?;
        Ok(Self {
            indexed,
            cache: indexed.index().derived(snapshot.repository(), syntax::CACHE),
            budget,
            list,
            texts: list.iter().map(|_| OnceLock::new()).collect(),
            parsed: list.iter().map(|_| OnceLock::new()).collect(),
            by_stem: OnceLock::new(),
            folders: OnceLock::new(),
            started: Instant::now(),
            bytes_parsed: AtomicUsize::new(0),
            gaps: Mutex::default(),
            notes: Mutex::default(),
        })
    }

    pub(super) fn all(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.list.len() as u32).map(FileId)
    }

    pub(super) fn path(&self, file: FileId) -> &'s str {
        &self.list[file.0 as usize].path
    }

    pub(super) fn find(&self, path: &str) -> Option<FileId> {
        let at = self.list.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        Some(FileId(at as u32))
    }

    pub(super) fn with_stem(&self, stem: &str) -> &[FileId] {
        let table = self.by_stem.get_or_init(|| {
            let mut table = FxHashMap::<_, Vec<_>>::default();
            for file in self.all() {
                table.entry(paths::stem(self.path(file))).or_default().push(file);
            }
            table
        });
        table.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The folders whose last component is `name`.
    pub(super) fn folders_named(&self, name: &str) -> &[&'s str] {
        let table = self.folders.get_or_init(|| {
            let (mut table, mut seen) =
                (FxHashMap::<_, Vec<_>>::default(), rustc_hash::FxHashSet::default());
            for file in self.list {
                let unseen = paths::ancestors(paths::folder(&file.path))
                    .take_while(|found| seen.insert(*found));
                unseen
                    .for_each(|folder| table.entry(paths::name(folder)).or_default().push(folder));
            }
            table
        });
        table.get(name).map_or(&[], Vec::as_slice)
    }

    /// The files directly in a folder.
    pub(super) fn in_folder(&self, folder: &str) -> Vec<FileId> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let first = self.list.partition_point(|file| file.path < prefix);
        let below = self.all().skip(first).take_while(|&file| self.path(file).starts_with(&prefix));
        below.filter(|&file| paths::folder(self.path(file)) == folder).collect()
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.started.elapsed() > self.budget.time
    }

    /// Empty for a file that is binary, too large or cannot be read.
    pub(super) fn text(&self, file: FileId) -> &str {
        match self.texts[file.0 as usize].get() {
            Some(text) => text,
            None => self.read(file, &self.indexed.snapshot().repository().objects()),
        }
    }

    fn read(&self, file: FileId, objects: &Objects) -> &str {
        self.texts[file.0 as usize].get_or_init(|| {
            if self.is_out_of_time() {
                return self.left_out(file, "the time limit was reached");
            }
            match self.list[file.0 as usize].read(objects) {
                Ok(bytes) => String::from_utf8_lossy(&as_text(&bytes).unwrap_or_default()).into(),
                Err(_) => self.left_out(file, "the content is missing or unreadable"),
            }
        })
    }

    /// The files whose text passes a test, read on all cores.
    pub(super) fn filter(
        &self,
        files: &[FileId],
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<FileId> {
        let repository = self.indexed.snapshot().repository();
        let files = files.par_iter().with_min_len(32).copied();
        let passed = files.map_init(
            || repository.objects(),
            |objects, file| test(self.read(file, objects)).then_some(file),
        );
        passed.flatten().collect()
    }

    pub(super) fn parsed(&self, file: FileId) -> &Parsed {
        self.parsed[file.0 as usize].get_or_init(|| {
            let path = self.path(file);
            let outline = Language::of_path(path).and_then(|_| self.parse(file));
            Box::new(Parsed::new(outline.unwrap_or_else(|| Outline::empty(path))))
        })
    }

    /// Parses files on all cores, ahead of their use.
    pub(super) fn parse_all(&self, files: &[FileId]) {
        let pending: Vec<_> =
            files.iter().filter(|file| self.parsed[file.0 as usize].get().is_none()).collect();
        // A small budget must be spent in the same order every time.
        if pending.len() > 1 && self.budget.near.is_none() {
            pending.into_par_iter().with_max_len(1).for_each(|&file| _ = self.parsed(file));
        }
    }

    fn parse(&self, file: FileId) -> Option<Outline> {
        let text = self.text(file);
        if text.len() > syntax::MAX_FILE_BYTES {
            return self.left_out(file, "files over 4 MB are not parsed");
        }
        if self.is_out_of_time() {
            return self.left_out(file, "the time limit was reached");
        }
        let spend =
            |spent: usize| Some(spent + text.len()).filter(|&total| total <= self.budget.bytes);
        if self.bytes_parsed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err() {
            return self.left_out(file, "the limit on code to parse was reached");
        }
        let outline = self.cached(file, text)?;
        if outline.partial {
            self.left_out::<()>(file, "some code is nested too deeply");
        }
        Some(outline)
    }

    fn cached(&self, file: FileId, text: &str) -> Option<Outline> {
        let File { path, content } = &self.list[file.0 as usize];
        if text.is_empty() {
            return None;
        }
        let key = match content {
            Content::Blob(id) => *id,
            Content::OnDisk(_) => content_id(text)?,
        };
        self.cache.get(key).and_then(|bytes| Outline::decode(&bytes, path, text)).or_else(|| {
            let outline = syntax::outline(path, text)
                .or_else(|| self.left_out(file, "parsing took too long"))?;
            self.cache.put(key, outline.encode());
            Some(outline)
        })
    }

    pub(super) fn note(&self, gaps: impl IntoIterator<Item = String>) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).extend(gaps);
    }

    pub(super) fn left_out<T: Default>(&self, file: FileId, reason: &'static str) -> T {
        let mut gaps = self.gaps.lock().unwrap_or_else(PoisonError::into_inner);
        let (first, count) = gaps.entry(reason).or_insert((file, 0));
        (*first, *count) = (file.min(*first), *count + 1);
        T::default()
    }

    pub(super) fn gaps(&self) -> Vec<String> {
        let gaps = self.gaps.lock().unwrap_or_else(PoisonError::into_inner);
        let sentences = gaps.iter().map(|(reason, &(first, count))| match count {
            1 => format!("{} was not fully read: {reason}", self.path(first)),
            _ => {
                format!("{} and {} more were not fully read: {reason}", self.path(first), count - 1)
            }
        });
        sentences.chain(self.notes.lock().unwrap_or_else(PoisonError::into_inner).clone()).collect()
    }
}

pub(super) fn content_id(text: &str) -> Option<ObjectId> {
    gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, text.as_bytes()).ok()
}

impl Parsed {
    fn new(outline: Outline) -> Self {
        let mut definitions = FxHashMap::<_, Vec<_>>::default();
        for id in outline.definition_ids() {
            definitions.entry(outline[id].name.clone()).or_default().push(id);
        }
        let mut assignments = FxHashMap::<_, Vec<_>>::default();
        for (at, assignment) in outline.assignments.iter().enumerate() {
            if let Some(name) = outline.name_of(assignment.target) {
                assignments.entry(name.to_owned()).or_default().push(at);
            }
        }
        let callees =
            outline.calls.iter().enumerate().map(|(at, call)| (call.callee, at)).collect();
        Self { outline, definitions, assignments, callees }
    }

    pub(super) fn named(&self, name: &str) -> &[DefinitionId] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The assignments to `name` and to `anything.name`, in source order.
    pub(super) fn assigning(
        &self,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &Assignment> + use<'_> {
        self.assignments.get(name).into_iter().flatten().map(|&at| &self.outline.assignments[at])
    }

    /// The call of which an expression is the callee.
    pub(super) fn calling(&self, callee: ExpressionId) -> Option<&Call> {
        self.callees.get(&callee).map(|&at| &self.outline.calls[at])
    }
}

//! A snapshot as a view of a nearby tree, plus the files that differ from it.
//!
//! Those few are scanned directly, so a new commit or an edit writes nothing to the index.

use std::path::Path;

use gix::ObjectId;

use super::query::Query;
use super::segment::{Piece, Segment};
use super::view::{Place, View};
use super::{Index, build, folder};
use crate::snapshot::changes::changes;
use crate::{Content, Error, File, Objects, Result, Snapshot};

/// A commit that differs in more files from the recent views gets a view of its own.
const MAX_CHANGED_FILES: usize = 24;
const VIEWS_TO_TRY: usize = 4;

#[derive(Default)]
pub(crate) struct Overlay {
    view: Option<View>,
    /// The view's files that the snapshot changed or dropped, in order.
    hidden: Vec<usize>,
    added: Vec<File>,
}

/// A file that may match.
pub(crate) enum Candidate<'a> {
    Indexed(IndexedFile<'a>),
    /// To be read from git or the disk.
    Direct(File),
}

pub(crate) struct IndexedFile<'a> {
    view: &'a View,
    number: usize,
    segment: &'a Segment,
    all_chunks: std::ops::Range<u32>,
    chunks: Vec<u32>,
}

impl Overlay {
    pub(super) fn open(index: &Index, snapshot: &Snapshot) -> Result<Self> {
        let Some(commit) = snapshot.commit() else {
            return Ok(Self { added: snapshot.files()?.to_vec(), ..Self::default() });
        };
        let overlay = Self::of_commit(index, &snapshot.repository().snapshot_at(commit), commit)?;
        match overlay.view {
            Some(view) if snapshot.is_working_tree() => {
                Self::of_working_tree(view, snapshot.files()?)
            }
            _ => Ok(overlay),
        }
    }

    fn of_commit(index: &Index, snapshot: &Snapshot, commit: ObjectId) -> Result<Self> {
        let objects = snapshot.repository().objects();
        let tree = objects.tree_of(commit)?;
        let home = index.folder_of(snapshot.repository());
        let (views, segments) = (home.join("views"), home.join("segments"));
        let own = views.join(tree.to_string());
        let reuse = |path: &Path| Self::on_view(path, &segments, &objects, tree).ok().flatten();
        let nearby =
            || folder::files(&views).iter().take(VIEWS_TO_TRY).find_map(|path| reuse(path));
        if let Some(overlay) = reuse(&own).or_else(nearby) {
            return Ok(overlay);
        }
        let _locks = (folder::lock(&segments)?, folder::lock(&views)?);
        if let Some(built_meanwhile) = reuse(&own) {
            return Ok(built_meanwhile);
        }
        build::build(index, snapshot, &own, &segments)?;
        let view = View::open(&own, &segments)?;
        index.evict(&view.paths_on_disk());
        Ok(Self { view: Some(view), ..Self::default() })
    }

    fn on_view(
        path: &Path,
        segments: &Path,
        objects: &Objects,
        tree: ObjectId,
    ) -> Result<Option<Self>> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let base = ObjectId::from_hex(name).map_err(|_| Error::DamagedIndex(path.to_owned()))?;
        let Some(changes) = changes(objects, base, tree, MAX_CHANGED_FILES)? else {
            return Ok(None);
        };
        let view = View::open(path, segments)?;
        if view.missing()?.filter(|&id| objects.contains(id)).nth(MAX_CHANGED_FILES).is_some() {
            return Ok(None);
        }
        let (mut hidden, mut added) = (Vec::new(), Vec::new());
        for change in changes {
            // Such a name is not UTF-8, so several files may share its spelling.
            if change.path.contains(char::REPLACEMENT_CHARACTER) {
                return Ok(None);
            }
            if change.old.is_some() {
                hidden.push(view.position(&change.path)?);
            }
            added.extend(
                change.new.map(|id| File { path: change.path, content: Content::Blob(id) }),
            );
        }
        hidden.sort_unstable();
        Ok(Some(Self { view: Some(view), hidden, added }))
    }

    fn of_working_tree(view: View, files: &[File]) -> Result<Self> {
        let (mut hidden, mut added) = (Vec::new(), Vec::new());
        let mut files = files.iter().peekable();
        for (number, (path, id)) in view.files()?.enumerate() {
            added.extend(
                std::iter::from_fn(|| files.next_if(|file| file.path.as_bytes() < path)).cloned(),
            );
            let is_same =
                |file: &&File| file.path.as_bytes() == path && file.content == Content::Blob(id);
            if files.next_if(is_same).is_none() {
                hidden.push(number);
            }
        }
        added.extend(files.cloned());
        Ok(Self { view: Some(view), hidden, added })
    }

    /// In order of path. Files known to be binary are left out unless asked for.
    pub(crate) fn candidates(
        &self,
        query: &Query,
        with_binary: bool,
    ) -> Result<Vec<Candidate<'_>>> {
        let mut added: Vec<&File> = self.added.iter().collect();
        added.sort_by_key(|file| &file.path);
        let direct = |file: &File| Candidate::Direct(file.clone());
        let Some(view) = &self.view else { return Ok(added.into_iter().map(direct).collect()) };

        let selected = view
            .segments
            .iter()
            .map(|segment| segment.select(query))
            .collect::<Result<Vec<_>>>()?;
        let positions =
            added.iter().map(|file| view.position(&file.path)).collect::<Result<Vec<_>>>()?;
        let mut added = positions.into_iter().zip(added).peekable();
        // An empty file has no chunk, yet a query for everything must list it.
        let wants_all = *query == Query::EVERYTHING;
        let may_match = |(_, place): &(usize, Place)| match place {
            Place::Text { segment, chunks } => {
                wants_all || selected[*segment].contains_any(chunks.clone())
            }
            Place::Binary => with_binary,
            Place::Unindexed => true,
        };
        let possible: Vec<_> = view.places()?.enumerate().filter(may_match).collect();
        let mut candidates = Vec::with_capacity(possible.len());
        for (number, place) in possible {
            while let Some((_, file)) = added.next_if(|&(position, _)| position <= number) {
                candidates.push(direct(file));
            }
            match place {
                _ if self.hidden.binary_search(&number).is_ok() => {}
                Place::Binary | Place::Unindexed => {
                    candidates.push(Candidate::Direct(view.file(number)?))
                }
                Place::Text { segment, chunks: all_chunks } => {
                    let chunks = all_chunks
                        .clone()
                        .filter(|&chunk| selected[segment].contains(chunk))
                        .collect();
                    let segment = &view.segments[segment];
                    candidates.push(Candidate::Indexed(IndexedFile {
                        view,
                        number,
                        segment,
                        all_chunks,
                        chunks,
                    }));
                }
            }
        }
        candidates.extend(added.map(|(_, file)| direct(file)));
        Ok(candidates)
    }
}

impl Candidate<'_> {
    pub(crate) fn path(&self) -> Result<&str> {
        match self {
            Self::Indexed(file) => file.view.path(file.number),
            Self::Direct(file) => Ok(&file.path),
        }
    }
}

impl IndexedFile<'_> {
    pub(crate) fn whole(&self) -> Result<Piece<'_>> {
        self.segment.piece(self.all_chunks.clone())
    }

    /// The parts that may match. Each is small enough to be in the cache still from its check.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Result<Piece<'_>>> {
        let runs =
            self.chunks.chunk_by(|left, right| left + 1 == *right).flat_map(|run| run.chunks(16));
        runs.map(|run| self.segment.piece(run[0]..run[0] + run.len() as u32))
    }
}

//! Adds to the segments the blobs that a tree has and they lack, and writes the tree's view.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use gix::ObjectId;
use rustc_hash::FxHashSet;

use super::segment::{BINARY, Segment, SegmentWriter};
use super::view::{Row, View};
use super::{Index, folder, keys, small_files_to_merge};
use crate::text::as_text;
use crate::{File, Repository, Result, Snapshot};

/// Bounds the memory of a build, and how much of it a kill can undo.
const SEGMENT_BYTES: usize = 512 << 20;

/// A thread takes this many neighbouring files at a time.
const BATCH: usize = 64;

enum Job<'a> {
    New(ObjectId),
    /// From a small segment that is being merged.
    Moved(&'a Segment, keys::Row),
}

/// The caller holds the lock of both folders.
pub(super) fn build(index: &Index, snapshot: &Snapshot, view: &Path, folder: &Path) -> Result<()> {
    let files = snapshot.files()?;
    let mut segments: Vec<_> =
        folder::files(folder).iter().filter_map(|path| open_intact(path)).collect();
    segments.sort_by_key(|segment| std::cmp::Reverse(segment.file.size()));

    let mut wanted = Vec::new();
    let mut places = places_of(files, &segments)?;
    for (file, _) in files.iter().zip(&places).filter(|(_, place)| place.is_none()) {
        wanted.push(file.blob_id()?);
    }
    let mut seen = FxHashSet::default();
    wanted.retain(|id| seen.insert(*id));
    let objects = snapshot.repository().objects();
    let (present, missing): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|&id| objects.contains(id));

    if !present.is_empty() {
        let mut jobs: Vec<_> = present.into_iter().map(Job::New).collect();
        let merged = small_files_to_merge(&segments, |segment| segment.file.size());
        for segment in &merged {
            jobs.extend(keys::rows(segment.blobs()?).map(|row| Job::Moved(segment, row)));
        }
        let written = write_segments(index, snapshot.repository(), &jobs, folder)?;
        let merged: Vec<_> = merged.iter().map(|segment| segment.file.path().to_owned()).collect();
        merged.iter().for_each(|path| folder::discard(path));
        segments.retain(|segment| !merged.iter().any(|path| path == segment.file.path()));
        segments.extend(written);
        places = places_of(files, &segments)?;
    }
    View::write(view, files, &places, &segments, &missing)
}

fn open_intact(path: &Path) -> Option<Segment> {
    let segment =
        Segment::open(path).and_then(|segment| segment.blobs().map(drop).map(|()| segment));
    segment.inspect_err(|_| folder::discard(path)).ok()
}

fn places_of(files: &[File], segments: &[Segment]) -> Result<Vec<Option<Row>>> {
    let tables = segments.iter().map(Segment::blobs).collect::<Result<Vec<_>>>()?;
    let find =
        |id| tables.iter().enumerate().find_map(|(at, table)| Some((at, keys::find(table, id)?)));
    files.iter().map(|file| Ok(find(file.blob_id()?))).collect()
}

/// Each thread fills segments of its own. They are not rayon's, whose workers may all be waiting
/// for the lock that this build holds.
fn write_segments(
    index: &Index,
    repository: &Repository,
    jobs: &[Job],
    folder: &Path,
) -> Result<Vec<Segment>> {
    // More threads would only leave more segments for every query to open.
    let threads = (jobs.len() / (4 * BATCH)).clamp(1, rayon::current_num_threads().min(8));
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || -> Result<Vec<Segment>> {
        let objects = repository.objects();
        let (mut finished, mut buffer) = (Vec::new(), Vec::new());
        let mut current: Option<SegmentWriter> = None;
        let batches =
            std::iter::from_fn(|| jobs.chunks(BATCH).nth(next.fetch_add(1, Ordering::Relaxed)));
        for job in batches.flatten() {
            let mut writer = match current.take() {
                Some(writer) => writer,
                None => SegmentWriter::new(folder, jobs.len())?,
            };
            match *job {
                Job::Moved(_, (id, BINARY)) => writer.add(id, None)?,
                Job::Moved(from, (id, [first, end])) => {
                    writer.add(id, Some(&from.piece(first..end)?.text))?
                }
                Job::New(id) => {
                    // Each search tries an unreadable blob again, and reports what is wrong with it.
                    if let Ok(bytes) = objects.read_file(id, &mut buffer) {
                        writer.add(id, as_text(bytes).as_deref())?;
                    }
                }
            }
            if writer.text_bytes() < SEGMENT_BYTES {
                current = Some(writer);
            } else {
                finished.push(writer.finish()?);
            }
            index.report(repository, done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        }
        finished.extend(current.map(SegmentWriter::finish).transpose()?);
        Ok(finished)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let mut segments = Vec::new();
        for worker in workers {
            segments
                .extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(segments)
    })
}

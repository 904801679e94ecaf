//! Whatever is computed from one object alone, kept under the object's id.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gix::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sealed::{Sealed, SealedWriter};
use super::{Index, folder, keys, small_files_to_merge};
use crate::{Error, Result};

const VALUES: usize = 0;
const KEYS: usize = 1;

/// New values are written out when they pass this size, and when the cache is dropped.
const MAX_UNSAVED_BYTES: usize = 128 << 20;

/// A cache that threads may share. It never fails: what is damaged or cannot be saved is computed
/// again.
pub struct Derived {
    index: Index,
    folder: PathBuf,
    tables: Vec<Sealed>,
    unsaved: Mutex<Unsaved>,
}

#[derive(Default)]
struct Unsaved {
    values: FxHashMap<ObjectId, Vec<u8>>,
    bytes: usize,
}

impl Derived {
    pub(super) fn open(index: Index, folder: PathBuf) -> Self {
        let open = |path: &PathBuf| {
            let table = Sealed::open(path)?;
            table.section(KEYS)?;
            Ok(table)
        };
        let files = folder::files(&folder);
        let mut tables: Vec<_> = files.iter().filter_map(|path| intact(open(path))).collect();
        tables.sort_by_key(|table| std::cmp::Reverse(table.length(KEYS)));
        Self { index, folder, tables, unsaved: Mutex::default() }
    }

    pub fn get(&self, id: ObjectId) -> Option<Cow<'_, [u8]>> {
        let saved = |table| value(table, keys::find(Sealed::section_again(table, KEYS), id)?);
        let saved = self.tables.iter().find_map(saved).map(Cow::Borrowed);
        saved.or_else(|| self.unsaved().values.get(&id).cloned().map(Cow::Owned))
    }

    pub fn put(&self, id: ObjectId, value: Vec<u8>) {
        let mut unsaved = self.unsaved();
        unsaved.bytes += value.len();
        unsaved.values.insert(id, value);
        if unsaved.bytes > MAX_UNSAVED_BYTES {
            let values = std::mem::take(&mut *unsaved).values;
            drop(unsaved);
            let _ = self.save(&values, &[]);
        }
    }

    pub fn get_or_compute(
        &self,
        id: ObjectId,
        compute: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Cow<'_, [u8]>> {
        if let Some(value) = self.get(id) {
            return Ok(value);
        }
        let value = compute()?;
        self.put(id, value.clone());
        Ok(Cow::Owned(value))
    }

    fn unsaved(&self) -> MutexGuard<'_, Unsaved> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn save(&self, values: &FxHashMap<ObjectId, Vec<u8>>, merged: &[&Sealed]) -> Result<()> {
        let _lock = folder::lock(&self.folder)?;
        let old = merged.iter().flat_map(|table| {
            let rows = keys::rows(table.section_again(KEYS));
            rows.filter_map(|(id, place)| Some((id, value(table, place)?)))
        });
        let new = values.iter().map(|(id, value)| (*id, value.as_slice()));
        let mut writer = SealedWriter::new(&self.folder)?;
        let (mut rows, mut seen) = (Vec::new(), FxHashSet::default());
        for (id, value) in new.chain(old).filter(|(id, _)| seen.insert(*id)) {
            let Ok(end) = u32::try_from(writer.position() + value.len()) else { continue };
            rows.push((id, [writer.position() as u32, end]));
            writer.write(value)?;
        }
        writer.end_section();
        keys::write(&mut writer, rows)?;
        let table = writer.finish()?;
        merged.iter().for_each(|table| folder::discard(table.path()));
        self.index.evict(&[table.path()]);
        Ok(())
    }
}

impl Drop for Derived {
    fn drop(&mut self) {
        let values = std::mem::take(&mut self.unsaved().values);
        if !values.is_empty() {
            let _ = self.save(&values, &small_files_to_merge(&self.tables, |table| table.size()));
        }
    }
}

fn value(table: &Sealed, [start, end]: [u32; 2]) -> Option<&[u8]> {
    intact(table.part(VALUES, start as usize..end as usize))
}

fn intact<T>(read: Result<T>) -> Option<T> {
    if let Err(Error::DamagedIndex(path)) = &read {
        folder::discard(path);
    }
    read.ok()
}

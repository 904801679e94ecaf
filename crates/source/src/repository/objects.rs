use gix::ObjectId;
use gix::objs::tree::EntryMode;
use gix::objs::{Exists, Find, FindHeader, TreeRefIter};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use crate::{Error, Repository, Result};

/// Old versions sit at the end of long delta chains, which neighbours share.
const DELTA_CACHE_BYTES: usize = 48 << 20;

/// Reads objects on one thread.
pub struct Objects {
    store: gix::OdbHandle,
}

pub(crate) struct TreeEntry {
    pub(crate) name: Vec<u8>,
    pub(crate) mode: EntryMode,
    pub(crate) id: ObjectId,
}

impl Objects {
    pub(super) fn new(repository: &Repository) -> Self {
        let mut store = repository.gix().objects;
        store.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
        store.ignore_replacements = true;
        Self { store }
    }

    /// Replaces the content of `buffer` with the object's.
    pub fn read<'a>(&self, id: ObjectId, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if id.is_empty_blob() || id.is_empty_tree() {
            buffer.clear();
            return Ok(buffer);
        }
        Ok(self.store.try_find(&id, buffer)?.ok_or(Error::MissingObject(id))?.data)
    }

    /// As [`Self::read`], refusing a blob that is too large before inflating it.
    pub(crate) fn read_file<'a>(&self, id: ObjectId, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if self.size(id)? > crate::snapshot::MAX_FILE_BYTES {
            return Err(Error::TooLarge);
        }
        self.read(id, buffer)
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.store.exists(&id)
    }

    pub fn size(&self, id: ObjectId) -> Result<u64> {
        if id.is_empty_blob() {
            return Ok(0);
        }
        Ok(self.store.try_header(&id)?.ok_or(Error::MissingObject(id))?.size)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let mut buffer = Vec::new();
        let bytes = self.read(commit, &mut buffer)?;
        Ok(gix::objs::CommitRefIter::from_bytes(bytes, commit.kind()).tree_id()?)
    }

    pub(crate) fn entries(&self, tree: ObjectId) -> Result<Vec<TreeEntry>> {
        let mut buffer = Vec::new();
        TreeRefIter::from_bytes(self.read(tree, &mut buffer)?, tree.kind())
            .map(|entry| {
                let entry = entry?;
                Ok(TreeEntry {
                    name: entry.filename.to_vec(),
                    mode: entry.mode,
                    id: entry.oid.into(),
                })
            })
            .collect()
    }
}

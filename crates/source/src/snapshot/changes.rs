//! The regular files that differ between two trees.

use std::cmp::Ordering;

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryRef;

use crate::{Objects, Result};

pub(crate) struct Change {
    pub(crate) path: String,
    pub(crate) old: Option<ObjectId>,
    pub(crate) new: Option<ObjectId>,
}

/// `None` as soon as more than `limit` files differ, which gix's own walk cannot tell early.
pub(crate) fn changes(
    objects: &Objects,
    old: ObjectId,
    new: ObjectId,
    limit: usize,
) -> Result<Option<Vec<Change>>> {
    let mut changes = Vec::new();
    let mut folders = vec![Change { path: String::new(), old: Some(old), new: Some(new) }];
    let (mut old_buffer, mut new_buffer) = (Vec::new(), Vec::new());
    while let Some(folder) = folders.pop() {
        if folder.old == folder.new {
            continue;
        }
        let mut olds = entries(objects, folder.old, &mut old_buffer)?.into_iter().peekable();
        let mut news = entries(objects, folder.new, &mut new_buffer)?.into_iter().peekable();
        loop {
            let order = match (olds.peek(), news.peek()) {
                (Some(old), Some(new)) => old.cmp(new),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (old, new) = (olds.next_if(|_| order.is_le()), news.next_if(|_| order.is_ge()));
            let Some(entry) = old.or(new) else { break };
            if old == new {
                continue;
            }
            let id = |entry: Option<EntryRef<'_>>| {
                entry
                    .filter(|entry| entry.mode.is_tree() || entry.mode.is_blob())
                    .map(|entry| entry.oid.to_owned())
            };
            let mut change = Change {
                path: format!("{}{}", folder.path, entry.filename),
                old: id(old),
                new: id(new),
            };
            if entry.mode.is_tree() {
                change.path.push('/');
                folders.push(change);
            } else if change.old != change.new {
                changes.push(change);
            }
        }
        if changes.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(changes))
}

fn entries<'a>(
    objects: &Objects,
    tree: Option<ObjectId>,
    buffer: &'a mut Vec<u8>,
) -> Result<Vec<EntryRef<'a>>> {
    let Some(tree) = tree else { return Ok(Vec::new()) };
    Ok(TreeRefIter::from_bytes(objects.read(tree, buffer)?, tree.kind()).entries()?)
}

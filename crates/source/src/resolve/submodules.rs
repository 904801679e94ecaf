//! Finds a clone for each submodule, at the commit that its parent records.

use crate::{Repository, Result, Snapshot};

/// Each submodule's path and snapshot. One that is not checked out may be among `known`.
pub(super) fn of(parent: &Snapshot, known: &[Repository]) -> Result<Vec<(String, Snapshot)>> {
    let repository = parent.repository();
    let mut found = Vec::new();
    for submodule in parent.submodules()? {
        let inside = |top: &std::path::Path| {
            let folder = top
                .join(&submodule.path)
                .canonicalize()
                .ok()
                .filter(|folder| folder.starts_with(top) && folder != top)?;
            Repository::open_exactly(&folder).ok()
        };
        let checkout = repository.work_dir().and_then(inside);
        if let Some(checkout) = checkout.as_ref().filter(|_| parent.is_working_tree()) {
            found.push((submodule.path.clone(), checkout.snapshot(None)?));
            continue;
        }
        let stored = inside(&repository.common_dir().join("modules"));
        let mut clones = known.iter().cloned().chain(checkout).chain(stored);
        let clone = clones.find(|clone| clone.objects().contains(submodule.commit));
        found.extend(
            clone.map(|clone| (submodule.path.clone(), clone.snapshot_at(submodule.commit))),
        );
    }
    Ok(found)
}

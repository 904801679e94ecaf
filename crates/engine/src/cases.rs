//! Looking at stored cases, and deleting them.

use whodunit_case::{Case, CaseId};
pub use whodunit_store::CaseRow;

use crate::{Context, Result};

pub fn list(context: &Context, limit: u32) -> Result<Vec<CaseRow>> {
    Ok(context.store()?.list(limit)?)
}

/// The case whose id starts with `prefix`.
pub fn show(context: &Context, prefix: &str) -> Result<Case> {
    Ok(context.store()?.case(prefix)?)
}

/// Deletes a case with its original and everything else that was kept for it.
pub fn forget(context: &Context, prefix: &str) -> Result<CaseId> {
    let store = context.store()?;
    let id = store.resolve(prefix)?;
    // The unredacted files go first: if this is cut short, the case is still there to forget again.
    context.blobs().remove_all(&id)?;
    store.forget(&id)?;
    Ok(id)
}

//! The calls that wait for a person.

pub use whodunit_store::Approval;

use crate::{Context, Result};

/// Those that wait, and with `all` also those whose answer has not been used yet.
pub fn list(context: &Context, all: bool) -> Result<Vec<Approval>> {
    let mut approvals = context.store()?.approvals()?;
    approvals.retain(|approval| all || approval.state == "pending");
    Ok(approvals)
}

/// A yes lets the same call pass once. A no stands until it is changed.
pub fn answer(context: &Context, id: &str, is_approved: bool) -> Result<Approval> {
    Ok(context.store()?.answer(id, is_approved, &person())?)
}

pub(super) fn person() -> String {
    std::env::var("USER").unwrap_or_else(|_| "the user".to_owned())
}

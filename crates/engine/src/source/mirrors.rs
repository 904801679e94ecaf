//! Keeps read-only copies of the repositories that a team's stacks cross.

pub use whodunit_source::Mirror;

use crate::{Context, Result};

pub fn add(context: &Context, url: &str, name: Option<&str>) -> Result<Mirror> {
    describe(context, context.mirrors().add(url, name)?.name())
}

pub fn names(context: &Context) -> Vec<String> {
    context.mirrors().names()
}

pub fn describe(context: &Context, name: &str) -> Result<Mirror> {
    context.redacted(&context.mirrors().describe(name)?)
}

pub fn sync(context: &Context, name: &str) -> Result<Mirror> {
    context.mirrors().sync(name)?;
    describe(context, name)
}

/// Also deletes the copy of its code that the index holds.
pub fn remove(context: &Context, name: &str) -> Result<()> {
    if let Ok(repository) = context.mirrors().open(name) {
        context.index().forget(&repository)?;
    }
    Ok(context.mirrors().remove(name)?)
}

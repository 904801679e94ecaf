//! Running commands in a scratch checkout, and reading what they print.
//!
//! A [`Checkout`] keeps its sandbox to itself, so nothing runs or is written in it except through a
//! [`Gate`]. Dropping it removes all trace of it.

mod checkout;
pub mod logs;
mod revision;

use std::path::PathBuf;

use serde::Deserialize;
pub use whodunit_reports::digest::{Digest, Failure, FailureKind, Outcome, Status, Test};
pub use whodunit_sandbox::{
    Command, Exit, FileKind, Isolation, Limit, Limits, Network, ProjectCommand, Purpose,
};

pub use self::checkout::{Checkout, CheckoutOptions, Observed};
#[cfg(doc)]
use crate::gate::Gate;
use crate::gate::Site;
use crate::{Context, Result};

/// The `[sandbox]` table of the configuration.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub isolation: Option<Isolation>,
    /// More files and folders that commands may read.
    pub read: Vec<PathBuf>,
    pub limits: Limits,
}

/// How the project is built and tested, best first.
pub fn project_commands(context: &Context, site: &Site) -> Result<Vec<ProjectCommand>> {
    let mut redactor = context.redactor()?;
    let commands = whodunit_sandbox::project_commands(site.subfolder(), &|path| site.read(path));
    let redacted = |found: ProjectCommand| ProjectCommand {
        command: redactor.text(&found.command).into_owned(),
        ..found
    };
    Ok(commands.into_iter().map(redacted).collect())
}

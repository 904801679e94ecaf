//! Runs a program until it crashes or hangs. It runs unconfined, so only a person may ask for this.

use std::process::Command;
use std::time::Duration;

use tempfile::TempPath;
use whodunit_native::Ending;

use crate::{Context, Result};

pub struct Captured {
    pub ending: Ending,
    /// Readable by its owner alone, and deleted when dropped.
    pub core: TempPath,
}

pub fn capture(context: &Context, command: Command, timeout: Option<Duration>) -> Result<Captured> {
    // A core can be larger than a temporary folder that lives in memory.
    context.key()?;
    let core = tempfile::Builder::new().prefix("core.").tempfile_in(context.home());
    let failed = |source| whodunit_native::Error::Write { path: context.home().into(), source };
    let core = core.map_err(failed)?.into_temp_path();
    Ok(Captured { ending: whodunit_native::capture(command, timeout, &core)?, core })
}

//! Brings the latest crash from a phone. It reads a device, so only a person may ask for this.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use whodunit_case::Report;
use whodunit_native::{Device, Error, Process, Search};

use crate::{Context, Result};

const MOST_LIBRARIES: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
pub struct Pulled {
    pub report: PathBuf,
    pub core: Option<PathBuf>,
    /// The folder to pass as `--symbols`.
    pub symbols: PathBuf,
    pub libraries: Vec<PathBuf>,
    /// What could not be copied, and why.
    pub warnings: Vec<String>,
}

/// `core` is the path of a core on the device, for when its name does not hold the pid.
pub fn pull(
    context: &Context,
    device: &Device,
    core: Option<&str>,
    folder: &Path,
) -> Result<Pulled> {
    let symbols = folder.join("libraries");
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&symbols)
        .map_err(|source| Error::Write { path: symbols.clone(), source })?;

    let path = device.copy_latest_report(folder)?;
    let report = read(&path)?;
    let mut warnings = Vec::new();
    let mut copy = |remote: &str, into: &Path| {
        device.copy_into(remote, into).map_err(|error| warnings.push(error.to_string())).ok()
    };
    let remote_core = core.map(str::to_owned).or_else(|| device.find_core(report.process.pid?));
    let core = remote_core.and_then(|remote| copy(&remote, folder));

    // Until a library is at hand, the core's own stacks may stop short of the next one.
    let dumped = core
        .as_ref()
        .and_then(|core| Some(Process::open(core, &Search::default()).ok()?.analyse().0));
    let frames = [&report]
        .into_iter()
        .chain(&dumped)
        .flat_map(|report| &report.threads)
        .flat_map(|thread| &thread.frames);
    let places = frames.filter_map(|frame| {
        device.place_of(frame.module.as_ref()?, report.process.name.as_deref())
    });
    let libraries =
        places.unique().take(MOST_LIBRARIES).filter_map(|remote| copy(&remote, &symbols)).collect();
    context.redacted(&Pulled { report: path, core, symbols, libraries, warnings })
}

fn read(path: &Path) -> Result<Report> {
    let file =
        std::fs::File::open(path).map_err(|source| Error::Read { path: path.into(), source })?;
    let found = whodunit_reports::read(file, &whodunit_reports::Knowledge::default());
    // A report that cannot be read has still been copied, and names no libraries.
    Ok(found.ok().and_then(|mut found| found.pop()).map(|found| found.report).unwrap_or_default())
}

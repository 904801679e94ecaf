//! The reports of an input, symbolicated, each with the original to keep for it.

use std::io;
use std::path::PathBuf;

use tempfile::TempPath;
use whodunit_case::{Fingerprint, Report};
use whodunit_native::{Explanation, Process};
use whodunit_reports::{Found, Knowledge, fingerprint};

use super::Options;
use crate::{Context, Input, Result};

pub(super) struct Read {
    pub(super) report: Report,
    /// What a dump, or the binaries behind a text report, show.
    pub(super) explanation: Explanation,
    pub(super) fingerprint: Fingerprint,
    pub(super) count: u64,
    /// The input's name, and the place within it.
    pub(super) name: String,
    pub(super) original: Original,
    /// Equal when the same input comes again.
    pub(super) identity: [u8; 32],
}

pub(super) enum Original {
    Bytes(Vec<u8>),
    File(PathBuf),
    /// A dump that came through a pipe.
    Spooled(TempPath),
}

pub(super) fn read(
    context: &Context,
    input: &mut Input,
    options: &Options,
    knowledge: &Knowledge,
) -> Result<Vec<Read>> {
    if input.is_dump() {
        return Ok(vec![read_dump(context, input, options, knowledge)?]);
    }
    let mut found = whodunit_reports::read(input.reader(), knowledge)
        .map_err(|cause| input.unreadable(cause))?;
    if let Some(case) = &input.case {
        // An excerpt of a log may hold a neighbour too, and cannot hold the repeats.
        let own = found.iter().position(|found| found.fingerprint == case.fingerprint).unwrap_or(0);
        found = vec![Found { count: case.count, ..found.swap_remove(own) }];
    }
    let is_alone = found.len() == 1;
    let search = context.search(&options.symbols);
    let read = |Found { mut report, count, excerpt, member, line, .. }| {
        let explanation = whodunit_native::enrich(&mut report, &search)?;
        // Cases never share an original, so that forgetting one leaves nothing of it behind.
        let is_whole = is_alone && input.is_in_memory();
        let bytes = if is_whole { input.head.clone() } else { excerpt };
        let mut name = input.name.clone();
        if input.case.is_none() {
            name.extend(member.map(|member| format!("!{member}")));
            name.extend((!is_whole).then(|| format!(":{line}")));
        }
        let identity = *blake3::hash(&bytes).as_bytes();
        Ok(Read {
            fingerprint: fingerprint(&report, knowledge),
            report,
            explanation,
            count,
            name,
            original: Original::Bytes(bytes),
            identity,
        })
    };
    found.into_iter().map(read).collect()
}

fn read_dump(
    context: &Context,
    input: &mut Input,
    options: &Options,
    knowledge: &Knowledge,
) -> Result<Read> {
    let (path, original) = match input.path.clone() {
        Some(path) => (path.clone(), Original::File(path)),
        None => {
            context.key()?;
            let spooled = tempfile::NamedTempFile::new_in(context.home()).and_then(|mut file| {
                io::copy(&mut input.reader(), &mut file).map(|_| file.into_temp_path())
            });
            let spooled = spooled.map_err(|error| input.unreadable(error.into()))?;
            (spooled.to_path_buf(), Original::Spooled(spooled))
        }
    };
    let (report, explanation) = Process::open(&path, &context.search(&options.symbols))?.analyse();
    // Hashing gigabytes would take longer than the analysis; the registers tell two dumps apart.
    let identity = *blake3::Hasher::new()
        .update(&input.head)
        .update(&serde_json::to_vec(&report.faulting_thread().map(|thread| &thread.registers))?)
        .finalize()
        .as_bytes();
    Ok(Read {
        fingerprint: fingerprint(&report, knowledge),
        report,
        explanation,
        count: 1,
        name: input.name.clone(),
        original,
        identity,
    })
}

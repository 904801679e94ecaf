//! Logs that already exist: a file's, or the one that a call left in its case.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;

use rayon::prelude::*;
use whodunit_reports::digest::{self, Digest, Ending};
use whodunit_store::Store;

use crate::gate::log_name;
use crate::{Context, Error, Result, decode};

const MAX_LOG_BYTES: u64 = 2 << 30;
/// Tests redacted by one thread at a time.
const BATCH: usize = 20_000;

/// The bytes of `-`, of a file, or of a call's log, which is named `CASE/CALL`.
pub fn read(context: &Context, name: &str) -> Result<Vec<u8>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::Log {
        name: name.to_owned(),
        cause: cause.to_string(),
    };
    let call = name
        .split_once('/')
        .filter(|(case, call)| Store::could_be_id(case) && Store::could_be_id(call));
    let file = match (File::open(name), call) {
        _ if name == "-" => None,
        (Err(_), Some((case, call))) => Some(File::open(
            context.blobs().path(&context.store()?.resolve(case)?, &log_name(call)),
        )),
        (file, _) => Some(file),
    };
    let file = file.transpose().map_err(|error| unreadable(&error))?;
    let size = file.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |meta| meta.len());
    let too_large =
        || unreadable(&format!("it is larger than the limit of {} GiB", MAX_LOG_BYTES >> 30));
    if size > MAX_LOG_BYTES {
        return Err(too_large());
    }
    let source: Box<dyn Read> = file.map_or(Box::new(io::stdin()), |file| Box::new(file));
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.take(MAX_LOG_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;

    let head = decode(&bytes[..bytes.len().min(4096)]);
    let odd = head.chars().filter(|c| *c == '\0' || *c == char::REPLACEMENT_CHARACTER).count();
    match bytes.len() as u64 {
        length if length > MAX_LOG_BYTES => Err(too_large()),
        ..4096 if head.trim().is_empty() => Err(unreadable(&"it is empty")),
        _ if head.contains('\0') && odd * 10 > head.chars().count() => {
            Err(unreadable(&"it is binary or compressed, or UTF-16 without a byte-order mark"))
        }
        _ => Ok(bytes),
    }
}

/// `exit_code` is the command's, where the user knows it. Without `with_tests` the list of tests
/// stays empty, which spares redacting it.
pub fn digest(
    context: &Context,
    log: &[u8],
    exit_code: Option<i32>,
    with_tests: bool,
) -> Result<Digest> {
    let ending = exit_code
        .map_or(Ending::Unknown, |code| if code == 0 { Ending::Succeeded } else { Ending::Failed });
    let mut digest = digest::digest(&decode(log), ending, &[]);
    if !with_tests {
        digest.tests.clear();
    }
    redacted(context, digest)
}

/// Some lines of a log, counted from 1.
pub fn lines(context: &Context, log: &[u8], lines: RangeInclusive<usize>) -> Result<String> {
    Ok(context
        .redactor()?
        .text(&digest::lines(&decode(log), *lines.start(), *lines.end()))
        .into_owned())
}

pub(super) fn redacted(context: &Context, mut digest: Digest) -> Result<Digest> {
    (digest.failures, digest.text) = context.redacted(&(digest.failures, digest.text))?;
    // A suite can have a million tests, which is too many to take through a tree of JSON.
    let redact = |tests: &mut [digest::Test]| {
        let mut redactor = context.redactor()?;
        for test in tests {
            if let Cow::Owned(safe) = redactor.text(&test.id) {
                test.id = safe;
            }
        }
        Ok::<_, Error>(())
    };
    match digest.tests.len() {
        ..BATCH => redact(&mut digest.tests)?,
        _ => digest.tests.par_chunks_mut(BATCH).try_for_each(redact)?,
    }
    Ok(digest)
}

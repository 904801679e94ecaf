//! Ranks files and functions for a report.

use whodunit_case::Frame;
use whodunit_source::{Error as SourceError, Glossary, Ranking, Request, Snapshot};

use super::Scope;
use crate::{Context, Result};

const GLOSSARY: &str = ".whodunit/glossary.toml";

pub struct LocateInput {
    pub text: String,
    pub scope: Scope,
    pub limit: usize,
    pub with_signals: bool,
}

pub fn locate(context: &Context, input: &LocateInput) -> Result<Ranking> {
    let snapshots = input.scope.snapshots(context)?;
    context.redacted(&rank(context, &snapshots, &input.text, &[], input.limit, input.with_signals)?)
}

pub(crate) fn rank(
    context: &Context,
    snapshots: &[Snapshot],
    text: &str,
    frames: &[Frame],
    limit: usize,
    with_signals: bool,
) -> Result<Ranking> {
    let mut glossary = context.config().source.glossary.clone();
    let mut unread = Vec::new();
    for snapshot in snapshots {
        match glossary_of(snapshot) {
            Ok(own) => own
                .into_iter()
                .for_each(|(phrase, names)| glossary.entry(phrase).or_default().extend(names)),
            Err(problem) => unread.push(format!(
                "{GLOSSARY} of {} was left out: {problem}",
                snapshot.repository().name()
            )),
        }
    }
    let request = Request { text, frames, glossary: &glossary, limit, with_signals };
    let mut ranking = whodunit_source::locate(&context.index(), snapshots, &request)?;
    ranking.partial.extend(unread);
    Ok(ranking)
}

fn glossary_of(snapshot: &Snapshot) -> Result<Glossary> {
    if snapshot.file(GLOSSARY)?.is_none() {
        return Ok(Glossary::new());
    }
    let parsed = toml::from_str(&snapshot.read_text(GLOSSARY)?);
    Ok(parsed.map_err(|error| SourceError::Invalid(error.to_string()))?)
}

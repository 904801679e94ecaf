//! Ranks files and functions for a report.

use whodunit_case::{Format, Report};
use whodunit_reports::terminal::without_control_codes;
use whodunit_reports::{Knowledge, ReadError};
use whodunit_source::{Error as SourceError, Glossary, Ranking, Request, Snapshot};

use super::{Scope, frames_of};
use crate::{Context, Input, Result};

const GLOSSARY: &str = ".whodunit/glossary.toml";

/// A longer input is a log, of which only the crash counts.
const MAX_PROSE_BYTES: usize = 256 << 10;
const LOG_LINES: usize = 20;

pub struct LocateOptions {
    pub scope: Scope,
    pub limit: usize,
    pub with_signals: bool,
}

pub fn locate(context: &Context, mut input: Input, options: &LocateOptions) -> Result<Ranking> {
    let mut partial = Vec::new();
    let (report, prose) = match input.case.take() {
        Some(case) => (case.report, None),
        None if input.is_dump() => {
            let advice = "run `whodunit analyze` on it, and give `locate` the case id";
            return Err(SourceError::Invalid(format!("{} is a dump: {advice}", input.name)).into());
        }
        None => read(&mut input, &mut partial).map_err(|cause| input.unreadable(cause))?,
    };
    let resolution = options.scope.resolve(context, &report)?;
    let mut snapshots: Vec<_> =
        resolution.chosen.into_iter().map(|chosen| chosen.snapshot).collect();
    if snapshots.is_empty() {
        snapshots = options.scope.snapshots(context)?;
    }
    let mut ranking =
        rank(context, &snapshots, &report, prose.as_deref(), options.limit, options.with_signals)?;
    ranking.partial.extend(resolution.warnings.into_iter().chain(partial));
    context.redacted(&ranking)
}

/// The input's report, and its text where a person wrote around the trace.
fn read(
    input: &mut Input,
    partial: &mut Vec<String>,
) -> std::result::Result<(Report, Option<String>), ReadError> {
    let found = whodunit_reports::read(input.reader(), &Knowledge::default())?;
    let text = whodunit_reports::decode(&input.head[..input.head.len().min(MAX_PROSE_BYTES)]);
    let is_prose = input.head.len() <= MAX_PROSE_BYTES
        && text.matches(['\0', char::REPLACEMENT_CHARACTER]).count() <= text.len() / 20
        && !text.trim_start().starts_with('{');
    if found.len() > 1 && !is_prose {
        partial.push(format!(
            "the input holds {} distinct crashes, of which the first was used",
            found.len()
        ));
    }
    let first = found.into_iter().next().ok_or(ReadError::Empty)?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = without_control_codes(&text);
    let prose = match first.report.format {
        Format::Text => None,
        // The first line weighs most, and that of a trace says nothing.
        _ if first.line <= 1 => Some(format!("{}\n{text}", headline(&first.report))),
        _ => Some(text.into_owned()),
    };
    Ok((first.report, prose.filter(|_| is_prose)))
}

fn headline(report: &Report) -> String {
    let cause = report.causes.last().map(|cause| (&cause.kind, &cause.message));
    let error = report.error.as_ref().map(|error| (&error.kind, &error.message));
    let words =
        cause.or(error).into_iter().flat_map(|(kind, message)| [kind].into_iter().chain(message));
    words.chain(&report.abort_message).map(String::as_str).collect::<Vec<_>>().join(": ")
}

/// What a report says besides its frames.
fn words_of(report: &Report) -> String {
    let messages = report
        .error
        .iter()
        .map(|error| &error.message)
        .chain(report.causes.iter().map(|cause| &cause.message));
    let logs = report.logs.iter().rev().take(LOG_LINES).map(|line| &line.text);
    let lines = messages.flatten().chain(&report.text).chain(logs).cloned();
    [headline(report)].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

/// `prose` is the text around the report's trace, the trace included. The result is not redacted.
pub(crate) fn rank(
    context: &Context,
    snapshots: &[Snapshot],
    report: &Report,
    prose: Option<&str>,
    limit: usize,
    with_signals: bool,
) -> Result<Ranking> {
    let (text, frames) = (prose.map_or_else(|| words_of(report), str::to_owned), frames_of(report));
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
    let request =
        Request { text: &text, frames: &frames, glossary: &glossary, limit, with_signals };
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

//! `analyze`: from an input to a case for each distinct crash in it, with no model.
//!
//! `reading` gives the reports. For each, the rules diagnose it, the steps in [`STEPS`] add what the
//! repositories show, and `ledger` numbers the evidence and writes the verdict.

mod component;
mod history;
mod knowledge;
mod ledger;
mod log_trail;
mod origins;
mod places;
mod reading;

use std::path::PathBuf;
use std::time::Instant;

use whodunit_case::{Case, CaseId, Diagnosis, Event, Excerpt, Frame, Report, Step, Suspect};
use whodunit_reports::{Knowledge, Reading, Roles};
use whodunit_source::{FrameFile, FrameFiles, Snapshot};

use self::reading::{Original, Read};
use crate::native::Symbols;
use crate::source::Scope;
use crate::{Context, Input, Result};

/// In order. Each may add claims and suspects; `history` then finds the suspects' commits.
const STEPS: &[fn(&mut Inquiry) -> Result<()>] = &[
    places::from_frames,
    origins::follow_null,
    log_trail::follow,
    component::investigate,
    places::from_search,
    history::rank_commits,
];

const ORIGINAL: &str = "original";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub scope: Scope,
    pub symbols: Symbols,
    /// Files of team knowledge, beside the configuration's and the repositories' own.
    pub knowledge: Vec<PathBuf>,
}

/// Opens or updates a case for each distinct report in the input, and returns them as stored.
pub fn analyze(context: &Context, mut input: Input, options: &Options) -> Result<Vec<Case>> {
    let started = Instant::now();
    let knowledge = knowledge::load(context, options)?;
    let reads = std::thread::scope(|scope| {
        // A new store waits for the disk. If it fails, it fails again where it is needed.
        scope.spawn(|| context.key().and(context.store()).is_ok());
        reading::read(context, &mut input, options, &knowledge)
    })?;
    let mut reading_step = Some(step("read", started));
    let mut snapshots = Vec::new();
    let mut cases = Vec::new();
    for mut read in reads {
        let started = Instant::now();
        let id = input
            .case
            .as_ref()
            .map_or_else(|| case_id(context, &read), |case| Ok(case.id.clone()))?;
        let (concluded, warnings) =
            conclude(context, &mut read, options, &knowledge, &mut snapshots)?;
        read.report.warnings.extend(warnings);
        let Read { report, fingerprint, count, name, original, .. } = read;
        let mut events = vec![
            Event::Accepted { input: name, original: Some(ORIGINAL.into()) },
            Event::Read { report: Box::new(report), fingerprint, count },
            concluded,
        ];
        events.extend(reading_step.take().into_iter().chain([step("diagnose", started)]));
        let mut events = context.redacted_events(&events)?;
        let mut case = Case::from_events(id.clone(), context.store()?.events(&id)?);
        if case.original.is_none() {
            keep(context, &id, &original)?;
        }
        events.retain(|event| case.would_change(event));
        events.iter().for_each(|event| case.apply(event.clone()));
        cases.push((case, events));
    }
    context
        .store()?
        .append_all(cases.iter().map(|(case, events)| (&case.id, events.as_slice())))?;
    Ok(cases.into_iter().map(|(case, _)| case).collect())
}

fn step(name: &str, started: Instant) -> Event {
    Event::Stepped(Step { name: name.to_owned(), micros: started.elapsed().as_micros() as u64 })
}

/// The same input gives the same case. The hash is keyed, so an id tells nothing of the report.
fn case_id(context: &Context, read: &Read) -> Result<CaseId> {
    let mut hasher = blake3::Hasher::new_keyed(context.key()?);
    hasher.update(read.fingerprint.hash.as_bytes()).update(&read.identity);
    Ok(CaseId(hasher.finalize().to_hex()[..12].to_owned()))
}

fn keep(context: &Context, id: &CaseId, original: &Original) -> Result<()> {
    match original {
        Original::Bytes(bytes) => context.blobs().put(id, ORIGINAL, bytes.as_slice())?,
        Original::File(path) => context.blobs().link(id, ORIGINAL, path)?,
        Original::Spooled(path) => context.blobs().link(id, ORIGINAL, path)?,
    }
    Ok(())
}

/// What is known of one report so far.
struct Inquiry<'a> {
    context: &'a Context,
    report: &'a Report,
    roles: &'a Roles<'a>,
    files: &'a FrameFiles<'a>,
    /// The stack that explains the failure, and the frames that matter in it.
    reading: &'a Reading<'a>,
    diagnosis: Diagnosis,
    /// Likeliest first.
    leads: Vec<Lead<'a>>,
    excerpt: Option<Excerpt>,
    /// The expression that a dump shows to have been null.
    null: Option<String>,
    warnings: Vec<String>,
}

/// A suspect, with its file if a repository has it.
struct Lead<'a> {
    suspect: Suspect,
    file: Option<FrameFile<'a>>,
    /// Whether the bad value was made here.
    is_origin: bool,
}

/// The verdict, and warnings for the report.
/// `known` holds the snapshots of earlier reports, whose lists of files are already read.
fn conclude(
    context: &Context,
    read: &mut Read,
    options: &Options,
    knowledge: &Knowledge,
    known: &mut Vec<Snapshot>,
) -> Result<(Event, Vec<String>)> {
    let report = &read.report;
    let resolution = options.scope.resolve(context, report)?;
    let snapshots: Vec<Snapshot> =
        resolution.chosen.iter().map(|chosen| reuse(&chosen.snapshot, known)).collect();
    let files = FrameFiles::new(&snapshots)?;
    // A repository that holds none of the frames says nothing about whose they are.
    let stacks =
        report.causes.iter().map(|cause| cause.frames.as_slice()).chain([report.faulting_frames()]);
    let is_relevant =
        !snapshots.is_empty() && stacks.flatten().any(|frame| files.find(frame).is_some());
    let in_repository = |frame: &Frame| match is_relevant.then(|| files.find(frame))? {
        Some(_) => Some(true),
        None => frame.file.is_some().then_some(false),
    };
    let roles = Roles::new(report, knowledge).with_repositories(&in_repository);
    let mut reading =
        whodunit_reports::diagnose(report, &roles, std::mem::take(&mut read.explanation.diagnosis));
    let diagnosis = std::mem::take(&mut reading.diagnosis);
    let mut inquiry = Inquiry {
        context,
        report,
        roles: &roles,
        files: &files,
        reading: &reading,
        diagnosis,
        leads: Vec::new(),
        excerpt: None,
        null: read
            .explanation
            .mark
            .clone()
            .filter(|(_, word)| word == "null")
            .map(|(expression, _)| expression),
        warnings: resolution.warnings,
    };
    places::from_dump(&mut inquiry, &read.explanation.suspects);
    STEPS.iter().try_for_each(|step| step(&mut inquiry))?;
    places::state_revisions(&mut inquiry, &resolution.chosen);
    if let Some(excerpt) = &mut inquiry.excerpt {
        excerpt.mark = read.explanation.mark.take().or(excerpt.mark.take());
    }
    let warnings = std::mem::take(&mut inquiry.warnings);
    let event = ledger::conclude(inquiry);
    Ok((event, warnings))
}

fn reuse(snapshot: &Snapshot, known: &mut Vec<Snapshot>) -> Snapshot {
    let identity = |snapshot: &Snapshot| {
        (snapshot.repository().git_dir().to_owned(), snapshot.commit(), snapshot.is_working_tree())
    };
    known.iter().find(|other| identity(other) == identity(snapshot)).cloned().unwrap_or_else(|| {
        known.push(snapshot.clone());
        snapshot.clone()
    })
}

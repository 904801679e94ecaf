//! Rules over the common report shape. Each yields evidence, and supports or rules out a cause.

mod abort;
mod address;
mod checker;
mod exception;
mod hang;
pub(crate) mod origin;
pub(crate) mod recursion;
mod signal;
mod stack;
mod termination;

use whodunit_case::{
    Cause, ClaimKind, Conclusion, Diagnosis, Format, Frame, KeyFrames, Observation, Report, Trust,
};

use crate::scan::Scan;
use crate::{Roles, shortened, waits};

/// In order of authority: among equally strong findings, the first decides.
const RULES: &[fn(&Scene, &mut Diagnosis)] = &[
    checker::rule,
    termination::rule,
    abort::rule,
    signal::rule,
    address::rule,
    exception::rule,
    hang::rule,
    recursion::rule,
    stack::rule,
];

/// The longest quotation in a sentence or a piece of evidence.
const QUOTED: usize = 240;

/// What the rules make of a report.
pub struct Reading<'a> {
    pub diagnosis: Diagnosis,
    /// The stack that explains the failure: the original cause's, the thrown exception's, or the
    /// faulting thread's.
    pub stack: &'a [Frame],
    /// The type of the error that decides the cause.
    pub error: Option<&'a str>,
    pub frames: KeyFrames,
    /// Other places that the report implicates, each with the reason.
    pub implicated: Vec<(&'a Frame, String)>,
}

/// `prior` is what reading a dump found; it outranks these rules.
pub fn diagnose<'a>(report: &'a Report, roles: &Roles, prior: Diagnosis) -> Reading<'a> {
    let origin = origin::of(report);
    let is_dump = matches!(report.format, Format::Core | Format::Minidump);
    let explained = (is_dump && prior.leading().is_some()).then_some(prior.findings.len());
    let mut diagnosis = prior;
    let scene = Scene { report, roles, origin };
    RULES.iter().for_each(|rule| rule(&scene, &mut diagnosis));
    // These rules see only the symptom: a pointer read from reused memory may well look null.
    for finding in diagnosis.findings.iter_mut().skip(explained.unwrap_or(usize::MAX)) {
        finding.conclusion = finding.conclusion.min(Conclusion::Likely);
    }
    let Scene { origin, .. } = scene;
    let frames = KeyFrames {
        crash: report.faulting_frames().first().or(origin.frames.first()).cloned(),
        first_non_runtime: roles.first_non_runtime(origin.frames).cloned(),
        first_application: roles
            .first_application(origin.frames)
            .or_else(|| roles.first_application(report.faulting_frames()))
            .cloned(),
    };
    let mut implicated = Vec::new();
    for thread in report
        .faulting_thread()
        .iter()
        .flat_map(|thread| waits::follow(report, thread).threads.split_off(1))
        .rev()
    {
        implicated.extend(
            roles
                .most_telling(&thread.frames)
                .map(|frame| (frame, format!("{} is here while it is waited for", thread.label()))),
        );
    }
    for stack in report.related.iter().filter(|stack| stack::implicates(stack.role)) {
        implicated.extend(
            roles
                .first_application(&stack.frames)
                .map(|frame| (frame, shortened(&stack.title, QUOTED))),
        );
    }
    Reading { diagnosis, stack: origin.frames, error: origin.kind, frames, implicated }
}

/// What every rule is given.
struct Scene<'a, 'r> {
    report: &'a Report,
    roles: &'r Roles<'r>,
    origin: origin::Origin<'a>,
}

impl Scene<'_, '_> {
    /// The POSIX signal that the error is, whatever the platform calls it.
    fn signal(&self) -> Option<&str> {
        let error = self.report.error.as_ref()?;
        let kind = error.kind.as_str();
        Some(match kind {
            "EXC_BAD_ACCESS" | "SEGV" | "access-violation" => "SIGSEGV",
            "BUS" | "EXCEPTION_IN_PAGE_ERROR" | "EXCEPTION_DATATYPE_MISALIGNMENT" => "SIGBUS",
            "EXC_BREAKPOINT" | "EXCEPTION_BREAKPOINT" | "TRAP" => "SIGTRAP",
            "EXC_BAD_INSTRUCTION" | "EXCEPTION_ILLEGAL_INSTRUCTION" | "ILL" => "SIGILL",
            "EXC_ARITHMETIC" | "EXCEPTION_INT_DIVIDE_BY_ZERO" | "FPE" => "SIGFPE",
            "ABRT" => "SIGABRT",
            "EXC_CRASH" => error.signal.as_deref().unwrap_or("SIGABRT"),
            _ if kind.starts_with("EXCEPTION_ACCESS_VIOLATION") => "SIGSEGV",
            _ if kind.starts_with_any(&["SIG", "signal "]) => kind.before(" /"),
            _ => return None,
        })
    }

    fn code(&self) -> &str {
        self.report.error.as_ref().and_then(|error| error.code.as_deref()).unwrap_or_default()
    }

    /// The error as the report gives it.
    fn error_evidence(&self) -> Observation {
        let Some(error) = &self.report.error else {
            return Observation::reported("error", "none is named");
        };
        let mut text = error.kind.clone();
        text.extend(error.code.as_ref().map(|code| format!(" ({code})")));
        text.extend(error.address.map(|address| format!(" at {address}")));
        text.extend(error.sender.map(|pid| format!(" from process {pid}")));
        text.extend(
            error.message.as_ref().map(|message| format!(": {}", shortened(message, QUOTED))),
        );
        Observation::reported("error", text)
    }

    /// The first of the faulting thread's top frames whose function holds one of these names.
    fn on_stack(&self, depth: usize, names: &[&str]) -> Option<&Frame> {
        self.report
            .faulting_frames()
            .iter()
            .take(depth)
            .find(|frame| frame.function.as_deref().is_some_and(|name| name.contains_any(names)))
    }

    /// Whether a label that the platform printed may be believed; if not, the case says why.
    fn trusts(&self, label: &str, diagnosis: &mut Diagnosis) -> bool {
        let Some(rule) = self.roles.knowledge().distrusts(label, self.report) else { return true };
        let text =
            format!("The label \"{}\" is set aside: {}", shortened(label, QUOTED), rule.reason);
        if !diagnosis.statements.iter().any(|statement| statement.text == text) {
            diagnosis.state(
                ClaimKind::Fact,
                text,
                [Observation::new(Trust::Configured, "team knowledge", &rule.reason).against()],
            );
        }
        false
    }
}

fn frame_evidence(frame: &Frame) -> Observation {
    Observation::reported("stack", shortened(&frame.to_string(), QUOTED))
}

/// Words that give a cause away, how surely, and what they mean.
struct Telltale(&'static [&'static str], Cause, Conclusion, &'static str);

fn first_telltale<'t>(table: &'t [Telltale], text: &str) -> Option<&'t Telltale> {
    table.iter().find(|telltale| text.contains_any(telltale.0))
}

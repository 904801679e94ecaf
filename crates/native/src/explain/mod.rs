//! An expert's reading of a dump. Each module explains one kind of ending.

mod abort;
mod allocator;
mod bad_pointer;
mod exception;
mod fault;
mod frees;
mod locks;
mod overflow;
mod panic;
mod scene;
mod stack;
mod stale;
mod trap;

use whodunit_case::{ClaimKind, Diagnosis, Report, Suspect};

pub(crate) use self::locks::waits;
pub(crate) use self::scene::Scene;
use self::scene::observed;

/// What the dump and the binaries show, beyond the report's common shape.
#[derive(Debug, Default)]
pub struct Explanation {
    pub diagnosis: Diagnosis,
    /// Code that is not on the stack but may be at fault, likeliest first. Files are as compiled.
    pub suspects: Vec<Suspect>,
    /// The expression that held the bad value, and a word for it.
    pub mark: Option<(String, String)>,
}

/// A rule adds to the explanation, and may complete the report. It returns `None` when it does not apply.
type Rule = fn(&Scene, &mut Report, &mut Explanation) -> Option<()>;

/// The first rule that applies explains the ending.
const RULES: [Rule; 9] = [
    stack::exhausted,
    panic::explain,
    exception::explain,
    allocator::explain,
    stack::canary,
    trap::explain,
    fault::explain,
    abort::explain,
    locks::explain,
];

pub(crate) fn explain(scene: &Scene, report: &mut Report) -> Explanation {
    let mut explanation = Explanation::default();
    if report.abort_message.is_none() {
        report.abort_message = abort::message(scene);
    }
    RULES.iter().find_map(|rule| rule(scene, report, &mut explanation));
    let is_handled =
        scene.process.stacks.first().is_some_and(|stack| stack.frames.len() > scene.frames.len());
    if let Some(signal) = scene.signal.as_ref().filter(|_| is_handled) {
        let place = scene.location(scene.frames[0].site());
        let text = format!(
            "The crash began as {} in {place}; a signal handler then ended the process.",
            signal.error.kind
        );
        let saved = observed("stack", format!("A signal frame holds the registers of {place}"));
        explanation.diagnosis.state(ClaimKind::Fact, text, [saved]);
    }
    explanation
}

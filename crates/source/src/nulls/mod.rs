//! Follows a null backwards from where it was used to where it can come from.
//!
//! `fault` picks the expression that was null. `flow` follows it through variables, `calls`
//! through arguments and returns, and `fields` through whatever stores into a field. `checks` drops
//! the ways that a test for null rules out. The result says what the code allows, not what happened.

mod calls;
mod checks;
mod fault;
mod fields;
mod flow;
mod library;
mod wording;

use std::cmp::Reverse;

use crate::graph::{Graph, Site};

/// The most ways worth showing.
const MAX_PATHS: usize = 3;

/// What is known of a null dereference.
#[derive(Clone, Debug, Default)]
pub struct Crash {
    /// The frames that are in this repository, innermost first.
    pub frames: Vec<Position>,
    /// The runtime's message, which often names the member or the variable.
    pub message: String,
    /// The variables and expressions of the innermost frame that are known to have been null.
    pub nulls: Vec<String>,
    /// Whether it failed further in, inside a function that the innermost of `frames` called.
    pub in_library: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    pub path: String,
    pub line: u32,
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The expression that was null, on one line.
    pub expression: String,
    /// The line that used it; its text says how.
    pub fault: Step,
    /// Whether nothing else on that line can have been the null.
    pub is_certain: bool,
    /// Likeliest first. Each runs backwards and ends where the null is made.
    pub paths: Vec<Vec<Step>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: String,
    pub line: u32,
    pub function: Option<String>,
    /// The line of source.
    pub code: String,
    /// What happens there, as a clause.
    pub text: String,
}

/// How well an origin explains a crash, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// Reached through a call or a store that may be of something else.
    Doubtful,
    /// How a field starts out; something else was meant to set it.
    Initial,
    /// A lookup that may find nothing.
    Lookup,
    /// The code says null, or returns nothing.
    Explicit,
}

#[derive(Clone, Debug)]
struct Path {
    steps: Vec<Step>,
    strength: Strength,
    /// The null itself, until a step has told of it.
    literal: Option<Site>,
}

/// Gives `None` where the failing line holds nothing that can have been null.
pub fn trace(graph: &Graph, crash: &Crash) -> Option<Trace> {
    let mut suspects = fault::candidates(graph, crash);
    suspects.truncate(8);
    let is_certain = suspects.len() == 1 && !crash.in_library;
    let traced = suspects.into_iter().map(|fault| {
        let mut paths = flow::Flow::new(graph, &crash.frames).origins(fault.value);
        paths.retain(|path| !path.steps.is_empty());
        paths.sort_by_key(|path| (Reverse(path.strength), path.steps.len()));
        (fault, paths)
    });
    let (fault, paths) =
        traced.min_by_key(|(_, paths)| Reverse(paths.first().map(|path| path.strength)))?;
    let mut shown: Vec<Vec<Step>> = Vec::new();
    for Path { steps, .. } in paths {
        let place = |steps: &[Step]| steps.last().map(|last| (last.path.clone(), last.line));
        if shown.len() < MAX_PATHS && !shown.iter().any(|earlier| place(earlier) == place(&steps)) {
            shown.push(steps);
        }
    }
    (is_certain || !shown.is_empty()).then(|| Trace {
        expression: wording::one_line(graph, fault.value),
        fault: wording::fault(graph, &fault),
        is_certain,
        paths: shown,
    })
}

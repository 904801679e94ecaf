//! One file's text to its [`Outline`]: definitions, imports, calls, assignments and conditions.
//!
//! A module in `languages` says which form each node of its grammar has, and one walker turns
//! forms into the outline. Tree-sitter queries would do too, but compiling one takes longer than
//! most commands may run. Nothing here does I/O or looks at a second file.

mod expression;
mod form;
mod languages;
mod node;
mod outline;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::ControlFlow::{Break, Continue};
use std::time::{Duration, Instant};

pub use expression::{Access, Expression, ExpressionId, Operator, Shape, Span};
pub use languages::{Family, Language};
pub use outline::{
    Argument, Assignment, Call, Definition, DefinitionId, Guard, GuardId, Import, Imported, Kind,
    Outline, Parameter, Return,
};

/// Larger files are generated code or data, and would take seconds to parse.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// Recovering from errors can take the parser far longer than any real code does.
const MAX_PARSE_TIME: Duration = Duration::from_secs(10);

/// Names the cache of encoded outlines. Raise it with any change to what a file's outline holds.
pub(crate) const CACHE: &str = "outlines-4";

/// Reads a file, or gives `None` when it is in no known language, or too large or slow to parse.
///
/// Code that does not parse gives what could be read.
pub fn outline(path: &str, text: &str) -> Option<Outline> {
    let language = Language::of_file(path, text).filter(|_| text.len() <= MAX_FILE_BYTES)?;
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let (prepared, started) = ((language.prepare)(text), Instant::now());
    let mut progress =
        |_: &_| if started.elapsed() < MAX_PARSE_TIME { Continue(()) } else { Break(()) };
    let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset, _| prepared.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    Some(walk::outline(language, node::Node::root(&tree, text), text))
}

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

pub use expression::{Access, Expression, ExpressionId, Operator, Shape, Span};
pub use languages::{Family, Language};
pub use outline::{
    Argument, Assignment, Call, Definition, DefinitionId, Guard, GuardId, Import, Imported, Kind,
    Outline, Parameter, Return,
};

/// Larger files are generated code or data, and would take seconds to parse.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// Names the cache of encoded outlines. Raise it with any change to what a file's outline holds.
pub(crate) const CACHE: &str = "outlines-1";

/// Reads a file, or gives `None` when it is in no known language or over [`MAX_FILE_BYTES`].
///
/// Code that does not parse gives what could be read.
pub fn outline(path: &str, text: &str) -> Option<Outline> {
    let language = Language::of_file(path, text).filter(|_| text.len() <= MAX_FILE_BYTES)?;
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let tree = parser.parse((language.prepare)(text).as_bytes(), None)?;
    Some(walk::outline(language, node::Node::root(&tree, text), text))
}

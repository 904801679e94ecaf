//! Answers questions about repositories at a commit.
//!
//! A [`Repository`] gives [`Snapshot`]s, and everything else is asked of a snapshot. Nothing here
//! writes into a repository, runs its hooks or drivers, or fetches what a partial clone lacks.

mod culprits;
mod error;
mod frame_files;
pub mod graph;
mod grep;
pub mod impact;
mod index;
mod locate;
mod log_statements;
mod mirrors;
pub mod nulls;
mod pathspec;
mod repository;
mod resolve;
mod snapshot;
pub mod syntax;
mod text;
mod verbs;

pub use culprits::{Culprit, culprits};
pub use error::{Error, Result};
pub use frame_files::{FrameFile, FrameFiles, Mapped, plain_name};
pub use gix::ObjectId;
pub use grep::{FileMatches, Grep, Line, Matches, Syntax, Wanted};
pub use index::{Derived, Index, Indexed, Progress};
pub use locate::{Glossary, Ranked, Ranking, Request, locate};
pub use log_statements::{LogStatement, log_statements};
pub use mirrors::{Mirror, Mirrors};
pub use pathspec::Pathspec;
pub use repository::{Git, GitOutput, Limits, Objects, Repository};
pub use resolve::{Chosen, Resolution, Resolved, Sources};
pub use snapshot::{Content, File, Snapshot, Submodule};
pub use verbs::{Arguments, GitOption, Verb};

use whodunit_engine::Context;
use whodunit_engine::source::{self, Query};

use super::conclude;
use crate::commands::Outcome;
use crate::output::Output;

/// List files, as `git ls-files` does
#[derive(clap::Args)]
pub(super) struct Args {
    /// A revision, folders, or globs such as '*.c'
    #[arg(value_name = "REV|PATH")]
    operands: Vec<String>,
    /// Paths, from the top of the repository
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,
}

pub(super) fn run(args: Args, query: &Query, context: &Context, output: &mut Output) -> Outcome {
    let answers = source::list(context, query, &args.operands, &args.paths)?;
    for listed in &answers {
        let origin = if answers.len() > 1 { format!("{}:", listed.repo) } else { String::new() };
        output.emit(listed, |out, listed| {
            listed.paths.iter().try_for_each(|path| writeln!(out, "{origin}{path}"))
        })?;
    }
    let is_found = answers.iter().any(|listed| !listed.paths.is_empty());
    conclude(is_found, answers.iter().flat_map(|listed| &listed.partial))
}

//! `whodunit source`: a file per group of its subcommands.

mod git;
mod grep;
mod ls;
mod mirrors;
pub(super) mod symbols;

use std::io::Write;
use std::path::PathBuf;

use whodunit_engine::Context;
use whodunit_engine::source::{self, Query, Scope};

use self::git::{Blame, Log, Show};
use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::ERROR;

/// Search and read code at any commit, and keep mirrors of repositories
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    scope: ScopeArgs,

    /// Stop after this long, not counting indexing [default: 60]
    #[arg(long, global = true, value_name = "SECONDS")]
    timeout: Option<u64>,

    /// Stop after about this much output [default: 67108864]
    #[arg(long, global = true, value_name = "BYTES")]
    max_bytes: Option<usize>,
}

/// The options that say which code is meant.
#[derive(clap::Args)]
pub(crate) struct ScopeArgs {
    /// A checkout, a bare clone or a mirror's name; repeats [default: the one you stand in]
    #[arg(long = "repo", global = true, value_name = "DIR")]
    repos: Vec<PathBuf>,

    /// A commit, branch, tag or release name [default: the working tree]
    #[arg(long, global = true)]
    rev: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    Grep(grep::Args),
    /// Show a commit, or a file as PATH or REV:PATH
    Show(git::Args<Show>),
    /// Show the history
    Log(git::Args<Log>),
    /// Show which commit last changed each line of a file
    Blame(git::Args<Blame>),
    Ls(ls::Args),
    #[command(flatten)]
    Symbols(symbols::Command),
    #[command(flatten)]
    Mirrors(mirrors::Command),
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    // Given on both sides of the verb, clap would keep only the later ones.
    let typed = std::env::args_os()
        .take_while(|word| word != "--")
        .filter(|word| word == "--repo" || word.as_encoded_bytes().starts_with(b"--repo="));
    if !args.scope.repos.is_empty() && typed.count() > args.scope.repos.len() {
        return Err(CommandError::new(
            "`--repo` stands on both sides of the verb; put them all after it",
        ));
    }
    let limits = source::limits(args.timeout, args.max_bytes);
    let query = Query { scope: args.scope.into(), limits, verbatim: !output.is_json() };
    match args.command {
        Command::Grep(args) => grep::run(args, &query, context, output),
        Command::Show(args) => git::run(args, &query, context, output),
        Command::Log(args) => git::run(args, &query, context, output),
        Command::Blame(args) => git::run(args, &query, context, output),
        Command::Ls(args) => ls::run(args, &query, context, output),
        Command::Symbols(command) => symbols::run(command, &query, context, output),
        Command::Mirrors(command) => mirrors::run(command, context, output),
    }
}

impl From<ScopeArgs> for Scope {
    fn from(ScopeArgs { repos, rev }: ScopeArgs) -> Self {
        Self { repos, rev, current_dir: std::env::current_dir().ok() }
    }
}

/// Warns of what is missing from an answer. "No" is only said of a complete one.
pub(crate) fn conclude<'a>(is_found: bool, partial: impl Iterator<Item = &'a String>) -> Outcome {
    let reasons: Vec<_> = partial.map(String::as_str).collect();
    if !is_found && !reasons.is_empty() {
        return Err(CommandError::new(format!(
            "nothing was found, but the answer is partial: {}",
            reasons.join("; ")
        )));
    }
    for reason in reasons {
        let _ = writeln!(anstream::stderr(), "{ERROR}partial:{ERROR:#} {reason}");
    }
    Ok(Answer::from(is_found))
}

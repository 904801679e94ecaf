use std::path::PathBuf;

use whodunit_case::{Decision, Ruling};
use whodunit_engine::Context;
use whodunit_engine::gate::{self, Action, Role, Site};

use super::Outcome;
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// Ask what the policy allows
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Explain the decision on a shell line, without running it
    ///
    /// The answer is yes for `allow`, and no for `ask` and `deny`.
    Check {
        /// The whole line, in quotes
        line: String,

        /// Judge it for this role, such as `investigator` or `reader/coder`
        #[arg(long, default_value = "user")]
        role: String,

        /// Judge it as if run here, instead of in the current folder
        #[arg(long, value_name = "DIR", default_value = ".", hide_default_value = true)]
        repo: PathBuf,
    },
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let Verb::Check { line, role, repo } = args.verb;
    let ruling = gate::check(
        context,
        &Site::around(context, &repo)?,
        &Role::new(&role),
        &Action::Shell(line),
    )?;
    output.emit(&ruling, |out, Ruling { decision, rule, reason }| {
        writeln!(out, "{BOLD}{decision}{BOLD:#} {DIM}({rule}){DIM:#} {reason}")
    })?;
    Ok((ruling.decision == Decision::Allow).into())
}

use std::io::{self, Write};

use whodunit_engine::Context;
use whodunit_engine::gate::approvals::{self, Approval};

use super::{Answer, Outcome};
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// List the calls that wait for a person
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also list those that were denied, or approved and not yet run
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let approvals = approvals::list(context, args.all)?;
    if approvals.is_empty() && !output.is_json() {
        eprintln!("Nothing is waiting.");
    }
    for approval in &approvals {
        output.emit(approval, render)?;
    }
    Ok(Answer::Yes)
}

pub(super) fn render(out: &mut dyn Write, approval: &Approval) -> io::Result<()> {
    let Approval { approval: id, case, state, call, .. } = approval;
    writeln!(
        out,
        "{BOLD}{id}{BOLD:#}  {state}  {DIM}case {case} · {} · {}{DIM:#}",
        call.role, call.tool
    )?;
    writeln!(
        out,
        "  {}\n  {DIM}{}: {}{DIM:#}",
        call.arguments.replace('\n', "\n  "),
        call.ruling.rule,
        call.ruling.reason
    )
}

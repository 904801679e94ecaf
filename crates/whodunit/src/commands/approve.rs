use whodunit_engine::Context;
use whodunit_engine::gate::approvals;

use super::{Answer, Outcome};
use crate::output::Output;

/// Let a waiting call run, once
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The id that `whodunit approvals` lists
    approval: String,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    output.emit(&approvals::answer(context, &args.approval, true)?, super::approvals::render)?;
    Ok(Answer::Yes)
}

use whodunit_engine::{Context, cases};

use super::{Answer, Outcome};
use crate::output::{Output, case, markdown};

/// Show a case with every piece of evidence
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A case's id, or its first characters
    case: String,

    /// Print Markdown, for an issue or a pull request
    #[arg(long)]
    markdown: bool,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    output.emit(
        &cases::show(context, &args.case)?,
        if args.markdown { markdown::case } else { case::in_full },
    )?;
    Ok(Answer::Yes)
}

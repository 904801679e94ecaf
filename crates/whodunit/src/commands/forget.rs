use serde_json::json;
use whodunit_engine::{Context, cases};

use super::{Answer, Outcome};
use crate::output::Output;

/// Delete cases, with their original reports
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A case's id, or its first characters
    #[arg(required = true, value_name = "CASE")]
    cases: Vec<String>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    for case in &args.cases {
        let id = cases::forget(context, case)?;
        output.emit(&json!({ "case": id, "forgotten": true }), |out, _| {
            writeln!(out, "Forgot case {id}.")
        })?;
    }
    Ok(Answer::Yes)
}

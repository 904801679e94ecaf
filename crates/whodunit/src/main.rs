//! The command line: a thin caller of the engine's operations.

mod commands;
mod error;
mod output;
mod settings;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Answer, Command};
use crate::error::CommandError;
use crate::output::Output;

/// From a crash report to a cited cause.
///
/// Exit status: 0 answered, 1 the answer is no, 2 error.
#[derive(Parser)]
#[command(name = "whodunit", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object per line
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => error.report(),
    }
}

fn run(cli: Cli) -> Result<Answer, CommandError> {
    let context = settings::context()?;
    let mut output = Output::new(cli.json);
    let answer = cli.command.run(&context, &mut output)?;
    output.finish()?;
    let _ = context.leave();
    Ok(answer)
}

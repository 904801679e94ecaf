use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use whodunit_engine::native::{self, Captured, Ending};
use whodunit_engine::{Context, Input};

use super::analyze::{self, OptionArgs};
use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;

/// Run a program, and analyse it when it crashes or hangs
///
/// The machine's core settings do not matter. The program runs unconfined, as if you had started it.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take it to hang after this long [default: when all its threads wait on each other]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,

    /// Also save the core as this file
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,

    #[command(flatten)]
    options: OptionArgs,

    /// The program and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]);
    if output.is_json() {
        command.stdout(std::io::stderr());
    }
    let Captured { ending, core } =
        native::capture(context, command, args.timeout.map(Duration::from_secs))?;
    let name = args.command[0].to_string_lossy();
    if let Ending::Exited(status) = ending {
        eprintln!("Nothing to analyse: {name} ended without a crash ({status}).");
        return Ok(Answer::No);
    }
    let kept = args.keep.map(|file| {
        std::fs::copy(&core, &file)
            .map_err(|error| format!("cannot write {}: {error}", file.display()))
    });
    // The crash may not come again, so it is analysed even if the copy failed.
    analyze::analyze(Input::from_file(&name, &core)?, &args.options.into(), context, output)?;
    kept.transpose().map_err(CommandError::new)?;
    Ok(Answer::Yes)
}

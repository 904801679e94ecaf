use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use whodunit_engine::Context;
use whodunit_engine::gate::{Role, claude_code};

use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;

const MAX_REQUEST_BYTES: u64 = 64 << 20;

/// Serve as a Claude Code PreToolUse hook
///
/// Reads the hook's JSON on standard input, and denies, asks or stays silent. It never allows.
/// Any failure exits with status 2, which blocks the call.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Hold the agent to this role's rights
    #[arg(long, default_value = "agent")]
    role: String,

    /// The workspace [default: the repository around the agent's current folder]
    #[arg(long, value_name = "DIR", env = "CLAUDE_PROJECT_DIR")]
    repo: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let mut request = Vec::new();
    let read = io::stdin().take(MAX_REQUEST_BYTES).read_to_end(&mut request);
    read.map_err(|error| CommandError::new(format!("cannot read the hook's input: {error}")))?;
    let answer = || {
        claude_code::answer(
            context,
            &whodunit_engine::decode(&request),
            args.repo.as_deref(),
            Role::new(&args.role),
        )
    };
    // A panic's exit status would let the call run.
    let answer = panic::catch_unwind(AssertUnwindSafe(answer))
        .map_err(|_| CommandError::new("the call could not be judged"))?;
    if let Some(answer) = answer? {
        output.emit(&answer, |out, answer| writeln!(out, "{answer}"))?;
    }
    Ok(Answer::Yes)
}

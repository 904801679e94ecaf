//! A file per command, with its `Args` and its `run`.

mod analyze;
mod approvals;
mod approve;
mod capture;
mod core;
mod deny;
mod digest;
mod forget;
mod hook;
mod impact;
mod list;
mod locate;
mod policy;
mod pull;
mod run;
mod show;
mod source;
mod symbols;
mod trace;

use whodunit_engine::Context;

use crate::error::CommandError;
use crate::output::Output;

/// Whether the answer is yes (exit status 0) or no (1).
pub(crate) enum Answer {
    Yes,
    No,
}

pub(crate) type Outcome = Result<Answer, CommandError>;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Analyze(analyze::Args),
    Show(show::Args),
    Locate(locate::Args),
    Impact(impact::Args),
    Source(source::Args),
    Capture(capture::Args),
    Core(core::Args),
    Symbols(symbols::Args),
    Pull(pull::Args),
    Run(run::Args),
    Digest(digest::Args),
    Policy(policy::Args),
    Hook(hook::Args),
    Approvals(approvals::Args),
    Approve(approve::Args),
    Deny(deny::Args),
    Trace(trace::Args),
    List(list::Args),
    Forget(forget::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context, output: &mut Output) -> Outcome {
        match self {
            Self::Analyze(args) => analyze::run(args, context, output),
            Self::Show(args) => show::run(args, context, output),
            Self::Locate(args) => locate::run(args, context, output),
            Self::Impact(args) => impact::run(args, context, output),
            Self::Source(args) => source::run(args, context, output),
            Self::Capture(args) => capture::run(args, context, output),
            Self::Core(args) => core::run(args, context, output),
            Self::Pull(args) => pull::run(args, context, output),
            Self::Symbols(args) => symbols::run(args, context, output),
            Self::Run(args) => run::run(args, context, output),
            Self::Digest(args) => digest::run(args, context, output),
            Self::Policy(args) => policy::run(args, context, output),
            Self::Hook(args) => hook::run(args, context, output),
            Self::Approvals(args) => approvals::run(args, context, output),
            Self::Approve(args) => approve::run(args, context, output),
            Self::Deny(args) => deny::run(args, context, output),
            Self::Trace(args) => trace::run(args, context, output),
            Self::List(args) => list::run(args, context, output),
            Self::Forget(args) => forget::run(args, context, output),
        }
    }
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

use std::io::IsTerminal;
use std::path::PathBuf;

use whodunit_engine::analysis::{self, Options};
use whodunit_engine::{Context, Input};

use super::source::ScopeArgs;
use super::symbols::SymbolArgs;
use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::{Output, case};

/// Further cases of one input get a line each.
const SHOWN_IN_FULL: usize = 3;

/// Find the cause of a crash or a hang, with evidence
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A report, a log, a dump or an archive; `-` for standard input; or a case id
    #[arg(default_value = "-")]
    input: PathBuf,

    #[command(flatten)]
    options: OptionArgs,
}

#[derive(clap::Args)]
pub(crate) struct OptionArgs {
    #[command(flatten)]
    scope: ScopeArgs,

    #[command(flatten)]
    symbols: SymbolArgs,

    /// A file of team knowledge (repeats)
    #[arg(long, value_name = "FILE")]
    knowledge: Vec<PathBuf>,
}

impl From<OptionArgs> for Options {
    fn from(args: OptionArgs) -> Self {
        Self { scope: args.scope.into(), symbols: args.symbols.into(), knowledge: args.knowledge }
    }
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    if args.input.as_os_str() == "-" && std::io::stdin().is_terminal() {
        eprintln!("Paste the report, then press Ctrl-D.");
    }
    analyze(Input::open(context, &args.input)?, &args.options.into(), context, output)?;
    Ok(Answer::Yes)
}

/// Analyses an input and prints its cases.
pub(crate) fn analyze(
    input: Input,
    options: &Options,
    context: &Context,
    output: &mut Output,
) -> Result<(), CommandError> {
    let cases = analysis::analyze(context, input, options)?;
    for (index, found) in cases.iter().enumerate() {
        output.emit(found, |out, found| {
            if (1..=SHOWN_IN_FULL).contains(&index) {
                writeln!(out)?;
            }
            if index < SHOWN_IN_FULL {
                case::verdict(out, found)
            } else {
                case::headline(out, found)
            }
        })?;
    }
    Ok(())
}

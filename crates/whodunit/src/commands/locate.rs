use std::io::{self, Write};
use std::path::PathBuf;

use whodunit_engine::source::{self, LocateOptions, Ranked, Ranking};
use whodunit_engine::{Context, Input};

use super::Outcome;
use super::source::{ScopeArgs, conclude};
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// Rank the files and functions for a crash, a bug report or a requirement
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file, `-` for standard input, or a case id
    input: PathBuf,

    #[command(flatten)]
    scope: ScopeArgs,

    /// How many files, and how many functions, to show
    #[arg(long, short = 'n', default_value_t = 10)]
    limit: usize,

    /// With --json, add every signal that was measured
    #[arg(long)]
    signals: bool,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let options =
        LocateOptions { scope: args.scope.into(), limit: args.limit, with_signals: args.signals };
    let ranking = source::locate(context, Input::open(context, &args.input)?, &options)?;
    output.emit(&ranking, render)?;
    conclude(!ranking.files.is_empty(), ranking.partial.iter())
}

fn render(out: &mut dyn Write, ranking: &Ranking) -> io::Result<()> {
    let names_repo = ranking.files.iter().any(|file| file.repo != ranking.files[0].repo);
    for (heading, list) in [("Files", &ranking.files), ("\nFunctions", &ranking.functions)] {
        if !list.is_empty() {
            writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
        }
        for Ranked { repo, path, name, line, score, reason, .. } in list {
            let path = if names_repo { format!("{repo}:{path}") } else { path.clone() };
            let place = name
                .as_ref()
                .zip(*line)
                .map_or(path.clone(), |(name, line)| format!("{name} ({path}:{line})"));
            writeln!(out, "  {:3.0}%  {place}\n        {DIM}{reason}{DIM:#}", score * 100.0)?;
        }
    }
    Ok(())
}

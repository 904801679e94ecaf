use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use whodunit_engine::Context;
use whodunit_engine::source::{self, LocateInput, Ranked, Ranking, Subject};

use super::Outcome;
use super::source::{ScopeArgs, conclude};
use crate::error::CommandError;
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
    let input = LocateInput {
        subject: subject(&args.input)?,
        scope: args.scope.into(),
        limit: args.limit,
        with_signals: args.signals,
    };
    let ranking = source::locate(context, input)?;
    output.emit(&ranking, render)?;
    conclude(!ranking.files.is_empty(), ranking.partial.iter())
}

fn subject(input: &Path) -> Result<Subject, CommandError> {
    let name = input.to_string_lossy();
    if name == "-" {
        return Ok(Subject::Bytes(Box::new(io::stdin())));
    }
    match File::open(input) {
        Ok(file) => Ok(Subject::Bytes(Box::new(file))),
        Err(_) if name.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(Subject::Case(name.into_owned()))
        }
        Err(error) => Err(CommandError::new(format!("cannot read {name}: {error}"))),
    }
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

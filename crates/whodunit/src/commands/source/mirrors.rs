use std::io::{self, Write};

use whodunit_engine::Context;
use whodunit_engine::source::mirrors::{self, Mirror};

use crate::commands::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Keep a read-only mirror of a repository
    Add {
        /// Anything that `git clone` takes
        url: String,
        /// What to call it [default: the last part of the URL]
        #[arg(long)]
        name: Option<String>,
    },
    /// List the mirrors
    List,
    /// Fetch the new commits, branches and tags of mirrors
    Sync {
        /// [default: every mirror]
        names: Vec<String>,
    },
    /// Delete a mirror and its index
    Remove { name: String },
}

pub(super) fn run(command: Command, context: &Context, output: &mut Output) -> Outcome {
    match command {
        Command::Add { url, name } => {
            output.emit(&mirrors::add(context, &url, name.as_deref())?, render)?
        }
        Command::List => each(Vec::new(), mirrors::describe, context, output)?,
        Command::Sync { names } => each(names, mirrors::sync, context, output)?,
        Command::Remove { name } => mirrors::remove(context, &name)?,
    }
    Ok(Answer::Yes)
}

/// One mirror that fails does not hold up the rest.
fn each(
    names: Vec<String>,
    act: fn(&Context, &str) -> whodunit_engine::Result<Mirror>,
    context: &Context,
    output: &mut Output,
) -> Result<(), CommandError> {
    let names = if names.is_empty() { mirrors::names(context) } else { names };
    if names.is_empty() && !output.is_json() {
        eprintln!("No mirrors yet. `whodunit source add URL` makes one.");
    }
    let mut failures = Vec::new();
    for name in names {
        match act(context, &name) {
            Ok(mirror) => output.emit(&mirror, render)?,
            Err(error) => failures.push(format!("{name}: {error}")),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(CommandError::new(failures.join("\n"))) }
}

fn render(out: &mut dyn Write, Mirror { name, url, head }: &Mirror) -> io::Result<()> {
    writeln!(
        out,
        "{BOLD}{name}{BOLD:#}  {:.7}  {DIM}{url}{DIM:#}",
        head.as_deref().unwrap_or("empty")
    )
}

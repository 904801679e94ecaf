use std::io::{self, Read, Write};
use std::path::PathBuf;

use whodunit_case::{Address, Frame};
use whodunit_engine::Context;
use whodunit_engine::native::{self, CachedSymbols, Symbols};

use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;

/// Keep symbols for later crashes, and look addresses up in them
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Copy binaries, debug files, mappings and source maps into the cache, by build id
    Add {
        /// Files, or folders to search
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// The release that mappings and source maps without an id belong to
        #[arg(long, value_name = "VERSION")]
        app_version: Option<String>,
    },
    /// List what the cache holds
    List,
    /// Print the function and line at each address, with the calls inlined there
    Lookup {
        /// A binary or symbol file, or the build id of one in the cache
        module: String,
        /// In hex, as linked or from the module's start [default: read from standard input]
        addresses: Vec<String>,
    },
}

/// The options of every command that reads a native crash.
#[derive(clap::Args, Default)]
pub(crate) struct SymbolArgs {
    /// The program that crashed, if it is not where the dump says
    #[arg(long, value_name = "EXE")]
    binary: Option<PathBuf>,

    /// A file or folder of binaries, debug files, mappings or source maps (repeats)
    #[arg(long, value_name = "PATH")]
    symbols: Vec<PathBuf>,
}

impl From<SymbolArgs> for Symbols {
    fn from(args: SymbolArgs) -> Self {
        Self { binary: args.binary, paths: args.symbols, user_home: std::env::home_dir() }
    }
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    match args.verb {
        Verb::Add { paths, app_version } => add(&paths, app_version.as_deref(), context, output),
        Verb::List => {
            native::list_symbols(context)?
                .iter()
                .try_for_each(|file| output.emit(file, render_file))?;
            Ok(Answer::Yes)
        }
        Verb::Lookup { module, addresses } => {
            look_up(&module, addresses.join(" "), context, output)
        }
    }
}

fn add(
    paths: &[PathBuf],
    version: Option<&str>,
    context: &Context,
    output: &mut Output,
) -> Outcome {
    let mut added_any = false;
    for path in paths {
        let outcome = native::add_symbols(context, path, version)?;
        outcome.added.iter().try_for_each(|file| output.emit(file, render_file))?;
        for path in outcome.without_id {
            eprintln!(
                "Not added: {} has no id. Link with --build-id; for a mapping or a source map, pass --app-version.",
                path.display()
            );
        }
        added_any |= !outcome.added.is_empty();
    }
    Ok(added_any.into())
}

fn render_file(out: &mut dyn Write, file: &CachedSymbols) -> io::Result<()> {
    let from = file.from.as_ref().map(|path| format!("  {}", path.display())).unwrap_or_default();
    writeln!(
        out,
        "{:<40}  {:<10}  {:>10}{from}",
        file.id,
        file.kind,
        indicatif::HumanBytes(file.bytes).to_string()
    )
}

#[derive(serde::Serialize)]
struct Found<'f> {
    frames: &'f [Frame],
}

fn look_up(module: &str, mut list: String, context: &Context, output: &mut Output) -> Outcome {
    if list.is_empty() {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes);
        read.map_err(|error| CommandError::new(format!("cannot read the addresses: {error}")))?;
        list = whodunit_engine::decode(&bytes).into();
    }
    let parse = |word| {
        Address::parse(word)
            .map(|address| address.0)
            .ok_or_else(|| CommandError::new(format!("`{word}` is not a hex address")))
    };
    let addresses = list.split_whitespace().map(parse).collect::<Result<Vec<_>, _>>()?;
    let found = native::look_up(context, module, &addresses)?;
    for frames in &found {
        output.emit(&Found { frames }, |out, found| {
            found.frames.iter().try_for_each(|frame| render_frame(out, frame))
        })?;
    }
    Ok(found.iter().flatten().any(|frame| frame.function.is_some()).into())
}

fn render_frame(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    write!(
        out,
        "{}  {}",
        frame.address.unwrap_or_default(),
        frame.function.as_deref().unwrap_or("??")
    )?;
    if let Some(file) = &frame.file {
        write!(out, "  {file}:{}", frame.line.unwrap_or(0))?;
    }
    writeln!(out, "{}", if frame.inlined { "  [inlined]" } else { "" })
}

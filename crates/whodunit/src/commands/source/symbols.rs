use std::io::{self, Write};
use std::path::PathBuf;

use whodunit_engine::Context;
use whodunit_engine::graph::{self, Described, Link, Question, Related, Role, Symbols};
use whodunit_engine::source::Query;

use super::conclude;
use crate::commands::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show where a symbol is defined
    Def(SymbolArgs),
    /// Show every use of a symbol
    Refs(SymbolArgs),
    /// Show what calls a function
    Callers(SymbolArgs),
    /// Show what a function calls
    Callees(SymbolArgs),
    /// Show the shortest chain of calls from one function to another, or say that there is none
    Path {
        from: String,
        to: String,
        /// The most calls in the chain
        #[arg(long, default_value_t = 12)]
        depth: usize,
    },
    /// Import a SCIP index, whose answers replace inferred ones for the files that it covers
    Scip {
        /// An index made from the revision that is meant, usually index.scip
        #[arg(required_unless_present = "forget")]
        index: Option<PathBuf>,
        /// Remove the imported index
        #[arg(long, conflicts_with = "index")]
        forget: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct SymbolArgs {
    /// NAME, Class.method, package.Class.method, PATH:NAME or PATH:LINE
    symbol: String,
}

pub(super) fn run(
    command: Command,
    query: &Query,
    context: &Context,
    output: &mut Output,
) -> Outcome {
    let (question, SymbolArgs { symbol }) = match command {
        Command::Def(args) => (Question::Definitions, args),
        Command::Refs(args) => (Question::References, args),
        Command::Callers(args) => (Question::Callers, args),
        Command::Callees(args) => (Question::Callees, args),
        Command::Path { from, to, depth } => {
            return path(&from, &to, depth, query, context, output);
        }
        Command::Scip { index: Some(index), .. } => return import(index, query, context, output),
        Command::Scip { index: None, .. } => {
            return Ok(graph::forget_scip(context, &query.scope)?.into());
        }
    };
    let answers = graph::symbols(context, query, question, &symbol)?;
    for answer in &answers {
        let origin = if answers.len() > 1 { format!("{}:", answer.repo) } else { String::new() };
        output.emit(answer, |out, answer| render(out, answer, question, &origin))?;
    }
    let mut symbols = answers.iter().flat_map(|answer| &answer.symbols).peekable();
    if symbols.peek().is_none() {
        eprintln!("No definition matches that name.");
    }
    let is_found = symbols
        .any(|symbol| question == Question::Definitions || !symbol.related.is_empty())
        || answers.iter().any(|answer| !answer.external.is_empty());
    conclude(is_found, answers.iter().flat_map(|answer| &answer.partial))
}

fn render(
    out: &mut dyn Write,
    answer: &Symbols,
    question: Question,
    origin: &str,
) -> io::Result<()> {
    for found in &answer.symbols {
        let Described { path, line, kind, name, text, .. } = &found.symbol;
        let none = match question {
            Question::Definitions => {
                writeln!(
                    out,
                    "{origin}{path}:{line}: {kind} {BOLD}{name}{BOLD:#}  {DIM}{text}{DIM:#}"
                )?;
                continue;
            }
            Question::References => "no uses were found",
            Question::Callers => "no callers were found",
            Question::Callees => "no calls into this repository were found",
        };
        writeln!(out, "{kind} {BOLD}{name}{BOLD:#} ({origin}{path}:{line})")?;
        if found.related.is_empty() {
            writeln!(out, "  {none}")?;
        }
        found.related.iter().try_for_each(|related| render_related(out, related, origin))?;
    }
    if !answer.external.is_empty() {
        writeln!(out, "from {BOLD}{}{BOLD:#}", answer.repo)?;
    }
    answer.external.iter().try_for_each(|related| render_related(out, related, origin))
}

fn render_related(out: &mut dyn Write, related: &Related, origin: &str) -> io::Result<()> {
    let Related { path, line, name, text, role, link, called_on, .. } = related;
    let detail = match (called_on, role) {
        (Some(line), _) => format!("called on line {line}"),
        (None, Role::Write) => format!("writes: {text}"),
        (None, _) => text.clone(),
    };
    writeln!(out, "  {origin}{path}:{line}: {name}  {DIM}{detail}{DIM:#}{}", remark(*link))
}

/// What follows a line whose link is not a plain, certain one.
pub(crate) fn remark(link: Link) -> String {
    let certainty = if link.is_certain() { "" } else { "possible: " };
    link.reason().map(|reason| format!("  [{certainty}{reason}]")).unwrap_or_default()
}

fn path(
    from: &str,
    to: &str,
    depth: usize,
    query: &Query,
    context: &Context,
    output: &mut Output,
) -> Outcome {
    let chains = graph::call_path(context, query, from, to, depth)?;
    for chain in &chains {
        output.emit(chain, |out, chain| {
            let Some((reached, calls)) = chain.steps.split_last() else {
                return writeln!(
                    out,
                    "No path of at most {depth} calls was found in {}.",
                    chain.repo
                );
            };
            calls.iter().try_for_each(|call| render_related(out, call, ""))?;
            writeln!(out, "  {}:{}: {BOLD}{}{BOLD:#}", reached.path, reached.line, reached.name)
        })?;
    }
    conclude(
        chains.iter().any(|chain| !chain.steps.is_empty()),
        chains.iter().flat_map(|chain| &chain.partial),
    )
}

fn import(index: PathBuf, query: &Query, context: &Context, output: &mut Output) -> Outcome {
    let bytes = std::fs::read(&index)
        .map_err(|error| CommandError::new(format!("cannot read {}: {error}", index.display())))?;
    output.emit(&graph::import_scip(context, &query.scope, &bytes)?, |out, import| {
        writeln!(out, "Imported {} references in {} files.", import.references, import.files)?;
        match &import.skipped[..] {
            [] => Ok(()),
            all @ [first, ..] => writeln!(
                out,
                "Skipped {} that are missing or have changed, such as {first}.",
                all.len()
            ),
        }
    })?;
    Ok(Answer::Yes)
}

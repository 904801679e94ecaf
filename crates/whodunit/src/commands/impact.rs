use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use whodunit_engine::Context;
use whodunit_engine::graph::{self, Caller, Changed, Described, Effects, Reach, RepoImpact};
use whodunit_engine::source::{self, Query};

use super::Outcome;
use super::source::symbols::remark;
use super::source::{ScopeArgs, conclude};
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// How many items of a list are printed. JSON has them all.
const SHOWN: usize = 12;

const MAX_DIFF_BYTES: u64 = 64 << 20;

/// Show what a change to a symbol, or a diff, can touch
#[derive(clap::Args)]
pub(crate) struct Args {
    /// NAME, Class.method, package.Class.method, PATH:NAME or PATH:LINE
    #[arg(required_unless_present = "diff")]
    symbol: Option<String>,

    /// A unified diff, applied or not; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "symbol")]
    diff: Option<PathBuf>,

    #[command(flatten)]
    scope: ScopeArgs,

    /// How many calls up to follow
    #[arg(long, default_value_t = Reach::default().depth, value_parser = clap::value_parser!(u32).range(4..))]
    depth: u32,

    /// Go no deeper once this many callers outside tests are found
    #[arg(long, default_value_t = Reach::default().callers, value_name = "COUNT")]
    max_callers: usize,

    /// Stop after this long, not counting indexing [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let changed = match args.diff {
        Some(path) => Changed::Diff(read_diff(&path)?),
        None => Changed::Symbol(args.symbol.unwrap_or_default()),
    };
    let query = Query {
        scope: args.scope.into(),
        limits: source::limits(args.timeout, None),
        verbatim: false,
    };
    let answers = graph::impact(
        context,
        &query,
        &changed,
        Reach { depth: args.depth, callers: args.max_callers },
    )?;
    for answer in &answers {
        output.emit(answer, render)?;
    }
    conclude(true, answers.iter().flat_map(|answer| &answer.impact.partial))
}

fn read_diff(path: &Path) -> Result<String, CommandError> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => io::stdin().take(MAX_DIFF_BYTES).read_to_end(&mut bytes),
        false => {
            File::open(path).and_then(|file| file.take(MAX_DIFF_BYTES).read_to_end(&mut bytes))
        }
    };
    match read {
        Ok(length) if (length as u64) < MAX_DIFF_BYTES => {
            Ok(whodunit_engine::decode(&bytes).into_owned())
        }
        Ok(_) => Err(CommandError::new("the diff is over the limit of 64 MB")),
        Err(error) => Err(CommandError::new(format!("cannot read {}: {error}", path.display()))),
    }
}

fn render(out: &mut dyn Write, RepoImpact { repo, impact }: &RepoImpact) -> io::Result<()> {
    writeln!(
        out,
        "{BOLD}Impact in {repo} · {}{BOLD:#} · {}\n",
        impact.level,
        impact.reasons.join(" · ")
    )?;
    for (index, subject) in impact.subjects.iter().enumerate() {
        let Described { name, path, line, .. } = &subject.symbol;
        writeln!(out, "  {BOLD}{name}{BOLD:#} ({path}:{line})")?;
        render_effects(out, &subject.effects, "  ")?;
        render_callers(out, &impact.callers, 1, Some(index), "  ")?;
    }
    render_callers(out, &impact.callers, 1, None, "  ")?;
    let tests = impact.tests.iter().cloned();
    render_list(
        out,
        "Tests",
        tests.chain(impact.tests.is_empty().then(|| "none was found to reach it".into())).collect(),
    )?;
    let mentions = impact
        .mentions
        .iter()
        .map(|it| format!("{}:{}  {DIM}{}{DIM:#}", it.path, it.line, it.text));
    render_list(out, "Mentions", mentions.collect())
}

/// Draws the callers of one node. Tests have their own list.
fn render_callers(
    out: &mut dyn Write,
    all: &[Caller],
    depth: u32,
    calls: Option<usize>,
    indent: &str,
) -> io::Result<()> {
    let is_child = |caller: &Caller| caller.depth == depth && caller.calls == calls && !caller.test;
    let children: Vec<_> = all.iter().enumerate().filter(|(_, caller)| is_child(caller)).collect();
    for (position, &(index, caller)) in children.iter().enumerate().take(SHOWN) {
        let (branch, trunk) =
            if position + 1 == children.len() { ("└─", "   ") } else { ("├─", "│  ") };
        let Caller { name, path, line, link, .. } = caller;
        writeln!(out, "{indent}{branch} {name} ({path}:{line}){}", remark(*link))?;
        let indent = format!("{indent}{trunk}");
        render_effects(out, &caller.effects, &indent)?;
        render_callers(out, all, depth + 1, Some(index), &indent)?;
    }
    match children.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        rest => writeln!(out, "{indent}└─ {DIM}and {rest} more; --json lists them{DIM:#}"),
    }
}

fn render_effects(out: &mut dyn Write, effects: &Effects, indent: &str) -> io::Result<()> {
    let lists =
        [("reads", &effects.reads), ("writes", &effects.writes), ("database:", &effects.database)];
    let parts = lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(label, list)| {
        let more = if list.len() > 3 { ", …" } else { "" };
        format!("{label} {}{more}", list[..list.len().min(3)].join(", "))
    });
    match parts.collect::<Vec<_>>().join(" · ") {
        line if line.is_empty() => Ok(()),
        line => writeln!(out, "{indent}  {DIM}{line}{DIM:#}"),
    }
}

fn render_list(out: &mut dyn Write, heading: &str, mut items: Vec<String>) -> io::Result<()> {
    if items.len() > SHOWN {
        let rest = items.drain(SHOWN..).count();
        items.push(format!("{DIM}and {rest} more; --json lists them{DIM:#}"));
    }
    match items.is_empty() {
        true => Ok(()),
        false => writeln!(out, "\n  {BOLD}{heading:<10}{BOLD:#}{}", items.join("\n            ")),
    }
}

use std::io::{self, Write};
use std::ops::RangeInclusive;

use serde_json::json;
use whodunit_engine::Context;
use whodunit_engine::run::{Digest, logs};

use super::{Answer, Outcome};
use crate::output::Output;
use crate::output::style::BOLD;

/// Reduce a build or test log to its outcome, tests and failures
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file, `-` for standard input, or the CASE/CALL that `run` printed
    #[arg(default_value = "-")]
    log: String,

    /// Print these lines of the log instead: `120-180`, `120-` or `120`
    #[arg(long, value_name = "RANGE", value_parser = range)]
    lines: Option<RangeInclusive<usize>>,

    /// The exit status of the command that wrote the log, if you know it
    #[arg(long, value_name = "CODE", conflicts_with = "lines")]
    exit_code: Option<i32>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let log = logs::read(context, &args.log)?;
    let Some(lines) = args.lines else {
        output.emit(&logs::digest(context, &log, args.exit_code, output.is_json())?, render)?;
        return Ok(Answer::Yes);
    };
    let text = logs::lines(context, &log, lines)?;
    output.emit(&json!({ "text": text }), |out, _| out.write_all(text.as_bytes()))?;
    Ok((!text.is_empty()).into())
}

pub(super) fn render(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let (headline, rest) = digest.text.split_once('\n').unwrap_or((&digest.text, ""));
    write!(out, "{BOLD}{headline}{BOLD:#}\n{rest}")
}

fn range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    let last = if last.is_empty() { Ok(usize::MAX) } else { last.parse() };
    match (first.parse(), last) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected FIRST-LAST, counted from 1"),
    }
}

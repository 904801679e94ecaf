use std::io::{self, Write};

use whodunit_case::{CaseId, ToolCall};
use whodunit_engine::{Context, cases};

use super::{Answer, Outcome};
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// Show a case's steps, and each tool call with its decision
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The case's id, or its first digits
    case: String,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let case = cases::show(context, &args.case)?;
    for step in &case.trace {
        output.emit(step, |out, step| {
            writeln!(out, "{DIM}{}{DIM:#}  step   {}", duration(step.micros), step.name)
        })?;
    }
    for call in &case.calls {
        output.emit(call, |out, call| render(out, &case.id, call))?;
    }
    Ok(Answer::Yes)
}

fn render(out: &mut dyn Write, case: &CaseId, call: &ToolCall) -> io::Result<()> {
    const INDENT: &str = "                   ";
    let ToolCall { role, tool, ruling, result, .. } = call;
    let arguments = call.arguments.replace('\n', &format!("\n{INDENT}"));
    writeln!(
        out,
        "{DIM}{}{DIM:#}  {BOLD}{:<5}{BOLD:#}  {role} · {tool} · {arguments}",
        duration(call.micros),
        ruling.decision
    )?;
    let answered = call
        .answered_by
        .as_ref()
        .map_or(String::new(), |person| format!(" · answered by {person}"));
    let log = if call.has_log { format!(" · log {case}/{}", call.id) } else { String::new() };
    writeln!(out, "{INDENT}{result} {DIM}· rule {}{answered}{log}{DIM:#}", ruling.rule)?;
    call.notes.iter().try_for_each(|note| writeln!(out, "{INDENT}{note}"))
}

fn duration(micros: u64) -> String {
    format!("{:>7.1} ms", micros as f64 / 1000.0)
}

use std::io::{self, Write};

use whodunit_engine::Context;
use whodunit_engine::cases::{self, CaseRow};

use super::{Answer, Outcome};
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// List the cases, newest first
#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many to list
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: u32,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let rows = cases::list(context, args.limit)?;
    if rows.is_empty() && !output.is_json() {
        eprintln!("No cases yet. `whodunit analyze FILE` opens one.");
    }
    for row in &rows {
        output.emit(row, render)?;
    }
    Ok(Answer::Yes)
}

fn render(out: &mut dyn Write, row: &CaseRow) -> io::Result<()> {
    let time = jiff::Timestamp::from_millisecond(row.updated_ms).unwrap_or_default();
    let time = time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M");
    let count = if row.count > 1 { format!(" · {} times", row.count) } else { String::new() };
    let CaseRow { case, grade, cause, summary, .. } = row;
    writeln!(
        out,
        "{BOLD}{case}{BOLD:#}  {DIM}{time}{DIM:#}  {grade:<12}  {cause:<19}  {summary}{count}"
    )
}

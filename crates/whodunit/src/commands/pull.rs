use std::io::{self, Write};
use std::path::PathBuf;

use whodunit_engine::Context;
use whodunit_engine::native::{self, Bridge, Device, Pulled};

use super::{Answer, Outcome};
use crate::output::Output;
use crate::output::style::DIM;

/// Copy the latest crash from a phone, with its core and the libraries that it names
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Use HarmonyOS's `hdc` instead of Android's `adb`
    #[arg(long)]
    hdc: bool,

    /// Which device, when several are connected
    #[arg(long, value_name = "SERIAL")]
    device: Option<String>,

    /// The path of the core on the device [default: found by the crash's pid]
    #[arg(long, value_name = "PATH")]
    core: Option<String>,

    /// The folder to copy into [default: a new one under the state folder]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let device =
        Device { bridge: if args.hdc { Bridge::Hdc } else { Bridge::Adb }, serial: args.device };
    let name = jiff::Timestamp::now().strftime("pulled/%Y-%m-%dT%H.%M.%S").to_string();
    let folder = args.output.unwrap_or_else(|| context.home().join(name));
    output.emit(&native::pull(context, &device, args.core.as_deref(), &folder)?, render)?;
    Ok(Answer::Yes)
}

fn render(out: &mut dyn Write, pulled: &Pulled) -> io::Result<()> {
    for path in [&pulled.report].into_iter().chain(&pulled.core).chain(&pulled.libraries) {
        writeln!(out, "{}", path.display())?;
    }
    for warning in &pulled.warnings {
        writeln!(out, "{DIM}Not copied{DIM:#}  {warning}")?;
    }
    let input = pulled.core.as_ref().unwrap_or(&pulled.report);
    writeln!(out, "{DIM}Next{DIM:#}  whodunit analyze {input:?} --symbols {:?}", pulled.symbols)
}

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use whodunit_case::{CaseId, ToolCall};
use whodunit_engine::Context;
use whodunit_engine::gate::{Gate, Person, Refusal, Role, Site};
use whodunit_engine::run::{
    self, Checkout, CheckoutOptions, Command, Exit, Isolation, Limits, Network, Observed, Purpose,
};

use super::{Answer, Outcome};
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::{BOLD, DIM};

/// Run a command in a sandbox, and digest what it prints
///
/// The command gets a throwaway checkout, a clean environment and no network. Your files never
/// change. The answer is yes if the outcome is `passed`.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The program and its arguments [default: the project's test command]
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,

    /// Only list the build and test commands that the project has
    #[arg(long, conflicts_with = "command")]
    list: bool,

    /// First run this shell line with the network, once a person has approved it
    #[arg(long, value_name = "LINE")]
    install: Option<String>,

    /// Run here, instead of in the current folder
    #[arg(long, value_name = "DIR", default_value = ".", hide_default_value = true)]
    repo: PathBuf,

    /// Check out this commit, instead of the working tree
    #[arg(long)]
    rev: Option<String>,

    /// Set a variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,

    /// Let the command read this file or folder too
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,

    /// Stop after this many seconds [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,

    /// Stop when all processes together use this much [default: 8192]
    #[arg(long, value_name = "MB")]
    memory: Option<u64>,

    /// Stop when there are more processes and threads than this [default: 4096]
    #[arg(long, value_name = "COUNT")]
    processes: Option<u64>,

    /// `namespaces` or `landlock` [default: the best that the system permits]
    #[arg(long, value_parser = isolation)]
    isolation: Option<Isolation>,

    /// Record the call in this case [default: the workspace's own]
    #[arg(long)]
    case: Option<String>,

    /// Run with this role's rights, such as `investigator` or `reader/coder`
    #[arg(long)]
    role: Option<String>,
}

/// A command that did not run, with the fields that every run has.
#[derive(Serialize)]
struct NotRun<'a> {
    outcome: run::Outcome,
    text: String,
    case: &'a CaseId,
    #[serde(flatten)]
    refusal: Refusal,
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let mut site = Site::around(context, &args.repo)?;
    args.read.iter().try_for_each(|path| site.allow_reading(path))?;
    if args.list {
        return list(context, &site, output);
    }
    let usual = context.config().sandbox.limits;
    let limits = Limits {
        seconds: args.timeout.unwrap_or(usual.seconds),
        memory_mb: args.memory.unwrap_or(usual.memory_mb),
        processes: args.processes.unwrap_or(usual.processes),
        ..usual
    };
    let here = |command| Command { folder: site.subfolder().to_owned(), ..command };
    let main = if args.command.is_empty() {
        test_command(context, &site)?
    } else {
        here(Command::new(&args.command))
    };
    let install = args
        .install
        .as_deref()
        .map(|line| Command { network: Network::Host, ..here(Command::shell(line)) });

    let can_prompt = io::stdin().is_terminal() && io::stderr().is_terminal();
    let person = Person {
        typed_it: args.role.is_none() && !args.command.is_empty(),
        prompt: can_prompt.then_some(&confirm),
    };
    let role = args.role.map_or(Role::user(), |role| Role::user().child(&role));
    let gate = Gate::new(context, &site, site.case(context, args.case.as_deref())?, role, person);
    let options = CheckoutOptions {
        revision: args.rev,
        installs: install.is_some(),
        isolation: args.isolation,
    };
    let mut checkout = Checkout::open(context, &site, &options)?;

    for command in install.into_iter().chain([main]) {
        let is_install = command.network == Network::Host;
        match checkout.run(&gate, &Command { variables: args.env.clone(), limits, ..command })? {
            Ok(observed) if is_install && observed.exit == Exit::Code(0) => {}
            Ok(observed) => {
                output.emit(&observed, render)?;
                return Ok((observed.digest.outcome == run::Outcome::Passed).into());
            }
            Err(refusal) => {
                let not_run = NotRun {
                    outcome: run::Outcome::Unknown,
                    text: explain(&refusal),
                    case: gate.case(),
                    refusal,
                };
                output.emit(&not_run, |out, not_run| out.write_all(not_run.text.as_bytes()))?;
                break;
            }
        }
    }
    Ok(Answer::No)
}

fn list(context: &Context, site: &Site, output: &mut Output) -> Outcome {
    let commands = run::project_commands(context, site)?;
    for command in &commands {
        output.emit(command, |out, found| {
            let purpose = format!("{:?}", found.purpose).to_lowercase();
            writeln!(
                out,
                "{purpose:<8} {BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}",
                found.command, found.source
            )
        })?;
    }
    Ok((!commands.is_empty()).into())
}

fn test_command(context: &Context, site: &Site) -> Result<Command, CommandError> {
    let found = run::project_commands(context, site)?
        .into_iter()
        .find(|found| found.purpose == Purpose::Test);
    let found = found.ok_or_else(|| {
        CommandError::with_hint(
            "no manifest or AGENTS.md here names a test command",
            "name one: whodunit run -- COMMAND",
        )
    })?;
    eprintln!("Running `{}`, from {}.", found.command, found.source);
    Ok(Command {
        folder: Path::new(&found.source).with_file_name(""),
        ..Command::shell(&found.command)
    })
}

fn confirm(call: &ToolCall) -> bool {
    eprint!("{}\n{}.\nRun it in the sandbox? [y/N] ", call.arguments, call.ruling.reason);
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim(), "y" | "Y" | "yes")
}

fn explain(refusal: &Refusal) -> String {
    let (rule, reason) = (&refusal.ruling.rule, &refusal.ruling.reason);
    match &refusal.approval {
        Some(id) => format!(
            "Not run, waiting for a person ({rule}): {reason}.\nAfter `whodunit approve {id}`, run the same command again.\n"
        ),
        None => format!("Not run, denied ({rule}): {reason}.\n"),
    }
}

fn render(out: &mut dyn Write, observed: &Observed) -> io::Result<()> {
    super::digest::render(out, &observed.digest)?;
    if observed.digest.outcome != run::Outcome::Passed && !observed.hidden.is_empty() {
        let names: Vec<_> =
            observed.hidden.iter().take(5).map(|path| format!("{path:?}")).collect();
        writeln!(out, "Hidden as credentials: {}. `--read PATH` shows one.", names.join(", "))?;
    }
    write!(out, "{DIM}{} · {:.2} s", observed.exit, observed.millis as f64 / 1000.0)?;
    if observed.digest.omitted.log_lines > 0 {
        write!(
            out,
            " · full log: whodunit digest {} --lines 1-{}",
            observed.log, observed.digest.omitted.log_lines
        )?;
    }
    writeln!(out, "{DIM:#}")
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (name, value) =
        text.split_once('=').filter(|(name, _)| is_name(name)).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn isolation(name: &str) -> serde_json::Result<Isolation> {
    serde_json::from_value(name.into())
}

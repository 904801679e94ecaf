//! Starts a confined command, collects its output and holds it to its limits.

mod command;

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub use self::command::{Command, Exit, Finished, Limit, Limits, Network};
use crate::error::Explain;
use crate::platform::Confined;
use crate::view::View;
use crate::{Error, Result};

/// How often memory and processes are counted.
const TICK: Duration = Duration::from_millis(20);

/// What a command's processes use at one moment.
#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) tasks: u64,
    pub(crate) memory_bytes: u64,
}

pub(crate) fn run(view: &View, command: &Command) -> Result<Finished> {
    let started = Instant::now();
    if command.folder.is_absolute() || command.folder.iter().any(|name| name == "..") {
        return Err(Error::OutsideCheckout(command.folder.clone()));
    }
    let arguments: Vec<String> =
        command.arguments.iter().map(|word| view.layout.inside_text(word)).collect();
    let program = arguments.first().ok_or(Error::NoCommand)?;
    let (mut reader, writer) = io::pipe().during("make a pipe")?;
    let mut process = Confined::prepare(view, command, &arguments);
    process
        .env_clear()
        .envs(view.environment.variables(command.network))
        .envs(command.variables.iter().map(|(name, value)| (name, view.layout.inside_text(value))))
        .stdin(Stdio::null())
        .stderr(writer.try_clone().during("make a pipe")?)
        .stdout(writer);

    let mut confined = match Confined::start(process, view, command)? {
        Ok(confined) => confined,
        Err(error) => {
            let (code, reason) = match error.kind() {
                ErrorKind::NotFound => (127, "command not found in the sandbox".to_owned()),
                _ => (126, error.to_string()),
            };
            let output = format!("error: {program}: {reason}\n").into_bytes();
            return Ok(Finished { exit: Exit::Code(code), output, duration: started.elapsed() });
        }
    };
    let mut output = Vec::new();
    let watched = watch(&mut confined, &mut reader, &mut output, &command.limits, started);
    let status = confined.end().during("end the command")?;
    let mut exceeded = watched.during("watch the command")?;
    while exceeded != Some(Limit::Output)
        && drain(&mut reader, &mut output, Duration::ZERO).unwrap_or(0) > 0
    {}
    if output.len() as u64 > megabytes(command.limits.output_mb) {
        output.truncate(megabytes(command.limits.output_mb) as usize);
        exceeded = Some(Limit::Output);
    }
    let exit = exceeded.map_or_else(|| exit_of(status), Exit::Limit);
    Ok(Finished { exit, output, duration: started.elapsed() })
}

fn watch(
    confined: &mut Confined,
    reader: &mut PipeReader,
    output: &mut Vec<u8>,
    limits: &Limits,
    started: Instant,
) -> io::Result<Option<Limit>> {
    let mut next_count = started + TICK;
    let mut is_open = true;
    loop {
        let (has_output, has_ended) = confined.wait(is_open.then_some(&*reader), TICK)?;
        if has_ended {
            return Ok(None);
        }
        if has_output {
            is_open = drain(reader, output, TICK)? > 0;
        }
        if output.len() as u64 > megabytes(limits.output_mb) {
            return Ok(Some(Limit::Output));
        }
        if started.elapsed().as_secs() >= limits.seconds {
            return Ok(Some(Limit::Time));
        }
        if Instant::now() >= next_count {
            let usage = confined.usage(limits);
            if usage.tasks > limits.processes {
                return Ok(Some(Limit::Processes));
            }
            if usage.memory_bytes > megabytes(limits.memory_mb) {
                return Ok(Some(Limit::Memory));
            }
            next_count = Instant::now() + TICK;
        }
    }
}

/// Reads what comes within `patience`, and says how much that was.
fn drain(reader: &mut PipeReader, output: &mut Vec<u8>, patience: Duration) -> io::Result<usize> {
    if !ready(&mut [PollFd::new(reader, PollFlags::IN)], patience)? {
        return Ok(0);
    }
    let mut buffer = [0; 1 << 16];
    let count = reader.read(&mut buffer)?;
    output.extend_from_slice(&buffer[..count]);
    Ok(count)
}

pub(crate) fn ready(watched: &mut [PollFd<'_>], patience: Duration) -> io::Result<bool> {
    let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
    Ok(rustix::io::retry_on_intr(|| poll(watched, Some(&patience)))? > 0)
}

pub(crate) fn megabytes(count: u64) -> u64 {
    count.saturating_mul(1 << 20)
}

fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(libc::SIGKILL)), Exit::Code)
}

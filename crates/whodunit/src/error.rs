use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use whodunit_engine::Redactor;

use crate::output::style::{DIM, ERROR};

/// Why a command stopped.
#[derive(Debug)]
pub(crate) enum CommandError {
    Failed {
        message: String,
        hint: Option<String>,
    },
    /// The reader went away, as `head` does. That is success.
    ClosedPipe,
}

impl CommandError {
    pub(crate) fn new(message: impl Display) -> Self {
        Self::Failed { message: message.to_string(), hint: None }
    }

    pub(crate) fn with_hint(message: impl Display, hint: impl Display) -> Self {
        Self::Failed { message: message.to_string(), hint: Some(hint.to_string()) }
    }

    pub(crate) fn report(self) -> ExitCode {
        let Self::Failed { message, hint } = self else { return ExitCode::SUCCESS };
        // A message may quote its input. The state folder may be what failed, so the key is a
        // throwaway.
        let mut key = [0; 32];
        let _ = getrandom::fill(&mut key);
        let message = Redactor::new(key).text(&message).into_owned();
        let mut stderr = anstream::stderr().lock();
        let _ = writeln!(stderr, "{ERROR}error:{ERROR:#} {message}");
        if let Some(hint) = hint {
            let _ = writeln!(stderr, "{DIM}hint:{DIM:#} {hint}");
        }
        ExitCode::from(2)
    }
}

impl From<whodunit_engine::Error> for CommandError {
    fn from(error: whodunit_engine::Error) -> Self {
        Self::Failed { message: error.to_string(), hint: error.hint().map(Into::into) }
    }
}

/// An error in writing the output.
impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("cannot write the output: {error}")),
        }
    }
}

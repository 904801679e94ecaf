//! Standard output: JSON lines, or text with colour only on a terminal.

pub(crate) mod case;
pub(crate) mod markdown;
pub(crate) mod progress;
pub(crate) mod style;

use std::io::{self, BufWriter, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;

pub(crate) struct Output {
    json: bool,
    colour: bool,
    stream: BufWriter<Stdout>,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        let colour = !json && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self { json, colour, stream: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    /// Prints `value` as a line of JSON under `--json`, and otherwise as `render` writes it.
    /// `render` may use [`style`] freely.
    pub(crate) fn emit<T: Serialize>(
        &mut self,
        value: &T,
        render: impl FnOnce(&mut dyn Write, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.json {
            serde_json::to_writer(&mut self.stream, value)?;
            return writeln!(self.stream);
        }
        if self.colour {
            return render(&mut self.stream, value);
        }
        let mut styled = Vec::new();
        render(&mut styled, value)?;
        anstream::adapter::strip_bytes(&styled).try_for_each(|plain| self.stream.write_all(plain))
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

//! What a command's `INPUT` names: a file, standard input, or a stored case.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use whodunit_case::Case;
use whodunit_reports::{ReadError, limits};
use whodunit_store::Store;

use crate::{Context, Error, Result};

/// An input up to this size is kept whole as its case's original.
const KEPT_BYTES: u64 = 16 << 20;

/// An input that is open, with its start in memory.
pub struct Input {
    /// As the user named it.
    pub(crate) name: String,
    /// Set for a regular file, which can be opened again.
    pub(crate) path: Option<PathBuf>,
    /// The case whose original this is.
    pub(crate) case: Option<Case>,
    pub(crate) head: Vec<u8>,
    rest: Option<Box<dyn Read>>,
}

impl Input {
    /// `-` is standard input. A file wins over a case of the same name.
    pub fn open(context: &Context, argument: &Path) -> Result<Self> {
        let name = argument.to_string_lossy();
        if name == "-" {
            return Self::from_reader("standard input", io::stdin());
        }
        if argument.exists() || !Store::could_be_id(&name) {
            return Self::from_file(&name, argument);
        }
        let case = context.store()?.case(&name)?;
        let original =
            case.original.as_deref().ok_or_else(|| Error::NoOriginal(case.id.clone()))?;
        let input = Self::from_file(&case.input, &context.blobs().path(&case.id, original))?;
        Ok(Self { case: Some(case), ..input })
    }

    pub fn from_file(name: &str, path: &Path) -> Result<Self> {
        let unreadable = |cause: ReadError| Error::Unreadable { name: name.to_owned(), cause };
        let file = File::open(path).map_err(|error| unreadable(error.into()))?;
        let metadata = file.metadata().map_err(|error| unreadable(error.into()))?;
        let input = Self::from_reader(name, file)?;
        if metadata.len() > limits::INPUT_BYTES && !input.is_dump() {
            return Err(unreadable(ReadError::TooLarge(limits::INPUT_BYTES)));
        }
        Ok(Self { path: metadata.is_file().then(|| path.to_owned()), ..input })
    }

    pub fn from_reader(name: &str, mut reader: impl Read + 'static) -> Result<Self> {
        let mut input =
            Self { name: name.to_owned(), path: None, case: None, head: Vec::new(), rest: None };
        // A dump is mapped, not read, so its first page must be enough to tell.
        for wanted in [64 << 10, KEPT_BYTES] {
            let read = reader
                .by_ref()
                .take(wanted)
                .read_to_end(&mut input.head)
                .map_err(|error| input.unreadable(error.into()))?;
            if (read as u64) < wanted {
                return Ok(input);
            } else if input.is_dump() {
                break;
            }
        }
        Ok(Self { rest: Some(Box::new(reader)), ..input })
    }

    pub(crate) fn is_dump(&self) -> bool {
        whodunit_native::is_dump(&self.head)
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.rest.is_none()
    }

    /// The whole input. Only what is in memory can be read a second time.
    pub(crate) fn reader(&mut self) -> impl Read {
        self.head.as_slice().chain(
            self.rest
                .as_mut()
                .map_or(Box::new(io::empty()) as Box<dyn Read>, |rest| Box::new(rest)),
        )
    }

    pub(crate) fn unreadable(&self, cause: ReadError) -> Error {
        Error::Unreadable { name: self.name.clone(), cause }
    }
}

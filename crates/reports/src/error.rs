use std::io;

use crate::limits;

/// Why an input could not be read at all. What is merely damaged gives warnings instead.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is empty")]
    Empty,
    #[error("it is binary data of no known kind")]
    Binary,
    #[error("the archive holds no crash report and no text")]
    NothingInArchive,
    #[error("it is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("a line is longer than the limit of {} MiB", limits::LINE_BYTES >> 20)]
    LineTooLong,
    #[error("the archive expands past the limit of {} times its size", limits::EXPANSION_RATIO)]
    ExpandsTooFar,
    #[error("archives are nested deeper than the limit of {}", limits::ARCHIVE_DEPTH)]
    NestedTooDeep,
    #[error("the archive has more than the limit of {} files", limits::ARCHIVE_MEMBERS)]
    TooManyMembers,
    #[error("the zip file is damaged: {0}")]
    Zip(#[from] zip::result::ZipError),
    #[error("{0}")]
    Io(io::Error),
}

/// A limit met inside a reader comes back through `io::Error`.
impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

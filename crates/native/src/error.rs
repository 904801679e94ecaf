use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("the input is not a core dump or a minidump")]
    NotADump,
    #[error("the dump is damaged: {0}")]
    Damaged(String),
    #[error("the dump is of {0}, which whodunit cannot read")]
    Unsupported(String),
    #[error("the compressed dump expands to more than {0} GiB")]
    TooLarge(u64),
    #[error("{} holds no symbols that whodunit can read", .0.display())]
    NoSymbols(PathBuf),
    #[error("cannot capture `{program}`: {source}")]
    Capture { program: String, source: io::Error },
    #[error("{0}")]
    Device(String),
    /// A question about a dump that has no answer, such as a variable that is not in scope.
    #[error("{0}")]
    Question(String),
}

impl Error {
    pub(crate) fn reading(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Read { path: path.into(), source }
    }

    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Write { path: path.into(), source }
    }
}

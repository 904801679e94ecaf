use std::io;
use std::path::{Path, PathBuf};

use gix::ObjectId;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open {} as a git repository: {reason}", path.display())]
    NotARepository { path: PathBuf, reason: String },
    #[error("this folder is in no git repository")]
    NoRepository,
    #[error("there is no mirror named `{0}`")]
    NoSuchMirror(String),
    #[error("{repository} has no revision `{revision}`")]
    UnknownRevision { repository: String, revision: String },
    #[error("{repository} has no file `{path}` {at}")]
    NoSuchFile { repository: String, path: String, at: String },
    #[error("object {0} is not in this clone, which is partial or damaged")]
    MissingObject(ObjectId),
    #[error("cannot read the repository: {0}")]
    Unreadable(String),
    #[error("the file is larger than the limit of {} MB", crate::snapshot::MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("cannot search for `{pattern}`: {reason}")]
    BadPattern { pattern: String, reason: String },
    /// A request that makes no sense, in a whole sentence.
    #[error("{0}")]
    Invalid(String),
    #[error("the index file {} is damaged, and so was each one made in its place", .0.display())]
    DamagedIndex(PathBuf),
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoRepository => {
                "name one with --repo DIR, or keep a mirror with `whodunit source add URL`"
            }
            Self::NoSuchMirror(_) => "`whodunit source list` shows the mirrors",
            Self::UnknownRevision { .. } => {
                "if it is new, run `git fetch --tags` or `whodunit source sync`"
            }
            Self::MissingObject(_) => {
                "whodunit never fetches into your clone; `git fetch --refetch --no-filter` does"
            }
            Self::BadPattern { .. } => {
                "patterns are extended regular expressions; -F takes plain text"
            }
            _ => return None,
        })
    }

    /// For `map_err`: names the path that an I/O error is about.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        Self::Unreadable(error.probable_cause().to_string())
    }
}

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the case database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("a stored case cannot be read: {0}")]
    Event(#[from] serde_json::Error),
    #[error("the case database has format {found}, and this whodunit knows formats up to {known}")]
    TooNew { found: i64, known: i64 },
    #[error("there is no case `{0}`")]
    NoSuchCase(String),
    #[error("no call waits under the id `{0}`")]
    NoSuchApproval(String),
    #[error("several cases start with `{0}`")]
    AmbiguousCase(String),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

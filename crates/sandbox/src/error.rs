use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no sandbox is available, so nothing was run: {0}")]
    Unavailable(String),
    #[error("the sandbox could not {step}: {source}")]
    Setup { step: String, source: io::Error },
    #[error("{} cannot be a workspace, because the sandbox would then show it all; change to a project's folder", .0.display())]
    TooWide(PathBuf),
    #[error("{} is not a plain path inside the checkout", .0.display())]
    OutsideCheckout(PathBuf),
    #[error("there is no command to run")]
    NoCommand,
    #[error("the policy is not valid: {0}")]
    Policy(String),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
}

/// Says what was being done when a system call failed.
pub(crate) trait Explain<T> {
    fn at(self, path: &Path) -> Result<T>;
    fn during(self, step: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> Explain<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source: source.into() })
    }

    fn during(self, step: &str) -> Result<T> {
        self.map_err(|source| Error::Setup { step: step.to_owned(), source: source.into() })
    }
}

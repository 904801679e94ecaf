pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] whodunit_store::Error),
    #[error(transparent)]
    Source(#[from] whodunit_source::Error),
    #[error("no definition matches `{symbol}`{gaps}")]
    NoSuchSymbol { symbol: String, gaps: String },
    #[error(transparent)]
    Diff(#[from] whodunit_source::impact::DiffError),
    #[error(transparent)]
    Scip(#[from] whodunit_source::graph::ScipError),
    #[error(transparent)]
    Native(#[from] whodunit_native::Error),
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: whodunit_reports::ReadError },
    #[error("case {0} has no report")]
    NoOriginal(whodunit_case::CaseId),
    #[error("cannot read the team knowledge in {name}: {cause}")]
    Knowledge { name: String, cause: String },
    #[error(transparent)]
    Sandbox(#[from] whodunit_sandbox::Error),
    #[error("cannot read the log {name}: {cause}")]
    Log { name: String, cause: String },
    #[error("the hook's input is not understood: {0}")]
    HookInput(String),
    #[error("cannot redact the result: {0}")]
    Redaction(#[from] serde_json::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        use whodunit_store::Error as Store;
        match self {
            Self::Store(Store::NoSuchCase(_) | Store::AmbiguousCase(_)) => {
                Some("`whodunit list` shows the cases")
            }
            Self::Store(Store::NoSuchApproval(_)) => Some("`whodunit approvals` lists them"),
            Self::Store(Store::TooNew { .. }) => Some("upgrade whodunit"),
            Self::Store(_) => {
                Some("set WHODUNIT_HOME to a folder that you can write to, on a disk with room")
            }
            Self::Source(error) => error.hint(),
            Self::NoSuchSymbol { .. } => {
                Some("name it as NAME, Class.method, PATH:NAME or PATH:LINE")
            }
            _ => None,
        }
    }
}

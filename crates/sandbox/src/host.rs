use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The machine as the user has it. The sandbox shows commands only a chosen part.
#[derive(Clone, Debug)]
pub struct Host {
    pub(crate) home: PathBuf,
    /// whodunit's own folder. Checkouts are made in it, and no command may read the rest.
    pub(crate) state: PathBuf,
    variables: BTreeMap<String, String>,
}

impl Host {
    pub fn new(state: &Path, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let variables: BTreeMap<_, _> = variables.into_iter().collect();
        let home = variables.get("HOME").map(Path::new);
        let home = home.filter(|home| home.is_absolute() && home.parent().is_some());
        let home = home.unwrap_or(Path::new("/home/sandbox"));
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self { home: real(home), state: real(state), variables }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The absolute entries of a list such as `PATH`.
    pub(crate) fn paths(&self, name: &str) -> impl Iterator<Item = &Path> {
        let entries = self.variable(name).unwrap_or_default().split(':');
        entries.map(Path::new).filter(|path| path.is_absolute())
    }
}

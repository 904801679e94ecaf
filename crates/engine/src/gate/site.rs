//! The workspace that calls are about, and the rules that hold in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use whodunit_case::{CaseId, Ruling};
use whodunit_sandbox::{Action, Host, Place, Policy, Role, Rules};

use crate::{Context, Error, Result, decode};

const REPOSITORY_RULES: &str = ".whodunit/policy.toml";
const CASE_ID_DIGITS: usize = 12;

#[derive(Clone)]
pub struct Site {
    pub(crate) host: Host,
    pub(crate) place: Place,
    policy: Arc<Policy>,
}

impl Site {
    /// The repository around `folder`, or else the folder itself.
    pub fn around(context: &Context, folder: &Path) -> Result<Self> {
        let (host, folder) = (host(context), real(folder)?);
        // A repository of dot files does not make the whole home folder a project.
        let mut above = folder
            .ancestors()
            .take_while(|above| *above != host.home() && above.parent().is_some());
        Self::new(
            context,
            above.find(|above| above.join(".git").exists()).unwrap_or(&folder),
            &folder,
        )
    }

    pub fn new(context: &Context, workspace: &Path, folder: &Path) -> Result<Self> {
        let (host, config, workspace) = (host(context), context.config(), real(workspace)?);
        let policy =
            Arc::new(Policy::new(&config.policy, &repository_rules(&workspace)?, &config.roles)?);
        let state = context.home().canonicalize().unwrap_or_else(|_| context.home().to_owned());
        let place = Place {
            workspace,
            folder: real(folder)?,
            home: host.home().to_owned(),
            state,
            readable: Vec::new(),
        };
        let mut site = Self { host, place, policy };
        // One configuration serves many machines, which need not all have every folder.
        let readable = config.sandbox.read.iter().map(|path| {
            path.strip_prefix("~").map_or(path.clone(), |rest| site.host.home().join(rest))
        });
        site.place.readable = readable.filter_map(|path| path.canonicalize().ok()).collect();
        Ok(site)
    }

    /// Lets calls read one more file or folder.
    pub fn allow_reading(&mut self, path: &Path) -> Result<()> {
        self.place.readable.push(real(path)?);
        Ok(())
    }

    pub fn workspace(&self) -> &Path {
        &self.place.workspace
    }

    pub fn folder(&self) -> &Path {
        &self.place.folder
    }

    /// The current folder, relative to the workspace.
    pub fn subfolder(&self) -> &Path {
        self.folder().strip_prefix(self.workspace()).unwrap_or(Path::new(""))
    }

    /// The case that `prefix` names, or else the one that collects this workspace's loose calls.
    pub fn case(&self, context: &Context, prefix: Option<&str>) -> Result<CaseId> {
        if let Some(prefix) = prefix {
            return Ok(context.store()?.resolve(prefix)?);
        }
        let hash =
            blake3::keyed_hash(context.key()?, self.workspace().as_os_str().as_encoded_bytes());
        Ok(CaseId(hash.to_hex()[..CASE_ID_DIGITS].to_owned()))
    }

    pub(super) fn judge(&self, action: &Action, role: &Role) -> Result<Ruling> {
        Ok(self.policy.judge(action, role, &self.place)?)
    }

    /// A file of the workspace. A link is not followed out of it.
    pub(crate) fn read(&self, path: &Path) -> Option<String> {
        let real = self.workspace().join(path).canonicalize().ok()?;
        let bytes = (real.starts_with(self.workspace()) && real.is_file())
            .then(|| fs::read(real).ok())??;
        Some(decode(&bytes).into_owned())
    }
}

fn host(context: &Context) -> Host {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Host::new(context.home(), variables)
}

fn real(path: &Path) -> Result<PathBuf> {
    Ok(path
        .canonicalize()
        .map_err(|source| whodunit_sandbox::Error::File { path: path.to_owned(), source })?)
}

/// Rules that cannot be read stop everything: they may be the ones that forbid the call.
fn repository_rules(workspace: &Path) -> Result<Rules> {
    let path = workspace.join(REPOSITORY_RULES);
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::from(whodunit_sandbox::Error::Policy(format!("{}: {cause}", path.display())))
    };
    match path.symlink_metadata() {
        Err(_) => Ok(Rules::default()),
        Ok(meta) if !meta.is_file() => Err(invalid(&"it is not a regular file")),
        Ok(_) => {
            let bytes = fs::read(&path).map_err(|error| invalid(&error))?;
            toml::from_str(&decode(&bytes)).map_err(|error| invalid(&error))
        }
    }
}

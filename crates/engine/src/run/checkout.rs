use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use whodunit_case::CaseId;
use whodunit_reports::digest::{self, Digest, Ending};
use whodunit_sandbox::{
    Action, Command, Exit, FileKind, Isolation, Limit, Network, Options, Scratch, Start,
};
use whodunit_source::{ObjectId, Repository};

use super::{logs, revision};
use crate::gate::{Done, Gate, Passage, Site};
use crate::{Context, Result, decode};

/// File times come from a clock that lags the real one by a tick.
const CLOCK_LAG: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default)]
pub struct CheckoutOptions {
    /// Unset means the working tree, with what is not committed.
    pub revision: Option<String>,
    /// Whether a command will install dependencies.
    pub installs: bool,
    /// Unset means what the configuration says, or else the best available.
    pub isolation: Option<Isolation>,
}

/// What a command did. It is redacted; the full log is not, and stays in the case.
#[derive(Debug, Serialize)]
pub struct Observed {
    #[serde(flatten)]
    pub digest: Digest,
    pub exit: Exit,
    pub millis: u64,
    pub case: CaseId,
    /// Names the full output to [`logs::read`].
    pub log: String,
    pub isolation: Isolation,
    /// The workspace's credential files, which the command could not see.
    pub hidden: Vec<PathBuf>,
}

/// A throwaway copy of the working tree or of a commit, in which calls follow one another.
///
/// A commit is laid over the working tree, so what git ignores (installed dependencies, build
/// products) is still there, and builds are incremental.
pub struct Checkout {
    scratch: Scratch,
    commit: Option<ObjectId>,
}

impl Checkout {
    pub fn open(context: &Context, site: &Site, options: &CheckoutOptions) -> Result<Self> {
        let repository =
            options.revision.as_ref().map(|_| Repository::open(site.workspace())).transpose()?;
        let is_bare = repository.is_some_and(|repository| repository.work_dir().is_none());
        let sandbox = Options {
            start: if is_bare { Start::Empty } else { Start::WorkingTree },
            isolation: options.isolation.or(context.config().sandbox.isolation),
            readable: site.place.readable.clone(),
            installs: options.installs,
            landlock_abi: None,
        };
        let scratch = std::thread::scope(|scope| {
            // The first call needs the store, and opening it takes about as long as this.
            scope.spawn(|| context.store().is_ok());
            Scratch::new(&site.host, site.workspace(), &sandbox)
        });
        let mut checkout = Self { scratch: scratch?, commit: None };
        if let Some(revision) = &options.revision {
            checkout.switch_to(revision)?;
        }
        Ok(checkout)
    }

    /// Rewrites the files that differ in another commit. Whatever calls have added stays.
    pub fn switch_to(&mut self, revision: &str) -> Result<()> {
        let repository = Repository::open(self.scratch.workspace())?;
        let commit = repository.commit(revision)?;
        revision::lay_over(&mut self.scratch, &repository, self.commit, commit)?;
        self.commit = Some(commit);
        Ok(())
    }

    /// Runs a command. With [`Network::Host`] it is an installation, which the policy asks about.
    pub fn run(&mut self, gate: &Gate<'_>, command: &Command) -> Result<Passage<Observed>> {
        let gate = gate.in_folder(&command.folder);
        let action = match command.network {
            Network::OwnLoopback => Action::Shell(command.line()),
            Network::Host => Action::Install(command.line()),
        };
        gate.call(&action, &self.setting(), |call| {
            let started = SystemTime::now() - CLOCK_LAG;
            let finished = self.scratch.run(command)?;
            let digest = logs::redacted(
                gate.context(),
                self.digest(&finished.output, finished.exit, command, started)?,
            )?;
            let result = format!("{}, {}", digest.outcome, finished.exit);
            let value = Observed {
                digest,
                exit: finished.exit,
                millis: finished.duration.as_millis() as u64,
                case: gate.case().clone(),
                log: format!("{}/{call}", gate.case()),
                isolation: self.scratch.isolation(),
                hidden: self.scratch.hidden().to_vec(),
            };
            Ok(Done {
                value,
                result,
                log: Some(finished.output).filter(|output| !output.is_empty()),
            })
        })
    }

    /// Adds or replaces a file. Its path is relative to the checkout.
    pub fn write(
        &mut self,
        gate: &Gate<'_>,
        path: &Path,
        kind: FileKind,
        contents: &[u8],
    ) -> Result<Passage<()>> {
        let setting = format!("{} {kind:?} {}", self.setting(), blake3::hash(contents));
        gate.call(&Action::Write(self.scratch.workspace().join(path)), &setting, |_| {
            revision::put(&mut self.scratch, path, Some((kind, contents)))?;
            Ok(Done { value: (), result: format!("wrote {} bytes", contents.len()), log: None })
        })
    }

    pub fn remove(&mut self, gate: &Gate<'_>, path: &Path) -> Result<Passage<()>> {
        gate.call(&Action::Delete(self.scratch.workspace().join(path)), &self.setting(), |_| {
            revision::put(&mut self.scratch, path, None)?;
            Ok(Done { value: (), result: "removed".to_owned(), log: None })
        })
    }

    /// A regular file's contents, unredacted.
    pub fn read(&self, gate: &Gate<'_>, path: &Path) -> Result<Passage<Option<Vec<u8>>>> {
        gate.call(&Action::Read(self.scratch.workspace().join(path)), &self.setting(), |_| {
            let value = self.scratch.read(path)?;
            let result = value
                .as_ref()
                .map_or("no such file".to_owned(), |bytes| format!("read {} bytes", bytes.len()));
            Ok(Done { value, result, log: None })
        })
    }

    fn setting(&self) -> String {
        self.commit.map_or("working tree".to_owned(), |commit| commit.to_string())
    }

    fn digest(
        &self,
        output: &[u8],
        exit: Exit,
        command: &Command,
        started: SystemTime,
    ) -> Result<Digest> {
        let mut text = decode(output);
        // A copy's path differs from one checkout to the next, and ids and locations must not.
        let (root, workspace) = (self.scratch.root(), self.scratch.workspace());
        if root != workspace {
            text = text.replace(&*root.to_string_lossy(), &workspace.to_string_lossy()).into();
        }
        let ending = match exit {
            Exit::Code(0) => Ending::Succeeded,
            Exit::Limit(Limit::Time) => Ending::TimedOut,
            _ => Ending::Failed,
        };
        let digest = digest::digest(&text, ending, &[]);
        let may_have_reports = digest.tools.iter().any(|tool| tool == "Maven" || tool == "Gradle")
            || ["junit", "mvn", "gradle"].iter().any(|word| command.line().contains(word));
        let mut reports = Vec::new();
        for path in
            may_have_reports.then(|| self.scratch.written_since(started)).into_iter().flatten()
        {
            if path.extension().is_some_and(|extension| extension == "xml") {
                reports.extend(
                    self.scratch
                        .read(&path)?
                        .map(|bytes| decode(&bytes).into_owned())
                        .filter(|xml| xml.contains("<testsuite")),
                );
            }
        }
        let reports: Vec<&str> = reports.iter().map(String::as_str).collect();
        Ok(if reports.is_empty() { digest } else { digest::digest(&text, ending, &reports) })
    }
}

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use whodunit_case::{CaseId, Event};
use whodunit_reports::redact::Redactor;
use whodunit_source::Progress;
use whodunit_store::{Blobs, Store};

use crate::{Config, Result};

/// What every operation is given. Nothing is opened until an operation asks for it.
pub struct Context {
    home: PathBuf,
    config: Config,
    pub(crate) progress: Option<fn(Progress<'_>)>,
    store: OnceLock<Store>,
    key: OnceLock<[u8; 32]>,
}

impl Context {
    pub fn new(home: PathBuf, config: Config) -> Self {
        Self { home, config, progress: None, store: OnceLock::new(), key: OnceLock::new() }
    }

    /// Tells `observer` how far the indexing of a repository has come.
    pub fn with_progress(self, observer: fn(Progress<'_>)) -> Self {
        Self { progress: Some(observer), ..self }
    }

    /// The folder that holds all state. It may not exist yet.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// For a process that is about to exit. What was recorded stays recorded even if this fails.
    pub fn leave(self) -> Result<()> {
        Ok(self.store.into_inner().map_or(Ok(()), Store::leave)?)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn redactor(&self) -> Result<Redactor> {
        Ok(Redactor::new(*self.key()?))
    }

    /// `value`, safe to show or send.
    pub fn redacted<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        Ok(self.redactor()?.value(value)?)
    }

    /// Redacts events and appends them to a case, creating it if it is new.
    pub fn record(&self, case: &CaseId, events: Vec<Event>) -> Result<()> {
        Ok(self.store()?.append(case, &self.redacted_events(&events)?)?)
    }

    /// The events as they may be stored, with a record of what was hidden.
    pub(crate) fn redacted_events(&self, events: &Vec<Event>) -> Result<Vec<Event>> {
        let mut redactor = self.redactor()?;
        let mut events = redactor.value(events)?;
        let hidden = redactor.hidden();
        if !hidden.is_empty() {
            events.push(Event::Redacted { hidden });
        }
        Ok(events)
    }

    pub(crate) fn store(&self) -> Result<&Store> {
        get_or_try_init(&self.store, || Ok(Store::open(&self.home)?))
    }

    pub(crate) fn blobs(&self) -> Blobs {
        Blobs::new(&self.home)
    }

    pub(crate) fn key(&self) -> Result<&[u8; 32]> {
        get_or_try_init(&self.key, || Ok(self.blobs().key()?))
    }
}

fn get_or_try_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

//! Keeps case events and original reports.
//!
//! Queries use `$1` placeholders and only TEXT and BIGINT columns, so that they are not tied to
//! SQLite. Any number of processes may use one store at once.

mod approvals;
mod blobs;
mod cases;
mod database;
mod error;

use std::path::Path;

pub use approvals::{Answer, Approval};
pub use blobs::Blobs;
pub use cases::CaseRow;
pub use error::{Error, Result};

use crate::database::Database;

/// The database in one state folder.
pub struct Store {
    database: Database,
}

impl Store {
    /// Opens the store in `home`, creating or migrating it as needed.
    pub fn open(home: &Path) -> Result<Self> {
        Ok(Self { database: Database::open(home)? })
    }

    /// For a process that is about to exit.
    pub fn leave(self) -> Result<()> {
        self.database.leave()
    }
}

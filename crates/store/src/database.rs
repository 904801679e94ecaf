//! The connection and its migrations.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{AnyConnection, Connection};
use tokio::runtime::Runtime;

use crate::blobs::{create_private_folder, private_file};
use crate::{Error, Result};

/// Append only: a store's format is the number of these that it has run.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_cases.sql"),
    include_str!("../migrations/0002_approvals.sql"),
];

/// `secure_delete` zeroes what `forget` removes.
const SESSION: &str =
    "PRAGMA busy_timeout = 60000; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON";

/// Each process that opens the store reads the whole log.
const LONGEST_LOG_LEFT: u64 = 768 << 10;

pub(crate) struct Database {
    log: PathBuf,
    runtime: Runtime,
    connection: Mutex<AnyConnection>,
}

impl Database {
    pub(crate) fn open(home: &Path) -> Result<Self> {
        create_private_folder(home)?;
        let path = home.join("whodunit.db");
        // Switching to WAL does not wait for other processes, so set-up takes turns. The lock is
        // a file of its own: closing any handle on the database would drop SQLite's locks.
        let lock_path = home.join("whodunit.lock");
        let lock = private_file().open(&lock_path).map_err(Error::at(&lock_path))?;
        File::lock(&lock).map_err(Error::at(&lock_path))?;
        if !path.exists() {
            private_file().open(&path).map_err(Error::at(&path))?;
        }

        sqlx::any::install_default_drivers();
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let runtime =
            tokio::runtime::Builder::new_current_thread().build().map_err(Error::at(home))?;
        let connection = runtime.block_on(async {
            let mut connection = AnyConnection::connect(&format!("sqlite:{name}")).await?;
            sqlx::raw_sql(SESSION).execute(&mut connection).await?;
            migrate(&mut connection).await?;
            Ok::<_, Error>(connection)
        })?;
        Ok(Self { log: home.join("whodunit.db-wal"), runtime, connection: Mutex::new(connection) })
    }

    /// Closing folds the write-ahead log into the database and waits for the disk three times,
    /// which is most of a short command. So a short log is left for a later process to fold in.
    pub(crate) fn leave(self) -> Result<()> {
        let connection = self.connection.into_inner().unwrap_or_else(PoisonError::into_inner);
        if self.log.metadata().is_ok_and(|log| log.len() > LONGEST_LOG_LEFT) {
            return Ok(self.runtime.block_on(connection.close())?);
        }
        std::mem::forget(connection);
        Ok(())
    }

    pub(crate) fn with<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        self.runtime.block_on(work(&mut connection))
    }
}

async fn migrate(connection: &mut AnyConnection) -> Result<()> {
    let found: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *connection).await?;
    let known = MIGRATIONS.len() as i64;
    if found > known {
        return Err(Error::TooNew { found, known });
    }
    if found == known {
        return Ok(());
    }
    // Only an empty database changes its mode, and it has nothing to lose.
    sqlx::raw_sql(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
    )
    .execute(&mut *connection)
    .await?;
    let mut transaction = connection.begin().await?;
    for migration in MIGRATIONS.iter().skip(found as usize) {
        sqlx::raw_sql(*migration).execute(&mut *transaction).await?;
    }
    let stamp = sqlx::AssertSqlSafe(format!("PRAGMA user_version = {known}"));
    sqlx::raw_sql(stamp).execute(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

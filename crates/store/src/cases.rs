//! A case is an append-only log of events, and a row that lists it.

use serde::Serialize;
use sqlx::{AnyConnection, Connection};
use whodunit_case::{Case, CaseId, Event};

use crate::{Error, Result, Store};

/// The shortest prefix that names a case.
const SHORTEST_ID: usize = 4;

/// A case as a list shows it.
#[derive(Debug, Serialize)]
pub struct CaseRow {
    pub case: String,
    pub updated_ms: i64,
    pub fingerprint: String,
    pub grade: String,
    pub cause: String,
    pub summary: String,
    pub input: String,
    pub count: i64,
}

impl Store {
    /// Adds events to a case, creating it if it is new: all of them, or none.
    pub fn append(&self, id: &CaseId, events: &[Event]) -> Result<()> {
        self.append_all([(id, events)])
    }

    /// As [`Store::append`], for many cases in one transaction.
    pub fn append_all<'a>(
        &self,
        cases: impl IntoIterator<Item = (&'a CaseId, &'a [Event])>,
    ) -> Result<()> {
        let now = jiff::Timestamp::now().as_millisecond();
        self.database.with(async |connection| {
            let mut transaction = connection.begin().await?;
            for (id, events) in cases {
                append(&mut transaction, id, events, now).await?;
            }
            Ok(transaction.commit().await?)
        })
    }

    /// The one case whose id starts with `prefix`.
    pub fn resolve(&self, prefix: &str) -> Result<CaseId> {
        if !Self::could_be_id(prefix) {
            return Err(Error::NoSuchCase(prefix.to_owned()));
        }
        let prefix = prefix.to_ascii_lowercase();
        let mut ids: Vec<String> = self.database.with(async |connection| {
            let query =
                sqlx::query_scalar("SELECT id FROM cases WHERE id >= $1 AND id < $2 LIMIT 2");
            Ok(query.bind(&prefix).bind(format!("{prefix}g")).fetch_all(connection).await?)
        })?;
        match (ids.pop(), ids.is_empty()) {
            (Some(id), true) => Ok(CaseId(id)),
            (Some(_), false) => Err(Error::AmbiguousCase(prefix)),
            (None, _) => Err(Error::NoSuchCase(prefix)),
        }
    }

    /// Whether `text` has the shape of a case id or its prefix.
    pub fn could_be_id(text: &str) -> bool {
        text.len() >= SHORTEST_ID && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// A case's events, oldest first; none if there is no such case.
    pub fn events(&self, id: &CaseId) -> Result<Vec<Event>> {
        let bodies: Vec<String> = self.database.with(async |connection| {
            let query =
                sqlx::query_scalar("SELECT body FROM events WHERE case_id = $1 ORDER BY sequence");
            Ok(query.bind(&id.0).fetch_all(connection).await?)
        })?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    pub fn case(&self, prefix: &str) -> Result<Case> {
        let id = self.resolve(prefix)?;
        let events = self.events(&id)?;
        Ok(Case::from_events(id, events))
    }

    /// The cases touched last, newest first.
    pub fn list(&self, limit: u32) -> Result<Vec<CaseRow>> {
        let rows = self.database.with(async |connection| {
            let query = sqlx::query_as(
                "SELECT id, updated_ms, fingerprint, grade, cause, summary, input, occurrences
                 FROM cases ORDER BY updated_ms DESC, id LIMIT $1",
            );
            Ok(query.bind(i64::from(limit)).fetch_all(connection).await?)
        })?;
        let row = |(case, updated_ms, fingerprint, grade, cause, summary, input, count)| CaseRow {
            case,
            updated_ms,
            fingerprint,
            grade,
            cause,
            summary,
            input,
            count,
        };
        Ok(rows.into_iter().map(row).collect())
    }

    /// Deletes a case's rows, and what the write-ahead log still holds of them.
    pub fn forget(&self, id: &CaseId) -> Result<()> {
        self.database.with(async |connection| {
            let mut transaction = connection.begin().await?;
            for deletion in [
                "DELETE FROM approvals WHERE case_id = $1",
                "DELETE FROM events WHERE case_id = $1",
                "DELETE FROM cases WHERE id = $1",
            ] {
                sqlx::query(deletion).bind(&id.0).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(connection).await?;
            Ok(())
        })
    }
}

async fn append(
    connection: &mut AnyConnection,
    id: &CaseId,
    events: &[Event],
    now: i64,
) -> Result<()> {
    // Writing the case's row first takes its lock, so that concurrent appends cannot interleave.
    let touch = "INSERT INTO cases VALUES ($1, $2, '', '', '', '', '', 0)
                 ON CONFLICT (id) DO UPDATE SET updated_ms = $2";
    sqlx::query(touch).bind(&id.0).bind(now).execute(&mut *connection).await?;
    for event in events {
        let insert = "INSERT INTO events
                      SELECT $1, COALESCE(MAX(sequence), 0) + 1, $2, $3 FROM events WHERE case_id = $1";
        let body = serde_json::to_string(event)?;
        sqlx::query(insert).bind(&id.0).bind(now).bind(body).execute(&mut *connection).await?;
        let listing = match event {
            Event::Accepted { input, .. } => {
                sqlx::query("UPDATE cases SET input = $2 WHERE id = $1").bind(&id.0).bind(input)
            }
            Event::Read { fingerprint, count, .. } => {
                sqlx::query("UPDATE cases SET fingerprint = $2, occurrences = $3 WHERE id = $1")
                    .bind(&id.0)
                    .bind(&fingerprint.hash)
                    .bind(*count as i64)
            }
            Event::Concluded { verdict, .. } => {
                sqlx::query("UPDATE cases SET grade = $2, cause = $3, summary = $4 WHERE id = $1")
                    .bind(&id.0)
                    .bind(verdict.grade.to_string())
                    .bind(verdict.cause.to_string())
                    .bind(&verdict.summary)
            }
            // A case that holds only calls is listed by its last one.
            Event::Called(call) => {
                sqlx::query("UPDATE cases SET summary = $2 WHERE id = $1 AND grade = ''")
                    .bind(&id.0)
                    .bind(format!("{:.80}: {}", call.arguments.replace('\n', " "), call.result))
            }
            _ => continue,
        };
        listing.execute(&mut *connection).await?;
    }
    Ok(())
}

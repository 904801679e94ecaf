//! Questions for a person. Each is bound to the hash of one exact action, and a yes is used once.

use serde::Serialize;
use whodunit_case::{CaseId, ToolCall};

use crate::{Error, Result, Store};

/// How much of the hash a person is shown, and must type.
const ID_DIGITS: usize = 10;

#[derive(Debug, Serialize)]
pub struct Approval {
    pub approval: String,
    pub case: CaseId,
    pub asked_ms: i64,
    /// `pending`, `approved` or `denied`.
    pub state: String,
    pub call: ToolCall,
}

/// What has become of a question, and who answered it.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// The id under which it waits.
    Pending(String),
    Approved(String),
    Denied {
        id: String,
        person: String,
    },
}

impl Store {
    /// Uses up the approval of an action, or else makes sure that it has been asked for.
    pub fn ask(&self, case: &CaseId, action_hash: &str, call: &ToolCall) -> Result<Answer> {
        let (request, now) =
            (serde_json::to_string(call)?, jiff::Timestamp::now().as_millisecond());
        self.database.with(async |connection| {
            let take = "DELETE FROM approvals WHERE action_hash = $1 AND state = 'approved' RETURNING answered_by";
            let approvers: Vec<String> = sqlx::query_scalar(take).bind(action_hash).fetch_all(&mut *connection).await?;
            if let Some(person) = approvers.into_iter().next() {
                return Ok(Answer::Approved(person));
            }
            let add = "INSERT INTO approvals VALUES ($1, $2, $3, 'pending', '', $4)
                       ON CONFLICT (action_hash) DO UPDATE SET asked_ms = $3 RETURNING state, answered_by";
            let query = sqlx::query_as(add).bind(action_hash).bind(&case.0).bind(now).bind(&request);
            let rows: Vec<(String, String)> = query.fetch_all(connection).await?;
            Ok(match rows.into_iter().next() {
                Some((state, person)) if state == "denied" => Answer::Denied { id: id_of(action_hash), person },
                _ => Answer::Pending(id_of(action_hash)),
            })
        })
    }

    /// Every question that has not been used up, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>> {
        let rows: Vec<(String, String, i64, String, String, String)> = self.database.with(async |connection| {
            let all = "SELECT action_hash, case_id, asked_ms, state, answered_by, request FROM approvals ORDER BY asked_ms";
            Ok(sqlx::query_as(all).fetch_all(connection).await?)
        })?;
        let approval =
            |(hash, case, asked_ms, state, person, request): (String, _, _, _, String, String)| {
                let answered_by = Some(person).filter(|person| !person.is_empty());
                let call = ToolCall { answered_by, ..serde_json::from_str(&request)? };
                Ok(Approval { approval: id_of(&hash), case: CaseId(case), asked_ms, state, call })
            };
        rows.into_iter().map(approval).collect()
    }

    /// Answers a question, or changes an answer that has not been used yet.
    pub fn answer(&self, id: &str, is_approved: bool, person: &str) -> Result<Approval> {
        let state = if is_approved { "approved" } else { "denied" };
        self.database.with(async |connection| {
            let update = "UPDATE approvals SET state = $2, answered_by = $3 WHERE substr(action_hash, 1, $4) = $1";
            Ok(sqlx::query(update).bind(id).bind(state).bind(person).bind(ID_DIGITS as i64).execute(connection).await?)
        })?;
        let answered = self.approvals()?.into_iter().find(|approval| approval.approval == id);
        answered.ok_or_else(|| Error::NoSuchApproval(id.to_owned()))
    }
}

fn id_of(action_hash: &str) -> String {
    action_hash.chars().take(ID_DIGITS).collect()
}

//! The one gate that every tool call passes: policy, hooks, a person if need be, then the trace.

pub mod approvals;
pub mod claude_code;
mod hooks;
mod site;

use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use whodunit_case::{CaseId, Decision, Event, Ruling, ToolCall};
use whodunit_sandbox::Policy;
pub use whodunit_sandbox::{Action, Role, RoleRules, Rules};
use whodunit_store::Answer;

pub use self::hooks::Hooks;
pub use self::site::Site;
use crate::{Context, Result};

/// Who can answer when the policy asks.
#[derive(Clone, Copy, Default)]
pub struct Person<'a> {
    /// Whether a person wrote the call themselves. That settles a doubt about what it does, since it
    /// runs confined, but no question about deleting, installing or reaching out.
    pub typed_it: bool,
    /// Asks someone who is there now. Without it, the call waits for `whodunit approve`.
    pub prompt: Option<&'a dyn Fn(&ToolCall) -> bool>,
}

/// A call that did not run.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    #[serde(flatten)]
    pub ruling: Ruling,
    /// The approval that it waits for. Once that is given, the same call passes.
    pub approval: Option<String>,
}

pub type Passage<T> = std::result::Result<T, Refusal>;

/// What a tool gives back, and how the trace puts it.
pub struct Done<T> {
    pub value: T,
    pub result: String,
    /// The full output, which is kept unredacted in a blob named after the call.
    pub log: Option<Vec<u8>>,
}

#[derive(Clone)]
pub struct Gate<'a> {
    context: &'a Context,
    site: Site,
    case: CaseId,
    role: Role,
    person: Person<'a>,
}

impl<'a> Gate<'a> {
    pub fn new(
        context: &'a Context,
        site: &Site,
        case: CaseId,
        role: Role,
        person: Person<'a>,
    ) -> Self {
        Self { context, site: site.clone(), case, role, person }
    }

    /// The gate of a sub-agent, which has no right that this one lacks.
    pub fn child(&self, role: &str) -> Self {
        let person = Person { typed_it: false, ..self.person };
        Self { role: self.role.child(role), person, ..self.clone() }
    }

    /// The same gate for a command that runs in this folder of the workspace.
    pub(crate) fn in_folder(&self, folder: &Path) -> Self {
        let mut gate = self.clone();
        gate.site.place.folder = self.site.workspace().join(folder).components().collect();
        gate
    }

    pub fn case(&self) -> &CaseId {
        &self.case
    }

    pub(crate) fn context(&self) -> &'a Context {
        self.context
    }

    /// Runs `tool` if the action may happen. It is given the call's id.
    ///
    /// `setting` is whatever else decides what the action does, such as the revision. An approval
    /// holds only for the same.
    pub fn call<T>(
        &self,
        action: &Action,
        setting: &str,
        tool: impl FnOnce(&str) -> Result<Done<T>>,
    ) -> Result<Passage<T>> {
        let started = Instant::now();
        let mut call = self.open(action)?;
        if let Some(refusal) = self.admit(&mut call, action, setting)? {
            call.micros = started.elapsed().as_micros() as u64;
            self.record(&call)?;
            return Ok(Err(refusal));
        }
        // If whodunit is killed now, the trace still shows what it had started.
        "started".clone_into(&mut call.result);
        self.record(&call)?;

        let done = tool(&call.id).and_then(|done| {
            if let Some(log) = &done.log {
                self.context.blobs().put(&self.case, &log_name(&call.id), &log[..])?;
                call.has_log = true;
            }
            Ok(done)
        });
        call.result = done
            .as_ref()
            .map_or_else(|error| format!("error: {error}"), |done| done.result.clone());
        call.micros = started.elapsed().as_micros() as u64;
        call.notes = hooks::after(self.context, &self.site, &self.case, &call)?;
        self.record(&call)?;
        Ok(Ok(done?.value))
    }

    /// Rules on an action that another program will carry out, and records that.
    pub fn advise(&self, action: &Action) -> Result<Ruling> {
        let call = ToolCall { result: "left to the caller".to_owned(), ..self.open(action)? };
        self.record(&call)?;
        self.context.redacted(&call.ruling)
    }

    fn open(&self, action: &Action) -> Result<ToolCall> {
        Ok(ToolCall {
            id: format!("{:x}", jiff::Timestamp::now().as_microsecond()),
            role: self.role.to_string(),
            tool: action.tool().to_owned(),
            arguments: action.arguments(),
            ruling: rule(self.context, &self.site, &self.role, action)?,
            answered_by: None,
            result: String::new(),
            micros: 0,
            has_log: false,
            notes: Vec::new(),
        })
    }

    fn admit(
        &self,
        call: &mut ToolCall,
        action: &Action,
        setting: &str,
    ) -> Result<Option<Refusal>> {
        let answer = match call.ruling.decision {
            Decision::Allow => return Ok(None),
            Decision::Deny => None,
            Decision::Ask if self.person.typed_it && call.ruling.rule == Policy::NOT_UNDERSTOOD => {
                Some(Answer::Approved("the command line".to_owned()))
            }
            Decision::Ask => Some(self.ask(call, action, setting)?),
        };
        let mut refusal = Refusal { ruling: self.context.redacted(&call.ruling)?, approval: None };
        "denied".clone_into(&mut call.result);
        match answer {
            None => {}
            Some(Answer::Approved(person)) => {
                call.answered_by = Some(person);
                return Ok(None);
            }
            Some(Answer::Denied { person, .. }) => {
                refusal.ruling.decision = Decision::Deny;
                refusal.ruling.reason += &format!(", and {person} said no");
                call.answered_by = Some(person);
            }
            Some(Answer::Pending(id)) => {
                call.result = format!("waiting for approval {id}");
                refusal.approval = Some(id);
            }
        }
        Ok(Some(refusal))
    }

    fn ask(&self, call: &ToolCall, action: &Action, setting: &str) -> Result<Answer> {
        let exact = serde_json::to_vec(&(
            &self.case,
            &self.role,
            action,
            self.site.folder().to_string_lossy(),
            setting,
        ))?;
        let hash = blake3::keyed_hash(self.context.key()?, &exact).to_hex();
        let (store, shown) = (self.context.store()?, self.context.redacted(call)?);
        let mut answer = store.ask(&self.case, &hash, &shown)?;
        if let (Answer::Pending(id) | Answer::Denied { id, .. }, Some(prompt)) =
            (&answer, self.person.prompt)
        {
            store.answer(id, prompt(&shown), &approvals::person())?;
            answer = store.ask(&self.case, &hash, &shown)?;
        }
        Ok(answer)
    }

    fn record(&self, call: &ToolCall) -> Result<()> {
        self.context.record(&self.case, vec![Event::Called(call.clone())])
    }
}

/// What the gate would say to an action. Nothing runs but the hooks, and nothing is recorded.
pub fn check(context: &Context, site: &Site, role: &Role, action: &Action) -> Result<Ruling> {
    context.redacted(&rule(context, site, role, action)?)
}

fn rule(context: &Context, site: &Site, role: &Role, action: &Action) -> Result<Ruling> {
    let ruling = site.judge(action, role)?;
    if ruling.decision == Decision::Deny {
        return Ok(ruling);
    }
    let objection = hooks::before(context, site, role, action, &ruling);
    Ok(objection.filter(|objection| objection.decision >= ruling.decision).unwrap_or(ruling))
}

pub(crate) fn log_name(call: &str) -> String {
    format!("{call}.log")
}

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Evidence, Hypothesis, Report, ToolCall, Verdict};

/// Hex digits that name a case. Commands take any prefix that fits only one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseId(pub String);

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What makes two reports the same crash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub hash: String,
    /// What was hashed, so that a person can see why reports were grouped.
    pub parts: Vec<String>,
}

/// A value that redaction replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden {
    pub kind: String,
    pub placeholder: String,
}

/// One entry of the trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub micros: u64,
}

/// One thing that happened to a case. Every text in an event is already redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", content = "data", rename_all = "kebab-case")]
pub enum Event {
    /// The input arrived; `original` names the blob that holds it.
    Accepted {
        input: String,
        original: Option<String>,
    },
    Read {
        report: Box<Report>,
        fingerprint: Fingerprint,
        count: u64,
    },
    Concluded {
        verdict: Box<Verdict>,
        hypotheses: Vec<Hypothesis>,
        evidence: Vec<Evidence>,
    },
    Redacted {
        hidden: Vec<Hidden>,
    },
    Stepped(Step),
    Called(ToolCall),
}

/// The one record that every command adds to: its events, folded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    #[serde(rename = "case")]
    pub id: CaseId,
    /// The name of the file that the report came in.
    pub input: String,
    /// How often the input holds this crash.
    pub count: u64,
    pub fingerprint: Fingerprint,
    pub report: Report,
    pub verdict: Verdict,
    pub hypotheses: Vec<Hypothesis>,
    pub evidence: Vec<Evidence>,
    pub hidden: Vec<Hidden>,
    pub trace: Vec<Step>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(skip)]
    pub original: Option<String>,
}

impl Case {
    pub fn from_events(id: CaseId, events: impl IntoIterator<Item = Event>) -> Self {
        let mut case = Self { id, ..Self::default() };
        for event in events {
            case.apply(event);
        }
        case
    }

    /// Whether an event says anything that the case does not hold yet.
    pub fn would_change(&self, event: &Event) -> bool {
        match event {
            Event::Accepted { .. } => self.original.is_none(),
            Event::Read { report, count, .. } => self.report != **report || self.count != *count,
            Event::Concluded { verdict, evidence, .. } => {
                self.verdict != **verdict || self.evidence != *evidence
            }
            Event::Redacted { hidden } => !hidden.iter().all(|value| self.hidden.contains(value)),
            _ => true,
        }
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Accepted { input, original } => (self.input, self.original) = (input, original),
            Event::Read { report, fingerprint, count } => {
                (self.report, self.fingerprint, self.count) = (*report, fingerprint, count);
            }
            Event::Concluded { verdict, hypotheses, evidence } => {
                (self.verdict, self.hypotheses, self.evidence) = (*verdict, hypotheses, evidence);
            }
            Event::Redacted { hidden } => {
                for value in hidden {
                    if !self.hidden.contains(&value) {
                        self.hidden.push(value);
                    }
                }
            }
            Event::Stepped(step) => self.trace.push(step),
            Event::Called(call) => {
                match self.calls.iter_mut().rfind(|started| started.id == call.id) {
                    Some(started) => *started = call,
                    None => self.calls.push(call),
                }
            }
        }
    }
}

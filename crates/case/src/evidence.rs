use std::fmt;

use serde::{Deserialize, Serialize};

use crate::is_default;

/// Something seen that a person can check, before it has a number in a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub text: String,
    /// Where to check it: `report: abort message`, `shop/cart.c:42`, `commit 3c1e9aa`.
    pub source: String,
    pub trust: Trust,
    /// Which moment it speaks of, such as a commit. Unset means the moment of the crash.
    #[serde(default, skip_serializing_if = "is_default")]
    pub freshness: Option<String>,
    /// Whether it speaks against a suspect or a hypothesis.
    #[serde(default, skip_serializing_if = "is_default")]
    pub negative: bool,
}

/// How an observation was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// The report says so.
    Reported,
    /// whodunit read it from a dump, a repository or a run.
    Observed,
    /// The team's knowledge says so.
    Configured,
    /// A match or a ranking, which may be wrong.
    Heuristic,
}

impl Observation {
    pub fn new(trust: Trust, source: impl Into<String>, text: impl Into<String>) -> Self {
        Self { text: text.into(), source: source.into(), trust, freshness: None, negative: false }
    }

    /// Something that this part of the report says.
    pub fn reported(part: &str, text: impl Into<String>) -> Self {
        Self::new(Trust::Reported, format!("report: {part}"), text)
    }

    pub fn as_of(self, freshness: impl Into<String>) -> Self {
        Self { freshness: Some(freshness.into()), ..self }
    }

    pub fn against(self) -> Self {
        Self { negative: true, ..self }
    }
}

/// `E1`, `E2` and so on, within one case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EvidenceId(String);

impl EvidenceId {
    pub fn nth(number: usize) -> Self {
        Self(format!("E{number}"))
    }
}

impl fmt::Display for EvidenceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A numbered observation in a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub id: EvidenceId,
    #[serde(flatten)]
    pub observation: Observation,
    /// Why it is in the case.
    pub reason: String,
}

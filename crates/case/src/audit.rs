use std::fmt;

use serde::{Deserialize, Serialize};

use crate::is_default;

/// What the policy says to an action, from the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub decision: Decision,
    /// The rule that decided: a built-in one such as `delete`, or a team's pattern.
    pub rule: String,
    pub reason: String,
}

/// One call that came to the tool gate, whether or not it ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// A call is recorded as it starts and again as it ends, under the same id.
    pub id: String,
    /// The chain of roles, from the first parent to the caller: `investigator/coder`.
    pub role: String,
    pub tool: String,
    pub arguments: String,
    #[serde(flatten)]
    pub ruling: Ruling,
    /// Who answered, when the decision was to ask.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answered_by: Option<String>,
    pub result: String,
    pub micros: u64,
    /// Whether the call's full output was kept.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_log: bool,
    /// What hooks said after the call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

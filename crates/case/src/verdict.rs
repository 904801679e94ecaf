use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cause, EvidenceId, Frame, is_default};

/// The answer, as far as the evidence goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// Speaks of `cause` alone.
    pub grade: Grade,
    pub cause: Cause,
    pub summary: String,
    pub claims: Vec<Claim>,
    /// Likeliest first.
    pub suspects: Vec<Suspect>,
    pub needs: Vec<String>,
    pub frames: KeyFrames,
    #[serde(skip_serializing_if = "is_default")]
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// Observed directly, or shown by experiment.
    Confirmed,
    Probable,
    #[default]
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub text: String,
    pub kind: ClaimKind,
    pub evidence: Vec<EvidenceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimKind {
    Fact,
    Inference,
}

/// A place in the code that may be at fault.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suspect {
    /// Unset when no repository holds the frame; `file` is then as the report prints it.
    pub repo: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
    /// The full hash of the likeliest guilty commit.
    pub commit: Option<String>,
    pub reason: String,
}

/// Three frames that are often confused, and often differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeyFrames {
    /// Where the failure surfaced.
    pub crash: Option<Frame>,
    /// The first frame outside the language's runtime, the allocator and the abort path.
    pub first_non_runtime: Option<Frame>,
    pub first_application: Option<Frame>,
}

/// The code around the line that failed, at the revision that ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Excerpt {
    pub file: String,
    pub first_line: u32,
    pub lines: Vec<String>,
    /// The number of the line that failed.
    pub line: u32,
    /// The expression on that line to underline, and the word to put beside it.
    #[serde(skip_serializing_if = "is_default")]
    pub mark: Option<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hypothesis {
    pub text: String,
    pub status: HypothesisStatus,
    pub cause: Cause,
    /// Why it has this status.
    pub reason: String,
    pub evidence: Vec<EvidenceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HypothesisStatus {
    Open,
    Eliminated,
    Confirmed,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for ClaimKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for HypothesisStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

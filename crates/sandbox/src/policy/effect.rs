use std::path::PathBuf;

use whodunit_case::{Decision, Ruling};

/// The kinds of thing that an action can do. Each is a built-in rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Read,
    /// Runs the project's own code.
    Build,
    Write,
    Unknown,
    Delete,
    Install,
    Configure,
    Deploy,
    Outward,
    Credential,
    Outside,
    /// Changes what the policy itself rests on: git's internals, its rules, its approvals.
    Protected,
    /// Acts on the machine, not on the workspace.
    System,
}

impl Kind {
    pub(super) const fn rule(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Build => "build",
            Self::Write => "write",
            Self::Unknown => "not-understood",
            Self::Delete => "delete",
            Self::Install => "install",
            Self::Configure => "configure",
            Self::Deploy => "deploy",
            Self::Outward => "outward",
            Self::Credential => "credential",
            Self::Outside => "outside",
            Self::Protected => "protected",
            Self::System => "system",
        }
    }

    pub(super) fn decision(self) -> Decision {
        match self {
            Self::Read | Self::Build | Self::Write => Decision::Allow,
            Self::Unknown
            | Self::Delete
            | Self::Install
            | Self::Configure
            | Self::Deploy
            | Self::Outward => Decision::Ask,
            Self::Credential | Self::Outside | Self::Protected | Self::System => Decision::Deny,
        }
    }

    /// What a command of this kind does, where there is nothing more exact to say.
    pub(super) fn usual_reason(self) -> &'static str {
        match self {
            Self::Read => "only reads",
            Self::Build => "builds, tests or runs the project's own code",
            Self::Write => "writes inside the workspace",
            Self::Unknown => "is not a command that the policy understands",
            Self::Delete => "deletes or discards something",
            Self::Install => "installs or changes dependencies",
            Self::Configure => "changes configuration",
            Self::Deploy => "deploys or publishes",
            Self::Outward => "reaches another system",
            Self::Credential => "reads credentials",
            Self::Outside => "reaches outside the workspace",
            Self::Protected => "changes the policy's own state",
            Self::System => "acts on the machine itself",
        }
    }
}

/// One thing that one command of an action does.
#[derive(Clone, Debug)]
pub(super) struct Effect {
    pub(super) kind: Kind,
    /// The command's words without their quotes, which is what a team's patterns are tried on.
    pub(super) command: String,
    /// The rest of a sentence that starts with the command.
    pub(super) what: String,
    /// What it changes, relative to the workspace: as written, and as links resolve it.
    pub(super) files: Vec<PathBuf>,
}

const SHOWN_CHARACTERS: usize = 120;

impl Effect {
    pub(super) fn new(kind: Kind, command: &str, what: &str) -> Self {
        Self { kind, command: command.to_owned(), what: what.to_owned(), files: Vec::new() }
    }

    pub(super) fn default_ruling(&self) -> Ruling {
        self.ruling(self.kind.decision(), self.kind.rule(), &self.what)
    }

    pub(super) fn ruling(&self, decision: Decision, rule: &str, what: &str) -> Ruling {
        let reason = match self.command.char_indices().nth(SHOWN_CHARACTERS) {
            Some((end, _)) => format!("`{}…` {what}", &self.command[..end]),
            None => format!("`{}` {what}", self.command),
        };
        Ruling { decision, rule: rule.to_owned(), reason }
    }
}

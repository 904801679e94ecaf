//! Rules on an action: allow, ask or deny, with the rule and the reason.
//!
//! An action is first taken apart into its effects, which is all that the rules look at. The
//! strictest answer to any effect, from the team's rules or any role in the chain, is the ruling.

mod effect;
mod paths;
mod programs;
mod role;
mod rules;
mod shell;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use whodunit_case::{Decision, Ruling};

use self::effect::{Effect, Kind};
pub use self::paths::Place;
use self::paths::Use;
pub use self::role::{Right, Role, RoleRules};
use self::rules::CompiledRules;
pub use self::rules::Rules;
use crate::{Error, Result};

/// Something that a tool is about to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "kebab-case")]
pub enum Action {
    Shell(String),
    /// A shell line that is to run with the host's network.
    Install(String),
    Read(PathBuf),
    /// Reading whatever fits a wildcard pattern.
    Search(String),
    Write(PathBuf),
    Delete(PathBuf),
    /// Reaching another system, such as opening a pull request. The text says what exactly.
    Outward(String),
    /// A tool about which nothing is known, and its arguments.
    Other(String),
}

impl Action {
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Shell(_) => "shell",
            Self::Install(_) => "install",
            Self::Read(_) => "read",
            Self::Search(_) => "search",
            Self::Write(_) => "write",
            Self::Delete(_) => "delete",
            Self::Outward(_) => "outward",
            Self::Other(_) => "other",
        }
    }

    pub fn arguments(&self) -> String {
        match self {
            Self::Shell(text)
            | Self::Install(text)
            | Self::Search(text)
            | Self::Outward(text)
            | Self::Other(text) => text.clone(),
            Self::Read(path) | Self::Write(path) | Self::Delete(path) => path.display().to_string(),
        }
    }

    fn effects(&self, place: &Place) -> Vec<Effect> {
        let text = self.arguments();
        let whole = |kind, what: &str| Effect::new(kind, &format!("{} {text}", self.tool()), what);
        let file = |path: &Path, used| {
            let (kind, what, files) = place.judge(&place.folder, path, used);
            vec![Effect { files, ..whole(kind, &what) }]
        };
        match self {
            Self::Shell(line) => shell::effects(line, place),
            Self::Install(line) => {
                [vec![whole(Kind::Install, "runs with the network")], shell::effects(line, place)]
                    .concat()
            }
            Self::Read(path) => file(path, Use::Read),
            Self::Search(pattern) => {
                // A name without wildcards stands for itself when nothing fits it.
                let found = shell::expand_pattern(pattern, &place.folder)
                    .unwrap_or_else(|| vec![pattern.into()]);
                found.iter().flat_map(|path| file(path, Use::Read)).collect()
            }
            Self::Write(path) => file(path, Use::Write),
            Self::Delete(path) => file(path, Use::Delete),
            Self::Outward(_) => vec![whole(Kind::Outward, "reaches another system")],
            Self::Other(_) => vec![whole(Kind::Unknown, "is a tool that the policy does not know")],
        }
    }
}

pub struct Policy {
    /// The user's own rules, then the repository's, which can only tighten them.
    rules: [CompiledRules; 2],
    roles: BTreeMap<String, (Vec<Right>, CompiledRules)>,
}

impl Policy {
    /// The rule that asks because it cannot tell what a command does, and for no other reason.
    pub const NOT_UNDERSTOOD: &str = Kind::Unknown.rule();

    pub fn new(
        user: &Rules,
        repository: &Rules,
        roles: &BTreeMap<String, RoleRules>,
    ) -> Result<Self> {
        let mut all = role::built_in();
        all.extend(roles.clone());
        let compile = |(name, role): (String, RoleRules)| {
            let rules = Rules {
                allow: Vec::new(),
                ask: role.ask,
                deny: role.deny,
                protected: role.protected,
            };
            Ok((name, (role.rights, CompiledRules::new(&rules)?)))
        };
        let repository = Rules { allow: Vec::new(), ..repository.clone() };
        Ok(Self {
            rules: [CompiledRules::new(user)?, CompiledRules::new(&repository)?],
            roles: all.into_iter().map(compile).collect::<Result<_>>()?,
        })
    }

    pub fn judge(&self, action: &Action, role: &Role, place: &Place) -> Result<Ruling> {
        let unknown = |name| {
            let known: Vec<&str> = self.roles.keys().map(String::as_str).collect();
            Error::Policy(format!("there is no role `{name}`; the roles are {}", known.join(", ")))
        };
        let roles =
            role.names().map(|name| Ok((name, self.roles.get(name).ok_or_else(|| unknown(name))?)));
        let roles = roles.collect::<Result<Vec<_>>>()?;

        let mut rulings = Vec::new();
        for effect in action.effects(place) {
            for (name, (rights, rules)) in &roles {
                rulings.extend(role::refusal(name, rights, &effect));
                rulings.extend(rules.restriction(&effect));
            }
            rulings.extend(self.rules.iter().filter_map(|rules| rules.restriction(&effect)));
            rulings
                .push(self.rules[0].permission(&effect).unwrap_or_else(|| effect.default_ruling()));
        }
        // Among equals the first counts, but one that names a danger comes before a mere doubt.
        let weight = |ruling: &Ruling| {
            (
                ruling.decision,
                ruling.rule != Self::NOT_UNDERSTOOD && ruling.rule != Kind::Read.rule(),
            )
        };
        Ok(rulings.into_iter().rev().max_by_key(weight).unwrap_or(Ruling {
            decision: Decision::Allow,
            rule: Kind::Read.rule().to_owned(),
            reason: "it runs no command".to_owned(),
        }))
    }
}

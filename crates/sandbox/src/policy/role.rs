use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use whodunit_case::{Decision, Ruling};

use super::effect::{Effect, Kind};

/// Who makes a call: a role and all its parents, written `investigator/coder`.
/// It may do only what every one of them may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Role(String);

impl Role {
    pub fn new(chain: &str) -> Self {
        Self(chain.to_owned())
    }

    /// The person at the command line.
    pub fn user() -> Self {
        Self::new("user")
    }

    pub fn child(&self, name: &str) -> Self {
        Self(format!("{}/{name}", self.0))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split('/')
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Having a right means that the usual rules apply, so `delete` still asks a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Right {
    Read,
    Run,
    Write,
    Delete,
    Install,
    Configure,
    Outward,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleRules {
    pub rights: Vec<Right>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub protected: Vec<String>,
}

pub(super) fn built_in() -> BTreeMap<String, RoleRules> {
    use Right::{Configure, Delete, Install, Outward, Read, Run, Write};
    let everything: &[Right] = &[Read, Run, Write, Delete, Install, Configure, Outward];
    let roles: [(&str, &[Right]); 5] = [
        ("user", everything),
        ("agent", everything),
        ("coder", &[Read, Run, Write, Delete, Install, Configure]),
        ("investigator", &[Read, Run]),
        ("reader", &[Read]),
    ];
    let rules = |rights: &[Right]| RoleRules { rights: rights.to_vec(), ..RoleRules::default() };
    roles.into_iter().map(|(name, rights)| (name.to_owned(), rules(rights))).collect()
}

pub(super) fn refusal(name: &str, rights: &[Right], effect: &Effect) -> Option<Ruling> {
    let needed: &[Right] = match effect.kind {
        Kind::Read => &[Right::Read],
        Kind::Build => &[Right::Run],
        Kind::Write => &[Right::Write],
        // A command that nobody understands may do either.
        Kind::Unknown => &[Right::Run, Right::Write],
        Kind::Delete => &[Right::Delete],
        Kind::Install => &[Right::Install],
        Kind::Configure => &[Right::Configure],
        Kind::Deploy | Kind::Outward => &[Right::Outward],
        Kind::Credential | Kind::Outside | Kind::Protected | Kind::System => &[],
    };
    let missing = needed.iter().find(|right| !rights.contains(right))?;
    let missing = format!("{missing:?}").to_lowercase();
    let what = format!("{}, and the role `{name}` lacks the right `{missing}`", effect.what);
    Some(effect.ruling(Decision::Deny, &format!("role:{name}"), &what))
}

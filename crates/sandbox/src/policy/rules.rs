//! A team's own rules.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use whodunit_case::{Decision, Ruling};

use super::effect::{Effect, Kind};
use crate::{Error, Result};

/// Patterns over single commands, in which `*` stands for any text, and patterns over paths.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Answers the built-in rules' questions. It never lifts a denial.
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    /// Paths that may be read but never changed, written as in `.gitignore`.
    pub protected: Vec<String>,
}

pub(super) struct CompiledRules {
    rules: Rules,
    protected: Vec<GlobMatcher>,
}

impl CompiledRules {
    pub(super) fn new(rules: &Rules) -> Result<Self> {
        let compile = |pattern: &String| {
            let glob = GlobBuilder::new(&anchored(pattern))
                .literal_separator(true)
                .case_insensitive(true)
                .build();
            Ok(glob
                .map_err(|error| Error::Policy(format!("protected path: {error}")))?
                .compile_matcher())
        };
        Ok(Self {
            protected: rules.protected.iter().map(compile).collect::<Result<_>>()?,
            rules: rules.clone(),
        })
    }

    pub(super) fn restriction(&self, effect: &Effect) -> Option<Ruling> {
        let mut patterns = self.rules.protected.iter().zip(&self.protected);
        let touches = |(pattern, glob): &(&String, &GlobMatcher)| {
            // Changing a folder as a whole changes what is protected in it.
            let holds = |file: &Path| {
                Path::new(&anchored(pattern)).starts_with(file) && effect.kind == Kind::Delete
            };
            effect
                .files
                .iter()
                .any(|file| holds(file) || file.ancestors().any(|path| glob.is_match(path)))
        };
        if let Some((pattern, _)) = patterns.find(touches) {
            let what = format!("{}, which the team protects", effect.what);
            return Some(effect.ruling(Decision::Deny, &format!("protected:{pattern}"), &what));
        }
        by_pattern(&self.rules.deny, Decision::Deny, effect)
            .or_else(|| by_pattern(&self.rules.ask, Decision::Ask, effect))
    }

    pub(super) fn permission(&self, effect: &Effect) -> Option<Ruling> {
        by_pattern(&self.rules.allow, Decision::Allow, effect)
            .filter(|_| effect.kind.decision() == Decision::Ask)
    }
}

fn anchored(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/');
    match pattern.contains('/') {
        true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
        false => format!("**/{pattern}"),
    }
}

fn by_pattern(patterns: &[String], decision: Decision, effect: &Effect) -> Option<Ruling> {
    // `/usr/bin/git push` is still `git push` to a rule that forbids, but `./git` earns no permission.
    let program = effect.command.split(' ').next().unwrap_or_default();
    let bare = &effect.command
        [program.rfind('/').filter(|_| decision != Decision::Allow).map_or(0, |slash| slash + 1)..];
    let pattern =
        patterns.iter().find(|pattern| fits(pattern, &effect.command) || fits(pattern, bare))?;
    let what = format!("fits the team's rule to {decision} `{pattern}`");
    Some(effect.ruling(decision, &format!("{decision}:{pattern}"), &what))
}

/// A final ` *` also fits no argument at all.
fn fits(pattern: &str, command: &str) -> bool {
    wildcard(pattern, command)
        || pattern.strip_suffix(" *").is_some_and(|bare| wildcard(bare, command))
}

pub(super) fn wildcard(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces
        .try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
        .is_some_and(|rest| rest.ends_with(last))
}

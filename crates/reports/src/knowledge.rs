//! What a team knows about its own crashes, as data.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer, de};
use whodunit_case::{Frame, LogLine, Report};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Knowledge {
    /// Functions, modules and files that are the team's own code.
    pub own: Vec<Pattern>,
    /// Log tags and texts that say nothing.
    pub log_noise: Vec<Pattern>,
    pub never_at_fault: Vec<NeverAtFault>,
    pub misleading_label: Vec<MisleadingLabel>,
}

/// A frame that is on many stacks and causes none of them, such as a crash guard's hook.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NeverAtFault {
    pub frame: Pattern,
    pub reason: String,
}

/// A diagnosis that the platform prints and gets wrong.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MisleadingLabel {
    pub label: Pattern,
    /// Unset means on every system.
    pub os: Option<Pattern>,
    pub reason: String,
}

/// Text in which `*` stands for anything and every other character for itself.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    fn matches(&self, text: &str) -> bool {
        self.0.is_match(text.replace('\n', " "))
    }

    pub(crate) fn matches_frame(&self, frame: &Frame) -> bool {
        let names = [
            frame.function.as_deref(),
            frame.module.as_deref(),
            frame.module_name(),
            frame.file.as_deref(),
            frame.file_name(),
        ];
        names.into_iter().flatten().any(|name| self.matches(name))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Brackets are plain text in frames such as `-[Guard forward:]`.
        let text = String::deserialize(deserializer)?;
        let glob =
            text.split('*').map(globset::escape).collect::<Vec<_>>().join("*").replace("**", "*");
        let glob =
            GlobBuilder::new(&glob).backslash_escape(false).build().map_err(de::Error::custom)?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl Knowledge {
    pub fn extend(&mut self, other: Self) {
        self.own.extend(other.own);
        self.log_noise.extend(other.log_noise);
        self.never_at_fault.extend(other.never_at_fault);
        self.misleading_label.extend(other.misleading_label);
    }

    pub fn is_noise(&self, line: &LogLine) -> bool {
        self.log_noise.iter().any(|noise| {
            noise.matches(&line.text) || line.tag.as_deref().is_some_and(|tag| noise.matches(tag))
        })
    }

    pub(crate) fn excuses(&self, frame: &Frame) -> Option<&NeverAtFault> {
        self.never_at_fault.iter().find(|rule| rule.frame.matches_frame(frame))
    }

    pub(crate) fn distrusts(&self, label: &str, report: &Report) -> Option<&MisleadingLabel> {
        let on_this_os =
            |os: &Pattern| report.process.os.as_deref().is_some_and(|name| os.matches(name));
        self.misleading_label
            .iter()
            .find(|rule| rule.label.matches(label) && rule.os.as_ref().is_none_or(on_this_os))
    }
}

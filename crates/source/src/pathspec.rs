//! Git's pathspecs, from the top of the repository.

use gix::glob::wildmatch;
use gix::glob::wildmatch::Mode;

use crate::{Error, Result};

/// With no entries, or only exclusions, every other path is in.
#[derive(Clone, Debug, Default)]
pub struct Pathspec {
    included: Vec<Rule>,
    excluded: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    pattern: String,
    mode: Mode,
    is_literal: bool,
}

impl Pathspec {
    pub fn new(specs: &[String]) -> Result<Self> {
        let mut pathspec = Self::default();
        for spec in specs {
            let (magic, pattern) = split_magic(spec);
            let pattern =
                pattern.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>();
            let mut rule =
                Rule { pattern: pattern.join("/"), mode: Mode::empty(), is_literal: false };
            let mut list = &mut pathspec.included;
            for word in magic {
                match word {
                    "exclude" | "!" | "^" => list = &mut pathspec.excluded,
                    "glob" => rule.mode |= Mode::NO_MATCH_SLASH_LITERAL,
                    "icase" => rule.mode |= Mode::IGNORE_CASE,
                    "literal" => rule.is_literal = true,
                    "top" | "/" => {}
                    _ => {
                        return Err(Error::Invalid(format!(
                            "unknown magic `{word}` in the pathspec `{spec}`"
                        )));
                    }
                }
            }
            list.push(rule);
        }
        Ok(pathspec)
    }

    pub fn is_empty(&self) -> bool {
        self.included.is_empty() && self.excluded.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        let any = |rules: &[Rule]| rules.iter().any(|rule| rule.matches(path));
        (self.included.is_empty() || any(&self.included)) && !any(&self.excluded)
    }
}

fn split_magic(spec: &str) -> (Vec<&str>, &str) {
    let Some(rest) = spec.strip_prefix(':') else { return (Vec::new(), spec) };
    if let Some((words, pattern)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        return (words.split(',').collect(), pattern);
    }
    let pattern = rest.trim_start_matches(['!', '^', '/']);
    let signs = rest[..rest.len() - pattern.len()].matches(|_| true);
    (signs.collect(), pattern.strip_prefix(':').unwrap_or(pattern))
}

impl Rule {
    fn matches(&self, path: &str) -> bool {
        let is_under = path.split_at_checked(self.pattern.len()).is_some_and(|(head, rest)| {
            let ignores_case = self.mode.contains(Mode::IGNORE_CASE);
            (head == self.pattern || ignores_case && head.eq_ignore_ascii_case(&self.pattern))
                && (head.is_empty() || rest.is_empty() || rest.starts_with('/'))
        });
        is_under
            || !self.is_literal && wildmatch(self.pattern.as_str().into(), path.into(), self.mode)
    }
}

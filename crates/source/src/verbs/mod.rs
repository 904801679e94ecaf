//! `log`, `show` and `blame` as git has them, seen from a snapshot and within limits.

mod options;

use serde::{Deserialize, Serialize};

pub use self::options::GitOption;
use crate::text::as_text;
use crate::{Error, GitOutput, Limits, ObjectId, Result, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Log,
    Show,
    Blame,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arguments {
    /// Each of [`Verb::options`] by its long name, with its value.
    pub options: Vec<(String, Option<String>)>,
    /// Revisions and then paths, as git takes them before `--`.
    pub operands: Vec<String>,
    pub paths: Vec<String>,
    /// Refuse any revision that is not the snapshot's commit or an ancestor of it.
    pub ancestors_only: bool,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Show => "show",
            Self::Blame => "blame",
        }
    }

    /// `HEAD` means the snapshot's commit.
    pub fn run(
        self,
        snapshot: &Snapshot,
        arguments: &Arguments,
        limits: Limits,
    ) -> Result<GitOutput> {
        if let (Self::Show, Some((snapshot, path))) = (self, arguments.file(snapshot)?) {
            return show_file(&snapshot, &path, arguments.value("lines"), limits);
        }
        let (mut revisions, mut paths) = (Vec::new(), Vec::new());
        for operand in &arguments.operands {
            match arguments.range(snapshot, operand) {
                Ok(range) => revisions.push(range),
                Err(Error::UnknownRevision { .. })
                    if arguments.paths.is_empty() && snapshot.has_path(operand)? =>
                {
                    paths.push(operand)
                }
                Err(error) => return Err(error),
            }
        }
        paths.extend(&arguments.paths);
        let mut git = snapshot.repository().git(self.name()).limits(limits);
        if self == Self::Blame {
            // The repository's configuration could name any file of the machine.
            git = git.arg("--no-ignore-revs-file");
        }
        for (name, value) in &arguments.options {
            let is_given = |option: &GitOption| {
                option.long == name
                    && option.value.is_some()
                        == value.as_ref().is_some_and(|value| !value.is_empty())
            };
            let option = self.options().find(is_given).ok_or_else(|| {
                Error::Invalid(format!(
                    "{} has no option `{name}`, or its value is missing",
                    self.name()
                ))
            })?;
            git = git.arg(option.spelled(value.as_deref().filter(|_| option.value.is_some())));
        }
        match (self, &paths[..]) {
            (Self::Blame, [path]) if revisions.is_empty() && snapshot.is_working_tree() => {
                _ = snapshot.read(path.trim_start_matches("./"))?
            }
            (Self::Blame, [] | [_, _, ..]) => {
                return Err(Error::Invalid("blame takes one file".to_owned()));
            }
            _ if revisions.is_empty() => {
                revisions.push(arguments.commit(snapshot, "HEAD")?.to_string())
            }
            _ => {}
        }
        git.args(revisions).arg("--").args(paths).run()
    }
}

impl Arguments {
    fn value(&self, option: &str) -> Option<&str> {
        self.options.iter().find(|(name, _)| name == option)?.1.as_deref()
    }

    /// The one file that `REV:PATH` or a bare path asks for.
    fn file(&self, snapshot: &Snapshot) -> Result<Option<(Snapshot, String)>> {
        let [operand] = &self.operands[..] else { return Ok(None) };
        let tidy = |path: &str| path.trim_start_matches("./").trim_end_matches('/').to_owned();
        if snapshot.repository().commit(operand).is_ok() {
            return Ok(None);
        }
        if snapshot.has_path(operand)? {
            return Ok(Some((snapshot.clone(), tidy(operand))));
        }
        let Some((revision, path)) = operand.split_once(':') else { return Ok(None) };
        Ok(Some((snapshot.repository().snapshot_at(self.commit(snapshot, revision)?), tidy(path))))
    }

    /// `REV`, `^REV`, `REV..REV` or `REV...REV` in commit ids, which git cannot take for options.
    fn range(&self, snapshot: &Snapshot, range: &str) -> Result<String> {
        let id = |revision| self.commit(snapshot, revision);
        let ends = ["...", ".."].into_iter().find_map(|dots| Some((range.split_once(dots)?, dots)));
        Ok(match (ends, range.strip_prefix('^')) {
            (Some(((from, to), dots)), _) => format!("{}{dots}{}", id(from)?, id(to)?),
            (None, Some(excluded)) => format!("^{}", id(excluded)?),
            (None, None) => id(range)?.to_string(),
        })
    }

    /// The commit that a revision names when `HEAD` is the snapshot's.
    pub fn commit(&self, snapshot: &Snapshot, revision: &str) -> Result<ObjectId> {
        let repository = snapshot.repository();
        let from_head =
            revision.strip_prefix("HEAD").or(revision.strip_prefix('@')).unwrap_or(revision);
        let is_relative =
            from_head.is_empty() || from_head.starts_with(['~', '^']) && from_head != revision;
        let commit = match snapshot.commit() {
            Some(head) if is_relative => repository.commit(&format!("{head}{from_head}"))?,
            _ => repository.commit(if revision.is_empty() { "HEAD" } else { revision })?,
        };
        let is_ancestor =
            |head| commit == head || repository.gix().is_ancestor(commit, head).unwrap_or(false);
        if self.ancestors_only && !snapshot.commit().is_some_and(is_ancestor) {
            return Err(Error::Invalid(format!(
                "`{revision}` is not part of the history {snapshot}"
            )));
        }
        Ok(commit)
    }
}

/// A folder shows the names in it.
fn show_file(
    snapshot: &Snapshot,
    path: &str,
    lines: Option<&str>,
    limits: Limits,
) -> Result<GitOutput> {
    let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
    let inside = snapshot.files()?.iter().filter_map(|file| file.path.strip_prefix(&folder));
    let mut names: Vec<_> = inside.filter_map(|rest| rest.split_inclusive('/').next()).collect();
    names.dedup();
    let bytes = if names.is_empty() {
        snapshot.read(path)?
    } else {
        (names.join("\n") + "\n").into_bytes()
    };
    let text = as_text(&bytes).ok_or_else(|| Error::Invalid(format!("{path} is a binary file")))?;
    let all: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let mut stdout = match lines {
        Some(range) => all[line_range(range, all.len()).ok_or_else(|| {
            Error::Invalid(format!("`{range}` is not a range of the {} lines of {path}", all.len()))
        })?]
        .concat(),
        None => all.concat(),
    };
    let partial = stdout.len() > limits.bytes;
    stdout.truncate(limits.bytes);
    Ok(GitOutput { stdout, partial })
}

fn line_range(range: &str, lines: usize) -> Option<std::ops::Range<usize>> {
    let (first, last) = range.split_once(',').unwrap_or((range, ""));
    let start = first.parse::<usize>().ok()?.checked_sub(1)?;
    let end = match last.strip_prefix('+') {
        Some(count) => start.saturating_add(count.parse().ok()?),
        None if last.is_empty() => lines,
        None => last.parse().ok()?,
    };
    Some(start..end.min(lines)).filter(|range| !range.is_empty())
}

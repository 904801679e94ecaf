//! Git's read-only verbs, over one repository or several.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use whodunit_reports::terminal::without_control_codes;
use whodunit_source::{
    Arguments, Error as SourceError, FileMatches, Grep, Limits, Pathspec, Snapshot, Verb,
};

use super::Scope;
use crate::{Context, Result};

/// What every verb is given.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub scope: Scope,
    pub limits: Limits,
    /// Leaves secrets in, as git does. Only for the user's own terminal.
    pub verbatim: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    pub repo: String,
    /// The revision, where it was given as git takes it, after the pattern.
    pub rev: Option<String>,
    pub files: Vec<FileMatches>,
    /// Why there may be more.
    pub partial: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Printed {
    pub repo: String,
    pub text: String,
    pub partial: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    pub repo: String,
    pub paths: Vec<String>,
    pub partial: Vec<String>,
}

/// Each of `operands` is a revision to search, or else a pathspec.
pub fn grep(
    context: &Context,
    query: &Query,
    grep: &Grep,
    operands: &[String],
) -> Result<Vec<Found>> {
    let (targets, paths) = query.targets(context, operands, &grep.paths)?;
    let grep = Grep { paths, ..grep.clone() };
    let mut answers = Vec::new();
    for (snapshot, rev) in &targets {
        let mut matches = context.index().open(snapshot).grep(&grep, query.limits)?;
        for file in &mut matches.files {
            make_plain_name(&mut file.path);
            file.lines.iter_mut().for_each(|line| make_plain(&mut line.text));
        }
        matches.partial.iter_mut().for_each(make_plain);
        let repo = snapshot.repository().name().to_owned();
        answers.push(Found {
            repo,
            rev: rev.clone(),
            files: matches.files,
            partial: matches.partial,
        });
    }
    if answers.iter().all(|found| found.files.is_empty()) {
        require_paths(&targets, &grep.paths)?;
    }
    query.shown(context, answers)
}

pub fn list(
    context: &Context,
    query: &Query,
    operands: &[String],
    paths: &[String],
) -> Result<Vec<Listed>> {
    let (targets, paths) = query.targets(context, operands, paths)?;
    let pathspec = Pathspec::new(&paths)?;
    let mut answers = Vec::new();
    for (snapshot, _) in targets {
        let mut paths: Vec<_> =
            snapshot.paths()?.filter(|path| pathspec.matches(path)).map(str::to_owned).collect();
        paths.sort();
        let (all, mut bytes) = (paths.len(), 0);
        paths.retain_mut(|path| {
            make_plain_name(path);
            bytes += path.len() + 1;
            bytes <= query.limits.bytes
        });
        let partial = query.limit_note(paths.len() < all);
        answers.push(Listed { repo: snapshot.repository().name().to_owned(), paths, partial });
    }
    query.shown(context, answers)
}

/// Of several repositories, those answer that have what is asked for.
pub fn git(
    context: &Context,
    query: &Query,
    verb: Verb,
    arguments: &Arguments,
) -> Result<Vec<Printed>> {
    let arguments = Arguments { ancestors_only: query.scope.rev.is_some(), ..arguments.clone() };
    let (mut answers, mut absent) = (Vec::new(), None);
    for snapshot in query.scope.snapshots(context)? {
        match verb.run(&snapshot, &arguments, query.limits) {
            Ok(output) => {
                let mut text = String::from_utf8_lossy(&output.stdout).into_owned();
                make_plain(&mut text);
                let repo = snapshot.repository().name().to_owned();
                answers.push(Printed { repo, text, partial: query.limit_note(output.partial) });
            }
            Err(error @ (SourceError::UnknownRevision { .. } | SourceError::NoSuchFile { .. })) => {
                absent = absent.or(Some(error))
            }
            Err(error) => return Err(error.into()),
        }
    }
    match absent {
        Some(error) if answers.is_empty() => Err(error.into()),
        _ => query.shown(context, answers),
    }
}

/// A snapshot, with the operand that named it.
type Target = (Snapshot, Option<String>);

impl Query {
    /// What to look at, and the pathspecs.
    fn targets(
        &self,
        context: &Context,
        operands: &[String],
        paths: &[String],
    ) -> Result<(Vec<Target>, Vec<String>)> {
        let snapshots = self.scope.snapshots(context)?;
        let resolver =
            Arguments { ancestors_only: self.scope.rev.is_some(), ..Arguments::default() };
        let (mut targets, mut specs) = (Vec::new(), paths.to_vec());
        for operand in operands {
            let is_anywhere = |snapshot: &Snapshot| snapshot.has_path(operand).unwrap_or(false);
            for snapshot in &snapshots {
                match resolver.commit(snapshot, operand) {
                    Ok(commit) => targets
                        .push((snapshot.repository().snapshot_at(commit), Some(operand.clone()))),
                    Err(_) if paths.is_empty() && snapshots.iter().any(is_anywhere) => {
                        specs.push(operand.clone())
                    }
                    Err(error) => return Err(error.into()),
                }
            }
        }
        if targets.is_empty() {
            targets.extend(snapshots.into_iter().map(|snapshot| (snapshot, None)));
        }
        Ok((targets, specs))
    }

    pub(crate) fn limit_note(&self, is_reached: bool) -> Vec<String> {
        let Limits { time, bytes } = self.limits;
        is_reached
            .then(|| format!("stopped at the limit of {bytes} bytes or {time:?}"))
            .into_iter()
            .collect()
    }

    fn shown<T: Serialize + DeserializeOwned>(&self, context: &Context, answer: T) -> Result<T> {
        if self.verbatim { Ok(answer) } else { context.redacted(&answer) }
    }
}

/// A mistyped path must not pass for "no match".
fn require_paths(targets: &[Target], specs: &[String]) -> Result<()> {
    for spec in specs {
        if !targets.iter().any(|(snapshot, _)| snapshot.has_path(spec).unwrap_or(true)) {
            return Err(SourceError::Invalid(format!(
                "no file matches `{spec}`; paths start at the top of the repository"
            ))
            .into());
        }
    }
    Ok(())
}

fn make_plain(text: &mut String) {
    if let Cow::Owned(plain) = without_control_codes(text) {
        *text = plain;
    }
}

/// A line break in a file's name could forge a line of the answer.
fn make_plain_name(path: &mut String) {
    make_plain(path);
    if path.contains('\n') {
        *path = path.replace('\n', "\\n");
    }
}

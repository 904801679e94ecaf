//! Searches the lines of a snapshot, reading only what the index cannot rule out.

mod matcher;
mod pattern;
mod scan;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::matcher::LineMatcher;
pub use self::pattern::Syntax;
use self::scan::Scanner;
use crate::index::{Candidate, Query};
use crate::{Error, Indexed, Limits, Pathspec, Result};

/// These take less time to scan than threads do to start.
const FEW_FILES: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grep {
    /// A line matches when any of them does.
    pub patterns: Vec<String>,
    pub syntax: Syntax,
    pub ignore_case: bool,
    pub whole_words: bool,
    pub invert: bool,
    /// Search binary files too.
    pub binary: bool,
    /// Pathspecs.
    pub paths: Vec<String>,
    pub lines_before: usize,
    pub lines_after: usize,
    /// The most matching lines in one file.
    pub max_count: Option<u64>,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wanted {
    #[default]
    Lines,
    /// Only the matching parts of lines.
    Parts,
    Counts,
    Files,
    FilesWithoutMatch,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Matches {
    /// In order of path.
    pub files: Vec<FileMatches>,
    /// Why the answer may lack matches. Empty when it is complete.
    pub partial: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileMatches {
    pub path: String,
    /// Matching lines.
    pub count: u64,
    pub lines: Vec<Line>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub number: u64,
    /// Without its line ending.
    pub text: String,
    /// Whether it only stands near a match.
    pub is_context: bool,
}

impl Grep {
    /// Lines that hold exactly this text.
    pub fn literal(text: &str) -> Self {
        Self { patterns: vec![text.to_owned()], syntax: Syntax::Fixed, ..Self::default() }
    }
}

impl Indexed {
    pub fn grep(&self, grep: &Grep, limits: Limits) -> Result<Matches> {
        let (matcher, query) = pattern::compile(grep)?;
        let needs_every_file = grep.invert || grep.wanted == Wanted::FilesWithoutMatch;
        let query = if needs_every_file { Query::EVERYTHING } else { query };
        let pathspec = Pathspec::new(&grep.paths)?;
        self.read(|overlay| {
            let mut candidates = Vec::new();
            for candidate in overlay.candidates(&query, grep.binary)? {
                if pathspec.is_empty() || pathspec.matches(candidate.path()?) {
                    candidates.push(candidate);
                }
            }
            self.search(&candidates, grep, &matcher, limits)
        })
    }

    /// The paths of the files that hold any of these identifiers as a whole word.
    pub fn files_with_words(&self, words: &[&str]) -> Result<Vec<String>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let patterns = words.iter().map(|&word| word.to_owned()).collect();
        let grep = Grep { patterns, whole_words: true, wanted: Wanted::Files, ..Grep::literal("") };
        Ok(self.grep(&grep, Limits::default())?.files.into_iter().map(|file| file.path).collect())
    }

    fn search(
        &self,
        candidates: &[Candidate],
        grep: &Grep,
        matcher: &LineMatcher,
        limits: Limits,
    ) -> Result<Matches> {
        let started = Instant::now();
        let (next, bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let has_room = || bytes.load(Ordering::Relaxed) <= limits.bytes;
        // Threads take files in order, so what is found before a limit is the start of the answer.
        let work = |_| {
            let mut scanner =
                Scanner::new(self.snapshot().repository(), grep, matcher, limits.bytes);
            let mut found = Vec::new();
            while has_room() && started.elapsed() < limits.time {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let Some(candidate) = candidates.get(number) else { break };
                if let Some(result) = scanner.scan(candidate).transpose() {
                    bytes
                        .fetch_add(result.as_ref().map_or(0, FileMatches::size), Ordering::Relaxed);
                    found.push((number, result));
                }
            }
            found
        };
        let mut found = if candidates.len() <= FEW_FILES {
            work(0)
        } else {
            (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(work).collect()
        };
        found.sort_unstable_by_key(|&(number, _)| number);

        let (mut matches, mut unread) = (Matches::default(), Vec::new());
        for (number, result) in found {
            match result {
                Ok(file) => matches.files.push(file),
                Err(damage @ Error::DamagedIndex(_)) => return Err(damage),
                Err(error) => unread.push((number, error)),
            }
        }
        if let Some((first, error)) = unread.first() {
            let path = candidates[*first].path()?;
            matches.partial.push(match unread.len() {
                1 => format!("{path} was not searched: {error}"),
                count => format!("{count} files were not searched, such as {path}: {error}"),
            });
        }
        if !has_room() {
            matches.keep_within(limits.bytes);
            matches.partial.push(format!("stopped at the limit of {} bytes", limits.bytes));
        } else if next.into_inner() < candidates.len() {
            matches.partial.push(format!("stopped at the limit of {:?}", limits.time));
        }
        Ok(matches)
    }
}

impl Matches {
    fn keep_within(&mut self, limit: usize) {
        let mut bytes = 0;
        self.files.retain_mut(|file| {
            let had_lines = !file.lines.is_empty();
            bytes += file.path.len();
            let fits = bytes <= limit;
            file.lines.retain(|line| {
                bytes += line.size();
                bytes <= limit
            });
            fits && had_lines != file.lines.is_empty()
        });
    }
}

impl FileMatches {
    fn size(&self) -> usize {
        self.path.len() + self.lines.iter().map(Line::size).sum::<usize>()
    }
}

impl Line {
    /// Even an empty line costs its number and its memory.
    fn size(&self) -> usize {
        self.text.len() + size_of::<Self>()
    }
}

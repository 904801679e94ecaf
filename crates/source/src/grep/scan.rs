//! Finds the matching lines of one file.

use std::cell::OnceCell;
use std::io;

use grep_matcher::Matcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::matcher::LineMatcher;
use super::{FileMatches, Grep, Line, Wanted};
use crate::index::Candidate;
use crate::text::as_text;
use crate::{Error, Objects, Repository, Result};

/// What one thread keeps from file to file.
pub(super) struct Scanner<'a> {
    repository: &'a Repository,
    objects: OnceCell<Objects>,
    grep: &'a Grep,
    /// A copy, since a shared matcher lends its fast cache to one thread only.
    matcher: LineMatcher,
    searcher: Searcher,
    max_bytes: usize,
}

struct Collector<'a> {
    grep: &'a Grep,
    matcher: &'a LineMatcher,
    found: FileMatches,
    lines_before: u64,
    bytes: usize,
    max_bytes: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(
        repository: &'a Repository,
        grep: &'a Grep,
        matcher: &LineMatcher,
        max_bytes: usize,
    ) -> Self {
        let searcher = SearcherBuilder::new()
            .bom_sniffing(false)
            .invert_match(grep.invert)
            .before_context(grep.lines_before)
            .after_context(grep.lines_after)
            .max_matches(grep.max_count)
            .build();
        Self {
            repository,
            objects: OnceCell::new(),
            grep,
            matcher: matcher.clone(),
            searcher,
            max_bytes,
        }
    }

    /// `None` when the file is no part of the answer.
    pub(super) fn scan(&mut self, candidate: &Candidate) -> Result<Option<FileMatches>> {
        let Self { grep, max_bytes, .. } = *self;
        let found = FileMatches::default();
        let mut collector =
            Collector { grep, matcher: &self.matcher, found, lines_before: 0, bytes: 0, max_bytes };
        let mut search = |text: &[u8], lines_before: u32| {
            collector.lines_before = lines_before.into();
            let searched = self.searcher.search_slice(&self.matcher, text, &mut collector);
            searched
                .map(|()| collector.wants_more())
                .map_err(|error| Error::Unreadable(error.to_string()))
        };
        let spans_pieces =
            grep.lines_before > 0 || grep.lines_after > 0 || grep.max_count.is_some();
        match candidate {
            Candidate::Indexed(file) if spans_pieces => {
                let whole = file.whole()?;
                search(&whole.text, whole.lines_before)?;
            }
            Candidate::Indexed(file) => {
                for piece in file.pieces() {
                    let piece = piece?;
                    if !search(&piece.text, piece.lines_before)? {
                        break;
                    }
                }
            }
            Candidate::Direct(file) => {
                let bytes = file.read(self.objects.get_or_init(|| self.repository.objects()))?;
                let text = as_text(&bytes).or(grep.binary.then_some(bytes.as_slice().into()));
                let Some(text) = text else { return Ok(None) };
                search(&text, 0)?;
            }
        }
        if (collector.found.count == 0) != (grep.wanted == Wanted::FilesWithoutMatch) {
            return Ok(None);
        }
        Ok(Some(FileMatches { path: candidate.path()?.to_owned(), ..collector.found }))
    }
}

impl Collector<'_> {
    fn wants_more(&self) -> bool {
        match self.grep.wanted {
            Wanted::Files | Wanted::FilesWithoutMatch => self.found.count == 0,
            Wanted::Lines | Wanted::Parts | Wanted::Counts => self.bytes <= self.max_bytes,
        }
    }

    fn keep(&mut self, number: Option<u64>, text: &[u8], is_context: bool) {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let text = String::from_utf8_lossy(text.strip_suffix(b"\r").unwrap_or(text)).into_owned();
        let line =
            Line { number: self.lines_before + number.unwrap_or_default(), text, is_context };
        self.bytes += line.size();
        self.found.lines.push(line);
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.found.count += 1;
        match self.grep.wanted {
            Wanted::Lines => self.keep(line.line_number(), line.bytes(), false),
            Wanted::Parts => self.matcher.find_iter(line.bytes(), |part| {
                if !part.is_empty() {
                    self.keep(line.line_number(), &line.bytes()[part], false);
                }
                self.wants_more()
            })?,
            Wanted::Counts | Wanted::Files | Wanted::FilesWithoutMatch => {}
        }
        Ok(self.wants_more())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        if self.grep.wanted == Wanted::Lines {
            self.keep(line.line_number(), line.bytes(), true);
        }
        Ok(self.wants_more())
    }
}

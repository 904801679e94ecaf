//! What the tools' readers collect.

use std::hash::BuildHasher;
use std::ops::Range;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::types::{Counts, FailureKind, Location, Status, Test};

/// A larger table outgrows the processor's cache, and then takes longer than reading the log.
const TABLE_TESTS: usize = 20_000;

/// A failure before its text has been read for a message and a stack.
pub(super) struct Draft {
    pub(super) kind: FailureKind,
    pub(super) test: Option<String>,
    pub(super) title: String,
    /// Its lines in the log. Other readers leave them alone.
    pub(super) lines: Range<usize>,
    /// The part of the log that explains it.
    pub(super) body: Range<usize>,
    /// The explanation, where it is not a run of the log's lines.
    pub(super) text: Option<String>,
    /// The message, where the tool's reader can tell it better than a general rule.
    pub(super) message: Option<String>,
    pub(super) location: Option<Location>,
}

impl Draft {
    pub(super) fn new(kind: FailureKind, title: &str, lines: Range<usize>) -> Self {
        Self {
            kind,
            test: None,
            title: title.to_owned(),
            lines,
            body: 0..0,
            text: None,
            message: None,
            location: None,
        }
    }

    /// Gives it a block of the log whose first line is a heading. The first block given counts.
    pub(super) fn under_heading(&mut self, block: Range<usize>) -> &mut Self {
        if self.body.is_empty() {
            (self.body, self.lines) = (block.start + 1..block.end, block);
        }
        self
    }

    /// The same for a block that has no heading.
    pub(super) fn explained_by(&mut self, block: Range<usize>) -> &mut Self {
        if self.body.is_empty() && !block.is_empty() {
            (self.body, self.lines) = (block.clone(), block);
        }
        self
    }

    pub(super) fn titled(&mut self, title: &str) -> &mut Self {
        title.clone_into(&mut self.title);
        self
    }
}

#[derive(Default)]
pub(super) struct Findings {
    tests: IndexMap<String, Status, FxBuildHasher>,
    /// The passes that did not fit in `tests`, by hash. Repeats are dropped at the end.
    more_passed: Vec<(u64, String)>,
    /// By kind and by test or title, so that a failure which is printed twice counts once.
    drafts: IndexMap<(FailureKind, String), Draft, FxBuildHasher>,
    /// Lines that a reader has understood, beside those of failures.
    claimed: Vec<Range<usize>>,
    totals: Option<Counts>,
    has_ended: bool,
    /// Whether a run has begun since the last one ended.
    is_running: bool,
    pub(super) says_failed: bool,
    pub(super) says_empty: bool,
    pub(super) timed_out: bool,
}

impl Findings {
    pub(super) fn test(&mut self, id: impl Into<String>, status: Status) {
        let id = id.into();
        if status == Status::Passed
            && self.tests.len() >= TABLE_TESTS
            && !self.tests.contains_key(&id)
        {
            return self.more_passed.push((FxBuildHasher.hash_one(&id), id));
        }
        let known = self.tests.entry(id).or_insert(status);
        *known = status.max(*known);
    }

    /// Records a result that the log gives on the line `index`.
    pub(super) fn result(&mut self, id: impl Into<String>, status: Status, index: usize) {
        if status == Status::Failed {
            self.fail(&id.into(), index);
        } else {
            self.test(id, status);
            self.claim(index..index + 1);
        }
    }

    /// Records that the line `index` says a test failed.
    pub(super) fn fail(&mut self, id: &str, index: usize) -> &mut Draft {
        self.test(id, Status::Failed);
        let draft = self.draft(FailureKind::Test, id, index..index + 1);
        draft.test.get_or_insert_with(|| id.to_owned());
        draft
    }

    pub(super) fn build_error(&mut self, title: &str, lines: Range<usize>) -> &mut Draft {
        self.draft(FailureKind::Build, title, lines)
    }

    fn draft(&mut self, kind: FailureKind, title: &str, lines: Range<usize>) -> &mut Draft {
        self.claim(lines.clone());
        match self.drafts.entry((kind, title.to_owned())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Draft::new(kind, title, lines)),
        }
    }

    /// A failed test with a block of the log whose first line is a heading.
    pub(super) fn fail_under(&mut self, id: &str, block: Range<usize>) -> &mut Draft {
        self.claim(block.clone());
        self.fail(id, block.start).under_heading(block)
    }

    pub(super) fn claim(&mut self, lines: Range<usize>) {
        match self.claimed.last_mut() {
            Some(last) if (last.start..=last.end).contains(&lines.start) => {
                last.end = last.end.max(lines.end)
            }
            _ => self.claimed.push(lines),
        }
    }

    /// For each of a log's lines, whether a reader has understood it.
    pub(super) fn claims(&self, length: usize) -> Vec<bool> {
        let mut claims = vec![false; length];
        for lines in self.claimed.iter().chain(self.drafts.values().map(|draft| &draft.lines)) {
            claims[lines.start.min(length)..lines.end.min(length)].fill(true);
        }
        claims
    }

    pub(super) fn begin(&mut self) {
        self.is_running = true;
    }

    /// The line `index` ends a run, with the runner's totals if it gives any.
    pub(super) fn end(&mut self, index: usize, totals: Option<Counts>) {
        (self.has_ended, self.is_running) = (true, false);
        self.claim(index..index + 1);
        if let Some(totals) = totals {
            *self.totals.get_or_insert_default() += totals;
        }
    }

    /// The same for a runner that gives no totals, and may or may not have run anything.
    pub(super) fn end_package(&mut self, index: usize, is_empty: bool) {
        self.says_empty = is_empty && (self.says_empty || !self.has_ended);
        self.end(index, None);
    }

    /// Reads one tool's lines. A run that it leaves unfinished stays so, whatever other tools say.
    pub(super) fn of_one_tool(&mut self, read: impl FnOnce(&mut Self)) -> bool {
        let size = |this: &Self| {
            (this.tests.len(), this.drafts.len(), this.totals, this.has_ended, this.says_failed)
        };
        let (before, was_running) = (size(self), std::mem::take(&mut self.is_running));
        read(self);
        let has_found = size(self) != before || self.is_running;
        self.is_running |= was_running;
        has_found
    }

    /// Takes the tests of report files in place of the log's, which lacks those that passed.
    pub(super) fn adopt(&mut self, reports: Self) {
        if reports.counts().failed < self.counts().failed
            || reports.counts().total() < self.counts().total()
        {
            return;
        }
        self.drafts.retain(|(kind, _), _| *kind != FailureKind::Test);
        self.drafts.extend(
            reports.drafts.into_iter().map(|(key, draft)| (key, Draft { lines: 0..0, ..draft })),
        );
        (self.tests, self.more_passed, self.totals) =
            (reports.tests, reports.more_passed, reports.totals);
    }

    pub(super) fn is_complete(&self) -> bool {
        self.has_ended && !self.is_running
    }

    pub(super) fn has_totals(&self) -> bool {
        self.totals.is_some()
    }

    pub(super) fn has(&self, kind: FailureKind) -> bool {
        self.drafts.values().any(|draft| draft.kind == kind && !is_flaky(&self.tests, draft))
    }

    pub(super) fn failure_count(&self) -> usize {
        self.drafts.len()
    }

    pub(super) fn counts(&self) -> Counts {
        let mut named = Counts { passed: self.more_passed.len() as u64, ..Counts::default() };
        for status in self.tests.values() {
            *match status {
                Status::Passed | Status::Flaky => &mut named.passed,
                Status::Failed => &mut named.failed,
                Status::Skipped => &mut named.skipped,
            } += 1;
        }
        self.totals
            .filter(|totals| self.is_complete() || totals.total() > named.total())
            .unwrap_or(named)
    }

    pub(super) fn finish(mut self) -> (Vec<Test>, Vec<Draft>) {
        self.more_passed.sort_unstable();
        self.more_passed.dedup();
        let later = self.tests.as_slice().get_range(TABLE_TESTS..).unwrap_or_default();
        let later: FxHashSet<u64> = later.keys().map(|id| FxBuildHasher.hash_one(id)).collect();
        self.more_passed
            .retain(|(hash, id)| !(later.contains(hash) && self.tests.contains_key(id)));
        let more = self.more_passed.into_iter().map(|(_, id)| (id, Status::Passed));
        let drafts =
            self.drafts.into_values().filter(|draft| !is_flaky(&self.tests, draft)).collect();
        (
            self.tests.into_iter().chain(more).map(|(id, status)| Test { id, status }).collect(),
            drafts,
        )
    }
}

fn is_flaky(tests: &IndexMap<String, Status, FxBuildHasher>, draft: &Draft) -> bool {
    draft.test.as_ref().is_some_and(|id| tests.get(id) == Some(&Status::Flaky))
}

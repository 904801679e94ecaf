//! The digest in words. Every failure is named; the more there are, the less is said of each.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::detail::is_library;
use super::log::Log;
use super::types::{Counts, Digest, Failure, FailureKind, Outcome, Status};
use crate::shortened;

/// Messages and frames get a twelfth of the log's size, within these bounds.
const DETAIL_BYTES: (usize, usize) = (1200, 16_000);
const NAMED_FAILURES: usize = 1000;
const FRAMES: usize = 3;
const TAIL_LINES: usize = 40;
const LINE_BYTES: usize = 300;

pub(super) fn write(digest: &mut Digest, log: &Log<'_>) {
    let mut text = headline(digest);
    let budget = (log.text.len() / 12).clamp(DETAIL_BYTES.0, DETAIL_BYTES.1);
    let shown = &digest.failures[..digest.failures.len().min(NAMED_FAILURES)];
    let mut first_with: FxHashMap<&str, usize> = FxHashMap::default();
    let mut left = budget;
    for (index, failure) in shown.iter().enumerate() {
        write_title(&mut text, failure);
        let before = text.len();
        let earlier = *first_with.entry(&failure.message).or_insert(index);
        if earlier < index && failure.message.len() > 60 {
            let _ = writeln!(
                text,
                "  as at line {}",
                shown[earlier].lines.map_or(0, |(first, _)| first)
            );
        } else {
            // The first failures get more than an even share: later ones often follow from them.
            let share = left / (shown.len() - index).min(8);
            digest.omitted.shortened_messages +=
                usize::from(!write_detail(&mut text, failure, share));
        }
        left = left.saturating_sub(text.len() - before);
    }
    for test in digest.tests.iter().filter(|test| test.status == Status::Flaky).take(NAMED_FAILURES)
    {
        let _ = writeln!(text, "FLAKY {}", test.id);
    }
    let is_understood = digest.failures.iter().any(|failure| failure.kind != FailureKind::Other);
    let is_plain_result =
        !digest.tools.is_empty() && matches!(digest.outcome, Outcome::Passed | Outcome::NoTests);
    let is_whole = !is_understood && !is_plain_result && write_tail(&mut text, log, budget);

    digest.omitted.failures = digest.failures.len() - shown.len();
    digest.omitted.unnamed_tests = digest.counts.total().saturating_sub(digest.tests.len() as u64);
    if !is_whole {
        write_omitted(&mut text, digest);
    }
    digest.text = text;
}

fn headline(digest: &Digest) -> String {
    let Counts { passed, failed, skipped } = digest.counts;
    let counts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, word)| format!("{count} {word}")).collect();
    let parts = [digest.outcome.to_string(), digest.tools.join(", "), counts.join(", ")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ") + "\n"
}

fn write_title(text: &mut String, failure: &Failure) {
    let mark = if failure.kind == FailureKind::Test { "FAILED " } else { "" };
    let _ = write!(text, "{mark}{}", failure.title);
    if let Some(location) = &failure.location {
        let name = location.file.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_named = failure.kind != FailureKind::Test
            && failure.title.contains(name)
            && failure.title.contains(&location.line.to_string());
        if !is_named && !failure.message.contains(&format!("{name}:{}", location.line)) {
            let _ = write!(text, " at {}:{}", location.file, location.line);
        }
    }
    let _ = match failure.lines {
        Some((first, last)) if first < last => writeln!(text, " [lines {first}-{last}]"),
        Some((first, _)) => writeln!(text, " [line {first}]"),
        None => writeln!(text),
    };
}

/// Whether the whole message fitted.
fn write_detail(text: &mut String, failure: &Failure, share: usize) -> bool {
    let limit = text.len() + share;
    for (index, line) in
        failure.message.lines().enumerate().filter(|(_, line)| line.trim() != failure.title)
    {
        if text.len() + line.len() > limit {
            if index == 0 && share > 40 {
                let _ = writeln!(text, "  {}", shortened(line, share));
            }
            return false;
        }
        let _ = writeln!(text, "  {line}");
    }
    let own: Vec<_> =
        failure.stack.iter().filter(|frame| !is_library(frame)).take(FRAMES).collect();
    // The title has the place of a lone frame already.
    for frame in own.iter().filter(|_| own.len() > 1) {
        if text.len() < limit {
            let _ = writeln!(text, "    at {frame}");
        }
    }
    true
}

/// Where nothing was understood, the end of the output is the best guess. Whether that was all of it.
fn write_tail(text: &mut String, log: &Log<'_>, budget: usize) -> bool {
    let mut size = 0;
    let fits = |index: &usize| {
        size += log.line(*index).len().min(LINE_BYTES) + 1;
        size <= budget
    };
    let most = if log.text.len() <= budget { usize::MAX } else { TAIL_LINES };
    let first = (0..log.len()).rev().take(most).take_while(fits).last().unwrap_or(log.len());
    if first < log.len() {
        let _ = if first == 0 {
            writeln!(text, "Output:")
        } else {
            writeln!(text, "Output from line {}:", first + 1)
        };
    }
    for line in (first..log.len()).map(|index| log.line(index)) {
        let _ = match line.len() > LINE_BYTES && most == TAIL_LINES {
            true => writeln!(text, "{}", shortened(line, LINE_BYTES)),
            false => writeln!(text, "{line}"),
        };
    }
    first == 0 && most != TAIL_LINES
}

fn write_omitted(text: &mut String, digest: &Digest) {
    let omitted = &digest.omitted;
    let named =
        digest.failures.iter().filter(|failure| failure.kind != FailureKind::Other).count() as u64;
    let _ = write!(text, "Left out: the rest of {} lines", omitted.log_lines);
    let parts = [
        (omitted.failures as u64, "more failures"),
        (digest.counts.failed.saturating_sub(named), "failures that could not be named"),
        (omitted.shortened_messages as u64, "messages in part"),
        (omitted.error_lines as u64, "lines that look like errors"),
    ];
    for (count, what) in parts.into_iter().filter(|(count, _)| *count > 0) {
        let _ = write!(text, ", {count} {what}");
    }
    text.push_str(".\n");
}

//! The layouts of Android's logcat, which HarmonyOS's HiLog shares.

use super::prefixes::{Prefix, after_blank, timestamp};
use crate::scan::Scan;

fn is_level(word: &str) -> bool {
    matches!(word, "V" | "D" | "I" | "W" | "E" | "F" | "A")
}

fn next_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_at(text.bytes().take_while(|byte| *byte != b' ').count())
}

fn set<'a>(prefix: &mut Prefix<'a>, level: &'a str, tag: &'a str, pid: Option<u32>) {
    let tag = tag.trim_ascii();
    (prefix.level, prefix.tag, prefix.pid) = (Some(level), Some(tag), pid);
    prefix.written_by((pid, tag));
}

/// A tag may hold colons, but none that a blank follows.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    let mut colons = memchr::memchr_iter(b':', &text.as_bytes()[..text.len().min(128)]);
    colons.find_map(|at| Some((&text[..at], after_blank(&text[at + 1..])?)))
}

/// What follows the timestamp in `threadtime`, `time` and both of Android Studio's layouts.
pub(super) fn after_time<'a>(text: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    if let Some(rest) = brief(text, prefix) {
        return Some(rest);
    }
    let (first, rest) = next_word(text);
    if let Some((pid, thread)) = first.split_once('-').filter(|(pid, _)| pid.is_digits()) {
        return studio(pid.parse().ok(), thread.contains('/'), rest, prefix);
    }
    let (second, rest) = next_word(rest);
    if !second.is_digits() {
        return None;
    }
    let (third, rest) = next_word(rest);
    // Bug reports put the user before the pid.
    let (pid, (level, rest)) =
        if third.is_digits() { (second, next_word(rest)) } else { (first, (third, rest)) };
    let (tag, text) = split_tag(rest).filter(|_| is_level(level) && pid.is_digits())?;
    set(prefix, level, tag, pid.parse().ok());
    Some(text)
}

/// `pid-tid/package E/Tag: text`, or the newer columns `pid-tid Tag package E  text`.
fn studio<'a>(
    pid: Option<u32>,
    is_old: bool,
    text: &'a str,
    prefix: &mut Prefix<'a>,
) -> Option<&'a str> {
    if is_old {
        let (level, tagged) =
            text.trim_ascii_start().split_once('/').filter(|(level, _)| is_level(level))?;
        let (tag, text) = split_tag(tagged)?;
        set(prefix, level, tag, pid);
        return Some(text);
    }
    let (tag, mut rest) = next_word(text);
    for _ in 0..3 {
        let (word, after) = next_word(rest);
        if is_level(word) {
            set(prefix, word, tag, pid);
            return Some(after.strip_prefix("  ").unwrap_or(after));
        }
        rest = after;
    }
    None
}

/// `E/Tag( 123): text`, or the same without a pid.
pub(super) fn brief<'a>(line: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let level = line.get(..1).filter(|level| is_level(level))?;
    let (tag, text) = split_tag(line[1..].strip_prefix('/')?)?;
    let (tag, pid) =
        tag.split_last_group().map_or((tag, None), |(tag, pid)| (tag, pid.leading_number()));
    set(prefix, level, tag, pid);
    Some(text)
}

/// The line above each entry of the `long` layout: `[ time pid: tid E/Tag ]`.
pub(super) fn long_header(line: &str) -> Option<Prefix<'_>> {
    let (time, rest) = timestamp(line.strip_prefix('[')?.strip_suffix(']')?.trim_ascii())?;
    let (head, tag) = rest.split_once('/')?;
    let (ids, level) = head.rsplit_once(' ').filter(|(_, level)| is_level(level))?;
    let pid = ids.rsplit(':').nth(1)?.trim().parse().ok()?;
    let mut prefix = Prefix { length: line.len(), time: Some(time), ..Prefix::default() };
    set(&mut prefix, level, tag, Some(pid));
    Some(prefix)
}

/// Whether a report quotes its process's log from here on.
pub(super) fn opens_quoted_log(line: &str) -> bool {
    line.starts_with_any(&["--------- tail end of log", "--------- log "])
        || matches!(line, "HiLog:" | "logcat:")
}

//! Prefixes of no known layout. Where a trace's telltale text stands in the middle of a line and
//! the next line starts alike, what comes before it is a prefix, and the lines around lose it too.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Line, drop_front};
use crate::parallel::each_line;
use crate::scan::Scan;

const TELLTALES: &[&str] = &[
    " at ",
    "\tat ",
    " #0 ",
    " #00 ",
    " File \"",
    " Traceback (most",
    " goroutine ",
    " stack backtrace:",
    " thread '",
    "\tfrom ",
    " WARNING: ",
    " Stack trace:",
    " ==",
    " *** *** ***",
];

const LONGEST_PREFIX: usize = 200;
/// Other writers' lines that may come between two lines of the run.
const LONGEST_GAP: usize = 8;

pub(super) fn remove_prefixes(lines: &mut [Line]) {
    static FINDER: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(TELLTALES).expect("the patterns are few and short"));
    let candidates = each_line(lines.len(), |index| {
        let text = &lines[index].text;
        let head = &text[..text.floor_char_boundary(LONGEST_PREFIX)];
        FINDER
            .find_iter(head)
            .find_map(|found| as_prefix(text.split_at(found.start() + 1)))
            .map(str::len)
    });
    let (mut index, mut floor) = (0, 0);
    while index + 1 < lines.len() {
        let pattern = candidates[index].and_then(|length| lines[index].text.get(..length));
        let next_lines = &lines[index + 1..lines.len().min(index + 3)];
        let Some(pattern) = pattern.filter(|pattern| {
            next_lines.iter().any(|line| prefix_length(&line.text, pattern).is_some())
        }) else {
            index += 1;
            continue;
        };
        let pattern = pattern.to_owned();
        strip_run(lines[floor..index].iter_mut().rev(), &pattern);
        index += strip_run(lines[index..].iter_mut(), &pattern).max(1);
        floor = index;
    }
}

/// `head` without its trailing blanks, if it ends as a prefix does and is no part of a frame.
fn as_prefix<'a>((head, rest): (&'a str, &str)) -> Option<&'a str> {
    let prefix = head.trim_ascii_end();
    // A table pasted from a page leaves its bars; in a Python traceback they draw a group.
    if prefix.trim_ascii_start() == "|" && !rest.starts_with_any(&["File", "Traceback"]) {
        return Some(prefix);
    }
    let is_set_apart = prefix.ends_with([':', ']', '|', '>', '-'])
        || head.len() - prefix.len() > 2 && prefix.len() > 3
        || head.ends_with('\t');
    let own = prefix.trim_ascii_start();
    let is_frame =
        own.starts_with_any(&["#", "==", "native:", "kernel:", "at ", "|", "+", "frame #"]);
    (is_set_apart && !is_frame && own.contains(char::is_alphanumeric)).then_some(prefix)
}

/// Returns how many lines the run spans.
fn strip_run<'a, 'b: 'a>(lines: impl Iterator<Item = &'a mut Line<'b>>, pattern: &str) -> usize {
    let mut spanned = 0;
    for (index, line) in lines.enumerate() {
        if index > spanned + LONGEST_GAP {
            break;
        }
        if let Some(length) = prefix_length(&line.text, pattern) {
            drop_front(&mut line.text, length);
            spanned = index + 1;
        }
    }
    spanned
}

/// How much of `line` fits `pattern`, where numbers and runs of blanks may differ.
fn prefix_length(line: &str, pattern: &str) -> Option<usize> {
    let (bytes, pattern) = (line.as_bytes(), pattern.as_bytes());
    let (mut at, mut wanted) = (0, 0);
    while let Some(&byte) = pattern.get(wanted) {
        let same_class =
            |other: &&u8| if byte == b' ' { **other == b' ' } else { other.is_ascii_digit() };
        if byte == b' ' || byte.is_ascii_digit() {
            let length = bytes[at..].iter().take_while(same_class).count();
            at += (length > 0).then_some(length)?;
            wanted += pattern[wanted..].iter().take_while(same_class).count();
        } else if bytes.get(at) == Some(&byte) {
            (at, wanted) = (at + 1, wanted + 1);
        } else {
            return None;
        }
    }
    super::prefixes::after_blank(&line[at..]).map(|rest| line.len() - rest.len())
}

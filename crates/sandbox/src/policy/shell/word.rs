//! A shell word, and what the shell makes of its braces and wildcards.

use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

const SPECIAL: &[char] = &['\\', '*', '?', '[', ']', '{', '}', ',', '~'];
const MAX_WORDS: usize = 256;
const MAX_ENTRIES: usize = 200_000;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::policy) enum Word {
    Known(String),
    /// Some file below a folder that was judged already, as `find` hands it on.
    Found,
    /// Only known once the line runs. This is how it was written.
    Unknown(String),
}

impl Word {
    pub(in crate::policy) fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            _ => None,
        }
    }

    pub(in crate::policy) fn text(&self) -> &str {
        match self {
            Self::Known(text) | Self::Unknown(text) => text,
            Self::Found => "{}",
        }
    }
}

/// Text that was in quotes, as a pattern in which nothing is special.
pub(super) fn quoted(text: &str) -> String {
    text.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

pub(super) fn unquoted(pattern: &str) -> String {
    let mut characters = pattern.chars();
    std::iter::from_fn(|| {
        characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) })
    })
    .collect()
}

/// The characters that no backslash protects, with their offsets.
fn active(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    pattern.char_indices().filter(move |(_, c)| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && *c == '\\';
        !was_escaped && !is_escaped
    })
}

/// `a{b,c}` as `ab` and `ac`. None if there would be too many, or for a range.
pub(super) fn expand_braces(pattern: &str) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(pattern) = pending.pop() {
        let mut open: Vec<Vec<usize>> = Vec::new();
        let mut list = None;
        for (offset, c) in active(&pattern) {
            match (c, open.last_mut()) {
                ('{', _) => open.push(vec![offset]),
                (',', Some(marks)) => marks.push(offset),
                ('}', Some(marks)) if marks.len() > 1 => {
                    list = Some([&**marks, &[offset]].concat());
                    break;
                }
                ('}', Some(marks)) if pattern[marks[0]..offset].contains("..") => return None,
                ('}', _) => drop(open.pop()),
                _ => {}
            }
        }
        match list {
            None => done.push(pattern),
            Some(marks) => {
                let (before, after) =
                    (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                pending.extend(
                    marks
                        .windows(2)
                        .rev()
                        .map(|it| [before, &pattern[it[0] + 1..it[1]], after].concat()),
                );
            }
        }
        if done.len() + pending.len() > MAX_WORDS {
            return None;
        }
    }
    Some(done)
}

fn has_wildcard(pattern: &str) -> bool {
    active(pattern).any(|(_, c)| matches!(c, '*' | '?' | '['))
}

/// The paths that a pattern fits now, or itself if none does. None if there are too many to look at.
pub(in crate::policy) fn expand_pattern(pattern: &str, folder: &Path) -> Option<Vec<PathBuf>> {
    let literal = || Some(vec![PathBuf::from(unquoted(pattern))]);
    if !has_wildcard(pattern) {
        return literal();
    }
    let mut found = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
    let mut seen = 0;
    for name in pattern.split('/').filter(|name| !name.is_empty()) {
        if !has_wildcard(name) {
            found.iter_mut().for_each(|path| path.push(unquoted(name)));
            continue;
        }
        if name.contains("[:") {
            return None;
        }
        let glob = name.replace(['{', '}'], "?").replace("\\?", "?");
        let Ok(glob) = GlobBuilder::new(&glob).backslash_escape(true).build() else {
            return literal();
        };
        let glob = glob.compile_matcher();
        let may_be_hidden = unquoted(name).starts_with('.');
        let mut next = Vec::new();
        for parent in &found {
            // Older shells let `.*` fit the parent folder.
            let entries = fs::read_dir(folder.join(parent)).into_iter().flatten().flatten();
            for entry in entries.map(|entry| entry.file_name()).chain(["..".into()]) {
                seen += 1;
                if (may_be_hidden || !entry.as_encoded_bytes().starts_with(b"."))
                    && glob.is_match(&entry)
                {
                    next.push(parent.join(entry));
                }
            }
            if seen > MAX_ENTRIES {
                return None;
            }
        }
        found = next;
    }
    found.sort();
    if found.is_empty() { literal() } else { Some(found) }
}

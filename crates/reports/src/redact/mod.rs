//! Replaces secrets and personal data with typed placeholders, and drops terminal control codes.
//!
//! A placeholder such as `<email:3fa9c1>` comes from a keyed hash: equal values stay equal, and
//! nobody without the key can test a guess. The detectors are plain scans, not regular
//! expressions, because they run in every process and compiling patterns would cost more than
//! matching them.

mod assignments;
mod credentials;
mod personal;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use whodunit_case::Hidden;

use crate::terminal::without_control_codes;

/// A stretch of text to hide, and the word for it.
struct Secret {
    kind: &'static str,
    range: Range<usize>,
}

/// Where two overlap, the one that starts first wins, then the longer, then the earlier here.
const DETECTORS: &[fn(&str, &mut Vec<Secret>)] = &[
    credentials::private_keys,
    credentials::url_passwords,
    credentials::known_tokens,
    assignments::named_secrets,
    personal::emails,
    personal::numbers,
];

/// No detector matches anything shorter.
const SHORTEST_TEXT: usize = 6;

pub struct Redactor {
    key: [u8; 32],
    /// By the value that was hidden.
    seen: BTreeMap<String, Hidden>,
}

impl Redactor {
    pub fn new(key: [u8; 32]) -> Self {
        Self { key, seen: BTreeMap::new() }
    }

    /// Text that is safe to show, log or send.
    pub fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let text = without_control_codes(text);
        let mut secrets = Vec::new();
        if text.len() >= SHORTEST_TEXT {
            DETECTORS.iter().for_each(|detect| detect(&text, &mut secrets));
        }
        if secrets.is_empty() {
            return text;
        }
        secrets.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.range.end)));
        let (mut safe, mut done) = (String::new(), 0);
        for Secret { kind, range } in secrets {
            if range.start >= done {
                safe.push_str(&text[done..range.start]);
                safe.push_str(&self.hide(kind, &text[range.clone()]));
            }
            done = done.max(range.end);
        }
        safe.push_str(&text[done..]);
        Cow::Owned(safe)
    }

    /// Redacts every string in `value`, so that a field added later is covered too. A secret that
    /// is recognised in one place is also hidden where it stands bare.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> serde_json::Result<T> {
        let mut tree = serde_json::to_value(value)?;
        self.redact_tree(&mut tree);
        self.hide_repeats(&mut tree);
        serde_json::from_value(tree)
    }

    /// What has been hidden so far.
    pub fn hidden(&self) -> Vec<Hidden> {
        let mut hidden: Vec<_> = self.seen.values().cloned().collect();
        hidden.sort_by(|a, b| a.placeholder.cmp(&b.placeholder));
        hidden
    }

    fn hide(&mut self, kind: &str, value: &str) -> String {
        let hidden = self.seen.entry(value.to_owned()).or_insert_with(|| {
            let hash = blake3::keyed_hash(&self.key, value.as_bytes()).to_hex();
            Hidden { kind: kind.to_owned(), placeholder: format!("<{kind}:{}>", &hash[..6]) }
        });
        hidden.placeholder.clone()
    }

    fn redact_tree(&mut self, tree: &mut Value) {
        match tree {
            Value::String(text) => {
                if let Cow::Owned(safe) = self.text(text) {
                    *text = safe;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_tree(item)),
            Value::Object(fields) => {
                // A variable's name says what its value is.
                let kind =
                    fields.get("name").and_then(Value::as_str).and_then(assignments::kind_of_name);
                if let (Some(kind), Some(Value::String(value))) = (kind, fields.get_mut("value"))
                    && let Some(range) = assignments::secret_part(value)
                {
                    let placeholder = self.hide(kind, &value[range.clone()]);
                    value.replace_range(range, &placeholder);
                }
                fields.values_mut().for_each(|field| self.redact_tree(field));
            }
            _ => {}
        }
    }

    fn hide_repeats(&self, tree: &mut Value) {
        // A password such as `postgres` is also an ordinary word, and must stay one elsewhere.
        let distinctive = |value: &str| {
            value.len() >= 7
                && value.bytes().any(|byte| byte.is_ascii_digit())
                && !value.bytes().all(|byte| byte.is_ascii_digit())
        };
        let (values, placeholders): (Vec<_>, Vec<_>) = self
            .seen
            .iter()
            .filter(|(value, _)| distinctive(value))
            .map(|(value, hidden)| (value, &hidden.placeholder))
            .unzip();
        if values.is_empty() {
            return;
        }
        let Ok(finder) =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values)
        else {
            return;
        };
        let mut pending = vec![tree];
        while let Some(node) = pending.pop() {
            match node {
                Value::String(text) if finder.is_match(text.as_str()) => {
                    *text = finder.replace_all(text, &placeholders);
                }
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
    }
}

/// The end of the run of bytes that `accept` takes, from `start`.
fn run_end(text: &str, start: usize, accept: impl Fn(u8) -> bool) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|&&byte| accept(byte)).count()
}

/// The start of the run of bytes that `accept` takes, back from `end`.
fn run_start(text: &str, end: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - text.as_bytes()[..end].iter().rev().take_while(|&&byte| accept(byte)).count()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_placeholder(value: &str) -> bool {
    let inner = value.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    inner.and_then(|(inner, _)| inner.split_once(':')).is_some_and(|(_, hash)| hash.len() == 6)
}

//! Secrets that show by the name they are given: `password=…`, `"api_key": "…"`, `Cookie: …`.

use std::ops::Range;

use super::{Secret, is_placeholder, is_word, run_end, run_start};

/// How a name ends, in lower case and without separators, and what its value is then.
const SECRET_NAMES: &[(&str, &str)] = &[
    ("password", "password"),
    ("passwd", "password"),
    ("passphrase", "password"),
    ("pwd", "password"),
    ("secret", "secret"),
    ("secretkey", "secret"),
    ("secretkeybase", "secret"),
    ("credential", "secret"),
    ("credentials", "secret"),
    ("token", "token"),
    ("authorization", "token"),
    ("apikey", "key"),
    ("accesskey", "key"),
    ("accesskeyid", "key"),
    ("privatekey", "key"),
    ("accountkey", "key"),
    ("appkey", "key"),
    ("authkey", "key"),
    ("signingkey", "key"),
    ("encryptionkey", "key"),
    ("masterkey", "key"),
    ("licensekey", "key"),
    ("cookie", "cookie"),
    ("cookies", "cookie"),
    ("sessionid", "cookie"),
    ("sessid", "cookie"),
    ("phone", "phone"),
    ("phonenumber", "phone"),
    ("mobile", "phone"),
    ("cardnumber", "card"),
    ("cvv", "card"),
    ("cvc", "card"),
];

/// Too common as endings to count, except as a whole word.
const SECRET_WORDS: &[(&str, &str)] = &[("pass", "password"), ("auth", "token"), ("jwt", "token")];

/// Names that are secret only in a URL's query.
const QUERY_NAMES: &[&str] =
    &["key", "sig", "signature", "x-amz-signature", "x-goog-signature", "sign"];

const NO_VALUE: &[&str] = &[
    "null",
    "none",
    "nil",
    "undefined",
    "true",
    "false",
    "yes",
    "no",
    "str",
    "string",
    "[filtered]",
    "[redacted]",
    "<optimized out>",
    "<optimized",
    "nullptr",
];

pub(super) fn kind_of_name(name: &str) -> Option<&'static str> {
    if matches!(name, "PWD" | "OLDPWD") {
        return None;
    }
    let letters =
        || name.bytes().rev().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase());
    let last = letters().next()?;
    let ends_with = |ending: &str| {
        ending.as_bytes().last() == Some(&last)
            && letters().take(ending.len()).eq(ending.bytes().rev())
    };
    let last_word = name.rsplit(['_', '-', '.']).next()?;
    let by_ending = SECRET_NAMES.iter().find(|(ending, _)| ends_with(ending));
    let by_word = || {
        SECRET_WORDS.iter().find(|(word, _)| last_word.eq_ignore_ascii_case(word) && name != "PASS")
    };
    by_ending.or_else(by_word).map(|(_, kind)| *kind)
}

/// The part of a secret variable's printed value to hide: a debugger puts a pointer before a string.
pub(super) fn secret_part(value: &str) -> Option<Range<usize>> {
    let quoted = value.find(['"', '\'']).filter(|&at| at <= 1 || value.starts_with("0x"));
    let range = match quoted {
        Some(at) => at + 1..value.trim_end_matches(['"', '\'']).len().max(at + 1),
        None => 0..value.len(),
    };
    has_content(&value[range.clone()]).then_some(range)
}

fn has_content(value: &str) -> bool {
    !(value.bytes().all(|byte| byte == b'*')
        || value.starts_with("0x") && value.len() <= 18
        || is_placeholder(value)
        || NO_VALUE.iter().any(|empty| value.eq_ignore_ascii_case(empty)))
}

pub(super) fn named_secrets(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let mut done = 0;
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        let doubled = bytes.get(at + 1) == Some(&bytes[at]) || at > 0 && bytes[at - 1] == bytes[at];
        if at < done || doubled {
            continue;
        }
        let name_end =
            run_start(text, at, |byte| matches!(byte, b' ' | b'"' | b'\'' | b'\\' | b']'));
        let name_start =
            run_start(text, name_end, |byte| is_word(byte) || matches!(byte, b'-' | b'.'));
        let name = &text[name_start..name_end];
        let before = name_start.checked_sub(1).map(|at| bytes[at]);
        let in_query = matches!(before, Some(b'?' | b'&')) && bytes[at] == b'=';
        let query_kind = || {
            (in_query && QUERY_NAMES.iter().any(|n| name.eq_ignore_ascii_case(n))).then_some("key")
        };
        if let Some(kind) = kind_of_name(name).or_else(query_kind)
            && !(before == Some(b'<') && is_placeholder(&text[name_start - 1..]))
            && let Some(range) = value_after(text, at, name, kind)
        {
            done = range.end;
            found.push(Secret { kind, range });
        }
    }
    command_line_options(text, found);
}

/// `--password hunter2`
fn command_line_options(text: &str, found: &mut Vec<Secret>) {
    for (at, _) in text.match_indices(" --") {
        let name_end = run_end(text, at + 3, |byte| is_word(byte) || byte == b'-');
        if text[name_end..].starts_with(' ')
            && let Some(kind) = kind_of_name(&text[at + 3..name_end])
            && !text[name_end + 1..].starts_with('-')
        {
            let range =
                name_end + 1..run_end(text, name_end + 1, |byte| !byte.is_ascii_whitespace());
            // In `--token masks its value`, a sentence speaks of the option.
            let is_word =
                |word: &str| word.len() < 12 && word.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_prose = kind != "password"
                && text[range.start..]
                    .split_whitespace()
                    .take(3)
                    .filter(|word| is_word(word))
                    .count()
                    == 3;
            if has_content(&text[range.clone()]) && !is_prose {
                found.push(Secret { kind, range });
            }
        }
    }
}

fn value_after(text: &str, separator: usize, name: &str, kind: &str) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let after = separator + 1 + usize::from(matches!(bytes.get(separator + 1), Some(b'>' | b'=')));
    let mut start = run_end(text, after, |byte| byte == b' ');
    let spaced = start > after;
    if text[start..].starts_with("0x") {
        let pointer_end = run_end(text, start, is_word);
        if text[pointer_end..].starts_with(" \"") {
            start = pointer_end + 1;
        }
    }
    let rest = &text[start..];
    let opening = ["\"", "'", "\\\"", "b'", "b\"", "u'", "@\"", "['", "[\""]
        .into_iter()
        .find(|q| rest.starts_with(q));
    if let Some(opening) = opening {
        let from = start + opening.len();
        let closing = opening.trim_start_matches(['b', 'u', '@', '[']);
        let line = &text[from..run_end(text, from, |byte| byte != b'\n')];
        let unescaped =
            |&(at, _): &(usize, &str)| closing.len() == 2 || !line[..at].ends_with('\\');
        let length = line.match_indices(closing).find(unescaped).map_or(line.len(), |(at, _)| at);
        let value = &line[..length];
        // `Unexpected token: '}'` quotes syntax.
        let is_syntax = kind == "token" && value.len() < 6;
        return (has_content(value) && !is_syntax).then_some(from..from + length);
    }

    let is_header = bytes[separator] == b':'
        && (kind == "cookie" && rest.split(' ').next()?.contains('=')
            || name.to_ascii_lowercase().ends_with("authorization"));
    if is_header {
        let end = run_end(text, start, |byte| !matches!(byte, b'\n' | b'"' | b'\''));
        return has_content(&text[start..end]).then_some(start..end);
    }
    let end =
        run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"&;,\"'`".contains(&byte));
    let value = text[start..end].trim_end_matches([')', '}', ']', '.', '>', ':', '\\']);
    let is_secret = has_content(&text[start..end])
        && has_content(value)
        && is_bare_secret(value, kind, spaced, bytes[separator]);
    is_secret.then_some(start..start + value.len())
}

/// Tells a value without quotes from source code (`token = next(tokens)`) and from prose
/// (`InvalidToken: signature expired`).
fn is_bare_secret(value: &str, kind: &str, spaced: bool, separator: u8) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let head = value.split(['(', '[']).next().unwrap_or_default();
    let is_name = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.$->:".contains(&byte))
    };
    let is_expression = head.len() < value.len() && is_name(head)
        || is_name(value)
            && (kind_of_name(value).is_some() || value.contains('.') || value.starts_with('$'))
        || value.starts_with(['{', '<'])
        || value.starts_with("${")
        || value.split_once('@').is_some_and(|(class, _)| class.contains('.') && is_name(class));
    match kind {
        _ if is_expression => false,
        "phone" => digits >= 7,
        "card" => digits >= 3,
        "password" => !(spaced && separator == b'=' && is_name(value)),
        _ if spaced => value.len() >= 8 && digits > 0 || value.len() >= 20,
        _ => value.len() >= 6,
    }
}

//! E-mail addresses, phone numbers and card numbers.

use super::{Secret, is_word, run_end, run_start};

/// After an `@`, these end a file's or a unit's name: `render@main.js`, `icon@2x.png`.
const NOT_DOMAINS: &[&str] = &[
    "abc", "apk", "art", "bundle", "cjs", "cpp", "dart", "dex", "dll", "dylib", "ets", "html",
    "jar", "java", "jpg", "js", "jsbundle", "json", "jsx", "kt", "mjs", "oat", "odex", "php",
    "png", "py", "rb", "rc", "scope", "service", "slice", "so", "socket", "svelte", "ts", "tsx",
    "vdex", "vue", "wasm", "webp",
];

pub(super) fn emails(text: &str, found: &mut Vec<Secret>) {
    let plain = memchr::memchr_iter(b'@', text.as_bytes()).map(|at| (at, at + 1));
    let in_url = text.match_indices("%40").map(|(at, _)| (at, at + 3));
    for (at, after) in plain.chain(in_url) {
        let start = run_start(text, at, |byte| is_word(byte) || matches!(byte, b'.' | b'+' | b'-'));
        let end = run_end(text, after, |byte| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-')
        });
        let domain = text[after..end].trim_end_matches(['.', '-']);
        let Some((_, top)) = domain.rsplit_once('.') else { continue };
        let is_address = start < at
            && top.len() >= 2
            && (top.bytes().all(|b| b.is_ascii_lowercase())
                || top.bytes().all(|b| b.is_ascii_uppercase()))
            && !NOT_DOMAINS.contains(&top)
            && !(domain.starts_with(|c: char| c.is_ascii_digit()) && domain[1..].starts_with('.'))
            && &text[start..at] != "git"
            && !text[..start].ends_with('@')
            && !text[end..].starts_with(['@', '_', '('])
            && !in_url_authority(text, start);
        if is_address {
            found.push(Secret { kind: "email", range: start..after + domain.len() });
        }
    }
}

/// In `scheme://user:password@host` the host is no part of an address.
fn in_url_authority(text: &str, at: usize) -> bool {
    let from = at.saturating_sub(256);
    let before = &text.as_bytes()[from..at];
    let start = before.iter().rposition(|byte| byte.is_ascii_whitespace() || *byte == b'/');
    start.is_some_and(|start| before[..=start].ends_with(b"://"))
}

pub(super) fn numbers(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        if !(bytes[at].is_ascii_digit() || matches!(bytes[at], b'+' | b'(')) {
            at = run_end(text, at, is_word).max(at + 1);
            continue;
        }
        // Digits after these continue an offset, a fraction, a hash or a path.
        let continues = at > 0 && (is_word(bytes[at - 1]) || b"+.-@".contains(&bytes[at - 1]));
        match (!continues).then(|| number_at(text, at)).flatten() {
            Some(secret) => {
                at = secret.range.end;
                found.push(secret);
            }
            None => at = run_end(text, at, is_word).max(at + 1),
        }
    }
}

/// The longest phone or card number that starts at `start`.
fn number_at(text: &str, start: usize) -> Option<Secret> {
    let bytes = text.as_bytes();
    let span = bytes[start + 1..]
        .iter()
        .take(24)
        .take_while(|b| b.is_ascii_digit() || b" -.()".contains(b));
    let longest = start + 1 + span.count();
    (start + 10..=longest).rev().find_map(|end| {
        let next = |offset: usize| bytes.get(end + offset).copied().unwrap_or(b' ');
        let goes_on =
            is_word(next(0)) || matches!(next(0), b'.' | b'-') && next(1).is_ascii_alphanumeric();
        if !bytes[end - 1].is_ascii_digit() || goes_on {
            return None;
        }
        let number = &text[start..end];
        let kind = if is_card(number) && !follows_register(&text[..start]) {
            "card"
        } else if is_phone(number) {
            "phone"
        } else {
            return None;
        };
        Some(Secret { kind, range: start..end })
    })
}

/// A register's sixteen hex digits can all be decimal.
fn follows_register(before: &str) -> bool {
    let name = before.trim_end_matches([' ', ':', '=']).rsplit(' ').next().unwrap_or_default();
    let numbered = name.strip_prefix(['x', 'r']).is_some_and(|number| number.parse::<u8>().is_ok());
    numbered
        || [
            "pc", "sp", "lr", "fp", "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp", "rip",
            "addr",
        ]
        .contains(&name)
}

fn shape(number: &str) -> String {
    number.chars().map(|c| if c.is_ascii_digit() { '9' } else { c }).collect()
}

fn is_card(number: &str) -> bool {
    let digits: Vec<u32> = number.chars().filter_map(|c| c.to_digit(10)).collect();
    let issued = match (digits.as_slice(), digits.len()) {
        ([3, 4 | 7, ..], 15) | ([3, 0 | 6 | 8, ..], 14) | ([6, ..], 16..=19) => true,
        ([4, ..] | [5, 1..=5, ..] | [2, 2..=7, ..] | [3, 5, ..], length) => length == 16,
        _ => false,
    };
    let grouped = || {
        let mut groups = number.split([' ', '-']).rev();
        groups.clone().all(|group| group.bytes().all(|b| b.is_ascii_digit()))
            && groups.by_ref().skip(1).all(|group| matches!(group.len(), 4 | 6))
    };
    let luhn = |(place, digit): (usize, &u32)| {
        if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit }
    };
    issued && grouped() && digits.iter().rev().enumerate().map(luhn).sum::<u32>() % 10 == 0
}

fn is_phone(number: &str) -> bool {
    let digits = number.bytes().filter(u8::is_ascii_digit).count();
    if let Some(international) = number.strip_prefix('+') {
        let is_fraction = international.matches('.').count() == 1;
        return (10..=15).contains(&digits)
            && !international.starts_with(['0', ' '])
            && !is_fraction
            && !number.contains("  ");
    }
    let is_chinese_mobile = matches!(number.as_bytes(), [b'1', b'3'..=b'9', ..]);
    match shape(number).as_str() {
        "(999) 999-9999" | "(999)999-9999" | "999-999-9999" | "999.999.9999" | "9-999-999-9999" => {
            true
        }
        "99999999999" | "999 9999 9999" | "999-9999-9999" => is_chinese_mobile,
        _ => false,
    }
}

//! Secrets that show by their own shape.

use memchr::memmem;

use super::{Secret, is_placeholder, is_word, run_end};

/// A vendor's prefix, and the fewest characters that follow it.
const TOKEN_PREFIXES: &[(&str, usize)] = &[
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("AKID", 28),
    ("LTAI", 12),
    ("SG.", 40),
    ("ghp_", 16),
    ("gho_", 16),
    ("ghu_", 16),
    ("ghs_", 16),
    ("ghr_", 16),
    ("github_pat_", 16),
    ("glpat-", 16),
    ("glrt-", 16),
    ("gsk_", 30),
    ("hf_", 30),
    ("hvs.", 20),
    ("npm_", 30),
    ("pypi-", 30),
    ("sk-", 18),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("rk_live_", 10),
    ("whsec_", 16),
    ("sntrys_", 20),
    ("sntryu_", 20),
    ("shpat_", 20),
    ("dop_v1_", 20),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xoxa-", 10),
    ("xoxs-", 10),
    ("xoxr-", 10),
    ("xapp-", 10),
    ("ya29.", 20),
    ("eyJ", 24),
];

/// Addresses whose path is the credential.
const WEBHOOK_PATHS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "open.feishu.cn/open-apis/bot/v2/hook/",
    "open.larksuite.com/open-apis/bot/v2/hook/",
    "api.telegram.org/bot",
];

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn private_keys(text: &str, found: &mut Vec<Secret>) {
    let mut from = 0;
    while let Some(start) = text[from..].find("-----BEGIN ").map(|at| from + at) {
        from = run_end(text, start + 11, |byte| byte.is_ascii_uppercase() || byte == b' ');
        if text[start..from].contains("PRIVATE KEY") {
            let footer = text[from..].find("-----END ").map(|at| from + at + 9);
            from = footer.map_or(text.len(), |at| {
                run_end(text, run_end(text, at, |b| b.is_ascii_uppercase() || b == b' '), |b| {
                    b == b'-'
                })
            });
            found.push(Secret { kind: "private-key", range: start..from });
        }
    }
    // A log keeps a key's body as separate lines, away from its header.
    let line = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | ','));
    let line = line.strip_suffix("\\n").unwrap_or(line);
    if matches!(line.len(), 64 | 70 | 76) && line.bytes().all(is_base64) && is_random(line) {
        let start = line.as_ptr() as usize - text.as_ptr() as usize;
        found.push(Secret { kind: "private-key", range: start..start + line.len() });
    }
}

/// Whether cases and digits alternate as in base64, and not as in a name, a path or hex.
fn is_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_lowercase());
    let changes =
        word.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    changes * 5 >= word.len() * 2 && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn url_passwords(text: &str, found: &mut Vec<Secret>) {
    if !text.contains("://") {
        return;
    }
    let in_url = |byte: u8| !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\'' | b'`');
    for at in memmem::find_iter(text.as_bytes(), "://") {
        let start = at + 3;
        if let Some(path) = WEBHOOK_PATHS.iter().find(|path| text[start..].starts_with(**path)) {
            let range = start + path.len()..run_end(text, start, in_url);
            if !is_placeholder(&text[range.clone()]) {
                found.push(Secret { kind: "token", range });
            }
            continue;
        }
        let user_end = run_end(text, start, |byte| in_url(byte) && !matches!(byte, b':' | b'/'));
        let mut end = run_end(text, user_end, |byte| in_url(byte) && byte != b'/');
        // People put `/` in a password without escaping it; a port is what tells the two apart.
        let port = text[user_end..end].strip_prefix(':');
        if port.is_some_and(|port| !port.contains('@') && !port.bytes().all(|b| b.is_ascii_digit()))
        {
            end = text.as_bytes()[end..]
                .iter()
                .take(64)
                .take_while(|&&b| in_url(b))
                .position(|&b| b == b'@')
                .map_or(end, |at| end + at + 1);
        }
        let Some(user_info) = text[start..end].rsplit_once('@').map(|(user_info, _)| user_info)
        else {
            continue;
        };
        let (kind, from) = match user_info.find(':') {
            _ if is_placeholder(user_info) => continue,
            Some(colon) => ("password", start + colon + 1),
            None if user_info.len() >= 16 => ("token", start),
            None => continue,
        };
        let range = from..start + user_info.len();
        if !range.is_empty() && !is_placeholder(&text[range.clone()]) {
            found.push(Secret { kind, range });
        }
    }
}

pub(super) fn known_tokens(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let in_token = |byte: u8| is_word(byte) || matches!(byte, b'-' | b'.');
    let mut start = 0;
    while start < bytes.len() {
        if !bytes[start].is_ascii_alphabetic() {
            start += 1;
            continue;
        }
        let rest = &text[start..];
        if let Some(scheme) =
            ["Bearer ", "bearer ", "Basic "].iter().find(|s| rest.starts_with(**s))
        {
            let from = start + scheme.len();
            let end = run_end(text, from, |byte| in_token(byte) || is_base64(byte) || byte == b'~');
            let value = &text[from..end];
            if value.len() >= 8
                && (value.bytes().any(|b| b.is_ascii_digit() || b == b'=') || is_random(value))
            {
                found.push(Secret { kind: "token", range: from..end });
            }
        }
        let prefix = TOKEN_PREFIXES
            .iter()
            .find(|(prefix, _)| prefix.as_bytes()[0] == bytes[start] && rest.starts_with(prefix));
        if let Some((prefix, shortest)) = prefix {
            let token = text[start..run_end(text, start, in_token)].trim_end_matches('.');
            let tail = token.get(prefix.len()..).unwrap_or_default();
            // `sk-learn-model-selection` and `npm_config_registry` are names.
            if tail.len() >= *shortest
                && tail.bytes().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
                || tail.len() >= *shortest && tail.bytes().all(|b| b.is_ascii_alphabetic())
            {
                found.push(Secret { kind: "token", range: start..start + token.len() });
            }
            start += token.len().max(1);
        } else {
            start = run_end(text, start, |byte| byte.is_ascii_alphanumeric());
        }
    }
}

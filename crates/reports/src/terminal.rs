//! Terminal control codes, which a report must never get to run.

use std::borrow::Cow;

/// `text` without escape sequences, control characters other than tab and newline, and the
/// direction overrides that make a terminal show text out of order.
pub fn without_control_codes(text: &str) -> Cow<'_, str> {
    // 0xc2 and 0xe2 lead the encodings of the C1 controls and of the overrides.
    let suspicious = |byte: u8| {
        (byte < 0x20 && byte != b'\t' && byte != b'\n') | (byte == 0x7f) | (byte & 0xdf == 0xc2)
    };
    if !text.bytes().fold(false, |any, byte| any | suspicious(byte)) || !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((at, control)) = rest.char_indices().find(|(_, c)| is_control(*c)) {
        plain.push_str(&rest[..at]);
        rest = &rest[at + control.len_utf8()..];
        if control == '\x1b' {
            rest = after_escape(rest);
        }
    }
    plain.push_str(rest);
    Cow::Owned(plain)
}

fn is_control(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// What follows the sequence that an escape character opened (ECMA-48).
fn after_escape(sequence: &str) -> &str {
    if let Some(control) = sequence.strip_prefix('[') {
        let last = control.trim_start_matches(|c| (' '..='?').contains(&c));
        return last.strip_prefix(|c| ('@'..='~').contains(&c)).unwrap_or(last);
    }
    if let Some(string) = sequence.strip_prefix([']', 'P', '_', '^', 'X']) {
        // A string left open ends with its line, so that it cannot swallow the report.
        return string.trim_start_matches(|c| !matches!(c, '\x07' | '\x1b' | '\n'));
    }
    let last = sequence.trim_start_matches(|c| ('!'..='/').contains(&c));
    last.strip_prefix(|c| ('0'..='~').contains(&c)).unwrap_or(last)
}

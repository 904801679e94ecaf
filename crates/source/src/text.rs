//! What counts as text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// As far as git looks for a NUL.
const SNIFFED_BYTES: usize = 8000;

/// The bytes without a byte-order mark, and UTF-16 as UTF-8. `None` for a binary file.
pub(crate) fn as_text(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => Cow::Borrowed(&bytes[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    };
    memchr::memchr(0, &text[..text.len().min(SNIFFED_BYTES)]).is_none().then_some(text)
}

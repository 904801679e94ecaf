//! Reads crash reports and logs, and diagnoses them.

pub mod redact;
pub mod terminal;

/// A file's text: UTF-8, or what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

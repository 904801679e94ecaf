//! Reads crash reports and logs, and diagnoses them.
//!
//! [`read`] takes bytes through three layers: `input` opens archives and cuts text into windows,
//! [`unwrap`] removes whatever carried the text, and `formats` finds the reports in what is left.
//! [`diagnose`] then runs rules over a report, whatever its format was.

mod diagnose;
pub mod digest;
mod error;
mod fingerprint;
mod formats;
mod frames;
mod input;
mod knowledge;
pub mod limits;
mod notes;
mod parallel;
pub mod redact;
mod roles;
mod scan;
mod signals;
pub mod terminal;
pub mod unwrap;
mod waits;

pub use diagnose::{Reading, diagnose};
pub use error::ReadError;
pub use fingerprint::fingerprint;
pub use input::{Found, read, read_text};
pub use knowledge::Knowledge;
pub use roles::{Role, Roles};
pub use scan::shortened;

/// A file's text: UTF-8, or what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

//! The stages of an investigation, and the operations that every interface calls.
//!
//! An operation is a function from a [`Context`] and typed input to typed output. What it returns
//! is already redacted.

pub mod analysis;
pub mod cases;
mod config;
mod context;
mod error;
pub mod gate;
pub mod graph;
mod input;
pub mod native;
pub mod run;
pub mod source;

pub use config::Config;
pub use context::Context;
pub use error::{Error, Result};
pub use input::Input;
pub use whodunit_reports::decode;
pub use whodunit_reports::redact::Redactor;

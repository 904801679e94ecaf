//! Tests that run the real binary.

mod cases;
mod graph;
#[cfg(target_os = "linux")]
mod native;
mod source;
mod support;

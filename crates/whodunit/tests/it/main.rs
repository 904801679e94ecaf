//! Tests that run the real binary.

mod cases;
mod gate;
mod graph;
#[cfg(target_os = "linux")]
mod native;
#[cfg(target_os = "linux")]
mod sandbox;
mod source;
mod support;

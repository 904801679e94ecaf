//! Tests that run the real binary.

mod analyze;
mod cases;
mod gate;
mod graph;
mod layers;
#[cfg(target_os = "linux")]
mod native;
mod nulls;
mod runtimes;
#[cfg(target_os = "linux")]
mod sandbox;
mod source;
mod support;

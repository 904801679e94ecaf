//! Tests that run the real binary.

mod cases;
mod graph;
mod source;
mod support;

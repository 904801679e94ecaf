//! Decides what may run, and runs it confined.

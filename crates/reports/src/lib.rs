//! Reads crash reports and logs, and diagnoses them.

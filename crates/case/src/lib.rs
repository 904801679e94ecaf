//! The vocabulary of whodunit: reports, evidence, verdicts and events.

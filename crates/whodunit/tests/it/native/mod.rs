//! Dumps and symbols. The programs in `tests/crashes` are compiled and crashed for real.

mod capture;
mod damaged;
mod explore;
mod foreign;
mod mappings;
mod program;
mod pull;
mod symbols;
mod text_reports;
mod verdicts;

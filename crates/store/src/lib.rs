//! Keeps case events and original reports.

//! Reads cores, minidumps and symbols.

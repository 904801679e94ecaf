//! The stages of an investigation, and the operations that every interface calls.

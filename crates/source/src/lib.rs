//! Answers questions about repositories at a commit.

pub mod syntax;

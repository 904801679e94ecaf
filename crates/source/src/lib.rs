//! Answers questions about repositories at a commit.

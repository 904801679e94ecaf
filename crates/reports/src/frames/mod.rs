//! Frame syntaxes that several formats share.

pub(crate) mod apple;
pub(crate) mod java;
pub(crate) mod javascript;
pub(crate) mod machine;
pub(crate) mod pc;

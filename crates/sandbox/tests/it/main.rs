//! Real processes in real sandboxes, against files and listeners that the tests create.

mod checkout;
mod files;
mod limits;
mod network;
mod policy;
mod project;
mod support;

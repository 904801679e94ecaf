mod digest;
mod formats;
mod mutations;
mod redact;
mod rules;
mod support;
mod wrappers;

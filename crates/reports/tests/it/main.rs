mod digest;
mod redact;

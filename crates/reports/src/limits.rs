//! The most that reading takes on. `docs/reports.md` states these.

const MIB: u64 = 1 << 20;

/// Bytes of text in one input, after decompression.
pub const INPUT_BYTES: u64 = 4096 * MIB;
/// A line may be a whole JSON document.
pub const LINE_BYTES: u64 = 32 * MIB;
/// A zip file or a protobuf tombstone is read into memory.
pub const IN_MEMORY_BYTES: u64 = 512 * MIB;
/// How many times its size an archive may grow to, once past `FREE_EXPANSION_BYTES`.
pub const EXPANSION_RATIO: u64 = 500;
pub const FREE_EXPANSION_BYTES: u64 = 16 * MIB;
pub const ARCHIVE_DEPTH: usize = 4;
pub const ARCHIVE_MEMBERS: usize = 100_000;
/// Deeper JSON is read as plain text.
pub const JSON_DEPTH: usize = 120;
/// Further distinct crashes are counted, and get no case.
pub const DISTINCT_REPORTS: usize = 1000;
/// Frames kept of one stack. A runaway recursion prints far more.
pub const FRAMES: usize = 10_000;
/// Bytes kept of a line that is not JSON, and of a message.
pub const TEXT_BYTES: usize = 64 << 10;
/// Bytes kept of a report that has no trace.
pub const PROSE_BYTES: usize = 1 << 20;
/// Log lines kept from before a crash.
pub const LOG_LINES: usize = 200;

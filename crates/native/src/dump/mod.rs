//! What a dump holds, in one shape for every format and before any symbols are read.

mod elf;
mod link_map;
mod macho;
mod memory;
mod minidump;
mod signal;
mod text;

use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;
use whodunit_case::{Address, Format, Mapping, Note};

pub(crate) use self::link_map::modules_from_link_map;
pub(crate) use self::memory::Memory;
pub(crate) use self::signal::{Signal, SignalKind};
pub(crate) use self::text::from_report;
#[cfg(target_os = "linux")]
pub(crate) use self::{elf::note_types, minidump::linux_mapping};
use crate::arch::{Arch, Registers};
use crate::symbols::Wanted;
use crate::{Error, Result, raw};

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const MOST_EXPANDED_GIB: u64 = 64;

pub(crate) struct Dump {
    pub(crate) format: Format,
    pub(crate) arch: Arch,
    pub(crate) windows: bool,
    pub(crate) process: whodunit_case::Process,
    pub(crate) signal: Option<Signal>,
    /// The thread that took the signal comes first.
    pub(crate) threads: Vec<DumpedThread>,
    pub(crate) modules: Vec<DumpedModule>,
    /// Sorted. Empty when the dump does not describe the address space.
    pub(crate) maps: Vec<Mapping>,
    pub(crate) memory: Memory,
    /// Where the executable's program headers were, from the auxiliary vector.
    pub(crate) program_headers: Option<u64>,
    pub(crate) abort_message: Option<String>,
    pub(crate) notes: Vec<Note>,
    pub(crate) cut_off: bool,
    pub(crate) warnings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct DumpedThread {
    pub(crate) id: u64,
    pub(crate) name: Option<String>,
    pub(crate) registers: Registers,
    pub(crate) thread_pointer: Option<u64>,
    /// The number of the system call that the thread may be in.
    pub(crate) system_call: Option<u64>,
}

pub(crate) struct DumpedModule {
    pub(crate) base: u64,
    pub(crate) size: u64,
    pub(crate) wanted: Wanted,
}

/// Whether a file that starts with these bytes is a dump. A compressed one needs its first 256 KiB.
pub fn is_dump(head: &[u8]) -> bool {
    let is_plain = |head: &[u8]| elf::is_core(head) || macho::is_core(head) || is_minidump(head);
    let mut expanded = [0; 32];
    let mut expand = || zstd::Decoder::new(head)?.read_exact(&mut expanded);
    is_plain(head) || head.starts_with(ZSTD_MAGIC) && expand().is_ok() && is_plain(&expanded)
}

fn is_minidump(head: &[u8]) -> bool {
    head.starts_with(b"MDMP\x93\xa7")
}

impl Dump {
    fn new(format: Format, arch: Arch) -> Self {
        Self {
            format,
            arch,
            windows: false,
            process: whodunit_case::Process {
                arch: Some(arch.name().into()),
                ..Default::default()
            },
            signal: None,
            threads: Vec::new(),
            modules: Vec::new(),
            maps: Vec::new(),
            memory: Memory::default(),
            program_headers: None,
            abort_message: None,
            notes: Vec::new(),
            cut_off: false,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut data = raw::map(path)?;
        if data.starts_with(ZSTD_MAGIC) && is_dump(&data) {
            data = expand(&data)?;
        }
        let dump = if elf::is_core(&data) {
            elf::read(&data)
        } else if macho::is_core(&data) {
            macho::read(&data)
        } else if is_minidump(&data) {
            minidump::read(&data)
        } else {
            Err(Error::NotADump)
        }?;
        if dump.threads.is_empty() {
            return Err(Error::Damaged("it ends before the first thread's registers".into()));
        }
        Ok(dump)
    }

    pub(crate) fn mapping(&self, address: u64) -> Option<&Mapping> {
        raw::last_at_or_before(&self.maps, address, |mapping| mapping.start.0)
            .filter(|mapping| mapping.contains(Address(address)))
    }

    fn note_missing_bytes(&mut self, missing: u64) {
        if missing > 0 {
            self.cut_off = true;
            self.warnings.push(format!(
                "The core is cut off: its last {missing} bytes are missing. Check `ulimit -c` and the free disk space."
            ));
        }
    }
}

fn mapping(start: u64, size: u64, [read, write, execute]: [bool; 3]) -> Mapping {
    let right = |granted, letter| if granted { letter } else { '-' };
    Mapping {
        start: Address(start),
        end: Address(start.saturating_add(size)),
        permissions: [right(read, 'r'), right(write, 'w'), right(execute, 'x')].iter().collect(),
        ..Mapping::default()
    }
}

/// Expands into an unnamed sparse file, so that a core larger than memory can still be mapped.
fn expand(compressed: &[u8]) -> Result<Bytes> {
    use io::{Seek, Write};
    const BLOCK: u64 = 1 << 16;
    let write = || {
        let mut file = tempfile::tempfile()?;
        let mut decoder = zstd::Decoder::with_buffer(compressed)?;
        let (mut block, mut total) = (Vec::new(), 0);
        while total <= MOST_EXPANDED_GIB << 30 {
            block.clear();
            // A stream that breaks off leaves a cut-off core, which is reported as one.
            let is_last = decoder.by_ref().take(BLOCK).read_to_end(&mut block).is_err()
                || (block.len() as u64) < BLOCK;
            if !raw::is_zero(&block) {
                file.seek(io::SeekFrom::Start(total))?;
                file.write_all(&block)?;
            }
            total += block.len() as u64;
            if is_last {
                file.set_len(total)?;
                return raw::map_file(&file).map(Some);
            }
        }
        Ok(None)
    };
    write().map_err(Error::writing(std::env::temp_dir()))?.ok_or(Error::TooLarge(MOST_EXPANDED_GIB))
}

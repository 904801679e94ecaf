//! Mach-O cores: a segment command for each range of memory and a thread command for each thread.
//!
//! Images are found by their headers in that memory, so no knowledge of dyld's tables is needed.

use bytes::Bytes;
use whodunit_case::{Address, Format};

use super::{Dump, DumpedModule, DumpedThread, Memory, Signal, mapping};
use crate::arch::{Arch, Registers};
use crate::raw::{self, Fields};
use crate::symbols::{BuildId, Wanted};
use crate::{Error, Result};

const MAGIC: u32 = 0xfeed_facf;
const MH_EXECUTE: u32 = 2;
const MH_CORE: u32 = 4;
const LC_THREAD: u32 = 4;
const LC_ID_DYLIB: u32 = 0xd;
const LC_ID_DYLINKER: u32 = 0xf;
const LC_SEGMENT_64: u32 = 0x19;
const LC_UUID: u32 = 0x1b;
const LC_NOTE: u32 = 0x31;

/// The order of `x86_thread_state64_t`.
const X86_64_REGISTERS: [&str; 17] = [
    "rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12", "r13",
    "r14", "r15", "rip",
];

pub(super) fn is_core(head: &[u8]) -> bool {
    head.u32_at(0) == Some(MAGIC) && head.u32_at(12) == Some(MH_CORE)
}

pub(super) fn read(data: &Bytes) -> Result<Dump> {
    let arch = match data.u32_at(4) {
        Some(0x0100_0007) => Arch::X86_64,
        Some(0x0100_000c) => Arch::Arm64,
        _ => return Err(Error::Unsupported("a processor other than x86-64 and arm64".into())),
    };
    let mut dump = Dump::new(Format::Core, arch);
    dump.process.os = Some("Darwin".into());
    let (mut ranges, mut listed, mut length) = (Vec::new(), Vec::new(), 0);
    for (kind, command) in commands(data) {
        let field = |offset| command.u64_at(offset).unwrap_or(0);
        match kind {
            LC_SEGMENT_64 => {
                let rights = command.u32_at(60).unwrap_or(0);
                dump.maps.push(mapping(field(24), field(32), [1, 2, 4].map(|b| rights & b != 0)));
                ranges.push((field(24), raw::clamped(data, field(40), field(48))));
                length = field(40).saturating_add(field(48)).max(length);
            }
            LC_THREAD => add_thread(&mut dump, command),
            LC_NOTE if command.text_at(8, 16).as_deref() == Some("all image infos") => {
                listed = listed_images(data, field(24) as usize).unwrap_or_default();
            }
            _ => {}
        }
    }
    dump.maps.sort_by_key(|mapping| mapping.start);
    dump.memory = Memory::new(ranges);
    dump.note_missing_bytes(length.saturating_sub(data.len() as u64));
    if listed.is_empty() {
        listed = images_in_memory(&dump);
    }
    dump.modules = listed.into_iter().map(|(base, wanted)| module(&dump, base, wanted)).collect();
    Ok(dump)
}

fn commands(image: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let mut rest = image.get(32..).unwrap_or_default();
    (0..image.u32_at(16).unwrap_or(0)).map_while(move |_| {
        let size = rest.u32_at(4).filter(|size| *size >= 8)?;
        let command;
        (command, rest) = rest.split_at_checked(size as usize)?;
        Some((command.u32_at(0)?, command))
    })
}

fn add_thread(dump: &mut Dump, command: &[u8]) {
    let arch = dump.arch;
    let mut thread = DumpedThread { id: dump.threads.len() as u64 + 1, ..DumpedThread::default() };
    let mut error = None;
    let mut rest = &command[8..];
    while let (Some(flavor), Some(count)) = (rest.u32_at(0), rest.u32_at(4)) {
        let Some((state, after)) = rest[8..].split_at_checked(count as usize * 4) else { break };
        rest = after;
        let registers = |names: &[&str]| {
            let values = (0..).map_while(|index| state.u64_at(index * 8));
            Registers::from_names(arch, names.iter().copied().zip(values))
        };
        match (arch, flavor) {
            // These wrap one state of a particular width, with its own header.
            (Arch::X86_64, 7..=9) | (Arch::Arm64, 1) if state.len() > 8 => {
                let whole = command.len() - after.len() - state.len();
                rest = &command[whole..];
            }
            (Arch::X86_64, 4) => thread.registers = registers(&X86_64_REGISTERS),
            (Arch::Arm64, 6) => thread.registers = registers(arch.register_names()),
            (Arch::X86_64, 6) | (Arch::Arm64, 7) => error = exception(arch, state),
            _ => {}
        }
    }
    match error.filter(|_| dump.signal.is_none()) {
        Some(error) => {
            dump.signal = Some(Signal::new(error));
            dump.threads.insert(0, thread);
        }
        None => dump.threads.push(thread),
    }
}

/// The core holds no signal, only each thread's last processor exception.
fn exception(arch: Arch, state: &[u8]) -> Option<whodunit_case::Error> {
    let (kind, address) = match (arch, state.u16_at(0)?, state.u32_at(8)? >> 26) {
        (Arch::X86_64, 14, _) => ("EXC_BAD_ACCESS", state.u64_at(8)),
        (Arch::X86_64, 13, _) => ("EXC_BAD_ACCESS", None),
        (Arch::X86_64, 6, _) => ("EXC_BAD_INSTRUCTION", None),
        (Arch::Arm64, _, 0x20 | 0x24) => ("EXC_BAD_ACCESS", state.u64_at(0)),
        (Arch::Arm64, _, 0x3c) => ("EXC_BREAKPOINT", None),
        _ => return None,
    };
    let address = address.map(Address);
    Some(whodunit_case::Error { address, ..whodunit_case::Error::new(kind, None) })
}

/// The list that lldb and gcore write, which also covers images whose code was left out.
fn listed_images(data: &[u8], at: usize) -> Option<Vec<(u64, Wanted)>> {
    let note = data.get(at..)?;
    let size = note.u32_at(16).filter(|size| *size >= 32)? as usize;
    let entries = data.get(note.u64_at(8)? as usize..)?.chunks_exact(size);
    let image = |entry: &[u8]| {
        let path = data.text_at(entry.u64_at(0)? as usize, 1024).unwrap_or_default();
        let id = BuildId::from_bytes(&entry[8..24]);
        Some((entry.u64_at(24)?, Wanted { path, id, ..Wanted::default() }))
    };
    Some(entries.take(note.u32_at(4)?.min(8192) as usize).filter_map(image).collect())
}

fn images_in_memory(dump: &Dump) -> Vec<(u64, Wanted)> {
    let code = dump.maps.iter().filter(|mapping| mapping.permissions.contains('x'));
    // The shared cache holds many images in one mapping, each on a page boundary.
    let pages = code.flat_map(|mapping| (mapping.start.0..mapping.end.0).step_by(4096));
    let is_image = |at: &u64| dump.memory.at(*at).and_then(|page| page.u32_at(0)) == Some(MAGIC);
    pages.take(1 << 20).filter(is_image).take(8192).map(|base| (base, Wanted::default())).collect()
}

fn module(dump: &Dump, base: u64, mut wanted: Wanted) -> DumpedModule {
    let image = dump.memory.at(base).unwrap_or_default();
    let mut size = dump.mapping(base).map_or(1 << 24, |mapping| mapping.end.0 - base);
    wanted.arch = Some(dump.arch);
    wanted.is_main = image.u32_at(12) == Some(MH_EXECUTE);
    for (kind, command) in commands(image).take(1024) {
        match kind {
            LC_UUID => wanted.id = command.get(8..24).and_then(BuildId::from_bytes),
            LC_SEGMENT_64 if command.text_at(8, 16).as_deref() == Some("__TEXT") => {
                size = command.u64_at(32).unwrap_or(size);
            }
            LC_ID_DYLIB | LC_ID_DYLINKER if wanted.path.is_empty() => {
                let name = command.u32_at(8).and_then(|at| command.text_at(at as usize, 1024));
                wanted.path = name.unwrap_or_default();
            }
            _ => {}
        }
    }
    if wanted.path.is_empty() {
        wanted.path =
            if wanted.is_main { "executable".into() } else { format!("image at {base:#x}") };
    }
    DumpedModule { base, size, wanted }
}

//! ELF cores, as Linux, Android, HarmonyOS, gcore and qemu write them.
//!
//! Load segments hold the memory. Notes hold a `prstatus` for each thread, followed by that
//! thread's other register sets, and once each the signal, the auxiliary vector and the mapped files.

use bytes::Bytes;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};
use whodunit_case::{Address, Format, Mapping};

use self::note_types::*;
use super::{Dump, DumpedModule, DumpedThread, Memory, Signal, mapping};
use crate::arch::{Arch, Registers};
use crate::raw::{self, Fields};
use crate::symbols::{BuildId, Wanted};
use crate::{Error, Result};

pub(crate) mod note_types {
    pub(crate) const NT_PRSTATUS: u32 = 1;
    #[cfg(target_os = "linux")]
    pub(crate) const NT_FPREGSET: u32 = 2;
    pub(crate) const NT_PRPSINFO: u32 = 3;
    pub(crate) const NT_AUXV: u32 = 6;
    pub(crate) const NT_ARM_TLS: u32 = 0x401;
    pub(crate) const NT_SIGINFO: u32 = 0x5349_4749;
    pub(crate) const NT_FILE: u32 = 0x4649_4c45;
}

const AT_PHDR: u64 = 3;
const AT_EXECFN: u64 = 31;
const AT_SYSINFO_EHDR: u64 = 33;

/// The order of `user_regs_struct`.
const X86_64_REGISTERS: [&str; 22] = [
    "r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8", "rax", "rcx", "rdx", "rsi",
    "rdi", "orig_rax", "rip", "cs", "eflags", "rsp", "ss", "fs_base",
];

pub(super) fn is_core(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF") && matches!(head.get(16..18), Some([4, 0] | [0, 4]))
}

pub(super) fn read(data: &Bytes) -> Result<Dump> {
    let arch = match (data.get(4..6), data.u16_at(18)) {
        (Some([2, 1]), Some(62)) => Arch::X86_64,
        (Some([2, 1]), Some(183)) => Arch::Arm64,
        _ => return Err(Error::Unsupported("a processor other than x86-64 and AArch64".into())),
    };
    let headers = program_headers(data)
        .ok_or_else(|| Error::Damaged("it ends inside its table of segments".into()))?;
    let contents = |h: &ProgramHeader64<LE>| raw::clamped(data, h.p_offset(LE), h.p_filesz(LE));
    let of_type = |wanted| headers.iter().filter(move |header| header.p_type(LE) == wanted);

    let mut dump = Dump::new(Format::Core, arch);
    dump.process.os = Some("Linux".into());
    dump.memory = Memory::new(of_type(elf::PT_LOAD).map(|h| (h.p_vaddr(LE), contents(h))));
    dump.maps = of_type(elf::PT_LOAD)
        .map(|h| mapping(h.p_vaddr(LE), h.p_memsz(LE), [4, 2, 1].map(|b| h.p_flags(LE).0 & b != 0)))
        .collect();
    dump.maps.sort_by_key(|mapping| mapping.start);
    let length = headers.iter().map(|h| h.p_offset(LE).saturating_add(h.p_filesz(LE))).max();
    dump.note_missing_bytes(length.unwrap_or(0).saturating_sub(data.len() as u64));

    let segments: Vec<_> = of_type(elf::PT_NOTE).take(4096).map(contents).collect();
    let notes: Vec<_> = segments.iter().flat_map(|segment| notes(segment)).collect();
    let first = |wanted| notes.iter().find(|(kind, _)| *kind == wanted).map(|(_, note)| *note);
    for &(kind, note) in &notes {
        match (kind, dump.threads.last_mut()) {
            (NT_PRSTATUS, _) => dump.threads.extend(thread(arch, note)),
            (NT_ARM_TLS, Some(thread)) => thread.thread_pointer = note.u64_at(0),
            _ => {}
        }
    }
    if let Some(info) = first(NT_PRPSINFO) {
        dump.process.pid = info.u32_at(24).map(u64::from);
        dump.process.name = info.text_at(40, 16);
        dump.process.command_line = info.text_at(56, 80).map(|line| line.trim_end().to_owned());
    }
    dump.signal = match first(NT_SIGINFO) {
        Some(info) => Signal::from_siginfo(info, dump.process.pid),
        None => first(NT_PRSTATUS).and_then(|s| Signal::from_linux_number(s.u16_at(12)?.into())),
    };
    let auxiliary = |key| {
        let entry = first(NT_AUXV)?.chunks(16).find(|entry| entry.u64_at(0) == Some(key))?;
        entry.u64_at(8).filter(|value| *value != 0)
    };
    dump.program_headers = auxiliary(AT_PHDR);
    add_files(&mut dump, first(NT_FILE).and_then(mapped_files).unwrap_or_default());
    if dump.modules.is_empty() {
        let path = auxiliary(AT_EXECFN).and_then(|at| dump.memory.at(at)?.text_at(0, 4096));
        dump.process.name = path.or(dump.process.name);
    } else if let Some(base) = auxiliary(AT_SYSINFO_EHDR) {
        add_vdso(&mut dump, base);
    }
    Ok(dump)
}

pub(super) fn program_headers(image: &[u8]) -> Option<&[ProgramHeader64<LE>]> {
    FileHeader64::<LE>::parse(image).ok()?.program_headers(LE, image).ok()
}

fn notes(segment: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let notes = NoteIterator::<FileHeader64<LE>>::new(LE, 4, segment).into_iter().flatten();
    notes.map_while(Result::ok).map(|note| (note.n_type(LE).0, note.desc()))
}

fn thread(arch: Arch, status: &[u8]) -> Option<DumpedThread> {
    let saved = |index: usize| status.u64_at(112 + index * 8);
    let (names, system_call, thread_pointer) = match arch {
        Arch::X86_64 => (&X86_64_REGISTERS[..], saved(15), saved(21)),
        _ => (arch.register_names(), saved(8), None),
    };
    saved(names.len() - 1)?;
    let named = names.iter().enumerate().filter_map(|(index, name)| Some((*name, saved(index)?)));
    Some(DumpedThread {
        id: status.u32_at(32)?.into(),
        name: None,
        registers: Registers::from_names(arch, named),
        thread_pointer,
        system_call,
    })
}

fn mapped_files(note: &[u8]) -> Option<Vec<Mapping>> {
    let (count, page) = (usize::try_from(note.u64_at(0)?).ok()?, note.u64_at(8)?);
    let (table, names) = note[16..].split_at_checked(count.checked_mul(24)?)?;
    let file = |(entry, name): (&[u8], &[u8])| {
        Some(Mapping {
            start: Address(entry.u64_at(0)?),
            end: Address(entry.u64_at(8)?),
            // gcore leaves out what the file still holds, which is code and constants.
            permissions: "r-x".into(),
            offset: entry.u64_at(16)?.wrapping_mul(page),
            name: String::from_utf8_lossy(name).into_owned(),
        })
    };
    table.chunks(24).zip(names.split(|byte| *byte == 0)).map(file).collect()
}

fn add_files(dump: &mut Dump, files: Vec<Mapping>) {
    let mut left_out = Vec::new();
    for file in &files {
        let is_code = match dump.maps.binary_search_by_key(&file.start, |mapping| mapping.start) {
            Ok(index) => {
                let mapping = &mut dump.maps[index];
                (mapping.name, mapping.offset) = (file.name.clone(), file.offset);
                mapping.permissions.contains('x')
            }
            Err(_) => {
                left_out.push(file.clone());
                false
            }
        };
        let path = file.name.trim_end_matches(" (deleted)");
        let header = dump.memory.at(file.start.0).filter(|bytes| bytes.starts_with(b"\x7fELF"));
        let extent = header.and_then(extent);
        let looks_like_code =
            header.is_some() || is_code || file.offset == 0 && is_named_like_code(dump, file);
        let last = dump.modules.last_mut().filter(|module| module.wanted.path == path);
        match last {
            // Small libraries map their first page twice, so a header alone does not start one.
            Some(module)
                if extent.is_none() || file.start.0.wrapping_sub(module.base) < module.size =>
            {
                module.size = module.size.max(file.end.0.saturating_sub(module.base));
            }
            // Android maps libraries straight out of an APK, at an offset.
            _ if looks_like_code => {
                let base = if header.is_some() {
                    file.start.0
                } else {
                    file.start.0.wrapping_sub(file.offset)
                };
                let size = extent.unwrap_or(file.end.0.saturating_sub(base));
                dump.modules.push(loaded_module(dump, path.to_owned(), base, size));
            }
            _ => {}
        }
    }
    dump.maps.extend(left_out);
    dump.maps.sort_by_key(|mapping| mapping.start);
}

/// For a core that lacks the file's first page, because it is cut off or was filtered.
fn is_named_like_code(dump: &Dump, file: &Mapping) -> bool {
    dump.memory.at(file.start.0).is_none()
        && (file.name.contains(".so")
            || dump.program_headers.is_some_and(|at| file.contains(Address(at))))
}

fn add_vdso(dump: &mut Dump, base: u64) {
    if let Some((start, image)) = dump.memory.range(base) {
        let image = raw::clamped(image, base - start, 1 << 16);
        let mut module = loaded_module(dump, "[vdso]".into(), base, image.len() as u64);
        module.wanted.contents = Some(image);
        dump.modules.push(module);
    }
}

/// How much address space the image that starts with this header takes.
pub(super) fn extent(header: &[u8]) -> Option<u64> {
    let loads = || Some(program_headers(header)?.iter().filter(|h| h.p_type(LE) == elf::PT_LOAD));
    let end = loads()?.map(|h| h.p_vaddr(LE).saturating_add(h.p_memsz(LE))).max()?;
    end.checked_sub(loads()?.next()?.p_vaddr(LE) & !0xfff)
}

/// Describes the image at `base` from what the core kept of it.
pub(super) fn loaded_module(dump: &Dump, path: String, base: u64, size: u64) -> DumpedModule {
    let header = dump.memory.at(base).filter(|bytes| bytes.starts_with(b"\x7fELF"));
    let id = header.and_then(|header| {
        let segments = program_headers(header)?.iter().filter(|h| h.p_type(LE) == elf::PT_NOTE);
        let mut notes = segments.filter_map(|h| h.notes(LE, header).ok()?).flatten();
        let id =
            notes.find_map(|n| n.ok().filter(|n| n.name() == b"GNU" && n.n_type(LE).0 == 3))?;
        BuildId::from_bytes(id.desc())
    });
    let wanted = Wanted {
        path,
        id,
        arch: Some(dump.arch),
        is_main: dump.program_headers.is_some_and(|at| at.wrapping_sub(base) < size),
        first_page: header.map(|header| header[..header.len().min(1024)].to_vec()),
        ..Wanted::default()
    };
    DumpedModule { base, size, wanted }
}

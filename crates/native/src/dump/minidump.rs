//! Minidumps, as Windows, Breakpad and Crashpad write them.

use bytes::Bytes;
use minidump::system_info::{Cpu, Os};
use minidump::{
    Minidump, MinidumpAssertion, MinidumpContext, MinidumpCrashpadInfo, MinidumpException,
    MinidumpMacCrashInfo, MinidumpMemoryInfoList, MinidumpMiscInfo, MinidumpModuleList,
    MinidumpSystemInfo, MinidumpThreadList, MinidumpThreadNames, Module,
};
use whodunit_case::{Address, Format, Mapping, Note};

use super::{Dump, DumpedModule, DumpedThread, Memory, Signal, mapping};
use crate::arch::{Arch, Registers};
use crate::symbols::{BuildId, Wanted};
use crate::{Error, Result, raw};

const LINUX_COMMAND_LINE: u32 = 0x4767_0006;
const LINUX_MAPS: u32 = 0x4767_0009;

type File<'d> = Minidump<'d, &'d [u8]>;

pub(super) fn read(data: &Bytes) -> Result<Dump> {
    let damaged = |part: &str, error| Error::Damaged(format!("its {part} is unreadable ({error})"));
    let file = Minidump::read(&data[..]).map_err(|error| damaged("header", error))?;
    let system: MinidumpSystemInfo =
        file.get_stream().map_err(|error| damaged("description of the system", error))?;
    let arch = match system.cpu {
        Cpu::X86 => Arch::X86,
        Cpu::X86_64 => Arch::X86_64,
        Cpu::Arm => Arch::Arm,
        Cpu::Arm64 => Arch::Arm64,
        other => return Err(Error::Unsupported(format!("the processor {other}"))),
    };
    let mut dump = Dump::new(Format::Minidump, arch);
    dump.windows = system.os == Os::Windows;
    dump.process.os = Some(format!("{} {}", system.os.long_name(), system.os_parts().0));
    let misc = file.get_stream::<MinidumpMiscInfo>().ok();
    dump.process.pid = misc.as_ref().and_then(|misc| misc.raw.process_id()).map(|id| (*id).into());
    let end = |at: &minidump::format::MINIDUMP_LOCATION_DESCRIPTOR| {
        u64::from(at.rva) + u64::from(at.data_size)
    };
    let length = file.all_streams().map(|stream| end(&stream.location)).max().unwrap_or(0);
    dump.note_missing_bytes(length.saturating_sub(data.len() as u64));

    let threads: MinidumpThreadList =
        file.get_stream().map_err(|error| damaged("list of threads", error))?;
    let listed = file.get_memory().unwrap_or_default();
    let stacks = threads.threads.iter().filter_map(|thread| thread.stack_memory(&listed));
    let ranges = listed.iter().map(|range| (range.base_address(), data.slice_ref(range.bytes())));
    dump.memory =
        Memory::new(ranges.chain(stacks.map(|s| (s.base_address(), data.slice_ref(s.bytes())))));

    let exception = file.get_stream::<MinidumpException>().ok();
    let names = file.get_stream::<MinidumpThreadNames>().unwrap_or_default();
    let registers =
        |context: &MinidumpContext| Registers::from_names(arch, context.valid_registers());
    for thread in &threads.threads {
        let id = thread.raw.thread_id;
        let crash = exception.as_ref().filter(|exception| exception.thread_id == id);
        // The thread's own context is that of the handler which wrote the dump.
        let context = crash.and_then(|crash| crash.context(&system, misc.as_ref()));
        let context = context.or_else(|| {
            // lldb ends a context after the registers that it knows.
            let at = thread.raw.thread_context;
            let mut bytes =
                raw::clamped(data, at.rva.into(), at.data_size.min(4096).into()).to_vec();
            bytes.resize(4096, 0);
            MinidumpContext::read(&bytes, file.endian, &system, misc.as_ref())
                .ok()
                .map(std::borrow::Cow::Owned)
        });
        let thread = DumpedThread {
            id: id.into(),
            name: names.get_name(id).map(Into::into),
            registers: context.as_deref().map(registers).unwrap_or_default(),
            ..DumpedThread::default()
        };
        dump.threads.insert(if crash.is_some() { 0 } else { dump.threads.len() }, thread);
    }
    dump.signal = exception.and_then(|exception| signal(&exception, &system));
    dump.modules = modules(&file, &dump);
    dump.process.name = dump.modules.first().map(|m| raw::file_name(&m.wanted.path).to_owned());
    dump.maps = maps(&file);
    dump.maps.sort_by_key(|mapping| mapping.start);
    // lldb also records the program counter in place of the address that was accessed.
    let pc = dump.threads.first().and_then(|thread| thread.registers.get(arch.pc()));
    let runs =
        pc.and_then(|pc| dump.mapping(pc)).is_some_and(|code| code.permissions.contains('x'));
    if let Some(signal) = dump.signal.as_mut().filter(|signal| runs && signal.address() == pc) {
        signal.error.address.take_if(|_| signal.kind == super::SignalKind::Access);
    }
    add_remarks(&file, &mut dump);
    Ok(dump)
}

fn signal(exception: &MinidumpException, system: &MinidumpSystemInfo) -> Option<Signal> {
    let reason = exception.get_crash_reason(system.os, system.cpu).to_string();
    let (kind, code) = match reason.strip_prefix("EXCEPTION_ACCESS_VIOLATION_") {
        Some(access) => ("EXCEPTION_ACCESS_VIOLATION", Some(access)),
        None => {
            reason.split_once(" / ").map_or((&*reason, None), |(kind, code)| (kind, Some(code)))
        }
    };
    if kind == "DUMP_REQUESTED" {
        return None;
    }
    // Older Breakpad stored no signal code, which reads as SI_USER even for a fault.
    let address = exception.get_crash_address(system.os, system.cpu);
    let code = code.filter(|code| *code != "SI_USER");
    // A general protection fault names no address: Linux and macOS store 0, Windows -1.
    let is_known = !matches!(code, Some("SI_KERNEL" | "EXC_I386_GPFLT")) && address != u64::MAX;
    let mut signal = Signal::new(whodunit_case::Error {
        code: code.map(str::to_owned),
        ..whodunit_case::Error::new(kind, None)
    });
    signal.error.address = Some(Address(address)).filter(|_| is_known && signal.kind.is_fault());
    Some(signal)
}

fn modules(file: &File, dump: &Dump) -> Vec<DumpedModule> {
    let list = file.get_stream::<MinidumpModuleList>().unwrap_or_default();
    let module = |(index, module): (usize, &minidump::MinidumpModule)| {
        let debug_id = module.debug_identifier().map(|id| id.breakpad().to_string());
        let code_id = module.code_identifier().filter(|_| !dump.windows).map(|id| id.to_string());
        let id = code_id.and_then(|id| BuildId::parse(&id)).or_else(|| BuildId::parse(&debug_id?));
        let path = module.code_file().into_owned();
        let wanted =
            Wanted { path, id, arch: Some(dump.arch), is_main: index == 0, ..Wanted::default() };
        DumpedModule { base: module.base_address(), size: module.size(), wanted }
    };
    list.iter().enumerate().map(module).collect()
}

fn maps(file: &File) -> Vec<Mapping> {
    if let Ok(text) = file.get_raw_stream(LINUX_MAPS) {
        return String::from_utf8_lossy(text).lines().filter_map(linux_mapping).collect();
    }
    let Ok(list) = file.get_stream::<MinidumpMemoryInfoList>() else { return Vec::new() };
    let used = list.iter().filter(|info| info.state != minidump::format::MemoryState::MEM_FREE);
    used.map(|info| {
        let rights = [info.is_readable(), info.is_writable(), info.is_executable()];
        mapping(info.raw.base_address, info.raw.region_size, rights)
    })
    .collect()
}

/// Reads a line of `/proc/PID/maps`.
pub(crate) fn linux_mapping(line: &str) -> Option<Mapping> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    Some(Mapping {
        start: Address::parse(start)?,
        end: Address::parse(end)?,
        permissions: fields.next()?.get(..3)?.to_owned(),
        offset: Address::parse(fields.next()?)?.0,
        name: fields.nth(2).unwrap_or_default().trim().to_owned(),
    })
}

fn add_remarks(file: &File, dump: &mut Dump) {
    let command_line = file.get_raw_stream(LINUX_COMMAND_LINE).ok().map(String::from_utf8_lossy);
    dump.process.command_line = command_line.map(|line| line.replace('\0', " ").trim().to_owned());
    let assertion = file.get_stream::<MinidumpAssertion>().ok().and_then(|a| a.expression());
    let apple = file.get_stream::<MinidumpMacCrashInfo>().ok();
    let apple = apple.and_then(|info| info.raw.iter().find_map(|r| Some(r.message()?.to_owned())));
    dump.abort_message = assertion.filter(|text| !text.is_empty()).or(apple);
    if let Ok(crashpad) = file.get_stream::<MinidumpCrashpadInfo>() {
        let annotations = crashpad.simple_annotations;
        dump.process.version = ["ver", "version"].iter().find_map(|k| annotations.get(*k)).cloned();
        dump.notes.extend(annotations.into_iter().map(|(label, text)| Note { label, text }));
    }
}

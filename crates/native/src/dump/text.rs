//! A text report as a very small dump: one thread's registers, and the memory near them.

use whodunit_case::Report;

use super::{Dump, DumpedModule, DumpedThread, Memory, Signal};
use crate::arch::{Arch, Registers};
use crate::symbols::Wanted;

pub(crate) fn from_report(report: &Report) -> Option<Dump> {
    let thread = report.faulting_thread()?;
    let arch = [("rip", Arch::X86_64), ("x0", Arch::Arm64)]
        .into_iter()
        .find_map(|(name, arch)| thread.registers.contains_key(name).then_some(arch))?;
    let mut dump = Dump::new(report.format, arch);
    dump.signal = Some(Signal::new(report.error.clone()?));
    let named = thread.registers.iter().map(|(name, value)| (name.as_str(), value.0));
    dump.threads = vec![DumpedThread {
        registers: Registers::from_names(arch, named),
        ..DumpedThread::default()
    }];
    dump.memory = Memory::new(report.memory.iter().map(|m| (m.start.0, m.bytes.clone().into())));

    let top = thread.frames.first()?;
    let offset = top.module_offset?.0;
    let base = thread.program_counter()?.0.checked_sub(offset)?;
    let wanted = Wanted::for_frame(top, report)?;
    dump.modules = vec![DumpedModule { base, size: offset.saturating_add(16), wanted }];
    Some(dump)
}

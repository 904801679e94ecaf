//! Modules from the dynamic linker's own list, for cores that name no files, as qemu's do not.

use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, elf};

use super::elf::{extent, loaded_module, program_headers};
use super::{Dump, DumpedModule};
use crate::raw::Fields;

const DT_DEBUG: u64 = 21;
const MOST_LIBRARIES: usize = 4096;

/// `executable` is the program's file; without it the core must hold the program's first page.
pub(crate) fn modules_from_link_map(
    dump: &Dump,
    executable: Option<&[u8]>,
) -> Option<Vec<DumpedModule>> {
    let headers_at = dump.program_headers?;
    let executable = executable.or_else(|| dump.memory.at(headers_at & !0xfff))?;
    let base = headers_at.checked_sub(executable.u64_at(32)?)?;
    let of_type = |kind| program_headers(executable)?.iter().find(|h| h.p_type(LE) == kind);
    let bias = base.wrapping_sub(of_type(elf::PT_LOAD)?.p_vaddr(LE) & !0xfff);
    let name = dump.process.name.clone().unwrap_or_default();
    let mut modules = vec![loaded_module(dump, name, base, extent(executable)?)];

    let word = |at: u64, offset| dump.memory.word(at.wrapping_add(offset));
    let first = of_type(elf::PT_DYNAMIC).and_then(|dynamic| {
        let entries = dump.memory.at(bias.wrapping_add(dynamic.p_vaddr(LE)))?;
        let debug = entries.chunks(16).take(256).find(|entry| entry.u64_at(0) == Some(DT_DEBUG))?;
        word(debug.u64_at(8)?, 8)
    });
    let links = std::iter::successors(first, |link| word(*link, 24).filter(|next| *next != 0));
    for link in links.take(MOST_LIBRARIES) {
        let (Some(base), Some(name), Some(dynamic)) =
            (word(link, 0), word(link, 8), word(link, 16))
        else {
            break;
        };
        // The linker's own name lies in the executable's read-only part.
        let in_file = || executable.get(name.checked_sub(modules[0].base)? as usize..);
        let path = dump.memory.at(name).or_else(in_file).and_then(|name| name.text_at(0, 4096));
        let Some(path) = path.filter(|path| !path.is_empty()) else { continue };
        if modules.iter().any(|module| dynamic.wrapping_sub(module.base) < module.size) {
            continue;
        }
        // Writable data follows the dynamic section; the file, once found, gives the exact size.
        let end = dump.mapping(dynamic).map_or(dynamic, |mapping| mapping.end.0);
        let mut module = loaded_module(dump, path, base, end.saturating_sub(base));
        module.wanted.dynamic_section = Some(dynamic.wrapping_sub(base));
        modules.push(module);
    }
    Some(modules)
}

//! Registers, memory dumps and maps, as text reports print them.

use std::collections::BTreeMap;

use whodunit_case::{Address, Mapping, MemoryRange};

use crate::scan::Scan;

const NAMED_REGISTERS: &[&str] = &[
    "sp", "lr", "pc", "fp", "ip", "sl", "pst", "pstate", "cpsr", "esr", "far", "rax", "rbx", "rcx",
    "rdx", "rsi", "rdi", "rbp", "rsp", "rip", "rfl", "rflags", "eax", "ebx", "ecx", "edx", "esi",
    "edi", "ebp", "esp", "eip", "efl", "eflags", "cr2", "ra", "gp", "tp",
];

pub(crate) fn is_register(name: &str) -> bool {
    let numbered = name
        .strip_prefix(['x', 'r', 'R'])
        .is_some_and(|number| number.len() <= 2 && number.is_digits());
    numbered || NAMED_REGISTERS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Reads `x0 1f  x1 2a`, `x0:1f x1:2a` or `RAX=0x1f, RBX=0x2a`; false if the line is none of them.
pub(crate) fn read_registers(line: &str, registers: &mut BTreeMap<String, Address>) -> bool {
    let mut words = line.split([' ', '\t', ':', '=', ',']).filter(|word| !word.is_empty());
    let mut any = false;
    while let (Some(name), Some(value)) = (words.next(), words.next().and_then(Address::parse)) {
        if is_register(name) {
            registers.insert(name.to_ascii_lowercase(), value);
            any = true;
        } else if !any {
            break;
        }
    }
    any
}

/// `start-end perms offset …name`. `skipped` columns stand between the offset and the name.
pub(crate) fn mapping(line: &str, skipped: usize) -> Option<Mapping> {
    let mut rest = line.trim_start().trim_start_matches("--->");
    let mut word = || {
        let text = rest.trim_ascii_start();
        let (word, after) = text.split_once(' ').unwrap_or((text, ""));
        rest = after;
        word
    };
    let (start, end) = word().split_once('-')?;
    let (start, end) = (Address::parse(start)?, Address::parse(end)?);
    let permissions = word()
        .get(..3)
        .filter(|rights| rights.bytes().all(|byte| b"rwx-".contains(&byte)))?
        .to_owned();
    let offset = Address::parse(word())?.0;
    (0..skipped).for_each(|_| _ = word());
    // Tombstones print the last address, not the one past it.
    let end = Address(end.0.saturating_add(end.0 & 1));
    let name = rest.trim().before(" (BuildId").before(" (load b").to_owned();
    Some(Mapping { start, end, permissions, offset, name })
}

/// Adds a row of little-endian words, `address word word …`, to the range that it continues.
pub(crate) fn read_memory_row(line: &str, range: &mut MemoryRange) -> bool {
    let mut words = line.split_ascii_whitespace();
    let width = words.clone().next().map_or(0, str::len);
    let Some(start) = words.next().filter(|_| matches!(width, 8 | 16)).and_then(Address::parse)
    else {
        return false;
    };
    if range.bytes.is_empty() {
        range.start = start;
    }
    if range.start.0.wrapping_add(range.bytes.len() as u64) == start.0 {
        let values = words
            .take(32 / width)
            .map_while(|word| Address::parse(word).filter(|_| word.len() == width));
        values.for_each(|value| range.bytes.extend(&value.0.to_le_bytes()[..width / 2]));
    }
    true
}

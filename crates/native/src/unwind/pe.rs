//! The unwind tables of 64-bit Windows, which describe how to undo each function's prologue.

use crate::arch::{Arch, Registers};
use crate::process::Process;
use crate::raw::{self, Fields};
use crate::symbols::Image;

/// From Windows' register numbers to DWARF's.
const REGISTERS: [u8; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];
const CHAINED: u8 = 4;

pub(super) fn caller(
    process: &Process,
    image: &Image,
    offset: u64,
    callee: &Registers,
) -> Option<Registers> {
    let arch = Some(process.arch()).filter(|arch| *arch == Arch::X86_64)?;
    let table = image.section("pdata")?;
    let start = |entry: &[u8; 12]| entry.uint_at(0, 4).unwrap_or(0);
    let entry = raw::last_at_or_before(table.as_chunks().0, offset, start);
    // A function with no entry is a leaf, which leaves the stack as it found it.
    let mut entry =
        entry.filter(|entry| Some(offset) < entry.uint_at(4, 4)).map(|entry| &entry[..]);
    let mut done = entry.map_or(Some(0), |entry| Some(offset - entry.uint_at(0, 4)?))?;
    let (mut caller, mut sp) = (*callee, callee.get(arch.sp())?);
    for _ in 0..32 {
        let Some(current) = entry else { break };
        let info = image.at(image.link_base.wrapping_add(current.uint_at(8, 4)?))?;
        let &[flags, _, count, frame] = info.first_chunk()?;
        let mut codes = info.get(4..4 + usize::from(count) * 2)?;
        let frame_pointer =
            caller.get(REGISTERS[usize::from(frame & 15)]).filter(|_| frame & 15 != 0);
        let frame_base =
            frame_pointer.map(|pointer| pointer.wrapping_sub(u64::from(frame >> 4) * 16));
        let saves_at = frame_base.unwrap_or(sp);
        while let Some(&[at, code]) = codes.first_chunk() {
            let (operation, argument) = (code & 15, code >> 4);
            let (slots, operand) = match (operation, argument) {
                (1, 0) | (4 | 6 | 8, _) => (2, codes.uint_at(2, 2)? * 8),
                (1 | 5 | 9, _) => (3, codes.uint_at(2, 4)?),
                _ => (1, u64::from(argument) * 8 + 8),
            };
            codes = codes.get(slots * 2..)?;
            let register = REGISTERS[usize::from(argument)];
            match operation {
                _ if u64::from(at) > done => {}
                0 => {
                    caller.set(register, process.word(sp));
                    sp = sp.wrapping_add(8);
                }
                1 | 2 => sp = sp.wrapping_add(operand),
                3 => sp = frame_base?,
                4 | 5 => caller.set(register, process.word(saves_at.wrapping_add(operand))),
                10 => return None,
                _ => {}
            }
        }
        let after_codes = 4 + usize::from(count).next_multiple_of(2) * 2;
        (entry, done) = (info.get(after_codes..).filter(|_| flags >> 3 & CHAINED != 0), u64::MAX);
    }
    caller.set(arch.pc(), process.word(sp));
    caller.set(arch.sp(), Some(sp.wrapping_add(8)));
    Some(caller)
}

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand, ShiftStyle, SizeCode};

use super::{Access, Flow, Instruction, Slot, Source, Sum};
use crate::arch::Register;
use crate::raw::Fields;

/// Stands for the stack pointer in some operands and for zero in the others.
const SP_OR_ZERO: u16 = 31;

fn read(bytes: &[u8]) -> Option<yaxpeax_arm::armv8::a64::Instruction> {
    InstDecoder::default().decode(&mut U8Reader::new(bytes.get(..4)?)).ok()
}

pub(super) fn disassemble(bytes: &[u8]) -> Option<String> {
    Some(read(bytes)?.to_string())
}

fn register(operand: Operand) -> Option<Register> {
    match operand {
        Operand::Register(_, SP_OR_ZERO) => None,
        Operand::Register(_, number) | Operand::RegisterOrSP(_, number) => Some(number as u8),
        _ => None,
    }
}

fn value(operand: Operand, address: u64) -> Option<Sum> {
    Some(match operand {
        Operand::Register(_, SP_OR_ZERO) | Operand::RegShift(_, _, _, SP_OR_ZERO) => {
            Sum::constant(0)
        }
        Operand::Immediate(value) => Sum::constant(value.into()),
        Operand::Imm64(value) => Sum::constant(value),
        Operand::Imm16(value) => Sum::constant(value.into()),
        Operand::ImmShift(value, shift) => Sum::constant(u64::from(value) << (shift & 63)),
        Operand::PCOffset(offset) => Sum::constant(address.wrapping_add_signed(offset)),
        Operand::RegShift(ShiftStyle::LSR | ShiftStyle::ASR | ShiftStyle::ROR, ..) => return None,
        Operand::RegShift(_, shift, _, index) => {
            Sum { index: Some((index as u8, 1 << (shift & 63))), ..Sum::default() }
        }
        other => Sum::register(register(other)?, 0),
    })
}

/// The address that a memory operand names, and what it then adds to its base register.
fn memory(operand: Operand) -> Option<(Sum, Option<u64>)> {
    let at = |base: u16, offset: i32| Sum::register(base as u8, offset as u64);
    Some(match operand {
        Operand::RegPreIndex(base, offset, updates) => {
            (at(base, offset), updates.then_some(offset as u64))
        }
        Operand::RegPostIndex(base, offset) => (at(base, 0), Some(offset as u64)),
        Operand::RegPostIndexReg(base, _) => (at(base, 0), None),
        Operand::RegRegOffset(base, index, _, _, shift) => {
            (Sum { index: Some((index as u8, 1 << (shift & 63))), ..at(base, 0) }, None)
        }
        _ => return None,
    })
}

pub(super) fn decode(address: u64, bytes: &[u8]) -> Option<Instruction> {
    use Opcode::*;
    let mut instruction = Instruction { address, length: 4, ..Instruction::default() };
    let word = bytes.u32_at(0)?;
    let Some(raw) = read(bytes) else {
        // Instructions have one length, so one that is not understood need not stop the rest.
        return Some(Instruction { changes: 1 << (word & 31) & !(1 << 31), ..instruction });
    };
    let operands = raw.operands;
    let target = operands.iter().find(|operand| matches!(operand, Operand::PCOffset(_)));
    let target = value(*target.unwrap_or(&operands[0]), address).unwrap_or_default();
    instruction.flow = match raw.opcode {
        BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => Flow::Call(Source::Sum(target)),
        B | BR | BRAA | BRAAZ | BRAB | BRABZ => Flow::Jump(Source::Sum(target)),
        Bcc(_) | CBZ | CBNZ | TBZ | TBNZ => Flow::Branch(target.offset),
        RET | RETAA | RETAB => Flow::Return,
        BRK | UDF | HLT => Flow::Trap,
        _ => Flow::Next,
    };
    if let Some(position) = operands.iter().position(|operand| memory(*operand).is_some()) {
        add_access(
            &mut instruction,
            &raw.opcode.to_string(),
            &operands[..position],
            operands[position],
        );
    } else if let Some(changed) = register(operands[0])
        && instruction.flow == Flow::Next
        && !matches!(raw.opcode, CCMP | CCMN)
    {
        instruction.changes = 1 << changed;
        let source = computed(raw.opcode, operands, address).map(Source::Sum);
        instruction.moves.extend(source.map(|source| (Slot::Register(changed), source)));
    }
    Some(instruction)
}

fn add_access(instruction: &mut Instruction, name: &str, data: &[Operand], operand: Operand) {
    let Some((at, update)) = memory(operand).filter(|_| !name.starts_with("prf")) else { return };
    let size = match (data.first(), name.as_bytes()) {
        (_, [.., b'b']) => 1,
        (_, [.., b'h']) => 2,
        (_, [.., b'w']) | (Some(Operand::Register(SizeCode::W, _)), _) => 4,
        _ => 8,
    };
    let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_load = is_one_of(&["ldr", "ldur", "ldp", "ldnp", "ldar", "ldap", "ldx", "ldax", "ld1"]);
    let is_store = is_one_of(&["str", "stur", "stp", "stnp", "stlr"]);
    instruction.accesses.push(Access {
        at,
        size: size * data.len().max(1) as u8,
        writes: !is_load,
    });
    for (position, operand) in data.iter().enumerate() {
        let at = Sum { offset: at.offset.wrapping_add(position as u64 * u64::from(size)), ..at };
        if is_store {
            let stored = value(*operand, instruction.address);
            instruction.moves.extend(stored.map(|stored| (Slot::Memory(at), Source::Sum(stored))));
        } else if let Some(changed) = register(*operand) {
            instruction.changes |= 1 << changed;
            instruction
                .moves
                .extend(is_load.then_some((Slot::Register(changed), Source::Load(at, size))));
        }
    }
    if let Some((base, by)) = at.base.zip(update) {
        instruction.changes |= 1 << base;
        instruction.moves.push((Slot::Register(base), Source::Sum(Sum::register(base, by))));
    }
}

fn computed(opcode: Opcode, operands: [Operand; 4], address: u64) -> Option<Sum> {
    let operand = |index: usize| value(operands[index], address);
    let constant = |index| Source::Sum(operand(index)?).as_constant();
    match opcode {
        Opcode::ADRP => value(operands[1], address & !0xfff),
        Opcode::ADR | Opcode::MOVZ => operand(1),
        Opcode::ADD | Opcode::ADDS => {
            let added = operand(2)?;
            let index = added.index.or(added.base.map(|index| (index, 1)));
            Some(Sum { base: operand(1)?.base, index, offset: added.offset })
        }
        Opcode::SUB | Opcode::SUBS => {
            Some(Sum { offset: constant(2)?.wrapping_neg(), ..operand(1)? })
        }
        // `mov` is an `orr` with zero.
        Opcode::ORR if constant(1) == Some(0) => match operand(2)? {
            Sum { index: Some((source, 1)), .. } => Some(Sum::register(source, 0)),
            other => Some(other),
        },
        // Sign extensions and left shifts are bit-field moves.
        Opcode::SBFM | Opcode::UBFM => match (constant(2)?, constant(3)?) {
            (0, _) => operand(1),
            (right, top) if top < right && right > 32 => Some(Sum {
                index: Some((operand(1)?.base?, 1 << (64 - right.min(63)))),
                ..Sum::default()
            }),
            _ => None,
        },
        _ => None,
    }
}

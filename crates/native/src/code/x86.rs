use iced_x86::{
    Decoder, DecoderOptions, FastFormatter, FlowControl, InstructionInfoFactory, Mnemonic,
    OpAccess, OpKind,
};

use super::{Access, Flow, Instruction, Slot, Source, Sum};
use crate::arch::{Arch, Register};

fn read(arch: Arch, address: u64, bytes: &[u8]) -> Option<iced_x86::Instruction> {
    let bits = arch.word_size() as u32 * 8;
    let raw = Decoder::with_ip(bits, &bytes[..bytes.len().min(15)], address, DecoderOptions::NONE)
        .decode();
    (!raw.is_invalid()).then_some(raw)
}

pub(super) fn disassemble(arch: Arch, address: u64, bytes: &[u8]) -> Option<String> {
    let mut formatter = FastFormatter::new();
    let options = formatter.options_mut();
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    formatter.format(&read(arch, address, bytes)?, &mut text);
    Some(text)
}

fn number(arch: Arch, register: iced_x86::Register) -> Option<Register> {
    const DWARF_ORDER: [u8; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let number = register.is_gpr().then(|| register.full_register().number() as u8)?;
    let reordered = DWARF_ORDER.get(usize::from(number)).filter(|_| arch == Arch::X86_64);
    Some(reordered.copied().unwrap_or(number))
}

pub(super) fn decode(arch: Arch, address: u64, bytes: &[u8]) -> Option<Instruction> {
    let raw = read(arch, address, bytes)?;
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(&raw);
    let writes = |access| {
        matches!(
            access,
            OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite
        )
    };
    // Thread-local addresses depend on a base that is not among the registers.
    let is_flat = !matches!(raw.segment_prefix(), iced_x86::Register::FS | iced_x86::Register::GS);
    let sum = |base, index, scale: u32, offset: u64| Sum {
        base: number(arch, base),
        index: number(arch, index).map(|index| (index, scale.into())),
        offset: if arch == Arch::X86 && number(arch, base).is_some() {
            offset as i32 as u64
        } else {
            offset
        },
    };
    let memory = sum(
        raw.memory_base(),
        raw.memory_index(),
        raw.memory_index_scale(),
        raw.memory_displacement64(),
    );
    let operand =
        |index: u32| match raw.try_op_kind(index).ok().filter(|_| index < raw.op_count())? {
            OpKind::Register => number(arch, raw.op_register(index)).map(Source::register),
            OpKind::Memory => is_flat.then(|| Source::Load(memory, raw.memory_size().size() as u8)),
            OpKind::NearBranch32 | OpKind::NearBranch64 => {
                Some(Source::constant(raw.near_branch_target()))
            }
            _ => raw.try_immediate(index).ok().map(Source::constant),
        };
    let unknown = Source::register(u8::MAX >> 2);
    let flow = match raw.flow_control() {
        _ if raw.mnemonic() == Mnemonic::Syscall => Flow::Next,
        FlowControl::Call | FlowControl::IndirectCall => Flow::Call(operand(0).unwrap_or(unknown)),
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
            Flow::Jump(operand(0).unwrap_or(unknown))
        }
        FlowControl::ConditionalBranch => Flow::Branch(raw.near_branch_target()),
        FlowControl::Return => Flow::Return,
        FlowControl::Exception => Flow::Trap,
        _ if raw.mnemonic() == Mnemonic::Int3 => Flow::Trap,
        _ => Flow::Next,
    };
    let accesses = (info.used_memory().iter())
        .filter(|used| is_flat && used.access() != OpAccess::NoMemAccess)
        .map(|used| Access {
            at: sum(used.base(), used.index(), used.scale(), used.displacement()),
            size: used.memory_size().size() as u8,
            writes: writes(used.access()),
        });
    let changed = info.used_registers().iter().filter(|used| writes(used.access()));
    let is_division = matches!(raw.mnemonic(), Mnemonic::Div | Mnemonic::Idiv);
    Some(Instruction {
        address,
        length: raw.len() as u8,
        flow,
        accesses: accesses.collect(),
        changes: changed
            .filter_map(|used| number(arch, used.register()))
            .fold(0, |set, r| set | 1 << r),
        moves: moved(raw.mnemonic(), [0, 1, 2].map(operand), memory).into_iter().collect(),
        divisor: operand(0).filter(|_| is_division),
    })
}

fn moved(mnemonic: Mnemonic, operands: [Option<Source>; 3], memory: Sum) -> Option<(Slot, Source)> {
    use Mnemonic::*;
    let target = match (mnemonic, operands[0]) {
        (Cdqe | Cwde, _) => return Some((Slot::Register(0), Source::register(0))),
        (Mov, Some(Source::Load(at, _))) => return Some((Slot::Memory(at), operands[1]?)),
        (_, Some(Source::Sum(Sum { base: Some(register), .. }))) => register,
        _ => return None,
    };
    let scaled =
        |register, scale| Source::Sum(Sum { index: Some((register, scale)), ..Sum::default() });
    let source = match (mnemonic, operands[1]?, operands[2]) {
        (Mov | Movzx | Movsx | Movsxd, source, _) => source,
        (Lea, ..) => Source::Sum(memory),
        (Xor | Sub, source, _) if source == Source::register(target) => Source::constant(0),
        (Add, Source::Sum(Sum { base, offset, .. }), _) => {
            Source::Sum(Sum { base: Some(target), index: base.map(|index| (index, 1)), offset })
        }
        (Sub, source, _) => {
            Source::Sum(Sum::register(target, source.as_constant()?.wrapping_neg()))
        }
        (Shl | Sal, source, _) => scaled(target, 1 << (source.as_constant()? & 63)),
        (Imul, Source::Sum(Sum { base: Some(index), .. }), Some(by)) => {
            scaled(index, by.as_constant()?)
        }
        _ => return None,
    };
    Some((Slot::Register(target), source))
}

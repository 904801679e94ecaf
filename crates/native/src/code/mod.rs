//! Machine instructions, reduced to how they move values and control.

mod arm64;
mod function;
mod x86;

pub(crate) use self::function::{Function, Slot};
use crate::arch::{Arch, Register, Registers};

#[derive(Clone, Debug, Default)]
pub(crate) struct Instruction {
    pub(crate) address: u64,
    pub(crate) length: u8,
    pub(crate) flow: Flow,
    pub(crate) accesses: Vec<Access>,
    /// The registers that it changes, as a bit set.
    pub(crate) changes: u64,
    /// What it puts where, as far as that is understood.
    pub(crate) moves: Vec<(Slot, Source)>,
    pub(crate) divisor: Option<Source>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Flow {
    #[default]
    Next,
    Call(Source),
    Jump(Source),
    Branch(u64),
    Return,
    /// An instruction that is there to stop the program.
    Trap,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) at: Sum,
    pub(crate) size: u8,
    pub(crate) writes: bool,
}

/// `base + index * scale + offset`. A constant has neither register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sum {
    pub(crate) base: Option<Register>,
    pub(crate) index: Option<(Register, u64)>,
    pub(crate) offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Sum(Sum),
    /// So many bytes from memory.
    Load(Sum, u8),
}

impl Sum {
    pub(crate) fn register(register: Register, offset: u64) -> Self {
        Self { base: Some(register), index: None, offset }
    }

    pub(crate) fn constant(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub(crate) fn value(self, registers: &Registers) -> Option<u64> {
        let base = self.base.map_or(Some(0), |base| registers.get(base))?;
        let scaled = |(index, scale)| Some(registers.get(index)?.wrapping_mul(scale));
        Some(base.wrapping_add(self.index.map_or(Some(0), scaled)?).wrapping_add(self.offset))
    }
}

impl Source {
    pub(crate) fn register(register: Register) -> Self {
        Self::Sum(Sum::register(register, 0))
    }

    pub(crate) fn constant(value: u64) -> Self {
        Self::Sum(Sum::constant(value))
    }

    pub(crate) fn as_constant(self) -> Option<u64> {
        match self {
            Self::Sum(Sum { base: None, index: None, offset }) => Some(offset),
            _ => None,
        }
    }
}

impl Instruction {
    pub(crate) fn decode(arch: Arch, address: u64, bytes: &[u8]) -> Option<Self> {
        let mut instruction = match arch {
            Arch::X86 | Arch::X86_64 => x86::decode(arch, address, bytes),
            Arch::Arm64 => arm64::decode(address, bytes),
            Arch::Arm => None,
        }?;
        if let Flow::Call(_) = instruction.flow {
            instruction.changes = !arch.preserved();
        }
        Some(instruction)
    }

    pub(crate) fn end(&self) -> u64 {
        self.address.wrapping_add(self.length.into())
    }

    pub(crate) fn source_of(&self, slot: Slot) -> Option<Source> {
        self.moves.iter().find(|(target, _)| *target == slot).map(|(_, source)| *source)
    }

    /// Where a call or jump leads.
    pub(crate) fn target(&self) -> Option<Source> {
        match self.flow {
            Flow::Call(target) | Flow::Jump(target) => Some(target),
            Flow::Branch(target) => Some(Source::constant(target)),
            Flow::Next | Flow::Return | Flow::Trap => None,
        }
    }
}

/// The instruction in assembly language.
pub(crate) fn disassemble(arch: Arch, address: u64, bytes: &[u8]) -> Option<String> {
    match arch {
        Arch::X86 | Arch::X86_64 => x86::disassemble(arch, address, bytes),
        Arch::Arm64 => arm64::disassemble(bytes),
        Arch::Arm => None,
    }
}

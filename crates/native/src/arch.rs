//! Processors and their registers, numbered as DWARF numbers them.

use std::collections::BTreeMap;

use whodunit_case::Address;

pub(crate) type Register = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arch {
    X86,
    X86_64,
    Arm,
    Arm64,
}

impl Arch {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::X86 => "x86",
            Self::X86_64 => "x86_64",
            Self::Arm => "arm",
            Self::Arm64 => "arm64",
        }
    }

    pub(crate) fn word_size(self) -> u64 {
        if matches!(self, Self::X86 | Self::Arm) { 4 } else { 8 }
    }

    /// The program counter comes last.
    pub(crate) fn register_names(self) -> &'static [&'static str] {
        match self {
            Self::X86 => &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip"],
            Self::X86_64 => &[
                "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11",
                "r12", "r13", "r14", "r15", "rip",
            ],
            Self::Arm => &[
                "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12",
                "sp", "lr", "pc",
            ],
            Self::Arm64 => &[
                "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12",
                "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",
                "x25", "x26", "x27", "x28", "x29", "lr", "sp", "pc",
            ],
        }
    }

    pub(crate) fn register(self, name: &str) -> Option<Register> {
        match (self, name.trim_start_matches('$')) {
            (_, "fp") => Some(self.fp()),
            (_, "sp") | (Self::Arm, "r13") => Some(self.sp()),
            (_, "pc") | (Self::Arm, "r15") => Some(self.pc()),
            (Self::Arm, "r14") | (Self::Arm64, "x30") => self.link_register(),
            (_, name) => self.register_names().iter().position(|n| *n == name).map(|n| n as u8),
        }
    }

    pub(crate) fn pc(self) -> Register {
        self.register_names().len() as u8 - 1
    }

    pub(crate) fn sp(self) -> Register {
        match self {
            Self::X86 => 4,
            Self::X86_64 => 7,
            Self::Arm => 13,
            Self::Arm64 => 31,
        }
    }

    pub(crate) fn fp(self) -> Register {
        match self {
            Self::X86 => 5,
            Self::X86_64 => 6,
            Self::Arm => 11,
            Self::Arm64 => 29,
        }
    }

    pub(crate) fn link_register(self) -> Option<Register> {
        match self {
            Self::X86 | Self::X86_64 => None,
            Self::Arm => Some(14),
            Self::Arm64 => Some(30),
        }
    }

    /// The registers that survive a call, as a bit set.
    pub(crate) fn preserved(self) -> u64 {
        match self {
            Self::X86 => 0b1111_1000,
            Self::X86_64 => 0b1111_0000_1100_1000,
            Self::Arm => 0b10_1111_1111_0000,
            Self::Arm64 => 0x7ff << 19 | 1 << 31,
        }
    }

    pub(crate) fn arguments(self, windows: bool) -> &'static [Register] {
        match self {
            Self::X86 => &[],
            Self::X86_64 if windows => &[2, 1, 8, 9],
            Self::X86_64 => &[5, 4, 1, 2, 8, 9],
            Self::Arm => &[0, 1, 2, 3],
            Self::Arm64 => &[0, 1, 2, 3, 4, 5, 6, 7],
        }
    }

    /// Drops the top byte, which AArch64 ignores and allocators use as a tag.
    pub(crate) fn untagged(self, pointer: u64) -> u64 {
        if self == Self::Arm64 { pointer & (u64::MAX >> 8) } else { pointer }
    }
}

/// The registers whose values are known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Registers {
    values: [u64; 33],
    known: u64,
}

impl Default for Registers {
    fn default() -> Self {
        Self { values: [0; 33], known: 0 }
    }
}

impl Registers {
    pub(crate) fn from_names<'n>(
        arch: Arch,
        named: impl IntoIterator<Item = (&'n str, u64)>,
    ) -> Self {
        let mut registers = Self::default();
        for (name, value) in named {
            if let Some(register) = arch.register(name) {
                registers.set(register, Some(value));
            }
        }
        registers
    }

    pub(crate) fn get(&self, register: Register) -> Option<u64> {
        self.values.get(usize::from(register)).copied().filter(|_| self.known >> register & 1 == 1)
    }

    pub(crate) fn set(&mut self, register: Register, value: Option<u64>) {
        if let Some(slot) = self.values.get_mut(usize::from(register)) {
            *slot = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u64::from(value.is_some()) << register;
        }
    }

    /// Forgets every register that is not in the bit set.
    pub(crate) fn only(mut self, kept: u64) -> Self {
        self.known &= kept;
        self
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Register, u64)> {
        (0..33).filter_map(|register| Some((register, self.get(register)?)))
    }

    pub(crate) fn by_name(&self, arch: Arch) -> BTreeMap<String, Address> {
        let name = |register| arch.register_names().get(usize::from(register));
        self.iter().filter_map(|(r, value)| Some((name(r)?.to_string(), Address(value)))).collect()
    }
}

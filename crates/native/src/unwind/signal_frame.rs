//! The context that Linux saves on the stack when it runs a signal handler.

use whodunit_case::Address;

use super::StackFrame;
use crate::arch::{Arch, Registers};
use crate::dump::Signal;
use crate::process::Process;
use crate::raw::Fields;

/// `mov $15, %rax; syscall` and `mov x8, #139; svc #0`: the call to `rt_sigreturn`.
const X86_64_TRAMPOLINE: &[u8] = b"\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
const ARM64_TRAMPOLINE: &[u8] = b"\x68\x11\x80\xd2\x01\0\0\xd4";
/// The order of `sigcontext`.
const X86_64_REGISTERS: [&str; 17] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax",
    "rcx", "rsp", "rip",
];

pub(super) fn is_trampoline(process: &Process, address: u64) -> bool {
    let code = if process.arch() == Arch::Arm64 { ARM64_TRAMPOLINE } else { X86_64_TRAMPOLINE };
    process.bytes(address).is_some_and(|bytes| bytes.starts_with(code))
}

/// The registers of the code that was interrupted, if this frame is the return from a handler.
pub(super) fn interrupted(process: &Process, frame: &StackFrame) -> Option<Registers> {
    let arch = process.arch();
    let saved = process.dump.memory.at(frame.sp).filter(|_| is_trampoline(process, frame.pc))?;
    let (start, names) = if arch == Arch::Arm64 {
        (312, arch.register_names())
    } else {
        (40, &X86_64_REGISTERS[..])
    };
    let values =
        saved.get(start..start + names.len() * 8)?.chunks(8).filter_map(|word| word.u64_at(0));
    Some(Registers::from_names(arch, names.iter().copied().zip(values)))
}

/// The fault that a handler was called for, given the frame that the handler returns to.
pub(crate) fn handled_fault(process: &Process, trampoline: &StackFrame) -> Option<Signal> {
    let saved = process.dump.memory.at(trampoline.sp)?;
    // `siginfo` is filled in only for handlers that ask for it; the processor's own record always is.
    let (info, number, address) = if process.arch() == Arch::Arm64 {
        let address = saved.u64_at(304).filter(|address| *address != 0);
        (saved, address.map_or(saved.u32_at(0)?, |_| 11), address)
    } else {
        match saved.u64_at(200)? {
            14 => (saved.get(304..)?, 11, saved.u64_at(216)),
            12 | 13 => (&[][..], 11, None),
            6 => (&[][..], 4, None),
            // Trap 0 is a division, and also what is there when no trap happened.
            0 if process.instruction(saved.u64_at(168)?)?.divisor.is_some() => (&[][..], 8, None),
            _ => return None,
        }
    };
    let from_info =
        Signal::from_siginfo(info, None).filter(|s| s.kind.is_fault() && s.address() == address);
    let mut signal = from_info.or_else(|| Signal::from_linux_number(number))?;
    signal.error.address = address.map(Address);
    signal.kind.is_fault().then_some(signal)
}

//! Lets the `STACK` records of a Breakpad file recover a caller's registers.

use breakpad_symbols::FrameWalker;

use crate::arch::Registers;
use crate::process::Process;

pub(super) struct Walker<'w> {
    pub(super) process: &'w Process,
    pub(super) offset: u64,
    pub(super) callee: &'w Registers,
    /// The size of the arguments of the function that this frame called, if it called one.
    pub(super) parameters_below: Option<u32>,
    pub(super) caller: Registers,
}

impl FrameWalker for Walker<'_> {
    fn get_instruction(&self) -> u64 {
        self.offset
    }

    fn has_grand_callee(&self) -> bool {
        self.parameters_below.is_some()
    }

    fn get_grand_callee_parameter_size(&self) -> u32 {
        self.parameters_below.unwrap_or(0)
    }

    fn get_register_at_address(&self, address: u64) -> Option<u64> {
        self.process.word(address)
    }

    fn get_callee_register(&self, name: &str) -> Option<u64> {
        self.callee.get(self.process.arch().register(name)?)
    }

    fn set_caller_register(&mut self, name: &str, value: u64) -> Option<()> {
        self.caller.set(self.process.arch().register(name)?, Some(value));
        Some(())
    }

    fn clear_caller_register(&mut self, name: &str) {
        if let Some(register) = self.process.arch().register(name) {
            self.caller.set(register, None);
        }
    }

    fn set_cfa(&mut self, value: u64) -> Option<()> {
        self.set_caller_register("sp", value)
    }

    fn set_ra(&mut self, value: u64) -> Option<()> {
        self.set_caller_register("pc", value)
    }
}

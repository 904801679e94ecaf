//! The variables that one frame can see.

use super::Value;
use crate::arch::{Register, Registers};
use crate::dwarf::{Entry, Local, Machine, Storage};
use crate::process::{Process, is_system_source};
use crate::unwind::StackFrame;

/// A stack address for code that is read without having run. No process has memory here.
const IMAGINED_CFA: u64 = 0x8888_0000_0000;

#[derive(Clone)]
pub(crate) struct Scope<'p> {
    pub(crate) process: &'p Process,
    /// An address inside the instruction that the frame is at.
    pub(crate) site: u64,
    pub(crate) registers: Registers,
    cfa: Option<u64>,
    /// The frames that follow on the stack.
    pub(crate) callers: &'p [StackFrame],
}

impl<'p> Scope<'p> {
    /// The scope of the first of these frames.
    pub(crate) fn of(process: &'p Process, frames: &'p [StackFrame]) -> Option<Self> {
        let (frame, callers) = frames.split_first()?;
        Some(Self {
            process,
            site: frame.site(),
            registers: frame.registers,
            cfa: frame.cfa,
            callers,
        })
    }

    /// For code that is on no stack: its variables have names and types, but no values.
    pub(crate) fn imagined(process: &'p Process, site: u64) -> Self {
        let (arch, mut registers) = (process.arch(), Registers::default());
        let rule =
            process.linked(site).and_then(|(symbols, at)| symbols.cfi().row(arch, at)?.cfa_rule());
        if let Some((register, offset)) = rule {
            let base = IMAGINED_CFA.wrapping_sub(offset as u64);
            registers.set(register, Some(base));
        }
        Self { process, site, registers, cfa: Some(IMAGINED_CFA), callers: &[] }
    }

    pub(crate) fn caller(&self) -> Option<Self> {
        Self::of(self.process, self.callers)
    }

    /// This scope and then each of its callers.
    pub(crate) fn outwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), Self::caller)
    }

    pub(crate) fn is_application(&self) -> bool {
        self.process.application_place(self.site).is_some()
    }

    /// The variables in scope at `site`, innermost first. Those in registers are left there.
    fn located<T>(
        &self,
        site: u64,
        locate: impl Fn(Entry<'p>, u64, Machine) -> Option<(Storage, T)>,
    ) -> Vec<(Local<'p>, Value<'p>, T)> {
        let Some((debug, linked)) = self.process.debug_at(site) else { return Vec::new() };
        let Some(function) = debug.function_at(linked) else { return Vec::new() };
        let read = |address, size: u8| self.process.uint(address, size.into());
        let bias = site.wrapping_sub(linked);
        let mut machine = Machine {
            registers: &self.registers,
            read: &read,
            frame_base: None,
            cfa: self.cfa,
            bias,
        };
        machine.frame_base = function.frame_base(self.site.wrapping_sub(bias), machine);
        let is_own = self.process.module_at(site).is_some_and(|module| module.is_application());
        let places = self.process.places(site);
        let value = |local: Local<'p>| {
            let (storage, extra) = locate(local.entry, linked, machine)?;
            let file = places.iter().rev().nth(local.depth).and_then(|place| place.file.as_deref());
            let value = Value::new(local.entry.name()?, local.entry.value_type()?, storage);
            // Compilers invent `__for_range` and the like.
            let is_foreign =
                !is_own || file.is_some_and(is_system_source) || value.text.starts_with("__");
            Some((local, Value { is_foreign, ..value }, extra))
        };
        let mut locals: Vec<_> = function.locals(linked).into_iter().filter_map(value).collect();
        locals.sort_by_key(|(local, ..)| std::cmp::Reverse(local.depth));
        locals
    }

    pub(crate) fn locals(&self) -> Vec<(Local<'p>, Value<'p>)> {
        let locate = |entry: Entry, address, machine: Machine| match entry.storage(address, machine)
        {
            Storage::Register(register) => {
                let bytes = self.registers.get(register).map(|value| value.to_le_bytes().to_vec());
                Some((bytes.map_or(Storage::Missing, Storage::Bytes), ()))
            }
            storage => Some((storage, ())),
        };
        self.located(self.site, locate)
            .into_iter()
            .map(|(local, value, ())| (local, value))
            .collect()
    }

    /// The variable, or part of one, that is in a register just before the instruction at `site`.
    pub(crate) fn variable_in(&self, register: Register, site: u64) -> Option<Value<'p>> {
        let locate = |entry: Entry, at, machine: Machine| {
            Some((Storage::Missing, entry.part_in(register, at, machine)?))
        };
        let variables = self.located(site, locate).into_iter();
        variables.map(|(_, value, offset)| value.part_at(offset)).min_by_key(Value::vagueness)
    }

    /// The local or global variable that holds the byte at `address`, as seen from `site`.
    pub(crate) fn variable_at(&self, address: u64, site: u64) -> Option<Value<'p>> {
        if self.process.module_at(address).is_some() {
            return global_at(self.process, address, Some(site));
        }
        self.cfa.filter(|cfa| cfa.abs_diff(address) < 1 << 24)?;
        let locals =
            self.located(site, |entry, at, machine| Some((entry.storage(at, machine), ())));
        let holders =
            locals.into_iter().map(|(_, value, ())| value).filter(|value| value.contains(address));
        holders.min_by_key(|value| value.is_foreign)
    }

    /// The globals that are compiled together with this frame's code.
    pub(crate) fn globals(&self) -> impl Iterator<Item = Value<'p>> + use<'p> {
        let site = self.site;
        self.process.debug_at(site).into_iter().flat_map(move |(debug, linked)| {
            debug
                .globals_near(linked)
                .filter_map(move |found| global(found, site.wrapping_sub(linked)))
        })
    }

    pub(crate) fn variable_named(&self, name: &str) -> Option<Value<'p>> {
        let locals = self.locals().into_iter().map(|(_, value)| value);
        locals.chain(self.globals()).find(|value| value.text == name).or_else(|| {
            self.process.modules.iter().filter(|module| module.is_application()).find_map(
                |module| {
                    let (debug, linked) = self.process.debug_at(module.base)?;
                    let found =
                        debug.find_global(|_, entry| entry.name().as_deref() == Some(name))?;
                    global(found, module.base.wrapping_sub(linked))
                },
            )
        })
    }
}

fn global((linked, entry): (u64, Entry<'_>), bias: u64) -> Option<Value<'_>> {
    Some(Value::new(entry.name()?, entry.value_type()?, Storage::Memory(linked.wrapping_add(bias))))
}

/// The globals of the application's modules that are small enough to read whole.
pub(super) fn small_modules_globals(process: &Process) -> impl Iterator<Item = Value<'_>> {
    let modules = process.modules.iter().filter(|module| module.is_application()).take(8);
    let debugs = modules.filter_map(|module| Some((module.base, process.debug_at(module.base)?)));
    debugs.flat_map(|(base, (debug, linked))| {
        debug.globals_if_few().filter_map(move |found| global(found, base.wrapping_sub(linked)))
    })
}

/// The global that holds the byte at `address`. Code that uses it is a hint where to look first.
pub(crate) fn global_at(
    process: &Process,
    address: u64,
    used_at: Option<u64>,
) -> Option<Value<'_>> {
    let module = process.module_at(address).filter(|_| !process.is_code(address))?;
    let (debug, linked) = process.debug_at(address)?;
    let bias = address.wrapping_sub(linked);
    let start = process.symbol(address)?.1.start.wrapping_sub(bias);
    let mut near = used_at.into_iter().flat_map(|site| debug.globals_near(site.wrapping_sub(bias)));
    let anywhere = || debug.find_global(|at, _| at == start);
    let found =
        near.find(|(at, _)| *at == start).or_else(|| module.is_application().then(anywhere)?)?;
    Some(Value { is_foreign: !module.is_application(), ..global(found, bias)? })
}

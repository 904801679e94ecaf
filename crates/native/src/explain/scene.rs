//! What every explanation works from, read once and only when it is first needed.

use std::cell::OnceCell;

use whodunit_case::{Observation, Trust};

use crate::code;
use crate::dump::Signal;
use crate::heap::{Block, Heap};
use crate::process::Process;
use crate::raw;
use crate::symbols::Place;
use crate::trace::Tracer;
use crate::unwind::{self, StackFrame};
use crate::value::{Reachable, Scope, global_at};

pub(crate) struct Scene<'p> {
    pub(crate) process: &'p Process,
    /// Where a handler turned a fault into an abort, this is the fault.
    pub(crate) signal: Option<Signal>,
    /// The first thread's frames, from the one that `signal` stopped.
    pub(crate) frames: &'p [StackFrame],
    heap: OnceCell<Option<Heap<'p>>>,
    reachable: OnceCell<Reachable<'p>>,
}

pub(crate) fn observed(part: &str, text: impl Into<String>) -> Observation {
    Observation::new(Trust::Observed, format!("dump: {part}"), text)
}

/// A function's name without its template arguments, which can run to lines.
pub(crate) fn brief(function: &str) -> String {
    let (name, operator) = function.split_at(function.find("operator").unwrap_or(function.len()));
    let mut depth = 0;
    let outside = |c: &char| {
        depth += i32::from(*c == '<');
        let is_outside = depth == 0;
        depth -= i32::from(*c == '>');
        is_outside
    };
    // Rust's `<T as Trait>::method` has nothing else to go by.
    if name.starts_with('<') {
        function.to_owned()
    } else {
        name.chars().filter(outside).chain(operator.chars()).collect()
    }
}

impl<'p> Scene<'p> {
    pub(crate) fn new(process: &'p Process) -> Self {
        let all = process.stacks.first().map_or(&[][..], |stack| &stack.frames);
        let handled =
            (1..all.len()).rev().filter(|index| all[*index].was_interrupted()).find_map(|index| {
                Some((Some(unwind::handled_fault(process, &all[index - 1])?), &all[index..]))
            });
        let (signal, frames) = handled.unwrap_or((process.dump.signal.clone(), all));
        Self { process, signal, frames, heap: OnceCell::new(), reachable: OnceCell::new() }
    }

    pub(crate) fn heap(&self) -> Option<&Heap<'p>> {
        self.heap.get_or_init(|| Heap::find(self.process)).as_ref()
    }

    pub(crate) fn block_at(&self, address: u64) -> Option<Block> {
        self.heap()?.block_at(address)
    }

    pub(crate) fn reachable(&self) -> &Reachable<'p> {
        self.reachable.get_or_init(|| Reachable::new(self.process))
    }

    pub(crate) fn scopes(&self) -> impl Iterator<Item = Scope<'p>> + use<'p> {
        Scope::of(self.process, self.frames).into_iter().flat_map(Scope::outwards)
    }

    pub(crate) fn application_scope(&self) -> Option<Scope<'p>> {
        self.scopes().find(Scope::is_application)
    }

    /// The innermost frame that is calling a function whose name passes the test, and that name.
    pub(crate) fn call_to(&self, test: impl Fn(&str) -> bool) -> Option<(Tracer<'p>, String)> {
        self.scopes().skip(1).take(32).find_map(|scope| {
            let call = self
                .process
                .call_before(scope.site.wrapping_add(1))
                .filter(|_| self.process.function_entry(scope.site).is_none());
            let call = call.or_else(|| Some(Tracer::new(scope.clone())?.instruction().clone()))?;
            let name = self.process.callee_name(&call).filter(|name| test(name))?;
            Some((Tracer::new(scope)?, name))
        })
    }

    /// The functions at the top of the stack, inlined ones too.
    pub(crate) fn functions(&self) -> Vec<String> {
        let places =
            self.frames.iter().take(32).flat_map(|frame| self.process.places(frame.site()));
        places.filter_map(|place| place.function).collect()
    }

    fn place(&self, address: u64) -> Place {
        let own = self.process.application_place(address);
        own.or_else(|| self.process.places(address).into_iter().next()).unwrap_or_default()
    }

    /// `` `price_of` (cart.c:42) ``, or the best that is known.
    pub(crate) fn location(&self, address: u64) -> String {
        let Place { function, file, line, .. } = self.place(address);
        let module = self.process.module_at(address);
        let place = match (file.zip(line), module) {
            (Some((file, line)), _) => format!("{}:{line}", raw::file_name(&file)),
            (None, Some(module)) => format!("{}+{:#x}", module.name(), address - module.base),
            (None, None) => format!("code at {address:#x}"),
        };
        function.map_or(place.clone(), |function| format!("`{}` ({place})", brief(&function)))
    }

    /// Where the fault is, and the application code that led there if that is elsewhere.
    pub(crate) fn fault_location(&self, site: u64) -> String {
        let caller =
            self.application_scope().filter(|_| self.process.application_place(site).is_none());
        let caller = caller.map(|scope| format!(", called from {},", self.location(scope.site)));
        self.location(site) + &caller.unwrap_or_default()
    }

    /// The instruction at `address`, with the registers that it addresses memory by.
    pub(crate) fn instruction(&self, scope: &Scope, address: u64) -> Observation {
        let (process, arch) = (self.process, self.process.arch());
        let text = process
            .bytes(address)
            .and_then(|bytes| code::disassemble(arch, address, bytes))
            .unwrap_or_default();
        let mut used = Vec::new();
        if let Some(instruction) = process.instruction(address) {
            let sources = instruction.target().into_iter().chain(instruction.divisor);
            let sums = sources.map(|(code::Source::Sum(sum) | code::Source::Load(sum, _))| sum);
            let sums = instruction.accesses.iter().map(|access| access.at).chain(sums);
            used.extend(sums.flat_map(|sum| [sum.base, sum.index.map(|index| index.0)]).flatten());
        }
        let value = |register: u8| {
            Some(format!(
                ", {} = {:#x}",
                arch.register_names().get(usize::from(register))?,
                scope.registers.get(register)?
            ))
        };
        let values: String =
            itertools::Itertools::unique(used.into_iter()).filter_map(value).collect();
        observed("instruction", format!("`{text}` in {}{values}", self.location(address)))
    }

    /// The variable or field at an address.
    pub(crate) fn name_at(&self, address: u64) -> Option<String> {
        let global = || {
            global_at(self.process, address, None)
                .and_then(|global| Some(global.part_at(address - global.address()?)))
        };
        let typed = self.reachable().part_at(address).or_else(global).map(|part| part.expression());
        typed.or_else(|| {
            let (name, range) = self.process.symbol(address)?;
            Some(if address == range.start {
                name
            } else {
                format!("{name}+{}", address - range.start)
            })
        })
    }

    /// The pointers in the application's variables that point at the start of a block.
    pub(crate) fn owners(&self, start: u64) -> impl Iterator<Item = &crate::value::Value<'p>> {
        self.reachable()
            .pointers
            .iter()
            .filter(move |(_, target)| *target == start)
            .map(|(pointer, _)| pointer)
    }

    /// The thread whose stack this address is on.
    pub(crate) fn stack_owner(&self, address: u64) -> Option<usize> {
        let mapping = self.process.dump.mapping(address)?;
        self.process.stacks.iter().position(|stack| {
            stack.frames.iter().any(|frame| mapping.contains(whodunit_case::Address(frame.sp)))
        })
    }

    /// What kind of memory an address is in.
    pub(crate) fn region(&self, address: u64) -> String {
        let process = self.process;
        if let Some(block) = self.block_at(address) {
            return block.to_string();
        }
        match (self.stack_owner(address), process.module_at(address), process.dump.mapping(address))
        {
            (Some(thread), ..) => {
                format!("the stack of thread {}", process.dump.threads[thread].id)
            }
            (_, Some(module), _) if process.is_code(address) => {
                format!("the code of {}", module.name())
            }
            (_, Some(module), _) => format!("the data of {}", module.name()),
            (.., Some(mapping)) if !mapping.name.is_empty() => {
                format!("a mapping of {}", mapping.name)
            }
            (.., Some(mapping)) => format!("an anonymous mapping ({})", mapping.permissions),
            _ if process.dump.maps.is_empty() => "memory that the dump does not describe".into(),
            _ => "memory that is not mapped".into(),
        }
    }
}

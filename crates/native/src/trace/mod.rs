//! Traces a value back through a function and into its callers, naming each step from DWARF.
//!
//! A frame's registers hold for an earlier instruction only if nothing between the two changes
//! them. `intact` is the set of those that do; what it lacks is recomputed from memory.

mod origin;

use std::cell::Cell;
use std::sync::Arc;

use itertools::Itertools;

pub(crate) use self::origin::{Origin, Step, Target};
use crate::arch::{Arch, Register};
use crate::code::{Flow, Function, Instruction, Slot, Source, Sum};
use crate::dwarf::Storage;
use crate::value::{Scope, Value};

/// A bit of `intact` that stands for memory, which any call may change.
const NO_CALL_SINCE: u64 = 1 << 63;
const MOST_STEPS: u32 = 120;
const MOST_ALTERNATIVES: usize = 4;
/// Standard-library methods that only hand back what their object points to.
const ACCESSORS: [&str; 10] = [
    "operator->",
    "operator*",
    "get",
    "operator[]",
    "at",
    "data",
    "c_str",
    "front",
    "back",
    "deref",
];

pub(crate) struct Tracer<'p> {
    pub(crate) scope: Scope<'p>,
    function: Arc<Function>,
    here: usize,
    steps_left: Cell<u32>,
}

/// A point in the function, just before one of its instructions.
#[derive(Clone, Copy)]
struct Moment {
    before: usize,
    intact: u64,
}

impl<'p> Tracer<'p> {
    pub(crate) fn new(scope: Scope<'p>) -> Option<Self> {
        let (process, site) = (scope.process, scope.site);
        // Code with no symbols, as a JIT's, still has its one instruction.
        let alone = || {
            Arc::new(Function::new(
                std::slice::from_ref(&(site..site.saturating_add(1))),
                |at| process.instruction(at),
                |_| false,
            ))
        };
        let function = process
            .function(site)
            .filter(|function| function.index_of(site).is_some())
            .unwrap_or_else(alone);
        Some(Self { here: function.index_of(site)?, function, scope, steps_left: Cell::new(0) })
    }

    pub(crate) fn instruction(&self) -> &Instruction {
        &self.function.instructions[self.here]
    }

    /// The origin of an operand of the frame's current instruction, whose value may be known.
    pub(crate) fn operand(&self, source: Source, value: Option<u64>) -> Origin<'p> {
        self.steps_left.set(MOST_STEPS);
        let mut origin = self.source(source, Moment { before: self.here, intact: u64::MAX }, value);
        origin.value = value.or(origin.value);
        origin
    }

    /// The origin of an argument of the call that the frame is making.
    pub(crate) fn argument(&self, position: usize) -> Option<Origin<'p>> {
        let register = *self.arguments().get(position)?;
        Some(self.operand(Source::register(register), None))
    }

    fn arguments(&self) -> &'static [Register] {
        self.scope.process.arch().arguments(self.scope.process.dump.windows)
    }

    fn site(&self, at: Moment) -> u64 {
        self.function.instructions[at.before].address
    }

    fn is_frame_register(&self, register: Register) -> bool {
        let (process, arch) = (self.scope.process, self.scope.process.arch());
        let rule = || {
            process
                .linked(self.scope.site)
                .and_then(|(symbols, at)| symbols.cfi().row(arch, at)?.cfa_rule())
        };
        register == arch.sp()
            || register == arch.fp()
                && (arch == Arch::Arm64 || rule().is_some_and(|rule| rule.0 == register))
    }

    /// The result's value is computed forwards where it can be, so that it can be checked.
    fn source(&self, source: Source, at: Moment, expected: Option<u64>) -> Origin<'p> {
        match source {
            Source::Sum(sum) => self.sum(sum, at, expected),
            Source::Load(address, size) => self.load(address, size, at, expected),
        }
    }

    fn register(&self, register: Register, at: Moment, expected: Option<u64>) -> Origin<'p> {
        let value = self.scope.registers.only(at.intact).get(register).or(expected);
        let mut origin = Origin { value, site: self.site(at), ..Origin::default() };
        if self.is_frame_register(register) {
            return origin;
        }
        origin.name = self.scope.variable_in(register, origin.site);
        if let Some(earlier) = self.definition(Slot::Register(register), at, value) {
            origin.value = value.or(earlier.value);
            origin.step = Step::Copied(Box::new(earlier));
        }
        self.with_target(origin)
    }

    /// What last set a slot. Where paths meet, the one that accounts for the value is taken.
    fn definition(&self, slot: Slot, at: Moment, value: Option<u64>) -> Option<Origin<'p>> {
        self.steps_left.set(self.steps_left.get().checked_sub(1)?);
        let found = self.function.definitions(slot, at.before);
        if found.instructions.len() > MOST_ALTERNATIVES {
            return None;
        }
        let called = if found.crosses_call { NO_CALL_SINCE } else { 0 };
        let intact = at.intact & !(found.changed & !NO_CALL_SINCE | called);
        let alternatives = found.instructions.len() + usize::from(found.from_entry);
        // With several candidates each must arrive at the value by itself.
        let hint = value.filter(|_| alternatives == 1);
        let set_by = |&before: &usize| self.set_by(slot, Moment { before, intact }, hint);
        let passed = found.from_entry.then(|| self.passed(slot, intact, hint));
        let mut origins: Vec<_> = found.instructions.iter().map(set_by).chain(passed).collect();
        if alternatives > 1 {
            let same_low_half =
                |a: u64, b: u64| a == b || a as u32 == b as u32 && a.min(b) >> 32 == 0;
            origins.retain(|origin| {
                origin.value.zip(value).is_none_or(|(own, value)| same_low_half(own, value))
            });
            let read_from_memory =
                |origin: &Origin| origin.value.is_some() && origin.holder().is_some();
            if value.is_some_and(|value| value > 0xffff) && origins.iter().any(read_from_memory) {
                origins.retain(read_from_memory);
            }
            origins.dedup_by(|a, b| a.expression().is_some() && a.expression() == b.expression());
        }
        origins.pop().filter(|_| origins.is_empty())
    }

    fn set_by(&self, slot: Slot, at: Moment, value: Option<u64>) -> Origin<'p> {
        let instruction = &self.function.instructions[at.before];
        match instruction.source_of(slot) {
            Some(source) => self.source(source, at, value),
            None if matches!(instruction.flow, Flow::Call(_)) && slot == Slot::Register(0) => {
                self.returned(at, value)
            }
            None => Origin { value, site: instruction.address, ..Origin::default() },
        }
    }

    fn passed(&self, slot: Slot, intact: u64, value: Option<u64>) -> Origin<'p> {
        let from_caller = || {
            let Slot::Register(register) = slot else { return None };
            self.scope.process.module_at(self.function.entry)?;
            let caller =
                Self::new(self.scope.caller().filter(|_| self.arguments().contains(&register))?)?;
            caller.steps_left.set(self.steps_left.get());
            // After a tail call that left no trace, the caller's arguments were for another function.
            let (call, now) =
                (caller.instruction(), Moment { before: caller.here, intact: u64::MAX });
            let target = call.target()?;
            let called = self
                .scope
                .process
                .destination(call)
                .or_else(|| caller.source(target, now, None).value);
            called
                .map_or(caller.scope.is_application(), |called| called == self.function.entry)
                .then_some(())?;
            let origin = caller.register(
                register,
                Moment { before: caller.here, intact: !NO_CALL_SINCE | intact },
                value,
            );
            self.steps_left.set(caller.steps_left.get());
            Some(origin)
        };
        let earlier = from_caller();
        let value = earlier.as_ref().and_then(|earlier| earlier.value).or(value);
        // Unoptimised Rust keeps a parameter in a slot that only the debugger reads.
        let parameters = self
            .scope
            .locals()
            .into_iter()
            .filter(|(local, _)| local.is_parameter && local.depth == 0);
        let holds_it = |own: &Value| {
            own.ty.is_pointer() && value.is_some() && own.uint(self.scope.process) == value
        };
        self.with_target(Origin {
            value,
            name: parameters.map(|(_, own)| own).filter(holds_it).exactly_one().ok(),
            site: self.function.entry,
            step: earlier.map_or(Step::Unknown, |earlier| Step::Passed(Box::new(earlier))),
            target: None,
        })
    }

    fn returned(&self, at: Moment, value: Option<u64>) -> Origin<'p> {
        let (process, call) = (self.scope.process, &self.function.instructions[at.before]);
        let mut origin = Origin { value, site: call.address, ..Origin::default() };
        let Some(function) = process.callee_name(call) else { return origin };
        let destination = process.destination(call);
        let ty = destination.and_then(|address| process.function_entry(address)?.value_type());
        let is_library =
            destination.is_some_and(|address| process.application_place(address).is_none());
        let method =
            function.rsplit("::").next().filter(|method| is_library && ACCESSORS.contains(method));
        let receiver =
            method.and_then(|_| Some(self.register(*self.arguments().first()?, at, None)));
        origin.step = Step::Returned(function.clone());
        if let Some((receiver, ty)) = receiver.zip(ty) {
            let owner = receiver.addressed();
            let suffix = if matches!(method, Some("operator[]" | "at")) { "[…]" } else { "" };
            origin.name = owner.map(|owner| {
                let mut name = Value::new(owner.expression() + suffix, ty, Storage::Missing);
                name.is_foreign = owner.is_foreign;
                name
            });
            // A smart pointer, a vector and a string all start with the pointer that they hand out.
            let first_word = receiver.value.and_then(|address| process.word(address));
            if first_word.is_some()
                && value.is_none_or(|value| first_word == Some(value))
                && suffix.is_empty()
                && method != Some("back")
            {
                origin.value = first_word;
                origin.step = Step::Loaded {
                    from: Box::new(receiver),
                    is_fresh: at.intact & NO_CALL_SINCE != 0,
                };
            }
        } else if let Some(ty) = ty {
            let mut name = Value::new(format!("{function}()"), ty, Storage::Missing);
            name.is_foreign = is_library;
            origin.name = Some(name);
        }
        if method.is_none() {
            origin.name = self.scope.variable_in(0, call.end()).or(origin.name);
        }
        self.with_target(origin)
    }

    fn sum(&self, sum: Sum, at: Moment, expected: Option<u64>) -> Origin<'p> {
        let site = self.site(at);
        let without_offset = expected.map(|value| value.wrapping_sub(sum.offset));
        let mut index =
            sum.index.map(|(register, scale)| (self.register(register, at, None), scale));
        let added = |index: &Option<(Origin, u64)>| {
            index.as_ref().map_or(Some(0), |(index, scale)| Some(index.value?.wrapping_mul(*scale)))
        };
        let (mut base, offset) = match sum.base {
            Some(base) => (
                self.register(
                    base,
                    at,
                    without_offset.zip(added(&index)).map(|(a, b)| a.wrapping_sub(b)),
                ),
                sum.offset,
            ),
            None => (
                self.with_target(Origin {
                    value: Some(sum.offset),
                    site,
                    step: Step::Constant,
                    ..Origin::default()
                }),
                0,
            ),
        };
        if index.is_none() && offset == 0 {
            return base;
        }
        // Addition does not say which side is the pointer.
        let pointedness = |origin: &Origin| {
            let is_typed = origin.target.is_some()
                || origin.best_name().is_some_and(|name| name.ty.is_pointer());
            (is_typed, origin.value.is_some_and(|value| self.scope.process.is_mapped(value)))
        };
        if let Some((other, 1)) = &mut index
            && pointedness(other) > pointedness(&base)
        {
            std::mem::swap(other, &mut base);
        }
        let value = base
            .value
            .zip(added(&index))
            .map(|(base, added)| base.wrapping_add(added).wrapping_add(offset))
            .or(expected);
        // Compilers reach several variables from one base, so a constant may lead to another.
        let leaves = |target: &Target| {
            target.object.ty.size().is_some_and(|size| target.offset.wrapping_add(offset) >= size)
        };
        let moved = base.value.filter(|_| offset != 0 && base.target.as_ref().is_none_or(leaves));
        let moved = moved.and_then(|base| self.variable_target(base.wrapping_add(offset), site));
        let moved =
            moved.map(|target| Target { offset: target.offset.wrapping_sub(offset), ..target });
        let target = moved.or_else(|| base.target.clone()).map(|mut target| {
            let index_name = index.as_ref().map(|(index, _)| index_name(index));
            match (index_name, value.zip(base.value)) {
                (Some(None), Some((value, base))) => {
                    target.offset = target.offset.wrapping_add(value.wrapping_sub(base))
                }
                (name, _) => {
                    target.offset = target.offset.wrapping_add(offset);
                    target.index = name
                        .map(|name| {
                            name.map_or_else(
                                || "…".into(),
                                |index| index.expression().unwrap_or_default(),
                            )
                        })
                        .or(target.index);
                }
            }
            target
        });
        let step =
            Step::Offset { base: Box::new(base), index: index.map(|(index, _)| Box::new(index)) };
        self.with_target(Origin { value, name: None, target, site, step })
    }

    fn load(&self, address: Sum, size: u8, at: Moment, expected: Option<u64>) -> Origin<'p> {
        let from = self.sum(address, at, None);
        let now = from.value.and_then(|from| self.scope.process.uint(from, size.into()));
        let is_unchanged = now.zip(expected).is_none_or(|(now, then)| now == then || size < 8);
        let value = if is_unchanged { now.or(expected) } else { expected };
        let mut origin =
            Origin { value, name: from.addressed(), site: self.site(at), ..Origin::default() };
        origin.step = if address.index.is_none()
            && address.base.is_some_and(|base| self.is_frame_register(base))
        {
            // A slot that no longer holds what was stored has been overwritten through a pointer.
            let stored = self.definition(Slot::Memory(address), at, value);
            let stored = stored
                .filter(|stored| stored.value.zip(value).is_none_or(|(a, b)| a as u32 == b as u32));
            Step::Reloaded { slot: from.value, stored: Box::new(stored.unwrap_or_default()) }
        } else {
            Step::Loaded {
                from: Box::new(from),
                is_fresh: is_unchanged && at.intact & NO_CALL_SINCE != 0,
            }
        };
        self.with_target(origin)
    }

    /// Works out what the value points into: by its type, by its past, or by its address.
    fn with_target(&self, mut origin: Origin<'p>) -> Origin<'p> {
        let by_type = origin.name.as_ref().and_then(|name| name.pointee_at(origin.value));
        let by_type = by_type.map(|object| Target { object, offset: 0, index: None });
        let inherited = match &origin.step {
            Step::Copied(earlier)
            | Step::Passed(earlier)
            | Step::Reloaded { stored: earlier, .. } => earlier.target.clone(),
            _ => origin.target.take(),
        };
        let known =
            by_type.into_iter().chain(inherited).min_by_key(|target| target.object.is_foreign);
        origin.target = known.or_else(|| self.variable_target(origin.value?, origin.site));
        origin
    }

    fn variable_target(&self, address: u64, site: u64) -> Option<Target<'p>> {
        let object = self.scope.variable_at(address, site)?;
        Some(Target { offset: address - object.address()?, object, index: None })
    }
}

/// The variable behind an index that the compiler has scaled.
pub(crate) fn index_name<'o, 'p>(index: &'o Origin<'p>) -> Option<&'o Origin<'p>> {
    index
        .lineage()
        .find(|origin| origin.own_name().is_some())
        .or_else(|| index_name(index.index()?))
}

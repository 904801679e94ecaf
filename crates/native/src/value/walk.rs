//! Follows typed pointers from the application's variables, which gives heap memory its names.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Scope, Value};
use crate::dwarf::{Member, Shape};
use crate::process::Process;

const MOST_VALUES: usize = 8000;
const MOST_ELEMENTS: u64 = 64;
const MOST_FRAMES: usize = 64;

/// Nearest to a variable first.
#[derive(Default)]
pub(crate) struct Reachable<'p> {
    /// Variables, and what pointers point to.
    objects: Vec<Value<'p>>,
    /// Each with its value.
    pub(crate) pointers: Vec<(Value<'p>, u64)>,
}

impl<'p> Reachable<'p> {
    pub(crate) fn new(process: &'p Process) -> Self {
        let mut sites = FxHashSet::default();
        let stacks = process.stacks.iter().filter_map(|stack| Scope::of(process, &stack.frames));
        let scopes = stacks
            .flat_map(Scope::outwards)
            .filter(|scope| sites.insert(scope.site) && scope.is_application());
        let scopes: Vec<_> = scopes.take(MOST_FRAMES).collect();
        let locals = scopes.iter().flat_map(Scope::locals).map(|(_, value)| value);
        let mut seen = FxHashSet::default();
        // A global's name means the same in every thread, so it is the better one.
        let globals = scopes
            .iter()
            .flat_map(Scope::globals)
            .chain(super::scope::small_modules_globals(process))
            .filter(|value| seen.insert((value.address(), value.ty.key())));
        let roots: Vec<_> =
            globals.take(MOST_VALUES / 4).chain(locals.filter(|value| !value.is_foreign)).collect();

        let mut reachable = Self { objects: roots.clone(), pointers: Vec::new() };
        let mut members: FxHashMap<_, Vec<Member>> = FxHashMap::default();
        let mut pending = VecDeque::from(roots);
        let mut room = MOST_VALUES;
        while let Some(value) = pending.pop_front() {
            let leads_on = |ty: crate::dwarf::Type| {
                matches!(ty.shape(), Shape::Pointer(_) | Shape::Record | Shape::Array { .. })
                    && !ty.is_buffer()
            };
            let parts: Vec<_> = match value.ty.shape() {
                Shape::Pointer(_) => {
                    let target =
                        value.uint(process).map(|pointer| process.arch().untagged(pointer));
                    let Some(target) = target.filter(|target| *target != 0) else { continue };
                    let pointee = value.pointee_at(Some(target)).filter(|pointee| {
                        process.dump.memory.at(target).is_some()
                            && seen.insert((Some(target), pointee.ty.key()))
                    });
                    reachable.pointers.push((value, target));
                    reachable.objects.extend(pointee.clone());
                    pointee.into_iter().collect()
                }
                _ if room == 0 => continue,
                Shape::Record => {
                    let read =
                        |offset, size| process.uint(value.address()?.wrapping_add(offset), size);
                    let own = members.entry(value.ty.key()).or_insert_with(|| {
                        value.ty.members().into_iter().filter(|m| leads_on(m.ty)).collect()
                    });
                    let variant = value.ty.is_rust().then(|| value.ty.variant(read)).flatten();
                    own.iter().chain(&variant).map(|member| value.member(member)).collect()
                }
                Shape::Array { element, count } if leads_on(element) => {
                    let positions = 0..count.unwrap_or(0).min(MOST_ELEMENTS);
                    positions.map(|at| value.element(element, at, &at.to_string())).collect()
                }
                _ => continue,
            };
            room = room.saturating_sub(parts.len());
            pending.extend(parts);
        }
        reachable
    }

    /// The object that holds the byte at `address`.
    pub(crate) fn object_at(&self, address: u64) -> Option<&Value<'p>> {
        self.objects.iter().find(|object| object.contains(address))
    }

    /// The smallest named thing that holds the byte at `address`.
    pub(crate) fn part_at(&self, address: u64) -> Option<Value<'p>> {
        let object = self.object_at(address)?;
        Some(object.part_at(address - object.address()?))
    }
}

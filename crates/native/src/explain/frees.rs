//! What a freed block was, and the application code that frees such things.
//!
//! The dump does not record who called `free`. The binary shows every call to it, and DWARF the
//! type of each argument.

use itertools::Itertools;
use whodunit_case::{ClaimKind, Observation, Suspect, Trust};

use super::stale::{self, embeds};
use super::{Explanation, Scene, observed};
use crate::code::Instruction;
use crate::dwarf::{Shape, Type};
use crate::heap::Block;
use crate::process::Process;
use crate::trace::{Origin, Step, Tracer};
use crate::value::{Scope, Value};

const MOST_CODE_BYTES: u64 = 2 << 20;
const MOST_SITES: usize = 400;
const MOST_NAMED: usize = 3;

pub(super) struct Freed<'p> {
    pub(super) block: Block,
    /// The pointer that it was reached by.
    pointer: Option<String>,
    /// An object in the block, with its offset.
    object: Option<(Type<'p>, u64)>,
    /// The field of that object which still points to a function, and that function.
    callback: Option<(String, String)>,
    /// The address in the block that was read.
    read_at: Option<u64>,
    /// Likeliest first.
    sites: Vec<Site<'p>>,
}

struct Site<'p> {
    call: u64,
    callee: String,
    argument: Option<Value<'p>>,
    callers: Vec<u64>,
    score: u32,
}

pub(super) fn is_release(function: &str) -> bool {
    const NAMES: [&str; 6] =
        ["free", "cfree", "__libc_free", "__GI___libc_free", "realloc", "g_free"];
    NAMES.contains(&function)
        || function.starts_with("operator delete")
        || function.ends_with("__rust_dealloc")
}

impl<'p> Freed<'p> {
    pub(super) fn new(
        scene: &Scene<'p>,
        block: Block,
        through: Option<&Origin<'p>>,
        read_at: Option<u64>,
    ) -> Self {
        let pointer = through.and_then(|origin| origin.best_name()).filter(|name| !name.is_foreign);
        let typed = through.and_then(|origin| origin.target.as_ref()).map(|target| &target.object);
        let typed = typed.map(|object| {
            (object.ty, object.address().map_or(0, |at| at.wrapping_sub(block.start)))
        });
        let owner = scene
            .owners(block.start)
            .find(|_| block.bin.is_some() && through.is_none_or(|_| pointer.is_none()));
        let object = typed.or(owner.and_then(|owner| Some((owner.ty.pointee()?, 0))));
        let pointer = pointer.or(owner).map(Value::expression);
        let mut freed = Self { block, pointer, object, callback: None, read_at, sites: Vec::new() };
        if let Some((object, callback)) = surviving_callback(scene.process, block) {
            (freed.object, freed.callback) = (freed.object.or(Some(object)), Some(callback));
        }
        freed.sites = sites(scene, &freed);
        freed
    }

    /// The whole object, named as the code that frees it names it.
    fn whole(&self) -> Option<Value<'p>> {
        let argument = self.sites.first().and_then(|site| site.argument.as_ref());
        argument?.pointee_at(Some(self.block.start)).filter(|whole| whole.ty.is_record())
    }

    pub(super) fn is_type_of(&self, pointer: &Value) -> bool {
        let own = self.object.map(|(ty, _)| ty).or(self.whole().map(|whole| whole.ty));
        own.zip(pointer.ty.pointee()).is_some_and(|(own, other)| embeds(own, other, 0))
    }

    pub(super) fn field_at(&self, address: u64) -> Option<String> {
        let path = self.whole()?.path_to(address.checked_sub(self.block.start)?, None);
        let (part, _) = path.into_iter().skip(1).find(|(_, rest)| *rest == 0)?;
        Some(part.expression())
    }

    /// `` `session` (struct session) ``, or as much as is known.
    pub(super) fn subject(&self) -> String {
        // A library works on its own structure, which the application has embedded in a larger one.
        let embedded = self.whole().zip(self.read_at).and_then(|(whole, at)| {
            let path = whole.path_to(at.checked_sub(self.block.start)?, None);
            let inner =
                path.into_iter().skip(1).map(|(part, _)| part).find(|part| part.ty.is_record());
            let is_library_type =
                |part: &Value| self.object.is_none_or(|(ty, _)| embeds(part.ty, ty, 0));
            Some(inner.filter(is_library_type).unwrap_or(whole))
        });
        match (&self.pointer, self.object.filter(|(ty, _)| ty.is_record()), embedded) {
            (Some(pointer), Some((ty, _)), _) => {
                format!("the `{}` that `{pointer}` points to", ty.name())
            }
            (Some(pointer), ..) => format!("the block that `{pointer}` points to"),
            (None, _, Some(part)) => {
                format!("the `{}` `{}`", part.ty.name(), part.expression().trim_start_matches('*'))
            }
            (None, Some((ty, _)), None) => format!("a `{}`", ty.name()),
            (None, None, None) => format!("the heap block at {:#x}", self.block.start),
        }
    }
}

/// `free` overwrites only the first words, so a callback often survives. Its first parameter is
/// usually the object that holds it, which gives the block a type.
fn surviving_callback(
    process: &Process,
    block: Block,
) -> Option<((Type<'_>, u64), (String, String))> {
    (0..block.size.min(4096)).step_by(8).find_map(|offset| {
        let target = process.word(block.start + offset)?;
        let (function, _) = process.symbol(target).filter(|(_, range)| range.start == target)?;
        process.application_place(target)?;
        let ty = process.function_entry(target)?.parameters().next()?.value_type()?.pointee()?;
        let is_callback =
            |ty: Type| ty.pointee().is_some_and(|target| matches!(target.shape(), Shape::Function));
        let fits = |own: u64| {
            offset >= own
                && ty.size().is_some_and(|size| (offset - own).saturating_add(size) <= block.size)
        };
        let member = ty
            .members()
            .into_iter()
            .rfind(|member| is_callback(member.ty) && fits(member.offset))?;
        Some(((ty, offset - member.offset), (member.name?, function)))
    })
}

/// Every call and tail call in the application's code, nearest to the crash first.
fn calls(scene: &Scene) -> Vec<(u64, Instruction, String)> {
    let process = scene.process;
    let near = scene.application_scope().map_or(0, |scope| scope.site);
    let mut functions = Vec::new();
    for module in process.modules.iter().filter(|module| module.is_application()) {
        let symbols = process.symbols(module);
        let bias = module.base.wrapping_sub(symbols.link_base());
        let listed = symbols.images().next().into_iter().flat_map(|image| image.symbols());
        functions.extend(listed.map(|symbol| (symbol.address.wrapping_add(bias), symbol.size)));
    }
    functions.retain(|(start, _)| process.is_code(*start));
    functions.sort_by_key(|(start, _)| start.abs_diff(near));
    let mut budget = MOST_CODE_BYTES;
    let affordable = functions
        .into_iter()
        .take_while(|(_, size)| budget.checked_sub(*size).map(|left| budget = left).is_some());
    let mut names = rustc_hash::FxHashMap::default();
    let mut calls = Vec::new();
    for (start, size) in affordable.filter(|(start, _)| process.application_place(*start).is_some())
    {
        let code = std::iter::successors(process.instruction(start), |last| {
            process.instruction(last.end())
        });
        for call in code.take_while(|instruction| instruction.address - start < size) {
            let Some(target) = call.target().filter(|target| {
                target.as_constant().is_none_or(|at| at.wrapping_sub(start) >= size)
            }) else {
                continue;
            };
            let name = names.entry(target).or_insert_with(|| process.callee_name(&call)).clone();
            calls.extend(name.map(|name| (start, call, name)));
        }
    }
    calls
}

fn sites<'p>(scene: &Scene<'p>, freed: &Freed<'p>) -> Vec<Site<'p>> {
    let (process, calls) = (scene.process, calls(scene));
    let callers = |function: u64| {
        let name = process.symbol(function).map(|(name, _)| name);
        calls
            .iter()
            .filter(move |(start, _, callee)| Some(callee) == name.as_ref() && *start != function)
    };
    let type_name = freed.object.and_then(|(ty, _)| ty.plain_name().filter(|_| ty.is_record()));
    // Owning containers free on the application's behalf, and carry the type in their names.
    let is_owner_letting_go = |callee: &str| {
        let lets_go = [
            "::reset",
            "::erase",
            "::clear",
            "::pop_",
            "::push_back",
            "::emplace_back",
            "::resize",
            "drop",
        ];
        type_name.as_ref().is_some_and(|name| callee.contains('<') && callee.contains(name))
            && lets_go.iter().any(|verb| callee.contains(verb))
    };
    let mut pending: Vec<_> = calls
        .iter()
        .filter(|(.., callee)| is_release(callee) || is_owner_letting_go(callee))
        .collect();
    let mut sites = Vec::new();
    let mut next = 0;
    while let Some(&(function, call, callee)) = pending.get(next).filter(|_| next < MOST_SITES) {
        next += 1;
        let origin = Tracer::new(Scope::imagined(process, call.address))
            .and_then(|tracer| tracer.argument(0))
            .unwrap_or_default();
        let names = || {
            origin
                .lineage()
                .take_while(|step| !matches!(step.step, Step::Offset { .. }))
                .filter_map(|step| step.name.as_ref())
        };
        let argument =
            names().min_by_key(|name| (name.ty.pointee().is_none(), name.is_foreign)).cloned();
        let is_parameter = process.code_of(call.address).is_some_and(|code| {
            code.first().is_some_and(|range| range.start == origin.source().site)
        });
        if is_parameter
            && argument.as_ref().is_none_or(|argument| argument.ty.pointee().is_none())
            && is_release(callee)
        {
            pending.extend(callers(*function));
        }
        let score = if is_owner_letting_go(callee) {
            3
        } else {
            argument.as_ref().map_or(0, |argument| likeness(freed, argument))
        };
        let callers =
            callers(*function).map(|(_, call, _)| call.address).take(MOST_NAMED).collect();
        sites.push(Site { call: call.address, callee: callee.clone(), argument, callers, score });
    }
    let best = sites.iter().map(|site| site.score).max().unwrap_or(0);
    if best == 0 && sites.len() > MOST_NAMED {
        return Vec::new();
    }
    sites.retain(|site| site.score >= best.min(4));
    sites.sort_by_key(|site| std::cmp::Reverse(site.score));
    sites.into_iter().unique_by(|site| scene.location(site.call)).collect()
}

/// How well what a site frees agrees with the block: in type, in size and in name.
fn likeness(freed: &Freed, argument: &Value) -> u32 {
    let last_name = |expression: &str| expression.rsplit(['.', '>']).next().map(str::to_owned);
    let same_name = freed
        .pointer
        .as_deref()
        .is_some_and(|pointer| last_name(pointer) == last_name(&argument.expression()));
    let Some(ty) = argument.ty.pointee() else { return same_name.into() };
    let same_size = ty.is_record() && ty.size().is_some_and(|size| freed.block.fits_exactly(size));
    let same_type = freed.object.is_some_and(|(own, offset)| {
        embeds(ty, own, offset) || ty.is_record() && embeds(own, ty, 0)
    });
    let by_type = if ty.is_record() { 4 } else { 1 };
    u32::from(same_type) * by_type + u32::from(same_size) * 2 + u32::from(same_name)
}

pub(super) fn report(scene: &Scene, freed: &Freed, out: &mut Explanation) {
    if let Some(((field, function), (ty, _))) = freed.callback.as_ref().zip(freed.object) {
        let text = format!(
            "The block held a `{}` whose `{field}` still points to `{function}`.",
            ty.name()
        );
        let evidence = observed(
            "heap",
            format!("The block at {:#x} holds the address of `{function}`", freed.block.start),
        );
        out.diagnosis.state(ClaimKind::Inference, text, [evidence]);
    }
    name_sites(scene, freed, out);
    stale::links(scene, freed, out);
}

pub(super) fn name_sites(scene: &Scene, freed: &Freed, out: &mut Explanation) {
    let mut suspect = |address: u64, reason: String| {
        let place = scene.process.application_place(address).unwrap_or_default();
        out.suspects.push(Suspect {
            file: place.file,
            line: place.line,
            function: place.function,
            reason,
            ..Suspect::default()
        });
    };
    let (mut clauses, mut evidence) = (Vec::new(), Vec::new());
    for site in freed.sites.iter().take(MOST_NAMED) {
        let place = scene.location(site.call);
        let own = site.argument.as_ref().filter(|argument| !argument.is_foreign);
        let what = own.map_or_else(
            || "such a block".into(),
            |argument| format!("`{}`", argument.expression()),
        );
        let callers = site.callers.iter().map(|call| scene.location(*call)).unique().join(", ");
        clauses.push(format!(
            "{place} frees {what}{}{callers}",
            if callers.is_empty() { "" } else { " when called from " }
        ));
        let ty = site.argument.as_ref().map(|argument| format!(" with a `{}`", argument.ty.name()));
        let call = format!("{place} calls `{}`{}", site.callee, ty.unwrap_or_default());
        evidence.push(Observation::new(Trust::Heuristic, "binary: calls that free", call));
        suspect(site.call, format!("frees {what}"));
    }
    for site in freed.sites.iter().take(MOST_NAMED) {
        site.callers.iter().for_each(|call| {
            suspect(*call, format!("calls {}, which frees it", scene.location(site.call)))
        });
    }
    if !clauses.is_empty() {
        out.diagnosis.state(
            ClaimKind::Inference,
            format!("Code that frees it: {}.", clauses.join("; ")),
            evidence,
        );
    }
}

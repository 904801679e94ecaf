//! A stack that ran out, or was overwritten.

use itertools::Itertools;
use whodunit_case::{Cause, Conclusion, Report};

use super::bad_pointer::shown;
use super::fault::Fault;
use super::{Explanation, Scene, observed};
use crate::code::Flow;
use crate::dump::SignalKind;
use crate::dwarf::Shape;
use crate::raw;
use crate::trace::Step;
use crate::value::{Scope, quoted};

/// Leaf functions and calls write a little below the stack pointer, and probes a page or more.
const BELOW_STACK_POINTER: u64 = 1 << 16;

pub(super) fn exhausted(scene: &Scene, _: &mut Report, out: &mut Explanation) -> Option<()> {
    let (process, top) = (scene.process, scene.frames.first()?);
    let signal = scene
        .signal
        .as_ref()
        .filter(|signal| matches!(signal.kind, SignalKind::Access | SignalKind::Bus))?;
    let is_writable =
        |at: u64| process.dump.mapping(at).is_some_and(|mapping| mapping.permissions.contains('w'));
    let accessed = || {
        process
            .instruction(top.pc)?
            .accesses
            .iter()
            .filter_map(|access| access.at.value(&top.registers))
            .find(|at| !is_writable(*at))
    };
    let address = signal.address().or_else(accessed).filter(|address| !is_writable(*address))?;
    // A caller's frame shows where the stack is, even when this frame has left it.
    let anchors = top.cfa.into_iter().chain(scene.frames.iter().map(|frame| frame.sp));
    let stack = anchors.filter(|at| is_writable(*at)).find_map(|at| process.dump.mapping(at))?;
    let outermost = scene
        .frames
        .iter()
        .map(|frame| frame.sp)
        .filter(|sp| is_writable(*sp))
        .max()
        .max(top.cfa)?;
    (address < stack.start.0
        && address >= top.sp.saturating_sub(BELOW_STACK_POINTER)
        && stack.start.0.checked_sub(top.sp.min(address))? < 1 << 40)
        .then_some(())?;

    let depth = scene.frames.len() + process.stacks[0].omitted;
    let sites: Vec<_> = scene.frames.iter().map(|frame| frame.site()).take(200).collect();
    let repeating = sites
        .iter()
        .filter(|site| sites.iter().filter(|other| other == site).count() >= 8)
        .unique();
    let cycle = repeating
        .flat_map(|site| process.places(*site))
        .filter(|place| !place.file.as_deref().is_some_and(crate::process::is_system_source));
    let cycle: Vec<_> = cycle.filter_map(|place| place.function).unique().collect();
    let used = outermost.saturating_sub(top.sp) >> 10;
    let text = match cycle.as_slice() {
        [] => {
            let scope = scene.application_scope().or(scene.scopes().next())?;
            let largest = scope.locals().into_iter().map(|(_, local)| local).filter(|local| {
                matches!(local.ty.shape(), Shape::Array { .. }) || local.ty.size() > Some(4096)
            });
            let largest = largest.max_by_key(|local| local.ty.size().unwrap_or(u64::MAX));
            let local = largest.map(|local| {
                format!("; its largest local is `{}` ({})", local.expression(), local.ty.name())
            });
            format!(
                "The stack ran out in {}, {depth} frames and {used} KiB deep{}.",
                scene.location(scope.site),
                local.unwrap_or_default()
            )
        }
        [function] => format!(
            "`{function}` called itself until the stack ran out, {depth} frames and {used} KiB deep."
        ),
        [.., first] => {
            let names = cycle
                .iter()
                .rev()
                .take(12)
                .chain([first])
                .map(|name| format!("`{name}`"))
                .join(" → ");
            format!(
                "The cycle {names} repeated until the stack ran out, {depth} frames and {used} KiB deep."
            )
        }
    };
    let evidence = format!(
        "The stack ends at {}; the stack pointer is {:#x} and the access was at {address:#x}",
        stack.start, top.sp
    );
    out.diagnosis.conclude(
        Conclusion::Shown,
        Cause::StackOverflow,
        text,
        [observed("stack", evidence)],
    );
    Some(())
}

/// Names the array of a frame that is likeliest to have been overrun.
fn suspect_array(scene: &Scene, scope: &Scope) -> String {
    let locals = scope.locals().into_iter().map(|(_, local)| local);
    let parts = locals.flat_map(|local| {
        local
            .ty
            .members()
            .iter()
            .map(|member| local.member(member))
            .chain([local.clone()])
            .collect_vec()
    });
    let arrays = parts.filter(|part| matches!(part.ty.shape(), Shape::Array { .. }));
    let spilled = |array: &crate::value::Value| {
        let bytes = scene.process.bytes(array.address()?)?;
        let length = bytes.iter().take(4096).take_while(|byte| raw::is_printable(**byte)).count();
        (length as u64 >= array.ty.size()?)
            .then(|| String::from_utf8_lossy(&bytes[..length]).into_owned())
    };
    // Of several that are full, the lowest ran over the others.
    let best = arrays.min_by_key(|array| (spilled(array).is_none(), array.address()));
    best.map_or_else(
        || "a local buffer".into(),
        |array| {
            let contents = spilled(&array)
                .map(|text| format!(", with {} bytes of {}", text.len(), quoted(&text)));
            format!(
                "`{}` ({}){}",
                array.expression(),
                array.ty.name(),
                contents.unwrap_or_default()
            )
        },
    )
}

pub(super) fn canary(scene: &Scene, _: &mut Report, out: &mut Explanation) -> Option<()> {
    scene.signal.as_ref()?;
    let (tracer, callee) = scene.call_to(|name| name.starts_with("__stack_chk_fail"))?;
    let place = scene.location(tracer.scope.site);
    let text = format!(
        "A write in {place} ran past the end of {}, and the stack protector caught it.",
        suspect_array(scene, &tracer.scope)
    );
    out.diagnosis.conclude(
        Conclusion::Shown,
        Cause::BufferOverflow,
        text,
        [observed("stack", format!("{place} calls `{callee}`"))],
    );
    Some(())
}

/// A return to an address that is not code.
pub(super) fn smashed_return(scene: &Scene, out: &mut Explanation) -> Option<()> {
    let (process, top, scope) = (scene.process, scene.frames.first()?, scene.scopes().next()?);
    let link = process.arch().link_register();
    let is_returning =
        process.instruction(top.pc).is_some_and(|instruction| instruction.flow == Flow::Return);
    let (text, value) = if is_returning && link.is_none() {
        let value = process.word(top.sp).filter(|value| !process.is_code(*value))?;
        let (array, place) = (suspect_array(scene, &scope), scene.location(top.pc));
        (
            format!(
                "A write ran past the end of {array} and over the return address of {place}, which is {}.",
                shown(value)
            ),
            value,
        )
    } else {
        let returned_to = link
            .map_or_else(|| process.word(top.sp.wrapping_sub(8)), |link| top.registers.get(link))?;
        let is_same = (returned_to ^ top.pc) << 16 == 0 && top.pc != 0;
        (is_same
            && !process.is_code(top.pc)
            && !process.dump.maps.is_empty()
            && scene
                .frames
                .get(1)
                .is_none_or(|caller| caller.found != whodunit_case::Unwound::ReturnAddress))
        .then_some(())?;
        (
            format!(
                "A function returned to {}: its return address on the stack had been overwritten.",
                shown(returned_to)
            ),
            returned_to,
        )
    };
    let conclusion =
        if raw::spelled(value).is_some() { Conclusion::Shown } else { Conclusion::Likely };
    let evidence = observed(
        "stack",
        format!(
            "The return address at the stack pointer {:#x} is {value:#x}, which is not code",
            top.sp
        ),
    );
    out.diagnosis.conclude(conclusion, Cause::BufferOverflow, text, [evidence]);
    Some(())
}

/// A pointer to a local outlives its function as a pointer below the frame that uses it.
pub(super) fn returned_frame(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    let (process, (from, _)) = (scene.process, fault.origin.holder()?);
    let address = from.value.filter(|at| scene.stack_owner(*at) == Some(0))?;
    let user = scene
        .scopes()
        .take(64)
        .find(|scope| process.code_of(scope.site) == process.code_of(from.source().site))?;
    // A caller's local may be reached from a callee, but nothing below the frame that got the pointer.
    let is_stored = matches!(from.source().step, Step::Loaded { .. } | Step::Returned(_));
    (is_stored && address < user.registers.get(process.arch().sp())?).then_some(())?;
    let text = format!(
        "`{}` points into the stack frame of a function that has returned, so {} was {} when {}.",
        from.expression()?,
        fault.subject(),
        shown(fault.value()),
        fault.deed
    );
    let evidence =
        observed("stack", format!("{address:#x} is on the stack, below the frame that uses it"));
    fault.infer(out, Cause::WildPointer, text, evidence);
    Some(())
}

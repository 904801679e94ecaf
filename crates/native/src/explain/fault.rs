//! A bad access or jump: finds the operand at fault, and leaves the judging to `bad_pointer`.

use whodunit_case::{Address, Cause, ClaimKind, Conclusion, Observation, Report, Unwound};

use super::{Explanation, Scene, bad_pointer, observed, stack};
use crate::code::{Access, Flow, Source};
use crate::dump::SignalKind;
use crate::trace::{Origin, Tracer};
use crate::value::Scope;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Read,
    Write,
    Call,
}

pub(super) struct Fault<'p> {
    pub(super) action: Action,
    pub(super) address: u64,
    /// Of the address.
    pub(super) origin: Origin<'p>,
    /// The clause that says who did what: `` `price_of` (cart.c:42) read `item->cents` ``.
    pub(super) deed: String,
    pub(super) instruction: Observation,
}

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    let signal = scene
        .signal
        .as_ref()
        .filter(|signal| matches!(signal.kind, SignalKind::Access | SignalKind::Bus))?;
    if stack::smashed_return(scene, out).is_some() {
        return Some(());
    }
    let top = scene.scopes().next()?;
    let is_bad_jump = !scene.process.is_code(top.site)
        && signal.address().is_none_or(|address| address == top.site);
    let fault =
        if is_bad_jump { bad_jump(scene, top) } else { bad_operand(scene, top, signal.address()) }?;
    if let Some(error) = report.error.as_mut().filter(|error| error.kind == signal.error.kind) {
        error.address.get_or_insert(Address(fault.address));
    }
    if scene.process.module_at(scene.frames[0].pc).is_none() && !is_bad_jump {
        let listing = crate::explore::listing(scene.process, scene.frames[0].pc, 6).join("\n");
        let text = "The faulting code belongs to no file: it was generated at run time.";
        out.diagnosis.state(ClaimKind::Fact, text, [observed("disassembly", listing)]);
    }
    let is_file =
        || signal.kind == SignalKind::Bus && scene.process.dump.mapping(fault.address).is_some();
    if is_file() {
        truncated_file(scene, &fault, out)
    } else {
        bad_pointer::explain(scene, &fault, out)
    }
    Some(())
}

fn bad_operand<'p>(scene: &Scene<'p>, top: Scope<'p>, reported: Option<u64>) -> Option<Fault<'p>> {
    let (process, arch) = (scene.process, scene.process.arch());
    let tracer = Tracer::new(top)?;
    let (instruction, registers) = (tracer.instruction(), &tracer.scope.registers);
    let bad_byte = |access: &Access| {
        let start = arch.untagged(access.at.value(registers)?);
        let is_refused = |at: &u64| {
            let rights = process.dump.mapping(*at).map(|mapping| mapping.permissions.as_str());
            !process.is_mapped(*at)
                || access.writes && rights.is_some_and(|rights| !rights.contains('w'))
        };
        match reported.map(|address| arch.untagged(address)) {
            Some(reported) => (reported.wrapping_sub(start) < 64).then_some(reported),
            None => [start, start.wrapping_add(63)]
                .into_iter()
                .find(is_refused)
                .filter(|at| *at == start || access.size >= 8 && instruction.target().is_none()),
        }
    };
    let Some((access, address)) =
        instruction.accesses.iter().find_map(|access| Some((access, bad_byte(access)?)))
    else {
        // The processor refuses a jump to an impossible address before it leaves.
        let origin = tracer.operand(instruction.target()?, None);
        return Some(fault(
            scene,
            &tracer,
            Action::Call,
            origin.value.filter(|at| !process.is_code(*at))?,
            origin,
        ));
    };
    let action = if access.writes { Action::Write } else { Action::Read };
    let origin = tracer.operand(Source::Sum(access.at), None);
    let origin = if origin.pointer().own_name().is_some() {
        origin
    } else {
        argument_for(scene, &origin, address).unwrap_or(origin)
    };
    Some(fault(scene, &tracer, action, address, origin))
}

/// In a library the trail is often lost; the application's call still shows what it handed over.
fn argument_for<'p>(scene: &Scene<'p>, lost: &Origin, address: u64) -> Option<Origin<'p>> {
    let caller = Tracer::new(
        scene.application_scope().filter(|scope| scope.site != scene.frames[0].site())?,
    )?;
    let is_near = scene.scopes().take(4).any(|scope| scope.site == caller.scope.site);
    let leads_there = |argument: &Origin| {
        let Some(value) = argument.value.filter(|_| {
            argument.target.is_some()
                || argument.best_name().is_some_and(|name| name.ty.is_pointer())
        }) else {
            return false;
        };
        let runs_out = scene
            .process
            .dump
            .mapping(value)
            .is_some_and(|mapping| address.wrapping_sub(mapping.end.0) < 4096);
        // Null is too common a value to match from afar.
        (value > 0xffff || is_near)
            && (lost.pointer().value == Some(value) || address.abs_diff(value) < 64 || runs_out)
    };
    (0..6).filter_map(|position| caller.argument(position)).find(leads_there)
}

fn bad_jump<'p>(scene: &Scene<'p>, top: Scope<'p>) -> Option<Fault<'p>> {
    let (process, address) = (scene.process, top.site);
    top.callers.first().filter(|caller| caller.found == Unwound::ReturnAddress)?;
    let mut scope = top.caller()?;
    // Nothing has run since the jump, so every register is still the jumper's.
    let sp = process.arch().sp();
    let own_sp = scope.registers.get(sp);
    scope.registers = top.registers;
    scope.registers.set(sp, own_sp);
    let mut tracer = Tracer::new(scope)?;
    if let Some(callee) =
        process.destination(tracer.instruction()).filter(|callee| process.is_code(*callee))
    {
        let function = process.function(callee)?;
        let is_indirect =
            |flow| matches!(flow, Flow::Jump(target) if Source::as_constant(target).is_none());
        let mut jumper = top;
        jumper.site =
            function.instructions.iter().find(|instruction| is_indirect(instruction.flow))?.address;
        tracer = Tracer::new(jumper)?;
    }
    let origin = tracer.operand(tracer.instruction().target()?, Some(address));
    Some(fault(scene, &tracer, Action::Call, address, origin))
}

fn fault<'p>(
    scene: &Scene<'p>,
    tracer: &Tracer<'p>,
    action: Action,
    address: u64,
    origin: Origin<'p>,
) -> Fault<'p> {
    let site = tracer.instruction().address;
    let part = origin.addressed().filter(|part| !part.is_foreign && tracer.scope.is_application());
    let object = part
        .map_or_else(|| format!("address {address:#x}"), |part| format!("`{}`", part.expression()));
    let what = match action {
        Action::Read if object.contains("vptr") => "made a virtual call".into(),
        Action::Read => format!("read {object}"),
        Action::Write => format!("wrote to {object}"),
        Action::Call => format!("made a call to {address:#x}"),
    };
    let deed = format!("{} {what}", scene.fault_location(site));
    Fault { action, address, origin, deed, instruction: scene.instruction(&tracer.scope, site) }
}

fn truncated_file(scene: &Scene, fault: &Fault, out: &mut Explanation) {
    let mapping =
        scene.process.dump.mapping(fault.address).filter(|mapping| !mapping.name.is_empty());
    let Some(mapping) = mapping else { return };
    let offset = mapping.offset.wrapping_add(fault.address - mapping.start.0);
    let through =
        fault.origin.expression().map(|name| format!(", mapped at `{name}`,")).unwrap_or_default();
    let text = format!(
        "{}: byte {offset} of {}{through} is past the end of the file, which is shorter than its mapping or was truncated.",
        fault.deed, mapping.name
    );
    let mapped = format!(
        "{}–{} maps {} from offset {}",
        mapping.start, mapping.end, mapping.name, mapping.offset
    );
    out.diagnosis.conclude(
        Conclusion::Shown,
        Cause::BusError,
        text,
        [fault.instruction.clone(), observed("maps", mapped)],
    );
}

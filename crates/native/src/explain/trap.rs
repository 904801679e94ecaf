//! Instructions that stop the program by themselves: divisions and traps.

use whodunit_case::{Cause, ClaimKind, Conclusion, Report};

use super::bad_pointer::{capitalised, history};
use super::{Explanation, Scene, observed};
use crate::code::{Flow, Source};
use crate::dump::SignalKind;
use crate::trace::Tracer;

pub(super) fn explain(scene: &Scene, _: &mut Report, out: &mut Explanation) -> Option<()> {
    match scene.signal.as_ref()?.kind {
        SignalKind::Arithmetic => division(scene, out),
        SignalKind::Instruction => trap(scene, out),
        _ => None,
    }
}

fn division(scene: &Scene, out: &mut Explanation) -> Option<()> {
    let tracer = Tracer::new(scene.scopes().next()?)?;
    let (site, operand) = (tracer.instruction().address, tracer.instruction().divisor?);
    let divisor = tracer.operand(operand, None);
    let named = divisor
        .lineage()
        .take_while(|step| step.value == divisor.value)
        .find_map(|step| step.own_name());
    let subject =
        named.map_or_else(|| "the divisor".into(), |name| format!("`{}`", name.expression()));
    let place = scene.fault_location(site);
    let text = match divisor.value? as u32 {
        0 => format!("{subject} was 0 when {place} divided by it."),
        u32::MAX => format!(
            "{subject} was -1 when {place} divided the most negative integer by it, which overflows."
        ),
        _ => format!("The result of a division in {place} does not fit its register."),
    };
    let kept = matches!(operand, Source::Load(..)).then(|| {
        observed("variables", format!("{subject} is {}", divisor.value.unwrap_or(0) as i32))
    });
    let evidence = [scene.instruction(&tracer.scope, site)].into_iter().chain(kept);
    out.diagnosis.conclude(Conclusion::Shown, Cause::Arithmetic, capitalised(text), evidence);
    out.mark =
        named.filter(|_| divisor.value == Some(0)).map(|name| (name.expression(), "zero".into()));
    let steps = history(scene, &divisor).join("; ");
    if !steps.is_empty() {
        out.diagnosis.state(
            ClaimKind::Inference,
            format!("Tracing {subject} back: {steps}."),
            [observed("data flow", &steps)],
        );
    }
    Some(())
}

fn trap(scene: &Scene, out: &mut Explanation) -> Option<()> {
    let scope = scene.scopes().next()?;
    scene.process.instruction(scope.site).filter(|instruction| instruction.flow == Flow::Trap)?;
    let place = scene.fault_location(scope.site);
    let text = format!(
        "{place} reached a trap that the compiler put there: a failed check, `__builtin_trap`, or code it took to be unreachable."
    );
    let evidence = scene.instruction(&scope, scope.site);
    // Which check it was is for the platform's own message to say, where there is a report.
    if scene.process.dump.maps.is_empty() {
        out.diagnosis.state(ClaimKind::Fact, text, [evidence]);
    } else {
        // The optimiser also puts a trap where it can prove that a null pointer would be used.
        out.diagnosis.conclude(Conclusion::Likely, Cause::IllegalInstruction, text, [evidence]);
        super::bad_pointer::list_nulls(scene, out);
    }
    Some(())
}

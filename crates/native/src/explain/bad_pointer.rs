//! Says why a pointer was bad. Damage to the memory that held it is looked for first, since freed
//! or overrun memory can yield any value, null included.

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Conclusion, Observation};

use super::fault::{Action, Fault};
use super::{Explanation, Scene, observed, overflow, stack, stale};
use crate::raw;
use crate::trace::{Origin, Step};
use crate::value::quoted;

pub(super) fn explain<'p>(scene: &Scene<'p>, fault: &Fault<'p>, out: &mut Explanation) {
    stale::read_from_freed_block(scene, fault, out)
        .or_else(|| overflow::overwritten_pointer(scene, fault, out))
        .or_else(|| stale::read_from_reused_block(scene, fault, out))
        .or_else(|| overflow::read_past_the_end(scene, fault, out))
        .or_else(|| stack::returned_frame(scene, fault, out))
        .or_else(|| null(scene, fault, out))
        .or_else(|| overflow::out_of_bounds(scene, fault, out))
        .or_else(|| stale::unmapped_block(scene, fault, out))
        .or_else(|| read_only(scene, fault, out))
        .or_else(|| wild(scene, fault, out));
    provenance(scene, fault, out);
}

impl Fault<'_> {
    /// The bad pointer, before any offset was added.
    pub(super) fn value(&self) -> u64 {
        self.origin.pointer().value.unwrap_or(self.address)
    }

    /// `` `item->product` ``, or "the pointer".
    pub(super) fn subject(&self) -> String {
        self.origin.expression().map_or_else(|| "the pointer".into(), |name| format!("`{name}`"))
    }

    /// Concludes that a cause is the best reading of the faulting instruction and one more observation.
    pub(super) fn infer(
        &self,
        out: &mut Explanation,
        cause: Cause,
        text: String,
        seen: Observation,
    ) {
        let evidence = [self.instruction.clone(), seen];
        out.diagnosis.conclude(Conclusion::Likely, cause, capitalised(text), evidence);
    }

    pub(super) fn mark(&self, out: &mut Explanation, word: &str) {
        out.mark = self.origin.expression().map(|name| (name, word.to_owned()));
    }
}

/// A value as it is best recognised.
pub(super) fn shown(value: u64) -> String {
    match raw::spelled(value) {
        Some(text) => format!("{value:#x}, the text {}", quoted(&text)),
        None if value == 0 => "null".into(),
        None => format!("{value:#x}"),
    }
}

/// Starts a sentence. A file's name, as in `libuv.so+0x40 read…`, keeps its case.
pub(super) fn capitalised(mut text: String) -> String {
    if text.split(' ').next().is_some_and(|word| word.bytes().all(|c| c.is_ascii_lowercase())) {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    text
}

fn variable(scene: &Scene, origin: &Origin) -> Option<Observation> {
    let (name, value) = (origin.name.as_ref()?, origin.value?);
    let kept = name.address().map(|address| format!(", kept at {address:#x}")).unwrap_or_default();
    let place = scene.location(origin.site);
    Some(observed(
        "variables",
        format!("In {place}, `{}` ({}) is {value:#x}{kept}", name.expression(), name.ty.name()),
    ))
}

fn null(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    // The compiler turns an access that it knows to be through null into one at a small constant.
    let is_null = |origin: &&Origin| {
        origin.value == Some(0)
            || matches!(origin.step, Step::Constant) && origin.value < Some(4096)
    };
    let is_typed = |origin: &Origin| origin.name.as_ref().is_some_and(|name| name.ty.is_pointer());
    let nulls = fault
        .origin
        .lineage()
        .filter(is_null)
        .filter(|origin| fault.address < 1 << 16 || is_typed(origin));
    let null = nulls.min_by_key(|origin| origin.own_name().is_none());
    null.map(drop).or((fault.address < 4096).then_some(()))?;

    let name = null.and_then(Origin::best_name).cloned();
    let candidates = if name.as_ref().is_none_or(|name| name.is_foreign)
        && scene.scopes().take(4).any(|scope| scope.is_application())
    {
        null_pointers(scene)
    } else {
        Vec::new()
    };
    let subject = match (&name, candidates.as_slice()) {
        (_, [only]) => format!("A pointer, probably {only},"),
        (Some(name), _) => format!("`{}`", name.expression()),
        (None, _) => "A pointer".into(),
    };
    let holder =
        fault.origin.holder().and_then(|(from, _)| Some((from, scene.block_at(from.value?)?)));
    let is_certain = null.is_some() && holder.is_none_or(|(_, block)| block.bin.is_none());
    let text = match null {
        Some(_) => format!("{subject} was null when {}.", fault.deed),
        None => capitalised(format!(
            "{} was {:#x}, next to null, when {}.",
            fault.subject(),
            fault.value(),
            fault.deed
        )),
    };
    let evidence =
        [fault.instruction.clone()].into_iter().chain(null.and_then(|null| variable(scene, null)));
    let conclusion = if is_certain { Conclusion::Shown } else { Conclusion::Likely };
    out.diagnosis.conclude(conclusion, Cause::NullDereference, text, evidence);
    if !candidates.is_empty() {
        list_nulls(scene, out);
    }
    out.mark = name.map(|name| (name.expression(), "null".into()));
    if let Some((from, block)) = holder {
        let owner = from.expression().map_or_else(|| "the null".into(), |name| format!("`{name}`"));
        let evidence = observed("heap", format!("{:#x} is in {block}", from.value?));
        let (conclusion, state) = if block.bin.is_none() {
            (Conclusion::RuledOut, "live")
        } else {
            (Conclusion::Possible, "freed")
        };
        out.diagnosis.conclude(
            conclusion,
            Cause::UseAfterFree,
            format!("{owner} is in a {state} heap block"),
            [evidence],
        );
    }
    Some(())
}

/// Where the code does not say which pointer was used, the frame still says which ones were null.
fn null_pointers(scene: &Scene) -> Vec<String> {
    let Some(scope) = scene.application_scope() else { return Vec::new() };
    let locals = scope
        .locals()
        .into_iter()
        .map(|(_, local)| local)
        .filter(|local| !local.is_foreign)
        .collect_vec();
    let records = locals
        .iter()
        .map(|local| local.pointee(scene.process).unwrap_or(local.clone()))
        .filter(|object| object.ty.is_record());
    let fields = records.flat_map(|record| {
        record.ty.members().iter().map(|member| record.member(member)).collect_vec()
    });
    let pointers = locals
        .iter()
        .cloned()
        .chain(fields)
        .chain(scope.globals())
        .filter(|value| value.ty.is_pointer());
    let nulls = pointers.filter(|pointer| pointer.uint(scene.process) == Some(0));
    nulls.map(|pointer| format!("`{}`", pointer.expression())).unique().take(5).collect()
}

pub(super) fn list_nulls(scene: &Scene, out: &mut Explanation) {
    let names = null_pointers(scene).join(", ");
    if let Some(scope) = scene.application_scope().filter(|_| !names.is_empty()) {
        let text = format!("Null in {} at that moment: {names}.", scene.location(scope.site));
        out.diagnosis.state(ClaimKind::Fact, text.clone(), [observed("variables", text)]);
    }
}

fn read_only(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    let process = scene.process;
    (fault.action == Action::Write && process.is_mapped(fault.address)).then_some(())?;
    let literal = process.module_at(fault.address).and_then(|_| process.text(fault.value()));
    let what = literal.map_or_else(
        || scene.region(fault.address),
        |text| format!("the string literal {}", quoted(&text)),
    );
    let text =
        format!("{}, but {} points to read-only memory: {what}.", fault.deed, fault.subject());
    let rights =
        observed("maps", format!("{:#x} is mapped without the right to write", fault.address));
    fault.infer(out, Cause::WildPointer, text, rights);
    fault.mark(out, "read-only");
    Some(())
}

fn wild(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    let value = fault.value();
    let text =
        capitalised(format!("{} was {} when {}.", fault.subject(), shown(value), fault.deed));
    let region =
        observed("maps", format!("{:#x} is in {}", fault.address, scene.region(fault.address)));
    let evidence = [fault.instruction.clone(), region]
        .into_iter()
        .chain(variable(scene, fault.origin.pointer()));
    // An allocator's fill, and the maps that a text report prints, are for the general rules to read.
    let is_fill =
        value.to_le_bytes()[2..6].iter().all(|byte| *byte == (value >> 16) as u8 && *byte >= 0x55);
    if is_fill || scene.process.dump.maps.is_empty() {
        out.diagnosis.state(ClaimKind::Fact, text, evidence);
    } else {
        out.diagnosis.conclude(Conclusion::Likely, Cause::WildPointer, text, evidence);
    }
    fault.mark(out, "invalid");
    Some(())
}

/// The earlier names of the bad value, back to where it came from.
pub(super) fn history(scene: &Scene, origin: &Origin) -> Vec<String> {
    let (mut steps, mut last) = (Vec::new(), None::<String>);
    let mut was_passed = false;
    // A pointer is the same pointer before an offset is added, but a number is another number.
    let is_same = |step: &&Origin| {
        step.name.as_ref().is_none_or(|name| name.ty.is_pointer() || step.value == origin.value)
    };
    for step in origin.lineage().take_while(is_same) {
        let place = || scene.location(step.site);
        match (&step.step, step.own_name().map(|name| name.expression())) {
            (Step::Returned(function), _) => steps.push(format!(
                "`{}` returned it to {}",
                super::scene::brief(function),
                place()
            )),
            (Step::Passed(_), _) => was_passed = true,
            (_, Some(name)) if last.is_some() && was_passed => {
                steps.push(format!("{} passed it as `{name}`", place()));
                (last, was_passed) = (Some(name), false);
            }
            (_, Some(name)) if last.as_ref() != Some(&name) => {
                steps.extend(last.is_some().then(|| format!("{} took it from `{name}`", place())));
                (last, was_passed) = (Some(name), false);
            }
            (Step::Constant, _) if last.is_some() && step.value == Some(0) => {
                steps.push(format!("{} set it to null", place()))
            }
            _ => {}
        }
    }
    steps
}

fn provenance(scene: &Scene, fault: &Fault, out: &mut Explanation) {
    let steps = history(scene, &fault.origin);
    if !steps.is_empty() {
        let text = format!("Tracing {} back: {}.", fault.subject(), steps.join("; "));
        let trail = observed(
            "data flow",
            format!("The instructions that set the value, latest first: {}", steps.join("; ")),
        );
        out.diagnosis.state(ClaimKind::Inference, text, [trail]);
    }
}

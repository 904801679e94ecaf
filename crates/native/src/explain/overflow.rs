//! Writes and reads past the end of a buffer.

use whodunit_case::{Cause, Observation};

use super::bad_pointer::shown;
use super::fault::Fault;
use super::{Explanation, Scene, observed, stale};
use crate::dwarf::{Shape, Storage};
use crate::heap::Damage;
use crate::raw;
use crate::trace::{Origin, Step, index_name};
use crate::value::{Value, global_at, quoted};

const MOST_RUN: u64 = 1 << 16;

/// Says which block was overrun, with the evidence.
pub(super) fn overrun_block(scene: &Scene, damage: Damage) -> (String, Observation) {
    let Damage { at, found, before } = damage;
    let owner = scene.owners(before.start).next().map(|owner| {
        let last = owner.pointee_at(Some(before.start)).filter(|object| object.ty.is_record());
        let buffer = last.and_then(|object| {
            object
                .ty
                .members()
                .iter()
                .rfind(|member| matches!(member.ty.shape(), Shape::Array { .. }))
                .map(|member| object.member(member))
        });
        format!("`{}`, ", buffer.as_ref().unwrap_or(owner).expression())
    });
    let contents =
        scene.process.text(before.start).map(|text| format!(", which holds {}", quoted(&text)));
    let clause = format!(
        "a write ran past the end of {}the heap block of {} bytes at {:#x}",
        owner.unwrap_or_default(),
        before.size,
        before.start
    );
    let evidence = format!(
        "The size word at {at:#x} is {}; just before it lies {before}{}",
        shown(found),
        contents.unwrap_or_default()
    );
    (clause, observed("heap", evidence))
}

/// The array from which an unbroken run of text, or of one repeated value, reaches `address`.
pub(super) fn spilling_array<'p>(scene: &Scene<'p>, address: u64) -> Option<Value<'p>> {
    let process = scene.process;
    let value = process.word(address).filter(|value| *value != 0)?;
    let is_text = raw::is_printable(value as u8) && raw::is_printable((value >> 8) as u8);
    let continues = |at: &u64| match process.uint(*at, 1) {
        Some(byte) if is_text => raw::is_printable(byte as u8),
        _ => process.uint(*at, 1) == process.uint(at + 4, 1),
    };
    let start = (address.saturating_sub(MOST_RUN)..address).rev().take_while(continues).last()?;
    // The byte before the buffer may be printable by chance.
    (start..address.min(start + 32)).find_map(|at| {
        let object =
            scene.reachable().object_at(at).cloned().or_else(|| global_at(process, at, None))?;
        let path = object.path_to(at - object.address()?, None).into_iter().map(|(part, _)| part);
        let mut arrays = path.filter(|part| matches!(part.ty.shape(), Shape::Array { .. }));
        arrays.rfind(|array| !array.contains(address) && array.address() >= Some(start))
    })
}

pub(super) fn overwritten_pointer(
    scene: &Scene,
    fault: &Fault,
    out: &mut Explanation,
) -> Option<()> {
    let value = fault.origin.source().value.unwrap_or(fault.value());
    let slots = fault.origin.lineage().flat_map(|origin| match &origin.step {
        Step::Reloaded { slot, .. } => *slot,
        Step::Loaded { from, .. } => from.value,
        _ => None,
    });
    let mut slots =
        slots.chain(stale::holder_by_registers(scene, value).map(|(_, address)| address));
    let (cause, evidence) = slots.find_map(|slot| {
        // Blocks are told apart by their headers, so one that can be found has not been run over.
        let heap = scene.heap().filter(|heap| heap.contains(slot) && heap.block_at(slot).is_none());
        let damage = heap.and_then(|heap| heap.damage()).filter(|damage| slot.wrapping_sub(damage.at) < MOST_RUN);
        damage.map(|damage| overrun_block(scene, damage)).or_else(|| {
            let array = spilling_array(scene, slot)?;
            let (name, start) = (array.expression(), array.address()?);
            let evidence = format!("`{name}` starts at {start:#x}, and its contents run on unbroken to the pointer at {slot:#x}");
            Some((format!("a write ran past the end of `{name}` ({})", array.ty.name()), observed("memory", evidence)))
        })
    })?;
    let text = format!(
        "{cause} and over {}, which was {} when {}.",
        fault.subject(),
        shown(value),
        fault.deed
    );
    fault.infer(out, Cause::BufferOverflow, text, evidence);
    fault.mark(out, "overwritten");
    Some(())
}

/// The pointer was good, and an index or a loop took the access off the end of its memory.
pub(super) fn out_of_bounds(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    let (process, address) = (scene.process, fault.address);
    let here = process.dump.mapping(address);
    let is_elsewhere = |start: u64| {
        process.is_mapped(start) && process.dump.mapping(start).is_some_and(|own| Some(own) != here)
    };
    let from = fault
        .origin
        .lineage()
        .filter(|origin| origin.value.is_some_and(is_elsewhere))
        .min_by_key(|origin| origin.own_name().is_none());
    let is_just_past = !process.is_mapped(address)
        && address & 0xfff < 64
        && is_elsewhere((address & !0xfff).wrapping_sub(1))
        && address & 0xfff != 16;
    let start =
        from.and_then(|origin| origin.value).or(is_just_past.then(|| (address & !0xfff) - 1))?;

    let array = indexed_array(&fault.origin);
    let buffer =
        match (array, from.and_then(|origin| origin.expression()).or(fault.origin.expression())) {
            (Some(array), _) => format!("`{}` ({})", array.expression(), array.ty.name()),
            (None, Some(name)) => format!("the memory that `{name}` points into"),
            (None, None) => {
                let locals = scene.application_scope().into_iter().flat_map(|scope| scope.locals());
                let leads_here = |local: &Value| {
                    local.ty.is_pointer()
                        && local.uint(process).is_some_and(|at| {
                            process.dump.mapping(at) == process.dump.mapping(start)
                        })
                };
                let pointer = locals.map(|(_, local)| local).find(leads_here);
                pointer.map_or_else(
                    || "a buffer".into(),
                    |local| format!("the memory that `{}` points into", local.expression()),
                )
            }
        };
    let text = format!(
        "{}, out of the bounds of {buffer}{}.",
        fault.deed,
        index_clause(scene, &fault.origin)
    );
    let extent = format!(
        "{start:#x} is in {}; {address:#x}, {} bytes away, is in {}",
        scene.region(start),
        address.abs_diff(start),
        scene.region(address)
    );
    fault.infer(out, Cause::BufferOverflow, text, observed("maps", extent));
    fault.mark(out, "out of bounds");
    Some(())
}

fn indexed_array<'p>(address: &Origin<'p>) -> Option<Value<'p>> {
    let path = address.target.as_ref()?.path().into_iter().map(|(part, _)| part);
    path.into_iter().find(|part| matches!(part.ty.shape(), Shape::Array { .. }))
}

/// ``: `i` was 70``, if the index has a name.
fn index_clause(scene: &Scene, address: &Origin) -> String {
    let clause = address.index().and_then(index_name).and_then(|index| {
        let mut name = index.name.clone()?;
        name.storage = Storage::Bytes(index.value?.to_le_bytes().to_vec());
        Some(format!(": `{}` was {}", name.expression(), name.render(scene.process, 0)))
    });
    clause.unwrap_or_default()
}

/// The bad pointer was itself read from beyond the end of a table, where memory happens to be mapped.
pub(super) fn read_past_the_end(scene: &Scene, fault: &Fault, out: &mut Explanation) -> Option<()> {
    let (from, _) = fault.origin.holder()?;
    let address = from.index().and(from.value)?;
    // An array of one at the end of a structure stands for as many as were allocated.
    let is_bounded =
        |array: &Value| matches!(array.ty.shape(), Shape::Array { count: Some(2..), .. });
    let (table, start) = match indexed_array(from).filter(is_bounded) {
        Some(array) => (
            format!("`{}` ({})", array.expression(), array.ty.name()),
            array.address().filter(|_| !array.contains(address))?,
        ),
        None => {
            let pointer = from.pointer();
            let block = scene
                .block_at(pointer.value?)
                .filter(|block| block.bin.is_none() && Some(block.start) == pointer.value)?;
            (
                format!("`{}`, {block}", pointer.expression()?),
                Some(block.start).filter(|_| !block.contains(address))?,
            )
        }
    };
    let text = format!(
        "{} lies outside {table}{}. It was {} when {}.",
        fault.subject(),
        index_clause(scene, from),
        shown(fault.value()),
        fault.deed
    );
    let extent = observed(
        "memory",
        format!("The table starts at {start:#x}, and the value was read at {address:#x}"),
    );
    fault.infer(out, Cause::BufferOverflow, text, extent);
    fault.mark(out, "out of bounds");
    Some(())
}

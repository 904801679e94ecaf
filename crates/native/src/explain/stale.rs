//! Pointers that outlived their heap block.

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Conclusion};

use super::bad_pointer::{capitalised, shown};
use super::fault::Fault;
use super::frees::{self, Freed};
use super::{Explanation, Scene, observed};
use crate::dwarf::{Storage, Type};
use crate::heap::Block;
use crate::raw;
use crate::trace::Origin;
use crate::value::{Value, quoted};

/// The addresses that the bad value was loaded through, nearest first.
fn holders<'o, 'p>(origin: &'o Origin<'p>) -> impl Iterator<Item = (&'o Origin<'p>, bool)> {
    std::iter::successors(origin.holder(), |(from, _)| from.holder()).take(3)
}

/// Where the trail is lost: a block that a register points into, and the word in it that is the value.
pub(super) fn holder_by_registers(scene: &Scene, value: u64) -> Option<(Block, u64)> {
    let registers = scene
        .frames
        .iter()
        .take(3)
        .flat_map(|frame| frame.registers.iter())
        .filter(|_| value > 0xffff);
    registers.filter_map(|(_, pointer)| Some((pointer, scene.block_at(pointer)?))).find_map(
        |(pointer, block)| {
            let mut words = (pointer & !7..block.start + block.size).step_by(8).take(512);
            Some((block, words.find(|at| scene.process.word(*at) == Some(value))?))
        },
    )
}

pub(super) fn read_from_freed_block<'p>(
    scene: &Scene<'p>,
    fault: &Fault<'p>,
    out: &mut Explanation,
) -> Option<()> {
    let (heap, value) = (scene.heap()?, fault.origin.source().value.unwrap_or(fault.value()));
    let marked = heap.freed_with(value);
    let traced = holders(&fault.origin).find_map(|(from, is_fresh)| {
        let block = heap.block_at(from.value?).filter(|block| block.bin.is_some())?;
        // Reading a field and then freeing its block is fine, so an old read proves nothing.
        (is_fresh || value > 0xffff).then_some((from, block, is_fresh || marked.contains(&block)))
    });
    let by_registers =
        || holder_by_registers(scene, value).filter(|(block, _)| block.bin.is_some());
    let (through, block, address, is_proven) = match (traced, by_registers(), marked.first()) {
        (Some((from, block, is_proven)), ..) => (Some(from), block, from.value, is_proven),
        (None, Some((block, address)), _) => (None, block, Some(address), marked.contains(&block)),
        // A link that is not scrambled is also an ordinary pointer, which any code may hold.
        (None, None, Some(block)) => (
            fault.origin.holder().map(|(from, _)| from),
            *block,
            None,
            !scene.process.is_mapped(value),
        ),
        (None, None, None) => return None,
    };
    if heap.damage().is_some_and(|damage| damage.at < block.start + block.size) {
        return None;
    }
    let freed = Freed::new(scene, block, through, address);
    let read = fault
        .origin
        .source()
        .own_name()
        .map_or_else(|| fault.subject(), |name| format!("`{}`", name.expression()));
    let text = format!(
        "{} had been freed, so {read} was {} when {}.",
        freed.subject(),
        shown(value),
        fault.deed
    );
    let state = observed("heap", format!("{:#x} is in {block}", address.unwrap_or(block.start)));
    let left = marked.contains(&block).then(|| {
        observed("heap", format!("{value:#x} is what `free` itself wrote into that block"))
    });
    let conclusion = if is_proven { Conclusion::Shown } else { Conclusion::Likely };
    let evidence = [fault.instruction.clone(), state].into_iter().chain(left);
    out.diagnosis.conclude(conclusion, Cause::UseAfterFree, capitalised(text), evidence);
    out.mark = through.and_then(Origin::expression).map(|name| (name, "freed".into()));
    frees::report(scene, &freed, out);
    Some(())
}

/// Whether one of the types starts `offset` bytes into the other, as a base class or a header does.
pub(super) fn embeds(outer: Type, inner: Type, offset: u64) -> bool {
    let path = Value::new(String::new(), outer, Storage::Missing).path_to(offset, None);
    path.iter().any(|(part, rest)| *rest == 0 && part.ty.plain_name() == inner.plain_name())
}

pub(super) fn read_from_reused_block<'p>(
    scene: &Scene<'p>,
    fault: &Fault<'p>,
    out: &mut Explanation,
) -> Option<()> {
    let value = fault.origin.source().value.unwrap_or(fault.value());
    let traced = holders(&fault.origin)
        .filter_map(|(from, _)| Some((Some(from), scene.block_at(from.value?)?, from.value?)));
    let by_registers =
        holder_by_registers(scene, value).map(|(block, address)| (None, block, address));
    let mut candidates =
        traced.take(1).chain(by_registers).filter(|(_, block, _)| block.bin.is_none());
    let (through, block, address) = candidates.next()?;
    let expected = through.and_then(|from| from.target.as_ref()).map(|target| &target.object);
    let expected = expected
        .filter(|object| object.ty.is_record())
        .and_then(|object| Some((object.ty, object.address()?.checked_sub(block.start)?)));

    let is_other_type = |owner: &&Value| {
        let Some(own) = owner.ty.pointee().filter(|own| own.is_record() || own.is_byte()) else {
            return false;
        };
        match expected {
            // A block much larger than the object is a pool or an array, which has many views.
            Some((ty, offset)) => {
                !embeds(own, ty, offset)
                    && !embeds(ty, own, 0)
                    && block.size < 2 * ty.size().unwrap_or(0).saturating_add(offset + 16)
            }
            None => own.is_byte() && value > 0xffff,
        }
    };
    // Casts live in locals; a second owner that makes a null into a stale read is kept elsewhere.
    let is_lasting = |owner: &&Value| {
        value > 0xffff || owner.address().is_some_and(|at| scene.stack_owner(at).is_none())
    };
    let owner = scene.owners(block.start).filter(is_other_type).find(is_lasting);
    let bytes = scene.process.bytes(block.start)?.get(..(address - block.start) as usize + 4)?;
    let is_text =
        bytes.iter().all(|byte| raw::is_printable(*byte)) && raw::spelled(value).is_some();
    let is_fill = bytes.iter().all_equal() && value > 0xffff && bytes.len() > 4;
    owner.map(drop).or((is_text || is_fill).then_some(()))?;

    let freed = Freed::new(scene, block, through, Some(address));
    let contents = scene
        .process
        .text(block.start)
        .filter(|_| is_text)
        .map(|text| format!(" and holds {}", quoted(&text)));
    let now = match owner {
        Some(owner) => format!("now belongs to `{}` ({})", owner.expression(), owner.ty.name()),
        None => "has been filled with other data".into(),
    };
    let text = format!(
        "{} had been freed and its memory reused: the block {now}, so {} was {} when {}.",
        freed.subject(),
        fault.subject(),
        shown(value),
        fault.deed
    );
    let state = observed(
        "heap",
        format!("{address:#x} is in {block}, which {now}{}", contents.unwrap_or_default()),
    );
    fault.infer(out, Cause::UseAfterFree, text, state);
    out.mark = through.and_then(Origin::expression).map(|name| (name, "stale".into()));
    frees::report(scene, &freed, out);
    Some(())
}

/// A large block has its own mapping, which `free` gives back to the system.
pub(super) fn unmapped_block<'p>(
    scene: &Scene<'p>,
    fault: &Fault<'p>,
    out: &mut Explanation,
) -> Option<()> {
    let (maps, value) = (&scene.process.dump.maps, fault.value());
    let is_among_mappings = maps.iter().any(|mapping| mapping.start.0.abs_diff(value) < 1 << 32);
    (value & 0xfff == 16
        && value > 1 << 32
        && is_among_mappings
        && !scene.process.is_mapped(value))
    .then_some(())?;
    let text = format!(
        "{} points to a large block that has been freed and unmapped, and {}.",
        fault.subject(),
        fault.deed
    );
    let shape = observed(
        "maps",
        format!(
            "{value:#x} is 16 bytes into a page, where `malloc` starts a block with its own mapping, and is not mapped"
        ),
    );
    fault.infer(out, Cause::UseAfterFree, text, shape);
    fault.mark(out, "freed");
    let block = Block { start: value, size: u64::MAX >> 16, bin: None };
    frees::name_sites(scene, &Freed::new(scene, block, Some(&fault.origin), None), out);
    Some(())
}

/// Says who still points into a block that is gone.
pub(super) fn links(scene: &Scene, freed: &Freed, out: &mut Explanation) {
    let block = freed.block;
    let inside = scene.reachable().pointers.iter().filter(|(pointer, target)| {
        let is_new_owner =
            block.bin.is_none() && *target == block.start && !freed.is_type_of(pointer);
        block.contains(*target)
            && !is_new_owner
            && pointer
                .address()
                .is_some_and(|at| !block.contains(at) && scene.stack_owner(at).is_none())
    });
    let described =
        inside.unique_by(|(pointer, _)| pointer.address()).take(3).map(|(pointer, target)| {
            let field = freed
                .field_at(*target)
                .filter(|_| *target != block.start)
                .map(|field| format!(" (at its `{field}`)"));
            (
                format!("`{}`{}", pointer.expression(), field.unwrap_or_default()),
                format!("`{}` is {target:#x}", pointer.expression()),
            )
        });
    let (names, values): (Vec<_>, Vec<_>) = described.unzip();
    if !names.is_empty() {
        let text = format!("Still pointing into the block: {}.", names.join(", "));
        out.diagnosis.state(ClaimKind::Fact, text, [observed("variables", values.join("; "))]);
    }
}

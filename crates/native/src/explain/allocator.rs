//! A crash inside `malloc` or `free`, where damage surfaces that was done earlier.

use whodunit_case::{Cause, ClaimKind, Conclusion, Report};

use super::bad_pointer::{capitalised, history};
use super::frees::{self, Freed, is_release};
use super::{Explanation, Scene, observed, overflow};
use crate::dump::SignalKind;
use crate::heap::{self, BrokenLink, Heap};
use crate::trace::Origin;

fn is_allocation(function: &str) -> bool {
    const NAMES: [&str; 5] = ["malloc", "calloc", "memalign", "posix_memalign", "aligned_alloc"];
    NAMES.contains(&function.trim_start_matches("__GI_").trim_start_matches("__libc_"))
        || function.starts_with("operator new")
}

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    let signal = scene
        .signal
        .as_ref()
        .filter(|signal| signal.kind == SignalKind::Raised || signal.kind.is_fault())?;
    let message = report.abort_message.as_deref().unwrap_or_default();
    let is_allocator = |name: &str| is_release(name) || is_allocation(name);
    let (tracer, callee) = match scene.call_to(is_allocator) {
        Some((tracer, callee)) => (Some(tracer), callee),
        None => (None, scene.functions().into_iter().find(|name| is_allocator(name))?),
    };
    let caller = scene
        .application_scope()
        .map_or_else(|| "a library".into(), |scope| scene.location(scope.site));
    let call = format!("{caller} called `{callee}`");
    let argument = tracer.and_then(|tracer| tracer.argument(0)).filter(|_| is_release(&callee));
    let Some(heap) = scene.heap().filter(|_| heap::other_allocator(scene.process).is_none()) else {
        let allocator = heap::other_allocator(scene.process).unwrap_or("this allocator");
        let name = argument
            .as_ref()
            .and_then(Origin::expression)
            .map(|name| format!(" on `{name}`"))
            .unwrap_or_default();
        let text = format!(
            "The allocator failed when {call}{name}. The records of {allocator} are not read, so the block's state is unknown."
        );
        out.diagnosis.state(ClaimKind::Fact, text, [observed("stack", call)]);
        return Some(());
    };
    // A handler that aborts may have found the thread in the allocator by chance.
    (signal.kind.is_fault() || !message.is_empty()).then_some(())?;

    let says_twice = message.contains("double free");
    let block = argument
        .as_ref()
        .and_then(|argument| argument.value)
        .or_else(|| freed_in_registers(scene, heap).filter(|_| says_twice));
    let freed_twice = block.and_then(|pointer| {
        heap.block_at(pointer)
            .filter(|block| block.bin.is_some() && (says_twice || block.start == pointer))
    });
    let stale_holder = argument.as_ref().and_then(Origin::holder).and_then(|(from, _)| {
        Some((from, heap.block_at(from.value?).filter(|block| block.bin.is_some())?))
    });
    if let Some(damage) = heap.damage() {
        let (clause, evidence) = overflow::overrun_block(scene, damage);
        let text = format!(
            "{clause} and over the next block's header; the allocator found it when {call}."
        );
        out.diagnosis.conclude(
            Conclusion::Likely,
            Cause::BufferOverflow,
            capitalised(text),
            [evidence.clone()],
        );
        if says_twice {
            out.diagnosis.conclude(
                Conclusion::RuledOut,
                Cause::DoubleFree,
                "a header was overwritten",
                [evidence],
            );
        }
    } else if let Some(block) = freed_twice {
        let freed = Freed::new(scene, block, argument.as_ref(), None);
        let text = format!("{} had already been freed when {call} on it.", freed.subject());
        out.diagnosis.conclude(
            Conclusion::Shown,
            Cause::DoubleFree,
            capitalised(text),
            [observed("heap", format!("The argument points to {block}"))],
        );
        out.mark = argument
            .as_ref()
            .and_then(Origin::expression)
            .map(|name| (name, "already freed".into()));
        frees::name_sites(scene, &freed, out);
    } else if let Some((from, block)) = stale_holder.filter(|_| !says_twice) {
        let freed = Freed::new(scene, block, Some(from), from.value);
        let text =
            format!("{} had been freed, and {call} on a pointer read from it.", freed.subject());
        out.diagnosis.conclude(
            Conclusion::Likely,
            Cause::UseAfterFree,
            capitalised(text),
            [observed("heap", format!("The argument was read from {block}"))],
        );
        frees::report(scene, &freed, out);
    } else if let Some(link) = heap.broken_link() {
        written_after_free(scene, heap, link, &call, out);
    } else if let Some((argument, pointer)) =
        argument.as_ref().and_then(|argument| Some((argument, argument.value?)))
    {
        invalid_argument(scene, argument, pointer, &call, out);
    } else if let Some(name) = argument.as_ref().and_then(Origin::expression) {
        let text = format!("The allocator refused `{name}` when {call} on it.");
        out.diagnosis.state(ClaimKind::Fact, text, [observed("stack", call)]);
    }
    let steps = argument.map(|argument| history(scene, &argument)).unwrap_or_default();
    if !steps.is_empty() {
        let trail = observed("data flow", steps.join("; "));
        out.diagnosis.state(
            ClaimKind::Inference,
            format!("Tracing the argument back: {}.", steps.join("; ")),
            [trail],
        );
    }
    Some(())
}

/// `free` keeps the block, or its header, in a register that survives the calls to `abort`.
fn freed_in_registers(scene: &Scene, heap: &Heap) -> Option<u64> {
    let registers = scene.frames.iter().take(12).flat_map(|frame| frame.registers.iter());
    let mut pointers = registers.flat_map(|(_, value)| [value, value.wrapping_add(16)]);
    pointers.find(|pointer| {
        heap.block_at(*pointer).is_some_and(|block| block.start == *pointer && block.bin.is_some())
    })
}

fn written_after_free(
    scene: &Scene,
    heap: &Heap,
    link: BrokenLink,
    call: &str,
    out: &mut Explanation,
) {
    // The block that held the bad link is the one of its size that was handed out last.
    let mut same_size = heap
        .blocks()
        .0
        .filter(|block| block.size == link.size && scene.owners(block.start).next().is_some());
    let reused =
        || same_size.by_ref().take(64).max_by_key(|block| scene.owners(block.start).count());
    let block = link.block.and_then(|start| heap.block_at(start)).or_else(reused);
    let freed = block.map(|block| Freed::new(scene, block, None, None));
    let owners = block
        .into_iter()
        .flat_map(|block| scene.owners(block.start))
        .map(|owner| format!("`{}`", owner.expression()));
    let owners = itertools::Itertools::join(&mut owners.take(3), ", ");
    let pointed =
        if owners.is_empty() { owners } else { format!(" ({owners} point to such a block)") };
    let text = format!(
        "A block of {} bytes was written to after it was freed{pointed}, which broke the allocator's free list; that surfaced when {call}.",
        link.size
    );
    let evidence = observed(
        "heap",
        format!(
            "The free list for blocks of {} bytes leads outside the heap, while every header is intact",
            link.size
        ),
    );
    out.diagnosis.conclude(Conclusion::Likely, Cause::UseAfterFree, text, [evidence]);
    freed.inspect(|freed| frees::name_sites(scene, freed, out));
}

fn invalid_argument(
    scene: &Scene,
    argument: &Origin,
    pointer: u64,
    call: &str,
    out: &mut Explanation,
) {
    let name =
        argument.expression().map_or_else(|| format!("{pointer:#x}"), |name| format!("`{name}`"));
    let block = scene.block_at(pointer);
    if block.is_some_and(|block| block.start == pointer) {
        let text = format!("The allocator failed when {call} on {name}, which is a live block.");
        return out.diagnosis.state(
            ClaimKind::Fact,
            text,
            [observed("heap", scene.region(pointer))],
        );
    }
    let inside = block.map(|block| format!("{} bytes ", pointer - block.start)).unwrap_or_default();
    let variable =
        scene.name_at(pointer).filter(|_| block.is_none()).map(|name| format!(" (`{name}`)"));
    let place = format!("{inside}into {}{}", scene.region(pointer), variable.unwrap_or_default());
    let text = format!("{call} on {name}, which `malloc` never returned: it points {place}.");
    let cause =
        if scene.process.is_mapped(pointer) { Cause::HeapCorruption } else { Cause::WildPointer };
    out.diagnosis.conclude(
        Conclusion::Likely,
        cause,
        text,
        [observed("heap", format!("{pointer:#x} points {place}"))],
    );
    out.mark = argument.expression().map(|name| (name, "not a heap block".into()));
}

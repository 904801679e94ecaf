//! The message of a Rust panic that ended in an abort.

use memchr::memmem;
use whodunit_case::{Cause, Conclusion, Report};

use super::{Explanation, Scene, observed};
use crate::process::Process;
use crate::raw::{self, Fields};
use crate::value::quoted;

const MOST_MESSAGE_BYTES: u64 = 1 << 16;

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    let process = scene.process;
    scene.signal.as_ref()?;
    let runs = |index: usize, part: &str| {
        process
            .places(scene.frames[index].site())
            .iter()
            .any(|place| place.function.as_ref().is_some_and(|name| name.contains(part)))
    };
    let top = 0..scene.frames.len().min(40);
    let place = || {
        scene
            .application_scope()
            .map_or_else(|| "a library".into(), |scope| scene.location(scope.site))
    };
    if top.clone().any(|index| runs(index, "alloc::handle_alloc_error")) {
        let evidence = observed("stack", "`handle_alloc_error` is on the stack");
        out.diagnosis.conclude(
            Conclusion::Shown,
            Cause::OutOfMemory,
            format!("An allocation failed in {}.", place()),
            [evidence],
        );
        return Some(());
    }
    // A panic that could not unwind is followed by a second one; the first is the cause.
    let hook = top.clone().rfind(|index| runs(*index, "panic_with_hook"))?;
    let start =
        top.clone().rfind(|index| runs(*index, "panicking::")).filter(|start| *start > hook);
    let end = scene
        .frames
        .get(start.unwrap_or(hook).min(hook + 4) + 1)
        .map_or(scene.frames[hook].sp.saturating_add(512), |frame| frame.sp);
    let payload_frames = scene.frames.get(hook + 1).map_or(end, |frame| frame.sp)..end;
    let is_second = top
        .clone()
        .any(|index| runs(index, "panic_cannot_unwind") || runs(index, "panic_in_cleanup"));
    let message = (is_second.then(|| unwinding(scene)).flatten())
        .or_else(|| printed(process, scene.frames[hook].sp))
        .or_else(|| payload_frames.step_by(8).take(256).find_map(|at| payload(process, at)));

    let said = message.as_deref().map(|text| format!(" with {}", quoted(text))).unwrap_or_default();
    let cause = match message.as_deref().unwrap_or_default() {
        text if text.starts_with("null pointer dereference") => Cause::NullDereference,
        _ => Cause::UncaughtException,
    };
    let evidence = observed("panic", format!("The panic handler is on the stack{said}"));
    out.diagnosis.conclude(
        Conclusion::Shown,
        cause,
        format!("{} panicked{said}.", place()),
        [evidence],
    );
    if cause == Cause::NullDereference {
        super::bad_pointer::list_nulls(scene, out);
    }
    report.abort_message = report.abort_message.take().or(message);
    Some(())
}

/// A panic that unwinds is a heap block with Rust's signature, which points to the boxed message.
fn unwinding(scene: &Scene) -> Option<String> {
    let process = scene.process;
    let signatures = [u64::from_le_bytes(*b"MOZ\0RUST"), u64::from_be_bytes(*b"MOZ\0RUST")];
    let mut live = scene.heap()?.blocks().0.filter(|block| block.bin.is_none());
    let block = live
        .find(|block| process.word(block.start).is_some_and(|word| signatures.contains(&word)))?;
    let mut boxes = (block.start + 32..block.start + block.size.min(256))
        .step_by(8)
        .filter_map(|at| scene.block_at(process.word(at)?));
    boxes.find_map(|boxed| {
        payload(process, boxed.start).or_else(|| payload(process, boxed.start + 8))
    })
}

/// The default hook formats into a buffer on the stack, which the abort is too shallow to overwrite.
fn printed(process: &Process, hook_sp: u64) -> Option<String> {
    let (start, stack) = process.dump.memory.range(hook_sp)?;
    let below = &stack[(hook_sp - start).saturating_sub(8192) as usize..(hook_sp - start) as usize];
    memmem::rfind_iter(below, b" panicked at ").find_map(|at| {
        let text = below.text_at(at, 512)?;
        let (_, message) = text.split_once(":\n")?;
        Some(message.strip_suffix('\n').filter(|message| raw::is_readable(message))?.to_owned())
    })
}

/// The handler's frame holds the message as a `String` or a `&str`: a pointer, then a length.
fn payload(process: &Process, at: u64) -> Option<String> {
    let (pointer, length) = (process.word(at)?, process.word(at + 8)?);
    let bytes = process
        .bytes(pointer)?
        .get(..length.min(MOST_MESSAGE_BYTES) as usize)
        .filter(|_| (3..=MOST_MESSAGE_BYTES).contains(&length))?;
    str::from_utf8(bytes)
        .ok()
        .filter(|text| raw::is_readable(text) && !text.ends_with(".rs"))
        .map(str::to_owned)
}

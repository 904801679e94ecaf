//! The C++ exception in flight, found by the signature in its unwinder header.

use whodunit_case::{Cause, Conclusion, Report};

use super::{Explanation, Scene, observed};
use crate::dump::SignalKind;
use crate::process::Process;
use crate::symbols::demangle_type;
use crate::value::quoted;

/// "GNUCC++\0" and "CLNGC++\0".
const SIGNATURES: [u64; 2] = [0x474e_5543_432b_2b00, 0x434c_4e47_432b_2b00];
/// From the signature, in both libstdc++ and libc++abi.
const TYPE_BEFORE: u64 = 80;
const OBJECT_AFTER: u64 = 32;

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    let process = scene.process;
    scene.signal.as_ref().filter(|signal| signal.kind == SignalKind::Raised)?;
    let functions = scene.functions();
    let has = |part: &str| functions.iter().any(|function| function.contains(part));
    (has("terminate") || has("__cxa_throw")).then_some(())?;
    let place = scene
        .application_scope()
        .map_or_else(|| "a library".into(), |scope| scene.location(scope.site));
    if has("__cxa_pure_virtual") {
        let text = format!(
            "{place} called a pure virtual method: its object was still being constructed, or already destroyed."
        );
        let evidence = observed("stack", "`__cxa_pure_virtual` is on the stack");
        out.diagnosis.state(whodunit_case::ClaimKind::Fact, text, [evidence]);
        return Some(());
    }
    // The runtime's frames keep the exception in registers, and thread-local storage lists it as caught.
    let registers = scene
        .frames
        .iter()
        .take(16)
        .flat_map(|frame| frame.registers.iter().map(|(_, value)| value));
    let (sp, local) =
        (scene.frames.first()?.sp, process.dump.threads.first()?.thread_pointer.unwrap_or(0));
    let nearby = (local.saturating_sub(2048)..local.saturating_add(2048))
        .step_by(8)
        .chain((sp..sp.saturating_add(2048)).step_by(8));
    let pointers = registers.chain(nearby.filter_map(|at| process.word(at)));
    let mut headers = pointers.flat_map(|at| {
        [
            at,
            at.wrapping_sub(OBJECT_AFTER),
            at.wrapping_add(TYPE_BEFORE),
            at.wrapping_add(TYPE_BEFORE + 16),
        ]
    });
    let Some((header, kind)) =
        headers.find_map(|header| Some((header, type_name(process, header)?)))
    else {
        let is_thread = has("~thread");
        let why = if is_thread {
            ": a `std::thread` was destroyed without being joined or detached"
        } else {
            ""
        };
        let text = format!("{place} led to `std::terminate` with no exception in flight{why}.");
        out.diagnosis.state(
            whodunit_case::ClaimKind::Inference,
            text,
            [observed("stack", "`std::terminate` is on the stack")],
        );
        // Only a terminate that no throw led to is fully explained by this.
        return (!has("__cxa_throw")).then_some(());
    };

    let object = header + OBJECT_AFTER;
    let message = [8, 0, 16].into_iter().find_map(|offset| {
        process.text(process.word(object + offset)?).filter(|text| text.len() > 2)
    });
    let said = message.as_deref().map(|text| format!(" ({})", quoted(text))).unwrap_or_default();
    let text = if has("__cxa_throw") {
        format!("{place} threw `{kind}`{said}, and nothing caught it.")
    } else {
        format!("`{kind}`{said} reached {place}, which may not throw.")
    };
    let (conclusion, cause) = match kind.as_str() {
        // An absurd size fails in the same way as a full machine.
        "std::bad_alloc" => (Conclusion::Likely, Cause::OutOfMemory),
        _ => (Conclusion::Shown, Cause::UncaughtException),
    };
    out.diagnosis.conclude(
        conclusion,
        cause,
        text,
        [observed("exception", format!("The exception object at {object:#x} is a `{kind}`{said}"))],
    );
    let what = message.map(|text| format!(": {text}")).unwrap_or_default();
    report
        .abort_message
        .get_or_insert(format!("terminating due to uncaught exception of type {kind}{what}"));
    Some(())
}

fn type_name(process: &Process, header: u64) -> Option<String> {
    process.word(header).filter(|signature| SIGNATURES.contains(signature))?;
    let info = process.word(header.checked_sub(TYPE_BEFORE)?)?;
    Some(demangle_type(&process.text(process.word(info.checked_add(8)?)?)?))
}

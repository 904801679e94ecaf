//! Signals that name their own cause, and signals that were sent.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, RuledOut, Shown};
use whodunit_case::{ClaimKind, Diagnosis};

use super::{Scene, frame_evidence};
use crate::signals;

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let (Some(signal), Some(error)) = (scene.signal(), &scene.report.error) else { return };
    let evidence = || [scene.error_evidence()];
    if was_sent(scene) {
        let is_foreign = error.sender.is_some() && error.sender != scene.report.process.pid;
        let sender = error
            .sender
            .filter(|_| is_foreign)
            .map_or("a process".into(), |pid| format!("process {pid}"));
        // An abort is always sent; and a crash handler may raise a real fault's signal again.
        if signal != "SIGABRT" || is_foreign || scene.code() == "SI_USER" {
            let is_sure = is_foreign && scene.code() == "SI_USER" && diagnosis.leading().is_none();
            let text = format!("{signal} was sent by {sender}; the processor did not raise it.");
            let evidence = evidence().into_iter().chain(raiser(scene).map(frame_evidence));
            diagnosis.conclude(if is_sure { Shown } else { Likely }, SentSignal, text, evidence);
        }
        if matches!(signal, "SIGSEGV" | "SIGBUS") {
            diagnosis.conclude(RuledOut, NullDereference, "no memory access faulted", evidence());
        }
        return;
    }
    let is_apple_trap = error.kind.starts_with("EXC_") && matches!(signal, "SIGTRAP" | "SIGILL");
    match signal {
        "SIGFPE" => diagnosis.conclude(
            Shown,
            Arithmetic,
            "An integer was divided by zero, or the division overflowed.",
            evidence(),
        ),
        // Darwin also reports a null or a guard page as SIGBUS; the address decides there.
        "SIGBUS"
            if !scene.code().starts_with("KERN_")
                && error.address.is_none_or(|address| address.0 >= super::address::NULL_PAGE) =>
        {
            let text = match scene.code() {
                "BUS_ADRALN" => "An address was not aligned for the access.",
                _ => {
                    "Mapped memory had nothing behind it, as when a mapped file is truncated or its disk is full."
                }
            };
            diagnosis.conclude(
                if scene.code() == "BUS_ADRERR" { Shown } else { Likely },
                BusError,
                text,
                evidence(),
            );
        }
        _ if is_apple_trap || signal == "SIGTRAP" => {
            diagnosis.conclude(
                Likely,
                Assertion,
                "The code hit a trap that the compiler put there for a failed check.",
                evidence(),
            );
        }
        "SIGILL" => diagnosis.conclude(
            Likely,
            IllegalInstruction,
            "The processor met an instruction that it lacks, or a compiled-in trap.",
            evidence(),
        ),
        "SIGSYS" => diagnosis.state(
            ClaimKind::Inference,
            "A seccomp filter forbade a system call.",
            evidence(),
        ),
        "SIGKILL" | "SIGTERM" | "SIGHUP" | "SIGPIPE" | "SIGALRM" => {
            diagnosis.conclude(
                Likely,
                SentSignal,
                format!("{signal} came from outside the code that was running."),
                evidence(),
            );
        }
        _ => {}
    }
}

fn raiser<'a>(scene: &'a Scene) -> Option<&'a whodunit_case::Frame> {
    scene
        .on_stack(1, &["pthread_kill", "raise", "tgkill", "__kill"])
        .filter(|_| scene.on_stack(12, &["signal handler", "_sigtramp", "__restore_rt"]).is_none())
}

/// Whether a process raised the signal, and not the processor.
pub(super) fn was_sent(scene: &Scene) -> bool {
    let is_mach_crash = scene.report.error.as_ref().is_some_and(|error| error.kind == "EXC_CRASH");
    signals::was_sent(scene.code())
        || matches!(scene.signal(), Some("SIGSEGV" | "SIGBUS"))
            && (is_mach_crash || scene.code().is_empty() && raiser(scene).is_some())
}

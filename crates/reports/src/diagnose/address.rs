//! A bad memory access: the address against null, the stack, the maps, tags and fill patterns.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, Possible, RuledOut, Shown};
use whodunit_case::{Address, Diagnosis, Format, Mapping, Observation, Thread};

use super::{Scene, frame_evidence, recursion, signal, termination};
use crate::scan::Scan;
use crate::{Role, notes};

pub(super) const NULL_PAGE: u64 = 4096;
/// Nothing is mapped below this, so an offset into a large object through null also lands here.
const LOW_MEMORY: u64 = 64 << 10;
/// How far from the stack pointer a frame's first touch may land.
const FRAME_REACH: u64 = 64 << 10;
/// How far from the fault the register that it was computed from may point.
const FIELD_REACH: u64 = 4096;

/// Two bytes that debugging allocators fill freed memory with.
const FREED_FILLS: &[(u16, &str)] = &[
    (0x6b6b, "HarmonyOS"),
    (0x5555, "Apple's MallocScribble"),
    (0xdddd, "debug allocators"),
    (0xfeee, "the Windows heap"),
    (0x5a5a, "jemalloc"),
    (0xe5e5, "jemalloc"),
    (0xefef, "Android's malloc debug"),
];

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let report = scene.report;
    let Some(error) = &report.error else { return };
    let is_access = scene.signal() == Some("SIGSEGV")
        || scene.signal() == Some("SIGBUS")
            && (scene.code().starts_with("KERN_")
                || error.address.is_some_and(|address| address.0 < NULL_PAGE))
        || report.format == Format::Valgrind
            && error.kind.starts_with_any(&["Invalid read", "Invalid write", "Jump to"])
        || error
            .message
            .as_deref()
            .is_some_and(|message| message == "fault" || message.starts_with("unexpected signal"));
    // The system may have named a reason that is no memory bug at all.
    let is_settled =
        diagnosis.findings.iter().any(|finding| finding.text == termination::ANOTHER_REASON);
    if !is_access || is_settled || signal::was_sent(scene) {
        return;
    }
    let fault = Fault { scene, thread: report.faulting_thread() };
    // On x86-64 an address outside the canonical range is reported as zero, or as all ones.
    let is_withheld = matches!(scene.code(), "SI_KERNEL" | "EXC_I386_GPFLT" | "SEGV_MTEAERR")
        || error.address == Some(Address(u64::MAX)) && error.kind.starts_with("EXCEPTION")
        || report.note(notes::CAUSE).is_some_and(|hint| hint.contains("high value address"));
    match error.address.filter(|_| !is_withheld) {
        Some(address) => fault.judge(address, diagnosis),
        None => fault.judge_without_address(is_withheld, diagnosis),
    }
}

struct Fault<'s, 'a, 'r> {
    scene: &'s Scene<'a, 'r>,
    thread: Option<&'a Thread>,
}

/// Arm ignores a pointer's top byte, where Android keeps a tag that is no sign of damage.
fn untagged(address: Address) -> u64 {
    address.0 & (u64::MAX >> 8)
}

impl Fault<'_, '_, '_> {
    fn judge(&self, tagged: Address, diagnosis: &mut Diagnosis) {
        let scene = self.scene;
        let address = untagged(tagged);
        let error = || scene.error_evidence();
        let is_call = self.thread.and_then(Thread::program_counter) == Some(tagged);
        if tagged.0 < LOW_MEMORY {
            let text = match address {
                _ if is_call => "A null function pointer was called.".into(),
                0 => "A null pointer was dereferenced.".into(),
                _ => format!("A null pointer was dereferenced, at offset {tagged}."),
            };
            let zero = self
                .registers()
                .find(|(name, value)| value.0 == 0 && matches!(*name, "x0" | "r0" | "rdi"));
            let evidence = [error()].into_iter().chain(
                zero.map(|(name, _)| Observation::reported("registers", format!("{name} is 0"))),
            );
            // A freed object's cleared field, or a damaged free list, also faults near zero.
            let in_allocator =
                self.top_role() == Some(Role::Allocator) || self.in_reference_counting();
            let is_sure = address < NULL_PAGE && !is_call && !in_allocator;
            diagnosis.conclude(
                if is_sure { Shown } else { Likely },
                NullDereference,
                text,
                evidence,
            );
            diagnosis.conclude(
                RuledOut,
                StackOverflow,
                "the address is far from any stack",
                [error()],
            );
            return diagnosis.conclude(
                RuledOut,
                WildPointer,
                "the address is in the null page",
                [error()],
            );
        }
        diagnosis.conclude(
            RuledOut,
            NullDereference,
            format!("{tagged} is far from null"),
            [error()],
        );
        if self.judge_stack(address, diagnosis)
            || self.judge_fill(tagged, diagnosis)
            || self.judge_maps(address, diagnosis)
        {
            return;
        }
        let bytes = tagged.0.to_le_bytes();
        if bytes[..6].iter().all(|byte| (0x20..0x7f).contains(byte)) && bytes[6] != 0 {
            let text = String::from_utf8_lossy(&bytes[..6]).into_owned();
            let seen =
                Observation::reported("error", format!("the address's bytes spell \"{text}\""));
            diagnosis.conclude(
                Possible,
                BufferOverflow,
                "Text was written over a pointer.",
                [seen.clone()],
            );
            diagnosis.conclude(
                Likely,
                WildPointer,
                "The pointer holds text, so something overwrote it or reused its memory.",
                [error(), seen],
            );
        } else if !self.judge_top_frame(diagnosis) {
            let text = if is_call {
                format!(
                    "A call went to {tagged}, where there is no code; the caller is in the link register."
                )
            } else {
                format!("A pointer held {tagged}, which the process may not access.")
            };
            diagnosis.conclude(Likely, WildPointer, text, [error()]);
            diagnosis.conclude(
                Possible,
                UseAfterFree,
                "A stale pointer can lead anywhere.",
                [error()],
            );
        }
    }

    fn judge_stack(&self, address: u64, diagnosis: &mut Diagnosis) -> bool {
        let scene = self.scene;
        let hint = scene.report.note(notes::CAUSE).filter(|hint| scene.trusts(hint, diagnosis));
        // Beside the low end of the stack, HarmonyOS's `stack-buffer-overflow` means exhaustion.
        let hint = hint
            .filter(|hint| hint.contains_any(&["stack low address", "stack overflow"]))
            .or(scene.report.note("VM Region Info").filter(|info| {
                info.to_lowercase().contains("is in")
                    && info.lines().any(|line| {
                        line.starts_with("--->") && line.to_lowercase().contains("stack guard")
                    })
            }));
        let pointer = self.thread.and_then(Thread::stack_pointer).map(untagged);
        let is_near = pointer.map(|pointer| {
            address <= pointer.saturating_add(FIELD_REACH)
                && pointer.saturating_sub(address) <= FRAME_REACH
        });
        let mut evidence = vec![scene.error_evidence()];
        evidence.extend(pointer.map(|pointer| {
            Observation::reported("registers", format!("the stack pointer is {pointer:#x}"))
        }));
        if is_near == Some(false) {
            diagnosis.conclude(
                RuledOut,
                StackOverflow,
                "the address is far from the stack pointer",
                evidence,
            );
            return false;
        }
        let recurses = recursion::cycle(scene.report.faulting_frames()).is_some();
        let is_call = self.thread.and_then(Thread::program_counter).map(untagged) == Some(address);
        if is_call
            || is_near.is_none()
                && hint.is_none()
                && !recursion::cycle(scene.report.faulting_frames())
                    .is_some_and(|cycle| cycle.is_deep)
        {
            return false;
        }
        let is_sure = recurses && (is_near.is_some() || hint.is_some());
        evidence.extend(
            hint.map(|hint| Observation::reported("cause", crate::shortened(hint, super::QUOTED))),
        );
        diagnosis.conclude(
            if is_sure { Shown } else { Likely },
            StackOverflow,
            "The stack ran out: the fault is at its end.",
            evidence,
        );
        true
    }

    /// The pattern counts in the address, or in the register that it came from, and nowhere else.
    fn judge_fill(&self, address: Address, diagnosis: &mut Diagnosis) -> bool {
        // A Linux heap really lies at 0x5555…, so only the bytes above a valid address count.
        let fill = |value: u64| {
            let pairs = [
                (value >> 48) as u16,
                (value >> 40) as u16,
                if value >> 32 == 0 { (value >> 16) as u16 } else { 0 },
            ];
            FREED_FILLS.iter().find(|(fill, _)| {
                pairs[0] == *fill
                    || (pairs[1] == *fill && value >> 48 != 0)
                    || pairs[2] == *fill && *fill == 0x6b6b
            })
        };
        let source = self.registers().find(|(_, value)| {
            untagged(*value).abs_diff(untagged(address)) < FIELD_REACH && fill(value.0).is_some()
        });
        let Some((pattern, by)) = fill(address.0).or_else(|| fill(source?.1.0)) else {
            return false;
        };
        let seen = source
            .map(|(name, value)| Observation::reported("registers", format!("{name} is {value}")));
        let text = format!(
            "The pointer was read from freed memory: it holds {pattern:#x}, which {by} fills freed blocks with."
        );
        diagnosis.conclude(
            Likely,
            UseAfterFree,
            text,
            [self.scene.error_evidence()].into_iter().chain(seen),
        );
        true
    }

    fn judge_maps(&self, address: u64, diagnosis: &mut Diagnosis) -> bool {
        let maps = &self.scene.report.maps;
        let describe = |map: &Mapping| {
            Observation::reported(
                "memory map",
                format!("{}-{} {} {}", map.start, map.end, map.permissions, map.name).trim_end(),
            )
        };
        let is_accessible = maps
            .iter()
            .any(|map| map.contains(Address(address)) && map.permissions.starts_with('r'));
        let overrun = maps.iter().find(|map| {
            map.permissions.starts_with("rw")
                && address.checked_sub(map.end.0).is_some_and(|past| past < FIELD_REACH)
        });
        if let Some(map) = overrun.filter(|_| !is_accessible)
            && let Some((name, value)) = self
                .registers()
                .filter(|(_, value)| {
                    map.contains(Address(untagged(*value))) || untagged(*value) == map.end.0
                })
                .max_by_key(|(_, value)| untagged(*value))
        {
            let text = format!(
                "An access ran off the end of a mapping: the fault is {} bytes past it, and {name} points into it.",
                address - map.end.0
            );
            let register = Observation::reported("registers", format!("{name} is {value}"));
            diagnosis.conclude(
                Likely,
                BufferOverflow,
                text,
                [self.scene.error_evidence(), describe(map), register],
            );
            return true;
        }
        if let Some(map) = maps.iter().find(|map| map.contains(Address(address))) {
            diagnosis.state(
                whodunit_case::ClaimKind::Fact,
                format!("The address is mapped, with the rights `{}`.", map.permissions),
                [describe(map)],
            );
        }
        false
    }

    fn judge_top_frame(&self, diagnosis: &mut Diagnosis) -> bool {
        let Some(top) = self.scene.report.faulting_frames().first() else { return false };
        let evidence = [self.scene.error_evidence(), frame_evidence(top)];
        if self.in_reference_counting() {
            let zombie = self
                .scene
                .report
                .note("CrashDoctor Diagnosis")
                .map(|text| Observation::reported("diagnosis", text));
            diagnosis.conclude(
                Likely,
                UseAfterFree,
                "A message went to an object that is no longer there.",
                evidence.into_iter().chain(zombie),
            );
        } else if self.top_role() == Some(Role::Allocator)
            && self.scene.report.format != Format::JvmHsErr
        {
            diagnosis.conclude(
                Likely,
                HeapCorruption,
                "The allocator followed a damaged pointer of its own.",
                evidence,
            );
        } else {
            return false;
        }
        true
    }

    fn judge_without_address(&self, is_withheld: bool, diagnosis: &mut Diagnosis) {
        let (scene, frames) = (self.scene, self.scene.report.faulting_frames());
        let is_null = |value: &str| {
            value.strip_prefix("0x").is_some_and(|digits| digits.bytes().all(|digit| digit == b'0'))
        };
        let own = scene.roles.first_non_runtime(frames).into_iter().chain(frames.first());
        let null = own
            .flat_map(|frame| frame.variables.iter().map(move |variable| (frame, variable)))
            .find(|(frame, variable)| {
                is_null(&variable.value)
                    && (variable.name == "this"
                        || frame.code.as_ref().is_none_or(|code| code.contains(&variable.name)))
            });
        if recursion::cycle(frames).is_some_and(|cycle| cycle.is_deep) {
            diagnosis.conclude(
                Likely,
                StackOverflow,
                "The stack ran out in a deep recursion.",
                [scene.error_evidence()],
            );
        } else if let Some((frame, variable)) = null.filter(|_| !is_withheld) {
            let seen = Observation::reported(
                "stack",
                format!("`{}` is {} in {frame}", variable.name, variable.value),
            );
            diagnosis.conclude(
                Likely,
                NullDereference,
                format!("`{}` was null in the function that faulted.", variable.name),
                [scene.error_evidence(), seen],
            );
        } else if self.judge_top_frame(diagnosis) {
        } else if is_withheld {
            diagnosis.conclude(
                RuledOut,
                NullDereference,
                "this kind of fault reports no real address",
                [scene.error_evidence()],
            );
            diagnosis.conclude(Likely, WildPointer, "A pointer held a value that is no valid address; the processor does not report which.", [scene.error_evidence()]);
        } else {
            diagnosis.conclude(
                Possible,
                NullDereference,
                "The report gives no fault address.",
                [scene.error_evidence()],
            );
            diagnosis.conclude(
                Possible,
                WildPointer,
                "The report gives no fault address.",
                [scene.error_evidence()],
            );
            diagnosis.needs.push(
                "Which address faulted? A core dump holds it; in gdb, `p $_siginfo` prints it."
                    .into(),
            );
        }
    }

    fn registers(&self) -> impl Iterator<Item = (&str, Address)> {
        let all = self
            .thread
            .into_iter()
            .flat_map(|thread| &thread.registers)
            .map(|(name, value)| (name.as_str(), *value));
        all.filter(|(name, _)| !matches!(*name, "far" | "cr2" | "esr" | "pc" | "rip"))
    }

    fn top_role(&self) -> Option<Role> {
        self.scene.report.faulting_frames().first().map(|frame| self.scene.roles.of(frame))
    }

    fn in_reference_counting(&self) -> bool {
        self.scene
            .on_stack(
                1,
                &["objc_msgSend", "objc_retain", "objc_release", "swift_retain", "swift_release"],
            )
            .is_some()
    }
}

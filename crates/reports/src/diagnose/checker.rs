//! A memory or thread checker has already named the bug: the sanitizers, Valgrind, GWP-ASan, MTE
//! and Go's race detector.

use whodunit_case::Cause::*;
use whodunit_case::Conclusion::{Likely, RuledOut, Shown};
use whodunit_case::{Diagnosis, Format, Observation};

use super::{QUOTED, Scene, Telltale, first_telltale};
use crate::scan::Scan;
use crate::{notes, shortened};

const FREED: &str = "Memory was used after it had been freed.";
const OVERRUN: &str = "An access went outside the bounds of its buffer.";

/// Matched against lower-case text.
#[rustfmt::skip]
const VERDICTS: &[Telltale] = &[
    Telltale(&["use-after-return", "use-after-scope"], UseAfterFree, Likely, "A local variable was used after its scope had ended."),
    Telltale(&["use-after-free", "use after free"], UseAfterFree, Shown, FREED),
    Telltale(&["double-free", "double free"], DoubleFree, Shown, "A block was freed twice."),
    Telltale(&["buffer-overflow", "buffer-underflow", "buffer overflow", "buffer underflow"], BufferOverflow, Shown, OVERRUN),
    Telltale(&["container-overflow", "out of bounds", "negative-size-param", "insufficient space"], BufferOverflow, Likely, OVERRUN),
    Telltale(&["stack-overflow", "stack overflow", "can't grow stack"], StackOverflow, Shown, "The stack ran out."),
    Telltale(&["data race", "conflicting load", "conflicting store"], DataRace, Shown, "Two threads accessed the same memory with nothing to order them."),
    Telltale(&["lock-order-inversion", "lock order", "double lock"], Deadlock, Likely, "Locks are taken in an order that can deadlock; no hang was observed."),
    Telltale(&["memory leak"], Leak, Shown, "Memory was allocated and never freed."),
    Telltale(&["out-of-memory", "out of memory", "allocation-size-too-big", "requested allocation size", "calloc-overflow"], OutOfMemory, Likely, "An allocation was too large to satisfy."),
    Telltale(&["null pointer"], NullDereference, Likely, "A null pointer was used."),
    Telltale(&["division by zero", "integer overflow", "shift exponent", "cannot be represented"], Arithmetic, Likely, "An arithmetic operation has no defined result."),
    Telltale(&["bad-free", "invalid free", "invalid (wild) free", "mismatch"], HeapCorruption, Likely, "A pointer was freed that the allocator did not hand out in that way."),
    Telltale(&["use-after-poison"], UseAfterFree, Likely, FREED),
    Telltale(&["unknown-crash", "wild"], WildPointer, Likely, "A pointer led to memory that is no object."),
];

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let report = scene.report;
    let Some(error) = &report.error else { return };
    let labels = report.notes.iter().filter(|note| {
        note.label == notes::CAUSE
            && (note.text.starts_with('[') || report.format == Format::Sanitizer)
    });
    let labels: Vec<&str> = labels
        .map(|note| note.text.as_str())
        .filter(|label| scene.trusts(label, diagnosis))
        .collect();
    let location = report.note(notes::LOCATION);
    let mut evidence = vec![scene.error_evidence()];
    evidence.extend(location.map(|text| Observation::reported("address", shortened(text, QUOTED))));

    let is_checker =
        matches!(report.format, Format::Sanitizer | Format::Valgrind) || error.kind == "DATA RACE";
    let own = format!("{} {}", error.kind, error.message.as_deref().unwrap_or_default());
    let is_label_first = !is_checker || error.kind == "tag-mismatch";
    let verdict = |text: &str| first_telltale(VERDICTS, &text.to_lowercase());
    let mut by_label = labels
        .iter()
        .filter(|_| is_label_first)
        .filter_map(|label| Some((*label, verdict(label)?)));
    if let Some((label, Telltale(_, cause, conclusion, text))) = by_label.next() {
        // MTE lists every cause that fits the tag, the likeliest first.
        let is_contested = by_label.any(|(_, other)| other.1 != *cause);
        evidence.push(Observation::reported("cause", label));
        diagnosis.conclude(
            if is_contested { Likely } else { *conclusion },
            *cause,
            *text,
            evidence,
        );
    } else if let Some(location) =
        location.filter(|_| report.format == Format::Valgrind && error.kind.starts_with("Invalid"))
    {
        read_memcheck(&error.kind, location, evidence, diagnosis);
    } else if let Some(Telltale(_, cause, conclusion, text)) = verdict(&own).filter(|_| is_checker)
    {
        diagnosis.conclude(
            if own.contains("possibly lost") { Likely } else { *conclusion },
            *cause,
            *text,
            evidence,
        );
    } else if own.contains("uninitiali") && is_checker {
        diagnosis.state(
            whodunit_case::ClaimKind::Fact,
            "A value was used before anything had been stored in it.",
            evidence,
        );
        diagnosis.needs.push("Rerun with origin tracking (`--track-origins=yes`, or `-fsanitize-memory-track-origins`) to see where the value was made.".into());
    }
}

/// Memcheck says what lies at the address, and leaves the conclusion to the reader.
fn read_memcheck(
    kind: &str,
    location: &str,
    evidence: Vec<Observation>,
    diagnosis: &mut Diagnosis,
) {
    let is_free = kind == "Invalid free";
    let in_freed_block = location.ends_with("free'd") && location.contains(" inside ");
    let (conclusion, cause, text) = match location {
        _ if is_free && in_freed_block && location.contains("is 0 bytes") => {
            (Shown, DoubleFree, "A block was freed twice.")
        }
        _ if is_free => {
            (Likely, HeapCorruption, "A pointer was freed that is not the start of a live block.")
        }
        _ if in_freed_block => (Shown, UseAfterFree, FREED),
        _ if location.ends_with("alloc'd") => {
            diagnosis.conclude(RuledOut, UseAfterFree, "the block is live", evidence.clone());
            (Shown, BufferOverflow, OVERRUN)
        }
        _ if location.contains_any(&[" after ", " before "]) => (Likely, BufferOverflow, OVERRUN),
        // The address decides: null, the stack, or a wild pointer.
        _ => return,
    };
    diagnosis.conclude(conclusion, cause, text, evidence);
}

//! What makes two reports the same crash: the error's type and the functions that matter, without
//! addresses, lines, lambda numbers or the depth of a recursion.

use itertools::Itertools;
use whodunit_case::{Fingerprint, Frame, Report};

use crate::diagnose::{origin, recursion};
use crate::{Knowledge, Role, Roles, waits};

const APPLICATION_FRAMES: usize = 3;
const OTHER_FRAMES: usize = 5;

pub fn fingerprint(report: &Report, knowledge: &Knowledge) -> Fingerprint {
    let roles = Roles::new(report, knowledge);
    let origin = origin::of(report);
    let mut parts: Vec<String> = origin.kind.into_iter().map(str::to_owned).collect();
    // Hangs belong together when the same code holds them up.
    let holder = report
        .faulting_thread()
        .map(|thread| waits::follow(report, thread))
        .and_then(|chain| chain.threads[1..].last().copied());
    let frames = holder.map_or(origin.frames, |holder| &holder.frames);
    if let Some(cycle) = recursion::cycle(frames).filter(|cycle| cycle.is_deep) {
        // A recursion may run out of stack at any point of its cycle.
        parts.extend(cycle.frames.iter().map(name).sorted().dedup());
    } else {
        let own = frames
            .iter()
            .filter(|frame| roles.of(frame) == Role::Application)
            .map(name)
            .dedup()
            .take(APPLICATION_FRAMES)
            .collect_vec();
        let outside = frames
            .iter()
            .skip_while(|frame| matches!(roles.of(frame), Role::Runtime | Role::Allocator));
        let foreign =
            outside.take_while(|frame| roles.of(frame) != Role::Application).map(name).dedup();
        parts.extend(foreign.take(if own.is_empty() { OTHER_FRAMES } else { 1 }));
        if own.is_empty() {
            parts.extend(frames.first().map(name));
            parts.extend(report.process.name.clone());
            parts.push(message_shape(report));
        }
        parts.extend(own);
    }
    parts.retain(|part| !part.is_empty());
    Fingerprint { hash: blake3::hash(parts.join("\n").as_bytes()).to_hex()[..16].to_owned(), parts }
}

/// Tells apart two crashes of one function within one input, where lines can be trusted.
pub(crate) struct Site {
    place: Option<(Option<u32>, Option<u64>)>,
    message: String,
}

impl Site {
    pub(crate) fn of(report: &Report, knowledge: &Knowledge) -> Self {
        let frame = Roles::new(report, knowledge).most_telling(origin::of(report).frames);
        let place = frame.map(|frame| (frame.line, frame.module_offset.map(|offset| offset.0)));
        Self { place, message: message_shape(report) }
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.place == other.place || self.message == other.message
    }
}

fn name(frame: &Frame) -> String {
    let file = frame.file_name().unwrap_or_default();
    match &frame.function {
        Some(function) => format!("{} {file}", without_ordinals(function)).trim_end().to_owned(),
        None if !file.is_empty() => file.to_owned(),
        None => format!(
            "{}+{}",
            frame.module_name().unwrap_or_default(),
            frame.module_offset.unwrap_or_default()
        ),
    }
}

/// Compilers number lambdas, closures and clones: `lambda$run$3`, `main.func2`, `run.isra.0`.
fn without_ordinals(function: &str) -> String {
    let function = function
        .rsplit_once("::h")
        .filter(|(_, hash)| hash.len() == 16)
        .map_or(function, |(name, _)| name);
    let mut name = String::new();
    for c in function.chars() {
        let is_ordinal = c.is_ascii_digit()
            && (name.ends_with(['$', '#', '.', '-'])
                || [".func", "Lambda", "__", "$_"].iter().any(|mark| name.ends_with(mark)));
        if !is_ordinal {
            name.push(c);
        }
    }
    name
}

/// A message without the words that vary: those with a digit, a path or an address in them.
fn message_shape(report: &Report) -> String {
    let message = origin::of(report)
        .message
        .or(report.abort_message.as_deref())
        .or(report.text.as_deref())
        .unwrap_or_default();
    let varies =
        |word: &str| word.contains(|c: char| c.is_ascii_digit() || matches!(c, '/' | '@' | '='));
    message
        .split_whitespace()
        .take(24)
        .map(|word| if varies(word) { "_" } else { word })
        .dedup()
        .join(" ")
}

//! The cycle that a stack overflow repeats.

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Diagnosis, Frame, Observation};

use super::Scene;

const LONGEST_CYCLE: usize = 48;
/// The overflow may strike in helpers that the cycle calls.
const LATEST_START: usize = 40;
const FEWEST_TURNS: usize = 3;
/// More frames of recursion than a sound program shows.
const DEEP: usize = 60;

pub(crate) struct Cycle<'a> {
    pub(crate) frames: &'a [Frame],
    turns: usize,
    pub(crate) is_deep: bool,
}

fn same(a: &Frame, b: &Frame) -> bool {
    match (&a.function, &b.function) {
        (None, None) => {
            (a.module_offset, a.address, a.line) == (b.module_offset, b.address, b.line)
                && *a != Frame::default()
        }
        (a_name, b_name) => a_name == b_name && a.file == b.file,
    }
}

/// The repetition near the top that covers the most frames.
pub(crate) fn cycle(frames: &[Frame]) -> Option<Cycle<'_>> {
    if let Some(start) =
        frames.iter().take(LATEST_START).position(|frame| frame.repeats as usize >= FEWEST_TURNS)
    {
        let turns = frames[start].repeats as usize;
        let length =
            frames[start..].iter().take_while(|frame| frame.repeats as usize == turns).count();
        return Some(Cycle {
            frames: &frames[start..start + length],
            turns,
            is_deep: turns * length >= DEEP,
        });
    }
    let mut best: Option<(usize, Cycle)> = None;
    for length in 1..=LONGEST_CYCLE.min(frames.len() / FEWEST_TURNS) {
        let mut start = 0;
        while start < LATEST_START.min(frames.len() - length) {
            let matching = frames[start..]
                .iter()
                .zip(&frames[start + length..])
                .take(2000)
                .take_while(|(a, b)| same(a, b))
                .count();
            let (covered, turns) = (length + matching, (length + matching) / length);
            if turns >= FEWEST_TURNS
                && best.as_ref().is_none_or(|(most, _)| covered > most + length)
            {
                best = Some((
                    covered,
                    Cycle {
                        frames: &frames[start..start + length],
                        turns,
                        is_deep: covered >= DEEP,
                    },
                ));
            }
            start += matching + 1;
        }
    }
    best.map(|(_, cycle)| cycle)
}

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    if diagnosis.cause() != Cause::StackOverflow {
        return;
    }
    let Some(cycle) = cycle(scene.origin.frames) else {
        return diagnosis.needs.push("No recursion shows in the stack: does a function here keep a very large local variable?".into());
    };
    let name = |frame: &Frame| {
        format!("`{}`", frame.function.clone().unwrap_or_else(|| frame.to_string()))
    };
    let calls = cycle.frames.iter().rev().chain(cycle.frames.last()).map(name).join(" → ");
    let seen = Observation::reported(
        "stack",
        format!("{} repeats at least {} times", cycle.frames.iter().join(", "), cycle.turns),
    );
    diagnosis.state(ClaimKind::Fact, format!("The recursion is {calls}."), [seen]);
}

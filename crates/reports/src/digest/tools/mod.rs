//! A file for each test runner.

mod bun;
mod cargo;
mod ctest;
mod dotnet;
mod go;
mod go_json;
mod googletest;
mod gradle;
mod jest;
pub(super) mod junit;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod phpunit;
mod playwright;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use crate::digest::cut::Cut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::findings::Findings;
use super::log::Log;

struct Tool {
    name: &'static str,
    /// Rows that show the tool at work, in which `*` stands for any text. It reads a log only if
    /// one is there.
    signs: &'static [&'static str],
    read: fn(&Log<'_>, &mut Findings),
}

const TOOLS: &[Tool] = &[
    pytest::TOOL,
    unittest::TOOL,
    nextest::TOOL,
    cargo::TOOL,
    go_json::TOOL,
    go::TOOL,
    maven::TOOL,
    gradle::TOOL,
    jest::TOOL,
    vitest::TOOL,
    bun::TOOL,
    playwright::TOOL,
    mocha::TOOL,
    tap::TOOL,
    rspec::TOOL,
    minitest::TOOL,
    phpunit::TOOL,
    ctest::TOOL,
    googletest::TOOL,
    dotnet::TOOL,
    junit::TOOL,
];

/// Returns the tools that found something.
pub(super) fn read(log: &Log<'_>, findings: &mut Findings) -> Vec<&'static str> {
    let present =
        TOOLS.iter().zip(present(log)).filter_map(|(tool, is_present)| is_present.then_some(tool));
    present
        .filter(|tool| findings.of_one_tool(|findings| (tool.read)(log, findings)))
        .map(|tool| tool.name)
        .collect()
}

struct Sign {
    tool: usize,
    pieces: Vec<&'static str>,
}

impl Sign {
    fn fits(&self, row: &str) -> bool {
        let [first, middle @ .., last] = &*self.pieces else { return self.pieces == [row] };
        // Most rows differ in their second byte, or in the one before their last.
        let bytes = row.as_bytes();
        let differs = |own: Option<&u8>, found: Option<&u8>| own.is_some() && own != found;
        if differs(first.as_bytes().get(1), bytes.get(1))
            || differs(last.as_bytes().iter().nth_back(1), bytes.iter().nth_back(1))
        {
            return false;
        }
        let inner = row.strip_prefix(first).and_then(|row| row.strip_suffix(last));
        inner.is_some_and(|inner| {
            middle.iter().try_fold(inner, |rest, piece| Some(rest.cut(piece)?.1)).is_some()
        })
    }
}

/// Signs are filed under their first byte, or else their last, so that a row meets only a few.
fn present(log: &Log<'_>) -> [bool; TOOLS.len()] {
    let mut by_first: [Vec<Sign>; 256] = std::array::from_fn(|_| Vec::new());
    let mut by_last: [Vec<Sign>; 256] = std::array::from_fn(|_| Vec::new());
    for (tool, pattern) in TOOLS
        .iter()
        .enumerate()
        .flat_map(|(index, tool)| tool.signs.iter().map(move |sign| (index, sign)))
    {
        let sign = Sign { tool, pieces: pattern.split('*').collect() };
        match pattern.as_bytes() {
            [b'*', .., last] => by_last[usize::from(*last)].push(sign),
            bytes => by_first[usize::from(bytes[0])].push(sign),
        }
    }
    let present = [const { AtomicBool::new(false) }; TOOLS.len()];
    let look = |index| {
        let row = log.row(index);
        let (Some(first), Some(last)) = (row.bytes().next(), row.bytes().next_back()) else {
            return;
        };
        for sign in by_first[usize::from(first)].iter().chain(&by_last[usize::from(last)]) {
            if !present[sign.tool].load(Relaxed) && sign.fits(row) {
                present[sign.tool].store(true, Relaxed);
            }
        }
    };
    match log.is_long() {
        true => (0..log.len()).into_par_iter().for_each(look),
        false => (0..log.len()).for_each(look),
    }
    present.map(AtomicBool::into_inner)
}

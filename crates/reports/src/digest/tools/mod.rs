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
        let inner = row.strip_suffix(last).and_then(|row| row.strip_prefix(first));
        inner.is_some_and(|inner| {
            middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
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
    let mut present = [false; TOOLS.len()];
    for (_, row) in log.rows() {
        let (first, last) = (row.as_bytes()[0], row.as_bytes()[row.len() - 1]);
        for sign in by_first[usize::from(first)].iter().chain(&by_last[usize::from(last)]) {
            present[sign.tool] = present[sign.tool] || sign.fits(row);
        }
    }
    present
}

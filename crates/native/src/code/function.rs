//! A function's instructions and the ways that control reaches each of them.

use std::ops::Range;

use super::{Flow, Instruction, Sum};
use crate::arch::Register;

const MOST_INSTRUCTIONS: usize = 50_000;

/// Somewhere that a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Register(Register),
    Memory(Sum),
}

pub(crate) struct Function {
    pub(crate) entry: u64,
    /// Sorted by address.
    pub(crate) instructions: Vec<Instruction>,
    predecessors: Vec<Vec<usize>>,
}

/// Where the value in a slot may have been set.
#[derive(Default)]
pub(crate) struct Definitions {
    pub(crate) instructions: Vec<usize>,
    /// Whether it may be what the function was entered with.
    pub(crate) from_entry: bool,
    /// The registers that any instruction on the way changes.
    pub(crate) changed: u64,
    pub(crate) crosses_call: bool,
}

impl Function {
    /// The first range starts with the entry point.
    pub(crate) fn new(
        code: &[Range<u64>],
        decode: impl Fn(u64) -> Option<Instruction>,
        never_returns: impl Fn(&Instruction) -> bool,
    ) -> Self {
        let in_range = |range: &Range<u64>| {
            let end = range.end;
            std::iter::successors(decode(range.start), |last| {
                decode(Some(last.end()).filter(|at| *at < end)?)
            })
            .take(MOST_INSTRUCTIONS)
            .collect::<Vec<_>>()
        };
        let mut instructions: Vec<_> =
            code.iter().flat_map(in_range).take(MOST_INSTRUCTIONS).collect();
        instructions.sort_by_key(|instruction| instruction.address);
        let entry = code.first().map_or(0, |range| range.start);
        let mut function =
            Self { entry, predecessors: vec![Vec::new(); instructions.len()], instructions };

        let mut jumps = Vec::new();
        for (index, instruction) in function.instructions.iter().enumerate() {
            if let Flow::Jump(_) | Flow::Branch(_) = instruction.flow {
                let target = instruction.target().and_then(|target| target.as_constant());
                jumps.extend(
                    target.and_then(|target| function.index_of(target)).map(|to| (index, to)),
                );
            }
        }
        jumps.into_iter().for_each(|(from, to)| function.predecessors[to].push(from));
        for (index, [before, instruction]) in function.instructions.array_windows().enumerate() {
            let falls_through = match before.flow {
                Flow::Next | Flow::Branch(_) => true,
                // What follows a call to `abort` is reached by a jump, so only then is it worth asking.
                Flow::Call(_) => {
                    function.predecessors[index + 1].is_empty() || !never_returns(before)
                }
                Flow::Jump(_) | Flow::Return | Flow::Trap => false,
            };
            if falls_through && before.end() == instruction.address {
                function.predecessors[index + 1].insert(0, index);
            }
        }
        function
    }

    /// The instruction that holds this address.
    pub(crate) fn index_of(&self, address: u64) -> Option<usize> {
        let index = self.instructions.partition_point(|i| i.address <= address).checked_sub(1)?;
        (address < self.instructions[index].end()).then_some(index)
    }

    /// The last instructions to set `slot`, over every path to the instruction `before`.
    pub(crate) fn definitions(&self, slot: Slot, before: usize) -> Definitions {
        let mut found = Definitions::default();
        let mut seen = vec![false; self.instructions.len()];
        let mut pending = vec![before];
        while let Some(index) = pending.pop() {
            found.from_entry |= self.instructions[index].address == self.entry;
            for &earlier in &self.predecessors[index] {
                if std::mem::replace(&mut seen[earlier], true) {
                    continue;
                }
                let instruction = &self.instructions[earlier];

                let sets = match slot {
                    Slot::Register(register) => instruction.changes >> register & 1 == 1,
                    Slot::Memory(at) => {
                        instruction.source_of(slot).is_some()
                            || instruction.accesses.iter().any(|a| a.writes && a.at == at)
                    }
                };
                found.changed |= instruction.changes;
                if sets {
                    found.instructions.push(earlier);
                } else {
                    found.crosses_call |= matches!(instruction.flow, Flow::Call(_));
                    pending.push(earlier);
                }
            }
        }
        found
    }
}

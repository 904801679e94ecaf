//! Functions that left the stack by jumping to their callee instead of calling it.

use crate::code::Flow;
use crate::process::Process;

const MOST_JUMPS: usize = 4;

/// The address after each jump that led from the call before `returns_to` into the function at
/// `callee`, innermost first. Empty unless there is exactly one such way.
pub(super) fn between(process: &Process, returns_to: u64, callee: u64) -> Option<Vec<u64>> {
    let called = process.destination(&process.call_before(returns_to)?)?;
    let (entry, mut ways) = (process.code_of(callee)?.first()?.start, Vec::new());
    search(process, called, entry, &mut Vec::new(), &mut ways);
    ways.dedup();
    ways.pop().filter(|_| ways.is_empty())
}

fn search(process: &Process, from: u64, to: u64, jumps: &mut Vec<u64>, ways: &mut Vec<Vec<u64>>) {
    if from == to {
        // Without debug information a jump may as well lead to another part of the same function.
        let is_described = |end: &u64| process.function_entry(end - 1).is_some();
        ways.push(jumps.iter().rev().copied().filter(is_described).collect());
        return;
    }
    if jumps.len() == MOST_JUMPS || ways.len() > 8 {
        return;
    }
    let Some(function) = process.function(from) else { return };
    let leaving =
        function.instructions.iter().filter(|i| matches!(i.flow, Flow::Jump(_) | Flow::Branch(_)));
    let is_inside = |jump: &&crate::code::Instruction| {
        jump.target().and_then(|t| function.index_of(t.as_constant()?)).is_some()
    };
    for jump in leaving.filter(|jump| !is_inside(jump)).take(16) {
        if let Some(target) = process.destination(jump) {
            jumps.push(jump.end());
            search(process, target, to, jumps, ways);
            jumps.pop();
        }
    }
}

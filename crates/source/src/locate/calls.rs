//! Distance in the call graph from the functions that the report points at.
//!
//! Calls are matched by name within the shortlist, a name's weight being shared among the functions
//! that have it. Resolving them would need the files that they import parsed too.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::functions::Functions;
use super::signals::Clue;

/// Each step passes on only the strongest few.
const SEEDS: usize = 12;

/// `suspicion` is each function's probability before calls are considered.
pub(super) fn mark(functions: &mut Functions, suspicion: &[f32], corpus: &mut Corpus) {
    let Functions { all, documents, .. } = functions;
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    all.iter()
        .enumerate()
        .for_each(|(number, function)| by_name.entry(function.called_as).or_default().push(number));
    let (mut callees, mut callers) = (vec![Vec::new(); all.len()], vec![Vec::new(); all.len()]);
    for (caller, function) in all.iter().enumerate() {
        for namesakes in function.calls.iter().filter_map(|name| by_name.get(name)) {
            let nearness =
                |callee: usize| if all[callee].file == function.file { 4.0 } else { 1.0 };
            let total: f32 = namesakes.iter().map(|&callee| nearness(callee)).sum();
            for &callee in namesakes.iter().filter(|&&callee| callee != caller) {
                callees[caller].push((callee, nearness(callee) / total));
                callers[callee].push((caller, nearness(callee) / total));
            }
        }
    }

    let mut spread = |from: &[f32], edges: &[Vec<(usize, f32)>], clue: Clue, verb: &str| {
        let mut reached = vec![0.0; from.len()];
        for seed in super::signals::best_first(from).into_iter().take(SEEDS) {
            let fan = (edges[seed].iter().map(|&(_, share)| share).sum::<f32>() + 1.0).sqrt();
            for &(next, share) in &edges[seed] {
                let weight = from[seed] * share / fan;
                reached[next] += weight;
                let note = || format!("{verb} `{}`", all[seed].name);
                documents[next].evidence.raise(clue, weight.sqrt(), note);
                if all[next].file != all[seed].file {
                    corpus.documents[all[next].file].evidence.raise(clue, weight.sqrt(), note);
                }
            }
        }
        reached
    };
    let called = spread(suspicion, &callees, Clue::CalledBySuspects, "called by");
    spread(&called, &callees, Clue::CalledIndirectly, "two calls from a suspect, through");
    spread(suspicion, &callers, Clue::CallsSuspects, "calls");
}

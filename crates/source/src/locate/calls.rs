//! Distance in the call graph from the functions that the report points at.
//!
//! Calls are matched by name within the shortlist, a name's weight being shared among the functions
//! that have it. Resolving them would need the files that they import parsed too.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::functions::Functions;
use super::lexical::Document;
use super::signals::{Clue, best_first};
use super::words::{Field, Term};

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
        for seed in best_first(from).into_iter().take(SEEDS) {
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

/// One step out of the shortlist: the files that define a name which a suspect calls.
pub(super) fn mark_definers(functions: &Functions, suspicion: &[f32], corpus: &mut Corpus) {
    let mut callers = FxHashMap::<Term, Vec<usize>>::default();
    for seed in best_first(suspicion).into_iter().take(2 * SEEDS) {
        functions.all[seed]
            .calls
            .iter()
            .for_each(|&name| callers.entry(Field::Defined.key(name)).or_default().push(seed));
    }
    let defined = |document: &Document| -> Vec<Term> {
        let keys = document.is_typical.then(|| document.bag.terms()).into_iter().flatten();
        keys.map(|(key, _)| key).filter(|key| callers.contains_key(key)).collect()
    };
    let defined: Vec<_> = corpus.documents.par_iter().map(defined).collect();
    let mut definers = FxHashMap::<Term, f32>::default();
    defined.iter().flatten().for_each(|&key| *definers.entry(key).or_default() += 1.0);
    for (file, keys) in defined.iter().enumerate() {
        let edges = keys.iter().flat_map(|key| {
            callers[key].iter().map(|&seed| (seed, suspicion[seed] / definers[key]))
        });
        let edges = edges.filter(|&(seed, _)| functions.all[seed].file != file);
        let weights: Vec<_> = edges
            .map(|(seed, weight)| (seed, weight / (functions.all[seed].calls.len() as f32).sqrt()))
            .collect();
        if let Some(&(seed, _)) = weights.iter().max_by(|left, right| left.1.total_cmp(&right.1)) {
            let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
            let note = || format!("called by `{}`", functions.all[seed].name);
            corpus.documents[file].evidence.raise(Clue::CalleeDefined, 2.0 * total.sqrt(), note);
        }
    }
}

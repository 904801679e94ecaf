//! Passes suspicion from the files that match best to those that belong with them.

use super::corpus::Corpus;
use super::past::Past;
use super::roles::module_of;
use super::signals::{Clue, best_first, softmax};
use super::words::{parts, tokens};

const SEEDS: usize = 6;

/// A test reads much as a report of the same feature does, and leads to the code under it.
pub(super) fn follow_tests(corpus: &mut Corpus, past: &Past, scores: &[f32]) {
    let tests = seeds(scores, |file| corpus.roles[file].is_test);
    past.mark_companions(corpus, &tests, Clue::ChangesWithTests);
    let subjects: Vec<_> =
        tests.iter().map(|&(test, _)| subject(&corpus.files[test].path)).collect();
    for (file, document) in
        corpus.files.iter().zip(&mut corpus.documents).filter(|(_, document)| document.is_typical)
    {
        let own = subject(&file.path);
        for (&(test, weight), _) in
            tests.iter().zip(&subjects).filter(|(_, subject)| **subject == own)
        {
            let note = || format!("its test {} matches the report", corpus.files[test].path);
            document.evidence.raise(Clue::NamedLikeTests, weight.sqrt(), note);
        }
    }
}

pub(super) fn follow_suspects(corpus: &mut Corpus, past: &Past, scores: &[f32]) {
    let suspects = seeds(scores, |file| !corpus.roles[file].is_test);
    past.mark_companions(corpus, &suspects, Clue::ChangesWithSuspects);
    let folder =
        |file: usize| corpus.files[file].path.rsplit_once('/').map_or("", |(folder, _)| folder);
    for (suspect, weight) in suspects {
        let siblings: Vec<_> = (0..scores.len())
            .filter(|&file| file != suspect && folder(file) == folder(suspect))
            .collect();
        for &file in &siblings {
            corpus.documents[file].evidence.values[Clue::BesideSuspects] +=
                weight / (siblings.len() as f32).sqrt();
        }
    }
}

/// The best few of one kind of file, with weights that add up to one.
fn seeds(scores: &[f32], is_wanted: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
    let best: Vec<_> =
        best_first(scores).into_iter().filter(|&file| is_wanted(file)).take(SEEDS).collect();
    let weights = softmax(&best.iter().map(|&file| scores[file]).collect::<Vec<_>>());
    best.into_iter().zip(weights).collect()
}

/// The same for `cart.py`, `test_cart.py` and `CartTest.java`.
fn subject(path: &str) -> String {
    let words =
        tokens(module_of(path).1).flat_map(|(_, token)| parts(token)).map(str::to_ascii_lowercase);
    words.filter(|word| !matches!(word.as_str(), "test" | "tests" | "spec")).collect()
}

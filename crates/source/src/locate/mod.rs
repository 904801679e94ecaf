//! Ranks files and functions for a crash, a bug report or a requirement.
//!
//! Every file is measured on cached terms and history. The best few are then read and parsed, and
//! measured again. A score is a weighted sum of signals, so its largest parts are its reason.

mod calls;
mod corpus;
mod functions;
mod history;
mod lexical;
mod links;
mod neighbours;
mod past;
mod places;
mod quotes;
mod reasons;
mod report;
mod roles;
mod signals;
mod words;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whodunit_case::Frame;

use self::corpus::Corpus;
use self::functions::Functions;
use self::lexical::Document;
use self::past::Past;
use self::report::{Query, Terms};
pub(crate) use self::roles::is_test_path;
use self::signals::{Clue, Values, Weights, best_first, softmax};
pub use self::words::Glossary;
use self::words::{Bag, Tokenizer};
use crate::{Index, Result, Snapshot};

/// How many files are parsed.
const SHORTLIST: usize = 24;

/// Of a longer text only the start and the end are read.
const MAX_TEXT_BYTES: usize = 256 << 10;

pub struct Request<'a> {
    /// Its first line is taken for its title.
    pub text: &'a str,
    /// Innermost first.
    pub frames: &'a [Frame],
    pub glossary: &'a Glossary,
    /// How many files, and how many functions, to return.
    pub limit: usize,
    /// Whether to return what was measured, as fitting the weights needs.
    pub with_signals: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ranking {
    pub files: Vec<Ranked>,
    pub functions: Vec<Ranked>,
    /// What could not be taken into account.
    pub partial: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ranked {
    pub repo: String,
    pub path: String,
    /// Of a function: `Class.method`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Its share of the suspicion, from 0 to 1.
    pub score: f32,
    pub reason: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<String, f32>,
}

/// Ranks the files of all the snapshots together. Nothing after a snapshot's commit is read.
pub fn locate(index: &Index, snapshots: &[Snapshot], request: &Request) -> Result<Ranking> {
    let mut ranking = Ranking::default();
    let text = within_limit(request.text, &mut ranking.partial);
    let weights = Weights::fitted();
    let mut fits = Vec::new();
    for snapshot in snapshots {
        fits.push(rank(index, snapshot, &text, request, &weights)?);
    }
    let shares = softmax(&fits.iter().map(|(_, fit)| *fit).collect::<Vec<_>>());
    for ((one, _), share) in fits.into_iter().zip(shares) {
        let scaled = |ranked: Ranked| Ranked { score: ranked.score * share, ..ranked };
        ranking.files.extend(one.files.into_iter().map(scaled));
        ranking.functions.extend(one.functions.into_iter().map(scaled));
        ranking.partial.extend(one.partial);
    }
    for list in [&mut ranking.files, &mut ranking.functions] {
        list.sort_by(|left, right| right.score.total_cmp(&left.score));
        list.truncate(request.limit);
    }
    Ok(ranking)
}

fn within_limit(text: &str, partial: &mut Vec<String>) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text.to_owned();
    }
    let half = MAX_TEXT_BYTES / 2;
    partial.push(format!("only the first and last {} KB of the report were read", half >> 10));
    [&text[..text.floor_char_boundary(half)], &text[text.ceil_char_boundary(text.len() - half)..]]
        .join("\n")
}

/// One repository's ranking, and how well its best file fits the report.
fn rank(
    index: &Index,
    snapshot: &Snapshot,
    text: &str,
    request: &Request,
    weights: &Weights,
) -> Result<(Ranking, f32)> {
    let (objects, mut tokenizer) = (snapshot.repository().objects(), Tokenizer::new());
    let bags = index.derived(snapshot.repository(), Bag::KIND);
    let (corpus, commits) = rayon::join(
        || Corpus::load(index, snapshot, &bags),
        || history::recent_commits(index, snapshot),
    );
    let mut corpus = corpus?;
    let mut past = Past::new(commits, &corpus);
    past.mark_activity(&mut corpus);
    past.mark_named(&mut corpus, text);
    let mut query = Query::read(text, &report::templates(snapshot), request, &mut tokenizer);

    corpus.find_terms(&query.terms);
    links::add_linked_terms(&corpus, &mut query.terms, &objects, &mut tokenizer);
    corpus.find_terms(&query.terms);
    past.mark_similar(&mut corpus, &mut query.terms);
    let rarity = lexical::score(&mut corpus.documents, &query.terms);
    let places = places::mark(&mut corpus, &query.mentions);
    let first = scores(&corpus.documents, &weights.shortlist);
    neighbours::follow_tests(&mut corpus, &past, &first);
    neighbours::follow_suspects(&mut corpus, &past, &first);

    let shortlist: Vec<_> =
        best_first(&scores(&corpus.documents, &weights.file)).into_iter().take(SHORTLIST).collect();
    let mut functions =
        functions::examine(index, snapshot, &mut corpus, &shortlist, &query, &places);
    let suspicion = function_probabilities(&mut functions, &corpus, weights);
    calls::mark(&mut functions, &suspicion, &mut corpus);
    calls::mark_definers(&functions, &suspicion, &mut corpus);
    functions.credit_files(&mut corpus, &weights.function);
    let suspicion = function_probabilities(&mut functions, &corpus, weights);

    let file_scores = scores(&corpus.documents, &weights.file);
    let (order, probabilities) = (best_first(&file_scores), softmax(&file_scores));
    for &file in order.iter().take(request.limit) {
        let note = past
            .most_similar(file)
            .map(|id| format!("changed by the similar commit {}", history::describe(id, &objects)));
        corpus.documents[file].evidence.notes.extend(note.map(|note| (Clue::SimilarCommits, note)));
    }
    let ranked = |file: usize, document: &Document, score, reason| Ranked {
        repo: snapshot.repository().name().to_owned(),
        path: corpus.files[file].path.clone(),
        score,
        reason,
        signals: if request.with_signals {
            document.evidence.values.named()
        } else {
            BTreeMap::new()
        },
        ..Ranked::default()
    };
    let terms: &Terms = &query.terms;
    let files = order.iter().take(request.limit).map(|&file| {
        let document = &corpus.documents[file];
        ranked(
            file,
            document,
            probabilities[file],
            reasons::explain(document, document, &weights.file, terms, &rarity),
        )
    });
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct = best_first(&suspicion)
        .into_iter()
        .filter(|&at| seen.insert((functions.all[at].file, &functions.all[at].name)));
    let ranked_functions = distinct.take(request.limit).map(|at| {
        let (function, document) = (&functions.all[at], &functions.documents[at]);
        let file = &corpus.documents[function.file];
        let reason = reasons::explain(document, file, &weights.function, terms, &functions.rarity);
        let (name, line) = (Some(function.name.clone()), Some(*function.lines.start()));
        Ranked { name, line, ..ranked(function.file, document, suspicion[at], reason) }
    });
    let ranking = Ranking {
        files: files.collect(),
        functions: ranked_functions.collect(),
        partial: corpus.partial.iter().cloned().collect(),
    };
    Ok((ranking, order.first().map_or(f32::MIN, |&best| file_scores[best])))
}

fn scores(documents: &[Document], weights: &Values) -> Vec<f32> {
    documents.iter().map(|document| document.evidence.values.dot(weights)).collect()
}

fn function_probabilities(
    functions: &mut Functions,
    corpus: &Corpus,
    weights: &Weights,
) -> Vec<f32> {
    let files = softmax(&scores(&corpus.documents, &weights.file));
    for (function, document) in functions.all.iter().zip(&mut functions.documents) {
        document.evidence.values[Clue::File] = files[function.file].max(f32::MIN_POSITIVE).ln();
    }
    softmax(&scores(&functions.documents, &weights.function))
}

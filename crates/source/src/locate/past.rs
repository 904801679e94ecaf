//! What history says: which files were changed for such words, how often, and together with which.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::history::{Commit, ticket_term, tickets};
use super::lexical::{rarity, saturated, scale};
use super::report::{Terms, Zone};
use super::signals::{Clue, best_first};
use super::words::hash;

const SIMILAR_COMMITS: usize = 60;
const MAX_NAMED: usize = 32;
/// Fewer messages do not tell which words are everyday ones.
const MIN_COMMITS_FOR_SALIENCE: usize = 200;
/// A revert among this many of the newest commits counts against the files that it touched.
const RECENT_COMMITS: usize = 150;

pub(super) struct Past {
    commits: Vec<Commit>,
    /// For each commit, the files of the corpus that it changed.
    changed: Vec<Vec<usize>>,
    /// For each file, how many commits changed it.
    changes: Vec<f32>,
    /// For each file, the most similar commit that changed it.
    similar: FxHashMap<usize, usize>,
}

impl Past {
    pub(super) fn new(commits: Vec<Commit>, corpus: &Corpus) -> Self {
        let by_path: FxHashMap<_, _> =
            corpus.files.iter().map(|file| hash(&file.path)).zip(0..).collect();
        let known = |commit: &Commit| {
            commit.files.iter().filter_map(|path| by_path.get(path).copied()).collect()
        };
        let changed = commits.iter().map(known).collect();
        Self {
            commits,
            changed,
            changes: vec![0.0; corpus.files.len()],
            similar: FxHashMap::default(),
        }
    }

    pub(super) fn mark_activity(&mut self, corpus: &mut Corpus) {
        let mut is_touched = vec![false; corpus.files.len()];
        for (age, (commit, files)) in self
            .commits
            .iter()
            .zip(&self.changed)
            .enumerate()
            .filter(|(_, (commit, _))| !commit.is_merge())
        {
            for &file in files {
                let values = &mut corpus.documents[file].evidence.values;
                let share = f32::from(!commit.is_revert()) / (files.len() as f32).sqrt();
                self.changes[file] += 1.0;
                values[Clue::OftenChanged] += share;
                values[Clue::OftenFixed] += share * f32::from(commit.is_fix());
                values[Clue::RecentlyChanged] += share * (-(age as f32) / 400.0).exp();
                let is_newest = !std::mem::replace(&mut is_touched[file], true);
                values[Clue::AgainstReverted] +=
                    f32::from(is_newest && commit.is_revert() && age < RECENT_COMMITS);
            }
        }
        for clue in [Clue::OftenChanged, Clue::OftenFixed, Clue::RecentlyChanged] {
            corpus.documents.iter_mut().for_each(|document| {
                document.evidence.values[clue] = document.evidence.values[clue].ln_1p()
            });
            scale(&mut corpus.documents, clue.into(), 1.0);
        }
    }

    pub(super) fn mark_similar(&mut self, corpus: &mut Corpus, terms: &mut Terms) {
        let hits: Vec<Vec<_>> = self
            .commits
            .iter()
            .map(|commit| commit.terms.iter().filter_map(|&key| terms.find(key)).collect())
            .collect();
        let mut holders = vec![0; terms.all.len()];
        hits.iter().flatten().for_each(|&term| holders[term as usize] += 1);
        let worths: Vec<_> = terms
            .all
            .iter()
            .zip(&holders)
            .map(|(term, &holders)| {
                let zones = [
                    (Zone::Title, 2.0),
                    (Zone::Named, 0.7),
                    (Zone::Prose, 0.5),
                    (Zone::Code, 0.25),
                ];
                rarity(holders, self.commits.len())
                    * zones.iter().map(|&(zone, share)| share * term.weight(zone)).sum::<f32>()
            })
            .collect();
        if self.commits.len() >= MIN_COMMITS_FOR_SALIENCE {
            for term in &mut terms.all {
                let uses = term.usage.map_or(0, |usage| holders[usage as usize]);
                term.salience = f32::min(0.2 + 1.5 * rarity(uses, self.commits.len()), 1.0);
            }
        }
        let similarity = |((commit, hits), files): ((&Commit, &Vec<u32>), &Vec<usize>)| {
            let sum: f32 = hits.iter().map(|&term| worths[term as usize]).sum();
            sum * saturated(1.0, commit.terms.len() as f32 / 12.0)
                * f32::from(!files.is_empty() && !commit.is_revert())
        };
        let scores: Vec<_> =
            self.commits.iter().zip(&hits).zip(&self.changed).map(similarity).collect();
        let order = best_first(&scores);
        for &commit in order.iter().take(SIMILAR_COMMITS).filter(|&&commit| scores[commit] > 0.0) {
            let closeness = scores[commit] / (scores[order[0]] + 0.5);
            let typical = self.changed[commit]
                .iter()
                .filter(|&&file| corpus.documents[file].is_typical)
                .count();
            for &file in &self.changed[commit] {
                let values = &mut corpus.documents[file].evidence.values;
                let share = (typical.max(1) as f32).sqrt().recip();
                values[Clue::SimilarCommits] += closeness.powi(3) * share;
                values[Clue::MostSimilarCommit] =
                    values[Clue::MostSimilarCommit].max(closeness.powi(2) * share);
                self.similar.entry(file).or_insert(commit);
            }
        }
        for document in &mut corpus.documents {
            document.evidence.values[Clue::SimilarCommits] =
                document.evidence.values[Clue::SimilarCommits].sqrt();
        }
        scale(&mut corpus.documents, Clue::SimilarCommits.into(), 0.3);
    }

    pub(super) fn mark_named(&self, corpus: &mut Corpus, text: &str) {
        let is_id = |word: &&str| {
            (7..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let words = text.split(|character: char| !character.is_ascii_alphanumeric());
        let ids: Vec<_> = words
            .filter(is_id)
            .filter_map(|id| gix::hash::Prefix::from_hex(id).ok())
            .take(MAX_NAMED)
            .collect();
        let numbers: Vec<_> = tickets(text).map(ticket_term).take(MAX_NAMED).collect();
        for (commit, files) in self.commits.iter().zip(&self.changed) {
            let has_id = ids.iter().any(|id| id.cmp_oid(&commit.id).is_eq());
            if has_id || numbers.iter().any(|number| commit.terms.binary_search(number).is_ok()) {
                let typical =
                    files.iter().filter(|&&file| corpus.documents[file].is_typical).count();
                let note = || {
                    format!(
                        "changed by {}, which the report refers to",
                        commit.id.to_hex_with_len(7)
                    )
                };
                for &file in files {
                    corpus.documents[file].evidence.raise(
                        Clue::CommitNamed,
                        (typical.max(1) as f32).sqrt().recip(),
                        note,
                    );
                }
            }
        }
    }

    /// Marks how likely each file is to change when one of `seeds`, each with its weight, does.
    pub(super) fn mark_companions(&self, corpus: &mut Corpus, seeds: &[(usize, f32)], clue: Clue) {
        for &(seed, weight) in seeds {
            let mut together = std::collections::BTreeMap::<usize, f32>::new();
            let commits = self
                .commits
                .iter()
                .zip(&self.changed)
                .filter(|(commit, files)| !commit.is_merge() && files.contains(&seed));
            for (_, files) in commits {
                let share = (2.0 / files.len() as f32).sqrt();
                files
                    .iter()
                    .filter(|&&file| file != seed)
                    .for_each(|&file| *together.entry(file).or_default() += share);
            }
            for (file, count) in together {
                let evidence = &mut corpus.documents[file].evidence;
                if evidence.values[clue] == 0.0 {
                    evidence
                        .notes
                        .push((clue, format!("changes together with {}", corpus.files[seed].path)));
                }
                evidence.values[clue] += weight * count / (self.changes[seed] + 2.0);
            }
        }
        corpus.documents.iter_mut().for_each(|document| {
            document.evidence.values[clue] = document.evidence.values[clue].sqrt()
        });
    }

    pub(super) fn most_similar(&self, file: usize) -> Option<gix::ObjectId> {
        self.similar.get(&file).map(|&commit| self.commits[commit].id)
    }
}

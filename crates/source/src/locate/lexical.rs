//! Fielded BM25, the same for files and for functions.

use rustc_hash::FxHashMap;

use super::report::{Terms, Zone};
use super::signals::{Clue, Evidence, Signal};
use super::words::{Bag, Field, Term, Tokenizer, is_filler, join, parts, tokens};

const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;

/// A signal is a share of the best score plus this, so that the best of weak matches stays weak.
const DAMPING: f32 = 0.6;

/// A file or a function.
pub(super) struct Document<'a> {
    pub(super) bag: Bag<'a>,
    name: Vec<Term>,
    whole_name: Term,
    parent: Vec<Term>,
    /// Whether it sets how rare a word is and how good a match is. Tests do not.
    pub(super) is_typical: bool,
    /// The number of each term of the query that it has, with its count.
    hits: Vec<(u32, u8)>,
    pub(super) evidence: Evidence,
}

impl<'a> Document<'a> {
    pub(super) fn new(bag: Bag<'a>, name: &str, parent: &str, tokenizer: &mut Tokenizer) -> Self {
        let mut evidence = Evidence::default();
        evidence.values[Clue::PriorLength] = (bag.length() as f32).ln_1p() / 5.0;
        let (whole_name, parent) = (tokenizer.whole(name), tokenizer.words(parent));
        let parts =
            tokens(name).flat_map(|(_, token)| parts(token)).filter(|part| !is_filler(part));
        let name = parts.flat_map(|part| tokenizer.words(part)).collect();
        Self { bag, name, whole_name, parent, is_typical: true, hits: Vec::new(), evidence }
    }

    pub(super) fn find_terms(&mut self, terms: &Terms) {
        let words = self.name.iter().map(|&word| Field::NameWord.key(word));
        let pairs = self.name.windows(2).map(|pair| Field::NamePair.key(join(pair[0], pair[1])));
        let parent = self.parent.iter().map(|&word| Field::ParentWord.key(word));
        let mut own: Vec<_> =
            words.chain(pairs).chain(parent).chain([Field::Name.key(self.whole_name)]).collect();
        own.sort_unstable();
        own.dedup();
        let keys = self.bag.terms().chain(own.into_iter().map(|key| (key, 1)));
        self.hits = keys.filter_map(|(key, count)| Some((terms.find(key)?, count))).collect();
    }

    pub(super) fn hits(&self) -> impl Iterator<Item = usize> {
        self.hits.iter().map(|&(term, _)| term as usize)
    }
}

/// How rare each term of the query is, from 0 to about 1 however many documents there are.
pub(super) struct Rarity(Vec<f32>);

impl Rarity {
    fn of(documents: &[Document], terms: &Terms) -> Self {
        let mut holders = vec![0; terms.all.len()];
        let typical = documents.iter().filter(|document| document.is_typical);
        typical.clone().flat_map(Document::hits).for_each(|term| holders[term] += 1);
        let total = typical.count();
        Self(holders.into_iter().map(|holders| rarity(holders, total)).collect())
    }

    /// The document's terms that add most to a signal, as the report spells them.
    pub(super) fn best_terms<'t>(
        &self,
        document: &Document,
        terms: &'t Terms,
        zone: Zone,
        field: Field,
    ) -> Vec<&'t str> {
        let worth = |&term: &usize| self.0[term] * terms.all[term].weight(zone);
        let mut found: Vec<_> = document
            .hits()
            .filter(|term| terms.all[*term].field == field && worth(term) > 0.0)
            .collect();
        found.sort_by(|left, right| worth(right).total_cmp(&worth(left)).then(left.cmp(right)));
        found.into_iter().map(|term| terms.all[term].spelling.as_str()).collect()
    }
}

pub(super) fn rarity(holders: usize, total: usize) -> f32 {
    let total = total.max(1) as f32;
    ((total + 1.0) / (holders.max(1) as f32).min(total)).ln() / (total + 1.0).ln()
}

/// BM25's worth of `count` uses in a text `relative_length` times as long as the usual one.
pub(super) fn saturated(count: f32, relative_length: f32) -> f32 {
    count * (SATURATION + 1.0)
        / (count + SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length))
}

/// Sets every [`Signal::Match`], and how much of each name the report has.
pub(super) fn score(documents: &mut [Document], terms: &Terms) -> Rarity {
    let rarity = Rarity::of(documents, terms);
    let typical = || documents.iter().filter(|document| document.is_typical);
    let total = typical().count();
    let usual_length =
        typical().map(|document| document.bag.length() as f32).sum::<f32>() / total.max(1) as f32;
    let mut name_holders = FxHashMap::<Term, usize>::default();
    typical()
        .flat_map(|document| &document.name)
        .for_each(|&word| *name_holders.entry(word).or_default() += 1);
    let weights: Vec<_> =
        terms.all.iter().map(|term| Zone::ALL.map(|zone| term.weight(zone))).collect();

    for document in documents.iter_mut() {
        let length = document.bag.length() as f32 / usual_length.max(1.0);
        let mut sums = [[0.0; Zone::ALL.len()]; Field::ALL.len()];
        for &(term, count) in &document.hits {
            let (term, field) = (term as usize, terms.all[term as usize].field);
            // A name that is also an everyday word of the project says less.
            let usage = terms.all[term].usage.map_or(1.0, |usage| rarity.0[usage as usize]);
            let rarity = rarity.0[term];
            let worth = match field {
                Field::Word | Field::DefinedWord => {
                    (rarity * usage).sqrt() * saturated(count.into(), length)
                }
                Field::Pair | Field::Identifier => {
                    rarity * rarity * saturated(count.into(), length.sqrt())
                }
                Field::Message | Field::Defined | Field::Name => {
                    rarity * rarity * usage.min(rarity)
                }
                Field::NameWord | Field::NamePair | Field::ParentWord => (rarity * usage).sqrt(),
            };
            sums[field as usize]
                .iter_mut()
                .zip(weights[term])
                .for_each(|(sum, weight)| *sum += worth * weight);
        }
        for (zone, field) in matches() {
            document.evidence.values[Signal::Match(zone, field)] =
                sums[field as usize][zone as usize];
        }
        for (clue, zones) in
            [(Clue::NameInTitle, &Zone::ALL[..1]), (Clue::NameInReport, &Zone::ALL[..4])]
        {
            let (mut found, mut all) = (0.0, 0.2);
            for word in &document.name {
                let worth = self::rarity(name_holders.get(word).copied().unwrap_or(0), total);
                let term =
                    terms.find(Field::NameWord.key(*word)).map(|term| &weights[term as usize]);
                let weight = term
                    .map_or(0.0, |weights| zones.iter().map(|&zone| weights[zone as usize]).sum());
                (found, all) = (found + worth * f32::min(weight, 1.0), all + worth);
            }
            document.evidence.values[clue] = (found / all).powi(2);
        }
    }
    for (zone, field) in matches() {
        scale(documents, Signal::Match(zone, field), DAMPING);
    }
    score_likelihood(documents, terms, usual_length);
    rarity
}

/// Query likelihood with Dirichlet smoothing. Unlike BM25 it keeps rewarding a word that a
/// document is full of, which tells the file about a thing from those that use it.
fn score_likelihood(documents: &mut [Document], terms: &Terms, usual_length: f32) {
    let (mut uses, mut words) = (vec![0.5; terms.all.len()], 1.0);
    for document in documents.iter().filter(|document| document.is_typical) {
        document.hits.iter().for_each(|&(term, count)| uses[term as usize] += f32::from(count));
        words += document.bag.length() as f32;
    }
    for document in documents.iter_mut() {
        let length = document.bag.length() as f32 + usual_length / 3.0;
        for &(number, count) in &document.hits {
            let term = &terms.all[number as usize];
            if term.field == Field::Word {
                let lift = f32::from(count) / length / (uses[number as usize] / words);
                let worth = (lift / 2.0).ln_1p() / 2.0;
                document.evidence.values[Clue::TitleLikelihood] += worth * term.weight(Zone::Title);
                document.evidence.values[Clue::ReportLikelihood] += worth * term.overall_weight();
            }
        }
    }
    scale(documents, Clue::TitleLikelihood.into(), DAMPING);
    scale(documents, Clue::ReportLikelihood.into(), DAMPING);
}

/// Makes a signal a share of its best value among typical documents, plus `damping`.
pub(super) fn scale(documents: &mut [Document], signal: Signal, damping: f32) {
    let typical = documents.iter().filter(|document| document.is_typical);
    let best = typical.map(|document| document.evidence.values[signal]).fold(0.0, f32::max);
    for document in documents {
        let value = &mut document.evidence.values[signal];
        *value = f32::min(*value / (best + damping), 1.25);
    }
}

fn matches() -> impl Iterator<Item = (Zone, Field)> {
    Zone::ALL.into_iter().flat_map(|zone| Field::ALL.map(|field| (zone, field)))
}

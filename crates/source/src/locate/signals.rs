//! What is measured of a file or function, and the fitted weights that add it up.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::report::Zone;
use super::words::Field;

/// Written by `bench/fit_locate.py`.
const WEIGHTS: &str = include_str!("weights.json");

macro_rules! clues {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The fit keeps the weight of a clue named `Against…` negative, and all others but
        /// `Prior…` from being so.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Clue { $($(#[$doc])* $name,)* }
        const CLUES: &[Clue] = &[$(Clue::$name,)*];
    };
}

clues! {
    OnStack,
    /// The innermost frame that is in the repository.
    InnermostFrame,
    FrameDepth,
    PathNamed,
    ModuleNamed,
    FolderNamed,
    LineNamed,
    /// The report has `Class.method`.
    MemberNamed,
    /// The share of the name's words that the title has.
    NameInTitle,
    NameInReport,
    /// How much likelier the words are under its language than under the repository's.
    TitleLikelihood,
    ReportLikelihood,
    OwnerInTitle,
    OwnerNamed,
    FormatString,
    QuotedCode,
    SimilarCommits,
    MostSimilarCommit,
    /// It was changed by a commit whose id or ticket number the report gives.
    CommitNamed,
    ChangesWithSuspects,
    ChangesWithTests,
    NamedLikeTests,
    BesideSuspects,
    OftenChanged,
    OftenFixed,
    RecentlyChanged,
    CalledBySuspects,
    CalledIndirectly,
    CallsSuspects,
    /// Of a file, on the shortlist or not: it defines what a suspect calls.
    CalleeDefined,
    /// Of a file: how well its best function matches.
    BestFunctionTitle,
    BestFunctionText,
    BestFunctionName,
    /// Of a file: the evidence for its functions, that for the file itself aside.
    FunctionsTogether,
    /// Of a function: the log of its file's probability.
    File,
    PriorLength,
    PriorLanguage,
    PriorConstructor,
    PriorPrivate,
    AgainstTest,
    AgainstTestFolder,
    AgainstMock,
    AgainstExample,
    AgainstVendored,
    AgainstGenerated,
    AgainstDeprecated,
    AgainstReverted,
    /// Configuration, SQL, templates and scripts.
    AgainstNotCode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    /// BM25 of one zone of the report against one field.
    Match(Zone, Field),
    Clue(Clue),
}

const MATCHES: usize = Zone::ALL.len() * Field::ALL.len();
const SIGNALS: usize = MATCHES + CLUES.len();

impl Signal {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let matches =
            Zone::ALL.into_iter().flat_map(|zone| Field::ALL.map(|field| Self::Match(zone, field)));
        matches.chain(CLUES.iter().copied().map(Self::Clue))
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Match(zone, field) => format!("{zone:?}.{field:?}"),
            Self::Clue(clue) => format!("{clue:?}"),
        }
    }

    fn number(self) -> usize {
        match self {
            Self::Match(zone, field) => zone as usize * Field::ALL.len() + field as usize,
            Self::Clue(clue) => MATCHES + clue as usize,
        }
    }
}

impl From<Clue> for Signal {
    fn from(clue: Clue) -> Self {
        Self::Clue(clue)
    }
}

/// A number for each signal: what was measured, or what each weighs.
#[derive(Clone, Deserialize)]
#[serde(from = "BTreeMap<String, f32>")]
pub(super) struct Values([f32; SIGNALS]);

impl Default for Values {
    fn default() -> Self {
        Self([0.0; SIGNALS])
    }
}

impl<S: Into<Signal>> std::ops::Index<S> for Values {
    type Output = f32;

    fn index(&self, signal: S) -> &f32 {
        &self.0[signal.into().number()]
    }
}

impl<S: Into<Signal>> std::ops::IndexMut<S> for Values {
    fn index_mut(&mut self, signal: S) -> &mut f32 {
        &mut self.0[signal.into().number()]
    }
}

impl From<BTreeMap<String, f32>> for Values {
    fn from(named: BTreeMap<String, f32>) -> Self {
        let mut values = Self::default();
        Signal::all()
            .for_each(|signal| values[signal] = named.get(&signal.name()).copied().unwrap_or(0.0));
        values
    }
}

impl Values {
    pub(super) fn dot(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(ours, theirs)| ours * theirs).sum()
    }

    pub(super) fn named(&self) -> BTreeMap<String, f32> {
        Signal::all()
            .filter(|&signal| self[signal] != 0.0)
            .map(|signal| (signal.name(), self[signal]))
            .collect()
    }
}

/// The signals of one file or function, with words for those that need them.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub(super) values: Values,
    pub(super) notes: Vec<(Clue, String)>,
}

impl Evidence {
    /// Keeps the strongest of each kind of clue.
    pub(super) fn raise(&mut self, clue: Clue, value: f32, note: impl FnOnce() -> String) {
        if value > self.values[clue] {
            self.values[clue] = value;
            self.notes.retain(|(other, _)| *other != clue);
            self.notes.push((clue, note()));
        }
    }

    pub(super) fn flag(&mut self, clue: Clue, holds: bool) {
        self.values[clue] = f32::from(holds);
    }

    pub(super) fn note(&self, clue: Clue) -> Option<&str> {
        self.notes.iter().find(|(other, _)| *other == clue).map(|(_, note)| note.as_str())
    }
}

#[derive(Deserialize)]
pub(super) struct Weights {
    /// For the signals known of every file before any is a suspect.
    pub(super) shortlist: Values,
    pub(super) file: Values,
    pub(super) function: Values,
}

impl Weights {
    pub(super) fn fitted() -> Self {
        serde_json::from_str(WEIGHTS).expect("a test reads the same weights")
    }
}

/// Scores as probabilities.
pub(super) fn softmax(scores: &[f32]) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = scores.iter().map(|score| (score - best).exp()).sum();
    scores.iter().map(|score| (score - best).exp() / total).collect()
}

/// Positions from the highest score to the lowest; of equal ones, the earlier first.
pub(super) fn best_first(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|&left, &right| scores[right].total_cmp(&scores[left]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fitted_weight_belongs_to_a_signal() {
        let models: BTreeMap<String, BTreeMap<String, f32>> =
            serde_json::from_str(WEIGHTS).unwrap();
        for name in models.values().flat_map(BTreeMap::keys) {
            assert!(Signal::all().any(|signal| signal.name() == *name), "{name}");
        }
        assert!(Weights::fitted().file[Clue::AgainstTest] < 0.0);
    }
}

//! What a change to some definitions can touch.

mod changes;
mod database;
mod diff;
mod effects;
mod mentions;
mod tree;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::changes::Change;
pub use self::diff::DiffError;
pub use self::effects::Effects;
pub use self::mentions::Mention;
use self::tree::{Tree, is_test};
use crate::graph::{Described, Graph, Link};
use crate::locate::is_test_path;

/// A chain of more callers than this, or users in more files, makes the level at least medium.
const DEEP_CHAIN: u32 = 3;
const MANY_MODULES: usize = 5;

/// How far the tree of callers is followed.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub depth: u32,
    /// Callers outside tests. A level of the tree that has been started is finished.
    pub callers: usize,
}

impl Default for Reach {
    fn default() -> Self {
        Self { depth: 8, callers: 200 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impact {
    pub level: Level,
    /// Why it has this level.
    pub reasons: Vec<String>,
    pub subjects: Vec<Subject>,
    /// Nearest first; each caller once.
    pub callers: Vec<Caller>,
    /// The files of the tests that reach a subject, nearest first.
    pub tests: Vec<String>,
    pub mentions: Vec<Mention>,
    /// Why the answer may lack something. Empty when it is complete.
    pub partial: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    #[serde(flatten)]
    pub symbol: Described,
    #[serde(flatten)]
    pub effects: Effects,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caller {
    pub path: String,
    /// As `Class.method`, or [`TOP_LEVEL`].
    pub name: String,
    /// 1 for a direct caller.
    pub depth: u32,
    /// The line of its call.
    pub line: u32,
    /// The index of what it calls: among the subjects at depth 1, else among the callers. Unset
    /// where it calls something that is removed or in another repository.
    pub calls: Option<usize>,
    /// Whether every call from here to the subject is certain.
    pub certain: bool,
    pub link: Link,
    pub test: bool,
    #[serde(flatten)]
    pub effects: Effects,
}

/// The name of the code that is in no definition.
pub const TOP_LEVEL: &str = "(top level)";

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

pub fn impact(graph: &Graph, change: &Change, reach: Reach) -> Impact {
    let mut tree = Tree::grow(graph, change, reach);
    let subject = |&symbol| Subject {
        symbol: graph.describe(symbol),
        effects: effects::of(graph, symbol, 3),
    };
    let subjects: Vec<_> = change.symbols.iter().map(subject).collect();
    let mut tests: Vec<_> =
        change.files.iter().filter(|path| is_test_path(path)).cloned().collect();
    tests.extend(
        change
            .symbols
            .iter()
            .filter(|&&symbol| is_test(graph, symbol.file, Some(symbol)))
            .map(|symbol| graph.path(symbol.file).to_owned()),
    );
    tests
        .extend(tree.callers.iter().filter(|caller| caller.test).map(|caller| caller.path.clone()));
    let mut seen = FxHashSet::default();
    tests.retain(|path| seen.insert(path.clone()));
    // An unreadable file that is not code can hide a mention, but no caller.
    let is_incomplete = !graph.gaps().is_empty() || change.is_incomplete;
    let mentions = mentions::of(graph, change, &mut tree.partial);
    let partial = [change.notes.clone(), tree.partial, graph.gaps()].concat();
    let mut impact = Impact {
        level: Level::Low,
        reasons: Vec::new(),
        subjects,
        callers: tree.callers,
        tests,
        mentions,
        partial,
    };
    let doubts = [
        is_incomplete.then(|| "not all of the code could be read".to_owned()),
        (tree.unfollowed.len() > MANY_MODULES)
            .then(|| format!("{} more modules use the name", tree.unfollowed.len())),
    ];
    impact.grade(change.breaks_callers, doubts.into_iter().flatten());
    impact
}

impl Impact {
    /// A doubt is no risk, but it keeps the level from being low.
    fn grade(&mut self, breaks_callers: bool, doubts: impl Iterator<Item = String>) {
        let real: Vec<_> = self.callers.iter().filter(|caller| !caller.test).collect();
        let depth = real.iter().map(|caller| caller.depth).max().unwrap_or(0);
        let modules = real.iter().map(|caller| &caller.path).collect::<FxHashSet<_>>().len();
        let subjects = self.subjects.iter().map(|subject| (&subject.symbol.name, &subject.effects));
        let mut steps = subjects.chain(real.iter().map(|caller| (&caller.name, &caller.effects)));
        let writer = steps.find(|(_, effects)| !effects.database.is_empty());

        let risks = [
            (depth > DEEP_CHAIN).then(|| format!("the chain of callers is {depth} deep")),
            writer.map(|(name, _)| format!("`{name}` writes to a database")),
            (modules > MANY_MODULES).then(|| format!("{modules} modules use it")),
            breaks_callers.then(|| "code still calls what the change removes".to_owned()),
        ];
        self.reasons = risks.into_iter().flatten().collect();
        self.level =
            [Level::Low, Level::Medium].get(self.reasons.len()).copied().unwrap_or(Level::High);
        for doubt in doubts {
            self.level = self.level.max(Level::Medium);
            self.reasons.push(doubt);
        }
        if self.reasons.is_empty() {
            self.reasons.push(match real.len() {
                0 => "nothing outside tests was found to call it".to_owned(),
                _ => "no deep chain, database write or wide use was found".to_owned(),
            });
        }
    }
}

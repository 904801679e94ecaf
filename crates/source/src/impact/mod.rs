//! What a change to some definitions can touch.

mod changes;
mod database;
mod diff;
mod effects;
mod mentions;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::changes::Change;
pub use self::diff::DiffError;
pub use self::effects::Effects;
pub use self::mentions::Mention;
use crate::graph::{Described, Edge, FileId, Graph, Link, Symbol};
use crate::locate::is_test_path;
use crate::syntax::Kind;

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
    impact.grade(change.breaks_callers, !graph.gaps().is_empty() || change.is_incomplete);
    impact
}

impl Impact {
    fn grade(&mut self, breaks_callers: bool, is_incomplete: bool) {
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
        if is_incomplete {
            self.level = self.level.max(Level::Medium);
            self.reasons.push("not all of the code could be read".to_owned());
        }
        if self.reasons.is_empty() {
            self.reasons.push(match real.len() {
                0 => "nothing outside tests was found to call it".to_owned(),
                _ => format!("its callers are at most {depth} deep, in {modules} of the modules"),
            });
        }
    }
}

#[derive(Default)]
struct Tree {
    callers: Vec<Caller>,
    partial: Vec<String>,
}

/// A definition whose callers are still to be found.
struct Tip {
    symbol: Symbol,
    index: usize,
    certain: bool,
    /// Whether the way here already rests on a name alone. A second such guess is not made.
    guessed: bool,
}

impl Tree {
    fn grow(graph: &Graph, change: &Change, reach: Reach) -> Self {
        let mut tree = Self::default();
        let mut seen: FxHashSet<_> =
            change.symbols.iter().map(|&symbol| (symbol.file, Some(symbol))).collect();
        let tip = |(index, &symbol)| Tip { symbol, index, certain: true, guessed: false };
        let mut tips: Vec<_> = change.symbols.iter().enumerate().map(tip).collect();
        let mut unlisted = 0;
        for depth in 1..=reach.depth {
            let mut found: Vec<(Use, Option<&Tip>)> = Vec::new();
            for tip in &tips {
                let (plausible, others): (Vec<_>, Vec<_>) = graph
                    .callers(tip.symbol)
                    .into_iter()
                    .partition(|edge| is_plausible(graph, edge, tip));
                unlisted += if depth == 1 { others.len() } else { 0 };
                found.extend(plausible.into_iter().map(|edge| {
                    (
                        Use {
                            caller: edge.caller,
                            file: edge.file,
                            line: edge.line,
                            link: edge.link,
                        },
                        Some(tip),
                    )
                }));
            }
            if depth == 1 {
                found.extend(change.dangling.iter().map(|&dangling| (dangling, None)));
            }
            found.sort_by_key(|(found, tip)| {
                (!(found.link.is_certain() && tip.is_some_and(|tip| tip.certain)), found.link)
            });
            found.retain(|(found, _)| seen.insert((found.file, found.caller)));
            tips = found
                .into_iter()
                .filter_map(|(found, tip)| tree.add(graph, found, tip, depth))
                .collect();
            if tips.is_empty() {
                break;
            }
            if depth == reach.depth
                || tree.callers.iter().filter(|caller| !caller.test).count() >= reach.callers
            {
                tree.partial.push(format!("callers beyond depth {depth} were not looked for"));
                break;
            }
        }
        if unlisted > 0 {
            tree.partial.push(format!("{unlisted} more uses of the same name, on receivers of unknown type, were not followed"));
        }
        tree
    }

    fn add(&mut self, graph: &Graph, found: Use, tip: Option<&Tip>, depth: u32) -> Option<Tip> {
        let test = is_test(graph, found.file, found.caller);
        let certain = found.link.is_certain() && tip.is_some_and(|tip| tip.certain);
        let function = found.caller.filter(|&caller| graph[caller].kind.is_callable());
        let effects = function.filter(|_| !test).map(|function| {
            effects::of(graph, function, u32::from(certain && self.callers.len() < 50))
        });
        self.callers.push(Caller {
            path: graph.path(found.file).to_owned(),
            name: found.caller.map_or(TOP_LEVEL, |caller| &graph[caller].qualified).to_owned(),
            depth,
            line: found.line,
            calls: tip.map(|tip| tip.index),
            certain,
            link: found.link,
            test,
            effects: effects.unwrap_or_default(),
        });
        let is_test_case = |function: Symbol| {
            test && (graph[function].name.to_lowercase().starts_with("test")
                || is_marked_test(graph, function))
        };
        let guessed = found.link == Link::Name || tip.is_some_and(|tip| tip.guessed);
        let symbol = function.filter(|&function| !is_test_case(function))?;
        Some(Tip { symbol, index: self.callers.len() - 1, certain, guessed })
    }
}

/// A place that uses something in the tree.
#[derive(Clone, Copy, Debug)]
struct Use {
    caller: Option<Symbol>,
    file: FileId,
    line: u32,
    link: Link,
}

/// A call by name alone counts if the name is rare, or if the file also names the method's type.
fn is_plausible(graph: &Graph, edge: &Edge, tip: &Tip) -> bool {
    let definition = &graph[tip.symbol];
    let names_owner = || {
        definition.owner.as_ref().is_some_and(|owner| {
            crate::graph::occurrences(graph.text(edge.file), owner).next().is_some()
        })
    };
    edge.link != Link::Name
        || !tip.guessed
            && (graph.is_rare_name(tip.symbol)
                || !graph.is_common_name(&definition.name) && names_owner())
}

fn is_marked_test(graph: &Graph, symbol: Symbol) -> bool {
    let outline = graph.outline(symbol.file);
    ["test", "Test", "Fact", "Theory", "TestMethod"]
        .iter()
        .any(|word| outline.has_modifier(&graph[symbol], word))
}

/// Rust keeps tests in the files of the code that they test.
fn is_test(graph: &Graph, file: FileId, scope: Option<Symbol>) -> bool {
    let mut scopes =
        graph.outline(file).scopes(scope.map(|scope| scope.id)).map(|id| Symbol { file, id });
    is_test_path(graph.path(file))
        || scopes.any(|scope| graph[scope].kind != Kind::Class && is_marked_test(graph, scope))
}

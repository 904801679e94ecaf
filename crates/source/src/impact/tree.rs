//! The tree of callers, grown a level at a time.

use rustc_hash::FxHashSet;

use super::{Caller, Change, Reach, TOP_LEVEL, effects};
use crate::graph::{Edge, FileId, Graph, Link, Symbol, occurrences};
use crate::locate::is_test_path;
use crate::syntax::Kind;

/// For how many of the nearest callers their callees too are checked for database writes.
const CLOSELY_READ: usize = 50;

#[derive(Default)]
pub(super) struct Tree {
    pub callers: Vec<Caller>,
    pub partial: Vec<String>,
    /// The files outside tests that use a subject's name, too vaguely to count as callers.
    pub unfollowed: FxHashSet<FileId>,
}

/// A place that uses something in the tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub caller: Option<Symbol>,
    pub file: FileId,
    pub line: u32,
    pub link: Link,
}

/// A definition whose callers are still to be found.
struct Tip {
    symbol: Symbol,
    index: usize,
    certain: bool,
    /// Whether the way here already rests on a name alone. A second guess needs a rare name.
    guessed: bool,
}

impl Tree {
    pub(super) fn grow(graph: &Graph, change: &Change, reach: Reach) -> Self {
        let (mut tree, mut seen) = (Self::default(), FxHashSet::default());
        let tip = |(index, &symbol)| Tip { symbol, index, certain: true, guessed: false };
        let mut tips: Vec<_> = change.symbols.iter().enumerate().map(tip).collect();
        for depth in 1..=reach.depth {
            let mut found: Vec<_> =
                tips.iter().flat_map(|tip| tree.uses(graph, tip, depth)).collect();
            if depth == 1 {
                found.extend(change.dangling.iter().map(|&dangling| (dangling, None)));
            }
            found.sort_by_key(|&(found, tip)| (!is_certain(found, tip), found.link));
            // One subject may call another; further up, it would only close a circle.
            let is_subject =
                |found: &Use| found.caller.is_some_and(|caller| change.symbols.contains(&caller));
            found.retain(|(found, _)| {
                (depth == 1 || !is_subject(found)) && seen.insert((found.file, found.caller))
            });
            tips = found
                .into_iter()
                .filter_map(|(found, tip)| {
                    tree.add(graph, found, tip, depth).filter(|_| !is_subject(&found))
                })
                .collect();
            let is_full =
                tree.callers.iter().filter(|caller| !caller.test).count() >= reach.callers;
            if !tips.is_empty() && (depth == reach.depth || is_full) {
                tree.partial.push(format!("callers beyond depth {depth} were not looked for"));
                break;
            }
        }
        if !tree.unfollowed.is_empty() {
            tree.partial.push(format!("uses of the name on receivers of unknown type were not followed in {} of the files", tree.unfollowed.len()));
        }
        tree
    }

    fn uses<'t>(&mut self, graph: &Graph, tip: &'t Tip, depth: u32) -> Vec<(Use, Option<&'t Tip>)> {
        let mut uses = Vec::new();
        for Edge { caller, file, line, link, .. } in graph.callers(tip.symbol) {
            if caller == Some(tip.symbol) {
                continue;
            }
            if link != Link::Name || is_plausible(graph, file, tip, depth) {
                uses.push((Use { caller, file, line, link }, Some(tip)));
            } else if depth == 1 && !is_test(graph, file, caller) {
                self.unfollowed.insert(file);
            }
        }
        uses
    }

    fn add(&mut self, graph: &Graph, found: Use, tip: Option<&Tip>, depth: u32) -> Option<Tip> {
        let (test, certain) = (is_test(graph, found.file, found.caller), is_certain(found, tip));
        let function = found.caller.filter(|&caller| graph[caller].kind.is_callable());
        let calls_down = u32::from(certain && self.callers.len() < CLOSELY_READ);
        let effects =
            function.filter(|_| !test).map(|function| effects::of(graph, function, calls_down));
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

fn is_certain(found: Use, tip: Option<&Tip>) -> bool {
    found.link.is_certain() && tip.is_some_and(|tip| tip.certain)
}

/// A call by name alone counts if the name is rare, or if its file also names the method's type.
/// For a name such as `get` that is too little to build on, except for a subject.
fn is_plausible(graph: &Graph, file: FileId, tip: &Tip, depth: u32) -> bool {
    let definition = &graph[tip.symbol];
    let names_owner = || {
        definition
            .owner
            .as_ref()
            .is_some_and(|owner| occurrences(graph.text(file), owner).next().is_some())
    };
    graph.is_rare_name(tip.symbol)
        || !tip.guessed && (depth == 1 || !graph.is_common_name(&definition.name)) && names_owner()
}

fn is_marked_test(graph: &Graph, symbol: Symbol) -> bool {
    let outline = graph.outline(symbol.file);
    ["test", "Test", "Fact", "Theory", "TestMethod"]
        .iter()
        .any(|word| outline.has_modifier(&graph[symbol], word))
}

/// Rust keeps tests in the files of the code that they test.
pub(super) fn is_test(graph: &Graph, file: FileId, scope: Option<Symbol>) -> bool {
    let mut scopes =
        graph.outline(file).scopes(scope.map(|scope| scope.id)).map(|id| Symbol { file, id });
    is_test_path(graph.path(file))
        || scopes.any(|scope| graph[scope].kind != Kind::Class && is_marked_test(graph, scope))
}

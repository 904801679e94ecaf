//! C, C++ and Objective-C: includes say what is visible, and the linker finds the bodies.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Module;
use crate::graph::names::{Place, Target, prefer};
use crate::graph::search::Wanted;
use crate::graph::{FileId, Graph, Memo, Symbol, paths};
use crate::syntax::{Family, Kind};

/// In a tree of more files, a type or variable that no included header has is not looked for
/// further: its name is in thousands of them.
const SMALL_TREE: usize = 10_000;

/// Which headers files include, directly and through each other.
#[derive(Default)]
pub(in crate::graph) struct Includes {
    direct: Memo<FileId, Rc<[FileId]>>,
    all: Memo<FileId, Rc<[FileId]>>,
}

fn header(graph: &Graph, from: FileId, include: &str) -> Option<FileId> {
    let includer = graph.path(from);
    graph.file(&paths::join(paths::folder(includer), include)).or_else(|| {
        let namesakes = graph.files.with_stem(paths::stem(include)).iter().copied();
        let roots = namesakes
            .filter_map(|file| Some((file, paths::strip_ending(graph.path(file), include)?)));
        let mut ranked: Vec<_> = roots
            .map(|(file, root)| {
                (Reverse(paths::closeness(includer, root)), root.matches('/').count(), file)
            })
            .collect();
        ranked.sort();
        // A header that exists once for each platform is chosen by the build, which is not known.
        let &(closeness, depth, file) = ranked.first()?;
        (depth == 0 || ranked.get(3).is_none_or(|fourth| fourth.0 != closeness)).then_some(file)
    })
}

/// Read from the text, since parsing every header on the way would take far longer.
fn directly_included(graph: &Graph, file: FileId) -> Rc<[FileId]> {
    graph.includes.direct.get(file, || {
        let directives =
            graph.text(file).lines().filter_map(|line| line.trim_start().strip_prefix('#'));
        let includes = directives.filter(|line| {
            ["include", "import"].iter().any(|word| line.trim_start().starts_with(word))
        });
        includes
            .filter_map(|line| header(graph, file, line.split(['"', '<', '>']).nth(1)?))
            .collect()
    })
}

/// A file and every header that it reaches, sorted.
fn visible(graph: &Graph, from: FileId) -> Rc<[FileId]> {
    graph.includes.all.get(from, || {
        let most = graph.files.budget.near.as_ref().map_or(usize::MAX, |(_, most)| *most);
        let (mut files, mut seen, mut next) = (vec![from], FxHashSet::from_iter([from]), 0);
        while next < files.len() && files.len() < most {
            let included = directly_included(graph, files[next]);
            files.extend(included.iter().filter(|&&header| seen.insert(header)));
            next += 1;
        }
        files.sort();
        files.into()
    })
}

pub(super) fn global(graph: &Graph, place: Place, name: &str, wanted: Wanted) -> Option<Target> {
    if matches!(name, "std" | "delete") {
        return None;
    }
    let is_free =
        |symbol: Symbol| graph[symbol].owner.is_none() || graph.owner_of(symbol).is_none();
    let mut found = linked(graph, place.file, name, wanted, is_free);
    let here = graph.namespace_at(place);
    prefer(&mut found, |symbol| here.starts_with(&graph.namespace_of(symbol)));
    match found.first() {
        Some(&first) if graph[first].kind == Kind::Namespace => {
            Some(Target::Module(Module::Namespace(name.to_owned())))
        }
        _ => Target::of(choose(graph, place.file, found)),
    }
}

pub(super) fn member(
    graph: &Graph,
    namespace: &str,
    name: &str,
    from: FileId,
    wanted: Wanted,
) -> Option<Target> {
    let innermost = namespace.rsplit('.').next().unwrap_or(namespace);
    let mut found = linked(graph, from, name, wanted, |symbol| {
        let around = graph.namespace_of(symbol);
        // A namespace that a macro opens cannot be seen.
        let is_inside = around.is_empty() || around.split('.').any(|part| part == innermost);
        graph[symbol].kind != Kind::Namespace
            && graph[symbol].owner.as_deref().map_or(is_inside, |owner| owner == innermost)
    });
    prefer(&mut found, |symbol| {
        graph.namespace_of(symbol).ends_with(innermost) || graph[symbol].owner.is_some()
    });
    Target::of(choose(graph, from, found))
}

/// The top-level definitions of a name that a file can use and that pass a test.
fn linked(
    graph: &Graph,
    from: FileId,
    name: &str,
    wanted: Wanted,
    test: impl Fn(Symbol) -> bool,
) -> Vec<Symbol> {
    let usable = |symbols: Vec<Symbol>| {
        graph.fitting(
            symbols.into_iter().filter(|&symbol| graph.is_top_level(symbol) && test(symbol)),
            wanted,
        )
    };
    let visible = visible(graph, from);
    let is_visible = |file: &FileId| visible.binary_search(file).is_ok();
    let mut found = usable(match wanted {
        // Both ways give the same; this one is quicker once the search has been made.
        _ if graph.files.budget.near.is_none() && graph.has_searched(name) => {
            let mut files = graph.definers(name, Some(Family::C), wanted);
            files.retain(is_visible);
            graph.all_named(&files, name)
        }
        _ => graph.defined_in(&visible, name, wanted),
    });
    let is_declared = !found.is_empty();
    let is_promise = |&symbol: &Symbol| !graph[symbol].has_body && graph[symbol].kind.is_callable();
    let goes_further = match is_declared {
        true => found.iter().any(|symbol| {
            is_promise(symbol) || wanted == Wanted::Anything && !is_defining(graph, *symbol)
        }),
        false => wanted == Wanted::Callee || graph.files.all().len() < SMALL_TREE,
    };
    if goes_further {
        let wanted = if found.iter().any(is_promise) { Wanted::Callee } else { wanted };
        let mut others = usable(graph.defined(name, Family::C, wanted));
        others.retain(|&symbol| {
            let definition = &graph[symbol];
            let is_internal = graph.outline(symbol.file).has_modifier(definition, "static")
                || definition.kind == Kind::Macro
                || !definition.has_body;
            // A header may be included in a way that was not understood.
            !is_visible(&symbol.file)
                && !(is_internal && (is_declared || graph.is_compilation_unit(symbol.file)))
        });
        found.extend(others);
    }
    found
}

fn is_defining(graph: &Graph, symbol: Symbol) -> bool {
    let is_extern = graph.outline(symbol.file).has_modifier(&graph[symbol], "extern");
    graph[symbol].has_body && !(is_extern && graph[symbol].kind == Kind::Variable)
}

fn choose(graph: &Graph, from: FileId, mut found: Vec<Symbol>) -> Vec<Symbol> {
    if found.iter().any(|&symbol| symbol.file == from && is_defining(graph, symbol)) {
        found.retain(|&symbol| symbol.file == from || !graph[symbol].has_body);
    }
    let is_objc = |file| graph.outline(file).language.name == "Objective-C";
    prefer(&mut found, |symbol| is_objc(from) || !is_objc(symbol.file));
    // C++ keeps its prototypes, which hold the default arguments.
    if !graph.outline(from).language.overloads
        || found.iter().all(|&symbol| !graph[symbol].kind.is_callable())
    {
        prefer(&mut found, |symbol| is_defining(graph, symbol));
        found = graph.nearest(from, found);
    }
    found
}

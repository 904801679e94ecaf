//! C, C++ and Objective-C: the linker joins names across files, and includes say which is meant.

use super::Module;
use crate::graph::names::{Place, Target, prefer};
use crate::graph::search::Wanted;
use crate::graph::{FileId, Graph, Symbol, paths};
use crate::syntax::{Family, Kind};

pub(super) fn header(graph: &Graph, from: FileId, include: &str) -> Option<FileId> {
    let includer = graph.path(from);
    graph.file(&paths::join(paths::folder(includer), include)).or_else(|| {
        let namesakes = graph.files.with_stem(paths::stem(include)).iter().copied();
        let fitting =
            namesakes.filter(|&file| paths::strip_ending(graph.path(file), include).is_some());
        fitting.max_by_key(|&file| {
            (
                paths::closeness(includer, graph.path(file)),
                std::cmp::Reverse(graph.path(file).len()),
            )
        })
    })
}

pub(super) fn global(graph: &Graph, place: Place, name: &str, wanted: Wanted) -> Option<Target> {
    if matches!(name, "std" | "delete") {
        return None;
    }
    let mut found = linked(graph, place.file, name, wanted);
    found.retain(|&symbol| graph[symbol].owner.is_none() || graph.owner_of(symbol).is_none());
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
    let mut found = linked(graph, from, name, wanted);
    found.retain(|&symbol| {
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

fn included(graph: &Graph, from: FileId) -> Vec<FileId> {
    let headers = graph.outline(from).imports.iter().filter_map(|import| {
        match graph.module(from, import)? {
            Module::File(file) => Some(file),
            _ => None,
        }
    });
    headers.collect()
}

/// The top-level definitions of a name that a file could link to.
fn linked(graph: &Graph, from: FileId, name: &str, wanted: Wanted) -> Vec<Symbol> {
    let usable = |symbols: Vec<Symbol>| {
        let usable = symbols.into_iter().filter(|&symbol| {
            let is_static = graph.outline(symbol.file).has_modifier(&graph[symbol], "static")
                || graph[symbol].kind == Kind::Macro;
            let is_hidden = (is_static || !graph[symbol].has_body)
                && symbol.file != from
                && graph.is_compilation_unit(symbol.file);
            graph.is_top_level(symbol) && !is_hidden
        });
        graph.fitting(usable, wanted)
    };
    // A header and its source file nearly always have the answer, and are far fewer than all files.
    let mut near = included(graph, from);
    for header in near.clone() {
        let twins = graph.files.with_stem(paths::stem(graph.path(header))).iter().copied();
        let twins = twins.filter(|&file| graph.is_compilation_unit(file));
        near.extend(
            twins.max_by_key(|&file| paths::closeness(graph.path(file), graph.path(header))),
        );
    }
    near.push(from);
    near.sort();
    near.dedup();
    let found = usable(graph.defined_in(&near, name, wanted));
    if found.iter().any(|&symbol| is_defining(graph, symbol)) {
        return found;
    }
    usable(graph.defined(name, Family::C, wanted))
}

fn is_defining(graph: &Graph, symbol: Symbol) -> bool {
    let is_extern = graph.outline(symbol.file).has_modifier(&graph[symbol], "extern");
    graph[symbol].has_body && !(is_extern && graph[symbol].kind == Kind::Variable)
}

fn choose(graph: &Graph, from: FileId, mut found: Vec<Symbol>) -> Vec<Symbol> {
    let headers = included(graph, from);
    let is_objc = |file| graph.outline(file).language.name == "Objective-C";
    if found.iter().any(|&symbol| symbol.file == from && is_defining(graph, symbol)) {
        found.retain(|&symbol| symbol.file == from || !graph[symbol].has_body);
    }
    prefer(&mut found, |symbol| {
        graph[symbol].kind != Kind::Macro || headers.contains(&symbol.file) || symbol.file == from
    });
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

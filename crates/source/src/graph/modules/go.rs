use super::Module;
use crate::graph::names::Target;
use crate::graph::search::Wanted;
use crate::graph::{FileId, Graph, paths};

pub(super) fn module(graph: &Graph, from: FileId, import: &str) -> Option<Module> {
    let manifests: Vec<_> = graph
        .files
        .with_stem("go")
        .iter()
        .filter(|&&file| paths::name(graph.path(file)) == "go.mod")
        .collect();
    let declared = manifests.iter().filter_map(|&&manifest| {
        let name = graph.text(manifest).lines().find_map(|line| line.strip_prefix("module "))?;
        let rest = import.strip_prefix(name.split_whitespace().next()?.trim_matches('"'))?;
        (rest.is_empty() || rest.starts_with('/'))
            .then(|| (rest.len(), paths::join(paths::folder(graph.path(manifest)), rest)))
    });
    // A vendored package, or one from before modules, lies under its import path or an end of it.
    let by_path = || {
        let folders = graph.files.folders_named(paths::name(import)).iter().filter(|folder| {
            paths::strip_ending(folder, import)
                .is_some_and(|rest| rest.ends_with("vendor") || rest.ends_with("src"))
                || manifests.is_empty()
                    && import.contains('.')
                    && paths::strip_ending(import, folder).is_some()
        });
        folders
            .max_by_key(|folder| (folder.len(), paths::closeness(folder, graph.path(from))))
            .map(|folder| folder.to_string())
    };
    declared.min().map(|(_, folder)| folder).or_else(by_path).map(Module::Folder)
}

pub(super) fn member(
    graph: &Graph,
    folder: &str,
    name: &str,
    from: FileId,
    wanted: Wanted,
) -> Option<Target> {
    let is_own = folder == paths::folder(graph.path(from));
    let mut files = graph.files.in_folder(folder);
    files.retain(|&file| {
        let path = graph.path(file);
        path.ends_with(".go")
            && (!path.ends_with("_test.go") || is_own && graph.path(from).ends_with("_test.go"))
    });
    // Within `type ( … )` a name has no keyword before it.
    let mut found = graph.defined_in(&files, name, Wanted::Anything);
    found.retain(|&symbol| graph.is_top_level(symbol) && graph[symbol].owner.is_none());
    Target::of(graph.fitting(found, wanted))
}

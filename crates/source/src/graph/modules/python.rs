use super::Module;
use crate::graph::{FileId, Graph, paths};

pub(super) fn module(graph: &Graph, from: FileId, dotted: &str) -> Option<Module> {
    let folder = paths::folder(graph.path(from));
    let name = dotted.trim_start_matches('.');
    let relative = name.replace('.', "/");
    match dotted.len() - name.len() {
        0 => roots(graph, from, name.split('.').next()?)
            .into_iter()
            .find_map(|root| at(graph, &paths::join(root, &relative))),
        dots => at(graph, &paths::join(paths::ancestors(folder).nth(dots - 1)?, &relative)),
    }
}

pub(super) fn child(graph: &Graph, package: &Module, name: &str) -> Option<Module> {
    let folder = match package {
        Module::File(file) if paths::stem(graph.path(*file)) == "__init__" => {
            paths::folder(graph.path(*file))
        }
        Module::Folder(folder) => folder,
        _ => return None,
    };
    at(graph, &paths::join(folder, name))
}

fn at(graph: &Graph, path: &str) -> Option<Module> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
    let file = endings
        .iter()
        .find_map(|ending| graph.file(format!("{path}{ending}").trim_start_matches('/')));
    let is_folder = || graph.files.folders_named(paths::name(path)).contains(&path);
    file.map(Module::File).or_else(|| is_folder().then(|| Module::Folder(path.to_owned())))
}

/// The folders that could be on the import path and hold `top`, nearest first.
fn roots<'s>(graph: &Graph<'s>, from: FileId, top: &str) -> Vec<&'s str> {
    let importer = graph.path(from);
    let is_package = |folder: &str| graph.file(&paths::join(folder, "__init__.py")).is_some();
    let is_usual = |root: &str| {
        matches!(paths::name(root), "src" | "lib")
            || paths::ancestors(paths::folder(importer)).any(|above| above == root)
    };
    let files = graph.files.with_stem(top).iter().map(|&file| paths::folder(graph.path(file)));
    let mut roots: Vec<_> = files.filter(|root| is_usual(root)).collect();
    let folders = graph.files.folders_named(top).iter();
    roots.extend(
        folders
            .filter(|folder| is_package(folder) || is_usual(paths::folder(folder)))
            .map(|folder| paths::folder(folder)),
    );
    // Test runners put a package of tests on the path too.
    roots.retain(|root| {
        !is_package(root)
            || root.is_empty()
            || matches!(paths::name(root), "tests" | "test" | "src")
    });
    roots.sort_by_key(|root| {
        (!is_usual(root), std::cmp::Reverse(paths::closeness(importer, root)), root.len())
    });
    roots
}

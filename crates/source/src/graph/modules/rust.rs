use super::Module;
use crate::graph::names::{Place, Target};
use crate::graph::search::Wanted;
use crate::graph::values::Value;
use crate::graph::{FileId, Graph, Symbol, paths};
use crate::syntax::Kind;

const ROOTS: [&str; 2] = ["lib.rs", "main.rs"];

pub(super) fn module(graph: &Graph, place: Place, path: &str) -> Option<Module> {
    let mut parts = path.split("::").filter(|part| !part.is_empty());
    let first = parts.next()?;
    // In `use name::name`, the first is the crate or module, not the import itself.
    let start = match root(graph, place, first) {
        Some(target) => target,
        None => graph.lookup(place, first, Wanted::Type),
    };
    let value = parts.fold(graph.value_of_target(&start), |value, name| {
        let child = match &value {
            Value::Module(Module::File(file)) => child(graph, *file, name).map(Target::Module),
            _ => None,
        };
        graph.value_of_target(
            &child.unwrap_or_else(|| graph.member_of(&value, name, place.file, Wanted::Type)),
        )
    });
    match value {
        Value::Module(module) => Some(module),
        Value::Type(class) => Some(Module::Type(class)),
        _ => None,
    }
}

/// What a path can start with besides the names in scope.
pub(super) fn root(graph: &Graph, place: Place, name: &str) -> Option<Target> {
    let module = match name {
        "crate" => Some(Module::File(crate_root(graph, place.file))),
        "self" => Some(around(graph, place)),
        "super" => parent(graph, &around(graph, place)),
        _ if name.starts_with(char::is_uppercase) => None,
        _ => child(graph, place.file, name).or_else(|| library(graph, name).map(Module::File)),
    };
    module.map(Target::Module)
}

fn around(graph: &Graph, place: Place) -> Module {
    let outline = graph.outline(place.file);
    let block = outline.scopes(place.scope).find(|&id| outline[id].kind == Kind::Namespace);
    block.map_or(Module::File(place.file), |id| Module::Block(Symbol { file: place.file, id }))
}

/// The folder that holds the files of a module's children.
fn folder_of<'s>(graph: &Graph<'s>, file: FileId) -> &'s str {
    let path = graph.path(file);
    let is_root = ROOTS.contains(&paths::name(path)) || is_target(graph, path);
    if is_root || paths::name(path) == "mod.rs" {
        paths::folder(path)
    } else {
        path.trim_end_matches(".rs")
    }
}

/// Whether a file is a crate of its own: a test, an example, a benchmark or a binary.
fn is_target(graph: &Graph, path: &str) -> bool {
    let folder = paths::folder(path);
    let beside_manifest = || graph.file(&paths::join(folder, "../Cargo.toml")).is_some();
    folder.ends_with("src/bin")
        || matches!(paths::name(folder), "tests" | "examples" | "benches") && beside_manifest()
}

fn file_for(graph: &Graph, folder: &str) -> Option<FileId> {
    let inside = ["mod.rs", "lib.rs", "main.rs"].map(|name| paths::join(folder, name));
    std::iter::once(format!("{folder}.rs")).chain(inside).find_map(|path| graph.file(&path))
}

pub(super) fn child(graph: &Graph, file: FileId, name: &str) -> Option<Module> {
    file_for(graph, &paths::join(folder_of(graph, file), name))
        .filter(|&found| found != file)
        .map(Module::File)
}

pub(super) fn parent(graph: &Graph, module: &Module) -> Option<Module> {
    match *module {
        Module::Block(block) => Some(around(graph, graph.place_around(block))),
        Module::File(file) => {
            file_for(graph, paths::folder(folder_of(graph, file))).map(Module::File)
        }
        _ => None,
    }
}

fn crate_root(graph: &Graph, file: FileId) -> FileId {
    let path = graph.path(file);
    if ROOTS.contains(&paths::name(path)) {
        return file;
    }
    let mut folders = paths::ancestors(paths::folder(path));
    folders
        .find_map(|folder| ROOTS.iter().find_map(|root| graph.file(&paths::join(folder, root))))
        .unwrap_or(file)
}

/// The root of a crate of this repository.
fn library(graph: &Graph, name: &str) -> Option<FileId> {
    let manifests =
        graph.files.with_stem("Cargo").iter().filter(|&&file| graph.path(file).ends_with(".toml"));
    let mut naming = manifests.filter(|&&manifest| {
        let names = graph
            .text(manifest)
            .lines()
            .filter_map(|line| line.strip_prefix("name")?.split('"').nth(1));
        names.take(2).any(|found| found.len() == name.len() && found.replace('-', "_") == name)
    });
    naming.find_map(|&manifest| {
        graph.file(&paths::join(paths::folder(graph.path(manifest)), "src/lib.rs"))
    })
}

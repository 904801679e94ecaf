use super::Module;
use crate::graph::names::Target;
use crate::graph::search::Wanted;
use crate::graph::values::Value;
use crate::graph::{FileId, Graph, Site, paths};
use crate::syntax::{ExpressionId, Shape};

const ENDINGS: &[&str] =
    &[".ts", ".tsx", ".ets", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts"];
const MANIFESTS: [&str; 2] = ["package.json", "oh-package.json5"];

pub(super) fn module(graph: &Graph, from: FileId, specifier: &str) -> Option<Module> {
    let folder = paths::folder(graph.path(from));
    let file = match specifier {
        "" => Some(from),
        _ if specifier.ends_with(".so")
            || specifier.ends_with(".node")
            || specifier.contains("build/Release/") =>
        {
            return Some(Module::Native(specifier.to_owned()));
        }
        _ if specifier.starts_with('.') => at(graph, &paths::join(folder, specifier)),
        _ => configured(graph, folder, specifier).or_else(|| package(graph, specifier)).or_else(
            || {
                // Bundlers commonly map `@/` and `~/` to `src`.
                let rest = specifier.strip_prefix("@/").or(specifier.strip_prefix("~/"))?;
                paths::ancestors(folder)
                    .find_map(|root| at(graph, &paths::join(root, &format!("src/{rest}"))))
            },
        ),
    };
    file.map(Module::File)
}

/// The members of what a module exports as a whole, as `module.exports = Cart` does.
pub(super) fn through_default(
    graph: &Graph,
    file: FileId,
    name: &str,
    wanted: Wanted,
) -> Option<Target> {
    let outline = graph.outline(file);
    let is_whole_export = |id: ExpressionId| {
        let before =
            graph.text(file).get(..outline[id].span.start as usize).unwrap_or_default().trim_end();
        before.ends_with("export default")
            || before.trim_end_matches(['=', ' ']).ends_with("module.exports")
    };
    let mut literals =
        outline.expression_ids().filter(|&id| matches!(outline[id].shape, Shape::List(_)));
    if let Some(id) = literals.rfind(|&id| is_whole_export(id)) {
        return graph.literal_member(Site { file, id }, name);
    }
    let exported = graph.top_level(file, "default").filter(|_| name != "default")?;
    match graph.value_of_target(&exported) {
        Value::Module(Module::File(same)) if same == file => None,
        value => graph.nested(|| Some(graph.member_of(&value, name, file, wanted))),
    }
}

fn at(graph: &Graph, path: &str) -> Option<FileId> {
    file_at(graph, path).or_else(|| entry(graph, path))
}

/// TypeScript imports `x.ts` as `x.js`.
fn file_at(graph: &Graph, path: &str) -> Option<FileId> {
    let bare = [".js", ".mjs", ".cjs", ".jsx"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path);
    graph
        .file(path)
        .or_else(|| ENDINGS.iter().find_map(|ending| graph.file(&format!("{bare}{ending}"))))
}

/// The file that stands for a folder: the sources, rather than what `main` says is built from them.
fn entry(graph: &Graph, folder: &str) -> Option<FileId> {
    let inside = |relative: &str| file_at(graph, &paths::join(folder, relative));
    let Some(manifest) = manifest(graph, folder) else { return inside("index") };
    let main = string_after(manifest, "main");
    inside("src/index")
        .or_else(|| inside(main?))
        .or_else(|| ["index", "Index", "lib/index"].into_iter().find_map(inside))
}

fn manifest<'g>(graph: &'g Graph, folder: &str) -> Option<&'g str> {
    MANIFESTS
        .iter()
        .find_map(|name| graph.file(&paths::join(folder, name)))
        .map(|file| graph.text(file))
}

/// The first string after a key. These files have comments and loose syntax, so are not parsed.
fn string_after<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(&format!("\"{key}\""))?;
    rest.trim_start().strip_prefix(':')?.split('"').nth(1)
}

/// Follows `paths` and `baseUrl` in the `tsconfig.json` files above the importer.
fn configured(graph: &Graph, folder: &str, specifier: &str) -> Option<FileId> {
    let names = ["tsconfig.json", "tsconfig.base.json", "jsconfig.json"];
    let files = paths::ancestors(folder)
        .flat_map(|root| names.map(|name| graph.file(&paths::join(root, name))));
    files.flatten().find_map(|file| {
        let (text, root) = (graph.text(file), paths::folder(graph.path(file)));
        let base_url = string_after(text, "baseUrl");
        let base = paths::join(root, base_url.unwrap_or_default());
        let patterns = specifier
            .match_indices('/')
            .map(|(at, _)| (format!("{}/*", &specifier[..at]), &specifier[at + 1..]));
        let mapped = std::iter::once((specifier.to_owned(), "")).chain(patterns);
        let mapped =
            mapped.filter_map(|(key, rest)| Some(string_after(text, &key)?.replace('*', rest)));
        mapped
            .chain(base_url.map(|_| specifier.to_owned()))
            .find_map(|relative| at(graph, &paths::join(&base, &relative)))
    })
}

/// A package of this repository, by the name in its manifest.
fn package(graph: &Graph, specifier: &str) -> Option<FileId> {
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let length =
        specifier.match_indices('/').nth(name_parts - 1).map_or(specifier.len(), |(at, _)| at);
    let (name, rest) = specifier.split_at(length);
    let manifests =
        graph.files.with_stem("package").iter().chain(graph.files.with_stem("oh-package"));
    let folders = manifests.map(|&file| paths::folder(graph.path(file)));
    let mut likely =
        folders.filter(|folder| !folder.contains("fixtures") && !folder.contains("node_modules"));
    let folder = likely.find(|folder| {
        manifest(graph, folder).and_then(|text| string_after(text, "name")) == Some(name)
    })?;
    at(graph, &paths::join(folder, rest))
        .or_else(|| at(graph, &paths::join(folder, &format!("src{rest}"))))
}

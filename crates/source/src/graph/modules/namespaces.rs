//! Java, Kotlin, C#, PHP, Swift and Ruby, where a name says nothing sure about its file.

use super::Module;
use crate::graph::names::{Place, Target};
use crate::graph::search::Wanted;
use crate::graph::values::Value;
use crate::graph::{FileId, Graph, Symbol, paths};
use crate::syntax::{Family, Imported, Language};

/// Classes of Ruby's own whose names projects often reuse inside a module.
const RUBY_CORE: &[&str] = &[
    "File", "Dir", "Time", "Date", "String", "Array", "Hash", "Set", "Logger", "Process", "Thread",
    "JSON", "URI", "IO", "Random",
];

/// `a.b` is a namespace unless it is the type `b`, as in a static import.
pub(super) fn module(graph: &Graph, from: FileId, path: &str) -> Option<Module> {
    let namespace = Module::Namespace(path.to_owned());
    let (outer, last) = path.rsplit_once('.').unwrap_or(("", path));
    let line_is_static = |line| graph.outline(from).line(line).contains("static ");
    let may_be_type = match graph.family(from) {
        Family::Jvm => last.starts_with(char::is_uppercase),
        Family::CSharp => graph
            .outline(from)
            .imports
            .iter()
            .any(|import| import.module == path && line_is_static(import.line)),
        _ => false,
    };
    if !may_be_type {
        return Some(namespace);
    }
    let outer = if graph.family(from) == Family::Jvm {
        module(graph, from, outer)?
    } else {
        Module::Namespace(outer.to_owned())
    };
    match graph.value_of_target(&graph.member_of(&Value::Module(outer), last, from, Wanted::Type)) {
        Value::Type(class) => Some(Module::Type(class)),
        _ => None,
    }
}

/// The namespace that a prefix such as `Items\` or `\Shop\Items\` means in a PHP file.
pub(super) fn php_namespace(graph: &Graph, file: FileId, prefix: &str) -> String {
    let (outline, dotted) = (graph.outline(file), prefix.trim_matches('\\').replace('\\', "."));
    let first = dotted.split('.').next().unwrap_or_default();
    let base = match outline.imports.iter().find(|import| import.alias == first) {
        _ if prefix.starts_with('\\') => return dotted,
        Some(import) => import.module.as_str(),
        None => outline.package.as_deref().unwrap_or_default(),
    };
    format!("{base}.{dotted}").trim_start_matches('.').to_owned()
}

/// What a name means through the file's own namespace and those that it opens.
pub(super) fn visible(graph: &Graph, place: Place, name: &str, wanted: Wanted) -> Option<Target> {
    let (outline, own) = (graph.outline(place.file), graph.namespace_at(place));
    if name.contains('\\') {
        return Some(Target::Module(Module::Namespace(php_namespace(graph, place.file, name))));
    }
    let mut namespaces = vec![own.clone()];
    match outline.language.family {
        Family::CSharp => namespaces.extend(
            own.rmatch_indices('.').map(|(at, _)| own[..at].to_owned()).chain([String::new()]),
        ),
        Family::Php => namespaces.push(String::new()),
        _ => {}
    }
    for import in outline.imports.iter().filter(|import| import.what == Imported::Everything) {
        match graph.module(place.file, import) {
            Some(Module::Namespace(opened)) => namespaces.push(opened),
            Some(Module::Type(class)) if !graph.members(class, name).is_empty() => {
                return Target::of(graph.members(class, name));
            }
            _ => {}
        }
    }
    let has_only_types = matches!(outline.language.name, "Java" | "C#");
    let wanted = if has_only_types
        || name.starts_with(char::is_uppercase)
            && wanted == Wanted::Anything
            && outline.language.family == Family::Php
    {
        Wanted::Type
    } else {
        wanted
    };
    member(graph, &namespaces, name, place.file, wanted).or_else(|| match outline.language.family {
        // `global using` opens namespaces from other files.
        Family::CSharp => Target::of(
            graph.nearest(place.file, candidates(graph, name, place.file, wanted, |_| true)),
        )
        .or_else(|| {
            own.split('.')
                .next()
                .filter(|root| *root == name)
                .map(|root| Target::Module(Module::Namespace(root.into())))
        }),
        // A constant may come through a module that is included somewhere else.
        Family::Ruby if name.starts_with(char::is_uppercase) => {
            let mut found = graph.defined(name, Family::Ruby, Wanted::Type);
            found.dedup_by_key(|symbol| graph[*symbol].qualified.clone());
            Target::of(found)
                .filter(|target| target.symbols().len() == 1 && !RUBY_CORE.contains(&name))
        }
        Family::Jvm
            if matches!(name, "com" | "org" | "io" | "net")
                || own.split('.').next() == Some(name) =>
        {
            Some(Target::Module(Module::Namespace(name.to_owned())))
        }
        _ => None,
    })
}

/// The definitions of a name in the first of some namespaces that has any.
pub(super) fn member(
    graph: &Graph,
    namespaces: &[String],
    name: &str,
    from: FileId,
    wanted: Wanted,
) -> Option<Target> {
    let rank =
        |symbol| namespaces.iter().position(|namespace| *namespace == graph.namespace_of(symbol));
    let mut found = match graph.family(from) {
        Family::Jvm => in_packages(graph, namespaces, name, from, wanted),
        _ => candidates(graph, name, from, wanted, |symbol| rank(symbol).is_some()),
    };
    let first = found.iter().filter_map(|&symbol| rank(symbol)).min()?;
    found.retain(|&symbol| rank(symbol) == Some(first));
    let is_overloaded = found.iter().any(|&symbol| graph[symbol].kind.is_callable());
    Target::of(if is_overloaded { found } else { graph.nearest(from, found) })
}

fn free(graph: &Graph, mut symbols: Vec<Symbol>, wanted: Wanted) -> Vec<Symbol> {
    // Kotlin's extension functions have an owner, and are still imported by name.
    symbols.retain(|&symbol| {
        graph.is_top_level(symbol)
            && (graph[symbol].owner.is_none() || graph.family(symbol.file) == Family::Jvm)
    });
    graph.fitting(symbols, wanted)
}

/// Top-level definitions that pass a test, from the files named after them if those have any.
fn candidates(
    graph: &Graph,
    name: &str,
    from: FileId,
    wanted: Wanted,
    test: impl Fn(Symbol) -> bool,
) -> Vec<Symbol> {
    let family = graph.family(from);
    let stem = if family == Family::Ruby { snake_case(name) } else { name.to_owned() };
    let mut named = graph.files.with_stem(&stem).to_vec();
    named.retain(|&file| {
        Language::of_path(graph.path(file)).is_some_and(|language| language.family == family)
    });
    let passing = |symbols| {
        free(graph, symbols, wanted).into_iter().filter(|&symbol| test(symbol)).collect::<Vec<_>>()
    };
    let found = passing(graph.defined_in(&named, name, wanted));
    if found.is_empty() { passing(graph.defined(name, family, wanted)) } else { found }
}

/// On the JVM a package's files are in a folder of its name. Kotlin may leave out the root package.
fn in_packages(
    graph: &Graph,
    packages: &[String],
    name: &str,
    from: FileId,
    wanted: Wanted,
) -> Vec<Symbol> {
    let mut folders = vec![paths::folder(graph.path(from))];
    for package in packages {
        folders.extend(graph.files.folders_named(package.rsplit('.').next().unwrap_or_default()));
    }
    folders.extend(graph.files.folders_named("kotlin"));
    folders.sort();
    folders.dedup();
    let (named, others): (Vec<_>, Vec<_>) = folders
        .iter()
        .flat_map(|folder| graph.files.in_folder(folder))
        .partition(|&file| paths::stem(graph.path(file)) == name);
    let in_package = |files: &[FileId]| {
        let mut found = free(graph, graph.defined_in(files, name, wanted), wanted);
        found.retain(|&symbol| packages.contains(&graph.namespace_of(symbol)));
        found
    };
    let found = in_package(&named);
    if found.is_empty() { in_package(&others) } else { found }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        if letter.is_uppercase() && name[..at].ends_with(char::is_lowercase) {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

//! JNI: functions named `Java_…`, tables for `RegisterNatives`, and calls back by `GetMethodID`.

use std::fmt::Write;

use super::Registration;
use crate::graph::names::prefer;
use crate::graph::search::Wanted;
use crate::graph::{Edge, FileId, Graph, Link, Site, Symbol};
use crate::syntax::{Call, Family};

fn is_native(graph: &Graph, method: Symbol) -> bool {
    ["native", "external"]
        .iter()
        .any(|word| graph.outline(method.file).has_modifier(&graph[method], word))
}

/// The class as the JVM names it: `com/shop/Cart$Line`, or `com/shop/CartKt` for a Kotlin file.
fn binary_class(graph: &Graph, method: Symbol) -> String {
    let class = match graph[method].qualified.rsplit_once('.') {
        Some((classes, _)) => classes.replace('.', "$"),
        None => format!("{}Kt", crate::graph::paths::stem(graph.path(method.file))),
    };
    format!("{}/{class}", graph.namespace_of(method).replace('.', "/"))
        .trim_start_matches('/')
        .to_owned()
}

fn mangle(name: &str) -> String {
    let mut mangled = String::new();
    for unit in name.encode_utf16() {
        match char::from_u32(unit.into()) {
            Some('/') => mangled.push('_'),
            Some('_') => mangled.push_str("_1"),
            Some(plain) if plain.is_ascii_alphanumeric() => mangled.push(plain),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
    }
    mangled
}

/// Whether a C function has the name that the JVM looks up for a method.
fn is_named_for(graph: &Graph, function: Symbol, method: Symbol) -> bool {
    let (class, name) = (binary_class(graph, method), mangle(&graph[method].name));
    let is_named = |class: &str| {
        let rest = graph[function].name.strip_prefix(&format!("Java_{}_{name}", mangle(class)));
        // An overload's name goes on with its signature.
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
    };
    is_named(&class) || is_named(&format!("{class}$Companion"))
}

fn is_registered_for(graph: &Graph, registration: &Registration, method: Symbol) -> bool {
    registration.signature.is_some_and(|signature| signature.starts_with('('))
        && registration.name == graph[method].name
}

/// Whether a file names a method's class, as one that calls `FindClass` does.
fn names_class(graph: &Graph, file: FileId, method: Symbol) -> bool {
    graph.text(file).contains(&format!("{}\"", binary_class(graph, method)))
}

/// The native function takes the environment and the object first.
fn has_arity(graph: &Graph, function: Symbol, method: Symbol) -> bool {
    graph[function].parameters.len() == graph[method].parameters.len() + 2
}

/// The C functions behind a `native` method.
pub(super) fn implementations(graph: &Graph, method: Symbol) -> Vec<Edge> {
    if !is_native(graph, method) {
        return Vec::new();
    }
    let prefix = format!("Java_{}_", mangle(&binary_class(graph, method)));
    let files = graph
        .files
        .filter(&graph.holders("JNIEnv", Some(Family::C)), |text| text.contains(&prefix));
    let all = files
        .into_iter()
        .flat_map(|file| graph.outline(file).definition_ids().map(move |id| Symbol { file, id }));
    let mut found: Vec<_> = all
        .filter(|&function| graph[function].has_body && is_named_for(graph, function, method))
        .collect();
    let mut is_sure = true;
    if found.is_empty() {
        let mut registrations = graph.registrations_named(&graph[method].name);
        registrations.retain(|registration| is_registered_for(graph, registration, method));
        // A table does not say whose it is, but its file usually names the class.
        let mut rivals = graph.defined(&graph[method].name, Family::Jvm, Wanted::Callee);
        rivals.retain(|&rival| {
            is_native(graph, rival) && graph[rival].qualified != graph[method].qualified
        });
        let names = |registration: &Registration, method| {
            names_class(graph, registration.site.file, method)
        };
        registrations.retain(|found| {
            names(found, method) || !rivals.iter().any(|&rival| names(found, rival))
        });
        is_sure = rivals.is_empty() || registrations.iter().all(|found| names(found, method));
        found.extend(registrations.iter().map(|registration| registration.function));
    }
    prefer(&mut found, |function| has_arity(graph, function, method));
    let link = if is_sure && found.len() == 1 { Link::Bridge } else { Link::Ambiguous };
    let (caller, file, line) = (Some(method), method.file, graph[method].line);
    found.into_iter().map(|callee| Edge { caller, callee, file, line, site: None, link }).collect()
}

/// The `native` methods in front of a C function.
pub(super) fn declarations(graph: &Graph, function: Symbol) -> Vec<Edge> {
    let mut names: Vec<_> =
        graph.registrations_of(function).iter().map(|found| found.name.to_owned()).collect();
    if let Some(mangled) = graph[function].name.strip_prefix("Java_") {
        let path = mangled.split("__").next().unwrap_or(mangled).replace("_1", "\0");
        names.extend(path.rsplit('_').next().map(|name| name.replace('\0', "_")));
    }
    let methods = names.iter().flat_map(|name| graph.defined(name, Family::Jvm, Wanted::Callee));
    let mut edges: Vec<_> = methods.flat_map(|method| implementations(graph, method)).collect();
    edges.retain(|edge| edge.callee == function);
    edges
}

/// The method name in `GetMethodID(class, "name", "signature")`.
fn looked_up<'g>(graph: &'g Graph, file: FileId, call: &Call) -> Option<&'g str> {
    let mut strings =
        call.arguments.iter().filter_map(|argument| graph.outline(file).string(argument.value));
    strings.next().filter(|_| call.name.contains("MethodID"))
}

fn upcall(graph: &Graph, file: FileId, call: &Call, method: Symbol) -> Edge {
    let caller = graph.scope_of(Site { file, id: call.expression });
    let link = if names_class(graph, file, method) { Link::Bridge } else { Link::Ambiguous };
    Edge { caller, callee: method, file, line: call.line, site: None, link }
}

pub(super) fn upcalls_to(graph: &Graph, method: Symbol) -> Vec<Edge> {
    let name = graph[method].name.as_str();
    let calls = graph
        .quoting(name)
        .into_iter()
        .flat_map(|file| graph.outline(file).calls.iter().map(move |call| (file, call)));
    let lookups = calls.filter(|(file, call)| looked_up(graph, *file, call) == Some(name));
    lookups.map(|(file, call)| upcall(graph, file, call, method)).collect()
}

pub(super) fn upcalls_from(graph: &Graph, function: Symbol) -> Vec<Edge> {
    let mut edges = Vec::new();
    for call in
        graph.outline(function.file).calls.iter().filter(|call| call.caller == Some(function.id))
    {
        let Some(name) = looked_up(graph, function.file, call) else { continue };
        let mut methods = graph.defined(name, Family::Jvm, Wanted::Callee);
        prefer(&mut methods, |method| names_class(graph, function.file, method));
        edges.extend(methods.into_iter().map(|method| upcall(graph, function.file, call, method)));
    }
    edges
}

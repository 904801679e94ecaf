//! What one function reads and writes besides its own variables.

use serde::{Deserialize, Serialize};

use super::database;
use crate::graph::{Graph, Site, Symbol};
use crate::syntax::{Access, ExpressionId, Kind, Outline, Shape};

/// Fields and globals, as the code writes them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The statements and calls that write to a database, its own or its callees'.
    pub database: Vec<String>,
}

/// Methods that change the collection that they are called on.
const MUTATORS: &[&str] = &[
    "add",
    "addall",
    "append",
    "clear",
    "delete",
    "emplace_back",
    "erase",
    "extend",
    "insert",
    "pop",
    "push",
    "push_back",
    "put",
    "remove",
    "set",
    "setdefault",
    "shift",
    "splice",
    "update",
];

/// Database writes are also looked for in what the function calls, `depth` calls down.
pub(super) fn of(graph: &Graph, function: Symbol, depth: u32) -> Effects {
    let outline = graph.outline(function.file);
    let mut effects =
        Effects { database: database::writes(graph, function, depth), ..Effects::default() };
    // The `this` of a type that is defined inside it is another object.
    let sites: Vec<_> = graph
        .sites_in(function)
        .filter(|&site| {
            graph
                .scope_of(site)
                .is_some_and(|scope| scope == function || graph[scope].owner.is_none())
        })
        .collect();
    let is_inside =
        |id: ExpressionId| sites.binary_search(&Site { file: function.file, id }).is_ok();
    let targets =
        outline.assignments.iter().filter(|found| !found.declares).map(|found| found.target);
    let mutating =
        outline.calls.iter().filter(|call| MUTATORS.contains(&call.name.to_lowercase().as_str()));
    let changed = targets
        .chain(mutating.filter_map(|call| outline.receiver(call)))
        .filter(|&id| is_inside(id));
    let written: Vec<_> = changed.map(|id| container(outline, id)).collect();
    // `a.b.c` is one read, not also a read of `a.b`.
    let continued: Vec<_> = sites
        .iter()
        .filter_map(|&site| match graph[site].shape {
            Shape::Member { object, .. } if graph.calling(site).is_none() => Some(object),
            _ => None,
        })
        .collect();
    for &site in
        sites.iter().filter(|&&site| graph.calling(site).is_none() && is_state(graph, site))
    {
        let list = match written.contains(&site.id) {
            true => &mut effects.writes,
            false if continued.contains(&site.id) => continue,
            false => &mut effects.reads,
        };
        let code: String = outline.code(site.id).split_whitespace().collect();
        if !list.contains(&code) {
            list.push(code);
        }
    }
    effects
}

/// What changes when `a.b[i]` or `*a.b` is assigned.
fn container(outline: &Outline, mut target: ExpressionId) -> ExpressionId {
    while let Shape::Element(inner) | Shape::Unwrap(inner) = outline[target].shape {
        target = inner;
    }
    target
}

/// Whether an expression is a field or a global, going by its own file alone.
fn is_state(graph: &Graph, site: Site) -> bool {
    let outline = graph.outline(site.file);
    let mut root = site.id;
    while let Shape::Member { object, access: Access::Plain | Access::NullSafe, .. } =
        outline[root].shape
    {
        root = object;
    }
    let name = outline.code(root);
    let is_defined_here = || {
        outline.definitions.iter().any(|found| {
            found.name == name
                && (found.kind == Kind::Variable
                    || found.kind == Kind::Field && outline.language.implicit_this)
        })
    };
    match outline[root].shape {
        Shape::This => root != site.id,
        Shape::Name if graph.is_local_name(site.with(root)) => root != site.id,
        Shape::Name => is_defined_here(),
        _ => false,
    }
}

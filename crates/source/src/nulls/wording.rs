//! The clauses that tell each step.

use super::fault::{Fault, Use};
use super::{Step, checks};
use crate::graph::{FileId, Graph, Site, Symbol};
use crate::syntax::{Family, Shape};

const LONGEST_QUOTE: usize = 60;

pub(super) fn one_line(graph: &Graph, site: Site) -> String {
    let lines = graph.outline(site.file).code(site.id).lines().map(str::trim);
    lines.fold(String::new(), |joined, line| {
        let space = if joined.is_empty() || joined.ends_with('(') || line.starts_with(['.', ')']) {
            ""
        } else {
            " "
        };
        format!("{joined}{space}{line}")
    })
}

fn quote(graph: &Graph, site: Site) -> String {
    let code = one_line(graph, site);
    match code.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    }
}

fn step(graph: &Graph, file: FileId, line: u32, function: Option<Symbol>, text: String) -> Step {
    let function = function.map(|function| graph[function].qualified.clone());
    Step { path: graph.path(file).to_owned(), line, function, code: graph.line(file, line), text }
}

/// A step at an expression, of which the function around it is the subject.
fn doing(graph: &Graph, site: Site, predicate: String) -> Step {
    let function = graph.scope_of(site);
    let file_name = || graph.path(site.file).rsplit('/').next().unwrap_or_default().to_owned();
    let subject =
        function.map_or_else(file_name, |function| format!("`{}`", graph[function].qualified));
    let line = graph.outline(site.file).line_of(site.id);
    step(graph, site.file, line, function, format!("{subject} {predicate}"))
}

fn null(graph: &Graph, file: FileId) -> &'static str {
    let language = graph.outline(file).language;
    if language.family == Family::JavaScript { "undefined" } else { language.null }
}

/// A value as a step names it: the null itself with its condition, or the code that gives it.
fn value(graph: &Graph, site: Site, literal: Option<Site>, then: &str) -> String {
    let Some(literal) = literal else { return format!("{}{then}", quote(graph, site)) };
    let outline = graph.outline(literal.file);
    let word = match graph[literal].shape {
        Shape::Null => outline.code(literal.id),
        _ => null(graph, literal.file),
    };
    let guard = outline
        .guards(literal.id)
        .next()
        .filter(|guard| guard.encloses || outline.guards(literal.id).count() == 1);
    let condition = guard.map(|guard| {
        format!(
            " {} {}",
            if guard.holds { "when" } else { "unless" },
            quote(graph, literal.with(guard.condition))
        )
    });
    format!("{word}{then}{}", condition.unwrap_or_default())
}

pub(super) fn fault(graph: &Graph, fault: &Fault) -> Step {
    let usage = fault.value.with(fault.usage);
    let outline = graph.outline(usage.file);
    let predicate = match fault.how {
        Use::Member => {
            let verb = match graph.calling(usage) {
                Some(_) => "called",
                None if outline.assignments.iter().any(|found| found.target == usage.id) => "set",
                None => "read",
            };
            format!("{verb} its `{}`", outline.name_of(usage.id).unwrap_or_default())
        }
        Use::Element => "took an item from it".to_owned(),
        Use::Unwrap
            if outline.language.family == Family::C || outline.language.family == Family::Go =>
        {
            "dereferenced it".to_owned()
        }
        Use::Unwrap => "unwrapped it".to_owned(),
        Use::Call => "called it".to_owned(),
        Use::Operand => format!("evaluated {}", quote(graph, usage)),
        Use::Argument => {
            format!("passed it to `{}`", outline.call(usage.id).map_or("", |call| &call.name))
        }
    };
    doing(graph, if fault.how == Use::Member { usage } else { fault.value }, predicate)
}

pub(super) fn sets(graph: &Graph, target: Site, source: Site, literal: Option<Site>) -> Step {
    let outline = graph.outline(target.file);
    // An annotated assignment reads as a cast that spans the whole statement.
    let source = source.with(graph.outline(source.file).uncast(source.id));
    let is_tested = |site: Site| checks::known(outline, site.id, outline.code(target.id)).is_some();
    let is_unchecked = outline.call(source.id).is_some()
        && graph.scope_of(target).is_some_and(|scope| !graph.sites_in(scope).any(is_tested));
    let check = if is_unchecked { " without a check" } else { "" };
    doing(
        graph,
        target,
        format!("sets {} to {}{check}", quote(graph, target), value(graph, source, literal, "")),
    )
}

pub(super) fn starts_unset(graph: &Graph, target: Site) -> Step {
    doing(
        graph,
        target,
        format!(
            "declares {} with no value, so it is {}",
            quote(graph, target),
            null(graph, target.file)
        ),
    )
}

/// Goes after a step that tells how a field starts out.
pub(super) fn until(graph: &Graph, setters: &[Symbol]) -> String {
    let names: Vec<_> =
        setters.iter().take(3).map(|&setter| format!("`{}`", graph[setter].qualified)).collect();
    if names.is_empty() { String::new() } else { format!(" until {} sets it", names.join(" or ")) }
}

pub(super) fn passes(
    graph: &Graph,
    argument: Site,
    literal: Option<Site>,
    to: Symbol,
    name: &str,
) -> Step {
    let destination = format!(" to `{}` as `{name}`", graph[to].qualified);
    doing(graph, argument, format!("passes {}", value(graph, argument, literal, &destination)))
}

pub(super) fn omits(graph: &Graph, callee: Site, function: Symbol, name: &str) -> Step {
    let verb = if graph[function].kind.has_members() { "makes a" } else { "calls" };
    let (function, null) = (&graph[function].qualified, null(graph, callee.file));
    doing(graph, callee, format!("{verb} `{function}` without `{name}`, which is then {null}"))
}

pub(super) fn calls_on(graph: &Graph, receiver: Site, method: Symbol) -> Step {
    doing(
        graph,
        receiver,
        format!("calls `{}` on {}", graph[method].qualified, quote(graph, receiver)),
    )
}

pub(super) fn returns(graph: &Graph, result: Site, literal: Option<Site>) -> Step {
    doing(
        graph,
        literal.unwrap_or(result),
        format!("returns {}", value(graph, result, literal, "")),
    )
}

pub(super) fn falls_through(graph: &Graph, function: Symbol) -> Step {
    let (definition, null) = (&graph[function], null(graph, function.file));
    let text = format!(
        "`{}` can reach its end with no `return`, which gives {null}",
        definition.qualified
    );
    step(graph, function.file, *definition.lines.end(), Some(function), text)
}

pub(super) fn finds_nothing(graph: &Graph, lookup: Site) -> Step {
    let language = graph.outline(lookup.file).language;
    let null =
        if language.family == Family::JavaScript { "null or undefined" } else { language.null };
    Step {
        text: format!("{} can give {null}", quote(graph, lookup)),
        ..doing(graph, lookup, String::new())
    }
}

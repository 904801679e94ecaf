//! Follows a value across calls: from a parameter to its argument, from a result to its `return`.

use std::rc::Rc;

use super::flow::{Caller, Flow, MAX_FAN_OUT, Wanted, after, weakened};
use super::{Path, Position, Strength, library, wording};
use crate::graph::{Link, Site, Symbol};
use crate::locate::is_test_path;
use crate::syntax::{Call, DefinitionId, Family, Kind, Shape};

impl Flow<'_, '_> {
    pub(super) fn parameter(
        &mut self,
        site: Site,
        scope: DefinitionId,
        caller: &Caller,
    ) -> Vec<Path> {
        let function = Symbol { file: site.file, id: scope };
        let caller = if self.graph[site].scope == Some(scope) { caller } else { &Caller::Unknown };
        self.arguments(function, self.graph.outline(site.file).code(site.id), caller)
    }

    /// Follows what the callers of a function give for one of its parameters.
    pub(super) fn arguments(&mut self, function: Symbol, name: &str, caller: &Caller) -> Vec<Path> {
        let graph = self.graph;
        let parameters = &graph[function].parameters;
        let Some(index) = parameters.iter().position(|found| found.name == name && !found.variadic)
        else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for (callee, link, outer) in self.calls_into(function, caller) {
            let (outline, Some(call)) = (graph.outline(callee.file), graph.calling(callee)) else {
                continue;
            };
            let label = |at: usize| call.arguments[at].label.map(|label| outline.text(label));
            let labelled = (0..call.arguments.len()).find(|&at| {
                label(at)
                    == Some(
                        parameters[index].label.as_deref().unwrap_or(name).trim_start_matches('$'),
                    )
            });
            let is_positional = |&at: &usize| at < call.arguments.len() && label(at).is_none();
            let is_spread = call.arguments.iter().any(|found| {
                outline.language.dynamic && outline.code(found.value).starts_with(['*', '.'])
            });
            let found =
                match (labelled.or(Some(index).filter(is_positional)), parameters[index].default) {
                    _ if is_spread && labelled.is_none() => continue,
                    (Some(at), _) => {
                        let value = callee.with(call.arguments[at].value);
                        after(self.follow(value, Wanted::default(), &outer), |literal| {
                            wording::passes(graph, value, literal, function, name)
                        })
                    }
                    (None, Some(default))
                        if graph.outline(function.file)[default].shape != Shape::Null =>
                    {
                        continue;
                    }
                    (None, default)
                        if default.is_some() || outline.language.family == Family::JavaScript =>
                    {
                        vec![Path::ending(
                            wording::omits(graph, callee, function, name),
                            Strength::Explicit,
                        )]
                    }
                    (None, _) => continue,
                };
            paths.extend(weakened(found, link));
        }
        paths
    }

    /// In C++ and Go a method runs on a null receiver until it touches a field.
    pub(super) fn receivers(&mut self, this: Site, caller: &Caller) -> Vec<Path> {
        let graph = self.graph;
        let Some(method) = graph
            .scope_of(this)
            .filter(|_| matches!(graph.outline(this.file).language.name, "C++" | "Go"))
        else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for (callee, link, outer) in self.calls_into(method, caller) {
            let Shape::Member { object, .. } = graph[callee].shape else { continue };
            let found = self.follow(callee.with(object), Wanted::default(), &outer);
            paths.extend(weakened(
                after(found, |_| wording::calls_on(graph, callee.with(object), method)),
                link,
            ));
        }
        paths
    }

    /// The call that entered a function if that is known, else all that may have.
    fn calls_into(&self, function: Symbol, caller: &Caller) -> Vec<(Site, Link, Caller)> {
        let known = match caller {
            Caller::Call(callee, outer) => Some((*callee, Link::Resolved, Caller::clone(outer))),
            // A decorator or a lambda may have a frame of its own in between.
            Caller::Frame(first) => (*first..self.frames.len().min(first + 3)).find_map(|at| {
                Some((
                    self.call_in_frame(&self.frames[at], function)?,
                    Link::Resolved,
                    Caller::Frame(at + 1),
                ))
            }),
            Caller::Unknown => None,
        };
        known.map(|call| vec![call]).unwrap_or_else(|| {
            let edges = self.graph.callers(function).into_iter();
            // Tests pass null on purpose.
            let real = edges.filter(|edge| {
                edge.link != Link::Reference && !is_test_path(self.graph.path(edge.file))
            });
            real.filter_map(|edge| Some((edge.site?, edge.link, Caller::Unknown)))
                .take(MAX_FAN_OUT)
                .collect()
        })
    }

    fn call_in_frame(&self, frame: &Position, function: Symbol) -> Option<Site> {
        let graph = self.graph;
        let file = graph.file(&frame.path)?;
        let (outline, definition) = (graph.outline(file), &graph[function]);
        let on_line = outline.calls.iter().filter(|call| {
            let span = outline[call.expression].span;
            (outline.line_at(span.start)..=outline.line_at(span.end)).contains(&frame.line)
        });
        let name = definition
            .owner
            .as_ref()
            .filter(|_| definition.kind == Kind::Constructor)
            .unwrap_or(&definition.name);
        let site = |call: &Call| Site { file, id: call.callee };
        let named = on_line
            .clone()
            .filter(|call| call.name == *name)
            .min_by_key(|call| call.line.abs_diff(frame.line));
        named.map(site).or_else(|| {
            on_line
                .filter(|call| call.line == frame.line)
                .map(site)
                .find(|&callee| graph.called(callee).contains(&function))
        })
    }

    pub(super) fn result(
        &mut self,
        site: Site,
        call: &Call,
        wanted: Wanted,
        caller: &Caller,
    ) -> Vec<Path> {
        let graph = self.graph;
        let callee = site.with(call.callee);
        let family = graph.outline(site.file).language.family;
        if call.constructs {
            return Vec::new();
        }
        let mut callees: Vec<_> =
            graph.called(callee).into_iter().map(|found| (found, Link::Resolved)).collect();
        if callees.is_empty() && library::may_give_null(family, call) {
            return vec![Path::ending(wording::finds_nothing(graph, site), Strength::Lookup)];
        }
        let mut paths = self.returned_by(&callees, callee, wanted, caller);
        let is_abstract = |function: Symbol| {
            !graph.outline(function.file).returns.iter().any(|found| found.function == function.id)
        };
        if paths.is_empty() && callees.iter().all(|&(function, _)| is_abstract(function)) {
            let resolved = std::mem::replace(&mut callees, graph.callees_at(callee));
            callees.retain(|(function, _)| !resolved.iter().any(|(known, _)| known == function));
            paths = self.returned_by(&callees, callee, wanted, caller);
        }
        paths
    }

    fn returned_by(
        &mut self,
        callees: &[(Symbol, Link)],
        callee: Site,
        wanted: Wanted,
        caller: &Caller,
    ) -> Vec<Path> {
        let inner = Caller::Call(callee, Rc::new(caller.clone()));
        let each = callees.iter().take(MAX_FAN_OUT).flat_map(|&(function, link)| {
            match self.graph[function].kind {
                // In Ruby, reading a field is a call.
                Kind::Field
                    if self.graph.outline(function.file).language.family == Family::Ruby =>
                {
                    self.field(function)
                }
                _ => weakened(self.returns(function, wanted, &inner), link),
            }
        });
        each.collect()
    }

    pub(super) fn returns(
        &mut self,
        function: Symbol,
        wanted: Wanted,
        caller: &Caller,
    ) -> Vec<Path> {
        let graph = self.graph;
        let (outline, definition) = (graph.outline(function.file), &graph[function]);
        let mut paths = Vec::new();
        let is_generator = outline.language.dynamic
            && outline.language.family != Family::Ruby
            && definition.lines.clone().any(|line| outline.line(line).contains("yield "));
        if is_generator || !matches!(definition.kind, Kind::Function | Kind::Method) {
            return paths;
        }
        for found in outline.returns.iter().filter(|found| found.function == function.id) {
            let value = Site { file: function.file, id: found.value };
            paths.extend(after(self.follow(value, wanted, caller), |literal| {
                wording::returns(graph, value, literal)
            }));
        }
        let is_stub = outline.has_modifier(definition, "abstractmethod");
        if outline.language.dynamic && definition.falls_through && !is_stub {
            paths.push(Path::ending(wording::falls_through(graph, function), Strength::Explicit));
        }
        paths
    }
}

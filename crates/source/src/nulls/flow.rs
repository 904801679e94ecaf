//! Follows a value back through variables, arguments and returns.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Path, Position, Step, Strength, checks, library, wording};
use crate::graph::{Graph, Link, Site, Symbol, Target};
use crate::syntax::{Access, Assignment, Call, DefinitionId, Family, Kind, Operator, Shape};

/// How many expressions one trace may visit, and how deep it may go.
const MAX_VISITS: usize = 300;
const MAX_DEPTH: u32 = 24;

/// How many callers or implementations of one function are followed.
pub(super) const MAX_FAN_OUT: usize = 12;

pub(super) struct Flow<'g, 's> {
    pub graph: &'g Graph<'s>,
    frames: &'g [Position],
    visited: FxHashSet<Site>,
    depth: u32,
}

/// What is known of the call that entered the function being read.
#[derive(Clone)]
pub(super) enum Caller {
    /// It is this frame of the crash, or one just beyond.
    Frame(usize),
    /// The trace came in through the result of the call with this callee.
    Call(Site, Rc<Caller>),
    Unknown,
}

/// Which part of a value is wanted.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted {
    position: Option<u32>,
    /// Whether the error that comes with it, as in Go, was found to be nil.
    succeeded: bool,
}

impl<'g, 's> Flow<'g, 's> {
    pub(super) fn new(graph: &'g Graph<'s>, frames: &'g [Position]) -> Self {
        Self { graph, frames, visited: FxHashSet::default(), depth: 0 }
    }

    pub(super) fn origins(&mut self, value: Site) -> Vec<Path> {
        self.follow(value, Wanted::default(), &Caller::Frame(1))
    }

    pub(super) fn follow(&mut self, site: Site, wanted: Wanted, caller: &Caller) -> Vec<Path> {
        if self.depth >= MAX_DEPTH || self.visited.len() >= MAX_VISITS || !self.visited.insert(site)
        {
            return Vec::new();
        }
        self.depth += 1;
        let paths = self.follow_shape(site, wanted, caller);
        self.depth -= 1;
        paths
    }

    fn follow_shape(&mut self, site: Site, wanted: Wanted, caller: &Caller) -> Vec<Path> {
        let graph = self.graph;
        let outline = graph.outline(site.file);
        let language = outline.language;
        let mut each = |ids: &[_]| {
            ids.iter().flat_map(|&id| self.follow(site.with(id), wanted, caller)).collect()
        };
        match graph[site].shape {
            Shape::Null => vec![Path::literal(site)],
            Shape::Absent if language.dynamic => vec![Path::literal(site)],
            Shape::Cast { value, .. } | Shape::Binary(Operator::Or, _, value) => each(&[value]),
            Shape::Binary(Operator::And, left, right) if language.dynamic => each(&[left, right]),
            Shape::Either(ref values) => each(values),
            Shape::Part { of, position } => {
                self.follow(site.with(of), Wanted { position: Some(position), ..wanted }, caller)
            }
            Shape::List(ref items) => {
                let has_failed =
                    items.last().is_some_and(|&error| outline[error].shape != Shape::Null);
                let item = wanted.position.and_then(|position| items.get(position as usize));
                let item = item.filter(|_| !(wanted.succeeded && has_failed));
                item.map(|&item| self.follow(site.with(item), Wanted::default(), caller))
                    .unwrap_or_default()
            }
            Shape::Element(_) => {
                let is_lenient = matches!(language.name, "Kotlin" | "Swift" | "Go")
                    || language.dynamic && language.family != Family::Python;
                let is_lookup = is_lenient && outline.code(site.id).ends_with(']');
                is_lookup
                    .then(|| Path::ending(wording::finds_nothing(graph, site), Strength::Lookup))
                    .into_iter()
                    .collect()
            }
            Shape::This => self.receivers(site, caller),
            Shape::Name | Shape::Member { .. } => self.variable(site, wanted, caller),
            Shape::Call(_) => outline
                .call(site.id)
                .map(|call| self.result(site, call, wanted, caller))
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn variable(&mut self, site: Site, wanted: Wanted, caller: &Caller) -> Vec<Path> {
        let (mut paths, is_settled) = self.assignments_before(site, wanted, caller);
        if is_settled {
            return paths;
        }
        if let Shape::Member { object, access: Access::NullSafe, .. } = self.graph[site].shape
            && self.graph.outline(site.file).code(site.id).contains("?.")
        {
            paths.extend(self.follow(site.with(object), Wanted::default(), caller));
        }
        paths.extend(match self.graph.target(site) {
            Target::Local(Some(scope)) => self.parameter(site, scope, caller),
            _ => self.stored(site, caller),
        });
        paths
    }

    /// Follows the assignments in the same function that can reach a use, latest first. Also says
    /// whether they, or a check, rule out every earlier value.
    fn assignments_before(
        &mut self,
        site: Site,
        wanted: Wanted,
        caller: &Caller,
    ) -> (Vec<Path>, bool) {
        let graph = self.graph;
        let outline = graph.outline(site.file);
        let code = outline.code(site.id);
        // The failing use was null whatever was checked, as when another thread cleared it.
        let check =
            checks::known(outline, site.id, code).filter(|check| !check.is_null && self.depth > 1);
        let scope = match graph.target(site) {
            Target::Local(scope) => scope,
            _ => graph[site].scope,
        };
        let reaches = |assignment: &&Assignment| {
            let target = assignment.target;
            target < site.id
                && outline[target].scope == scope
                && outline.code(target) == code
                && assignment.closure.is_none_or(|closure| {
                    !assignment.declares || closure.contains(graph[site].span)
                })
                && !checks::exclude_each_other(outline, target, site.id)
        };
        let mut paths = Vec::new();
        let name = outline.name_of(site.id).unwrap_or_default();
        for assignment in graph.assigning(site.file, name).filter(reaches).rev() {
            if check.as_ref().is_some_and(|check| assignment.target <= check.condition) {
                break;
            }
            let succeeded = wanted.succeeded || self.error_was_checked(assignment, site);
            let here = if scope == graph[site].scope { caller } else { &Caller::Unknown };
            paths.extend(self.assigned(
                site.with(assignment.target),
                assignment,
                Wanted { succeeded, ..wanted },
                here,
            ));
            let conditions = outline.conditions_between(assignment.target, site.id);
            // `if x is None: x = …` replaces every null that came before.
            if assignment.declares
                || conditions
                    .iter()
                    .all(|guard| checks::says_null(outline, guard, code) == Some(true))
            {
                return (paths, true);
            }
        }
        (paths, check.is_some())
    }

    /// Whether, after `value, err := f()`, a use is reached only with `err` nil.
    fn error_was_checked(&self, assignment: &Assignment, site: Site) -> bool {
        let outline = self.graph.outline(site.file);
        let whole = |assignment: &Assignment| match outline[assignment.value?].shape {
            Shape::Part { of, .. } => Some(of),
            _ => None,
        };
        let last = whole(assignment)
            .and_then(|of| outline.assignments.iter().rfind(|other| whole(other) == Some(of)));
        last.is_some_and(|last| {
            let check = checks::known(outline, site.id, outline.code(last.target));
            check.is_some_and(|check| {
                check.condition > last.target
                    && (check.is_null || outline.code(last.target) == "ok")
            })
        })
    }

    pub(super) fn assigned(
        &mut self,
        target: Site,
        assignment: &Assignment,
        wanted: Wanted,
        caller: &Caller,
    ) -> Vec<Path> {
        let graph = self.graph;
        match assignment.value.map(|value| target.with(value)) {
            Some(value) => {
                let paths = self.follow(value, wanted, caller);
                after(paths, |literal| wording::sets(graph, target, value, literal))
            }
            None if matches!(
                graph.outline(target.file).language.family,
                Family::Go | Family::JavaScript | Family::Swift
            ) =>
            {
                vec![Path::ending(wording::starts_unset(graph, target), Strength::Initial)]
            }
            None => Vec::new(),
        }
    }

    fn parameter(&mut self, site: Site, scope: DefinitionId, caller: &Caller) -> Vec<Path> {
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
    fn receivers(&mut self, this: Site, caller: &Caller) -> Vec<Path> {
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
                edge.link != Link::Reference
                    && !crate::impact::is_test_path(self.graph.path(edge.file))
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

    fn result(&mut self, site: Site, call: &Call, wanted: Wanted, caller: &Caller) -> Vec<Path> {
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

impl Path {
    fn literal(site: Site) -> Self {
        Self { steps: Vec::new(), strength: Strength::Explicit, literal: Some(site) }
    }

    pub(super) fn ending(step: Step, strength: Strength) -> Self {
        Self { steps: vec![step], strength, literal: None }
    }
}

/// Puts a step in front of each path. The step is told of the literal if it is the first.
pub(super) fn after(mut paths: Vec<Path>, step: impl Fn(Option<Site>) -> Step) -> Vec<Path> {
    for path in &mut paths {
        path.steps.insert(0, step(path.literal.take()));
    }
    paths
}

pub(super) fn weakened(mut paths: Vec<Path>, link: Link) -> Vec<Path> {
    if link == Link::Name {
        paths.iter_mut().for_each(|path| path.strength = Strength::Doubtful);
    }
    paths
}

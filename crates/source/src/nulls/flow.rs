//! Follows a value back through expressions and the assignments of its own function.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Path, Position, Step, Strength, checks, wording};
use crate::graph::{Graph, Link, Site, Target};
use crate::syntax::{Access, Assignment, Family, Operator, Shape};

/// How many expressions one trace may visit, and how deep it may go.
const MAX_VISITS: usize = 300;
const MAX_DEPTH: u32 = 24;

/// How many callers or implementations of one function are followed.
pub(super) const MAX_FAN_OUT: usize = 12;

pub(super) struct Flow<'g, 's> {
    pub graph: &'g Graph<'s>,
    pub frames: &'g [Position],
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
                let is_lookup =
                    is_lenient && !wanted.succeeded && outline.code(site.id).ends_with(']');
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
        let check = (self.depth > 1).then(|| checks::last_proof(graph, site)).flatten();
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
            if check.is_some_and(|check| assignment.target <= check) {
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

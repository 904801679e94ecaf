//! Follows a field or a global to everything that stores into it.

use super::flow::{Caller, Flow, MAX_FAN_OUT, Wanted, after, weakened};
use super::{Path, Strength, wording};
use crate::graph::{FileId, Link, Site, Symbol, Target, occurrences};
use crate::locate::is_test_path;
use crate::syntax::{Family, Kind};

impl Flow<'_, '_> {
    /// Follows a name that is not local.
    pub(super) fn stored(&mut self, site: Site, caller: &Caller) -> Vec<Path> {
        let graph = self.graph;
        let (symbols, link) = match graph.target(site) {
            Target::Symbols(symbols) => (symbols, Link::Resolved),
            Target::Unknown => {
                let namesakes = graph.fields_like(site);
                let link = if namesakes.len() == 1 { Link::Ambiguous } else { Link::Name };
                (namesakes, link)
            }
            _ => return Vec::new(),
        };
        let each = symbols.into_iter().take(3).flat_map(|symbol| match graph[symbol].kind {
            Kind::Field | Kind::Variable => self.field(symbol),
            _ if graph.is_property(symbol) => self.returns(symbol, Wanted::default(), caller),
            _ => Vec::new(),
        });
        weakened(each.collect(), link)
    }

    pub(super) fn field(&mut self, field: Symbol) -> Vec<Path> {
        let graph = self.graph;
        let (definition, language) = (&graph[field], graph.outline(field.file).language);
        let files = self.writers(field);
        let (mut paths, mut setters, mut is_initialised) = (Vec::new(), Vec::new(), false);
        let mut declaration = None;
        let stores = files.iter().flat_map(|&file| {
            graph
                .assigning(file, &definition.name)
                .map(move |found| (Site { file, id: found.target }, found))
        });
        let stores = stores.filter_map(|(target, found)| {
            let is_declaration = found.declares
                && target.file == field.file
                && graph[target].span.start == definition.head.end;
            let link = if is_declaration { Link::Resolved } else { graph.link(target, field)? };
            Some((target, found, link))
        });
        for (target, assignment, link) in stores.take(4 * MAX_FAN_OUT) {
            if assignment.value.is_none() {
                declaration = Some(target);
                continue;
            }
            let function = graph.scope_of(target).filter(|&scope| graph[scope].kind.is_callable());
            let is_initial =
                function.is_none_or(|function| graph[function].kind == Kind::Constructor);
            let mut found = self.assigned(target, assignment, Wanted::default(), &Caller::Unknown);
            match function {
                _ if is_initial => is_initialised = true,
                Some(function) if found.iter().all(|path| path.steps.len() > 1) => {
                    setters.push(function)
                }
                _ => {}
            }
            for path in found.iter_mut().filter(|path| is_initial && path.steps.len() == 1) {
                path.strength = path.strength.min(Strength::Initial);
            }
            paths.extend(weakened(found, link));
        }
        paths.extend(self.constructed(field));
        // C leaves a field as it finds it, and Go's and Rust's are set by literals.
        let starts_null = match language.family {
            Family::C => definition.kind == Kind::Variable || language.name == "Objective-C",
            Family::Go => definition.kind == Kind::Variable || paths.is_empty(),
            Family::Rust | Family::Python => false,
            _ => true,
        };
        if let Some(target) = declaration.filter(|_| starts_null && !is_initialised) {
            paths.push(Path::ending(wording::starts_unset(graph, target), Strength::Initial));
        }
        setters.dedup();
        for path in paths
            .iter_mut()
            .filter(|path| path.strength == Strength::Initial && path.steps.len() == 1)
        {
            path.steps[0].text.push_str(&wording::until(graph, &setters));
        }
        paths
    }

    /// The files that may store into a field, its own first.
    fn writers(&self, field: Symbol) -> Vec<FileId> {
        let graph = self.graph;
        let (outline, definition) = (graph.outline(field.file), &graph[field]);
        let name = &definition.name;
        if outline.has_modifier(definition, "private")
            || outline.language.dynamic && name.starts_with(['_', '#'])
        {
            return vec![field.file];
        }
        let mut others = graph.holders(name, Some(outline.language.family));
        others.retain(|&file| file != field.file && !is_test_path(graph.path(file)));
        let owner =
            definition.owner.as_deref().filter(|_| outline.language.dynamic).unwrap_or_default();
        let others = graph.filter(&others, |text| {
            let assigns = |at: usize| {
                let rest = text[at + name.len()..].trim_start();
                rest.starts_with('=') && !rest.starts_with("==")
                    || rest.starts_with('(') && text[..at].trim_end().ends_with([':', ','])
            };
            text.contains(owner) && occurrences(text, name).any(assigns)
        });
        [vec![field.file], others].concat()
    }

    /// Follows what a field is given where its type has no constructor of its own: a struct
    /// literal, a data class or a record.
    fn constructed(&mut self, field: Symbol) -> Vec<Path> {
        let graph = self.graph;
        let (name, language) = (graph[field].name.as_str(), graph.outline(field.file).language);
        let Some(class) = graph.owner_of(field) else { return Vec::new() };
        if graph[class].parameters.iter().any(|parameter| parameter.name == name) {
            return self.arguments(class, name, &Caller::Unknown);
        }
        let is_data = graph.outline(class.file).has_modifier(&graph[class], "dataclass");
        if !is_data && !matches!(language.family, Family::Go | Family::Rust) {
            return Vec::new();
        }
        let mut paths = Vec::new();
        let makers =
            graph.callers(class).into_iter().filter(|edge| !is_test_path(graph.path(edge.file)));
        for (callee, call) in makers
            .filter_map(|edge| Some((edge.site?, graph.calling(edge.site?)?)))
            .take(MAX_FAN_OUT)
        {
            let outline = graph.outline(callee.file);
            let given = call
                .arguments
                .iter()
                .find(|found| found.label.is_some_and(|label| outline.text(label) == name));
            if let Some(value) = given.map(|found| callee.with(found.value)) {
                let found = self.follow(value, Wanted::default(), &Caller::Unknown);
                paths.extend(after(found, |literal| {
                    wording::passes(graph, value, literal, class, name)
                }));
            } else if language.family == Family::Go
                && call.arguments.iter().all(|found| found.label.is_some())
            {
                paths.push(Path::ending(
                    wording::omits(graph, callee, class, name),
                    Strength::Initial,
                ));
            }
        }
        paths
    }
}

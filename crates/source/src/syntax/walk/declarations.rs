//! The forms that give names: assignments, variables, closures and definitions.

use super::Walker;
use crate::syntax::form::{Form, Header, Variable, part};
use crate::syntax::node::Node;
use crate::syntax::{
    Assignment, Definition, DefinitionId, Expression, ExpressionId, Kind, Outline, Parameter,
    Shape, Span,
};

impl<'t> Walker<'t> {
    fn in_function(&self) -> bool {
        self.closure.is_some() || self.scope.is_some_and(|id| self.outline[id].kind.is_callable())
    }

    pub(super) fn assign(
        &mut self,
        target: Form<'t>,
        value: ExpressionId,
        declares: bool,
        node: Node<'t>,
    ) -> ExpressionId {
        let target = self.place(target, node);
        let declares = self.outline[target].shape == Shape::Name
            && (declares || self.outline.language.assignment_declares)
            && (self.locals.insert(self.outline.code(target).to_owned()) || declares);
        self.declare_field(target, node);
        let (value, closure) = (Some(value), self.closure);
        self.record(Assignment { target, value, type_name: None, declares, closure }, node);
        // An unknown value may be dropped as a statement, and the assignment still needs its target.
        if self.outline[target].shape == Shape::Other {
            self.add(Shape::Other, node.span())
        } else {
            target
        }
    }

    pub(super) fn destructure(
        &mut self,
        to: Vec<Node<'t>>,
        value: Form<'t>,
        declares: bool,
        node: Node<'t>,
    ) {
        let of = self.value(value, node);
        for (position, target) in (0..).zip(to) {
            let part = self.add(Shape::Part { of, position }, self.outline[of].span);
            self.assign(target.into(), part, declares, node);
        }
    }

    pub(super) fn variable(&mut self, variable: Variable<'t>, node: Node<'t>) -> ExpressionId {
        if let Some(type_name) = variable.type_name {
            self.statement(type_name.into(), node);
        }
        let value = self.optional(variable.value, node);
        let target = self.add(Shape::Name, variable.name);
        self.locals.insert(self.outline.code(target).to_owned());
        let type_name = variable.type_name.map(|name| name.text().to_owned());
        let closure = self.closure;
        self.record(Assignment { target, value, type_name, declares: true, closure }, node);
        target
    }

    fn optional(&mut self, form: Form<'t>, node: Node<'t>) -> Option<ExpressionId> {
        (!matches!(form, Form::Absent)).then(|| self.value(form, node))
    }

    /// Outside a function, a declaration is also a definition.
    fn record(&mut self, assignment: Assignment, node: Node<'t>) {
        if assignment.declares && !self.in_function() {
            let name = self.outline[assignment.target].span;
            let header = Header::called(Kind::Variable, node, self.outline.text(name), name);
            let id = self.declare(&header, node.span());
            let definition = &mut self.outline.definitions[id.0 as usize];
            definition.type_name.clone_from(&assignment.type_name);
            definition.has_body = true;
        }
        self.outline.assignments.push(assignment);
    }

    /// Where fields need no declaration, the first `this.name = …` in a class defines one.
    fn declare_field(&mut self, target: ExpressionId, node: Node<'t>) {
        let outline = &self.outline;
        let Shape::Member { object, name, .. } = outline[target].shape else { return };
        if !outline.language.dynamic || outline[object].shape != Shape::This {
            return;
        }
        let class = outline.scopes(self.scope).find(|&id| outline[id].kind.has_members());
        let Some(class) = class else { return };
        let mut members = outline.definitions[class.0 as usize..].iter();
        if members.any(|found| found.parent == Some(class) && found.name == outline.text(name)) {
            return;
        }
        let header = Header::called(Kind::Variable, node, outline.text(name), name);
        let scope = self.scope.replace(class);
        self.declare(&header, node.span());
        self.scope = scope;
    }

    pub(super) fn closure(
        &mut self,
        parameters: Vec<Variable<'t>>,
        body: Form<'t>,
        node: Node<'t>,
    ) {
        let outer = self.closure.replace(node.span());
        let locals = self.outline.language.assignment_declares.then(|| self.locals.clone());
        for parameter in parameters {
            self.variable(Variable { value: Form::Unknown, ..parameter }, node);
        }
        let guard = self.unknown_condition(node);
        self.under(guard, body, node);
        self.closure = outer;
        if let Some(locals) = locals {
            self.locals = locals;
        }
    }

    fn declare(&mut self, header: &Header<'t>, extent: Span) -> DefinitionId {
        let outline = &self.outline;
        let parent = self.scope.map(|id| &outline[id]);
        let enclosing_type = parent.filter(|parent| parent.kind.has_members());
        let owner = header.owner.clone().or_else(|| enclosing_type.map(|found| found.name.clone()));
        let prefix = outline.scopes(self.scope).find(|&id| outline[id].kind != Kind::Namespace);
        let prefix = header.owner.as_ref().or(prefix.map(|id| &outline[id].qualified));
        let name = &header.name;
        let constructs = |owner: &str| outline.language.constructor.unwrap_or(owner) == name;
        let kind = match (header.kind, &owner) {
            (Kind::Function | Kind::Method, Some(owner)) if constructs(owner) => Kind::Constructor,
            (Kind::Function, Some(_)) => Kind::Method,
            (Kind::Variable, Some(_)) => Kind::Field,
            (kind, _) => kind,
        };
        let definition = Definition {
            kind,
            name: name.clone(),
            qualified: prefix.map_or_else(|| name.clone(), |prefix| format!("{prefix}.{name}")),
            owner,
            parent: self.scope,
            lines: outline.line_at(extent.start)..=outline.line_at(extent.end.saturating_sub(1)),
            line: outline.line_at(header.name_span.start),
            head: Span { start: extent.start, end: header.name_span.start },
            parameters: Vec::new(),
            type_name: header.type_name.map(|name| name.text().to_owned()),
            bases: header.bases.iter().map(|base| base.text().to_owned()).collect(),
            has_body: header.body.is_some() || !kind.is_callable(),
            falls_through: false,
        };
        self.outline.definitions.push(definition);
        DefinitionId(self.outline.definitions.len() as u32 - 1)
    }

    pub(super) fn definition(
        &mut self,
        header: Header<'t>,
        node: Node<'t>,
        annotated_from: Option<u32>,
    ) {
        let extent = Span { start: annotated_from.unwrap_or(node.span().start), ..node.span() };
        let id = self.declare(&header, extent);
        let outer = (self.scope, self.guard, self.receiver, self.closure);
        let outer_locals = std::mem::take(&mut self.locals);
        (self.scope, self.guard, self.closure) = (Some(id), None, None);
        self.receiver = header.receiver.or(self.receiver);

        let mut defaults = Vec::new();
        for Variable { name, type_name, value, variadic, label } in header.parameters {
            let name = self.outline.text(name).to_owned();
            self.locals.insert(name.clone());
            let type_name = type_name.map(|name| name.text().to_owned());
            let label = label.map(|label| self.outline.text(label).to_owned());
            let parameter = Parameter { name, type_name, default: None, variadic, label };
            self.outline.definitions[id.0 as usize].parameters.push(parameter);
            defaults.push(if let Form::Node(value) = value { Some(value.span()) } else { None });
        }
        let first = self.outline.expressions.len();
        for child in header.node.children() {
            if Some(child) != header.body && child.span() != header.name_span {
                self.statement(child.into(), node);
            }
        }
        self.attach_defaults(id, &defaults, first);
        if let Some(body) = header.body {
            let body = if header.returns_body { Form::Return(part(body)) } else { body.into() };
            let value = self.value(body, node);
            self.outline.definitions[id.0 as usize].falls_through =
                self.outline[value].shape != Shape::Exit;
        }
        (self.scope, self.guard, self.receiver, self.closure) = outer;
        self.locals = outer_locals;
    }

    /// Finds the default values among the expressions that reading the signature added.
    fn attach_defaults(&mut self, id: DefinitionId, defaults: &[Option<Span>], first: usize) {
        let Outline { definitions, expressions, .. } = &mut self.outline;
        for (parameter, span) in definitions[id.0 as usize].parameters.iter_mut().zip(defaults) {
            let Some(span) = *span else { continue };
            let found = (first..expressions.len()).rfind(|&at| expressions[at].span == span);
            let found = found.unwrap_or_else(|| {
                expressions.push(Expression {
                    shape: Shape::Other,
                    span,
                    scope: Some(id),
                    guard: None,
                });
                expressions.len() - 1
            });
            parameter.default = Some(ExpressionId(found as u32));
        }
    }
}

//! Turns forms into an outline.

mod declarations;

use rustc_hash::FxHashSet;

use super::form::{Form, Invocation};
use super::node::Node;
use super::{
    Argument, Call, DefinitionId, Expression, ExpressionId, Guard, GuardId, Import, Language,
    Operator, Outline, Return, Shape, Span,
};

/// Far beyond what people write; it bounds the memory that the recursion takes.
pub(super) const MAX_DEPTH: usize = 2000;

pub(super) fn outline(language: &'static Language, root: Node, text: &str) -> Outline {
    let mut walker = Walker {
        outline: Outline::new(language, text),
        scope: None,
        guard: None,
        receiver: None,
        subject: None,
        closure: None,
        locals: FxHashSet::default(),
        annotated_from: None,
        depth: 0,
    };
    walker.children(root);
    walker.outline
}

struct Walker<'t> {
    outline: Outline,
    scope: Option<DefinitionId>,
    guard: Option<GuardId>,
    receiver: Option<&'t str>,
    subject: Option<ExpressionId>,
    closure: Option<Span>,
    /// The names given a value so far in the current scope.
    locals: FxHashSet<String>,
    /// Where the annotations start that wait for their definition.
    annotated_from: Option<u32>,
    depth: usize,
}

impl<'t> Walker<'t> {
    fn add(&mut self, shape: Shape, span: Span) -> ExpressionId {
        let expressions = &mut self.outline.expressions;
        expressions.push(Expression { shape, span, scope: self.scope, guard: self.guard });
        ExpressionId(expressions.len() as u32 - 1)
    }

    /// Reads a node's children for what they do, not for their value.
    fn children(&mut self, node: Node<'t>) {
        let guard = self.guard;
        for child in node.children() {
            self.statement(child.into(), node);
        }
        self.guard = guard;
    }

    fn statement(&mut self, form: Form<'t>, node: Node<'t>) {
        let value = self.value(form, node);
        let is_newest = value.0 as usize + 1 == self.outline.expressions.len();
        if is_newest && self.outline[value].shape == Shape::Other {
            self.outline.expressions.pop();
        }
    }

    fn values(&mut self, forms: Vec<Form<'t>>, node: Node<'t>) -> Box<[ExpressionId]> {
        forms.into_iter().map(|form| self.value(form, node)).collect()
    }

    /// Reads one form. `node` is the node that gave it.
    fn value(&mut self, mut form: Form<'t>, mut node: Node<'t>) -> ExpressionId {
        if self.depth >= MAX_DEPTH {
            self.outline.partial = true;
            return self.add(Shape::Other, node.span());
        }
        let mut read = Some(form);
        while let Some(Form::Node(inner)) = read {
            (node, read) = (inner, (self.outline.language.read)(inner));
        }
        form = read.unwrap_or(Form::Node(node));
        self.depth += 1;
        let value = stacker::maybe_grow(256 << 10, 4 << 20, || self.statement_value(form, node));
        self.depth -= 1;
        value
    }

    fn statement_value(&mut self, form: Form<'t>, node: Node<'t>) -> ExpressionId {
        let annotated_from = self.annotated_from.take();
        let mut shape = Shape::Other;
        match form {
            Form::Node(_) => self.children(node),
            Form::Block => return self.sequence(super::form::forms(node.children()), node),
            Form::Sequence(forms) => {
                self.annotated_from = annotated_from;
                return self.sequence(forms, node);
            }
            Form::Package(name) => self.outline.package = Some(name),
            Form::Import(import) => {
                self.outline.imports.push(Import { scope: self.scope, ..import })
            }
            Form::Outer(name) => drop(self.locals.insert(self.outline.text(name).to_owned())),
            Form::Maybe => {
                let guard = self.unknown_condition(node);
                let outer = std::mem::replace(&mut self.guard, guard);
                self.children(node);
                self.guard = outer;
            }
            Form::Annotation => {
                self.children(node);
                self.annotated_from = annotated_from.or(Some(node.span().start));
            }
            Form::Definition(header) => self.definition(*header, node, annotated_from),
            Form::Closure { parameters, body } => self.closure(parameters, *body, node),
            Form::Variable(variable) => return self.variable(*variable, node),
            Form::Assign { target, value } => {
                let value = self.value(*value, node);
                return self.assign(*target, value, false, node);
            }
            Form::Destructure { targets, value, declares } => {
                self.destructure(targets, *value, declares, node);
            }
            Form::Return(value) => {
                let value = self.value(*value, node);
                self.returns(value);
                shape = Shape::Exit;
            }
            Form::Throw => {
                self.children(node);
                shape = Shape::Exit;
            }
            Form::Jump => shape = Shape::Jump,
            Form::Branch { condition, then, otherwise } => {
                return self.branch(*condition, *then, *otherwise, node);
            }
            Form::Alternatives(forms) => {
                let values = forms.into_iter().map(|form| {
                    let guard = self.unknown_condition(node);
                    self.under(guard, form, node)
                });
                let values = values.collect();
                shape = self.either(values);
            }
            Form::Finally { body, cleanup } => {
                let value = self.value(*body, node);
                self.statement(cleanup.into(), node);
                shape = self.either([value].into());
            }
            expression => return self.expression(expression, node),
        }
        self.add(shape, node.span())
    }

    fn expression(&mut self, form: Form<'t>, node: Node<'t>) -> ExpressionId {
        let mut span = node.span();
        let shape = match form {
            Form::Absent => Shape::Absent,
            Form::With { subject, rest } => {
                let subject = self.value(*subject, node);
                let outer = self.subject.replace(subject);
                let value = self.value(*rest, node);
                self.subject = outer;
                return value;
            }
            Form::Subject => return self.subject.unwrap_or_else(|| self.add(Shape::Other, span)),
            Form::Spanning(span, form) => {
                let value = self.value(*form, node);
                self.outline.expressions[value.0 as usize].span = span;
                return value;
            }
            Form::Null => Shape::Null,
            Form::This => Shape::This,
            Form::Super => Shape::Super,
            Form::Name(name) => return self.name(name, node),
            Form::Text => {
                self.children(node);
                Shape::Text
            }
            Form::Member { object, name, access } => {
                let object = self.value(*object, node);
                span =
                    Span { start: span.start.min(self.outline[object].span.start), end: name.end };
                Shape::Member { object, name, access }
            }
            Form::Call(invocation) => return self.call(*invocation, node),
            Form::Element { collection, index } => {
                let collection = self.value(*collection, node);
                self.statement(*index, node);
                Shape::Element(collection)
            }
            Form::Unwrap(operand) => Shape::Unwrap(self.value(*operand, node)),
            Form::AddressOf(operand) => Shape::AddressOf(self.value(*operand, node)),
            Form::Not(operand) => Shape::Not(self.value(*operand, node)),
            Form::Cast { value, to } => {
                self.statement(to.into(), node);
                Shape::Cast { value: self.value(*value, node), to: to.span() }
            }
            Form::Binary(operator, left, right) => {
                let left = self.value(*left, node);
                let guard = match operator {
                    Operator::And => self.guarded(left, true, true),
                    Operator::Or => self.guarded(left, false, true),
                    _ => self.guard,
                };
                Shape::Binary(operator, left, self.under(guard, *right, node))
            }
            Form::List(items) => Shape::List(self.values(items, node)),
            Form::Labelled { label, value } => {
                Shape::Labelled { label, value: self.value(*value, node) }
            }
            _ => Shape::Other,
        };
        self.add(shape, span)
    }

    fn sequence(&mut self, mut forms: Vec<Form<'t>>, node: Node<'t>) -> ExpressionId {
        let guard = self.guard;
        let last = forms.pop().unwrap_or(Form::Unknown);
        for form in forms {
            self.statement(form, node);
        }
        let value = self.value(last, node);
        self.guard = guard;
        value
    }

    fn name(&mut self, span: Span, node: Node<'t>) -> ExpressionId {
        let name = self.outline.text(span);
        if Some(name) == self.receiver {
            return self.add(Shape::This, span);
        }
        let is_call = self.outline.language.calls_without_parentheses
            && !name.starts_with(char::is_uppercase)
            && !self.locals.contains(name);
        if is_call {
            let callee = Form::Name(span);
            let call = Invocation { callee, arguments: Vec::new(), constructs: false, name: None };
            return self.call(call, node);
        }
        self.add(Shape::Name, span)
    }

    /// Reads a callee or a target, where a name stands for itself.
    fn place(&mut self, form: Form<'t>, node: Node<'t>) -> ExpressionId {
        let read = match form {
            Form::Node(inner) => (self.outline.language.read)(inner),
            Form::Name(span) => Some(Form::Name(span)),
            _ => None,
        };
        match read {
            Some(Form::Name(span)) if Some(self.outline.text(span)) != self.receiver => {
                self.add(Shape::Name, span)
            }
            _ => self.value(form, node),
        }
    }

    fn call(&mut self, invocation: Invocation<'t>, node: Node<'t>) -> ExpressionId {
        let Invocation { callee, arguments, constructs, name } = invocation;
        let callee = self.place(callee, node);
        let values = self.values(arguments, node);
        let arguments = values.iter().map(|&value| match self.outline[value].shape {
            Shape::Labelled { label, value } => Argument { label: Some(label), value },
            _ => Argument { label: None, value },
        });
        let arguments = arguments.collect();
        let expression = self.add(Shape::Call(self.outline.calls.len() as u32), node.span());
        self.outline.calls.push(Call {
            name: name.unwrap_or_else(|| self.outline.name_of(callee).unwrap_or_default().into()),
            line: self.outline.line_of(callee),
            caller: self.scope,
            callee,
            arguments,
            constructs,
            expression,
        });
        expression
    }

    fn guarded(&mut self, condition: ExpressionId, holds: bool, encloses: bool) -> Option<GuardId> {
        self.outline.guards.push(Guard { condition, holds, encloses, outer: self.guard });
        Some(GuardId(self.outline.guards.len() as u32 - 1))
    }

    fn unknown_condition(&mut self, node: Node<'t>) -> Option<GuardId> {
        let condition = self.add(Shape::Absent, node.span());
        self.guarded(condition, true, true)
    }

    fn under(&mut self, guard: Option<GuardId>, form: Form<'t>, node: Node<'t>) -> ExpressionId {
        let outer = std::mem::replace(&mut self.guard, guard);
        let value = self.value(form, node);
        self.guard = outer;
        value
    }

    fn branch(
        &mut self,
        condition: Form<'t>,
        then: Form<'t>,
        otherwise: Form<'t>,
        node: Node<'t>,
    ) -> ExpressionId {
        let condition = self.value(condition, node);
        let values = [(then, true), (otherwise, false)].map(|(form, holds)| {
            let guard = self.guarded(condition, holds, true);
            self.under(guard, form, node)
        });
        let value = self.add(self.either(values.into()), node.span());
        let leaves = values.map(|id| matches!(self.outline[id].shape, Shape::Exit | Shape::Jump));
        if leaves[0] != leaves[1] {
            // Holds until the enclosing block puts its own guard back.
            self.guard = self.guarded(condition, leaves[1], false);
        }
        value
    }

    fn either(&self, values: Box<[ExpressionId]>) -> Shape {
        let all_exit = values.iter().all(|&id| self.outline[id].shape == Shape::Exit);
        if all_exit { Shape::Exit } else { Shape::Either(values) }
    }

    fn returns(&mut self, value: ExpressionId) {
        if let Some(function) = self.scope.filter(|_| self.closure.is_none()) {
            self.outline.returns.push(Return { function, value });
        }
    }
}

//! What a node means, in terms that all languages share.

use super::node::{Node, children};
use super::{Access, Import, Imported, Kind, Operator, Span};

type Part<'t> = Box<Form<'t>>;

/// The expressions among these become the [`Shape`](super::Shape) of the same name.
pub(super) enum Form<'t> {
    /// Whatever this other node means.
    Node(Node<'t>),
    Absent,
    /// A value of which nothing is known.
    Unknown,
    /// Forms in order, with the value of the last.
    Sequence(Vec<Form<'t>>),
    /// The node's children in order, with the value of the last.
    Block,
    /// The node's children, which may not run: a loop, a `case`, a `catch`.
    Maybe,
    /// Says that assignments to this name reach a variable outside the function.
    Outer(Span),
    Package(String),
    Import(Import),
    /// A decorator or attribute that belongs to the definition after it.
    Annotation,
    Definition(Box<Header<'t>>),
    Closure {
        parameters: Vec<Variable<'t>>,
        body: Part<'t>,
    },
    Variable(Box<Variable<'t>>),
    Assign {
        target: Part<'t>,
        value: Part<'t>,
    },
    /// Gives each target its position of one value.
    Destructure {
        targets: Vec<Node<'t>>,
        value: Part<'t>,
        declares: bool,
    },
    Return(Part<'t>),
    Throw,
    Jump,
    Branch {
        condition: Part<'t>,
        then: Part<'t>,
        otherwise: Part<'t>,
    },
    /// Exactly one of these runs to its end; with none, control goes no further.
    Alternatives(Vec<Form<'t>>),
    /// Has the value of `body`, after which `cleanup` may run.
    Finally {
        body: Part<'t>,
        cleanup: Node<'t>,
    },
    /// Reads `rest`, in which [`Form::Subject`] stands for the value of `subject`.
    With {
        subject: Part<'t>,
        rest: Part<'t>,
    },
    Subject,
    /// An expression that no one node spans.
    Spanning(Span, Part<'t>),
    Null,
    This,
    Super,
    Name(Span),
    Text,
    Member {
        object: Part<'t>,
        name: Span,
        access: Access,
    },
    Call(Box<Invocation<'t>>),
    Element {
        collection: Part<'t>,
        index: Part<'t>,
    },
    Unwrap(Part<'t>),
    AddressOf(Part<'t>),
    Cast {
        value: Part<'t>,
        to: Node<'t>,
    },
    Not(Part<'t>),
    Binary(Operator, Part<'t>, Part<'t>),
    List(Vec<Form<'t>>),
    Labelled {
        label: Span,
        value: Part<'t>,
    },
}

/// A definition, before its body is read.
pub(super) struct Header<'t> {
    pub kind: Kind,
    pub name: String,
    pub name_span: Span,
    /// The node whose children make up the definition.
    pub node: Node<'t>,
    pub body: Option<Node<'t>>,
    /// Set where the definition is written outside the type that it belongs to.
    pub owner: Option<String>,
    /// The name by which the body calls its object, where that is no keyword.
    pub receiver: Option<&'t str>,
    pub parameters: Vec<Variable<'t>>,
    pub type_name: Option<Node<'t>>,
    pub bases: Vec<Node<'t>>,
    /// Whether the value of the body is returned with no `return`.
    pub returns_body: bool,
}

/// A parameter, variable or field.
pub(super) struct Variable<'t> {
    pub name: Span,
    pub type_name: Option<Node<'t>>,
    pub value: Form<'t>,
    pub variadic: bool,
    pub label: Option<Span>,
}

pub(super) struct Invocation<'t> {
    pub callee: Form<'t>,
    pub arguments: Vec<Form<'t>>,
    pub constructs: bool,
    /// Set where the name is not written in one piece.
    pub name: Option<String>,
}

impl<'t> Header<'t> {
    pub(super) fn new(kind: Kind, node: Node<'t>, name: Node<'t>) -> Self {
        Self::called(kind, node, name.text(), name.span())
    }

    /// For a node with a `name` field.
    pub(super) fn named(kind: Kind, node: Node<'t>) -> Option<Self> {
        Some(Self::new(kind, node, node.field("name")?))
    }

    /// For a definition that is named by a keyword, or not at all.
    pub(super) fn implied(kind: Kind, node: Node<'t>, name: &str) -> Self {
        let start = node.span().start;
        Self::called(kind, node, name, Span { start, end: start })
    }

    pub(super) fn called(kind: Kind, node: Node<'t>, name: &str, name_span: Span) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            name_span,
            node,
            body: node.field("body"),
            owner: None,
            receiver: None,
            parameters: Vec::new(),
            type_name: None,
            bases: Vec::new(),
            returns_body: false,
        }
    }
}

impl<'t> Variable<'t> {
    pub(super) fn new(
        name: Node<'t>,
        type_name: Option<Node<'t>>,
        value: impl Into<Form<'t>>,
    ) -> Self {
        Self { name: name.span(), type_name, value: value.into(), variadic: false, label: None }
    }

    /// A name that is given a value from elsewhere: a closure's parameter, a pattern's binding.
    pub(super) fn bound(name: Node<'t>) -> Self {
        Self::new(name, None, Form::Unknown)
    }
}

impl<'t> From<Node<'t>> for Form<'t> {
    fn from(node: Node<'t>) -> Self {
        Self::Node(node)
    }
}

impl<'t, T: Into<Form<'t>>> From<Option<T>> for Form<'t> {
    fn from(form: Option<T>) -> Self {
        form.map_or(Self::Absent, Into::into)
    }
}

impl<'t> From<Header<'t>> for Form<'t> {
    fn from(header: Header<'t>) -> Self {
        Self::Definition(Box::new(header))
    }
}

impl<'t> From<Variable<'t>> for Form<'t> {
    fn from(variable: Variable<'t>) -> Self {
        Self::Variable(Box::new(variable))
    }
}

pub(super) fn part<'t>(form: impl Into<Form<'t>>) -> Part<'t> {
    Box::new(form.into())
}

pub(super) fn forms<'t>(items: impl IntoIterator<Item: Into<Form<'t>>>) -> Vec<Form<'t>> {
    items.into_iter().map(Into::into).collect()
}

impl<'t> Form<'t> {
    pub(super) fn sequence(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::Sequence(forms(items))
    }

    pub(super) fn list(node: Node<'t>) -> Self {
        Self::List(forms(node.children()))
    }

    pub(super) fn import(node: Node<'t>, module: &str, what: Imported, alias: &str) -> Self {
        let (module, alias) = (module.to_owned(), alias.to_owned());
        Self::Import(Import { module, what, alias, line: node.line(), scope: None })
    }

    pub(super) fn import_all(node: Node<'t>, module: &str) -> Self {
        Self::import(node, module, Imported::Everything, "")
    }

    pub(super) fn import_name(node: Node<'t>, from: &str, name: &str, alias: Option<Node>) -> Self {
        Self::import(node, from, Imported::Name(name.to_owned()), alias.map_or(name, Node::text))
    }

    /// Imports the last part of a path from the rest of it.
    pub(super) fn import_path(node: Node<'t>, path: &str, dot: &str, alias: Option<Node>) -> Self {
        let (module, name) = path.rsplit_once(dot).unwrap_or(("", path));
        match module {
            "" => Self::import(node, name, Imported::Module, alias.map_or(name, Node::text)),
            _ => Self::import_name(node, module, name, alias),
        }
    }

    pub(super) fn closure(parameters: Vec<Variable<'t>>, body: impl Into<Self>) -> Self {
        Self::Closure { parameters, body: part(body) }
    }

    pub(super) fn assign(target: impl Into<Self>, value: impl Into<Self>) -> Self {
        Self::Assign { target: part(target), value: part(value) }
    }

    /// `left = right` or `left += right`, with those field names.
    pub(super) fn assignment(node: Node<'t>) -> Option<Self> {
        let (left, right) = (node.field("left")?, node.field("right")?);
        Some(Self::update(left, node.between(left, right), right))
    }

    pub(super) fn update(target: impl Into<Self>, operator: &str, value: Node<'t>) -> Self {
        match operator {
            "=" | "||=" | "??=" => Self::assign(target, value),
            _ => Self::assign(target, Self::Sequence(vec![value.into(), Self::Unknown])),
        }
    }

    pub(super) fn branch(
        condition: impl Into<Self>,
        then: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self {
        Self::Branch { condition: part(condition), then: part(then), otherwise: part(otherwise) }
    }

    /// An `if` or a `?:` whose fields have their usual names.
    pub(super) fn conditional(node: Node<'t>) -> Option<Self> {
        let condition = node.field("condition")?;
        Some(Self::branch(condition, node.field("consequence"), node.field("alternative")))
    }

    /// `if`, then `else if` and `else` clauses that the grammar lists side by side.
    pub(super) fn chain(node: Node<'t>, body: &str) -> Option<Self> {
        let clauses = std::iter::once(node).chain(node.fields("alternative"));
        let clauses: Vec<_> = clauses.take(super::walk::MAX_DEPTH).collect();
        Some(clauses.into_iter().rfold(
            Self::Absent,
            |rest, clause| match clause.field("condition") {
                Some(condition) => Self::branch(condition, clause.field(body), rest),
                None => clause.field("body").into(),
            },
        ))
    }

    /// A `while` loop. One on a constant is left only from inside.
    pub(super) fn repeat(node: Node<'t>) -> Option<Self> {
        let condition = node.field("condition")?;
        let body = Self::Sequence(vec![node.field("body").into(), Self::Unknown]);
        let endless = matches!(condition.text().trim_matches(['(', ')']), "true" | "True" | "1");
        let end = if endless { Self::Alternatives(Vec::new()) } else { Self::Unknown };
        let rest = node.field("alternative").map_or(end, Self::Node);
        Some(Self::Sequence(vec![Self::branch(condition, body, Self::Absent), rest]))
    }

    /// A loop that gives names to the items of a collection.
    pub(super) fn for_each(
        names: Vec<Node<'t>>,
        type_name: Option<Node<'t>>,
        collection: Option<Node<'t>>,
        body: impl Into<Self>,
    ) -> Self {
        let item = Self::element(collection, Self::Absent);
        let binding = match names[..] {
            [name] => Variable::new(name, type_name, item).into(),
            _ => Self::Destructure { targets: names, value: part(item), declares: true },
        };
        let body = Self::Sequence(vec![body.into(), Self::Unknown]);
        Self::Sequence(vec![binding, Self::branch(Self::Absent, body, Self::Absent), Self::Unknown])
    }

    pub(super) fn member(object: impl Into<Self>, name: Node<'t>, access: Access) -> Self {
        Self::Member { object: part(object), name: name.span(), access }
    }

    /// `object.name` or `object?.name`.
    pub(super) fn dotted(object: Node<'t>, name: Node<'t>) -> Self {
        let safe = object.between(object, name).starts_with(['?', '&']);
        Self::member(object, name, if safe { Access::NullSafe } else { Access::Plain })
    }

    pub(super) fn element(collection: impl Into<Self>, index: impl Into<Self>) -> Self {
        Self::Element { collection: part(collection), index: part(index) }
    }

    pub(super) fn call(callee: impl Into<Self>, arguments: Vec<Node<'t>>) -> Self {
        let (callee, arguments) = (callee.into(), forms(arguments));
        Self::Call(Box::new(Invocation { callee, arguments, constructs: false, name: None }))
    }

    /// A call with `function` and `arguments` fields.
    pub(super) fn function_call(node: Node<'t>) -> Option<Self> {
        Some(Self::call(node.field("function")?, children(node.field("arguments"))))
    }

    pub(super) fn construct(class: impl Into<Self>, arguments: Vec<Node<'t>>) -> Self {
        let (callee, arguments) = (class.into(), forms(arguments));
        Self::Call(Box::new(Invocation { callee, arguments, constructs: true, name: None }))
    }

    pub(super) fn cast(value: Option<Node<'t>>, to: Option<Node<'t>>) -> Option<Self> {
        Some(Self::Cast { value: part(value?), to: to? })
    }

    /// An operator between the node's first and last child.
    pub(super) fn binary(node: Node<'t>) -> Option<Self> {
        let operands = node.children();
        let (&left, &right) = (operands.first()?, operands.last()?);
        let operator = Operator::parse(node.between(left, right));
        (operands.len() == 2).then(|| Self::Binary(operator, part(left), part(right)))
    }

    /// A prefix operator on the node's last child.
    pub(super) fn unary(node: Node<'t>) -> Option<Self> {
        let operand = part(node.last()?);
        match node.text() {
            text if text.starts_with('!') || text.starts_with("not") => Some(Self::Not(operand)),
            text if text.starts_with('*') => Some(Self::Unwrap(operand)),
            text if text.starts_with('&') => Some(Self::AddressOf(operand)),
            _ => None,
        }
    }

    pub(super) fn labelled(label: Option<Node<'t>>, value: Option<Node<'t>>) -> Option<Self> {
        Some(match label {
            Some(label) => Self::Labelled { label: label.span(), value: part(value?) },
            None => value?.into(),
        })
    }
}

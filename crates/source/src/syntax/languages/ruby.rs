use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Operator, Span};

pub(super) static RUBY: Language = Language {
    name: "Ruby",
    extensions: &["rb", "rake"],
    family: Family::Ruby,
    null: "nil",
    constructor: Some("initialize"),
    implicit_this: true,
    dynamic: true,
    assignment_declares: true,
    calls_without_parentheses: true,
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "constant" => Form::Name(node.span()),
        "instance_variable" => {
            Form::Member { object: part(Form::This), name: unmarked(node), access: Access::Plain }
        }
        "nil" => Form::Null,
        "self" => Form::This,
        "super" => Form::call(Form::Super, Vec::new()),
        "string" | "simple_symbol" | "heredoc_body" => Form::Text,
        "scope_resolution" => Form::member(node.field("scope"), node.field("name")?, Access::Path),
        "element_reference" => {
            Form::element(node.field("object"), Form::sequence(node.children().split_off(1)))
        }
        "call" => call(node)?,
        "pair" if node.field("key")?.kind() == "hash_key_symbol" => {
            Form::labelled(node.field("key"), node.field("value"))?
        }
        "parenthesized_statements" | "then" | "else" | "block_body" | "when" => Form::Block,
        "body_statement" | "begin" => {
            let (handlers, statements): (Vec<_>, Vec<_>) =
                node.children().into_iter().partition(|child| child.is(&["rescue", "ensure"]));
            handlers.into_iter().fold(Form::sequence(statements), |body, cleanup| Form::Finally {
                body: part(body),
                cleanup,
            })
        }
        "case" => {
            let cases = Form::Alternatives(forms(node.children_of(&["when", "else"])));
            Form::Sequence(vec![node.field("value").into(), cases])
        }
        "unary" => Form::unary(node)?,
        "binary" => Form::binary(node)?,
        "if" | "elsif" | "conditional" => Form::conditional(node)?,
        "unless" => Form::branch(
            node.field("condition")?,
            node.field("alternative"),
            node.field("consequence"),
        ),
        "if_modifier" => Form::branch(node.field("condition")?, node.field("body"), Form::Absent),
        "unless_modifier" => {
            Form::branch(node.field("condition")?, Form::Absent, node.field("body"))
        }
        "rescue" | "for" | "until" => Form::Maybe,
        "while" => Form::repeat(node)?,
        "return" => Form::Return(part(node.first().and_then(Node::first))),
        "break" | "next" => Form::Sequence(vec![node.first().into(), Form::Jump]),
        "assignment" | "operator_assignment" => assignment(node)?,
        "exception_variable" => Variable::bound(node.first()?).into(),
        "block" | "do_block" => Form::closure(parameters(node), node.field("body")),
        "method" | "singleton_method" => {
            let header = Header::named(Kind::Function, node)?;
            Header { parameters: parameters(node), returns_body: true, ..header }.into()
        }
        "class" | "module" => class(node)?.into(),
        _ => return None,
    })
}

/// A name without its leading `@` or `:`.
fn unmarked(node: Node) -> Span {
    Span { start: node.span().start + 1, ..node.span() }
}

fn call(node: Node) -> Option<Form> {
    let method = node.field("method")?;
    let mut arguments = children(node.field("arguments"));
    arguments.extend(node.field("block"));
    Some(match (node.field("receiver"), method.text()) {
        (Some(class), "new") => Form::construct(class, arguments),
        (Some(value), "nil?") => Form::Binary(Operator::Equal, part(value), part(Form::Null)),
        (Some(receiver), _) => Form::call(Form::dotted(receiver, method), arguments),
        (None, "new") => Form::construct(Form::This, arguments),
        (None, "super") => Form::call(Form::Super, arguments),
        (None, "raise" | "fail") => {
            Form::Sequence(vec![Form::sequence(arguments), Form::Alternatives(Vec::new())])
        }
        (None, "require" | "require_relative") => {
            Form::import_all(node, arguments.first()?.unquoted())
        }
        (None, "attr_reader" | "attr_writer" | "attr_accessor") => {
            arguments.retain(|name| name.kind() == "simple_symbol");
            Form::sequence(arguments.into_iter().map(|name| Variable {
                name: unmarked(name),
                ..Variable::new(name, None, Form::Absent)
            }))
        }
        (None, _) => Form::call(method, arguments),
    })
}

fn assignment(node: Node) -> Option<Form> {
    let (left, right) = (node.field("left")?, node.field("right")?);
    Some(match left.kind() {
        "left_assignment_list" => {
            Form::Destructure { targets: left.children(), value: part(right), declares: false }
        }
        "call" => {
            let target = Form::dotted(left.field("receiver")?, left.field("method")?);
            Form::update(target, node.between(left, right), right)
        }
        _ => Form::assignment(node)?,
    })
}

fn parameters(node: Node) -> Vec<Variable> {
    let parameters = children(node.field("parameters")).into_iter().map(|item| {
        let variable = Variable::new(item.field("name").unwrap_or(item), None, item.field("value"));
        Variable { variadic: item.text().starts_with(['*', '&']), ..variable }
    });
    parameters.collect()
}

/// Mixins count as bases, ahead of the superclass.
fn class(node: Node) -> Option<Header> {
    let mixins = children(node.field("body")).into_iter().filter(|statement| {
        statement
            .field("method")
            .is_some_and(|method| matches!(method.text(), "include" | "extend" | "prepend"))
    });
    let mut bases: Vec<_> = mixins.flat_map(|mixin| children(mixin.field("arguments"))).collect();
    bases.extend(children(node.field("superclass")));
    let name = node.field("name")?;
    let kind = if node.kind() == "class" { Kind::Class } else { Kind::Interface };
    let owner =
        name.field("scope").map(|scope| scope.field("name").unwrap_or(scope).text().to_owned());
    Some(Header { bases, owner, ..Header::new(kind, node, name.field("name").unwrap_or(name)) })
}

use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Operator};

pub(super) static SWIFT: Language = Language {
    name: "Swift",
    extensions: &["swift"],
    family: Family::Swift,
    null: "nil",
    constructor: Some("init"),
    implicit_this: true,
    overloads: true,
    grammar: || tree_sitter_swift::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "simple_identifier" | "type_identifier" if node.text() == "Self" => Form::This,
        "simple_identifier" | "type_identifier" => Form::Name(node.span()),
        "nil" | "nil_literal" => Form::Null,
        "self_expression" => Form::This,
        "super_expression" => Form::Super,
        "line_string_literal" | "multi_line_string_literal" => Form::Text,
        "navigation_expression" => {
            Form::dotted(node.first()?, node.field("suffix")?.field("suffix")?)
        }
        "call_expression" | "constructor_expression" => call(node)?,
        "value_argument" => Form::labelled(node.field("name"), node.field("value"))?,
        "postfix_expression" if node.has("bang") => Form::Unwrap(part(node.first())),
        "prefix_expression" if node.text().starts_with('.') => {
            Form::member(Form::Unknown, node.last()?, Access::Path)
        }
        "prefix_expression" => Form::unary(node)?,
        "as_expression" => Form::cast(node.first(), node.last())?,
        "try_expression" | "await_expression" | "directly_assignable_expression" => {
            node.last()?.into()
        }
        "function_body" | "statements" | "computed_property" => Form::Block,
        "tuple_expression" => match node.children()[..] {
            [only] => only.into(),
            _ => Form::list(node),
        },
        "equality_expression" | "conjunction_expression" | "disjunction_expression" => {
            Form::binary(node)?
        }
        "nil_coalescing_expression" | "additive_expression" => Form::binary(node)?,
        "ternary_expression" => {
            Form::branch(node.field("condition")?, node.field("if_true"), node.field("if_false"))
        }
        "if_statement" | "guard_statement" | "while_statement" => branch(node),
        "switch_entry" | "do_statement" | "catch_block" => Form::Maybe,
        "for_statement" => {
            let names = node.field("item")?.descendants_of(&["simple_identifier"]);
            Form::for_each(names, None, node.field("collection"), node.child_of(&["statements"]))
        }
        "control_transfer_statement" if node.has("return") => {
            Form::Return(part(node.field("result")))
        }
        "control_transfer_statement" if node.text().starts_with("throw") => Form::Throw,
        "control_transfer_statement" => Form::Jump,
        "assignment" => Form::update(
            node.field("target")?,
            node.field("operator")?.text(),
            node.field("result")?,
        ),
        "property_declaration" | "protocol_property_declaration" => property(node)?,
        "enum_entry" => Form::sequence(node.fields("name").into_iter().map(Variable::bound)),
        "lambda_literal" => {
            let listed = node.field("type").map(|list| list.descendants_of(&["lambda_parameter"]));
            let names = listed.into_iter().flatten().filter_map(Node::first).map(Variable::bound);
            Form::closure(names.collect(), node.child_of(&["statements"]))
        }
        "function_declaration" | "protocol_function_declaration" | "init_declaration" => {
            function(node, Header::named(Kind::Function, node)?)
        }
        "deinit_declaration" => Header::implied(Kind::Function, node, "deinit").into(),
        "subscript_declaration" => {
            let header = Header::implied(Kind::Function, node, "subscript");
            function(node, Header { body: node.child_of(&["computed_property"]), ..header })
        }
        "class_declaration" | "protocol_declaration" => {
            let kind = match node.field("declaration_kind")?.text() {
                "extension" => Kind::Extension,
                "protocol" => Kind::Interface,
                _ => Kind::Class,
            };
            let name = node.field("name")?;
            let name = name.children_of(&["type_identifier"]).pop().unwrap_or(name);
            let bases = node.children_of(&["inheritance_specifier"]);
            Header { bases, ..Header::new(kind, node, name) }.into()
        }
        "typealias_declaration" => {
            Header { type_name: node.last(), ..Header::named(Kind::Alias, node)? }.into()
        }
        "import_declaration" => Form::import_all(node, node.last()?.text()),
        _ => return None,
    })
}

fn call(node: Node) -> Option<Form> {
    let (callee, suffix) = (node.first()?, node.last()?);
    let mut arguments = children(suffix.child_of(&["value_arguments"]));
    arguments.extend(suffix.children_of(&["lambda_literal"]));
    Some(match callee.kind() {
        _ if suffix.text().starts_with('[') => Form::element(callee, Form::sequence(arguments)),
        "user_type" => Form::construct(callee.first()?, arguments),
        _ if callee.text() == "fatalError" => Form::Throw,
        _ => Form::call(callee, arguments),
    })
}

/// The grammar lays the clauses of a condition out flat, `let name = value` among them.
fn branch(node: Node) -> Form {
    let all = node.children();
    let (before, after) =
        all.split_at(all.iter().position(|child| child.kind() == "else").unwrap_or(all.len()));
    let bound = node.fields("bound_identifier");
    let (mut clauses, mut pending, mut then) = (Vec::new(), None, None);
    for &child in before {
        match child.kind() {
            "statements" => then = Some(child),
            "value_binding_pattern" | "type_annotation" => {}
            _ if bound.contains(&child) => pending = Some(child),
            _ => clauses.push(match pending.take() {
                Some(name) => Variable::new(name, None, child).into(),
                None => Form::Node(child),
            }),
        }
    }
    // `if let name` with no value tests the variable of that name.
    clauses.extend(pending.map(Form::Node));
    let clauses = clauses.into_iter().take(MAX_CLAUSES);
    let condition = clauses.reduce(|all, next| Form::Binary(Operator::And, part(all), part(next)));
    let otherwise = match node.kind() {
        "guard_statement" => Form::Sequence(vec![after.get(1).copied().into(), Form::Jump]),
        _ => after.get(1).copied().into(),
    };
    Form::branch(condition, then, otherwise)
}

const MAX_CLAUSES: usize = 64;

/// A computed property is a method; a stored one is a variable.
fn property(node: Node) -> Option<Form> {
    let names = node.field("name")?.descendants_of(&["simple_identifier"]);
    let type_name = node.child_of(&["type_annotation"]).and_then(Node::first);
    let value = node.field("value");
    Some(match (&names[..], node.field("computed_value")) {
        (&[name], body @ Some(_)) => Header {
            body,
            type_name,
            returns_body: true,
            ..Header::new(Kind::Function, node, name)
        }
        .into(),
        (&[name], None) => {
            let observers = Form::closure(Vec::new(), node.child_of(&["willset_didset_block"]));
            Form::Sequence(vec![observers, Variable::new(name, type_name, value).into()])
        }
        _ => Form::Destructure { targets: names, value: part(value), declares: true },
    })
}

/// A default value is a sibling of its parameter.
fn function<'t>(node: Node<'t>, header: Header<'t>) -> Form<'t> {
    let (mut parameters, defaults) = (Vec::<Variable>::new(), node.fields("default_value"));
    for child in node.children() {
        match (child.children_of(&["simple_identifier"]).pop(), parameters.last_mut()) {
            (Some(name), _) if child.kind() == "parameter" => {
                let variable = Variable::new(name, child.last(), Form::Absent);
                let label = child
                    .child_of(&["simple_identifier"])
                    .filter(|label| label.text() != "_")
                    .map(Node::span);
                parameters.push(Variable {
                    variadic: child.text().ends_with("..."),
                    label,
                    ..variable
                });
            }
            (_, Some(previous)) if defaults.contains(&child) => previous.value = child.into(),
            _ => {}
        }
    }
    let type_name = node.after("->");
    Header { parameters, type_name, returns_body: type_name.is_some(), ..header }.into()
}

use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind};

pub(super) static KOTLIN: Language = Language {
    name: "Kotlin",
    extensions: &["kt", "kts"],
    family: Family::Jvm,
    implicit_this: true,
    overloads: true,
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    read,
    ..USUAL
};

const TYPES: &[&str] = &["user_type", "nullable_type", "function_type", "non_nullable_type"];
const BODIES: &[&str] = &["class_body", "enum_class_body"];

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" => match node.text() {
            "null" => Form::Null,
            "break" | "continue" => Form::Jump,
            _ => Form::Name(node.span()),
        },
        "this_expression" => Form::This,
        "super_expression" => Form::Super,
        "string_literal" | "multiline_string_literal" => Form::Text,
        "navigation_expression" => Form::dotted(node.first()?, node.last()?),
        "callable_reference" => match node.children()[..] {
            [class, name] => Form::member(class.first(), name, Access::Path),
            _ => return None,
        },
        "index_expression" => Form::element(node.first(), node.last()),
        "call_expression" => call(node)?,
        "constructor_invocation" => {
            Form::construct(node.first()?.last()?, children(node.child_of(&["value_arguments"])))
        }
        "value_argument" => Form::labelled(node.first().filter(|_| node.has("=")), node.last())?,
        "as_expression" => Form::cast(node.field("left"), node.field("right"))?,
        "parenthesized_expression" | "block" | "function_body" => Form::Block,
        "unary_expression" if node.text().ends_with("!!") && node.has("!!") => {
            Form::Unwrap(part(node.first()))
        }
        "unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "if_expression" => {
            Form::branch(node.field("condition")?, node.after(")"), node.after("else"))
        }
        "when_expression" => {
            let entries = Form::Alternatives(forms(node.children_of(&["when_entry"])));
            Form::Sequence(vec![node.child_of(&["when_subject"]).into(), entries])
        }
        "try_expression" | "catch_block" | "while_statement" => Form::Maybe,
        "when_entry" => Form::Block,
        "for_statement" => {
            let names = node.after("(")?.descendants_of(&["variable_declaration"]);
            let names = names.into_iter().filter_map(Node::first).collect();
            Form::for_each(names, None, node.after("in"), node.after(")"))
        }
        "return_expression" if node.field("label").is_some() => Form::Throw,
        "return_expression" => Form::Return(part(node.first())),
        "throw_expression" => Form::Throw,
        "assignment" => Form::assignment(node)?,
        "property_declaration" => property(node)?,
        "class_parameter" if node.has("val") || node.has("var") => {
            let value = Form::Sequence(vec![node.after("=").into(), Form::Unknown]);
            Variable::new(node.child_of(&["identifier"])?, node.child_of(TYPES), value).into()
        }
        "enum_entry" => Variable::new(
            node.child_of(&["identifier"])?,
            None,
            node.child_of(&["value_arguments", "class_body"]),
        )
        .into(),
        "lambda_literal" => lambda(node),
        "function_declaration" => function(node)?.into(),
        "secondary_constructor" | "anonymous_initializer" => {
            let name = if node.has("constructor") { "constructor" } else { "init" };
            let kind = if node.has("constructor") { Kind::Constructor } else { Kind::Function };
            let (body, parameters) = (node.child_of(&["block"]), parameters(node));
            Header { body, parameters, ..Header::implied(kind, node, name) }.into()
        }
        "class_declaration" | "object_declaration" => {
            let kind = if node.has("interface") { Kind::Interface } else { Kind::Class };
            class(node, Header::named(kind, node)?)
        }
        "object_literal" => class(node, Header::implied(Kind::Class, node, "object")),
        "type_alias" => {
            Header { type_name: node.last(), ..Header::new(Kind::Alias, node, node.field("type")?) }
                .into()
        }
        "package_header" => Form::Package(node.first()?.text().to_owned()),
        "import" if node.has("*") => Form::import_all(node, node.first()?.text()),
        "import" => Form::import_path(node, node.first()?.text(), ".", node.after("as")),
        _ => return None,
    })
}

/// `f(x) { … }` parses as a call of a call, but is one call with a last argument.
fn call(node: Node) -> Option<Form> {
    let lambda = node.child_of(&["annotated_lambda"]);
    let inner = node
        .first()
        .filter(|first| first.kind() == "call_expression" && !node.has("value_arguments"));
    let call = inner.unwrap_or(node);
    let mut arguments = children(call.child_of(&["value_arguments"]));
    arguments.extend(lambda);
    Some(Form::call(call.first()?, arguments))
}

fn property(node: Node) -> Option<Form> {
    let value = node.after("=");
    if let Some(names) = node.child_of(&["multi_variable_declaration"]) {
        let targets = names.children().into_iter().filter_map(Node::first).collect();
        return Some(Form::Destructure { targets, value: part(value), declares: true });
    }
    let declaration = node.child_of(&["variable_declaration"])?;
    let accessors = node.children_of(&["getter", "setter", "property_delegate"]);
    let value = match accessors[..] {
        [] => value.into(),
        _ => Form::Sequence(vec![
            Form::closure(Vec::new(), Form::sequence(accessors)),
            value.map_or(Form::Unknown, Form::Node),
        ]),
    };
    Some(
        Variable::new(declaration.child_of(&["identifier"])?, declaration.child_of(TYPES), value)
            .into(),
    )
}

fn lambda(node: Node) -> Form {
    let mut statements = node.children();
    let listed = statements.first().copied().filter(|first| first.kind() == "lambda_parameters");
    statements.retain(|statement| Some(*statement) != listed);
    let names = listed.into_iter().flat_map(|list| list.descendants_of(&["variable_declaration"]));
    let parameters = names
        .filter_map(|name| Some(Variable::new(name.first()?, name.child_of(TYPES), Form::Absent)));
    Form::closure(parameters.collect(), Form::sequence(statements))
}

fn function(node: Node) -> Option<Header> {
    let name = node.field("name")?;
    let (before, after): (Vec<_>, Vec<_>) = node
        .children_of(TYPES)
        .into_iter()
        .partition(|found| found.span().start < name.span().start);
    let extended =
        before.first().and_then(|found| found.descendants_of(&["identifier"]).first().copied());
    let body = node.child_of(&["function_body"]);
    Some(Header {
        body,
        owner: extended.map(|class| class.text().to_owned()),
        parameters: parameters(node),
        type_name: after.first().copied(),
        returns_body: body.is_some_and(|body| body.has("=")),
        ..Header::new(Kind::Function, node, name)
    })
}

/// A default value and `vararg` are siblings of their parameter.
fn parameters(node: Node) -> Vec<Variable> {
    let (mut parameters, mut variadic) = (Vec::<Variable>::new(), false);
    for item in children(node.child_of(&["function_value_parameters"])) {
        match (item.kind(), item.first(), parameters.last_mut()) {
            ("parameter_modifiers", ..) => variadic = item.text().contains("vararg"),
            ("parameter", Some(name), _) => {
                let variable = Variable::new(name, item.child_of(TYPES), Form::Absent);
                parameters.push(Variable { variadic: std::mem::take(&mut variadic), ..variable });
            }
            (_, _, Some(previous)) => previous.value = item.into(),
            _ => {}
        }
    }
    parameters
}

fn class<'t>(node: Node<'t>, header: Header<'t>) -> Form<'t> {
    let specifiers = children(node.child_of(&["delegation_specifiers"]));
    let bases =
        specifiers.into_iter().filter_map(|base| base.descendants_of(TYPES).first().copied());
    let listed = node
        .child_of(&["primary_constructor"])
        .map(|list| list.descendants_of(&["class_parameter"]));
    let parameters = listed.into_iter().flatten().filter_map(|item| {
        Some(Variable::new(item.child_of(&["identifier"])?, item.child_of(TYPES), item.after("=")))
    });
    Header {
        body: node.child_of(BODIES),
        bases: bases.collect(),
        parameters: parameters.collect(),
        ..header
    }
    .into()
}

use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Operator};

pub(super) static CSHARP: Language = Language {
    name: "C#",
    extensions: &["cs"],
    family: Family::CSharp,
    implicit_this: true,
    overloads: true,
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" => Form::Name(node.span()),
        "null_literal" => Form::Null,
        "this" | "this_expression" => Form::This,
        "base" | "base_expression" => Form::Super,
        "string_literal" | "verbatim_string_literal" | "raw_string_literal" => Form::Text,
        "interpolated_string_expression" => Form::Text,
        "generic_name" => Form::sequence(node.children().into_iter().rev()),
        "member_access_expression" => {
            Form::member(node.field("expression")?, plain(node.field("name")?), Access::Plain)
        }
        "conditional_access_expression" => {
            Form::With { subject: part(node.field("condition")?), rest: part(node.last()) }
        }
        "member_binding_expression" => {
            Form::member(Form::Subject, plain(node.field("name")?), Access::NullSafe)
        }
        "qualified_name" => {
            Form::member(node.field("qualifier"), plain(node.field("name")?), Access::Path)
        }
        "element_access_expression" => {
            Form::element(node.field("expression"), node.field("subscript"))
        }
        "invocation_expression" => Form::function_call(node)?,
        "object_creation_expression" => {
            let mut arguments = children(node.field("arguments"));
            arguments.extend(node.field("initializer"));
            Form::construct(node.field("type")?, arguments)
        }
        "constructor_initializer" => Form::call(
            if node.has("base") { Form::Super } else { Form::This },
            children(node.first()),
        ),
        "argument" if node.has("out") => Form::AddressOf(part(node.last())),
        "argument" if node.has("this") => Form::This,
        "argument" => Form::labelled(node.field("name"), node.last())?,
        "cast_expression" => Form::cast(node.field("value"), node.field("type"))?,
        "as_expression" => Form::cast(node.field("left"), node.field("right"))?,
        "parenthesized_expression" | "await_expression" | "expression_statement" => Form::Block,
        "block" | "arrow_expression_clause" | "constant_pattern" => Form::Block,
        "postfix_unary_expression" if node.has("!") => Form::Block,
        "postfix_unary_expression" => Form::assign(node.first()?, Form::Unknown),
        "prefix_unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "is_pattern_expression" => match node.field("pattern")?.text() {
            "not null" => Form::Binary(Operator::NotEqual, part(node.first()), part(Form::Null)),
            _ => Form::binary(node)?,
        },
        "conditional_expression" | "if_statement" => Form::conditional(node)?,
        "for_statement" | "switch_section" | "try_statement" | "catch_clause" => Form::Maybe,
        "while_statement" => Form::repeat(node)?,
        "foreach_statement" => {
            let names = node.field("left")?.descendants_of(&["identifier"]);
            Form::for_each(names, node.field("type"), node.field("right"), node.field("body"))
        }
        "return_statement" => Form::Return(part(node.first())),
        "throw_statement" | "throw_expression" => Form::Throw,
        "break_statement" | "continue_statement" | "goto_statement" => Form::Jump,
        "assignment_expression" => Form::assignment(node)?,
        "variable_declaration" => Form::sequence(
            node.children_of(&["variable_declarator"]).into_iter().map(|declarator| {
                let value = declarator.after("=");
                Some(match declarator.field("name") {
                    Some(name) => Variable::new(name, node.field("type"), value).into(),
                    None => Form::Node(value?),
                })
            }),
        ),
        "declaration_expression" | "declaration_pattern" | "catch_declaration" => {
            Variable::new(node.field("name")?, node.field("type"), Form::Unknown).into()
        }
        "enum_member_declaration" => Variable::bound(node.field("name")?).into(),
        "property_declaration" => property(node)?,
        "lambda_expression" => {
            Form::closure(parameters(node.field("parameters")), node.field("body"))
        }
        "method_declaration" | "constructor_declaration" | "local_function_statement" => {
            let body = node.field("body");
            Header {
                parameters: parameters(node.field("parameters")),
                type_name: node.field("returns").or(node.field("type")),
                returns_body: body.is_some_and(|body| body.kind() == "arrow_expression_clause"),
                ..Header::named(Kind::Function, node)?
            }
            .into()
        }
        "class_declaration" | "struct_declaration" | "record_declaration" | "enum_declaration" => {
            class(Kind::Class, node)?
        }
        "interface_declaration" => class(Kind::Interface, node)?,
        "namespace_declaration" => Header::named(Kind::Namespace, node)?.into(),
        "file_scoped_namespace_declaration" => {
            let name = node.field("name")?;
            let members =
                Form::sequence(node.children().into_iter().filter(|child| *child != name));
            Form::Sequence(vec![Form::Package(name.text().to_owned()), members])
        }
        "using_directive" => match node.field("name") {
            Some(alias) => Form::import_path(node, node.last()?.text(), ".", Some(alias)),
            None => Form::import_all(node, node.last()?.text()),
        },
        _ => return None,
    })
}

/// A name without its type arguments.
fn plain(name: Node) -> Node {
    name.first().unwrap_or(name)
}

/// A property with code in it is a method; one without is a field.
fn property(node: Node) -> Option<Form> {
    let (value, type_name) = (node.field("value"), node.field("type"));
    let arrow = value.filter(|value| value.kind() == "arrow_expression_clause");
    let accessors = node
        .field("accessors")
        .filter(|list| list.children().iter().any(|accessor| accessor.field("body").is_some()));
    Some(match arrow.or(accessors) {
        None => Variable::new(node.field("name")?, type_name, value).into(),
        body => Header {
            body,
            type_name,
            returns_body: arrow.is_some(),
            ..Header::named(Kind::Function, node)?
        }
        .into(),
    })
}

fn class(kind: Kind, node: Node) -> Option<Form> {
    let mut bases = children(node.child_of(&["base_list"]));
    bases.retain(|base| base.kind() != "argument_list");
    let parameters = parameters(node.child_of(&["parameter_list"]));
    Some(Header { bases, parameters, ..Header::named(kind, node)? }.into())
}

fn parameters(list: Option<Node>) -> Vec<Variable> {
    let listed =
        list.into_iter().flat_map(|list| list.descendants_of(&["parameter", "implicit_parameter"]));
    let parameters = listed.map(|item| {
        Variable::new(item.field("name").unwrap_or(item), item.field("type"), item.after("="))
    });
    // The grammar gives a `params` array no node of its own.
    let rest = list.and_then(|list| list.field("name"));
    parameters
        .chain(rest.map(|name| Variable { variadic: true, ..Variable::bound(name) }))
        .collect()
}

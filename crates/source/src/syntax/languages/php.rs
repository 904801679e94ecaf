use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Span};

pub(super) static PHP: Language = Language {
    name: "PHP",
    extensions: &["php", "phtml"],
    family: Family::Php,
    constructor: Some("__construct"),
    dynamic: true,
    assignment_declares: true,
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "name" | "variable_name" | "relative_scope" => match node.text() {
            "$this" | "self" | "static" => Form::This,
            "parent" => Form::Super,
            _ => Form::Name(node.span()),
        },
        "null" => Form::Null,
        "string" | "encapsed_string" | "heredoc" | "nowdoc" => Form::Text,
        "qualified_name" => Form::member(Form::Name(prefix(node)?), node.last()?, Access::Path),
        "member_access_expression" | "nullsafe_member_access_expression" => member(node)?,
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            Form::call(member(node)?, children(node.field("arguments")))
        }
        "scoped_property_access_expression" | "class_constant_access_expression" => {
            let name = node.last()?;
            Form::member(node.first(), name.first().unwrap_or(name), Access::Path)
        }
        "subscript_expression" => Form::element(node.first(), node.children().get(1).copied()),
        "function_call_expression" => Form::function_call(node)?,
        "object_creation_expression" => {
            Form::construct(node.first()?, children(node.child_of(&["arguments"])))
        }
        "argument" => Form::labelled(node.field("name"), node.last())?,
        "parenthesized_expression" | "compound_statement" | "expression_statement" => Form::Block,
        "catch_clause" => Form::Block,
        "unary_op_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "update_expression" => Form::assign(node.first()?, Form::Unknown),
        "conditional_expression" => Form::branch(
            node.field("condition")?,
            node.field("body").map_or(Form::Unknown, Form::Node),
            node.field("alternative"),
        ),
        "if_statement" => Form::chain(node, "body")?,
        "for_statement" => Form::Maybe,
        "while_statement" => Form::repeat(node)?,
        "foreach_statement" => {
            let names = node.after("as")?.descendants_of(&["variable_name"]);
            Form::for_each(names, None, node.first(), node.field("body"))
        }
        "try_statement" | "switch_block" => Form::Alternatives(forms(node.children())),
        "switch_statement" | "case_statement" | "default_statement" => Form::Block,
        "return_statement" => Form::Return(part(node.first())),
        "throw_expression" => Form::Throw,
        "break_statement" | "continue_statement" => Form::Jump,
        "assignment_expression" | "augmented_assignment_expression" => Form::assignment(node)?,
        "property_declaration" => {
            Form::sequence(node.children_of(&["property_element"]).into_iter().map(|element| {
                let name = element.field("name")?.first()?;
                Some(Variable::new(name, node.field("type"), element.field("default_value")))
            }))
        }
        "const_element" | "enum_case" => {
            Variable::new(node.child_of(&["name"])?, None, node.after("=")).into()
        }
        "anonymous_function" | "arrow_function" => {
            Form::closure(parameters(node), node.field("body"))
        }
        "function_definition" | "method_declaration" => function(node)?,
        "class_declaration" | "enum_declaration" => class(node, Header::named(Kind::Class, node)?),
        "anonymous_class" => class(node, Header::implied(Kind::Class, node, "class")),
        "interface_declaration" | "trait_declaration" => {
            class(node, Header::named(Kind::Interface, node)?)
        }
        "namespace_definition" => {
            let package = Form::Package(node.field("name")?.text().replace('\\', "."));
            Form::Sequence(vec![package, node.field("body").into()])
        }
        "namespace_use_declaration" => {
            let group = node.child_of(&["namespace_name"]).map_or("", Node::text);
            Form::sequence(node.descendants_of(&["namespace_use_clause"]).into_iter().map(
                |clause| {
                    let path = format!("{group}.{}", clause.first()?.text()).replace('\\', ".");
                    Some(Form::import_path(
                        clause,
                        path.trim_start_matches('.'),
                        ".",
                        clause.field("alias"),
                    ))
                },
            ))
        }
        _ => return None,
    })
}

/// The namespace of `A\B\name`, with its last backslash.
fn prefix(node: Node) -> Option<Span> {
    Some(Span { start: node.span().start, end: node.last()?.span().start })
}

fn member(node: Node) -> Option<Form> {
    let name = node.field("name")?;
    Some(match node.field("scope") {
        Some(scope) => Form::member(scope, name, Access::Path),
        None => Form::dotted(node.field("object")?, name),
    })
}

/// A constructor's promoted parameters also declare fields.
fn function(node: Node) -> Option<Form> {
    let (parameters, type_name) = (parameters(node), node.field("return_type"));
    let mut declared =
        vec![Header { parameters, type_name, ..Header::named(Kind::Function, node)? }.into()];
    for promoted in node.field("parameters")?.children_of(&["property_promotion_parameter"]) {
        let name = promoted.field("name")?.first()?;
        declared.push(Variable::new(name, promoted.field("type"), Form::Unknown).into());
    }
    Some(Form::Sequence(declared))
}

fn parameters(node: Node) -> Vec<Variable> {
    let parameters = children(node.field("parameters")).into_iter().filter_map(|item| {
        let variable =
            Variable::new(item.field("name")?, item.field("type"), item.field("default_value"));
        Some(Variable { variadic: item.kind() == "variadic_parameter", ..variable })
    });
    parameters.collect()
}

fn class<'t>(node: Node<'t>, header: Header<'t>) -> Form<'t> {
    let mut clauses = node.children_of(&["base_clause", "class_interface_clause"]);
    clauses.extend(header.body.into_iter().flat_map(|body| body.children_of(&["use_declaration"])));
    let bases =
        clauses.into_iter().flat_map(|clause| clause.children_of(&["name", "qualified_name"]));
    Header { bases: bases.collect(), ..header }.into()
}

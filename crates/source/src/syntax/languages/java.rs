use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind};

pub(super) static JAVA: Language = Language {
    name: "Java",
    extensions: &["java"],
    family: Family::Jvm,
    implicit_this: true,
    overloads: true,
    grammar: || tree_sitter_java::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "type_identifier" => Form::Name(node.span()),
        "null_literal" => Form::Null,
        "this" => Form::This,
        "super" => Form::Super,
        "string_literal" => Form::Text,
        "field_access" => Form::dotted(node.field("object")?, node.field("field")?),
        "scoped_type_identifier" | "method_reference" => {
            Form::member(node.first(), node.children().get(1..)?.last().copied()?, Access::Path)
        }
        "generic_type" => Form::sequence(node.children().into_iter().rev()),
        "array_access" => Form::element(node.field("array"), node.field("index")),
        "method_invocation" => {
            let name = node.field("name")?;
            let callee =
                node.field("object").map_or(name.into(), |object| Form::dotted(object, name));
            Form::call(callee, children(node.field("arguments")))
        }
        "explicit_constructor_invocation" => {
            Form::call(node.field("constructor")?, children(node.field("arguments")))
        }
        "object_creation_expression" => creation(node)?,
        "cast_expression" => Form::cast(node.field("value"), node.field("type"))?,
        "parenthesized_expression" | "block" | "expression_statement" => Form::Block,
        "unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "update_expression" => Form::assign(node.first()?, Form::Unknown),
        "ternary_expression" | "if_statement" => Form::conditional(node)?,
        "for_statement" | "switch_block_statement_group" | "switch_rule" => Form::Maybe,
        "try_statement" | "try_with_resources_statement" => Form::Maybe,
        "catch_clause" => Form::Maybe,
        "while_statement" => Form::repeat(node)?,
        "enhanced_for_statement" => {
            let names = vec![node.field("name")?];
            Form::for_each(names, node.field("type"), node.field("value"), node.field("body"))
        }
        "return_statement" => Form::Return(part(node.first())),
        "throw_statement" => Form::Throw,
        "break_statement" | "continue_statement" => Form::Jump,
        "assignment_expression" => Form::assignment(node)?,
        "local_variable_declaration" | "field_declaration" | "constant_declaration" => {
            Form::sequence(node.fields("declarator").into_iter().map(|declarator| {
                let name = declarator.field("name")?;
                Some(Variable::new(name, node.field("type"), declarator.field("value")))
            }))
        }
        "resource" => {
            Variable::new(node.field("name")?, node.field("type"), node.field("value")).into()
        }
        "catch_formal_parameter" => {
            Variable::new(node.field("name")?, node.child_of(&["catch_type"]), Form::Unknown).into()
        }
        "instanceof_expression" => {
            Variable::new(node.field("name")?, node.field("right"), node.field("left")).into()
        }
        "enum_constant" => {
            let value =
                Form::Sequence(vec![Form::sequence(node.children().split_off(1)), Form::Unknown]);
            Variable::new(node.field("name")?, None, value).into()
        }
        "lambda_expression" => Form::closure(parameters(node), node.field("body")),
        "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
            let (parameters, type_name) = (parameters(node), node.field("type"));
            Header { parameters, type_name, ..Header::named(Kind::Function, node)? }.into()
        }
        "class_declaration" | "enum_declaration" | "record_declaration" => {
            class(Kind::Class, node)?
        }
        "interface_declaration" | "annotation_type_declaration" => class(Kind::Interface, node)?,
        "package_declaration" => Form::Package(node.last()?.text().to_owned()),
        "import_declaration" if node.has("asterisk") => {
            Form::import_all(node, node.first()?.text())
        }
        "import_declaration" => Form::import_path(node, node.first()?.text(), ".", None),
        _ => return None,
    })
}

fn class(kind: Kind, node: Node) -> Option<Form> {
    let clauses = node.children_of(&["superclass", "super_interfaces", "extends_interfaces"]);
    let types = ["type_identifier", "scoped_type_identifier", "generic_type"];
    let bases = clauses.into_iter().flat_map(|clause| clause.descendants_of(&types)).collect();
    Some(Header { bases, parameters: parameters(node), ..Header::named(kind, node)? }.into())
}

fn creation(node: Node) -> Option<Form> {
    let class = node.field("type")?;
    let creation = Form::construct(class, children(node.field("arguments")));
    let Some(body) = node.child_of(&["class_body"]) else { return Some(creation) };
    let name = class.child_of(&["type_identifier"]).unwrap_or(class).text();
    let anonymous = Header::implied(Kind::Class, body, &format!("new {name}"));
    Some(Form::Sequence(vec![Header { bases: vec![class], ..anonymous }.into(), creation]))
}

fn parameters(node: Node) -> Vec<Variable> {
    let kinds = ["formal_parameter", "spread_parameter", "identifier"];
    let listed = node.field("parameters").map(|list| list.descendants_of(&kinds));
    let parameters = listed.into_iter().flatten().map(|parameter| {
        let spread = parameter.child_of(&["variable_declarator"]);
        let name = spread.unwrap_or(parameter).field("name").unwrap_or(parameter);
        let variable = Variable::new(name, parameter.field("type"), Form::Absent);
        Variable { variadic: spread.is_some(), ..variable }
    });
    parameters.collect()
}

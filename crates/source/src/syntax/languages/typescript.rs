//! TypeScript and ArkTS, as far as they go beyond JavaScript.

use super::Language;
use super::javascript::{self, SCRIPT, annotated, class, field, function};
use crate::syntax::form::{Form, Header, Variable};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind};

pub(super) static TYPESCRIPT: Language = Language {
    name: "TypeScript",
    extensions: &["ts", "mts", "cts"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    read,
    ..SCRIPT
};

pub(super) static TSX: Language = Language {
    name: "TypeScript",
    extensions: &["tsx"],
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    read,
    ..SCRIPT
};

pub(super) static ARKTS: Language = Language {
    name: "ArkTS",
    extensions: &["ets"],
    grammar: || tree_sitter_arkts::LANGUAGE.into(),
    read,
    ..SCRIPT
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "type_identifier" => Form::Name(node.span()),
        "nested_type_identifier" => {
            Form::member(node.field("module"), node.field("name")?, Access::Path)
        }
        "non_null_expression" | "satisfies_expression" => node.first()?.into(),
        "as_expression" => Form::cast(node.first(), node.after("as"))?,
        "public_field_definition" | "property_signature" => field(node, node.field("name")?),
        "method_signature" | "abstract_method_signature" | "function_signature" => {
            function(node, node.field("name")?).into()
        }
        "method_definition" if node.field("name")?.text() == "constructor" => constructor(node)?,
        "abstract_class_declaration" | "struct_declaration" | "enum_declaration" => {
            class(node, node.field("name")?).into()
        }
        "interface_declaration" => {
            let bases = children(node.child_of(&["extends_type_clause"]));
            Header { bases, ..Header::named(Kind::Interface, node)? }.into()
        }
        "type_alias_declaration" => {
            let value = node.field("value")?;
            match value.kind() {
                "object_type" => Header::new(Kind::Interface, value, node.field("name")?).into(),
                _ => Header { type_name: Some(value), ..Header::named(Kind::Alias, node)? }.into(),
            }
        }
        // The members of a type with no name define nothing.
        "object_type" => Form::sequence(node.descendants_of(&["type_annotation"])),
        "internal_module" => Header::named(Kind::Namespace, node)?.into(),
        "arkui_component_expression" => {
            let (component, mut rest) = (node.field("function")?, node.children());
            rest.retain(|child| *child != component);
            Form::call(component, rest)
        }
        _ => return javascript::read(node),
    })
}

/// A parameter with a modifier also declares a field.
fn constructor(node: Node) -> Option<Form> {
    let mut declared = vec![function(node, node.field("name")?).into()];
    for parameter in children(node.field("parameters")) {
        if parameter.has("accessibility_modifier") || parameter.has("readonly") {
            let type_name = annotated(parameter, "type");
            declared
                .push(Variable::new(parameter.field("pattern")?, type_name, Form::Unknown).into());
        }
    }
    Some(Form::Sequence(declared))
}

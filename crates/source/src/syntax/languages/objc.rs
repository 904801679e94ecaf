use super::{Family, Language, USUAL, c};
use crate::syntax::form::{Form, Header, Invocation, Variable, forms};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind};

pub(super) static OBJC: Language = Language {
    name: "Objective-C",
    extensions: &["m", "mm"],
    family: Family::C,
    null: "nil",
    constructor: Some("init"),
    grammar: || tree_sitter_objc::LANGUAGE.into(),
    prepare: super::preprocessor::blank_noise,
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" => match node.text() {
            "self" => Form::This,
            "super" => Form::Super,
            "nil" | "Nil" => Form::Null,
            _ => Form::Name(node.span()),
        },
        "message_expression" => message(node)?,
        "selector_expression" => Form::Text,
        "block_literal" => {
            Form::closure(c::parameters(node.child_of(&["parameter_list"])), node.last())
        }
        "throw_statement" => Form::Throw,
        "method_definition" | "method_declaration" => method(node)?.into(),
        "struct_declaration" => {
            let type_name =
                node.child_of(&["type_identifier", "generic_specifier", "typedefed_specifier"]);
            Form::sequence(node.children_of(&["struct_declarator"]).into_iter().map(|declarator| {
                Some(Variable::new(c::declared(declarator)?.0, type_name, Form::Absent))
            }))
        }
        "class_interface" | "class_implementation" | "protocol_declaration" => {
            let kind = match node.kind() {
                "protocol_declaration" => Kind::Interface,
                "class_interface" if !node.has("(") => Kind::Class,
                _ => Kind::Extension,
            };
            let protocols =
                children(node.child_of(&["parameterized_arguments", "protocol_reference_list"]));
            let bases = node.field("superclass").into_iter().chain(protocols).collect();
            Header { bases, ..Header::new(kind, node, node.child_of(&["identifier"])?) }.into()
        }
        _ => return c::read(node),
    })
}

/// A method's name is its whole selector, such as `initWithName:age:`.
fn selector(keywords: &[Node], has_arguments: bool) -> String {
    let colon = if has_arguments { ":" } else { "" };
    keywords.iter().flat_map(|keyword| [keyword.text(), colon]).collect()
}

fn message(node: Node) -> Option<Form> {
    let (receiver, keywords) = (node.field("receiver")?, node.fields("method"));
    let first = *keywords.first()?;
    if matches!(first.text(), "alloc" | "new") {
        return Some(Form::construct(receiver, Vec::new()));
    }
    let mut arguments = node.children();
    arguments.retain(|child| *child != receiver && !keywords.contains(child));
    Some(Form::Call(Box::new(Invocation {
        name: Some(selector(&keywords, !arguments.is_empty())),
        callee: Form::member(receiver, first, Access::NullSafe),
        arguments: forms(arguments),
        constructs: false,
    })))
}

fn method(node: Node) -> Option<Header> {
    fn type_of(node: Node) -> Option<Node> {
        node.child_of(&["method_type"])?.child_of(&["type_name"])
    }
    let listed = node.children_of(&["method_parameter"]);
    let mut keywords = node.children_of(&["identifier"]);
    keywords.truncate(listed.len().max(1));
    let parameters = listed.iter().filter_map(|&parameter| {
        Some(Variable::new(parameter.child_of(&["identifier"])?, type_of(parameter), Form::Absent))
    });
    Some(Header {
        name: selector(&keywords, !listed.is_empty()),
        body: node.child_of(&["compound_statement"]),
        parameters: parameters.collect(),
        type_name: type_of(node),
        ..Header::new(Kind::Function, node, *keywords.first()?)
    })
}

use super::{Family, Language, USUAL, c};
use crate::syntax::form::{Form, Header, forms};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Span};

pub(super) static CPP: Language = Language {
    name: "C++",
    extensions: &["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "ipp", "inl", "cu"],
    family: Family::C,
    null: "nullptr",
    implicit_this: true,
    overloads: true,
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    prepare: super::preprocessor::blank_noise,
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "namespace_identifier" => Form::Name(node.span()),
        "this" => Form::This,
        "raw_string_literal" => Form::Text,
        "qualified_identifier" => path(node)?,
        "template_function" | "template_type" => Form::sequence(node.children().into_iter().rev()),
        "call_expression" => call(node).or_else(|| c::read(node))?,
        "new_expression" => Form::construct(node.field("type")?, children(node.field("arguments"))),
        "delete_expression" => {
            let start = node.span().start + node.text().find("delete")? as u32;
            Form::call(Form::Name(Span { start, end: start + 6 }), vec![node.last()?])
        }
        "field_initializer" => {
            let value = Form::sequence(children(node.last()));
            Form::assign(
                Form::member(Form::This, node.child_of(&["field_identifier"])?, Access::Plain),
                value,
            )
        }
        "condition_clause" => Form::Block,
        "for_range_loop" => {
            let names = node.field("declarator")?.descendants_of(&["identifier"]);
            Form::for_each(names, node.field("type"), node.field("right"), node.field("body"))
        }
        "try_statement" => Form::Alternatives(forms(node.children())),
        "throw_statement" => Form::Throw,
        "lambda_expression" => {
            let list = node.field("declarator").and_then(|found| found.field("parameters"));
            Form::closure(c::parameters(list), node.field("body"))
        }
        "class_specifier" | "struct_specifier" if node.field("body").is_some() => {
            let mut bases = children(node.child_of(&["base_class_clause"]));
            bases.retain(|base| base.kind() != "access_specifier");
            let mut name = node.field("name")?;
            while let Some(inner) = name.field("name") {
                name = inner;
            }
            Header { bases, ..Header::new(Kind::Class, node, name) }.into()
        }
        "alias_declaration" => {
            Header { type_name: node.field("type"), ..Header::named(Kind::Alias, node)? }.into()
        }
        "namespace_definition" => Header::named(Kind::Namespace, node)
            .unwrap_or_else(|| Header::implied(Kind::Namespace, node, ""))
            .into(),
        "friend_declaration" if !node.has("function_definition") => Form::Unknown,
        _ => return c::read(node),
    })
}

/// The grammar nests `a::b::c` to the right; members nest to the left.
fn path(node: Node) -> Option<Form> {
    let (mut path, mut rest) = (node.field("scope").map(Form::Node), node.field("name")?);
    for _ in 0..MAX_PATH {
        let is_last = rest.kind() != "qualified_identifier";
        let name = if is_last { rest } else { rest.field("scope")? };
        let name = name.field("name").unwrap_or(name);
        let step =
            path.map_or(Form::Name(name.span()), |path| Form::member(path, name, Access::Path));
        if is_last {
            return Some(step);
        }
        (path, rest) = (Some(step), rest.field("name")?);
    }
    None
}

const MAX_PATH: usize = 32;

/// The templates that read as calls but are casts or constructions.
fn call(node: Node) -> Option<Form> {
    let function = node.field("function")?;
    let template = function.child_of(&["template_function"]).unwrap_or(function);
    let target = template.field("arguments")?.first()?;
    let arguments = children(node.field("arguments"));
    match template.field("name")?.text() {
        "make_unique" | "make_shared" => Some(Form::construct(target.field("type")?, arguments)),
        name if name.ends_with("_cast") => Form::cast(arguments.first().copied(), Some(target)),
        _ => None,
    }
}

use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind};

pub(super) static C: Language = Language {
    name: "C",
    extensions: &["c", "h"],
    family: Family::C,
    null: "NULL",
    constructor: Some(""),
    grammar: || tree_sitter_c::LANGUAGE.into(),
    prepare: super::preprocessor::blank_noise,
    read,
    ..USUAL
};

const NAMES: &[&str] = &[
    "identifier",
    "field_identifier",
    "type_identifier",
    "primitive_type",
    "qualified_identifier",
    "destructor_name",
    "operator_name",
    "template_function",
];

pub(super) fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "type_identifier" => Form::Name(node.span()),
        "null" => Form::Null,
        "string_literal" => Form::Text,
        "field_expression" => {
            let name = node.field("field")?;
            let name = name.field("name").unwrap_or(name);
            // `a.b` cannot be a null dereference; `a->b` can.
            let access = if node.has("->") { Access::Plain } else { Access::NullSafe };
            Form::member(node.field("argument"), name, access)
        }
        "subscript_expression" => Form::element(node.field("argument"), node.last()),
        "call_expression" => call(node)?,
        "cast_expression" => Form::cast(node.field("value"), node.field("type"))?,
        "initializer_list" => Form::list(node),
        "initializer_pair" => {
            let name = node.fields("designator").pop()?.child_of(&["field_identifier"])?;
            Form::assign(Form::member(Form::Unknown, name, Access::Path), node.field("value"))
        }
        "parenthesized_expression" | "compound_statement" | "else_clause" => Form::Block,
        "expression_statement" => Form::Block,
        "unary_expression" | "pointer_expression" => Form::unary(node)?,
        "sizeof_expression" => Form::Unknown,
        "binary_expression" => Form::binary(node)?,
        "update_expression" => Form::assign(node.field("argument")?, Form::Unknown),
        "conditional_expression" | "if_statement" => Form::conditional(node)?,
        "for_statement" | "case_statement" => Form::Maybe,
        "while_statement" => Form::repeat(node)?,
        "return_statement" => Form::Return(part(node.first())),
        "break_statement" | "continue_statement" | "goto_statement" => Form::Jump,
        "assignment_expression" => Form::assignment(node)?,
        "declaration" | "field_declaration" => declaration(node),
        "function_definition" => function(node, node.field("declarator")?)?.into(),
        "function_declarator" => Form::sequence(node.children().split_off(1)),
        "struct_specifier" | "union_specifier" | "enum_specifier"
            if node.field("body").is_some() =>
        {
            Header::named(Kind::Class, node)?.into()
        }
        "enumerator" => Variable::new(node.field("name")?, None, node.field("value")).into(),
        "type_definition" => type_definition(node)?,
        "preproc_function_def" | "preproc_def" => {
            let kind =
                if node.field("parameters").is_some() { Kind::Macro } else { Kind::Variable };
            let parameters =
                children(node.field("parameters")).into_iter().map(Variable::bound).collect();
            Header { parameters, body: node.field("value"), ..Header::named(kind, node)? }.into()
        }
        "preproc_arg" => super::preprocessor::calls(node),
        "preproc_include" => Form::import_all(node, node.field("path")?.unquoted()),
        _ => return None,
    })
}

fn call(node: Node) -> Option<Form> {
    let call = Form::function_call(node)?;
    Some(match node.field("function")?.text() {
        "likely" | "unlikely" | "__builtin_expect" => node.field("arguments")?.first()?.into(),
        "abort" | "exit" | "_exit" => Form::Sequence(vec![call, Form::Alternatives(Vec::new())]),
        _ => call,
    })
}

/// The name inside a declarator, and the parameter list if the name is a function's.
pub(super) fn declared(mut declarator: Node) -> Option<(Node, Option<Node>)> {
    let mut parameters = None;
    while !declarator.is(NAMES) {
        // In `(*name)(…)` the list belongs to a pointer's type.
        match declarator.kind() {
            "function_declarator" => parameters = declarator.field("parameters"),
            "pointer_declarator" | "block_pointer_declarator" => parameters = None,
            _ => {}
        }
        declarator = declarator.field("declarator").or_else(|| declarator.first())?;
    }
    Some((declarator, parameters))
}

fn function<'t>(node: Node<'t>, declarator: Node<'t>) -> Option<Header<'t>> {
    let (mut name, list) = declared(declarator)?;
    let (list, mut owner) = (list?, None);
    while let Some(inner) = name.field("name") {
        let scope = name.field("scope").map(|scope| scope.field("name").unwrap_or(scope));
        (owner, name) = (scope.map(|scope| scope.text().to_owned()).or(owner), inner);
    }
    let type_name = node.field("type");
    let mut header = Header {
        owner,
        type_name,
        parameters: parameters(Some(list)),
        ..Header::new(Kind::Function, node, name)
    };
    // A macro that opens a function, such as `TEST(Cart, Empty)`, names it by its arguments.
    if type_name.is_none() && header.body.is_some() && is_macro_name(name.text()) {
        let arguments: String = list.text().split_whitespace().collect();
        header.name.push_str(&arguments);
    }
    Some(header)
}

pub(super) fn is_macro_name(name: &str) -> bool {
    name.len() > 3
        && name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
}

pub(super) fn parameters(list: Option<Node>) -> Vec<Variable> {
    let listed = children(list).into_iter().filter(|item| item.text() != "void");
    let mut parameters: Vec<_> = listed
        .map(|item| {
            let name = item.field("declarator").and_then(declared).map_or(item, |(name, _)| name);
            let variadic = item.kind().starts_with("variadic");
            Variable {
                variadic,
                ..Variable::new(name, item.field("type"), item.field("default_value"))
            }
        })
        .collect();
    parameters.extend(
        list.filter(|list| list.has("..."))
            .map(|list| Variable { variadic: true, ..Variable::bound(list) }),
    );
    parameters
}

fn declaration(node: Node) -> Form {
    let type_name = node.field("type");
    let defines_type = type_name.is_some_and(|found| found.field("body").is_some());
    let declarators = node.fields("declarator");
    let mut all = forms(type_name.filter(|_| defines_type || declarators.is_empty()));
    let type_name =
        type_name.and_then(|found| if defines_type { found.field("name") } else { Some(found) });
    for declarator in declarators {
        let value =
            declarator.field("value").or(node.field("default_value")).or(node.field("value"));
        all.push(match (declared(declarator), value) {
            (Some((_, Some(_))), _) => function(node, declarator).into(),
            (Some((name, _)), Some(list)) if list.kind() == "argument_list" => {
                Variable::new(name, type_name, Form::construct(type_name, list.children())).into()
            }
            (Some((name, _)), _) => Variable::new(name, type_name, value).into(),
            (None, _) => declarator.into(),
        });
    }
    Form::Sequence(all)
}

/// `typedef struct { … } name` defines the struct under that name.
fn type_definition(node: Node) -> Option<Form> {
    let (aliased, (name, _)) = (node.field("type")?, declared(node.field("declarator")?)?);
    Some(match (aliased.field("body"), aliased.field("name")) {
        (Some(_), None) => Header::new(Kind::Class, aliased, name).into(),
        (_, tag) if tag.is_some_and(|tag| tag.text() == name.text()) => aliased.into(),
        (_, tag) => {
            let alias =
                Header { type_name: tag.or(Some(aliased)), ..Header::new(Kind::Alias, name, name) };
            Form::Sequence(vec![aliased.into(), alias.into()])
        }
    })
}

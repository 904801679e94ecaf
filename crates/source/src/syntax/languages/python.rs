use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Imported, Kind};

pub(super) static PYTHON: Language = Language {
    name: "Python",
    extensions: &["py", "pyi", "pyw"],
    family: Family::Python,
    null: "None",
    constructor: Some("__init__"),
    dynamic: true,
    assignment_declares: true,
    grammar: || tree_sitter_python::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" => Form::Name(node.span()),
        "none" => Form::Null,
        "string" => Form::Text,
        "attribute" => Form::dotted(node.field("object")?, node.field("attribute")?),
        "call" => call(node)?,
        "keyword_argument" => Form::labelled(node.field("name"), node.field("value"))?,
        "subscript" => Form::element(node.field("value"), Form::sequence(node.fields("subscript"))),
        "parenthesized_expression" | "await" | "expression_statement" | "block" => Form::Block,
        "with_statement" | "except_clause" | "else_clause" | "case_clause" => Form::Block,
        "tuple" | "expression_list" => Form::list(node),
        "not_operator" => Form::unary(node)?,
        "boolean_operator" | "comparison_operator" | "binary_operator" => Form::binary(node)?,
        "conditional_expression" => match node.children()[..] {
            [then, condition, otherwise] => Form::branch(condition, then, otherwise),
            _ => return None,
        },
        "assignment" => assignment(node)?,
        "augmented_assignment" => Form::assignment(node)?,
        "named_expression" => Form::assign(node.field("name")?, node.field("value")?),
        "as_pattern" => Form::assign(
            node.field("alias")?.first()?,
            Form::Sequence(vec![node.first().into(), Form::Unknown]),
        ),
        "if_statement" => Form::chain(node, "consequence")?,
        "assert_statement" => {
            let failure = Form::Sequence(vec![
                node.children().get(1).copied().into(),
                Form::Alternatives(Vec::new()),
            ]);
            Form::branch(node.first()?, Form::Unknown, failure)
        }
        "while_statement" => Form::repeat(node)?,
        "for_statement" | "for_in_clause" => {
            let names = node.field("left")?.descendants_of(&["identifier"]);
            let each = Form::for_each(names, None, node.field("right"), node.field("body"));
            Form::Sequence(vec![each, node.field("alternative").map_or(Form::Unknown, Form::Node)])
        }
        "try_statement" => attempt(node),
        "match_statement" => {
            let cases = Form::Alternatives(forms(children(node.field("body"))));
            Form::Sequence(vec![Form::sequence(node.fields("subject")), cases])
        }
        "return_statement" => Form::Return(part(node.first())),
        "raise_statement" => Form::Throw,
        "break_statement" | "continue_statement" => Form::Jump,
        "global_statement" | "nonlocal_statement" => {
            Form::sequence(node.children().into_iter().map(|name| Form::Outer(name.span())))
        }
        "decorator" => Form::Annotation,
        "function_definition" => function(node)?.into(),
        "lambda" => Form::closure(parameters(node), node.field("body")),
        "class_definition" => {
            let mut bases = children(node.field("superclasses"));
            bases.retain(|base| base.kind() != "keyword_argument");
            Header { bases, ..Header::named(Kind::Class, node)? }.into()
        }
        "import_statement" => Form::sequence(node.fields("name").into_iter().map(import_module)),
        "import_from_statement" => import_from(node)?,
        _ => return None,
    })
}

fn call(node: Node) -> Option<Form> {
    let (function, arguments) = (node.field("function")?, node.field("arguments")?);
    Some(match arguments.kind() {
        _ if function.text() == "super" => Form::Super,
        "argument_list" => Form::call(function, arguments.children()),
        _ => Form::call(function, vec![arguments]),
    })
}

fn assignment(node: Node) -> Option<Form> {
    let (left, right) = (node.field("left")?, node.field("right"));
    Some(match (left.kind(), node.field("type")) {
        ("pattern_list" | "tuple_pattern" | "list_pattern", _) => {
            Form::Destructure { targets: left.children(), value: part(right), declares: false }
        }
        ("identifier", Some(type_name)) => Variable::new(left, Some(type_name), right).into(),
        (_, Some(to)) => Form::assign(left, Form::Cast { value: part(right), to }),
        _ => Form::assign(left, right),
    })
}

/// The `else` of a `try` carries on from its body.
fn attempt(node: Node) -> Form {
    let mut outcomes = vec![Form::sequence(node.children_of(&["block", "else_clause"]))];
    outcomes.extend(forms(node.children_of(&["except_clause"])));
    let outcome = Form::Alternatives(outcomes);
    match node.child_of(&["finally_clause"]) {
        Some(cleanup) => Form::Finally { body: part(outcome), cleanup },
        None => outcome,
    }
}

fn function(node: Node) -> Option<Header> {
    let mut parameters = parameters(node);
    let first =
        node.field("parameters")?.first().map(|first| first.first().unwrap_or(first).text());
    let receiver = first.filter(|name| matches!(*name, "self" | "cls" | "mcs"));
    if receiver.is_some() && !parameters.is_empty() {
        parameters.remove(0);
    }
    let type_name = node.field("return_type");
    let body = node.field("body").filter(|body| body.text() != "...");
    Some(Header { body, parameters, receiver, type_name, ..Header::named(Kind::Function, node)? })
}

fn parameters(node: Node) -> Vec<Variable> {
    let parameter =
        |node: Node<'_>| node.descendants_of(&["identifier"]).first().map(|name| name.span());
    children(node.field("parameters"))
        .into_iter()
        .filter_map(|node| {
            Some(Variable {
                name: parameter(node)?,
                type_name: node.field("type"),
                value: node.field("value").into(),
                variadic: node.text().starts_with('*'),
                label: None,
            })
        })
        .collect()
}

/// `import a.b` binds only `a`.
fn import_module(name: Node) -> Option<Form> {
    let (module, alias) = match name.field("alias") {
        Some(alias) => (name.field("name")?.text(), alias.text()),
        None => (name.first()?.text(), name.first()?.text()),
    };
    Some(Form::import(name, module, Imported::Module, alias))
}

fn import_from(node: Node) -> Option<Form> {
    let module = node.field("module_name")?.text();
    if node.has("wildcard_import") {
        return Some(Form::import_all(node, module));
    }
    Some(Form::sequence(node.fields("name").into_iter().map(|name| {
        let original = name.field("name").unwrap_or(name);
        Form::import_name(name, module, original.text(), name.field("alias"))
    })))
}

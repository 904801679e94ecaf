use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Imported, Kind};

pub(super) static GO: Language = Language {
    name: "Go",
    extensions: &["go"],
    family: Family::Go,
    null: "nil",
    constructor: Some(""),
    grammar: || tree_sitter_go::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => Form::Name(node.span()),
        "nil" => Form::Null,
        "interpreted_string_literal" | "raw_string_literal" => Form::Text,
        "selector_expression" => Form::dotted(node.field("operand")?, node.field("field")?),
        "qualified_type" => Form::member(node.field("package"), node.field("name")?, Access::Path),
        "generic_type" => Form::sequence(node.children().into_iter().rev()),
        "index_expression" => Form::element(node.field("operand"), node.field("index")),
        "call_expression" if node.field("function")?.text() == "panic" => Form::Throw,
        "call_expression" if node.field("function")?.text() == "new" => {
            Form::construct(node.field("arguments")?.first()?, Vec::new())
        }
        "call_expression" => Form::function_call(node)?,
        "composite_literal" => Form::construct(node.field("type")?, children(node.field("body"))),
        "keyed_element" => Form::labelled(node.first(), node.last())?,
        "type_assertion_expression" => Form::cast(node.field("operand"), node.field("type"))?,
        "parenthesized_expression" | "literal_element" | "expression_statement" => Form::Block,
        "block" | "statement_list" => Form::Block,
        "expression_list" => match node.children()[..] {
            [only] => only.into(),
            _ => Form::list(node),
        },
        "unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "inc_statement" | "dec_statement" => Form::assign(node.first()?, Form::Unknown),
        "if_statement" => {
            let condition = Form::Sequence(vec![
                node.field("initializer").into(),
                node.field("condition")?.into(),
            ]);
            Form::branch(condition, node.field("consequence"), node.field("alternative"))
        }
        "for_statement" | "expression_case" | "type_case" | "default_case" => Form::Maybe,
        "communication_case" => Form::Maybe,
        "range_clause" => {
            let mut names = children(node.field("left"));
            let item = names.split_off(names.len().min(1));
            let keys = Form::sequence(names.into_iter().map(Variable::bound));
            Form::for_each(item, None, node.field("right"), keys)
        }
        "return_statement" => Form::Return(part(node.first())),
        "break_statement" | "continue_statement" | "goto_statement" => Form::Jump,
        "short_var_declaration" | "assignment_statement" => assignment(node)?,
        "var_spec" | "const_spec" | "field_declaration" => {
            let (names, value) = (node.fields("name"), node.field("value"));
            match (&names[..], value) {
                // An embedded type is a field named after it.
                ([], _) => {
                    let name = *node.field("type")?.descendants_of(&["type_identifier"]).first()?;
                    Variable::new(name, node.field("type"), Form::Absent).into()
                }
                ([_, _, ..], Some(value)) => {
                    Form::Destructure { targets: names, value: part(value), declares: true }
                }
                _ => Form::sequence(
                    names.into_iter().map(|name| Variable::new(name, node.field("type"), value)),
                ),
            }
        }
        "func_literal" => Form::closure(parameters(node), node.field("body")),
        "function_declaration" | "method_declaration" | "method_elem" => function(node)?.into(),
        "type_spec" | "type_alias" => named_type(node)?.into(),
        "package_clause" => Form::Package(node.first()?.text().to_owned()),
        "import_spec" => import(node)?,
        _ => return None,
    })
}

fn assignment(node: Node) -> Option<Form> {
    let (left, right) = (node.field("left")?, node.field("right")?);
    let declares = node.kind() == "short_var_declaration";
    Some(match left.children()[..] {
        [name] if declares => Variable::new(name, None, right).into(),
        [target] => Form::update(target, node.between(left, right), right),
        _ => Form::Destructure { targets: left.children(), value: part(right), declares },
    })
}

fn function(node: Node) -> Option<Header> {
    let receiver = node.field("receiver").and_then(Node::first);
    let owner =
        receiver.and_then(|found| found.descendants_of(&["type_identifier"]).first().copied());
    // Of several results, the first is the value and the rest are errors or flags.
    let type_name = node.field("result").and_then(|result| match result.kind() {
        "parameter_list" => result.first()?.field("type"),
        _ => Some(result),
    });
    Some(Header {
        owner: owner.map(|owner| owner.text().to_owned()),
        receiver: receiver.and_then(|found| found.field("name")).map(Node::text),
        parameters: parameters(node),
        type_name,
        ..Header::named(Kind::Function, node)?
    })
}

fn parameters(node: Node) -> Vec<Variable> {
    let mut parameters = Vec::new();
    for group in children(node.field("parameters")) {
        let variadic = group.kind() == "variadic_parameter_declaration";
        let names = Some(group.fields("name")).filter(|names| !names.is_empty());
        parameters.extend(names.unwrap_or(vec![group]).into_iter().map(|name| Variable {
            variadic,
            ..Variable::new(name, group.field("type"), Form::Absent)
        }));
    }
    parameters
}

/// Embedded types count as bases, since their methods are promoted.
fn named_type(node: Node) -> Option<Header> {
    let shape = node.field("type")?;
    let (kind, bases) = match shape.kind() {
        "struct_type" => {
            let embedded =
                children(shape.first()).into_iter().filter(|field| field.field("name").is_none());
            (Kind::Class, embedded.filter_map(|field| field.field("type")).collect())
        }
        "interface_type" => (Kind::Interface, shape.children_of(&["type_elem"])),
        _ if node.kind() == "type_alias" => (Kind::Alias, Vec::new()),
        _ => (Kind::Class, Vec::new()),
    };
    let type_name = (kind == Kind::Alias).then_some(shape);
    Some(Header { bases, type_name, ..Header::named(kind, node)? })
}

fn import(node: Node) -> Option<Form> {
    let path = node.field("path")?.unquoted();
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
    let package = path.rsplit(['/', '.', '-']).find(|part| !is_version(part) && *part != "go")?;
    Some(match node.field("name").map_or(package, Node::text) {
        "." => Form::import_all(node, path),
        alias => Form::import(node, path, Imported::Module, alias),
    })
}

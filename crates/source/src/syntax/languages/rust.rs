use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Kind, Operator, Span};

pub(super) static RUST: Language = Language {
    name: "Rust",
    extensions: &["rs"],
    family: Family::Rust,
    null: "None",
    constructor: Some(""),
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    read,
    ..USUAL
};

fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "type_identifier" | "crate" | "super" => match node.text() {
            "None" => Form::Null,
            "Self" => Form::This,
            _ => Form::Name(node.span()),
        },
        "self" => Form::This,
        "string_literal" | "raw_string_literal" => Form::Text,
        "field_expression" => {
            Form::member(node.field("value"), node.field("field")?, Access::NullSafe)
        }
        "scoped_identifier" | "scoped_type_identifier" => {
            Form::member(node.field("path"), node.field("name")?, Access::Path)
        }
        "generic_type" | "generic_function" | "generic_type_with_turbofish" => {
            Form::sequence(node.children().into_iter().rev())
        }
        "index_expression" => Form::element(node.first(), node.last()),
        "call_expression" => call(node)?,
        "macro_invocation" => match node.field("macro")?.text() {
            "panic" | "unreachable" | "todo" | "unimplemented" | "bail" => Form::Throw,
            _ => Form::call(node.field("macro")?, vec![node.last()?]),
        },
        "token_tree" => tokens(node),
        "struct_expression" => Form::construct(node.field("name")?, children(node.field("body"))),
        "field_initializer" => Form::labelled(node.field("field"), node.field("value"))?,
        "shorthand_field_initializer" => Form::labelled(node.last(), node.last())?,
        "type_cast_expression" => Form::cast(node.field("value"), node.field("type"))?,
        "reference_expression" => node.field("value")?.into(),
        "expression_statement" => node.first()?.into(),
        "try_expression" => Form::Unwrap(part(node.first())),
        "parenthesized_expression" | "await_expression" | "else_clause" => Form::Block,
        "block" | "unsafe_block" | "match_arm" => Form::Block,
        "tuple_expression" => Form::list(node),
        "unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "if_expression" => Form::conditional(node)?,
        "while_expression" => Form::repeat(node)?,
        "match_expression" => {
            let arms = Form::Alternatives(forms(children(node.field("body"))));
            Form::Sequence(vec![node.field("value").into(), arms])
        }
        "match_pattern" => {
            let names = Form::sequence(bindings(node.first()?).into_iter().map(Variable::bound));
            Form::Sequence(vec![names, Form::sequence(node.children())])
        }
        "for_expression" => Form::for_each(
            bindings(node.field("pattern")?),
            None,
            node.field("value"),
            node.field("body"),
        ),
        "return_expression" => Form::Return(part(node.first())),
        "continue_expression" => Form::Jump,
        "break_expression" => Form::Sequence(vec![node.last().into(), Form::Jump]),
        "assignment_expression" | "compound_assignment_expr" => Form::assignment(node)?,
        "let_declaration" | "let_condition" => binding(node)?,
        "const_item" | "static_item" | "field_declaration" => {
            Variable::new(node.field("name")?, node.field("type"), node.field("value")).into()
        }
        "enum_variant" => Header::named(Kind::Field, node)?.into(),
        "closure_expression" => Form::closure(parameters(node), node.field("body")),
        "attribute_item" => Form::Annotation,
        "attribute" => Form::sequence(node.descendants_of(&["string_literal"])),
        "function_item" | "function_signature_item" => {
            let (parameters, type_name) = (parameters(node), node.field("return_type"));
            let returns_body = type_name.is_some();
            Header { parameters, type_name, returns_body, ..Header::named(Kind::Function, node)? }
                .into()
        }
        "macro_definition" => {
            Header { body: node.last(), ..Header::named(Kind::Macro, node)? }.into()
        }
        "struct_item" | "enum_item" | "union_item" => Header::named(Kind::Class, node)?.into(),
        "trait_item" => Header {
            bases: children(node.field("bounds")),
            ..Header::named(Kind::Interface, node)?
        }
        .into(),
        "type_item" => {
            Header { type_name: node.field("type"), ..Header::named(Kind::Alias, node)? }.into()
        }
        "impl_item" => {
            let extended = node.field("type")?;
            let name = extended.descendants_of(&["type_identifier"]).first().copied();
            let header = Header::new(Kind::Extension, node, name.unwrap_or(extended));
            Header { bases: node.field("trait").into_iter().collect(), ..header }.into()
        }
        "mod_item" if node.field("body").is_some() => Header::named(Kind::Namespace, node)?.into(),
        "mod_item" => Form::Unknown,
        "use_declaration" => use_tree(node.field("argument")?),
        _ => return None,
    })
}

/// `unwrap` is how Rust dereferences a null.
fn call(node: Node) -> Option<Form> {
    let function = node.field("function")?;
    match function.field("field").map(Node::text) {
        Some("unwrap" | "expect") => {
            let value = Form::Unwrap(part(function.field("value")));
            Some(Form::Sequence(vec![node.field("arguments").into(), value]))
        }
        _ if function.text().ends_with("ptr::null") || function.text().ends_with("null_mut") => {
            Some(Form::Null)
        }
        _ => Form::function_call(node),
    }
}

/// A macro's arguments are only tokens, but most are expressions, and tests keep their calls there.
fn tokens(node: Node) -> Form {
    let (mut done, mut previous, mut links) = (Vec::new(), None, 0);
    let mut start = 0;
    for token in node.children() {
        let joint = previous.map(|previous| node.between(previous, token));
        let is_name = token.kind() == "identifier";
        let is_arguments = token.kind() == "token_tree" && token.text().starts_with('(');
        links += 1;
        let form = match joint.filter(|_| links < MAX_CHAIN) {
            Some(".") if matches!(token.text(), "unwrap" | "expect") => {
                Form::Unwrap(part(done.pop()))
            }
            Some("")
                if is_arguments
                    && previous.is_some_and(|name| matches!(name.text(), "unwrap" | "expect")) =>
            {
                Form::Sequence(vec![token.into(), done.pop().into()])
            }
            Some(".") if is_name => Form::member(done.pop(), token, Access::NullSafe),
            Some("::") if is_name => Form::member(done.pop(), token, Access::Path),
            Some("" | "!")
                if is_arguments && previous.is_some_and(|name| name.kind() == "identifier") =>
            {
                Form::call(done.pop(), vec![token])
            }
            _ => {
                (links, start) = (0, token.span().start);
                token.into()
            }
        };
        done.push(if links == 0 {
            form
        } else {
            Form::Spanning(Span { start, ..token.span() }, part(form))
        });
        previous = Some(token);
    }
    done.push(Form::Unknown);
    Form::Sequence(done)
}

/// The most calls and members in a row that are read as one expression inside a macro.
const MAX_CHAIN: usize = 64;

fn bindings(pattern: Node) -> Vec<Node> {
    let kinds =
        ["identifier", "shorthand_field_identifier", "scoped_identifier", "scoped_type_identifier"];
    let mut names = pattern.descendants_of(&kinds);
    names.retain(|name| name.first().is_none() && !name.text().starts_with(char::is_uppercase));
    names
}

fn binding(node: Node) -> Option<Form> {
    let (pattern, value) = (node.field("pattern")?, node.field("value"));
    let declared = match bindings(pattern)[..] {
        [name] if name == pattern => Variable::new(name, node.field("type"), value).into(),
        [name] if pattern.text().starts_with("Some(") || pattern.text().starts_with("Ok(") => {
            Variable::new(name, None, Form::Binary(Operator::Or, part(value), part(Form::Unknown)))
                .into()
        }
        ref names => {
            Form::Destructure { targets: names.to_vec(), value: part(value), declares: true }
        }
    };
    Some(Form::Sequence(vec![declared, node.field("alternative").into(), Form::Unknown]))
}

fn parameters(node: Node) -> Vec<Variable> {
    let listed = children(node.field("parameters")).into_iter();
    let parameters =
        listed.filter(|item| !item.is(&["self_parameter", "attribute_item"])).map(|item| {
            let pattern = item.field("pattern").unwrap_or(item);
            let name = bindings(pattern).first().copied().unwrap_or(pattern);
            Variable::new(name, item.field("type"), Form::Absent)
        });
    parameters.collect()
}

fn use_tree(root: Node) -> Form {
    let (mut imports, mut pending) = (Vec::new(), vec![(String::new(), root)]);
    while let Some((prefix, node)) = pending.pop() {
        let joined = |path: Option<Node>| match (prefix.as_str(), path.map(Node::text)) {
            ("", path) => path.unwrap_or_default().to_owned(),
            (_, None | Some("self")) => prefix.clone(),
            (_, Some(path)) => format!("{prefix}::{path}"),
        };
        match node.kind() {
            "use_list" => {
                pending.extend(node.children().into_iter().rev().map(|item| (prefix.clone(), item)))
            }
            "scoped_use_list" => {
                pending.extend(node.field("list").map(|list| (joined(node.field("path")), list)))
            }
            "use_wildcard" => imports.push(Form::import_all(node, &joined(node.first()))),
            "use_as_clause" => {
                imports.push(Form::import_path(
                    node,
                    &joined(node.field("path")),
                    "::",
                    node.field("alias"),
                ));
            }
            _ => imports.push(Form::import_path(node, &joined(Some(node)), "::", None)),
        }
    }
    Form::Sequence(imports)
}

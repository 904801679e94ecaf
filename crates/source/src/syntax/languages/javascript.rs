use super::{Family, Language, USUAL};
use crate::syntax::form::{Form, Header, Variable, forms, part};
use crate::syntax::node::{Node, children};
use crate::syntax::{Access, Imported, Kind, Operator};

pub(super) const SCRIPT: Language = Language {
    family: Family::JavaScript,
    constructor: Some("constructor"),
    dynamic: true,
    ..USUAL
};

pub(super) static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    read,
    ..SCRIPT
};

const FUNCTIONS: &[&str] = &["arrow_function", "function_expression", "generator_function"];
const BINDINGS: &[&str] = &["identifier", "shorthand_property_identifier_pattern"];

pub(super) fn read(node: Node) -> Option<Form> {
    Some(match node.kind() {
        "identifier" | "shorthand_property_identifier" => Form::Name(node.span()),
        "null" | "undefined" => Form::Null,
        "this" => Form::This,
        "super" => Form::Super,
        "string" | "template_string" => Form::Text,
        "member_expression" => Form::dotted(node.field("object")?, node.field("property")?),
        "subscript_expression" if !node.has("optional_chain") => {
            Form::element(node.field("object"), node.field("index"))
        }
        "call_expression" => Form::function_call(node)?,
        "new_expression" => {
            Form::construct(node.field("constructor")?, children(node.field("arguments")))
        }
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let name =
                node.field("name").filter(|name| !name.text().starts_with(char::is_lowercase));
            match name {
                Some(component) => Form::call(component, node.fields("attribute")),
                None => Form::sequence(node.fields("attribute")),
            }
        }
        "jsx_closing_element" => Form::Unknown,
        "object" => Form::list(node),
        "pair" => {
            let (key, value) = (node.field("key")?, node.field("value")?);
            match named_value(key, value) {
                Some(header) if header.kind == Kind::Function => {
                    Header { kind: Kind::Method, ..header }.into()
                }
                Some(header) => header.into(),
                None => Form::labelled(Some(key), Some(value))?,
            }
        }
        "parenthesized_expression" | "await_expression" | "expression_statement" => Form::Block,
        "statement_block" | "else_clause" | "switch_case" | "switch_default" => Form::Block,
        "catch_clause" => Form::Block,
        "unary_expression" => Form::unary(node)?,
        "binary_expression" => Form::binary(node)?,
        "ternary_expression" | "if_statement" => Form::conditional(node)?,
        "for_statement" => Form::Maybe,
        "while_statement" => Form::repeat(node)?,
        "for_in_statement" => {
            let names = node.field("left")?.descendants_of(BINDINGS);
            Form::for_each(names, None, node.field("right"), node.field("body"))
        }
        "switch_statement" => {
            let mut cases = children(node.field("body"));
            let last = Form::Alternatives(forms(cases.pop()));
            Form::Sequence(vec![node.field("value").into(), Form::Alternatives(forms(cases)), last])
        }
        "try_statement" => {
            let body =
                Form::Alternatives(forms(node.children_of(&["statement_block", "catch_clause"])));
            match node.field("finalizer") {
                Some(cleanup) => Form::Finally { body: part(body), cleanup },
                None => body,
            }
        }
        "return_statement" => Form::Return(part(node.first())),
        "throw_statement" => Form::Throw,
        "break_statement" | "continue_statement" => Form::Jump,
        "assignment_expression" => assignment(node)?,
        "augmented_assignment_expression" => Form::assignment(node)?,
        "variable_declarator" => declarator(node)?,
        "field_definition" => field(node, node.field("property")?),
        "object_pattern" | "array_pattern" => Form::sequence(bindings(node)),
        "decorator" => Form::Annotation,
        "method_definition" => {
            Header { kind: Kind::Method, ..function(node, node.field("name")?) }.into()
        }
        "function_declaration" | "generator_function_declaration" => {
            function(node, node.field("name")?).into()
        }
        "arrow_function" | "function_expression" | "generator_function" => match node.field("name")
        {
            Some(name) => function(node, name).into(),
            None => {
                let patterns = node.field("parameters").map(|list| {
                    list.descendants_of(&["object_pattern", "array_pattern", "type_annotation"])
                });
                let inner = patterns
                    .into_iter()
                    .flatten()
                    .filter(|found| found.kind() != "type_annotation")
                    .flat_map(bindings);
                Form::closure(
                    parameters(node).into_iter().chain(inner).collect(),
                    node.field("body"),
                )
            }
        },
        "class_declaration" | "class" => class(node, node.field("name")?).into(),
        "import_statement" => import(node)?,
        "export_statement" => export(node)?,
        _ => return None,
    })
}

pub(super) fn function<'t>(node: Node<'t>, name: Node<'t>) -> Header<'t> {
    Header {
        name: name.unquoted().to_owned(),
        parameters: parameters(node),
        type_name: annotated(node, "return_type"),
        returns_body: node.field("body").is_some_and(|body| body.kind() != "statement_block"),
        ..Header::new(Kind::Function, node, name)
    }
}

pub(super) fn class<'t>(node: Node<'t>, name: Node<'t>) -> Header<'t> {
    let clauses = children(node.child_of(&["class_heritage"]));
    let bases = clauses.into_iter().flat_map(|clause| match clause.kind() {
        "extends_clause" => clause.fields("value"),
        "implements_clause" => clause.children(),
        _ => vec![clause],
    });
    Header { bases: bases.collect(), ..Header::new(Kind::Class, node, name) }
}

/// The type in one of TypeScript's `: Type` fields.
pub(super) fn annotated<'t>(node: Node<'t>, field: &str) -> Option<Node<'t>> {
    node.field(field)?.first()
}

fn parameters(node: Node) -> Vec<Variable> {
    let listed = node.field("parameter").into_iter().chain(children(node.field("parameters")));
    let parameters = listed.map(|node| {
        let name = node.field("pattern").or(node.field("left")).unwrap_or(node);
        let variadic = name.kind() == "rest_pattern";
        let name = name.first().filter(|_| variadic).unwrap_or(name);
        let default = node.field("value").or(node.field("right"));
        Variable { variadic, ..Variable::new(name, annotated(node, "type"), default) }
    });
    parameters.collect()
}

/// A function or class that takes its name from what it is assigned to.
fn named_value<'t>(name: Node<'t>, value: Node<'t>) -> Option<Header<'t>> {
    match value.kind() {
        "class" => Some(class(value, name)),
        _ => value.is(FUNCTIONS).then(|| function(value, name)),
    }
}

pub(super) fn field<'t>(node: Node<'t>, name: Node<'t>) -> Form<'t> {
    let value = node.field("value");
    match value.and_then(|value| named_value(name, value)) {
        Some(header) => header.into(),
        None => Variable::new(name, annotated(node, "type"), value).into(),
    }
}

fn declarator(node: Node) -> Option<Form> {
    let (name, value) = (node.field("name")?, node.field("value"));
    if let Some(import) = value.and_then(|value| require(name, value)) {
        return Some(import);
    }
    Some(match name.kind() {
        "array_pattern" if name.children().iter().all(|item| item.is(BINDINGS)) => {
            Form::Destructure { targets: name.children(), value: part(value), declares: true }
        }
        "object_pattern" => {
            let bindings = Form::sequence(name.children().into_iter().map(taken_out));
            Form::With { subject: part(value), rest: part(bindings) }
        }
        "array_pattern" => Form::Sequence(vec![value.into(), name.into()]),
        _ => field(node, name),
    })
}

/// One entry of `const { key, other: name, third = 1 } = subject`.
fn taken_out(entry: Node) -> Form {
    let key = entry.field("key").or(entry.field("left")).unwrap_or(entry);
    let name = entry.field("value").unwrap_or(key);
    if !name.is(BINDINGS) {
        return Form::sequence(bindings(entry));
    }
    let member = Form::member(Form::Subject, key, Access::Plain);
    match entry.field("right") {
        Some(default) => {
            Variable::new(name, None, Form::Binary(Operator::Or, part(member), part(default)))
                .into()
        }
        None => Variable::new(name, None, member).into(),
    }
}

/// The names that a pattern gives, apart from those in its default values.
fn bindings(pattern: Node) -> Vec<Variable> {
    let (mut names, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(node) = pending.pop() {
        match node.field("left").or(node.field("value")) {
            _ if node.is(BINDINGS) => names.push(Variable::bound(node)),
            Some(inner) => pending.push(inner),
            None => pending.extend(node.children()),
        }
    }
    names
}

fn assignment(node: Node) -> Option<Form> {
    let (left, right) = (node.field("left")?, node.field("right")?);
    if left.text() == "module.exports" {
        let name = right.field("name").or(Some(right).filter(|right| right.kind() == "identifier"));
        return Some(match required_module(right) {
            Some(module) => Form::import_all(node, module),
            None if right.kind() == "object" => right.into(),
            None => default_export(node, name, right),
        });
    }
    let named = left.field("property").and_then(|name| named_value(name, right));
    let Some(header) = named else { return Form::assignment(node) };
    let object = left.field("object")?.text().trim_end_matches(".prototype");
    let is_export = matches!(object, "exports" | "module.exports" | "this" | "window");
    let owner = object.rsplit('.').next().filter(|_| !is_export).map(str::to_owned);
    Some(Header { owner, ..header }.into())
}

fn default_export<'t>(node: Node<'t>, name: Option<Node<'t>>, value: Node<'t>) -> Form<'t> {
    match name {
        Some(name) => {
            let export = Form::import(node, "", Imported::Name(name.text().to_owned()), "default");
            Form::Sequence(vec![export, value.into()])
        }
        None => match named_value(node, value) {
            Some(header) => Header { name: "default".to_owned(), ..header }.into(),
            None => value.into(),
        },
    }
}

/// The module of `require("module")`, or of a native addon's loader.
fn required_module(value: Node<'_>) -> Option<&str> {
    let function = value.field("function")?;
    let argument = value.field("arguments")?.first()?;
    match function.text() {
        "require" => (argument.kind() == "string").then(|| argument.unquoted()),
        loader if loader.starts_with("require(") => ["bindings", "node-gyp-build"]
            .iter()
            .any(|name| loader.contains(name))
            .then_some("addon.node"),
        _ => None,
    }
}

fn require<'t>(name: Node<'t>, value: Node<'t>) -> Option<Form<'t>> {
    if let Some(member) = value.field("property") {
        let module = required_module(value.field("object")?)?;
        return Some(Form::import_name(name, module, member.text(), Some(name)));
    }
    let module = required_module(value)?;
    Some(match name.kind() {
        "object_pattern" => Form::sequence(name.children().into_iter().map(|binding| {
            let original = binding.field("key").unwrap_or(binding);
            Form::import_name(binding, module, original.text(), binding.field("value"))
        })),
        _ => Form::import(name, module, Imported::Module, name.text()),
    })
}

fn specifiers<'t>(node: Node<'t>, module: &str) -> Form<'t> {
    let kinds = [
        "import_specifier",
        "export_specifier",
        "namespace_import",
        "namespace_export",
        "identifier",
    ];
    Form::sequence(node.descendants_of(&kinds).into_iter().map(|item| {
        Some(match item.kind() {
            "identifier" => Form::import_name(item, module, "default", Some(item)),
            "namespace_import" | "namespace_export" => {
                Form::import(item, module, Imported::Module, item.first()?.text())
            }
            _ => Form::import_name(item, module, item.field("name")?.text(), item.field("alias")),
        })
    }))
}

fn import(node: Node) -> Option<Form> {
    let node = node.child_of(&["lazy_import_statement", "import_require_clause"]).unwrap_or(node);
    Some(specifiers(node, node.field("source")?.unquoted()))
}

fn export(node: Node) -> Option<Form> {
    let clause = node.child_of(&["export_clause", "namespace_export"]);
    let module = node.field("source").map(Node::unquoted);
    if let Some(clause) = clause {
        return Some(specifiers(clause, module.unwrap_or_default()));
    }
    if let Some(module) = module {
        return Some(Form::import_all(node, module));
    }
    let value =
        node.field("declaration").or(node.field("value")).filter(|_| node.has("default"))?;
    let name = value.field("name").or(Some(value).filter(|value| value.kind() == "identifier"));
    Some(default_export(node, name, value))
}

//! The languages, one module each.

mod c;
mod cpp;
mod csharp;
mod go;
mod java;
mod javascript;
mod kotlin;
mod objc;
mod php;
mod preprocessor;
mod python;
mod ruby;
mod rust;
mod swift;
mod typescript;

use std::borrow::Cow;

use super::form::Form;
use super::node::Node;

static LANGUAGES: &[&Language] = &[
    &c::C,
    &cpp::CPP,
    &csharp::CSHARP,
    &go::GO,
    &java::JAVA,
    &javascript::JAVASCRIPT,
    &kotlin::KOTLIN,
    &objc::OBJC,
    &php::PHP,
    &python::PYTHON,
    &ruby::RUBY,
    &rust::RUST,
    &swift::SWIFT,
    &typescript::ARKTS,
    &typescript::TSX,
    &typescript::TYPESCRIPT,
];

/// How one language is read, and how its names are looked up.
pub struct Language {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Languages of one family call each other with no bridge.
    pub family: Family,
    /// How the language spells null.
    pub null: &'static str,
    /// What every constructor is called, where it is not named after its class.
    pub constructor: Option<&'static str>,
    /// Whether a member can be named without `this`.
    pub implicit_this: bool,
    /// Whether functions of one name are told apart by their parameters.
    pub overloads: bool,
    /// Whether fields need no declaration, and a function that returns nothing gives null.
    pub dynamic: bool,
    pub(super) assignment_declares: bool,
    pub(super) calls_without_parentheses: bool,
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// Blanks out what would mislead the parser, keeping every offset.
    pub(super) prepare: fn(&str) -> Cow<'_, str>,
    /// `None` for a node that only holds others.
    pub(super) read: for<'t> fn(Node<'t>) -> Option<Form<'t>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// C, C++ and Objective-C.
    C,
    CSharp,
    Go,
    /// JavaScript, TypeScript and ArkTS.
    JavaScript,
    /// Java and Kotlin.
    Jvm,
    Php,
    Python,
    Ruby,
    Rust,
    Swift,
}

/// What a language has unless its module says otherwise.
const USUAL: Language = Language {
    name: "",
    extensions: &[],
    family: Family::C,
    null: "null",
    constructor: None,
    implicit_this: false,
    overloads: false,
    dynamic: false,
    assignment_declares: false,
    calls_without_parentheses: false,
    grammar: || tree_sitter_c::LANGUAGE.into(),
    prepare: |text| Cow::Borrowed(text),
    read: |_| None,
};

impl Language {
    pub(super) fn none() -> &'static Self {
        &USUAL
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        LANGUAGES.iter().copied()
    }

    /// The language that a file's name suggests.
    pub fn of_path(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        LANGUAGES.iter().copied().find(|language| language.extensions.contains(&extension))
    }

    /// Like [`Self::of_path`], but tells apart the three languages that share `.h`.
    pub fn of_file(path: &str, text: &str) -> Option<&'static Self> {
        let has_line = |starts: &[&str]| {
            text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
        };
        match path.ends_with(".h") {
            true if has_line(&["@interface", "@protocol"]) => Some(&objc::OBJC),
            true if has_line(&["class ", "namespace ", "template", "public:"]) => Some(&cpp::CPP),
            _ => Self::of_path(path),
        }
    }
}

impl std::fmt::Debug for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

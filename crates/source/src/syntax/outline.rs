//! What is known of one file.

use std::ops::{Index, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Expression, ExpressionId, Language, Shape, Span};

/// The facts of one file, each list in source order. Lines count from 1.
#[derive(Debug, Serialize, Deserialize)]
pub struct Outline {
    #[serde(skip, default = "Language::none")]
    pub language: &'static Language,
    /// The package or namespace that the whole file is in, with dots between its parts.
    pub package: Option<String>,
    /// A definition comes before those nested in it.
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    pub calls: Vec<Call>,
    pub assignments: Vec<Assignment>,
    pub returns: Vec<Return>,
    /// Whether some code was nested too deeply to be read.
    pub partial: bool,
    pub(super) guards: Vec<Guard>,
    pub(super) expressions: Vec<Expression>,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    line_starts: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DefinitionId(pub(super) u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub kind: Kind,
    pub name: String,
    /// `Class.method`, with every enclosing type and function but no package or namespace.
    pub qualified: String,
    /// The type that it is a member of, even where it is written outside that type.
    pub owner: Option<String>,
    pub parent: Option<DefinitionId>,
    /// From its first annotation to the end of its body.
    pub lines: RangeInclusive<u32>,
    /// The line of its name.
    pub line: u32,
    /// The annotations and modifiers before its name.
    pub head: Span,
    /// Without the receiver.
    pub parameters: Vec<Parameter>,
    /// As written: what a function returns, a variable holds or an alias stands for.
    pub type_name: Option<String>,
    /// The types that it extends or implements, as written.
    pub bases: Vec<String>,
    /// False for a prototype and for an abstract or native method.
    pub has_body: bool,
    /// Whether a function can reach its end without returning or throwing.
    pub falls_through: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Function,
    Method,
    Constructor,
    Macro,
    /// Also a struct, enum, record or object.
    Class,
    /// Also a trait, protocol or mixin.
    Interface,
    /// A block that adds members to a type defined elsewhere, such as `impl`.
    Extension,
    Alias,
    Namespace,
    Field,
    Variable,
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor | Self::Macro)
    }

    /// Whether the definitions inside it are its members.
    pub fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Extension)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub type_name: Option<String>,
    pub default: Option<ExpressionId>,
    pub variadic: bool,
    /// What a caller must write before the argument, as in Swift.
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// As written. Empty where a file exports one of its own names under another.
    pub module: String,
    pub what: Imported,
    /// The name that it has in this file. Empty for [`Imported::Everything`].
    pub alias: String,
    pub line: u32,
    pub scope: Option<DefinitionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Imported {
    Module,
    Name(String),
    Everything,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Unqualified. Empty where the callee is computed.
    pub name: String,
    /// The line of the name.
    pub line: u32,
    /// The innermost definition around it.
    pub caller: Option<DefinitionId>,
    pub callee: ExpressionId,
    pub arguments: Vec<Argument>,
    /// Whether the syntax says that it makes an object, as `new` does.
    pub constructs: bool,
    pub expression: ExpressionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub label: Option<Span>,
    pub value: ExpressionId,
}

/// An assignment, or the declaration of a variable or field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub target: ExpressionId,
    /// Unset for a declaration with no initial value.
    pub value: Option<ExpressionId>,
    pub type_name: Option<String>,
    pub declares: bool,
    /// The closure that it is written in, beyond which what it declares is not seen.
    pub closure: Option<Span>,
}

/// What a named function returns; the returns of a closure are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Return {
    pub function: DefinitionId,
    /// [`Shape::Absent`] for a bare `return`.
    pub value: ExpressionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GuardId(pub(super) u32);

/// A condition that code runs under: an enclosing branch, or an earlier one that leaves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    /// [`Shape::Absent`] where none is written, as for a `for` loop or a `catch`.
    pub condition: ExpressionId,
    /// Whether the condition is true there.
    pub holds: bool,
    /// Whether the code is inside the branch, rather than after an early exit.
    pub encloses: bool,
    pub outer: Option<GuardId>,
}

impl Outline {
    pub(super) fn new(language: &'static Language, text: &str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        Self {
            language,
            package: None,
            definitions: Vec::new(),
            imports: Vec::new(),
            calls: Vec::new(),
            assignments: Vec::new(),
            returns: Vec::new(),
            partial: false,
            guards: Vec::new(),
            expressions: Vec::new(),
            text: text.to_owned(),
            line_starts: std::iter::once(0).chain(breaks).collect(),
        }
    }

    /// Stands in for a file that is not code or could not be read.
    pub(crate) fn empty(path: &str) -> Self {
        Self::new(Language::of_path(path).unwrap_or(Language::none()), "")
    }

    /// Everything but the text, which whoever decodes it has anyway.
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(&(self.language.extensions.first(), self)).unwrap_or_default()
    }

    /// Gives `None` where the same text was read as another language.
    pub(crate) fn decode(bytes: &[u8], path: &str, text: &str) -> Option<Self> {
        let Self { language, text, line_starts, .. } =
            Self::new(Language::of_file(path, text)?, text);
        let (read_as, facts): (Option<&str>, Self) = postcard::from_bytes(bytes).ok()?;
        (read_as.as_ref() == language.extensions.first()).then_some(Self {
            language,
            text,
            line_starts,
            ..facts
        })
    }

    pub fn text(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// An expression as it is written.
    pub fn code(&self, expression: ExpressionId) -> &str {
        self.text(self[expression].span)
    }

    /// The text of a line, without its ending.
    pub fn line(&self, number: u32) -> &str {
        let (start, end) = (self.line_start(number), self.line_start(number.saturating_add(1)));
        self.text(Span { start, end }).trim_start_matches('\u{feff}').trim_end()
    }

    /// The offset at which a line starts, or the end of the text.
    pub fn line_start(&self, number: u32) -> u32 {
        let index = number.checked_sub(1).and_then(|index| self.line_starts.get(index as usize));
        index.copied().unwrap_or(self.text.len() as u32)
    }

    pub fn line_at(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line of a member's name, or the first line of any other expression.
    pub fn line_of(&self, expression: ExpressionId) -> u32 {
        self.line_at(self.name_span(expression).unwrap_or(self[expression].span).start)
    }

    pub fn definition_ids(&self) -> impl DoubleEndedIterator<Item = DefinitionId> + use<> {
        (0..self.definitions.len() as u32).map(DefinitionId)
    }

    pub fn expression_ids(&self) -> impl DoubleEndedIterator<Item = ExpressionId> + use<> {
        (0..self.expressions.len() as u32).map(ExpressionId)
    }

    /// The functions, methods and constructors that have a body.
    pub fn functions(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|found| found.kind.is_callable() && found.has_body)
    }

    /// The innermost function that holds a line.
    pub fn function_at(&self, line: u32) -> Option<DefinitionId> {
        self.definition_ids()
            .rfind(|&id| self[id].kind.is_callable() && self[id].lines.contains(&line))
    }

    /// The innermost function that holds a line, or else the innermost definition of any kind.
    pub fn definition_at(&self, line: u32) -> Option<DefinitionId> {
        self.function_at(line)
            .or_else(|| self.definition_ids().rfind(|&id| self[id].lines.contains(&line)))
    }

    /// A scope and those around it, innermost first.
    pub fn scopes(&self, scope: Option<DefinitionId>) -> impl Iterator<Item = DefinitionId> {
        std::iter::successors(scope, |&id| self[id].parent)
    }

    /// The conditions under which an expression runs, innermost first.
    pub fn guards(&self, expression: ExpressionId) -> impl Iterator<Item = &Guard> {
        let all = self.guard_ids(expression).map(|id| &self[id]);
        all.filter(|guard| self[guard.condition].shape != Shape::Absent)
    }

    fn guard_ids(&self, expression: ExpressionId) -> impl Iterator<Item = GuardId> {
        std::iter::successors(self[expression].guard, |&id| self[id].outer)
    }

    /// The branches, loops and handlers that hold `earlier` but not `later`. With none, `earlier`
    /// has always run by the time `later` does.
    pub fn conditions_between(&self, earlier: ExpressionId, later: ExpressionId) -> Vec<&Guard> {
        let shared: Vec<_> = self.guard_ids(later).collect();
        let own = self.guard_ids(earlier).take_while(|id| !shared.contains(id));
        own.map(|id| &self[id]).filter(|guard| guard.encloses).collect()
    }

    /// Where the last name of `name` or `object.name` is written.
    pub fn name_span(&self, expression: ExpressionId) -> Option<Span> {
        match self[expression].shape {
            Shape::Name => Some(self[expression].span),
            Shape::Member { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The last name of `name` or `object.name`.
    pub fn name_of(&self, expression: ExpressionId) -> Option<&str> {
        self.name_span(expression).map(|span| self.text(span))
    }

    /// The contents of a string literal or symbol.
    pub fn string(&self, expression: ExpressionId) -> Option<&str> {
        let code = (self[expression].shape == Shape::Text).then(|| self.code(expression))?;
        let quotes = ['"', '\'', '`'];
        Some(code.find(quotes).map_or(code.trim_matches(':'), |at| code[at..].trim_matches(quotes)))
    }

    pub fn call(&self, expression: ExpressionId) -> Option<&Call> {
        match self[expression].shape {
            Shape::Call(index) => self.calls.get(index as usize),
            _ => None,
        }
    }

    /// The object that a method is called on.
    pub fn receiver(&self, call: &Call) -> Option<ExpressionId> {
        match self[call.callee].shape {
            Shape::Member { object, .. } => Some(object),
            _ => None,
        }
    }

    /// An expression without the casts around it.
    pub fn uncast(&self, mut expression: ExpressionId) -> ExpressionId {
        while let Shape::Cast { value, .. } = self[expression].shape {
            expression = value;
        }
        expression
    }

    /// Whether a keyword or annotation, such as `static` or `Test`, precedes a definition's name.
    pub fn has_modifier(&self, definition: &Definition, modifier: &str) -> bool {
        self.text(definition.head)
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word == modifier)
    }
}

impl Index<DefinitionId> for Outline {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.0 as usize]
    }
}

impl Index<ExpressionId> for Outline {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}

impl Index<GuardId> for Outline {
    type Output = Guard;

    fn index(&self, id: GuardId) -> &Guard {
        &self.guards[id.0 as usize]
    }
}

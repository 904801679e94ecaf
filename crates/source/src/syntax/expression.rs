//! Expressions, reduced to what decides where a value comes from.

use serde::{Deserialize, Serialize};

use super::{DefinitionId, GuardId};

/// A range of bytes in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// Indexes an outline. Ids grow in the order of evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExpressionId(pub(super) u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    pub shape: Shape,
    pub span: Span,
    /// The innermost definition around it.
    pub scope: Option<DefinitionId>,
    /// The innermost condition that must hold for it to run.
    pub guard: Option<GuardId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Null,
    This,
    Super,
    Name,
    /// A string literal or a symbol.
    Text,
    Member {
        object: ExpressionId,
        name: Span,
        access: Access,
    },
    /// An index into the outline's calls.
    Call(u32),
    /// An item of a collection, by subscript or iteration.
    Element(ExpressionId),
    /// `*p`, `x!`, `x!!`: fails when the operand is null.
    Unwrap(ExpressionId),
    AddressOf(ExpressionId),
    Cast {
        value: ExpressionId,
        to: Span,
    },
    Not(ExpressionId),
    Binary(Operator, ExpressionId, ExpressionId),
    /// One of several values, as a conditional gives.
    Either(Box<[ExpressionId]>),
    /// A tuple, or the literal of a list, map or struct.
    List(Box<[ExpressionId]>),
    /// `name: value` among arguments or in a literal.
    Labelled {
        label: Span,
        value: ExpressionId,
    },
    /// One position of a tuple that is taken apart.
    Part {
        of: ExpressionId,
        position: u32,
    },
    /// Returns or throws.
    Exit,
    /// `break`, `continue` or `goto`.
    Jump,
    /// A branch that is not written, such as a missing `else`.
    Absent,
    Other,
}

/// How a member is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// Fails on null.
    Plain,
    /// `a?.b`, or a message in Objective-C.
    NullSafe,
    /// `a::b`: the object is a type or a module.
    Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Equal,
    NotEqual,
    And,
    /// Also `??` and `?:`.
    Or,
    Other,
}

impl Operator {
    pub(super) fn parse(text: &str) -> Self {
        match text {
            "==" | "===" | "is" => Self::Equal,
            "!=" | "!==" | "is not" => Self::NotEqual,
            "&&" | "and" => Self::And,
            "||" | "or" | "??" | "?:" => Self::Or,
            _ => Self::Other,
        }
    }
}

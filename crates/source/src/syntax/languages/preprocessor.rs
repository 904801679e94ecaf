//! Gets C and its kin past the parser without expanding their macros.

use std::borrow::Cow;

use super::c::is_macro_name;
use crate::syntax::Span;
use crate::syntax::form::Form;
use crate::syntax::node::Node;

/// How macros end that stand for a linkage, a calling convention or a scope's bracket.
const NOISE_ENDINGS: &[&str] = &[
    "_API",
    "_EXPORT",
    "_EXTERN",
    "_INLINE",
    "_PUBLIC",
    "_NORETURN",
    "_NODISCARD",
    "_CONSTEXPR",
    "_NOEXCEPT",
    "_BEGIN_DECLS",
    "_END_DECLS",
    "_BEGIN_NAMESPACE",
    "_END_NAMESPACE",
    "_NAMESPACE_BEGIN",
    "_NAMESPACE_END",
    "_NONNULL_BEGIN",
    "_NONNULL_END",
    "_DESIGNATED_INITIALIZER",
    "JNIEXPORT",
    "JNICALL",
    "WINAPI",
    "EXTERN_C_START",
    "EXTERN_C_END",
    "Q_OBJECT",
];

/// The Linux kernel's annotations.
const NOISE_WORDS: &[&str] = &[
    "__init",
    "__exit",
    "__user",
    "__iomem",
    "__rcu",
    "__percpu",
    "__force",
    "__sched",
    "__weak",
    "__cold",
    "__always_inline",
    "__maybe_unused",
    "__must_check",
    "__read_mostly",
    "__initdata",
    "asmlinkage",
    "noinline",
    "notrace",
];

/// The identifiers of a text, each with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let start = text.as_ptr().addr();
    pieces.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr().addr() - start, word))
}

/// Replaces with spaces the macros that stand where the grammar allows no name.
pub(super) fn blank_noise(text: &str) -> Cow<'_, str> {
    let mut blanked = Cow::Borrowed(text);
    for (at, word) in words(text) {
        let is_noise = NOISE_WORDS.contains(&word)
            || is_macro_name(word) && NOISE_ENDINGS.iter().any(|ending| word.ends_with(ending));
        if !is_noise {
            continue;
        }
        let end = at + word.len();
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        let is_value = text[end..].trim_start().starts_with(['(', ')', ',', '=', '|', ':']);
        if !is_value && !line.trim_start().starts_with('#') {
            blanked.to_mut().replace_range(at..end, &" ".repeat(word.len()));
        }
    }
    blanked
}

/// The calls in a macro's body, which the grammar leaves as text.
pub(super) fn calls(body: Node) -> Form {
    let (text, offset) = (body.text(), body.span().start);
    let called = words(text).filter(|(at, word)| {
        text[at + word.len()..].trim_start().starts_with('(')
            && !text[..*at].ends_with(['.', '>', '#'])
            && !matches!(*word, "if" | "while" | "for" | "switch" | "return" | "sizeof")
    });
    Form::sequence(called.map(|(at, word)| {
        let start = offset + at as u32;
        Form::call(Form::Name(Span { start, end: start + word.len() as u32 }), Vec::new())
    }))
}

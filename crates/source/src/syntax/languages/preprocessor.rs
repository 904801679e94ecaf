//! Gets C and its kin past the parser without expanding their macros.

use std::borrow::Cow;
use std::ops::Range;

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

const DECLARATION_KEYWORDS: &[&str] = &[
    "auto",
    "void",
    "bool",
    "int",
    "static",
    "inline",
    "explicit",
    "template",
    "class",
    "struct",
    "namespace",
    "typedef",
    "constexpr",
    "virtual",
    "operator",
];

/// The identifiers of a text, each with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let start = text.as_ptr().addr();
    pieces.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr().addr() - start, word))
}

/// Replaces with spaces what the grammar cannot place: conditionals, and macros that stand where
/// it allows no name.
pub(super) fn blank_noise(text: &str) -> Cow<'_, str> {
    let macros = words(text).map(|(at, word)| at..at + word.len());
    let mut blanked = text.as_bytes().to_vec();
    for range in macros.filter(|range| is_noise(text, range)).chain(conditionals(text)) {
        blanked[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8(blanked).map_or(Cow::Borrowed(text), Cow::Owned)
}

fn is_noise(text: &str, range: &Range<usize>) -> bool {
    let word = &text[range.clone()];
    if !is_macro_name(word) && !NOISE_WORDS.contains(&word) {
        return false;
    }
    let before = text[text.floor_char_boundary(range.start.saturating_sub(200))..range.start]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let after = &text[range.end..text.floor_char_boundary(range.end + 200)];
    let is_value = after.trim_start().starts_with(['(', ')', ',', '=', '|', ':']);
    let is_known =
        NOISE_WORDS.contains(&word) || NOISE_ENDINGS.iter().any(|ending| word.ends_with(ending));
    // No declaration starts with three names, or has a name before one of these keywords.
    let mut following = after.split_whitespace();
    let precedes_type = following.next().is_some_and(|next| {
        let is_name = |word: &str| word.starts_with(|c: char| c.is_ascii_lowercase() || c == '_');
        let is_type = is_name(next)
            && next != "const"
            && next.bytes().all(|b| b.is_ascii_alphanumeric() || b"_:*&".contains(&b));
        DECLARATION_KEYWORDS.contains(&next)
            || is_type
                && following.next().is_some_and(|name| {
                    name.contains('(')
                        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '*')
                })
    });
    let is_specifier = word.contains('_') && precedes_type && !before.contains(['(', '"', '/']);
    !is_value && !before.trim_start().starts_with('#') && (is_known || is_specifier)
}

/// An `#if` that has not yet met its `#endif`.
struct Conditional {
    /// Where the current branch starts.
    branch: usize,
    is_dropped: bool,
    /// Whether a branch that was kept stops in the middle of something.
    is_unfinished: bool,
}

/// The `#if`, `#else` and `#endif` lines, so that all branches are read one after the other. Where
/// one leaves a bracket or a declaration open, the later ones go too, as does `#if 0`.
fn conditionals(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut open, mut start) = (Vec::new(), Vec::<Conditional>::new(), 0);
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let (mut end, mut last) = (start + line.len(), line);
        while last.trim_end().ends_with('\\')
            && let Some(next) = lines.next()
        {
            (end, last) = (end + next.len(), next);
        }
        let directive = line.trim_start().strip_prefix('#').map_or("", str::trim);
        let (opens, closes) = (directive.starts_with("if"), directive.starts_with("endif"));
        let turns = directive.starts_with("else") || directive.starts_with("elif");
        let mut is_unfinished = false;
        if (turns || closes)
            && let Some(ended) = open.pop()
        {
            ranges.extend(ended.is_dropped.then_some(ended.branch..start));
            is_unfinished = ended.is_unfinished
                || turns && !ended.is_dropped && !is_finished(&text[ended.branch..start]);
        }
        if opens || turns {
            let is_dropped = is_unfinished || directive.split_whitespace().take(2).eq(["if", "0"]);
            open.push(Conditional { branch: end, is_dropped, is_unfinished });
        }
        // A comment that starts here may end on a later line.
        let comment = text[start..end].find("/*").filter(|_| !text[start..end].contains("*/"));
        ranges.extend(
            (opens || turns || closes).then(|| start..comment.map_or(end, |at| start + at)),
        );
        start = end;
    }
    ranges
}

fn is_finished(branch: &str) -> bool {
    let is_balanced = |open, close| branch.matches(open).count() == branch.matches(close).count();
    let last = branch.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or(";");
    is_balanced('{', '}')
        && (!last.ends_with(')') || last.starts_with(['#', '/']) || branch.contains("define"))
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

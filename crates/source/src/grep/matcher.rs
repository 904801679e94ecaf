//! A regular expression that cannot match across lines, so that it may run over many at once.
//!
//! `grep-regex` does the same, but turns on full DFAs, which slows every regex of the program
//! to compile.

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look,
};

const MAX_COMPILED_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct LineMatcher(Regex);

impl LineMatcher {
    /// The error is the reason, for the user.
    pub(super) fn new(pattern: &Hir) -> Result<Self, String> {
        let limits = Regex::config()
            .nfa_size_limit(Some(MAX_COMPILED_BYTES))
            .hybrid_cache_capacity(MAX_COMPILED_BYTES);
        let regex = Regex::builder()
            .configure(limits.utf8_empty(false))
            .build_from_hir(&within_line(pattern)?);
        regex.map(Self).map_err(|error| match error.size_limit() {
            Some(_) => "it is too large once its repetitions are written out".to_owned(),
            None => error.to_string(),
        })
    }
}

impl Matcher for LineMatcher {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        Ok(self
            .0
            .find(Input::new(text).range(at..))
            .map(|found| Match::new(found.start(), found.end())))
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        Some(LineTerminator::byte(b'\n'))
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        Ok(self.0.search_half(&Input::new(text)).map(|end| LineMatchKind::Confirmed(end.offset())))
    }
}

fn within_line(pattern: &Hir) -> Result<Hir, String> {
    let each = |parts: &[Hir]| parts.iter().map(within_line).collect::<Result<Vec<_>, _>>();
    Ok(match pattern.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => {
            return Err("a match cannot span lines".to_owned());
        }
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.difference(&ClassUnicode::new(
                ['\n', '\r'].map(|end| ClassUnicodeRange::new(end, end)),
            ));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(class)) => {
            let mut class = class.clone();
            class.difference(&ClassBytes::new(
                [b'\n', b'\r'].map(|end| ClassBytesRange::new(end, end)),
            ));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartCRLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndCRLF),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Look(_) => pattern.clone(),
        HirKind::Capture(capture) => within_line(&capture.sub)?,
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(within_line(&repetition.sub)?))
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)?),
    })
}

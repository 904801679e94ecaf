//! The trigrams that a line must hold to match a regular expression.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::postings::Trigram;

/// Past this many spellings, a run of the pattern is cut and a new one begun.
const MAX_SPELLINGS: usize = 16;

/// May admit text that does not match, and never excludes text that does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Query {
    Trigram(Trigram),
    All(Vec<Query>),
    Any(Vec<Query>),
}

/// Every string that a part of the pattern can match, in ASCII lower case.
type Spellings = BTreeSet<Vec<u8>>;

enum Known {
    Exactly(Spellings),
    Needs(Query),
}

impl Query {
    pub(crate) const EVERYTHING: Self = Self::All(Vec::new());

    pub(crate) fn of(pattern: &Hir) -> Self {
        analyse(pattern).into_query()
    }
}

impl Known {
    fn one(text: &[u8]) -> Self {
        Self::Exactly([text.to_ascii_lowercase()].into())
    }

    fn into_query(self) -> Query {
        let trigrams = |text: &Vec<u8>| {
            Query::All(
                text.windows(3)
                    .map(|three| Query::Trigram([three[0], three[1], three[2]]))
                    .collect(),
            )
        };
        match self {
            Self::Needs(query) => query,
            Self::Exactly(spellings) if spellings.iter().any(|text| text.len() < 3) => {
                Query::EVERYTHING
            }
            Self::Exactly(spellings) => Query::Any(spellings.iter().map(trigrams).collect()),
        }
    }
}

fn analyse(pattern: &Hir) -> Known {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Known::one(b""),
        HirKind::Literal(literal) => Known::one(&literal.0),
        HirKind::Class(class) => {
            members(class).map_or(Known::Needs(Query::EVERYTHING), Known::Exactly)
        }
        HirKind::Capture(capture) => analyse(&capture.sub),
        HirKind::Repetition(repetition) => match (repetition.min, repetition.max) {
            (0, Some(1)) => either(vec![Known::one(b""), analyse(&repetition.sub)]),
            (0, _) => Known::Needs(Query::EVERYTHING),
            _ => Known::Needs(Query::of(&repetition.sub)),
        },
        HirKind::Alternation(branches) => either(branches.iter().map(analyse).collect()),
        HirKind::Concat(parts) => in_sequence(parts.iter().map(analyse)),
    }
}

fn members(class: &Class) -> Option<Spellings> {
    let members: Box<dyn Iterator<Item = Vec<u8>>> = match class {
        Class::Unicode(class) => Box::new(
            class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .map(|one| one.to_string().into()),
        ),
        Class::Bytes(class) => Box::new(
            class.iter().flat_map(|range| range.start()..=range.end()).map(|one| vec![one]),
        ),
    };
    let mut spellings = Spellings::new();
    for member in members {
        spellings.insert(member.to_ascii_lowercase());
        if spellings.len() > MAX_SPELLINGS {
            return None;
        }
    }
    Some(spellings)
}

fn either(branches: Vec<Known>) -> Known {
    let mut union = Spellings::new();
    let are_few = branches.iter().all(|branch| {
        let Known::Exactly(spellings) = branch else { return false };
        union.extend(spellings.iter().cloned());
        union.len() <= MAX_SPELLINGS
    });
    if are_few {
        return Known::Exactly(union);
    }
    Known::Needs(Query::Any(branches.into_iter().map(Known::into_query).collect()))
}

fn in_sequence(parts: impl Iterator<Item = Known>) -> Known {
    let empty = || Spellings::from([Vec::new()]);
    let (mut needs, mut run) = (Vec::new(), empty());
    for part in parts {
        let next = match part {
            Known::Exactly(next) => next,
            Known::Needs(query) => {
                needs.extend([
                    Known::Exactly(std::mem::replace(&mut run, empty())).into_query(),
                    query,
                ]);
                continue;
            }
        };
        if run.len() * next.len() > MAX_SPELLINGS {
            // The last two bytes carry over, for the trigrams that span the cut.
            let ends: Spellings =
                run.iter().map(|text| text[text.len().saturating_sub(2)..].to_vec()).collect();
            let carried = if ends.len() * next.len() > MAX_SPELLINGS { empty() } else { ends };
            needs.push(Known::Exactly(std::mem::replace(&mut run, carried)).into_query());
        }
        run = run
            .iter()
            .flat_map(|left| next.iter().map(|right| [&left[..], right].concat()))
            .collect();
    }
    if needs.is_empty() {
        return Known::Exactly(run);
    }
    needs.push(Known::Exactly(run).into_query());
    Known::Needs(Query::All(needs))
}

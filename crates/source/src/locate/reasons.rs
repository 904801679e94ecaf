//! Says in words which signals put a file or function where it is.

use super::lexical::{Document, Rarity};
use super::report::{Terms, Zone};
use super::signals::{Clue, Signal, Values};
use super::words::Field;

const MAX_REASONS: usize = 3;
const MAX_TERMS: usize = 3;

/// A signal that adds less to a score is not worth saying.
const MIN_CONTRIBUTION: f32 = 0.05;

const AGAINST: &[(Clue, &str)] = &[
    (Clue::AgainstTest, "a test"),
    (Clue::AgainstMock, "a mock"),
    (Clue::AgainstExample, "an example"),
    (Clue::AgainstVendored, "vendored"),
    (Clue::AgainstGenerated, "generated"),
    (Clue::AgainstDeprecated, "deprecated"),
    (Clue::AgainstReverted, "its last change was reverted"),
];

/// `file` is the document itself, or the one that it is a function of.
pub(super) fn explain(
    document: &Document,
    file: &Document,
    weights: &Values,
    terms: &Terms,
    rarity: &Rarity,
) -> String {
    let evidence = &document.evidence;
    // Whole names and phrases overlap with words, so they weigh little, but they say more to a reader.
    let contribution = |signal: Signal| match signal {
        Signal::Match(_, Field::Identifier | Field::Defined | Field::Message) => {
            evidence.values[signal] * weights[signal].max(1.5)
        }
        _ => evidence.values[signal] * weights[signal],
    };
    let mut signals: Vec<_> =
        Signal::all().filter(|&signal| contribution(signal) >= MIN_CONTRIBUTION).collect();
    // What the report points at comes before what merely resembles it.
    let is_direct = |signal| {
        matches!(
            signal,
            Signal::Clue(Clue::OnStack | Clue::PathNamed | Clue::FormatString | Clue::MemberNamed)
        )
    };
    signals.extend(
        Signal::all().filter(|&signal| is_direct(signal) && evidence.values[signal] >= 0.5),
    );
    signals.sort_by(|&a, &b| {
        is_direct(b).cmp(&is_direct(a)).then(contribution(b).total_cmp(&contribution(a)))
    });

    let (mut reasons, mut verbs, mut said) = (Vec::new(), Vec::new(), Vec::new());
    for signal in signals {
        let reason = match signal {
            Signal::Clue(clue) => evidence.note(clue).unwrap_or_default().to_owned(),
            Signal::Match(zone, field) => {
                let mut found = rarity.best_terms(document, terms, zone, field);
                found.retain(|term| {
                    !said
                        .iter()
                        .any(|other: &&str| other.to_lowercase().contains(&term.to_lowercase()))
                });
                found.truncate(MAX_TERMS);
                if found.is_empty() || verbs.contains(&verb(zone, field)) {
                    continue;
                }
                verbs.push(verb(zone, field));
                said.extend(&found);
                format!("{} `{}`", verb(zone, field), found.join("`, `"))
            }
        };
        if !reason.is_empty() && !reasons.contains(&reason) && reasons.len() < MAX_REASONS {
            reasons.push(reason);
        }
    }
    if reasons.is_empty() {
        reasons.push("nothing in the report points here".to_owned());
    }
    let against: Vec<_> = AGAINST
        .iter()
        .filter(|&&(clue, _)| evidence.values[clue] + file.evidence.values[clue] > 0.0)
        .map(|&(_, words)| words)
        .collect();
    if !against.is_empty() {
        reasons.push(format!("against: {}", against.join(", ")));
    }
    reasons.join("; ")
}

fn verb(zone: Zone, field: Field) -> &'static str {
    match field {
        Field::Defined => "defines",
        Field::Message => "has the text",
        Field::Name | Field::NameWord | Field::NamePair => "named after",
        Field::ParentWord => "belongs to",
        _ if zone == Zone::Linked => "uses",
        Field::Word | Field::Pair | Field::Identifier | Field::DefinedWord => "mentions",
    }
}

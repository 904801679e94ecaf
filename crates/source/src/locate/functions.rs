//! A close look at the shortlist: its functions, and the lines that the report points at.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, in_parallel, text_of};
use super::lexical::{self, Document, Rarity};
use super::places::Place;
use super::quotes::{self, Quote};
use super::report::{Query, Source, Zone};
use super::signals::{Clue, Evidence, Signal, Values, softmax};
use super::words::{Bag, Field, Term, Tokenizer, join};
use crate::syntax::{self, Kind};
use crate::{Index, Snapshot};

const KIND: &str = "functions-1";

/// A larger file is generated, and parsing it would take longer than all else.
const MAX_PARSED_BYTES: usize = 1 << 20;

/// A function that is not inside another.
#[derive(Serialize, Deserialize)]
pub(super) struct Function {
    /// `Class.method`.
    pub(super) name: String,
    pub(super) lines: RangeInclusive<u32>,
    is_constructor: bool,
    /// The whole name by which it is called: its class's, for a constructor.
    pub(super) called_as: Term,
    pub(super) calls: Vec<Term>,
    #[serde(skip)]
    pub(super) file: usize,
}

/// Two lists in the same order.
pub(super) struct Functions {
    pub(super) all: Vec<Function>,
    pub(super) documents: Vec<Document<'static>>,
    pub(super) rarity: Rarity,
}

/// Measures the functions of the shortlist, and credits each file with what was found in it.
pub(super) fn examine(
    index: &Index,
    snapshot: &Snapshot,
    corpus: &mut Corpus,
    shortlist: &[usize],
    query: &Query,
    places: &[Place],
) -> Functions {
    let cache = index.derived(snapshot.repository(), KIND);
    let examined = in_parallel(snapshot, shortlist.len(), |number, objects, tokenizer| {
        let (file, source) = (shortlist[number], corpus.files[shortlist[number]]);
        let text = text_of(source, objects)
            .ok()
            .filter(|text| text.len() <= MAX_PARSED_BYTES)
            .unwrap_or_default();
        let parse =
            || Ok(serde_json::to_vec(&outline(&source.path, &text, tokenizer)).unwrap_or_default());
        let is_parsed = !text.is_empty() && syntax::Language::of_path(&source.path).is_some();
        let cached = is_parsed
            .then(|| source.blob_id().and_then(|id| cache.get_or_compute(id, parse)).ok())
            .flatten();
        let functions: Vec<Function> =
            cached.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let quotes = quotes::find(&text, query);
        let lines: Vec<_> = text.lines().collect();
        let measured = functions.into_iter().map(|function| {
            let function = Function { file, ..function };
            let mut document = function.document(&lines, query, tokenizer);
            function.mark_places(&mut document.evidence, places, &quotes);
            (function, document)
        });
        (measured.collect::<Vec<_>>(), quotes)
    });

    let (mut all, mut documents) = (Vec::new(), Vec::new());
    let (measured, quotes): (Vec<_>, Vec<_>) = examined.into_iter().unzip();
    for (function, document) in measured.into_iter().flatten() {
        all.push(function);
        documents.push(document);
    }
    for (&file, found) in shortlist.iter().zip(&quotes) {
        for quote in found {
            let is_typical =
                |&(&other, _): &(&usize, _)| other == file || corpus.documents[other].is_typical;
            let others = shortlist.iter().zip(&quotes).filter(is_typical);
            let holders = others
                .filter(|(_, others)| others.iter().any(|other| other.text == quote.text))
                .count();
            corpus.documents[file].evidence.raise(
                quote.clue,
                quote.strength / holders as f32,
                || quote.describe(),
            );
        }
    }
    let rarity = lexical::score(&mut documents, &query.terms);
    for (function, document) in all.iter().zip(&documents) {
        credit_file(&mut corpus.documents[function.file].evidence, function, &document.evidence);
    }
    Functions { all, documents, rarity }
}

impl Functions {
    pub(super) fn credit_files(&self, corpus: &mut Corpus, weights: &Values) {
        let own = |Document { evidence, .. }: &Document| {
            evidence.values.dot(weights) - evidence.values[Clue::File] * weights[Clue::File]
        };
        let shares = softmax(&self.documents.iter().map(own).collect::<Vec<_>>());
        let mut totals = FxHashMap::<usize, f32>::default();
        self.all
            .iter()
            .zip(shares)
            .for_each(|(function, share)| *totals.entry(function.file).or_default() += share);
        let best = totals.values().copied().fold(f32::MIN_POSITIVE, f32::max);
        for (file, total) in totals {
            corpus.documents[file].evidence.values[Clue::FunctionsTogether] =
                2.0 * (total / best).sqrt();
        }
    }
}

fn outline(path: &str, text: &str, tokenizer: &mut Tokenizer) -> Vec<Function> {
    let Some(outline) = syntax::outline(path, text) else { return Vec::new() };
    let is_nested = |function: &syntax::Definition| {
        outline.scopes(function.parent).any(|scope| outline[scope].kind.is_callable())
    };
    let functions = outline.functions().filter(|function| !is_nested(function)).map(|function| {
        let calls = outline.calls.iter().filter(|call| function.lines.contains(&call.line));
        let mut calls: Vec<_> = calls.map(|call| tokenizer.whole(&call.name)).collect();
        calls.sort_unstable();
        calls.dedup();
        let is_constructor = function.kind == Kind::Constructor || function.name == "__new__";
        let called_as =
            function.owner.as_deref().filter(|_| is_constructor).unwrap_or(&function.name);
        let (name, lines) = (function.qualified.clone(), function.lines.clone());
        Function {
            name,
            lines,
            is_constructor,
            called_as: tokenizer.whole(called_as),
            calls,
            file: 0,
        }
    });
    functions.collect()
}

impl Function {
    fn owner_and_name(&self) -> (&str, &str) {
        let mut parts = self.name.rsplit('.');
        let name = parts.next().unwrap_or_default();
        (parts.next().unwrap_or_default(), name)
    }

    fn document(
        &self,
        lines: &[&str],
        query: &Query,
        tokenizer: &mut Tokenizer,
    ) -> Document<'static> {
        let own = lines
            .get(*self.lines.start() as usize - 1..lines.len().min(*self.lines.end() as usize))
            .unwrap_or_default();
        // The comment above a function describes it.
        let above = lines[..lines.len().min(*self.lines.start() as usize - 1)].iter().rev();
        let comment = above.take_while(|line| line.trim_start().starts_with(['/', '*', '#']));
        let text = own.iter().chain(comment).copied().collect::<Vec<_>>().join("\n");
        let (owner, name) = self.owner_and_name();
        let mut document = Document::new(Bag::of(&text, tokenizer), name, owner, tokenizer);
        document.find_terms(&query.terms);

        let evidence = &mut document.evidence;
        let (owner_term, name_term) = (tokenizer.whole(owner), tokenizer.whole(name));
        if query.members.contains(&join(owner_term, name_term)) {
            evidence.raise(Clue::MemberNamed, 1.0, || format!("the report names `{owner}.{name}`"));
        }
        if let Some(term) =
            query.terms.find(Field::Defined.key(owner_term)).filter(|_| !owner.is_empty())
        {
            let weight = |zone| query.terms.all[term as usize].weight(zone).min(1.0);
            evidence.values[Clue::OwnerInTitle] = weight(Zone::Title);
            evidence.raise(Clue::OwnerNamed, weight(Zone::Named).max(weight(Zone::Code)), || {
                format!("the report names `{owner}`")
            });
        }
        evidence.flag(Clue::PriorConstructor, self.is_constructor);
        evidence.flag(Clue::PriorPrivate, name.starts_with('_') && !name.ends_with("__"));
        let is_deprecated =
            ["@deprecated", "@Deprecated", "#[deprecated", "[Obsolete", "// Deprecated:"];
        evidence
            .flag(Clue::AgainstDeprecated, is_deprecated.iter().any(|mark| text.contains(mark)));
        document
    }

    fn mark_places(&self, evidence: &mut Evidence, places: &[Place], quotes: &[Quote]) {
        for Place { mention, depth, .. } in places.iter().filter(|place| place.file == self.file) {
            let has_line = mention.line.is_some_and(|line| self.lines.contains(&line));
            if mention.source != Source::Frame {
                evidence.raise(Clue::LineNamed, f32::from(has_line), || {
                    "the report points at one of its lines".to_owned()
                });
                continue;
            }
            // The report may be of another version, in which the lines differ.
            let certainty =
                match mention.function.as_deref().map(|name| name == self.owner_and_name().1) {
                    Some(true) if has_line => 1.0,
                    Some(true) => 0.7,
                    None if has_line => 0.7,
                    _ => continue,
                };
            evidence.raise(Clue::OnStack, certainty, || "on the stack".to_owned());
            evidence.raise(Clue::FrameDepth, certainty / (1.0 + *depth as f32 / 2.0), String::new);
            evidence.raise(Clue::InnermostFrame, certainty * f32::from(*depth == 0), String::new);
        }
        for quote in quotes.iter().filter(|quote| self.lines.contains(&quote.line)) {
            evidence.raise(quote.clue, quote.strength, || quote.describe());
        }
    }
}

impl Quote {
    fn describe(&self) -> String {
        match self.clue {
            Clue::FormatString => format!("line {} has the message \"{}\"", self.line, self.text),
            _ => format!("the report quotes line {}", self.line),
        }
    }
}

fn credit_file(file: &mut Evidence, function: &Function, evidence: &Evidence) {
    let mean = |zones: &[Zone], fields: &[Field]| {
        let signals = zones
            .iter()
            .flat_map(|&zone| fields.iter().map(move |&field| Signal::Match(zone, field)));
        signals.map(|signal| evidence.values[signal]).sum::<f32>()
            / (zones.len() * fields.len()) as f32
            * 2.0
    };
    let (text, name) = (
        [Field::Word, Field::Pair, Field::Identifier],
        [Field::Name, Field::NameWord, Field::ParentWord],
    );
    let note = || format!("`{}` matches the report", function.name);
    file.raise(Clue::BestFunctionTitle, mean(&[Zone::Title], &text), note);
    file.raise(
        Clue::BestFunctionText,
        mean(&[Zone::Title, Zone::Prose, Zone::Named, Zone::Code], &text),
        note,
    );
    file.raise(Clue::BestFunctionName, mean(&[Zone::Title, Zone::Named], &name), note);
    file.raise(Clue::MemberNamed, evidence.values[Clue::MemberNamed], || {
        format!("the report names `{}`", function.name)
    });
}

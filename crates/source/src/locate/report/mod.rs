//! Reads a report into weighted terms, and the places that it names.

mod mentions;
mod zones;

use rustc_hash::FxHashMap;

pub(super) use self::mentions::{Mention, Source};
pub(super) use self::zones::{Zone, templates};
use super::Request;
use super::words::{Field, Lexicon, Term, Tokenizer, is_cjk, is_filler, join, parts, tokens};

const UNPLACED_FRAMES: usize = 8;
const SYNONYM_WEIGHT: f32 = 0.3;
const TRANSLATION_WEIGHT: f32 = 0.7;

/// Shorter lines of code are in every file.
const MIN_QUOTED_BYTES: usize = 24;

#[derive(Default)]
pub(super) struct Terms {
    pub(super) all: Vec<QueryTerm>,
    by_key: FxHashMap<Term, u32>,
}

pub(super) struct QueryTerm {
    pub(super) field: Field,
    /// The term that tells how common it is in any field: its word, or its whole identifier.
    pub(super) usage: Option<u32>,
    /// Lower for a word that the project's people use all the time.
    pub(super) salience: f32,
    /// As the report spells it, for reasons.
    pub(super) spelling: String,
    /// How often it occurs in each zone.
    counts: [f32; Zone::ALL.len()],
}

pub(super) struct Query<'a> {
    pub(super) terms: Terms,
    pub(super) mentions: Vec<Mention>,
    /// Every line that may hold a message.
    pub(super) lines: Vec<&'a str>,
    /// Lines that may have been copied from the source.
    pub(super) quoted_code: Vec<&'a str>,
    /// `Cart.total`, `Cart::total` or `Cart#total`, as the two whole names joined.
    pub(super) members: Vec<Term>,
}

impl<'a> Query<'a> {
    pub(super) fn read(
        text: &'a str,
        templates: &str,
        request: &Request,
        tokenizer: &mut Tokenizer,
    ) -> Self {
        let lexicon = Lexicon::new(request.glossary, tokenizer);
        let lines = zones::lines(text, templates);
        let mut query = Self {
            terms: Terms::default(),
            mentions: mentions::find(&lines, request.frames),
            lines: lines.iter().map(|&(_, line)| line).collect(),
            quoted_code: Vec::new(),
            members: Vec::new(),
        };
        for &(zone, line) in &lines {
            let code = line
                .trim_start_matches(|c: char| c.is_ascii_digit() || " \t+->|".contains(c))
                .trim_end();
            if code.len() >= MIN_QUOTED_BYTES && matches!(zone, Zone::Code | Zone::Trace) {
                query.quoted_code.push(code);
            }
            let line = zones::without_links(line);
            query.add_line(zone, &line, tokenizer);
            query.terms.add_other_words(zone, &line, &lexicon, tokenizer);
        }
        for function in request.frames.iter().filter_map(|frame| frame.function.as_deref()) {
            if !text.contains(function) {
                query.add_line(Zone::Trace, function, tokenizer);
            }
        }
        // Without debug information, a frame's function is all that there is to go by.
        let unplaced = request.frames.iter().filter(|frame| frame.file.is_none());
        let functions = unplaced.filter_map(|frame| frame.function.as_deref()?.split('(').next());
        for (depth, function) in functions.take(UNPLACED_FRAMES).enumerate() {
            for (_, name) in tokens(function).collect::<Vec<_>>().into_iter().rev().take(2) {
                query.terms.add_text(Zone::Named, name, 3.0 / (depth + 1) as f32, tokenizer);
            }
        }
        query.quoted_code.sort_unstable();
        query.quoted_code.dedup();
        query
    }

    fn add_line(&mut self, zone: Zone, line: &str, tokenizer: &mut Tokenizer) {
        self.terms.add_text(zone, line, 1.0, tokenizer);
        let found: Vec<_> = tokens(line).collect();
        if matches!(zone, Zone::Title | Zone::Prose) {
            for &(at, token) in &found {
                if zones::is_code_name(line, at, token) {
                    self.terms.add_text(Zone::Named, token, 1.0, tokenizer);
                }
            }
        }
        for pair in found.windows(2) {
            let [(start, owner), (at, member)] = [pair[0], pair[1]];
            if matches!(&line[start + owner.len()..at], "." | "::" | "#" | "->" | "().") {
                self.members
                    .push(join(tokenizer.token(owner).whole, tokenizer.token(member).whole));
            }
        }
    }
}

impl Terms {
    pub(super) fn find(&self, key: Term) -> Option<u32> {
        self.by_key.get(&key).copied()
    }

    pub(super) fn add(
        &mut self,
        fields: &[Field],
        term: Term,
        zone: Zone,
        count: f32,
        spelling: &str,
    ) {
        for &field in fields {
            let number = *self.by_key.entry(field.key(term)).or_insert_with(|| {
                self.all.push(QueryTerm {
                    field,
                    usage: None,
                    salience: 1.0,
                    spelling: spelling.to_owned(),
                    counts: Default::default(),
                });
                self.all.len() as u32 - 1
            });
            self.all[number as usize].counts[zone as usize] += count;
        }
    }

    fn set_usage(&mut self, fields: &[Field], term: Term, usage: Term) {
        for field in fields {
            if let Some(number) = self.find(field.key(term)) {
                self.all[number as usize].usage = self.find(usage);
            }
        }
    }

    fn add_text(&mut self, zone: Zone, line: &str, count: f32, tokenizer: &mut Tokenizer) {
        const WORD: &[Field] =
            &[Field::Word, Field::DefinedWord, Field::NameWord, Field::ParentWord];
        let is_prose = matches!(zone, Zone::Title | Zone::Prose);
        let mut words: Vec<(Term, &str)> = Vec::new();
        for (_, text) in tokens(line) {
            let token = tokenizer.token(text);
            if token.words.len() > 1 {
                self.add(&[Field::Identifier], token.whole, zone, count, text);
            }
            if !(is_prose && is_filler(text)) {
                self.add(&[Field::Defined, Field::Name], token.whole, zone, count, text);
            }
            let usage = match token.words[..] {
                [word] => Field::Word.key(word),
                _ => Field::Identifier.key(token.whole),
            };
            for (&word, part) in token.words.iter().zip(parts(text)) {
                if !is_filler(part) {
                    self.add(WORD, word, zone, count, part);
                    self.set_usage(WORD, word, Field::Word.key(word));
                }
                words.push((word, part));
            }
            self.set_usage(&[Field::Defined, Field::Name], token.whole, usage);
        }
        for run in (2..=4).flat_map(|length| words.windows(length)) {
            let fillers = run.iter().filter(|(_, part)| is_filler(part)).count();
            if fillers == run.len() {
                continue;
            }
            let spelling = spell(run.iter().map(|&(_, part)| part));
            let joined = run.iter().map(|&(word, _)| word).reduce(join).unwrap_or_default();
            match run.len() {
                2 if fillers == 0 => {
                    self.add(&[Field::Pair, Field::NamePair], joined, zone, count, &spelling)
                }
                3 => self.add(&[Field::Message], joined, zone, count, &spelling),
                _ => {}
            }
            // `--max-size` and "blank line" are how a report spells `maxSize` and `BlankLine`.
            if zone != Zone::Trace && !spelling.contains(is_cjk) && !is_filler(run[0].1) {
                let whole = tokenizer.whole(&spelling);
                self.add(
                    &[Field::Identifier, Field::Defined, Field::Name],
                    whole,
                    zone,
                    count / 2.0,
                    &spelling,
                );
            }
        }
    }

    fn add_other_words(
        &mut self,
        zone: Zone,
        line: &str,
        lexicon: &Lexicon,
        tokenizer: &mut Tokenizer,
    ) {
        let words = tokenizer.words(line);
        for (phrase, names) in lexicon.glossed(line, &words) {
            for name in names {
                self.add_meaning(phrase, name, &[zone, Zone::Named], 1.0, tokenizer);
            }
        }
        for (word, english) in lexicon.translations(line) {
            for name in english.split_whitespace() {
                self.add_meaning(word, name, &[zone], TRANSLATION_WEIGHT, tokenizer);
            }
        }
        if matches!(zone, Zone::Title | Zone::Prose) {
            for word in words {
                for synonym in lexicon.synonyms(word) {
                    if tokenizer.token(synonym).words != [word] {
                        self.add_text(zone, synonym, SYNONYM_WEIGHT, tokenizer);
                    }
                }
            }
        }
    }

    /// Adds `name`, noting that the report said `phrase`.
    fn add_meaning(
        &mut self,
        phrase: &str,
        name: &str,
        zones: &[Zone],
        count: f32,
        tokenizer: &mut Tokenizer,
    ) {
        let known = self.all.len();
        zones.iter().for_each(|&zone| self.add_text(zone, name, count, tokenizer));
        for term in &mut self.all[known..] {
            term.spelling = format!("{} ({phrase})", term.spelling);
        }
    }
}

impl QueryTerm {
    /// As [`Self::weight`], for the report as a whole.
    pub(super) fn overall_weight(&self) -> f32 {
        let shares = [
            (Zone::Title, 3.0),
            (Zone::Prose, 1.0),
            (Zone::Named, 1.0),
            (Zone::Code, 0.5),
            (Zone::Trace, 0.3),
        ];
        let count: f32 =
            shares.iter().map(|&(zone, share)| share * self.counts[zone as usize]).sum();
        self.salience * 2.5 * count / (count + 4.0)
    }

    /// Repeating a word adds less and less.
    pub(super) fn weight(&self, zone: Zone) -> f32 {
        let count = self.counts[zone as usize];
        self.salience * 2.5 * count / (count + 1.5)
    }
}

/// Words with spaces between them, and the overlapping pairs of Chinese as they were written.
fn spell<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.fold(String::new(), |mut text, part| {
        match part.chars().next().filter(|&first| is_cjk(first) && text.ends_with(first)) {
            Some(first) => text.push_str(&part[first.len_utf8()..]),
            None => text.extend([if text.is_empty() { "" } else { " " }, part]),
        }
        text
    })
}

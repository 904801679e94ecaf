//! Follows a rare term of the report to the names that stand beside it in the repository.
//!
//! A report has the error code, option or translated message that its user saw. The code at fault
//! has the constant, field or resource key that one line somewhere gives for it.

use super::corpus::{Corpus, text_of};
use super::report::{Terms, Zone};
use super::words::{Bag, Field, Tokenizer, is_cjk, tokens};
use crate::Objects;

/// A term in more files, or on more lines of one, is no key.
const MAX_FILES: usize = 6;
const MAX_LINES: usize = 3;
const MAX_FILES_READ: usize = 16;
const MAX_LINE_BYTES: usize = 240;

pub(super) fn add_linked_terms(
    corpus: &Corpus,
    terms: &mut Terms,
    objects: &Objects,
    tokenizer: &mut Tokenizer,
) {
    let mut holders = vec![Vec::new(); terms.all.len()];
    for (file, document) in
        corpus.documents.iter().enumerate().filter(|&(file, _)| !corpus.roles[file].is_test)
    {
        document.hits().for_each(|term| holders[term].push(file));
    }
    let worth = |term: usize| {
        let query = &terms.all[term];
        let is_rare = (1..=MAX_FILES).contains(&holders[term].len());
        let is_key = query.field == Field::Identifier
            || query.field == Field::Message && query.spelling.contains(is_cjk);
        let is_text = |&file: &usize| query.field == Field::Message && !corpus.roles[file].is_code;
        let weight = [Zone::Title, Zone::Named, Zone::Prose]
            .map(|zone| query.weight(zone))
            .iter()
            .sum::<f32>();
        f32::from(is_rare && (is_key || holders[term].iter().any(is_text)))
            * (weight + query.weight(Zone::Code) / 2.0)
    };
    let worths: Vec<_> = (0..terms.all.len()).map(worth).collect();
    let mut files = Vec::new();
    for term in super::signals::best_first(&worths).into_iter().filter(|&term| worths[term] > 0.0) {
        files
            .extend(holders[term].iter().filter(|file| !files.contains(*file)).collect::<Vec<_>>());
        if files.len() >= MAX_FILES_READ {
            break;
        }
    }

    let mut linked = Vec::new();
    for file in files {
        let Ok(text) = text_of(corpus.files[file], objects) else { continue };
        let mut lines_of = std::collections::BTreeMap::<usize, Vec<&str>>::new();
        for line in text.lines().filter(|line| line.len() <= MAX_LINE_BYTES) {
            // Messages are looked for only outside code, where they need not be in quotes.
            let keys: Vec<_> = if corpus.roles[file].is_code && line.is_ascii() {
                tokens(line)
                    .map(|(_, token)| Field::Identifier.key(tokenizer.token(token).whole))
                    .collect()
            } else {
                Bag::of(&format!("\"{line}\""), tokenizer).terms().map(|(key, _)| key).collect()
            };
            let found =
                keys.into_iter().filter_map(|key| terms.find(key)).map(|term| term as usize);
            let best = found
                .filter(|&term| worths[term] > 0.0)
                .min_by(|a, b| worths[*b].total_cmp(&worths[*a]).then(a.cmp(b)));
            best.into_iter().for_each(|term| lines_of.entry(term).or_default().push(line));
        }
        for (term, lines) in lines_of.into_iter().filter(|(_, lines)| lines.len() <= MAX_LINES) {
            for (_, name) in lines.into_iter().flat_map(tokens).filter(|(_, name)| name.is_ascii())
            {
                let token = tokenizer.token(name);
                if token.words.len() > 1 && terms.find(Field::Identifier.key(token.whole)).is_none()
                {
                    let spelling = format!("{name} ({})", terms.all[term].spelling);
                    // The name beside a message is its key; beside a name there are many kinds.
                    let is_key = terms.all[term].field == Field::Message;
                    linked.push((
                        token.whole,
                        if is_key { 4.0 } else { worths[term].min(3.0) / 6.0 },
                        spelling,
                    ));
                }
            }
        }
    }
    for (name, count, spelling) in linked {
        terms.add(
            &[Field::Identifier, Field::Defined, Field::Name],
            name,
            Zone::Linked,
            count,
            &spelling,
        );
    }
}

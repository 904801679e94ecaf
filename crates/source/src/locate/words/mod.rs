//! Cuts code and prose into the same terms, so that any spelling of a name meets any other.

mod bag;
mod definitions;
mod lexicon;

use std::rc::Rc;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

pub(super) use self::bag::Bag;
pub use self::lexicon::Glossary;
pub(super) use self::lexicon::{Lexicon, is_filler};

/// Longer runs of letters are encoded data.
const MAX_TOKEN_BYTES: usize = 80;

/// The hash of a word or of several. It is stored, so changing it needs a new cache name.
pub(super) type Term = u32;

/// Where a term stands in a file or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Word,
    /// Two words in a row, in one identifier or across two.
    Pair,
    /// A whole identifier of several words.
    Identifier,
    /// Three words in a row inside quotes.
    Message,
    /// The whole name of something defined here.
    Defined,
    DefinedWord,
    /// The whole name of the file or function itself.
    Name,
    NameWord,
    NamePair,
    /// A word of the file's folders, or of the function's class.
    ParentWord,
}

impl Field {
    pub(super) const ALL: [Self; 10] = [
        Self::Word,
        Self::Pair,
        Self::Identifier,
        Self::Message,
        Self::Defined,
        Self::DefinedWord,
        Self::Name,
        Self::NameWord,
        Self::NamePair,
        Self::ParentWord,
    ];

    pub(super) fn key(self, term: Term) -> Term {
        join(self as Term + 1, term)
    }
}

pub(super) fn join(first: Term, second: Term) -> Term {
    ((u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as Term
}

pub(super) fn hash(text: &str) -> Term {
    crc32fast::hash(text.as_bytes())
}

/// An identifier, a word of prose, or a run of Chinese or Japanese.
pub(super) struct Token {
    /// The same for `max_size`, `MaxSize` and `MAX_SIZE`.
    pub(super) whole: Term,
    /// The stem of each word.
    pub(super) words: Vec<Term>,
}

/// Remembers tokens, since stemming is slow and code repeats itself.
pub(super) struct Tokenizer {
    stemmer: Stemmer,
    known: FxHashMap<Box<str>, Rc<Token>>,
}

impl Tokenizer {
    pub(super) fn new() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), known: FxHashMap::default() }
    }

    pub(super) fn token(&mut self, text: &str) -> Rc<Token> {
        if let Some(token) = self.known.get(text) {
            return Rc::clone(token);
        }
        let parts = parts(text);
        let token = Rc::new(match parts[..] {
            [word] if !word.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                Token { whole: hash(word), words: vec![hash(&self.stemmer.stem(word))] }
            }
            _ => {
                let lower: Vec<_> = parts.iter().map(|part| part.to_ascii_lowercase()).collect();
                let words = lower.iter().flat_map(|part| self.token(part).words.clone()).collect();
                Token { whole: hash(&lower.concat()), words }
            }
        });
        self.known.insert(text.into(), Rc::clone(&token));
        token
    }

    pub(super) fn words(&mut self, text: &str) -> Vec<Term> {
        tokens(text).flat_map(|(_, token)| self.token(token).words.clone()).collect()
    }

    /// As [`Token::whole`], for a name that may also hold dashes, dots or spaces.
    pub(super) fn whole(&mut self, name: &str) -> Term {
        self.token(&tokens(name).map(|(_, token)| token).collect::<String>()).whole
    }
}

pub(super) fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Each token with its offset.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_letter = |character: char| character == '_' || character.is_alphanumeric();
    let mut at = 0;
    let runs = std::iter::from_fn(move || {
        let start = at + text[at..].find(is_letter)?;
        let in_cjk = text[start..].starts_with(is_cjk);
        let length = text[start..].find(|next| !is_letter(next) || is_cjk(next) != in_cjk);
        at = length.map_or(text.len(), |length| start + length);
        Some((start, &text[start..at], in_cjk))
    });
    runs.filter(|&(_, run, in_cjk)| {
        in_cjk
            || run.len() <= MAX_TOKEN_BYTES
                && (!run.starts_with(|first: char| first.is_ascii_digit()) || is_code_number(run))
    })
    .map(|(start, run, _)| (start, run))
}

/// A status or an error code, such as 404. Shorter and longer numbers are only values.
fn is_code_number(run: &str) -> bool {
    (3..=6).contains(&run.len())
        && run.bytes().all(|byte| byte.is_ascii_digit())
        && !run.starts_with('0')
}

/// `parseHTTPHeader2` has `parse`, `HTTP`, `Header` and `2`. Chinese, which has no spaces, has
/// every two characters in a row.
pub(super) fn parts(token: &str) -> Vec<&str> {
    if token.starts_with(is_cjk) {
        let bounds: Vec<_> = token.char_indices().map(|(at, _)| at).chain([token.len()]).collect();
        let pairs = bounds.windows(3.min(bounds.len()));
        return pairs.map(|pair| &token[pair[0]..pair[pair.len() - 1]]).collect();
    }
    let mut parts = Vec::new();
    for piece in token.split('_').filter(|piece| !piece.is_empty()) {
        let bytes = piece.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            let (before, here) = (bytes[at - 1], bytes[at]);
            // The `s` of `URLs` starts no word.
            let starts_word =
                bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase) && &bytes[at + 1..] != b"s";
            if here.is_ascii_uppercase() && (!before.is_ascii_uppercase() || starts_word)
                || here.is_ascii_digit() != before.is_ascii_digit()
            {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_terms() {
        let mut tokenizer = Tokenizer::new();
        for spelling in
            ["maxHTTPRetries", "MAX_HTTP_RETRIES", "max-http-retries", "Max HTTP retries"]
        {
            assert_eq!(tokenizer.whole(spelling), hash("maxhttpretries"));
            assert_eq!(tokenizer.words(spelling), tokenizer.words("max http retry"));
        }
    }

    #[test]
    fn chinese_is_cut_into_pairs_and_from_identifiers() {
        let cut: Vec<_> =
            tokens("购物车getTotal为，é1").flat_map(|(_, token)| parts(token)).collect();
        assert_eq!(cut, ["购物", "物车", "get", "Total", "为", "é", "1"]);
    }
}

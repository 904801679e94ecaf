//! Other words for the same thing: synonyms, Chinese, and a team's glossary.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Term, Tokenizer, is_cjk, tokens};

/// A team's phrases, each with what the code calls it.
pub type Glossary = BTreeMap<String, Vec<String>>;

/// A group of words a line.
const SYNONYMS: &str = include_str!("synonyms.txt");
/// A line has words, a colon, and what code calls them.
const CHINESE: &str = include_str!("chinese.txt");

const MAX_CHINESE_CHARACTERS: usize = 6;

pub(in crate::locate) struct Lexicon<'a> {
    synonyms: FxHashMap<Term, &'static str>,
    chinese: FxHashMap<&'static str, &'static str>,
    glossary: Vec<(Vec<Term>, &'a str, &'a [String])>,
}

impl<'a> Lexicon<'a> {
    pub(in crate::locate) fn new(glossary: &'a Glossary, tokenizer: &mut Tokenizer) -> Self {
        let mut synonyms = FxHashMap::default();
        for group in SYNONYMS.lines() {
            synonyms.extend(tokenizer.words(group).into_iter().map(|word| (word, group)));
        }
        let entries = CHINESE.lines().filter_map(|line| line.split_once(':'));
        let chinese =
            entries.flat_map(|(words, english)| words.split(' ').map(move |word| (word, english)));
        let glossary = glossary
            .iter()
            .map(|(phrase, names)| (tokenizer.words(phrase), phrase.as_str(), names.as_slice()));
        Self { synonyms, chinese: chinese.collect(), glossary: glossary.collect() }
    }

    /// The word's group, itself included.
    pub(in crate::locate) fn synonyms(
        &self,
        word: Term,
    ) -> impl Iterator<Item = &'static str> + use<> {
        self.synonyms.get(&word).copied().unwrap_or_default().split_whitespace()
    }

    /// The English for each known word of the Chinese in `line`, longest words first.
    pub(in crate::locate) fn translations<'l>(
        &self,
        line: &'l str,
    ) -> Vec<(&'l str, &'static str)> {
        let mut found = Vec::new();
        for (_, mut rest) in tokens(line).filter(|(_, token)| token.starts_with(is_cjk)) {
            while let Some(first) = rest.chars().next() {
                let ends = rest
                    .char_indices()
                    .take(MAX_CHINESE_CHARACTERS)
                    .map(|(at, last)| at + last.len_utf8());
                let longest = ends
                    .filter_map(|end| Some((&rest[..end], *self.chinese.get(&rest[..end])?)))
                    .last();
                rest = &rest[longest.map_or(first.len_utf8(), |(word, _)| word.len())..];
                found.extend(longest);
            }
        }
        found
    }

    /// The glossary's entries for the phrases in `line`, whose words are `words`.
    pub(in crate::locate) fn glossed(
        &self,
        line: &str,
        words: &[Term],
    ) -> Vec<(&'a str, &'a [String])> {
        let entries = self.glossary.iter().filter(|(phrase_words, phrase, _)| {
            !phrase_words.is_empty()
                && words.windows(phrase_words.len()).any(|run| run == phrase_words)
                || phrase.contains(is_cjk) && line.contains(phrase)
        });
        entries.map(|&(_, phrase, names)| (phrase, names)).collect()
    }
}

/// Whether a word says nothing of where to look. Many are rare in code, and so would weigh a lot.
pub(in crate::locate) fn is_filler(word: &str) -> bool {
    static FILLER: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| include_str!("filler.txt").split_whitespace().collect());
    word.len() < 2 || FILLER.contains(word.to_ascii_lowercase().as_str())
}

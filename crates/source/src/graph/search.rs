//! Finds the files worth parsing, from their text alone.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{FileId, Graph, Symbol, paths};
use crate::syntax::{Family, Language};
use crate::{Grep, Limits, Matches};

/// A file that holds some word.
pub(super) struct Holder {
    file: FileId,
    family: Option<Family>,
    /// By [`Wanted`].
    may_define: [bool; 3],
}

/// What a definition is looked for as. Types are far cheaper to find.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    Type,
    Callee,
    Anything,
}

const TYPE_KEYWORDS: &[&str] = &[
    "class",
    "struct",
    "interface",
    "enum",
    "record",
    "object",
    "trait",
    "protocol",
    "union",
    "module",
    "actor",
    "type",
    "typealias",
    "using",
    "extension",
    "implementation",
    "namespace",
];

/// Words after which a name is used, not defined.
const USING_KEYWORDS: &[&str] = &[
    "new",
    "return",
    "await",
    "throw",
    "yield",
    "import",
    "extends",
    "implements",
    "instanceof",
    "else",
    "if",
    "in",
    "not",
    "and",
    "or",
    "assert",
    "goto",
];

impl Graph<'_> {
    /// The files of code that hold a name as a whole word.
    fn search(&self, name: &str) -> Rc<[Holder]> {
        let word = first_word(name);
        self.holders.get(word.to_owned(), || match &self.files.budget.near {
            Some((origin, most)) => self.search_near(word, origin, *most),
            None => {
                let extensions = Language::all().flat_map(|language| language.extensions);
                self.search_index(
                    word,
                    extensions.map(|extension| format!("*.{extension}")).collect(),
                )
            }
        })
    }

    pub(super) fn has_searched(&self, name: &str) -> bool {
        self.holders.0.borrow().contains_key(first_word(name))
    }

    /// The files of any kind that hold a name as a whole word.
    pub(crate) fn mentioning(&self, name: &str) -> Vec<FileId> {
        self.search_index(first_word(name), Vec::new()).iter().map(|holder| holder.file).collect()
    }

    fn search_index(&self, word: &str, paths: Vec<String>) -> Rc<[Holder]> {
        let grep = Grep { whole_words: true, paths, ..Grep::literal(word) };
        let limits = Limits { time: self.files.budget.time, bytes: 256 << 20 };
        let found = self.files.indexed.grep(&grep, limits);
        let found = found.unwrap_or_else(|error| Matches {
            files: Vec::new(),
            partial: vec![error.to_string()],
        });
        self.files.note(found.partial);
        let holders = found.files.iter().filter_map(|found| {
            Some(self.holder(
                self.file(&found.path)?,
                word,
                found.lines.iter().map(|line| line.text.as_str()),
            ))
        });
        holders.collect()
    }

    fn search_near(&self, word: &str, origin: &str, most: usize) -> Rc<[Holder]> {
        let family = family_of(origin);
        let mut files: Vec<_> =
            self.files.all().filter(|&file| family_of(self.path(file)) == family).collect();
        files.sort_by_cached_key(|&file| Reverse(paths::closeness(origin, self.path(file))));
        files.truncate(most);
        let files = self.files.filter(&files, |text| occurrences(text, word).next().is_some());
        files.into_iter().map(|file| self.holder(file, word, [self.text(file)])).collect()
    }

    fn holder<'t>(
        &self,
        file: FileId,
        word: &str,
        texts: impl IntoIterator<Item = &'t str> + Clone,
    ) -> Holder {
        let family = family_of(self.path(file));
        let defines = |wanted| {
            family.is_some()
                && texts
                    .clone()
                    .into_iter()
                    .any(|text| may_hold_definition(text, word, wanted, family))
        };
        Holder {
            file,
            family,
            may_define: [Wanted::Type, Wanted::Callee, Wanted::Anything].map(defines),
        }
    }

    /// The files of a family, or of any language, that hold a name as a whole word.
    pub(crate) fn holders(&self, name: &str, family: Option<Family>) -> Vec<FileId> {
        let all = self.search(name);
        all.iter()
            .filter(|holder| family.is_none() || holder.family == family)
            .map(|holder| holder.file)
            .collect()
    }

    /// Those of the holders that look like defining the name.
    pub(super) fn definers(
        &self,
        name: &str,
        family: Option<Family>,
        wanted: Wanted,
    ) -> Vec<FileId> {
        let all = self.search(name);
        let likely = all.iter().filter(|holder| holder.may_define[wanted as usize]);
        likely
            .filter(|holder| family.is_none() || holder.family == family)
            .map(|holder| holder.file)
            .collect()
    }

    /// Those of some files whose text passes a test.
    pub(crate) fn filter(
        &self,
        files: &[FileId],
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<FileId> {
        self.files.filter(files, test)
    }

    /// A file's text, or nothing if it is binary or cannot be read.
    pub(crate) fn text(&self, file: FileId) -> &str {
        self.files.text(file)
    }

    pub(crate) fn parse_all(&self, files: &[FileId]) {
        self.files.parse_all(files);
    }

    /// The definitions of a name in some files.
    pub(super) fn defined_in(&self, files: &[FileId], name: &str, wanted: Wanted) -> Vec<Symbol> {
        let (word, family) =
            (first_word(name), files.iter().find_map(|&file| family_of(self.path(file))));
        self.all_named(
            &self.files.filter(files, |text| may_hold_definition(text, word, wanted, family)),
            name,
        )
    }

    pub(super) fn all_named(&self, files: &[FileId], name: &str) -> Vec<Symbol> {
        self.files.parse_all(files);
        files.iter().flat_map(|&file| self.named(file, name)).collect()
    }

    /// The definitions of a name anywhere in a family.
    pub(super) fn defined(&self, name: &str, family: Family, wanted: Wanted) -> Vec<Symbol> {
        self.all_named(&self.definers(name, Some(family), wanted), name)
    }

    /// The definitions of a name as a member of some type called `owner`.
    pub(super) fn defined_on(&self, owner: &str, name: &str, family: Family) -> Vec<Symbol> {
        let mut files = self.definers(name, Some(family), Wanted::Anything);
        if !files.is_empty() {
            let naming: FxHashSet<_> = self.holders(owner, Some(family)).into_iter().collect();
            files.retain(|file| naming.contains(file));
        }
        let mut found = self.all_named(&files, name);
        found.retain(|&symbol| self[symbol].owner.as_deref() == Some(owner));
        found
    }

    pub(super) fn named(&self, file: FileId, name: &str) -> impl Iterator<Item = Symbol> + use<'_> {
        self.files.parsed(file).named(name).iter().map(move |&id| Symbol { file, id })
    }
}

fn family_of(path: &str) -> Option<Family> {
    Language::of_path(path).map(|language| language.family)
}

fn may_hold_definition(text: &str, word: &str, wanted: Wanted, family: Option<Family>) -> bool {
    let is_script = family == Some(Family::JavaScript);
    occurrences(text, word).any(|at| may_define(text, at, word.len(), wanted, is_script))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// What to search for: `init` for the selector `init:with:`, `empty` for `empty?`.
pub(crate) fn first_word(name: &str) -> &str {
    name.split(|c| !is_word(c)).find(|word| !word.is_empty()).unwrap_or(name)
}

/// The offsets at which `word` stands as a whole word.
pub(crate) fn occurrences<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    memchr::memmem::find_iter(text.as_bytes(), word.as_bytes()).filter(move |&at| {
        !word.is_empty()
            && !text[..at].ends_with(is_word)
            && !text[at + word.len()..].starts_with(is_word)
    })
}

/// Whether the word at an offset could be the name in a definition, going by its line.
fn may_define(text: &str, at: usize, length: usize, wanted: Wanted, is_script: bool) -> bool {
    // A minified line is long, and only what is near the word matters.
    const REACH: usize = 200;
    let start = text.floor_char_boundary(at.saturating_sub(REACH));
    let end = text.floor_char_boundary(at + length + REACH);
    let indented = text[start..at].rsplit('\n').next().unwrap_or_default();
    let before = indented.trim();
    let after = text[at + length..end].split('\n').next().unwrap_or_default().trim();
    let previous = before.rsplit(|c| !is_word(c)).next().unwrap_or_default();
    let is_type = TYPE_KEYWORDS.contains(&previous)
        && (!matches!(previous, "struct" | "union" | "enum" | "class") || !is_mention(after))
        || before.starts_with("typedef")
        || before.starts_with('}') && after.ends_with(';')
        || before.starts_with("class ")
            && !before.contains(['(', '<', ','])
            && !before.contains(" :")
            && !before.contains("extends");
    if is_type || wanted == Wanted::Type {
        return is_type;
    }
    let is_assigned =
        after.starts_with(['=', ':']) && !after.starts_with("==") && !after.starts_with("::");
    if wanted == Wanted::Callee
        && after.starts_with(['.', ',', ')', ';', '-'])
        && !before.contains("attr_")
    {
        return false;
    }
    match before.chars().next_back() {
        // Only in JavaScript does a method start with its name. C's may, but in the first column.
        None if after.starts_with('(') => {
            (indented.is_empty() || is_script) && (!after.ends_with(';') || after.contains("):"))
        }
        None => true,
        Some(')') => {
            before.starts_with(['-', '+', '@'])
                || before.starts_with("func")
                || is_assigned
                || !after.ends_with(';') && indented.starts_with(is_word)
        }
        Some('&' | '*' | '?')
            if before.contains('=') || before.ends_with("&&") || !before.contains(is_word) =>
        {
            false
        }
        Some('.' | '@') => is_assigned || before.contains("def ") || before.contains("fun "),
        Some(':') if before.ends_with("::") => {
            !after.ends_with(';') && !before.contains(['(', '='])
        }
        Some(':') => before.contains("attr_"),
        Some('>') => !before.ends_with("->") && !before.ends_with("=>") || is_assigned,
        Some('(' | ',' | '{') => {
            wanted == Wanted::Anything && !after.starts_with(['(', ')', '.']) || is_assigned
        }
        Some('=' | '!' | '+' | '-' | '/' | '|' | '[' | '"' | '\'' | '`' | '<' | '%') => false,
        Some(_) => {
            !USING_KEYWORDS.contains(&previous)
                && !before.starts_with("//")
                && !before.starts_with("* ")
        }
    }
}

/// Whether `struct name` goes on as in `struct name *p;` rather than with a body.
fn is_mention(after: &str) -> bool {
    after.starts_with(['*', '&', ')', ',', '>'])
        || after.ends_with(';') && !after.contains(['{', '('])
}

//! Works out the words of a command, as far as they can be known before it runs.

use tree_sitter::Node;

use super::word::{Word, expand_braces, expand_pattern, quoted, unquoted};
use super::{Script, children};
use crate::credentials::names_a_secret;
use crate::policy::effect::Kind;

/// Stands for a value that is some number, which can be neither a path nor an option.
const SOME_NUMBER: &str = "1";

impl Script<'_, '_> {
    /// The words that the shell makes of some nodes, after judging the commands inside them.
    pub(super) fn words(&mut self, nodes: &[Node<'_>]) -> Vec<Word> {
        let mut words = Vec::new();
        // The grammar splits a word where the shell does not: at a continued line, or a lone `$`.
        let is_joined = |left: &Node<'_>, right: &Node<'_>| {
            self.source
                .get(left.end_byte()..right.start_byte())
                .is_some_and(|gap| gap.replace("\\\n", "").is_empty())
        };
        for pieces in nodes.chunk_by(is_joined).collect::<Vec<_>>() {
            let written = || {
                Word::Unknown(pieces.iter().map(|piece| &self.source[piece.byte_range()]).collect())
            };
            let written = written();
            let expanded = self.joined(pieces).and_then(|pattern| self.expand(&pattern));
            words.extend(expanded.unwrap_or_else(|| vec![written]));
        }
        words
    }

    /// An assignment's value, in which braces and wildcards stay as they are.
    pub(super) fn value(&mut self, node: Node<'_>) -> Option<String> {
        let pattern = self.pattern(node, true)?;
        Some(unquoted(&self.with_home(&pattern)?))
    }

    fn expand(&self, pattern: &str) -> Option<Vec<Word>> {
        let mut words = Vec::new();
        for pattern in expand_braces(pattern)? {
            let pattern = self.with_home(&pattern)?;
            let mut paths = Vec::new();
            for folder in &self.judge.folders {
                let found = expand_pattern(&pattern, folder)?;
                if found != paths {
                    paths.extend(found);
                }
            }
            words.extend(
                paths.iter().map(|path| path.to_str().map(|text| Word::Known(text.to_owned()))),
            );
        }
        words.into_iter().collect()
    }

    fn with_home(&self, pattern: &str) -> Option<String> {
        let Some(rest) = pattern.strip_prefix('~') else { return Some(pattern.to_owned()) };
        let home = &self.judge.place.home;
        match rest.chars().next() {
            None | Some('/') => Some(quoted(home.to_str()?) + rest),
            Some(first) if first.is_alphabetic() => Some(format!("/home/{rest}")),
            Some(_) => None,
        }
    }

    /// Every piece is looked at, even after one is unknown: each may run commands.
    fn joined(&mut self, pieces: &[Node<'_>]) -> Option<String> {
        let patterns: Vec<_> = pieces.iter().map(|piece| self.pattern(*piece, false)).collect();
        patterns.into_iter().collect()
    }

    /// The node's text with what was quoted behind backslashes. None if it is not known yet.
    fn pattern(&mut self, node: Node<'_>, in_quotes: bool) -> Option<String> {
        self.deeper(node, |script| script.pattern_within_depth(node, in_quotes)).flatten()
    }

    fn pattern_within_depth(&mut self, node: Node<'_>, in_quotes: bool) -> Option<String> {
        let text = self.text(node);
        let inserted = |value: Option<String>| {
            // Outside quotes the shell splits a value and expands its wildcards.
            value
                .filter(|it| {
                    in_quotes || !(it.is_empty() || it.contains([' ', '\t', '\n', '*', '?', '[']))
                })
                .map(|it| quoted(&it))
        };
        match node.kind() {
            "word" | "number" | "regex" | "extglob_pattern" | "==" | "=~" | "test_operator"
                if node.named_child_count() == 0 =>
            {
                self.plain(node, text).then(|| text.replace("\\\n", ""))
            }
            "raw_string" => Some(quoted(text.get(1..text.len() - 1)?)),
            "ansi_c_string" => Some(quoted(&ansi_text(text.get(2..text.len() - 1)?)?)),
            "command_name" | "concatenation" => {
                let pieces: Vec<_> = node
                    .children(&mut node.walk())
                    .map(|piece| self.pattern(piece, in_quotes))
                    .collect();
                pieces.into_iter().collect()
            }
            "string" => self.string(node),
            "brace_expression" => Some(SOME_NUMBER.to_owned()),
            "simple_expansion" | "expansion" => inserted(self.variable(node)),
            "arithmetic_expansion" => {
                self.arithmetic(node);
                Some(SOME_NUMBER.to_owned())
            }
            "process_substitution" => {
                self.subshell(node);
                Some("/dev/stdin".to_owned())
            }
            "command_substitution" => {
                self.substitution(node);
                inserted(
                    match text
                        .trim_start_matches(['$', '(', '`'])
                        .trim_end_matches([')', '`'])
                        .trim()
                    {
                        "pwd" => self.judge.only_folder(),
                        "nproc" | "date +%s" => Some(SOME_NUMBER.to_owned()),
                        _ => None,
                    },
                )
            }
            "$" => None,
            _ => {
                self.not_understood(node);
                None
            }
        }
    }

    fn string(&mut self, node: Node<'_>) -> Option<String> {
        let mut pieces = Vec::new();
        let mut start = node.start_byte() + 1;
        let expansions =
            children(node).into_iter().filter(|child| child.kind() != "string_content");
        for expansion in expansions.map(Some).chain([None]) {
            // The grammar counts the blanks before an expansion as part of it.
            let end =
                expansion.map_or(node.end_byte() - 1, |it| it.end_byte() - self.text(it).len());
            let between = self.source.get(start..end).unwrap_or_default();
            pieces.push(self.plain(node, between).then(|| quoted(&unescape_in_quotes(between))));
            if let Some(expansion) = expansion {
                pieces.push(self.pattern(expansion, true));
                start = expansion.end_byte();
            }
        }
        pieces.into_iter().collect()
    }

    /// Whether text that the grammar took for plain is so to the shell.
    pub(super) fn plain(&mut self, node: Node<'_>, text: &str) -> bool {
        let text = text.replace("\\\\", "").replace("\\`", "").replace("\\$", "");
        let opens =
            |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "({[_@*'\\".contains(c));
        let is_plain = !text.contains('`') && !text.split('$').skip(1).any(opens);
        if !is_plain {
            self.not_understood(node);
        }
        is_plain
    }

    fn variable(&mut self, node: Node<'_>) -> Option<String> {
        let text = self.text(node);
        let inner = text.trim_start_matches('$').trim_start_matches('{').trim_end_matches('}');
        let length = inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len());
        let (name, rest) = inner.split_at(length);
        if let Some(value) = self.judge.variables.get(name).filter(|_| rest.is_empty()) {
            return Some(value.clone());
        }
        if names_a_secret(name) {
            self.judge.note(Kind::Credential, text, "reads a variable that holds a credential");
        }
        match (name, rest) {
            ("HOME", "") => self.judge.place.home.to_str().map(str::to_owned),
            ("PWD", "") => self.judge.only_folder(),
            ("", "?" | "$" | "#" | "!") => Some(SOME_NUMBER.to_owned()),
            (_, "") | ("", "@" | "*") => None,
            // Defaults and trimming only use text. The other forms assign, or evaluate it as code.
            _ if !name.is_empty()
                && (rest.starts_with(":-") || rest.starts_with(['-', '%', '#', '/'])) =>
            {
                self.plain(node, &rest.replace("<(", "`").replace(">(", "`"));
                None
            }
            _ => {
                self.not_understood(node);
                None
            }
        }
    }

    /// bash evaluates a variable's text as an expression, which can run commands.
    fn arithmetic(&mut self, node: Node<'_>) {
        let text = self.text(node);
        let is_number = |name: &str| {
            let value = self.judge.variables.get(name).map_or(name, String::as_str);
            value.chars().all(|c| c.is_ascii_digit())
        };
        let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        if !names.all(is_number) || text.contains(['`', '=']) || text[1..].contains("$(") {
            self.not_understood(node);
        }
    }
}

fn unescape_in_quotes(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match characters.next_if(|next| c == '\\' && "$`\"\\\n".contains(*next)) {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(c),
        }
    }
    plain
}

/// `$'…'` with nothing harder in it than a tab or a new line.
fn ansi_text(text: &str) -> Option<String> {
    Some(text.replace("\\t", "\t").replace("\\n", "\n")).filter(|text| !text.contains('\\'))
}

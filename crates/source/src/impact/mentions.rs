//! Places that name a symbol in a string or in configuration, where no call shows the link.

use serde::{Deserialize, Serialize};

use super::Change;
use crate::graph::{FileId, Graph, first_word, occurrences};
use crate::syntax::{Kind, Language};

const MAX_MENTIONS: usize = 100;

/// Prose, data and generated files, by how their names end.
const NOT_CONFIGURATION: &[&str] = &[
    ".md",
    ".rst",
    ".txt",
    ".adoc",
    ".po",
    ".pot",
    ".map",
    ".lock",
    ".svg",
    ".csv",
    ".log",
    ".snap",
    ".diff",
    ".patch",
    ".min.js",
    "CHANGELOG",
    "CHANGES",
    "NEWS",
    "README",
    "ChangeLog",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mention {
    pub path: String,
    pub line: u32,
    pub name: String,
    pub text: String,
}

pub(super) fn of(graph: &Graph, change: &Change, partial: &mut Vec<String>) -> Vec<Mention> {
    let defined =
        change.symbols.iter().map(|&symbol| match (&graph[symbol].owner, graph[symbol].kind) {
            (Some(owner), Kind::Constructor) => (owner.as_str(), None),
            (owner, _) => {
                let is_distinct = graph.is_rare_name(symbol)
                    && graph[symbol].name.contains(|c: char| c == '_' || c.is_uppercase());
                (graph[symbol].name.as_str(), owner.as_deref().filter(|_| !is_distinct))
            }
        });
    let others = change.other_names.iter().map(|name| (name.as_str(), None));
    let mut mentions = Vec::new();
    for (name, owner) in defined.chain(others) {
        let mut files = graph.mentioning(name);
        files.retain(|&file| {
            !NOT_CONFIGURATION.iter().any(|ending| graph.path(file).ends_with(ending))
        });
        // An everyday word counts only in a file that also names its type.
        let files = graph.filter(&files, |text| text.contains(owner.unwrap_or_default()));
        let (code, configuration): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|&file| Language::of_path(graph.path(file)).is_some());
        let word = if name.contains('.') { name } else { first_word(name) };
        let code =
            graph.filter(&code, |text| occurrences(text, word).any(|at| is_quoted(text, at)));
        graph.parse_all(&code);
        mentions.extend(code.into_iter().flat_map(|file| in_strings(graph, file, word)));
        mentions.extend(configuration.into_iter().flat_map(|file| in_lines(graph, file, word)));
    }
    mentions.sort();
    mentions.dedup();
    if mentions.len() > MAX_MENTIONS {
        partial.push(format!("{} more mentions are not listed", mentions.len() - MAX_MENTIONS));
        mentions.truncate(MAX_MENTIONS);
    }
    mentions
}

/// Whether a quote or a symbol's colon opens the run of non-space characters before an offset.
fn is_quoted(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(200))..at];
    let run = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    run.contains(['"', '\'', '`'])
        || run.ends_with(':') && !run.ends_with("::")
        || run.ends_with("@selector(")
}

/// A string that names code has no spaces; one with spaces is a message or documentation.
fn in_strings(graph: &Graph, file: FileId, name: &str) -> Vec<Mention> {
    let outline = graph.outline(file);
    let naming = outline.expression_ids().filter(|&id| {
        let text = outline
            .string(id)
            .filter(|text| !text.contains(char::is_whitespace) && !text.contains('{'));
        text.is_some_and(|text| occurrences(text, name).next().is_some())
    });
    let lines = naming.map(|id| outline.line_of(id));
    lines.map(|line| mention(graph, file, line, name, outline.line(line))).collect()
}

fn in_lines(graph: &Graph, file: FileId, name: &str) -> Vec<Mention> {
    let lines = (1..).zip(graph.text(file).lines());
    let naming = lines.filter(|(_, text)| occurrences(text, name).next().is_some());
    naming.take(MAX_MENTIONS).map(|(line, text)| mention(graph, file, line, name, text)).collect()
}

fn mention(graph: &Graph, file: FileId, line: u32, name: &str, text: &str) -> Mention {
    Mention {
        path: graph.path(file).to_owned(),
        line,
        name: name.to_owned(),
        text: crate::graph::shortened(text),
    }
}

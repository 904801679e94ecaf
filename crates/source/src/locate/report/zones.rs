//! Tells a report's title, prose, code and traces apart, and drops what its template put there.

use std::borrow::Cow;

use super::mentions;
use crate::Snapshot;
use crate::locate::words::{is_cjk, parts};

const MAX_LINE_BYTES: usize = 4000;
const MIN_SENTENCE_WORDS: usize = 8;
const MAX_TEMPLATES: usize = 12;
const MAX_TEMPLATE_BYTES: usize = 16 << 10;

/// Under these headings, all but sentences is a list of what is installed.
const SETTING_HEADINGS: &[&str] =
    &["environment", "version", "operating system", "system info", "platform", "installation"];

/// Where in the report a term stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::locate) enum Zone {
    Title,
    Prose,
    /// A name from code, in the title or the prose.
    Named,
    Code,
    Trace,
    /// Not in the report: it stands in the repository beside a rare term that is.
    Linked,
}

impl Zone {
    pub(in crate::locate) const ALL: [Self; 6] =
        [Self::Title, Self::Prose, Self::Named, Self::Code, Self::Trace, Self::Linked];
}

/// The text of the repository's forms for reporting a bug.
pub(in crate::locate) fn templates(snapshot: &Snapshot) -> String {
    let files = snapshot.files().unwrap_or_default().iter();
    let forms = files.filter(|file| {
        file.path.starts_with(['.', 'I', 'i'])
            && file.path.to_lowercase().contains("issue_template")
    });
    let texts = forms.take(MAX_TEMPLATES).filter_map(|file| snapshot.read_text(&file.path).ok());
    texts.filter(|text| text.len() <= MAX_TEMPLATE_BYTES).collect()
}

pub(super) fn lines<'a>(text: &'a str, templates: &str) -> Vec<(Zone, &'a str)> {
    let mut lines: Vec<(Zone, &str)> = Vec::new();
    let (mut is_fenced, mut is_setting) = (false, false);
    for line in outside_comments(text).flat_map(str::lines) {
        let line = line[..line.floor_char_boundary(MAX_LINE_BYTES)].trim_end();
        let words = line.trim_start();
        if words.starts_with("```") && words.matches("```").count() == 1
            || words.starts_with("~~~") && !is_fenced
        {
            is_fenced = !is_fenced;
            continue;
        }
        if !is_fenced && is_heading(words) {
            let heading = words.to_lowercase();
            is_setting =
                !lines.is_empty() && SETTING_HEADINGS.iter().any(|word| heading.contains(word));
        }
        let own_words = words.trim_matches(|character: char| !character.is_alphanumeric());
        let is_from_form = own_words.contains(' ') && templates.contains(own_words);
        let zone = match lines.last() {
            _ if !words.contains(char::is_alphabetic) => continue,
            _ if mentions::is_frame(words) => Zone::Trace,
            None => Zone::Title,
            _ if is_version(words) || is_from_form || !is_fenced && is_template(words) => continue,
            Some((Zone::Trace, previous)) if is_quoted_under(previous, line) => Zone::Trace,
            _ if is_setting
                && !words.contains(is_cjk)
                && words.split_whitespace().count() < MIN_SENTENCE_WORDS =>
            {
                continue;
            }
            _ if is_fenced || looks_like_code(words) => Zone::Code,
            _ => Zone::Prose,
        };
        lines.push((zone, line));
    }
    lines
}

fn outside_comments(text: &str) -> impl Iterator<Item = &str> {
    let mut pieces = text.split("<!--");
    pieces
        .next()
        .into_iter()
        .chain(pieces.map(|piece| piece.split_once("-->").map_or(piece, |(_, after)| after)))
}

fn is_heading(line: &str) -> bool {
    let is_marked = line.starts_with('#')
        || line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
    is_marked && line.split_whitespace().count() <= 8
}

/// A short heading or a ticked box.
fn is_template(line: &str) -> bool {
    is_heading(line) && !line.contains('`') && !line.contains(is_cjk)
        || ["- [x]", "- [X]", "- [ ]"].iter().any(|tick| line.starts_with(tick))
}

/// `numpy: 1.21.0`, from a list of what is installed.
fn is_version(line: &str) -> bool {
    let is_number =
        |word: &str| word.split('.').filter(|part| part.parse::<u32>().is_ok()).count() >= 2;
    let mut words = line.split([' ', '=', ':', '@', 'v', '\t']).filter(|word| !word.is_empty());
    words.clone().count() <= 5
        && !line.contains(['(', '[', '"'])
        && !line.contains(is_cjk)
        && words.any(is_number)
}

/// Whether `line` is the source that a trace prints with a frame.
fn is_quoted_under(previous: &str, line: &str) -> bool {
    previous.trim_start().starts_with("File \"") && line.starts_with([' ', '\t'])
        || line
            .trim_start_matches([' ', '\t', '-', '>'])
            .starts_with(|first: char| first.is_ascii_digit())
}

fn looks_like_code(line: &str) -> bool {
    let symbols = line.matches(['(', ')', '[', ']', '{', '}', '=', ';', '_', '<', '>']).count();
    let starts = [">>>", "$ ", "In [", "import ", "from ", "class ", "def "];
    !line.contains(is_cjk)
        && (starts.iter().any(|start| line.starts_with(start))
            || symbols * 3 > 2 * line.split_whitespace().count())
}

/// Whether a token of prose is written as code is.
pub(super) fn is_code_name(line: &str, at: usize, token: &str) -> bool {
    let (before, after) = (&line[..at], &line[at + token.len()..]);
    let is_letter = |character: char| character.is_ascii_alphabetic() || character == '_';
    let is_member = before
        .strip_suffix(['.', ':', '#'])
        .is_some_and(|owner| owner.ends_with(|c| is_letter(c) || c == ':'));
    let is_capitalised = token.starts_with(char::is_uppercase)
        && token != "I"
        && before.strip_suffix(' ').is_some_and(|previous| previous.ends_with(char::is_lowercase));
    !token.starts_with(is_cjk)
        && (parts(token).len() > 1
            || token.contains('_')
            || before.matches('`').count() % 2 == 1
            || after.starts_with('(')
            || after.starts_with("::")
            || after.strip_prefix('.').is_some_and(|member| member.starts_with(is_letter))
            || is_member
            || is_capitalised)
}

/// Keeps only the last part of each link, which is the one that may name something.
pub(super) fn without_links(line: &str) -> Cow<'_, str> {
    if !line.contains("://") {
        return line.into();
    }
    let words = line.split(' ').map(|word| match word.split_once("://") {
        Some((before, link)) => {
            let page = link
                .trim_end_matches(['/', ')', '.', ','])
                .rsplit_once('/')
                .map_or("", |(_, page)| page);
            format!("{} {page}", before.trim_end_matches(char::is_alphabetic))
        }
        None => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ").into()
}

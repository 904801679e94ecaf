//! Finds the lines of a file that a report quotes: as code, or as the message that they print.

use super::report::Query;
use super::signals::Clue;
use super::words::is_cjk;

/// The fixed parts of a format string must be this long for a match to mean anything. A Chinese
/// character is three bytes and says as much as several letters.
const MIN_MESSAGE_BYTES: usize = 12;
const CONVINCING_BYTES: f32 = 40.0;

pub(super) struct Quote {
    pub(super) line: u32,
    pub(super) clue: Clue,
    pub(super) strength: f32,
    pub(super) text: String,
}

pub(super) fn find(text: &str, query: &Query) -> Vec<Quote> {
    let report = query.lines.join("\n");
    let mut quotes = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let mut add = |clue, text: &str, bytes: usize| {
            let strength = f32::min(bytes as f32 / CONVINCING_BYTES, 1.0);
            quotes.push(Quote {
                line: number,
                clue,
                strength,
                text: text.chars().take(80).collect(),
            });
        };
        let is_import = ["import ", "from ", "use ", "#include", "require"]
            .iter()
            .any(|start| line.starts_with(start));
        if !is_import && query.quoted_code.binary_search(&line).is_ok() {
            add(Clue::QuotedCode, line, line.len());
        }
        for literal in literals(line).filter(|literal| literal.len() >= MIN_MESSAGE_BYTES) {
            let pieces = fixed_pieces(literal);
            let bytes = pieces.iter().map(|piece| piece.len()).sum();
            let is_phrase = pieces.len() > 1
                || pieces.iter().any(|piece| piece.contains(' ') || piece.contains(is_cjk));
            if bytes >= MIN_MESSAGE_BYTES
                && is_phrase
                && pieces.iter().all(|piece| report.contains(piece))
                && query.lines.iter().any(|line| has_in_order(line, &pieces))
            {
                add(Clue::FormatString, literal, bytes);
            }
        }
    }
    quotes
}

fn literals(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let open = rest.find(['"', '\'', '`'])?;
        let (quote, inside) = rest[open..].split_at(1);
        let close = inside.match_indices(quote).find(|&(at, _)| !inside[..at].ends_with('\\'))?.0;
        rest = &inside[close + 1..];
        Some(&inside[..close])
    })
}

/// What a format string prints whatever its arguments: all but `%s`, `{name}`, `${x}`, `$x` and
/// escapes.
fn fixed_pieces(literal: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = literal;
    while let Some(at) = rest.find(['%', '{', '$', '\\']) {
        pieces.push(rest[..at].trim_end_matches('#'));
        let (sign, after) = rest[at..].split_at(1);
        let through = |end: char| after.find(end).map(|at| at + 1);
        let word_end = |from: usize| {
            from + after[from..]
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(after.len() - from)
        };
        let length = match sign {
            "{" => through('}'),
            "$" => Some(word_end(0)),
            "\\" if after.starts_with('(') => through(')'),
            "\\" => after.chars().next().map(char::len_utf8),
            _ if after.starts_with('(') => through(')').map(word_end),
            _ => after.find(|c: char| !"0123456789.-+#*$@".contains(c)).map(word_end),
        };
        rest = &after[length.unwrap_or(0)..];
    }
    pieces.push(rest);
    pieces.into_iter().map(str::trim).filter(|piece| piece.len() > 1).collect()
}

fn has_in_order(line: &str, pieces: &[&str]) -> bool {
    pieces
        .iter()
        .try_fold(line, |rest, piece| rest.split_once(piece).map(|(_, after)| after))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_matches_its_format_string_in_any_language() {
        for hole in [
            "%s",
            "%-8.2lf",
            "%(id)s",
            "{}",
            "{id:>4}",
            "${order.id}",
            "#{id}",
            "$id",
            r"\(id)",
            "%1$s",
        ] {
            let format = format!(r"order {hole} was refused\n");
            assert_eq!(fixed_pieces(&format), ["order", "was refused"], "{hole}");
        }
        assert!(has_in_order("E: order 7 was refused", &["order", "was refused"]));
        assert!(!has_in_order("was refused: order 7", &["order", "was refused"]));
    }
}

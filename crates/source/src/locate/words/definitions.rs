//! Guesses from one line, in any language, the name that it defines.
//!
//! Parsing every file of a repository would take seconds; only the shortlist is parsed.

type Tokens<'a> = [(usize, &'a str)];

/// Which of the line's tokens is being defined.
pub(super) fn defined(line: &str, tokens: &Tokens, next_line: &str) -> Option<usize> {
    let first = tokens.iter().position(|(_, word)| !is_modifier(word))?;
    let (start, word) = tokens[first];
    if !matches!(&line[..tokens[0].0].trim(), &"" | &"#" | &"@") {
        return None;
    }
    let code = line.trim_end();
    if word == "func" && line[start..].starts_with("func (") {
        let receiver_end = line.find(')')?;
        return tokens.iter().position(|&(at, _)| at > receiver_end);
    }
    let is_top_level = tokens[0].0 == 0;
    let returns_struct =
        matches!(word, "struct" | "enum") && (code.contains('(') || code.ends_with(';'));
    let is_comment = line.trim_start().starts_with("# ");
    if is_keyword(word) && !returns_struct && !is_comment
        || is_top_level && matches!(word, "const" | "let" | "var" | "val")
    {
        let &(at, name) = tokens.get(first + 1)?;
        let is_adjacent =
            line[start + word.len()..at].trim_matches([' ', '\t', '!', '*', '&']).is_empty();
        let index = first + 1 + usize::from(name == "self");
        return (is_adjacent && index < tokens.len()).then_some(index);
    }
    if is_top_level && line[start + word.len()..].trim_start().starts_with('=') {
        return Some(first);
    }
    let opens_body = code.ends_with('{') || next_line.trim_start().starts_with('{');
    let continues = (first > 0 || is_top_level) && code.ends_with([',', '(']);
    (opens_body || continues).then(|| before_parameters(line, tokens)).flatten()
}

/// In `int *Cart::total(…) {`, the name before the first parenthesis.
fn before_parameters(line: &str, tokens: &Tokens) -> Option<usize> {
    let head = &line[..line.find('(')?];
    let name = tokens.iter().rposition(|&(at, _)| at < head.len())?;
    let is_statement = |word: &str| {
        matches!(
            word,
            "if" | "for"
                | "foreach"
                | "while"
                | "switch"
                | "catch"
                | "return"
                | "new"
                | "else"
                | "match"
        )
    };
    let is_plain = !head.contains(['=', '.', '"', '\'']) && !line.contains("=>");
    (is_plain && !tokens[..=name].iter().any(|(_, word)| is_statement(word))).then_some(name)
}

fn is_modifier(word: &str) -> bool {
    matches!(
        word,
        "pub"
            | "crate"
            | "public"
            | "private"
            | "protected"
            | "internal"
            | "static"
            | "final"
            | "abstract"
            | "async"
            | "export"
            | "default"
            | "unsafe"
            | "override"
            | "open"
            | "data"
            | "sealed"
            | "inline"
            | "suspend"
            | "typedef"
            | "STATIC"
    )
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "def"
            | "cdef"
            | "class"
            | "fn"
            | "func"
            | "fun"
            | "function"
            | "struct"
            | "enum"
            | "trait"
            | "interface"
            | "type"
            | "module"
            | "macro_rules"
            | "define"
            | "record"
            | "protocol"
            | "object"
            | "sub"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_definitions_and_skips_uses() {
        let name = |line: &'static str| {
            let tokens: Vec<_> = super::super::tokens(line).collect();
            defined(line, &tokens, "").map(|at| tokens[at].1)
        };
        for line in [
            "    async def total(self):",
            "  def self.total",
            "pub(crate) fn total() -> u32 {",
            "func (c *Cart) total() int {",
            "static struct item *total(struct cart *cart) {",
            "  public List<Item> total(int a,",
            "export const total = () => {",
            "#define total(x) x",
        ] {
            assert_eq!(name(line), Some("total"), "{line}");
        }
        for line in [
            "  if (total(x)) {",
            "  return total(x);",
            "# define the total",
            "  cart.each(function () {",
        ] {
            assert_eq!(name(line), None, "{line}");
        }
    }
}

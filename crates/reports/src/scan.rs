//! Small readers for parts of a line. Parsers use these and not regular expressions, which take
//! longer to compile than a report takes to read.

use whodunit_case::{Address, Frame};

pub(crate) trait Scan {
    /// What follows the first `marker`.
    fn after(&self, marker: &str) -> Option<&str>;
    /// What precedes the first `marker`, or all of it.
    fn before(&self, marker: &str) -> &str;
    fn between(&self, open: &str, close: &str) -> Option<&str>;
    fn first_word(&self) -> &str;
    /// The decimal number that the text starts with, blanks aside.
    fn leading_number<T: std::str::FromStr>(&self) -> Option<T>;
    /// The hex number that the text starts with, blanks aside.
    fn leading_hex(&self) -> Option<Address>;
    /// The trimmed text, unless there is none.
    fn some_text(&self) -> Option<String>;
    fn is_blank(&self) -> bool;
    fn is_digits(&self) -> bool;
    fn is_hex(&self) -> bool;
    fn indent(&self) -> usize;
    fn starts_with_any(&self, prefixes: &[&str]) -> bool;
    fn contains_any(&self, parts: &[&str]) -> bool;
    /// Splits `head(tail)` at the parenthesis that the last one closes.
    fn split_last_group(&self) -> Option<(&str, &str)>;
}

impl Scan for str {
    fn after(&self, marker: &str) -> Option<&str> {
        self.split_once(marker).map(|(_, rest)| rest)
    }

    fn before(&self, marker: &str) -> &str {
        self.split_once(marker).map_or(self, |(head, _)| head)
    }

    fn between(&self, open: &str, close: &str) -> Option<&str> {
        self.after(open)?.split_once(close).map(|(inner, _)| inner)
    }

    fn first_word(&self) -> &str {
        self.split_whitespace().next().unwrap_or_default()
    }

    fn leading_number<T: std::str::FromStr>(&self) -> Option<T> {
        let text = self.trim_start();
        text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
    }

    fn leading_hex(&self) -> Option<Address> {
        let text = self.trim_start();
        let digits = text.strip_prefix("0x").unwrap_or(text);
        let length =
            digits.bytes().take_while(|byte| byte.is_ascii_hexdigit() || *byte == b'\'').count();
        Address::parse(&digits[..length])
    }

    fn some_text(&self) -> Option<String> {
        Some(self.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn is_blank(&self) -> bool {
        self.trim_ascii_start().is_empty()
    }

    fn is_digits(&self) -> bool {
        !self.is_empty() && self.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn is_hex(&self) -> bool {
        !self.is_empty() && self.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    fn indent(&self) -> usize {
        self.len() - self.trim_ascii_start().len()
    }

    fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        let first = self.as_bytes().first();
        prefixes.iter().any(|prefix| prefix.as_bytes().first() == first && self.starts_with(prefix))
    }

    fn contains_any(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.contains(part))
    }

    fn split_last_group(&self) -> Option<(&str, &str)> {
        let inner = self.strip_suffix(')')?;
        let mut depth = 0usize;
        for (at, byte) in inner.bytes().enumerate().rev() {
            match byte {
                b')' => depth += 1,
                b'(' if depth == 0 => return Some((&inner[..at], &inner[at + 1..])),
                b'(' => depth -= 1,
                _ => {}
            }
        }
        None
    }
}

/// A frame at `path`, `path:line` or `path:line:column`.
pub(crate) fn frame_at(location: &str) -> Frame {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (head, tail) = text.rsplit_once(':')?;
        Some((head, tail.parse().ok()?))
    }
    let location = location.trim();
    let (file, line, column) = match without_number(location) {
        Some((head, last)) => match without_number(head) {
            Some((file, line)) => (file, Some(line), Some(last)),
            None => (head, Some(last), None),
        },
        None => (location, None, None),
    };
    Frame {
        file: file.some_text(),
        line: line.filter(|&line| line > 0),
        column,
        ..Frame::default()
    }
}

/// The frames that `read` makes of the lines from `start` on, and the index of the first line
/// that is not one. A single blank line between frames, as some pastes have, is passed over.
pub(crate) fn frames_from(
    lines: &[&str],
    start: usize,
    read: impl Fn(&str) -> Option<Frame>,
) -> (Vec<Frame>, usize) {
    let (mut frames, mut end) = (Vec::new(), start);
    let double_spaced = lines.get(start + 1).is_some_and(|line| line.is_blank());
    loop {
        let gap = usize::from(double_spaced && lines.get(end).is_some_and(|line| line.is_blank()));
        let Some(frame) = lines.get(end + gap).and_then(|line| read(line)) else {
            return (frames, end);
        };
        frames.push(frame);
        end += gap + 1;
    }
}

/// Whether the input ends at `end`, or in the middle of a frame that starts with `opening`.
pub(crate) fn ends_in_partial(lines: &[&str], end: usize, opening: &str) -> bool {
    let Some(line) = lines.get(end).map(|line| line.trim()) else { return false };
    !line.is_empty()
        && (line.starts_with(opening) || opening.starts_with(line))
        && only_blanks_from(lines, end + 1)
}

pub(crate) fn only_blanks_from(lines: &[&str], start: usize) -> bool {
    lines.iter().skip(start).all(|line| line.is_blank())
}

/// A message whose first line is `first` and whose other lines are `rest`.
pub(crate) fn message(first: &str, rest: &[&str]) -> Option<String> {
    let mut text = first.to_owned();
    for line in rest {
        text.push('\n');
        text.push_str(line.trim_end());
    }
    text[..text.floor_char_boundary(crate::limits::TEXT_BYTES)].some_text()
}

/// Whether a name ends as exception classes do.
pub(crate) fn is_exception_name(name: &str) -> bool {
    const ENDINGS: &[&str] =
        &["Exception", "Error", "Throwable", "Failure", "Fault", "Interrupt", "Death"];
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The start of `text`, cut at a blank so that a secret is never left in part.
pub fn shortened(text: &str, most: usize) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    if line.len() <= most {
        return line.to_owned();
    }
    let head = &line[..line.floor_char_boundary(most)];
    let cut = head.rfind(|c: char| c == ' ' || !c.is_ascii()).unwrap_or(0);
    // Blanks also stand inside card and phone numbers.
    format!("{}…", head[..cut].trim_end_matches(|c: char| c.is_ascii_digit() || c == ' '))
}

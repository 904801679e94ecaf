//! The files and modules that a report names, in frames, links and prose.

use whodunit_case::Frame;

use super::Zone;
use crate::locate::words::tokens;

#[derive(Debug, PartialEq)]
pub(in crate::locate) struct Mention {
    /// With `/` between its parts.
    pub(in crate::locate) path: String,
    pub(in crate::locate) source: Source,
    pub(in crate::locate) line: Option<u32>,
    pub(in crate::locate) function: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::locate) enum Source {
    Frame,
    Path,
    /// `shop.cart.Cart` or `shop::cart`: it has no extension, and its last parts may be members.
    Module,
}

/// Frames come innermost first. Those of a parsed trace replace what the text suggests.
pub(super) fn find(lines: &[(Zone, &str)], frames: &[Frame]) -> Vec<Mention> {
    let mut mentions: Vec<_> = lines.iter().flat_map(|&(_, line)| in_line(line)).collect();
    if lines
        .iter()
        .any(|(_, line)| line.contains("most recent call last") || line.contains("File \""))
    {
        mentions.reverse();
    }
    let parsed: Vec<_> = frames.iter().filter_map(of_frame).collect();
    mentions.retain(|found| {
        found.source != Source::Frame
            || !parsed
                .iter()
                .any(|frame| frame.line == found.line && frame.path.ends_with(&found.path))
    });
    parsed.into_iter().chain(mentions).collect()
}

fn of_frame(frame: &Frame) -> Option<Mention> {
    let function =
        frame.function.as_deref().and_then(|name| tokens(name.split('(').next()?).last());
    let path = in_package(
        frame.function.as_deref().unwrap_or_default(),
        &frame.file.as_ref()?.replace('\\', "/"),
    );
    Some(Mention {
        path,
        source: Source::Frame,
        line: frame.line,
        function: function.map(|(_, name)| name.to_owned()),
    })
}

/// A JVM frame has only the name of its file; the package gives the folders.
fn in_package(function: &str, file: &str) -> String {
    let package = function.split('.').take_while(|part| part.starts_with(char::is_lowercase));
    let is_jvm = !file.contains('/') && (file.ends_with(".java") || file.ends_with(".kt"));
    package.filter(|_| is_jvm).chain([file]).collect::<Vec<_>>().join("/")
}

pub(super) fn is_frame(line: &str) -> bool {
    in_line(line).iter().any(|mention| mention.source == Source::Frame)
}

fn in_line(line: &str) -> Vec<Mention> {
    let is_part =
        |character: char| character.is_ascii_alphanumeric() || "_-./\\:@+".contains(character);
    let mut mentions = Vec::new();
    let (mut rest, mut previous) = (line, "");
    while let Some(start) = rest.find(is_part) {
        let word = &rest[start..];
        let word =
            word[..word.find(|next| !is_part(next)).unwrap_or(word.len())].replace("::", "\\");
        // `cart.c:42:7` ends at its first colon that a digit follows.
        let numbered = word
            .match_indices(':')
            .find(|&(at, _)| word[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        let name =
            word[..numbered.map_or(word.len(), |(at, _)| at)].trim_end_matches(['.', ':', '-']);
        let length = rest[start..].find(|next| !is_part(next)).unwrap_or(rest.len() - start);
        let (written, after) = rest[start..].split_at(length);
        let tail = format!("{}{after}", &word[name.len()..]);
        let path = name.replace('\\', "/");
        let has_extension = path.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && (1..=10).contains(&extension.len())
                && extension.bytes().all(|byte| byte.is_ascii_lowercase())
        });
        if has_extension {
            let line_number = line_number(&tail);
            let function = function_after(&tail);
            let is_link = path.contains("://") && tail.starts_with('#');
            let is_short =
                line.split_whitespace().count() <= 8 || line.trim_start().starts_with(['#', '/']);
            let is_frame = !is_link
                && is_short
                && (line_number.is_some() || function.is_some() && path.contains('/'));
            let source = if is_frame { Source::Frame } else { Source::Path };
            mentions.push(Mention {
                path: in_package(previous, &path),
                source,
                line: line_number,
                function,
            });
        }
        let module = path.replace('.', "/");
        if module.trim_matches('/').contains('/')
            && !path.contains("://")
            && !(has_extension && path.contains('/'))
        {
            mentions.push(Mention {
                path: module,
                source: Source::Module,
                line: None,
                function: None,
            });
        }
        (rest, previous) = (after, if after.starts_with('(') { written } else { "" });
    }
    mentions
}

fn line_number(after_path: &str) -> Option<u32> {
    let signs = [":", "\", line ", "#L", "(", " line ", " on line ", ", line "];
    signs.iter().find_map(|sign| {
        let digits = after_path.strip_prefix(sign)?;
        digits[..digits.find(|next: char| !next.is_ascii_digit()).unwrap_or(digits.len())]
            .parse()
            .ok()
    })
}

/// Python and Ruby print the function after the place.
fn function_after(after_path: &str) -> Option<String> {
    let (between, name) = after_path.split_once("in ")?;
    let is_adjacent =
        between.replace("line", "").chars().all(|character| !character.is_alphabetic());
    let name = name.split(['(', ' ']).next().filter(|_| is_adjacent)?;
    tokens(name).last().map(|(_, name)| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_places_as_each_platform_writes_them() {
        for (text, path, source, line) in [
            (
                r#"  File "C:\app\shop\cart.py", line 7, in total"#,
                "C:/app/shop/cart.py",
                Source::Frame,
                Some(7),
            ),
            ("at com.shop.Cart.total(Cart.java:7)", "com/shop/Cart.java", Source::Frame, Some(7)),
            ("    at total (/srv/cart.js:7:12)", "/srv/cart.js", Source::Frame, Some(7)),
            (
                "see https://example.com/blob/main/cart.rs#L7",
                "https://example.com/blob/main/cart.rs",
                Source::Path,
                Some(7),
            ),
            ("It is in src/cart.go.", "src/cart.go", Source::Path, None),
            ("use shop::cart::Cart;", "shop/cart/Cart", Source::Module, None),
        ] {
            let found = in_line(text);
            assert!(
                found
                    .iter()
                    .any(|one| (one.path.as_str(), one.source, one.line) == (path, source, line)),
                "{found:?}"
            );
        }
    }
}

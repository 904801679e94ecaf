//! Values as short text.

use itertools::Itertools;

use super::Value;
use crate::dwarf::{Member, Shape};
use crate::process::Process;
use crate::raw::{self, Fields};

const MOST_PARTS: usize = 16;
const MOST_CHARACTERS: usize = 200;
const MOST_TEXT_READ: usize = 4096;

/// Text in quotes. A long one is cut between words, since half a token would escape redaction.
pub(crate) fn quoted(text: &str) -> String {
    if text.len() <= MOST_CHARACTERS {
        return format!("{text:?}");
    }
    let head = &text[..text.floor_char_boundary(MOST_CHARACTERS)];
    let whole_words = head.rfind(char::is_whitespace).map(|end| &head[..end]);
    format!("{:?}…", whole_words.unwrap_or(&head[..head.floor_char_boundary(8)]))
}

/// A password looks like any other text, so only the name of its variable gives it away.
fn is_secret(expression: &str) -> bool {
    const WORDS: [&str; 9] = [
        "passw",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "privatekey",
        "credential",
        "cookie",
        "pwd",
    ];
    let name = expression.to_ascii_lowercase().replace('_', "");
    WORDS.iter().any(|word| name.contains(word))
}

impl Value<'_> {
    /// `depth` is how many levels of records and arrays to open.
    pub(crate) fn render(&self, process: &Process, depth: usize) -> String {
        if let Some(text) = self.as_text(process) {
            return if is_secret(&self.text) { "<hidden>".into() } else { quoted(&text) };
        }
        let unknown =
            if self.address().is_some() { "<not in the dump>" } else { "<optimised out>" };
        self.bytes(process)
            .and_then(|_| self.render_plain(process, depth))
            .unwrap_or_else(|| unknown.into())
    }

    fn render_plain(&self, process: &Process, depth: usize) -> Option<String> {
        let number = || self.uint(process);
        Some(match self.ty.shape() {
            Shape::Integer { signed: true } => {
                let unused = 64 - 8 * self.ty.size()?.clamp(1, 8);
                ((number()? << unused) as i64 >> unused).to_string()
            }
            Shape::Integer { .. } | Shape::Character => number()?.to_string(),
            Shape::Boolean => (number()? != 0).to_string(),
            Shape::Float if self.ty.size() == Some(4) => {
                f32::from_bits(number()? as u32).to_string()
            }
            Shape::Float => f64::from_bits(number()?).to_string(),
            Shape::Enumeration => self.ty.enumerator(number()?).unwrap_or(number()?.to_string()),
            Shape::Pointer(_) => match number()? {
                0 => "null".into(),
                address => {
                    match process.symbol(address).filter(|(_, range)| range.start == address) {
                        Some((name, _)) => format!("{address:#x} <{name}>"),
                        None => format!("{address:#x}"),
                    }
                }
            },
            Shape::Record if depth == 0 => "{…}".into(),
            Shape::Record => {
                let read =
                    |offset, size| self.bytes(process)?.uint_at(offset as usize, size as usize);
                if let Some(variant) = self.ty.variant(read) {
                    let fields = self.member(&variant).render(process, depth - 1);
                    return Some(
                        format!("{} {}", variant.name?, fields.trim_end_matches("{}"))
                            .trim_end()
                            .into(),
                    );
                }
                let members = self.ty.members();
                let fields =
                    members.iter().map(|member| self.render_member(process, member, depth - 1));
                format!("{{{}}}", listed(fields, members.len() as u64))
            }
            // Raw bytes as numbers would carry text past redaction.
            Shape::Array { element, count } if depth == 0 || element.is_byte() => {
                format!("[{} items]", count?)
            }
            Shape::Array { element, count } => {
                let elements =
                    (0..count?).map(|at| self.element(element, at, "").render(process, depth - 1));
                format!("[{}]", listed(elements, count?))
            }
            Shape::Function | Shape::Other => format!("<{}>", self.ty.name()),
        })
    }

    fn render_member(&self, process: &Process, member: &Member, depth: usize) -> String {
        let value = self.member(member);
        let bits = member
            .bits
            .filter(|(first, width)| (1..=64).contains(width) && first + width <= 64)
            .and_then(|(first, width)| {
                let word =
                    value.bytes(process)?.uint_at(0, (first + width).div_ceil(8) as usize)?;
                Some((word >> first & u64::MAX >> (64 - width)).to_string())
            });
        let text = bits.unwrap_or_else(|| value.render(process, depth));
        member.name.as_ref().map_or(text.clone(), |name| format!("{name} = {text}"))
    }

    /// The strings of C, C++ and Rust.
    fn as_text(&self, process: &Process) -> Option<String> {
        let counted = |address: u64, length: u64| {
            process.bytes(address)?.text_at(0, MOST_TEXT_READ.min(length as usize))
        };
        let field = |name: &str| {
            let members = self.ty.members();
            members
                .iter()
                .find(|member| member.name.as_deref() == Some(name))
                .map(|member| self.member(member))
        };
        let text = match self.ty.shape() {
            Shape::Pointer(Some(target)) if matches!(target.shape(), Shape::Character) => {
                counted(self.uint(process)?, u64::MAX)
            }
            Shape::Array { element, count } if element.is_byte() => {
                self.bytes(process)?.text_at(0, MOST_TEXT_READ.min(count? as usize))
            }
            Shape::Record => match self.ty.plain_name()?.as_str() {
                "&str" => {
                    counted(field("data_ptr")?.uint(process)?, field("length")?.uint(process)?)
                }
                "String" if self.ty.is_rust() => {
                    let mut parts = (0..3).map(|word| self.part_at(word * 8));
                    counted(
                        parts.find(|part| part.ty.is_pointer())?.uint(process)?,
                        self.part_at(16).uint(process)?,
                    )
                }
                name if name.starts_with("basic_string<char") => {
                    counted(field("_M_dataplus")?.part_at(0).uint(process)?, u64::MAX)
                }
                _ => None,
            },
            _ => None,
        };
        text.filter(|text| text.is_empty() || raw::is_readable(text))
    }
}

fn listed(parts: impl Iterator<Item = String>, count: u64) -> String {
    let more = (count > MOST_PARTS as u64).then(|| "…".to_owned());
    parts.take(MOST_PARTS).chain(more).join(", ")
}

//! Reading JSON whose every field may be missing or of another type.

use serde_json::Value;
use whodunit_case::Address;

use super::{JSON_FORMATS, JsonFormat};
use crate::scan::Scan;

/// The reports in `value`: itself, or those in the list or the webhook's wrapper that it is.
pub(super) fn documents_in(value: &Value) -> impl Iterator<Item = (&'static JsonFormat, &Value)> {
    let wrapped =
        ["/data/event", "/data/error", "/event"].into_iter().filter_map(|path| value.pointer(path));
    let candidates = std::iter::once(value).chain(value.items()).chain(wrapped);
    candidates.filter_map(|value| {
        Some((JSON_FORMATS.iter().find(|format| (format.recognises)(value))?, value))
    })
}

pub(super) trait Json {
    /// A string's or a number's text, unless it is empty.
    fn text(&self) -> Option<String>;
    /// A whole number, also where an exporter wrote it as `"11"` or `11.0`.
    fn number(&self) -> Option<u64>;
    fn line_number(&self) -> Option<u32>;
    /// A number, or a string of hex digits.
    fn address(&self) -> Option<Address>;
    /// A UUID or hash, as plain lower-case digits.
    fn build_id(&self) -> Option<String>;
    /// An array's items; none for anything else.
    fn items(&self) -> &[Value];
    /// The first of these fields that is there and is not null.
    fn first_of(&self, keys: &[&str]) -> &Value;
}

impl Json for Value {
    fn text(&self) -> Option<String> {
        match self {
            Value::String(text) => text.some_text(),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn number(&self) -> Option<u64> {
        self.as_u64().or_else(|| self.text()?.trim_end_matches(".0").parse().ok())
    }

    fn line_number(&self) -> Option<u32> {
        self.number()?.try_into().ok().filter(|&line| line > 0)
    }

    fn address(&self) -> Option<Address> {
        self.as_str().map_or_else(|| self.number().map(Address), Address::parse)
    }

    fn build_id(&self) -> Option<String> {
        Some(self.text()?.replace('-', "").to_ascii_lowercase())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn first_of(&self, keys: &[&str]) -> &Value {
        keys.iter().map(|key| &self[*key]).find(|field| !field.is_null()).unwrap_or(&Value::Null)
    }
}

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A machine address or register value. In JSON it is a hex string, since a number loses bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    /// Reads hex digits, with or without `0x` and the separators that debuggers put between halves.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
        let mut digits = digits.chars().filter(|c| !matches!(c, '\'' | '`')).peekable();
        digits.peek()?;
        digits
            .try_fold(0u64, |value, digit| {
                Some(value.checked_mul(16)? | u64::from(digit.to_digit(16)?))
            })
            .map(Self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| de::Error::custom(format!("`{text}` is not an address")))
    }
}

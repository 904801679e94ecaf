use std::fmt;

use whodunit_case::{Frame, Report};

use crate::arch::Arch;

/// A GNU build id, a Mach-O UUID, or a PDB's GUID and age, as lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BuildId(String);

impl BuildId {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::parse(&bytes.iter().take(64).map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    /// From a GUID as Windows lays it out in memory, with its first three fields reversed.
    pub(crate) fn from_guid(mut guid: [u8; 16], age: u32) -> Option<Self> {
        [0..4, 4..6, 6..8].into_iter().for_each(|field| guid[field].reverse());
        Some(Self(format!("{}{age:x}", Self::from_bytes(&guid)?)))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.replace('-', "").to_ascii_lowercase();
        let is_hex =
            (8..=128).contains(&digits.len()) && digits.bytes().all(|c| c.is_ascii_hexdigit());
        (is_hex && digits.bytes().any(|digit| digit != b'0')).then_some(Self(digits))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Every way to write this id. Breakpad squeezes each kind into a GUID followed by an age.
    pub(crate) fn spellings(&self) -> Vec<String> {
        let mut spellings = vec![self.0.clone()];
        if let Ok(first) = u128::from_str_radix(&format!("{:0<32.32}", self.0), 16)
            && self.0.len().is_multiple_of(2)
        {
            spellings.extend(Self::from_guid(first.to_be_bytes(), 0).map(|id| id.0));
        }
        if self.0.len() == 32 {
            spellings.push(format!("{}0", self.0));
        }
        spellings
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.spellings().contains(&other.0) || other.spellings().contains(&self.0)
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// All that a dump or report says about a module, by which its files are recognised.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted {
    pub(crate) path: String,
    pub(crate) id: Option<BuildId>,
    pub(crate) arch: Option<Arch>,
    pub(crate) is_main: bool,
    /// For a module with no id: how its file starts, and where its dynamic section lies.
    pub(crate) first_page: Option<Vec<u8>>,
    pub(crate) dynamic_section: Option<u64>,
    /// The whole image, where it has no file.
    pub(crate) contents: Option<bytes::Bytes>,
}

impl Wanted {
    pub(crate) fn for_frame(frame: &Frame, report: &Report) -> Option<Self> {
        let name = frame.module_name()?;
        let listed = report.modules.iter().find(|m| crate::raw::file_name(&m.path) == name);
        let id = frame.build_id.as_deref().or(listed.and_then(|module| module.build_id.as_deref()));
        Some(Self {
            path: frame.module.clone()?,
            id: id.and_then(BuildId::parse),
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(a: &str, b: &str) -> bool {
        BuildId::parse(a).unwrap().matches(&BuildId::parse(b).unwrap())
    }

    #[test]
    fn one_build_matches_however_its_id_is_written() {
        let elf = "00112233445566778899aabbccddeeff01020304";
        assert!(matches(elf, "33221100554477668899AABBCCDDEEFF0"));
        assert!(matches(
            "00112233-4455-6677-8899-AABBCCDDEEFF",
            "00112233445566778899aabbccddeeff0"
        ));
        assert!(!matches(elf, "00112233445566778899aabbccddeeff01020305"));
        assert!(!matches("00112233445566778899aabbccddeeff1", "00112233445566778899aabbccddeeff2"));
    }
}

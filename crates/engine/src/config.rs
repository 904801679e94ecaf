use serde::Deserialize;

/// The user's configuration. The binary finds and reads the file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub knowledge: whodunit_reports::Knowledge,
    pub source: crate::source::Settings,
    pub symbols: crate::native::Settings,
}

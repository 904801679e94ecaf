use serde::Deserialize;

/// The user's configuration. The binary finds and reads the file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub knowledge: whodunit_reports::Knowledge,
    pub hooks: crate::gate::Hooks,
    pub policy: crate::gate::Rules,
    pub roles: std::collections::BTreeMap<String, crate::gate::RoleRules>,
    pub sandbox: crate::run::Settings,
    pub source: crate::source::Settings,
    pub symbols: crate::native::Settings,
}

use std::fmt;

use serde::{Deserialize, Serialize};

/// Who wrote a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    AndroidJava,
    AndroidTombstone,
    AndroidAnr,
    AppleIps,
    AppleCrash,
    AppleMetrickit,
    HarmonyCppcrash,
    HarmonyJscrash,
    HarmonyAppfreeze,
    Jvm,
    JvmThreaddump,
    JvmHsErr,
    Python,
    Go,
    Rust,
    Javascript,
    Dart,
    Dotnet,
    Ruby,
    Php,
    Sanitizer,
    Valgrind,
    /// A debugger's backtrace, from gdb or lldb.
    Gdb,
    Sentry,
    KernelOom,
    Minidump,
    Core,
    /// Prose, or anything else with no known trace in it.
    #[default]
    Text,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

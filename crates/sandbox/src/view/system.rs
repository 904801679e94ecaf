//! The parts of the operating system that builds and tests need.

use std::fs;
use std::path::{Path, PathBuf};

use super::View;

const FOLDERS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/gnu/store",
    "/snap",
    "/opt/google/chrome",
    "/opt/homebrew",
    "/home/linuxbrew/.linuxbrew",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/kernel/mm/transparent_hugepage",
    "/var/cache/fontconfig",
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/ca-trust",
    "/etc/pki/java",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/System",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/Applications/Xcode.app",
    "/private/var/db/timezone",
    "/private/var/select",
];

/// `/etc` is where services keep their passwords, so it is shown by name. `*` ends a prefix.
const SETTINGS: &[&str] = &[
    "alternatives",
    "ca-certificates",
    "chromium*",
    "clang*",
    "crypto-policies",
    "debian_version",
    "dotnet",
    "fonts",
    "gai.conf",
    "gdb",
    "gradle",
    "groovy",
    "group",
    "host.conf",
    "hosts",
    "java*",
    "ld-musl*",
    "ld.so.*",
    "locale.alias",
    "localtime",
    "lsb-release",
    "magic",
    "maven",
    "mime.types",
    "mono",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "perl",
    "php*",
    "protocols",
    "python*",
    "resolv.conf",
    "services",
    "shells",
    "terminfo",
    "timezone",
];

pub(super) fn show(view: &mut View) {
    for folder in FOLDERS {
        view.show(Path::new(folder));
    }
    for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let fits = |setting: &&str| match setting.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == *setting,
        };
        if SETTINGS.iter().any(fits) {
            view.show(&entry.path());
        }
    }
}

/// The files among those folders that hold a secret on this machine.
pub(super) fn secrets() -> impl Iterator<Item = PathBuf> {
    let npm = ["/usr/etc/npmrc", "/usr/local/etc/npmrc"].map(PathBuf::from);
    let maven = Some(PathBuf::from("/etc/maven/settings.xml")).filter(|it| holds_maven_login(it));
    npm.into_iter().filter(|path| path.exists()).chain(maven)
}

/// The settings that Maven ships have example passwords, in comments.
pub(super) fn holds_maven_login(settings: &Path) -> bool {
    let text = fs::read_to_string(settings).unwrap_or_default();
    let mut live = text.split("-->").map(|piece| piece.split("<!--").next().unwrap_or_default());
    live.any(|piece| piece.contains("<server>") || piece.contains("<password>"))
}

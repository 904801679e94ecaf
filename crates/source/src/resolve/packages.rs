//! The packages that a frame may belong to, from where each ecosystem installs them.

use whodunit_case::Frame;

use super::versions::{normal, version_start};

/// A package's folder follows these, with how many more folders first.
const INSTALL_FOLDERS: &[(&str, usize)] = &[
    ("node_modules/", 0),
    ("oh_modules/", 0),
    ("site-packages/", 0),
    ("dist-packages/", 0),
    ("/gems/", 0),
    ("/registry/src/", 1),
    ("package:", 0),
];

const BINARY_ENDINGS: &[&str] =
    &[".so", ".dylib", ".dll", ".exe", ".jar", ".aar", ".framework", ".node"];

#[derive(Debug, PartialEq)]
pub(super) struct Package {
    /// In its [`normal`] form.
    pub(super) name: String,
    pub(super) version: Option<String>,
}

/// The most telling first.
pub(super) fn of(frame: &Frame) -> Vec<Package> {
    let mut packages = Vec::new();
    let file = frame.file.as_deref().unwrap_or_default().replace('\\', "/");
    if let Some((module, rest)) =
        file.split_once("/pkg/mod/").and_then(|(_, module)| module.split_once('@'))
    {
        let version = rest.split('/').next().map(str::to_owned);
        // The module cache writes a capital as `!` and its lower case.
        packages.push(Package { name: normal(&module.replace('!', "")), version });
    }
    for &(folder, skipped) in INSTALL_FOLDERS {
        let Some((_, inside)) = file.rsplit_once(folder) else { continue };
        let parts =
            inside.split('/').skip(skipped).take(if inside.starts_with('@') { 2 } else { 1 });
        packages.push(versioned(parts.collect::<Vec<_>>().join("/").trim_end_matches(".py")));
    }
    if let Some((_, inside)) = file.rsplit_once("vendor/") {
        packages.extend(prefixes(inside));
    }
    if let Some(module) = frame.module_name() {
        let stem = BINARY_ENDINGS
            .iter()
            .find_map(|ending| Some(module.rsplit_once(ending)?.0))
            .unwrap_or(module);
        packages.extend([stem].into_iter().chain(stem.strip_prefix("lib")).map(versioned));
    }
    packages
        .extend(prefixes(frame.function.as_deref().unwrap_or_default().trim_start_matches('<')));
    packages
}

/// `cart-1.2.3`, or only a name.
fn versioned(name: &str) -> Package {
    match version_start(name).filter(|&at| at > 0 && name[at..].contains('.')) {
        Some(at) => Package { name: normal(&name[..at]), version: Some(name[at..].to_owned()) },
        None => Package { name: normal(name), version: None },
    }
}

/// `com.shop.Cart` and `com.shop` and `com`, for `com.shop.Cart.total`.
fn prefixes(qualified: &str) -> impl Iterator<Item = Package> {
    let name = qualified.split(['(', '<', ' ']).next().unwrap_or_default();
    name.rmatch_indices(['.', '/', ':', '\\'])
        .map(|(at, _)| Package { name: normal(&name[..at]), version: None })
}

//! What build files say: the packages that a repository makes, and the versions that it uses.
//!
//! Half of these files are programs, so all are read by the look of a line.

use std::collections::BTreeSet;

use super::versions::{normal, version_start};
use crate::{File, Result, Snapshot};

/// Deeper manifests belong to test data and vendored code.
const MAX_DEPTH: usize = 4;
const MAX_MANIFESTS: usize = 300;

/// The end of a manifest's name, and the keys after which it names what it builds.
const NAMING: &[(&str, &[&str])] = &[
    ("package.json", &["name"]),
    ("package.json5", &["name"]),
    ("app.json5", &["bundleName"]),
    ("composer.json", &["name"]),
    ("Cargo.toml", &["name"]),
    ("pyproject.toml", &["name"]),
    ("setup.cfg", &["name"]),
    ("setup.py", &["name"]),
    ("go.mod", &["module"]),
    ("pom.xml", &["artifactId"]),
    ("build.gradle", &["applicationId", "namespace"]),
    ("build.gradle.kts", &["applicationId", "namespace"]),
    ("AndroidManifest.xml", &["package"]),
    ("pubspec.yaml", &["name"]),
    (".gemspec", &["name"]),
    (".podspec", &["name"]),
    ("Package.swift", &["name"]),
    ("project.pbxproj", &["PRODUCT_BUNDLE_IDENTIFIER", "productName"]),
    (".csproj", &["AssemblyName", "RootNamespace"]),
    ("CMakeLists.txt", &["project", "add_library", "add_executable"]),
    ("meson.build", &["project", "shared_library", "executable"]),
    ("Android.mk", &["LOCAL_MODULE"]),
    ("Android.bp", &["name"]),
    ("BUILD.gn", &["shared_library", "ohos_shared_library", "executable"]),
];

/// Keys that a file has many of. Of any other, only the first is the file's own.
const REPEATED: &[&str] = &[
    "add_library",
    "add_executable",
    "shared_library",
    "ohos_shared_library",
    "executable",
    "LOCAL_MODULE",
];

/// Lock files come before the manifests that give only a range.
const PINNING: &[&str] = &[
    "go.mod",
    "Cargo.lock",
    "package-lock.json",
    "yarn.lock",
    "poetry.lock",
    "uv.lock",
    "requirements.txt",
    "Gemfile.lock",
    "composer.lock",
    "Podfile.lock",
    "oh-package-lock.json5",
    "gradle.lockfile",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    ".csproj",
];

/// Pathspecs of the files in which a project keeps its own version.
pub(super) const VERSIONED: &[&str] = &[
    "package.json",
    "oh-package.json5",
    "AppScope/app.json5",
    "composer.json",
    "Cargo.toml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "pom.xml",
    "gradle.properties",
    "build.gradle",
    "build.gradle.kts",
    "app/build.gradle",
    "app/build.gradle.kts",
    "pubspec.yaml",
    "VERSION",
    "version.txt",
    "Directory.Build.props",
];

/// The [`normal`] names of the packages, libraries and programs built from a snapshot.
pub(super) fn names(snapshot: &Snapshot) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::from([normal(snapshot.repository().name())]);
    let objects = snapshot.repository().objects();
    let keys = |file: &File| {
        NAMING.iter().find(|(end, _)| file.path.ends_with(end)).map(|&(_, keys)| keys)
    };
    for (file, keys) in
        near_top(snapshot)?.filter_map(|file| Some((file, keys(file)?))).take(MAX_MANIFESTS)
    {
        let Ok(bytes) = file.read(&objects) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        // A Maven module names its parent before itself.
        let text = text.split_once("</parent>").map_or(&*text, |(_, own)| own);
        for key in keys {
            let count = if REPEATED.contains(key) { usize::MAX } else { 1 };
            names.extend(values(text, key).take(count).map(normal));
        }
        names.extend(file.name().strip_suffix(".csproj").map(normal));
    }
    for file in snapshot
        .files()?
        .iter()
        .filter(|file| file.path.ends_with(".java") || file.path.ends_with(".kt"))
    {
        let folder = &file.path[..file.path.len() - file.name().len()];
        let package =
            ["main/java/", "main/kotlin/"].iter().find_map(|root| folder.split_once(root));
        names.extend(package.map(|(_, package)| normal(package)));
    }
    let python = near_top(snapshot)?.filter_map(|file| file.path.strip_suffix("/__init__.py"));
    names.extend(
        python
            .map(|package| package.trim_start_matches("src/"))
            .filter(|package| !package.contains('/'))
            .map(normal),
    );
    names.retain(|name| {
        !matches!(name.as_str(), "" | "tests" | "test" | "app" | "main" | "src" | "lib")
    });
    Ok(names)
}

/// The exact version of the package `name` that a snapshot depends on, and the file that says so.
pub(super) fn dependency(snapshot: &Snapshot, name: &str) -> Result<Option<(String, String)>> {
    for end in PINNING {
        for file in near_top(snapshot)?.filter(|file| file.path.ends_with(end)).take(MAX_MANIFESTS)
        {
            let Ok(text) = snapshot.read_text(&file.path) else { continue };
            let lines: Vec<_> = text.lines().collect();
            let versions: BTreeSet<_> = (0..lines.len())
                .filter_map(|at| pinned(lines[at], lines.get(at + 1).unwrap_or(&""), name))
                .collect();
            if let [version] = Vec::from_iter(versions)[..] {
                return Ok(Some((version.to_owned(), file.path.clone())));
            }
        }
    }
    Ok(None)
}

/// The version follows the name on its line, or is a `version` on the next.
fn pinned<'a>(line: &'a str, next: &'a str, name: &str) -> Option<&'a str> {
    let mut words = line.split(|character| !is_value(character)).filter(|word| !word.is_empty());
    let unversioned = |word: &'a str| {
        word.trim_start_matches("node_modules/")
            .rsplit_once('@')
            .filter(|(head, _)| !head.is_empty())
            .map_or(word.trim_start_matches("node_modules/"), |(head, _)| head)
    };
    words.find(|word| normal(unversioned(word)) == name)?;
    let is_version =
        |word: &&str| version_start(word.trim_start_matches('v')) == Some(0) && word.contains('.');
    let is_range = line.contains(['^', '~', '*']) || line.contains(">=");
    words.find(is_version).filter(|_| !is_range).or_else(|| own_version(next).filter(is_version))
}

/// The version in `version = "1.2"`, `versionName '1.2'`, `<version>1.2</version>` or a bare `1.2`.
pub(super) fn own_version(line: &str) -> Option<&str> {
    let keyed = ["version", "versionName", "Version", "VERSION_NAME"]
        .iter()
        .find_map(|key| values(line, key).next());
    let version = keyed.unwrap_or(line.trim()).split('+').next()?;
    version
        .trim_start_matches('v')
        .starts_with(|first: char| first.is_ascii_digit())
        .then_some(version)
}

fn near_top(snapshot: &Snapshot) -> Result<impl Iterator<Item = &File>> {
    let is_foreign = |part| {
        matches!(part, "node_modules" | "vendor" | "third_party" | "test" | "tests" | "examples")
    };
    let files = snapshot.files()?.iter().filter(|file| file.path.matches('/').count() <= MAX_DEPTH);
    Ok(files.filter(move |file| !file.path.split('/').any(is_foreign)))
}

/// The word after each use of `key`, whatever punctuation is between them.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(key).filter_map(move |(at, _)| {
        let after = &text[at + key.len()..];
        let value = after.trim_start_matches([' ', '\t', '"', '\'', ':', '=', '(', '>']);
        let is_whole = !text[..at]
            .ends_with(|last: char| last.is_alphanumeric() || "_-/".contains(last))
            && value.len() < after.len();
        let value = value.split(|character| !is_value(character)).next()?;
        (is_whole && !value.is_empty()).then_some(value)
    })
}

fn is_value(character: char) -> bool {
    character.is_alphanumeric() || "-_./@+".contains(character)
}

//! What a file's path says it is for.

use super::signals::{Clue, Evidence};
use super::words::{parts, tokens};
use crate::syntax::Language;

/// Code in which we cannot tell functions apart.
const OTHER_CODE: &[&str] = &[
    "asm", "astro", "clj", "coffee", "cu", "dart", "el", "elm", "erl", "ex", "exs", "f90", "fs",
    "groovy", "hs", "inc", "ipp", "jl", "jq", "l", "lua", "ml", "nim", "pl", "pm", "pxd", "pyx",
    "r", "s", "scala", "sol", "svelte", "tcl", "vb", "vue", "y", "zig",
];

const NOT_CODE: &[&str] = &[
    "aidl",
    "bash",
    "bat",
    "bazel",
    "bzl",
    "cfg",
    "cmake",
    "conf",
    "css",
    "ejs",
    "erb",
    "gn",
    "gradle",
    "graphql",
    "hbs",
    "hcl",
    "html",
    "ini",
    "j2",
    "jinja",
    "json",
    "json5",
    "jsp",
    "less",
    "mk",
    "plist",
    "pro",
    "properties",
    "proto",
    "ps1",
    "rake",
    "scss",
    "service",
    "sh",
    "sql",
    "strings",
    "tf",
    "thrift",
    "tmpl",
    "toml",
    "tpl",
    "twig",
    "xml",
    "yaml",
    "yml",
    "zsh",
];

const NOT_CODE_NAMES: &[&str] =
    &["CMakeLists.txt", "Dockerfile", "Gemfile", "Jenkinsfile", "Kconfig", "Makefile", "crontab"];

const TEST_FOLDERS: &[&str] =
    &["tests", "__tests__", "spec", "specs", "androidTest", "ohosTest", "e2e", "unittests"];
const DATA_FOLDERS: &[&str] =
    &["fixtures", "__fixtures__", "testdata", "test-data", "snapshots", "__snapshots__"];
const VENDOR_FOLDERS: &[&str] = &[
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "third-party",
    "thirdparty",
    "node_modules",
    "extern",
    "deps",
    "Pods",
];
const EXAMPLE_FOLDERS: &[&str] = &[
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "demos",
    "doc",
    "docs",
    "tutorials",
    "galleries",
    "benchmark",
    "benchmarks",
    "benches",
    "bench",
];

#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub(super) is_code: bool,
    pub(super) is_test: bool,
    /// A nested `test` folder, which may as well be a library for testing.
    is_in_test_folder: bool,
    is_mock: bool,
    is_example: bool,
    is_vendored: bool,
    is_generated: bool,
}

impl Role {
    /// `None` for prose, assets and test data, which are not ranked.
    pub(super) fn of(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_in = |names: &[&str]| folder.split('/').any(|part| names.contains(&part));
        let extension = extension.to_ascii_lowercase();
        let is_code = Language::of_path(path).is_some() || OTHER_CODE.contains(&extension.as_str());
        let is_other = NOT_CODE.contains(&extension.as_str())
            || NOT_CODE_NAMES.contains(&name)
            || extension.is_empty() && is_in(&["bin", "scripts"]);
        let words: Vec<_> =
            tokens(stem).flat_map(|(_, token)| parts(token)).map(str::to_ascii_lowercase).collect();
        let is_at_edge = |names: &[&str]| {
            [words.first(), words.last()]
                .into_iter()
                .flatten()
                .any(|word| names.contains(&word.as_str()))
        };
        let is_test = is_in(TEST_FOLDERS)
            || path.starts_with("test/")
            || path.starts_with("testing/")
            || path.contains("src/test/")
            || words.len() > 1 && is_at_edge(&["test", "tests", "unittest"])
            || [".spec", "_spec", "conftest"].iter().any(|end| stem.ends_with(end))
            || stem == "tests";
        let is_in_test_folder = !is_test && is_in(&["test", "testing"]);
        let is_data = is_in(DATA_FOLDERS)
            && (is_test || is_in_test_folder || !is_code || is_in(&["testdata"]));
        if is_data || !is_code && (!is_other || is_test || stem.ends_with("-lock")) {
            return None;
        }
        Some(Self {
            is_code,
            is_test,
            is_in_test_folder,
            is_mock: is_in(&["mock", "mocks", "__mocks__", "fakes"])
                || is_at_edge(&["mock", "mocks", "fake", "stub"]),
            is_example: is_in(EXAMPLE_FOLDERS)
                && !folder.contains("/com/example")
                && !folder.contains("src/main/"),
            is_vendored: is_in(VENDOR_FOLDERS),
            is_generated: is_in(&["generated", "dist", "__generated__"])
                || [".min", ".pb", "_pb2", ".g", ".generated", "_generated", ".d"]
                    .iter()
                    .any(|end| stem.ends_with(end))
                || extension == "pyi",
        })
    }

    /// Whether it is the kind of file in which a fault usually is.
    pub(super) fn is_typical(self) -> bool {
        self.is_code && !self.is_test && !self.is_example && !self.is_generated
    }

    pub(super) fn mark(self, evidence: &mut Evidence) {
        evidence.flag(Clue::AgainstNotCode, !self.is_code);
        evidence.flag(Clue::AgainstTest, self.is_test);
        evidence.flag(Clue::AgainstTestFolder, self.is_in_test_folder);
        evidence.flag(Clue::AgainstMock, self.is_mock);
        evidence.flag(Clue::AgainstExample, self.is_example);
        evidence.flag(Clue::AgainstVendored, self.is_vendored);
        evidence.flag(Clue::AgainstGenerated, self.is_generated);
    }
}

/// Whether a file of code is a test, or lies among tests.
pub(crate) fn is_test_path(path: &str) -> bool {
    let is_code = Language::of_path(path).is_some();
    is_code && Role::of(path).is_none_or(|role| role.is_test || role.is_in_test_folder)
}

/// The folder and the name by which code refers to a file: `shop/cart/mod.rs` is `cart` in `shop`.
pub(super) fn module_of(path: &str) -> (&str, &str) {
    let module = without_extension(path);
    let module = module
        .rsplit_once('/')
        .filter(|_| is_index_file(path))
        .map_or(module, |(folder, _)| folder);
    module.rsplit_once('/').unwrap_or(("", module))
}

fn is_index_file(path: &str) -> bool {
    matches!(without_extension(path).rsplit('/').next(), Some("__init__" | "mod" | "index"))
}

pub(super) fn extension(path: &str) -> &str {
    &path[without_extension(path).len()..]
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.')
        .filter(|(_, extension)| !extension.contains('/'))
        .map_or(path, |(stem, _)| stem)
}

//! Commands that a team wrote down for coding agents.

use super::{Found, Purpose, Reader};

const FILES: &[&str] = &["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursorrules"];

const RUNNERS: &[&str] = &[
    "bazel", "bun", "bundle", "cargo", "cmake", "composer", "ctest", "dotnet", "flutter", "go",
    "gradle", "hatch", "just", "make", "mvn", "mypy", "ninja", "nox", "npm", "npx", "pip", "pnpm",
    "poetry", "pytest", "python", "python3", "rake", "ruff", "swift", "tox", "uv", "yarn",
];

const PURPOSES: &[(Purpose, &[&str])] = &[
    (Purpose::Install, &["install", "ci", "sync", "restore", "fetch"]),
    (Purpose::Lint, &["lint", "clippy", "ruff", "mypy", "eslint", "vet", "typecheck"]),
    (
        Purpose::Test,
        &[
            "test", "tests", "pytest", "unittest", "nextest", "ctest", "tox", "jest", "vitest",
            "rspec", "phpunit", "runtests",
        ],
    ),
    (Purpose::Build, &["build", "compile", "assemble", "package", "tsc"]),
];

const WARNINGS: &[&str] = &["never", "don't", "do not", "avoid", "instead of", "not "];

pub(super) fn commands(read: Reader<'_>) -> Vec<Found> {
    let mut found = Vec::new();
    for name in FILES {
        let mut in_block = false;
        for line in read(name).unwrap_or_default().lines().map(str::trim) {
            if line.starts_with("```") || line.starts_with("~~~") {
                in_block = !in_block;
                continue;
            }
            let pieces: Vec<&str> =
                if in_block { vec!["", line] } else { line.split('`').collect() };
            for [prose, code] in pieces.as_chunks().0 {
                let is_discouraged =
                    WARNINGS.iter().any(|warning| prose.to_lowercase().contains(warning));
                let command =
                    code.trim_start_matches("$ ").split(" #").next().unwrap_or_default().trim();
                found.extend(
                    purpose(command)
                        .filter(|_| !is_discouraged)
                        .map(|purpose| (*name, purpose, command.to_owned())),
                );
            }
        }
    }
    found
}

fn purpose(command: &str) -> Option<Purpose> {
    let program = command.split(' ').find(|word| !word.contains('='))?;
    let is_example =
        command.contains(['<', '\\']) || command.contains("path/to") || command.contains("watch");
    if is_example || !(RUNNERS.contains(&program) || program.starts_with("./")) {
        return None;
    }
    let words: Vec<&str> = command.split(|c: char| !c.is_alphanumeric()).collect();
    PURPOSES
        .iter()
        .find(|(_, telling)| words.iter().any(|word| telling.contains(word)))
        .map(|(purpose, _)| *purpose)
}

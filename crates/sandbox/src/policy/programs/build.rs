//! Compilers, test runners, checkers and the tools that run named targets.

use super::Programs;
use super::call::{Call, listed};
use super::interpreters::kind_by_name;
use super::variables::judge_variable;
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[
    (
        "pytest py.test tox nox coverage mypy pyright flake8 pylint jest vitest mocha ava tsc eslint rspec \
         phpunit phpstan ctest cc c++ gcc g++ clang clang++ clang-tidy rustc javac kotlinc msbuild \
         xcodebuild golangci-lint shellcheck cargo-nextest",
        build,
    ),
    ("ruff black isort prettier rustfmt gofmt clang-format rubocop ktlint", format),
    ("make gmake ninja just rake gradle gradlew mvn mvnw ant sbt", targets),
    ("cmake", cmake),
];

const OUTPUTS: &str = "-o --output --out --outDir --outFile --target-dir --junitxml --junit-xml --basetemp -coverprofile";

/// Options that make a tool run a command given on its command line.
const RUNS_COMMAND: &str = "-exec -toolexec -vettool -wrapper --eval --init-script --script-shell --node-options --pastebin";

pub(super) fn build(call: &mut Call<'_, '_>) {
    call.is(Kind::Build);
    call.require_known();
    call.mentions_all();
    let arguments = call.arguments.clone();
    for (index, word) in arguments.iter().enumerate() {
        let (option, attached) = word
            .text()
            .split_once('=')
            .map_or((word.text(), None), |(name, value)| (name, Some(value)));
        let value = attached
            .map(|value| Word::Known(value.to_owned()))
            .or_else(|| arguments.get(index + 1).cloned());
        if let Some(value) =
            value.filter(|value| listed(option, OUTPUTS) && !value.text().contains('='))
        {
            call.touch(&value, Use::Write);
        }
        if listed(option, RUNS_COMMAND) || (option == "--config" && call.name == "cargo") {
            call.unknown(&format!("can run any command through {option}"));
        }
    }
}

/// Formatters rewrite the files that they are given, unless told only to check.
pub(super) fn format(call: &mut Call<'_, '_>) {
    build(call);
    let has = |list| call.arguments.iter().any(|word| listed(word.text(), list));
    let by_default = listed(&call.name, "black isort rustfmt") || has("format fmt fix");
    if (by_default && !has("--check --diff --check-only")) || has("--fix --write -w -i -a -A -F") {
        call.is(Kind::Write);
        let is_path = |word: &&Word| {
            call.judge.folders.iter().any(|folder| folder.join(word.text()).exists())
        };
        let paths: Vec<Word> = call.arguments.iter().filter(is_path).cloned().collect();
        call.touch_all(&paths, Use::Write);
    }
}

pub(super) fn targets(call: &mut Call<'_, '_>) {
    build(call);
    let is_make = call.name.ends_with("make");
    let mut words = call.arguments.clone().into_iter();
    let mut kinds = Vec::new();
    while let Some(word) = words.next() {
        match word.text() {
            "-f" | "--file"
                if words
                    .as_slice()
                    .first()
                    .is_some_and(|file| file.text() == "-" || file.text().starts_with("/dev/")) =>
            {
                call.unknown("runs whatever rules it is handed");
            }
            "-C" | "-f" | "-p" | "-pl" | "-x" | "--tests" => drop(words.next()),
            "-E" | "-f-" | "-e" | "--command" if !call.name.starts_with("mvn") => {
                call.unknown("runs rules from the command line")
            }
            text if text.starts_with('-') => {}
            // make puts a variable's text into the commands that it runs.
            text if is_make && let Some((name, value)) = text.split_once('=') => {
                if value.contains(['$', ';', '`', '|', '&', '>', '\n'])
                    || !name.chars().all(|c| c.is_alphanumeric() || c == '_')
                {
                    call.unknown("puts a command into a variable");
                }
                judge_variable(call.judge, &call.text, name, Some(value));
            }
            text if text.starts_with("exec:") => {
                call.unknown("runs a command from the command line")
            }
            text if text.starts_with("dependency:") && text != "dependency:tree" => {
                kinds.push(Kind::Install)
            }
            text => kinds.push(kind_by_name(text).unwrap_or(Kind::Build)),
        }
    }
    // `mvn clean test` removes only what it is about to build again.
    let rebuilds =
        kinds.contains(&Kind::Build) && call.arguments.iter().any(|word| word.text() == "clean");
    kinds
        .into_iter()
        .filter(|kind| !(rebuilds && *kind == Kind::Delete))
        .for_each(|kind| call.is(kind));
}

fn cmake(call: &mut Call<'_, '_>) {
    build(call);
    for word in call.arguments.clone() {
        match word.text() {
            "-E" | "-P" => call.unknown("runs a command or a script"),
            "--install" | "install" => call.is(Kind::Install),
            _ => {}
        }
    }
}

//! Commands that a project's manifests imply.

use super::Purpose::{self, Build, Install, Lint, Test};
use super::{Found, Reader};

type Commands = Vec<(Purpose, String)>;

/// A manifest, and the commands that its text and its neighbours give.
type Manifest = (&'static str, fn(&str, Reader<'_>) -> Commands);

const MANIFESTS: &[Manifest] = &[
    ("Cargo.toml", |text, _| {
        let all = if text.contains("[workspace]") { " --workspace" } else { "" };
        let mut commands = with("cargo", &[(Install, "fetch")]);
        let steps = [(Build, "build"), (Test, "test --no-fail-fast"), (Lint, "clippy")];
        commands.extend(steps.map(|(purpose, step)| (purpose, format!("cargo {step}{all}"))));
        commands
    }),
    ("go.mod", |_, _| {
        with(
            "go",
            &[
                (Install, "mod download"),
                (Build, "build ./..."),
                (Test, "test -v ./..."),
                (Lint, "vet ./..."),
            ],
        )
    }),
    ("package.json", node),
    ("manage.py", |_, _| with("python3", &[(Test, "manage.py test -v 2")])),
    ("pytest.ini", python),
    ("pyproject.toml", python),
    ("setup.py", python),
    ("tox.ini", python),
    ("requirements.txt", python),
    ("pom.xml", |_, read| {
        let maven = if read("mvnw").is_some() { "./mvnw -B" } else { "mvn -B" };
        with(maven, &[(Install, "dependency:go-offline"), (Build, "compile"), (Test, "test")])
    }),
    ("build.gradle", gradle),
    ("build.gradle.kts", gradle),
    ("settings.gradle", gradle),
    ("settings.gradle.kts", gradle),
    ("Gemfile", |text, _| {
        with(
            "bundle",
            &[
                (Install, "install"),
                (Test, if text.contains("rspec") { "exec rspec" } else { "exec rake test" }),
            ],
        )
    }),
    ("composer.json", |_, _| {
        vec![(Install, "composer install".into()), (Test, "vendor/bin/phpunit".into())]
    }),
    ("Package.swift", |_, _| with("swift", &[(Build, "build"), (Test, "test")])),
    ("global.json", dotnet),
    ("Directory.Build.props", dotnet),
    ("CMakeLists.txt", |_, _| {
        let build = "cmake -S . -B build && cmake --build build";
        vec![
            (Build, build.into()),
            (Test, format!("{build} && ctest --test-dir build --output-on-failure")),
        ]
    }),
    ("Makefile", |text, _| targets("make", text)),
    ("justfile", |text, _| targets("just", text)),
];

pub(super) fn commands(read: Reader<'_>) -> Vec<Found> {
    let of = |(name, commands): &Manifest| {
        let commands = read(name).map(|text| commands(&text, read)).unwrap_or_default();
        commands.into_iter().map(|(purpose, command)| (*name, purpose, command)).collect::<Vec<_>>()
    };
    MANIFESTS.iter().flat_map(of).collect()
}

fn with(program: &str, steps: &[(Purpose, &str)]) -> Commands {
    steps.iter().map(|(purpose, step)| (*purpose, format!("{program} {step}"))).collect()
}

fn node(text: &str, read: Reader<'_>) -> Commands {
    let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let named = manifest["packageManager"].as_str().unwrap_or_default();
    let managers = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock")];
    let manager =
        managers.iter().find(|(name, lock)| named.starts_with(name) || read(lock).is_some());
    let manager = manager.map_or("npm", |(name, _)| name);
    let install =
        if manager == "npm" && read("package-lock.json").is_some() { "ci" } else { "install" };
    let mut commands = with(manager, &[(Install, install)]);
    for (purpose, script) in [(Build, "build"), (Test, "test"), (Lint, "lint")] {
        // `npm init` writes a test script that only fails.
        if manifest["scripts"][script]
            .as_str()
            .is_some_and(|line| !line.contains("no test specified"))
        {
            commands.push((purpose, format!("{manager} run {script}")));
        }
    }
    commands
}

fn python(_: &str, read: Reader<'_>) -> Commands {
    let environment =
        [".venv", "venv"].into_iter().find(|name| read(&format!("{name}/pyvenv.cfg")).is_some());
    let python = environment.map_or("python3".to_owned(), |name| format!("{name}/bin/python"));
    let install = if read("requirements.txt").is_some() {
        "-m pip install -r requirements.txt"
    } else {
        "-m pip install -e ."
    };
    let settings = [
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "tox.ini",
        "requirements.txt",
        "requirements-dev.txt",
    ];
    let uses_pytest =
        ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| read(name).is_some())
            || settings.iter().any(|name| read(name).is_some_and(|text| text.contains("pytest")));
    with(
        &python,
        &[
            (Install, install),
            (Test, if uses_pytest { "-m pytest -rA" } else { "-m unittest discover -v" }),
        ],
    )
}

fn gradle(_: &str, read: Reader<'_>) -> Commands {
    let gradle = if read("gradlew").is_some() { "./gradlew" } else { "gradle" };
    with(
        gradle,
        &[
            (Install, "testClasses"),
            (Build, "--offline assemble"),
            (Test, "--offline test --continue"),
        ],
    )
}

fn dotnet(_: &str, _: Reader<'_>) -> Commands {
    with("dotnet", &[(Install, "restore"), (Build, "build"), (Test, "test")])
}

fn targets(program: &str, text: &str) -> Commands {
    let has = |target: &str| {
        text.lines().any(|line| {
            line.strip_prefix(target).is_some_and(|rest| rest.trim_start().starts_with(':'))
        })
    };
    let steps = [(Build, "all"), (Build, "build"), (Test, "test"), (Test, "check"), (Lint, "lint")];
    with(program, &steps.into_iter().filter(|(_, target)| has(target)).collect::<Vec<_>>())
}

use std::path::Path;

use whodunit_sandbox::{Purpose, project_commands};

#[track_caller]
fn check(folder: &str, files: &[(&str, &str)], expected: &[&str]) {
    let read = |path: &Path| {
        files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.to_string())
    };
    let commands = project_commands(Path::new(folder), &read);
    let tests: Vec<_> =
        commands.iter().filter(|it| it.purpose == Purpose::Test).map(|it| &it.command).collect();
    assert_eq!(tests, expected);
}

#[test]
fn manifests_imply_commands() {
    check("", &[("Cargo.toml", "[workspace]")], &["cargo test --no-fail-fast --workspace"]);
    check(
        "",
        &[("package.json", "\u{feff}{\"scripts\":{\"test\":\"vitest\"}}"), ("pnpm-lock.yaml", "")],
        &["pnpm run test"],
    );
    check("", &[("package.json", r#"{"scripts":{"test":"echo no test specified"}}"#)], &[]);
    check(
        "",
        &[("pyproject.toml", "[tool.pytest.ini_options]"), (".venv/pyvenv.cfg", "")],
        &[".venv/bin/python -m pytest -rA"],
    );
    check("", &[("pom.xml", ""), ("mvnw", "")], &["./mvnw -B test"]);
    check("", &[("Makefile", "check: all\r\n\t./t\r\n")], &["make check"]);
}

#[test]
fn the_nearest_context_file_comes_first() {
    let root = "Never run `npm test`. Use `make test`, or `pytest <file>`.\n";
    let near = "```sh\r\n$ go test -race ./...  # slow\r\n```\r\n";
    let files = [("AGENTS.md", root), ("api/CLAUDE.md", near), ("api/go.mod", "")];
    check("api", &files, &["go test -race ./...", "go test -v ./...", "make test"]);
}

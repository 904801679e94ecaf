//! Tools whose first words say what they do: package managers, toolchains and cloud clients.

use super::build::{build, format, targets};
use super::call::{Call, listed};
use super::interpreters::{kind_by_name, script};
use crate::policy::effect::Kind::{
    self, Configure, Credential, Delete, Deploy, Install, Outward, Protected, Read,
};
use crate::policy::shell::Word;

#[derive(Clone, Copy)]
enum Does {
    Just(Kind),
    Builds,
    Formats,
    Targets,
    /// Runs the project's script that the next word names.
    Script,
    /// Runs a script or a tool that the subcommand itself names.
    Named,
    /// Runs the command that follows.
    Command,
    /// The same, after downloading it if the project does not have it.
    Package,
    /// Runs the command after `--` in the sandbox.
    Confines,
}
use Does::{Builds, Command, Confines, Formats, Just, Named, Package, Script, Targets};

/// Names, then subcommands. `a.b` is two words, and `*` is whatever no earlier entry names.
type Tool = (&'static str, &'static [(Does, &'static str)]);

const TOOLS: &[Tool] = &[
    (
        "cargo",
        &[
            (Builds, "build b check c test t nextest bench run r doc clippy miri llvm-cov expand"),
            (Formats, "fmt fix"),
            (Just(Read), "tree metadata version help locate-project pkgid"),
            (
                Just(Install),
                "add remove rm install uninstall update fetch vendor generate-lockfile",
            ),
            (Just(Delete), "clean"),
            (Just(Deploy), "publish yank owner"),
            (Just(Credential), "login logout"),
        ],
    ),
    (
        "go",
        &[
            (Builds, "build test vet run"),
            (Formats, "fmt"),
            (Just(Read), "version list doc help env mod.graph mod.why mod.verify"),
            (Just(Install), "get install mod work"),
            (Just(Delete), "clean"),
        ],
    ),
    (
        "npm pnpm yarn bun",
        &[
            (Builds, "test t"),
            (Script, "run run-script"),
            (Package, "exec x dlx"),
            (Just(Read), "ls list why explain help root prefix"),
            (
                Just(Install),
                "install i ci add remove rm uninstall update up upgrade link dedupe prune rebuild audit init create",
            ),
            (Just(Deploy), "publish unpublish deprecate dist-tag owner access"),
            (Just(Configure), "config set pkg version"),
            (Just(Credential), "login adduser token"),
            (Just(Outward), "view info search outdated"),
            (Named, "*"),
        ],
    ),
    ("npx bunx pnpx", &[(Package, "*")]),
    (
        "pip",
        &[
            (Just(Read), "list show freeze check help"),
            (Just(Install), "install uninstall download wheel"),
            (Just(Configure), "config"),
        ],
    ),
    (
        "uv poetry pipenv pdm hatch",
        &[
            (Command, "run"),
            (Builds, "build test"),
            (Just(Read), "tree show check pip.list pip.show pip.freeze"),
            (Just(Install), "add remove install sync lock update pip tool python venv"),
            (Just(Deploy), "publish"),
            (Just(Configure), "config"),
        ],
    ),
    (
        "bundle gem composer",
        &[
            (Command, "exec"),
            (Builds, "test"),
            (Script, "run run-script"),
            (Just(Read), "list show check validate"),
            (Just(Install), "install update add require remove uninstall"),
            (Just(Deploy), "push yank"),
            (Just(Configure), "config"),
        ],
    ),
    (
        "dotnet swift dart flutter deno zig mix meson bazel playwright",
        &[
            (Builds, "build test compile analyze check lint msbuild setup"),
            (Formats, "format fmt"),
            (Just(Install), "restore add remove install tool pub package deps.get"),
            (Just(Delete), "clean"),
            (Just(Deploy), "publish nuget"),
        ],
    ),
    ("rails", &[(Targets, "test test:system")]),
    (
        "docker podman docker-compose",
        &[(Just(Deploy), "push"), (Just(Credential), "login"), (Just(Outward), "*")],
    ),
    (
        "kubectl",
        &[
            (Just(Credential), "config get.secret get.secrets"),
            (Just(Outward), "get describe logs top"),
            (Just(Deploy), "*"),
        ],
    ),
    (
        "gh glab",
        &[(Just(Credential), "auth secret"), (Just(Deploy), "release"), (Just(Outward), "*")],
    ),
    (
        "aws gcloud az gsutil",
        &[(Just(Credential), "auth configure secretsmanager secrets login"), (Just(Outward), "*")],
    ),
    (
        "whodunit",
        &[
            (Just(Protected), "approve deny"),
            (Just(Delete), "forget"),
            (
                Just(Read),
                "analyze locate impact source digest policy show list trace approvals help",
            ),
            (Confines, "run"),
        ],
    ),
];

/// Options that come before a subcommand and take a value.
const VALUED: &str = "-C --prefix --cwd --dir --directory --filter -F --workspace --manifest-path -n --namespace --context --config -Z";

/// Whether the program is one of these tools.
pub(super) fn judge(call: &mut Call<'_, '_>) -> bool {
    let Some((_, subcommands)) = TOOLS.iter().find(|(names, _)| listed(&call.name, names)) else {
        return false;
    };
    // `cargo +nightly test`.
    call.arguments.retain(|word| {
        !(call.name == "cargo" && word.known().is_some_and(|text| text.starts_with('+')))
    });
    let parsed = call.parse_leading(VALUED);
    let (first, both) = (parsed.operand(0), format!("{}.{}", parsed.operand(0), parsed.operand(1)));
    if first.is_empty() && parsed.has("--version -v -V --help -h") {
        call.is(Read);
        return true;
    }
    let find = |word: &str| subcommands.iter().find(|(_, words)| listed(word, words));
    let Some((does, words)) = find(&both).or_else(|| find(first)).or_else(|| find("*")) else {
        call.is(Kind::Unknown);
        return true;
    };
    let rest = parsed.operands.get(usize::from(*words != "*")..).unwrap_or_default();
    match does {
        Just(Read)
            if call.name == "go"
                && call.arguments.iter().any(|word| listed(word.text(), "-w -u")) =>
        {
            call.is(Configure)
        }
        Just(kind) => {
            call.is(*kind);
            call.require_known();
            call.mentions_all();
        }
        Builds => {
            build(call);
            // `go run tool@latest` downloads it first.
            if call.name == "go" && rest.iter().any(|word| word.text().contains('@')) {
                call.is(Install);
            }
        }
        Confines => confined_command(call, rest),
        Formats => format(call),
        Targets => targets(call),
        Script => project_script(call, rest),
        Named if rest.is_empty() => call.is(Install),
        Named
            if listed(first, "build lint check typecheck start dev")
                || first.starts_with("test:")
                || kind_by_name(first).is_some() =>
        {
            project_script(call, rest);
        }
        Named if call.name == "bun" && first.contains('.') => script(call, rest),
        Named | Package | Command => {
            call.mentions(&parsed.values(VALUED));
            if parsed.has("-c --call -p --package -y --yes") || first == "dlx" {
                call.is(Install);
            }
            inner_command(call, rest, matches!(does, Package));
        }
    }
    true
}

fn project_script(call: &mut Call<'_, '_>, words: &[Word]) {
    build(call);
    let names = words
        .iter()
        .map(Word::text)
        .take_while(|word| *word != "--")
        .filter(|word| !word.starts_with('-'));
    names.filter_map(kind_by_name).for_each(|kind| call.is(kind));
}

fn confined_command(call: &mut Call<'_, '_>, words: &[Word]) {
    let (options, command) =
        words.split_at(words.iter().position(|word| word.text() == "--").unwrap_or(0));
    let is_harmless = |word: &Word| {
        word.known().is_some_and(|text| {
            !text.starts_with('-') || listed(text, "--json --rev --timeout --memory --case")
        })
    };
    if !options.iter().all(is_harmless) {
        call.unknown("has an option that widens the sandbox");
    }
    inner_command(call, command, false);
}

fn inner_command(call: &mut Call<'_, '_>, words: &[Word], may_download: bool) {
    let command =
        if words.first().is_some_and(|word| word.text() == "--") { &words[1..] } else { words };
    let program = command.first().map_or("", Word::text);
    let is_installed = |folder: &std::path::PathBuf| {
        folder.ancestors().any(|it| it.join("node_modules/.bin").join(program).exists())
    };
    let is_test_tool = listed(program, "jest vitest mocha tsc eslint prettier playwright");
    if may_download && !is_test_tool && !call.judge.folders.iter().all(is_installed) {
        call.is(Install);
    }
    match program {
        "" => call.is(Kind::Unknown),
        _ if program.ends_with(".py") => script(call, command),
        _ => call.runs(command),
    }
}

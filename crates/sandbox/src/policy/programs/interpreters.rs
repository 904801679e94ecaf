//! Interpreters. A file of the workspace is the project's own code; text on the command line is not.

use std::path::Path;

use super::Programs;
use super::call::{Call, listed};
use crate::policy::effect::{Effect, Kind};
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[
    ("python pypy", python),
    ("node nodejs tsx ts-node", |call| {
        interpreter(call, "-r --require --import --loader", "-e --eval -p --print -i")
    }),
    ("ruby perl php lua", |call| interpreter(call, "-I", "-e -E -r -i -M -m -a -B -R -S -d -x")),
    ("java", java),
];

/// The words in a script's or a target's name that say it does more than build or test.
const TELLING_WORDS: &[(Kind, &str)] = &[
    (Kind::Deploy, "deploy publish release upload push ship rollout provision"),
    (Kind::Install, "install bootstrap"),
    (Kind::Configure, "migrate"),
    (Kind::Delete, "clean distclean uninstall purge destroy drop wipe nuke flush"),
];

const PYTHON_MODULES: &str =
    "unittest doctest compileall py_compile json.tool venv build cProfile timeit";

/// What a name such as `publishToMavenCentral` or `db:migrate` gives away.
pub(super) fn kind_by_name(name: &str) -> Option<Kind> {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()))
        .collect();
    let words: Vec<&str> =
        spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    // `assembleRelease` and `test_upload.py` only name what they build or test.
    let telling = if words.iter().any(|word| listed(word, "test tests spec"))
        || listed(words.first()?, "assemble build compile bundle lint check")
    {
        &words[..1]
    } else {
        &words[..]
    };
    TELLING_WORDS
        .iter()
        .find(|(_, list)| telling.iter().any(|word| listed(word, list)))
        .map(|(kind, _)| *kind)
}

/// Running a file of the workspace, with the call's arguments.
pub(super) fn project_script(call: &mut Call<'_, '_>, path: &str) {
    call.require_known();
    call.mentions_all();
    // What a compiler wrote is the project's code. What the line itself wrote is inline code.
    let is_written_here = |effect: &Effect| {
        let is_copied = effect.command.trim_start_matches(['1', '&']).starts_with('>')
            || listed(effect.command.split(' ').next().unwrap_or_default(), "tee cp dd sed");
        is_copied && effect.files.iter().any(|file| file.file_name() == Path::new(path).file_name())
    };
    if call.judge.effects.iter().any(is_written_here) {
        call.unknown("runs a script that the same line writes");
    }
    let first = call.arguments.first().map_or("", Word::text).to_owned();
    let names = [
        path.rsplit('/').next().unwrap_or(path),
        if first.contains(['/', '.', '-']) { "" } else { &first },
    ];
    call.is(names.into_iter().find_map(kind_by_name).unwrap_or(Kind::Build));
}

/// An interpreter's operands: the script, then its arguments.
pub(super) fn script(call: &mut Call<'_, '_>, operands: &[Word]) {
    match operands.split_first() {
        Some((file @ Word::Known(path), arguments))
            if path != "-" && !path.starts_with("/dev/") =>
        {
            call.touch(file, Use::Read);
            call.arguments = arguments.to_vec();
            project_script(call, path);
        }
        _ => call.unknown("runs whatever code it is handed"),
    }
}

fn only_asks_version(call: &mut Call<'_, '_>) -> bool {
    let asks = matches!(&*call.arguments, [only] if listed(only.text(), "--version -version -V -v --help"));
    // To Python, `-v` means a talkative session.
    let asks = asks && !(call.name.starts_with("py") && call.arguments[0].text() == "-v");
    if asks {
        call.is(Kind::Read);
    }
    asks
}

fn python(call: &mut Call<'_, '_>) {
    if only_asks_version(call) {
        return;
    }
    // Everything after the module's name is the module's.
    let module = call
        .arguments
        .iter()
        .position(|word| word.text() == "-m")
        .map(|at| call.arguments[at + 1..].to_vec());
    let parsed = call.parse_leading("-c -m -W -X");
    let inline = parsed
        .options
        .iter()
        .take_while(|(option, _)| option != "-m")
        .any(|(option, _)| listed(option, "-c -i"));
    match module.filter(|module| module.first() == parsed.values("-m").first()) {
        _ if inline => call.unknown("runs code from the command line"),
        Some(module) => python_module(call, &module),
        None if parsed.has("-m") => {
            call.unknown("names a module in a way that the policy does not follow")
        }
        None => script(call, &parsed.operands),
    }
}

fn python_module(call: &mut Call<'_, '_>, words: &[Word]) {
    let name = words.first().map_or("", Word::text);
    let package = name.split('.').next().unwrap_or_default();
    let is_own = call.judge.folders.iter().all(|folder| {
        [package.to_owned(), format!("{package}.py"), format!("src/{package}")]
            .iter()
            .any(|path| folder.join(path).exists())
    });
    if !package.is_empty() && (is_own || listed(name, PYTHON_MODULES)) && name != "timeit" {
        call.arguments = words[1..].to_vec();
        project_script(call, name);
    } else {
        // `pytest`, `pip` and `mypy` are the same as modules and as programs.
        call.runs(words);
    }
}

fn interpreter(call: &mut Call<'_, '_>, valued: &str, inline: &str) {
    if only_asks_version(call) {
        return;
    }
    let parsed = call.parse_leading(valued);
    let values: Vec<Word> = parsed.options.iter().filter_map(|(_, value)| value.clone()).collect();
    call.mentions(&values);
    if parsed.has(inline) || values.iter().any(|value| value.text().starts_with("data:")) {
        call.unknown("runs code from the command line");
    } else if parsed.has("--test") {
        super::build::build(call);
    } else {
        script(call, &parsed.operands);
    }
}

fn java(call: &mut Call<'_, '_>) {
    if !only_asks_version(call) {
        super::build::build(call);
    }
}

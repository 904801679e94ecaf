//! Programs that run the command in their arguments.

use super::call::{Call, listed};
use super::variables::judge_variable;
use super::{Programs, interpreters};
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[
    ("env", env),
    ("sh bash dash zsh ksh", shell),
    ("eval", eval),
    ("source .", source),
    ("command", command),
    ("exec nohup builtin setsid", |call| wrap(call, "", "", 0)),
    ("time", |call| wrap(call, "-f", "-p -v", 0)),
    ("nice", |call| wrap(call, "-n --adjustment", "", 0)),
    ("stdbuf", |call| wrap(call, "-i -o -e", "", 0)),
    ("timeout", |call| {
        wrap(call, "-s --signal -k --kill-after", "--foreground --preserve-status -v", 1)
    }),
    ("valgrind", |call| {
        wrap(
            call,
            "--tool --leak-check --error-exitcode --track-origins --show-leak-kinds",
            "-q -s",
            0,
        )
    }),
    ("xvfb-run", |call| wrap(call, "", "-a", 0)),
];

/// `skipped` operands come before the command. Any option that is not named could hide where it starts.
fn wrap(call: &mut Call<'_, '_>, valued: &str, flags: &str, skipped: usize) {
    let parsed = call.parse_leading(valued);
    let has_other_option =
        parsed.options.iter().any(|(option, _)| !listed(option, valued) && !listed(option, flags));
    if has_other_option || parsed.operands.iter().take(skipped).any(|word| word.known().is_none()) {
        call.unknown("has an option that the policy does not follow");
    }
    let command = parsed.operands.get(skipped..).unwrap_or_default();
    // Behind `time` or `builtin`, a `cd` still moves the shell.
    if command.first().is_some_and(|program| program.text() == "cd") {
        call.unknown("changes to a folder that the policy cannot follow");
    }
    call.is(Kind::Read);
    call.runs(command);
}

fn command(call: &mut Call<'_, '_>) {
    match call.parse_leading("").has("-v -V") {
        true => call.is(Kind::Read),
        false => wrap(call, "", "-p", 0),
    }
}

fn env(call: &mut Call<'_, '_>) {
    let parsed = call.parse_leading("-u --unset -C --chdir -S --split-string");
    call.is(Kind::Read);
    parsed.values("-C --chdir").iter().for_each(|folder| call.move_to(folder));
    parsed.values("-S --split-string").iter().for_each(|line| call.runs_line(line));
    if parsed
        .options
        .iter()
        .any(|(option, _)| !listed(option, "-i --ignore-environment -u --unset -C --chdir"))
    {
        call.unknown("has an option that the policy does not follow");
    }
    let mut command = &parsed.operands[..];
    while let Some((name, value)) = command.first().and_then(|word| word.known()?.split_once('=')) {
        judge_variable(call.judge, &call.text, name, Some(value));
        command = &command[1..];
    }
    if command.is_empty() {
        call.unknown("prints every variable, and some may hold credentials");
    }
    call.runs(command);
}

fn shell(call: &mut Call<'_, '_>) {
    let parsed = call.parse_leading("-o");
    let plain = "-c -e -u -x -v -n -l -o --noprofile --norc --version";
    let is_plain_mode = |mode: &Word| listed(mode.text(), "pipefail errexit nounset xtrace");
    if !parsed.options.iter().all(|(option, _)| listed(option, plain))
        || !parsed.values("-o").iter().all(is_plain_mode)
        || parsed.operand(0).starts_with('+')
    {
        call.unknown("has an option that the policy does not follow");
    }
    match parsed.operands.first() {
        Some(line) if parsed.has("-c") => {
            call.is(Kind::Read);
            call.runs_line(line);
        }
        _ if parsed.has("--version") => call.is(Kind::Read),
        _ => interpreters::script(call, &parsed.operands),
    }
}

/// The text is judged, but what it does to the shell's folder and variables is not followed.
fn eval(call: &mut Call<'_, '_>) {
    call.unknown("runs text as a command");
    if let Some(words) = call.arguments.iter().map(Word::known).collect::<Option<Vec<_>>>() {
        call.judge.line(&words.join(" "));
    }
}

fn source(call: &mut Call<'_, '_>) {
    let script = call.arguments.first().cloned().unwrap_or(Word::Found);
    call.touch(&script, Use::Read);
    match script.known() {
        Some(path) if path.ends_with("/bin/activate") => call.is(Kind::Build),
        _ => call.unknown("runs a script inside the shell"),
    }
}

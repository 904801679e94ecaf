//! Setting a variable can change what any later command runs.

use super::call::{Call, listed};
use crate::policy::rules::wildcard;
use crate::policy::shell::{Judge, Word};

/// Variables that make a shell, a loader or a tool run something, or look somewhere else.
const STEERING: &str = "PATH HOME PWD IFS ENV CDPATH GLOBIGNORE SHELL SHELLOPTS BASH* PS4 PROMPT_COMMAND \
    LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH DYLD_* GCONV_PATH GIT_* XDG_* WHODUNIT_* *PAGER *EDITOR VISUAL LESS* \
    *_CONFIG_PATH *_OPTIONS *_OPTS *OPT *_WRAPPER *_RUNNER *_LINKER *ASKPASS RUSTC RUSTDOC PYTHONSTARTUP \
    PYTHONHOME PYTHONINSPECT MAKEFLAGS MAKEFILES GOFLAGS npm_config_* NPM_CONFIG_* path";

const HARMLESS: &str = "ASAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS";

/// Variables that hold a command, which is then judged like any other.
const COMMANDS: &str = "CC CXX LD AR";

pub(in crate::policy) fn judge_variable(
    judge: &mut Judge<'_>,
    text: &str,
    name: &str,
    value: Option<&str>,
) {
    let was_certain = judge.variables.remove(name).is_some();
    let mut call = Call::of_text(judge, text);
    if was_certain {
        call.unknown("sets a variable again, so that its value cannot be followed");
    }
    let is_steering = STEERING.split_ascii_whitespace().any(|pattern| wildcard(pattern, name));
    let is_plain_pager = name.ends_with("PAGER") && matches!(value, Some("" | "cat"));
    if listed(name, COMMANDS) {
        call.runs_line(
            &value.map_or(Word::Unknown(text.to_owned()), |value| Word::Known(value.to_owned())),
        );
    } else if is_steering && !is_plain_pager && !listed(name, HARMLESS) {
        call.unknown(&format!("sets {name}, which changes what commands run"));
    } else if name.chars().any(|c| c.is_ascii_uppercase()) {
        // Tools take folders to read and write from such variables.
        call.mentions(
            &value
                .iter()
                .flat_map(|it| it.split(':'))
                .map(|it| Word::Known(it.to_owned()))
                .collect::<Vec<_>>(),
        );
    }
}

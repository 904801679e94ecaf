//! The everyday programs that read, write and delete files.

use std::path::Path;

use super::Programs;
use super::call::{Call, Parsed};
use super::variables::judge_variable;
use crate::credentials::names_a_secret;
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[
    (
        "echo true false : pwd whoami id uname nproc basename dirname seq sleep tr which type expr yes \
         exit break continue wait shift arch free uptime",
        |call| call.is(Kind::Read),
    ),
    (
        "cat head tail ls wc stat du df cmp diff comm nl tac rev od hexdump strings realpath readlink fold \
         column paste join expand md5sum sha1sum sha256sum sha512sum shasum cksum base64 less more bat zcat \
         nm objdump readelf addr2line size file",
        |call| drop(read(call, "")),
    ),
    ("cut", |call| drop(read(call, "-d -f -c -b --delimiter"))),
    ("printf test", shell_builtin),
    ("read", read_variables),
    ("set", set),
    ("date hostname", |call| {
        let parsed = read(call, "-d --date -r -f");
        call.touch_all(&parsed.values("-r -f"), Use::Read);
        if parsed.has("-s --set")
            || parsed.operands.iter().any(|word| !word.text().starts_with('+'))
        {
            call.is(Kind::System);
        }
    }),
    ("printenv", |call| match call.parse("").operands {
        names if names.iter().any(|name| names_a_secret(name.text())) => call.is(Kind::Credential),
        names if names.is_empty() => {
            call.unknown("prints every variable, and some may hold credentials")
        }
        _ => call.is(Kind::Read),
    }),
    ("grep egrep fgrep zgrep rg ag", grep),
    ("jq", jq),
    ("sort tree", |call| {
        let parsed = read(call, "-o --output -t -k -L -I -P");
        call.touch_all(&parsed.values("-o --output"), Use::Write);
    }),
    ("uniq xxd", |call| {
        let parsed = read(call, "");
        let files: Vec<_> = parsed
            .operands
            .into_iter()
            .filter(|word| word.text().parse::<u64>().is_err())
            .collect();
        call.touch_all(files.get(1..).unwrap_or_default(), Use::Write);
    }),
    ("touch mkdir tee", |call| drop(change(call, "-m -d -t -r", Use::Write))),
    ("rm rmdir unlink shred truncate", |call| drop(change(call, "-s -n", Use::Delete))),
    ("chmod chown chgrp", permissions),
    ("cp mv ln install", copy),
    ("dd", dd),
    ("tar", tar),
    ("unzip", |call| match read(call, "-d") {
        parsed if parsed.has("-l -p -t") && !parsed.has("-d") => {}
        _ => call.unknown("writes whatever the archive holds"),
    }),
    ("kill pkill killall", |call| call.unknown("signals other processes")),
];

/// Options by which a reading program runs another, or takes its list of files from elsewhere.
const INDIRECT: &str =
    "--compress-program --files0-from --files-from --pre --hostname-bin --pager --plugin";

fn read(call: &mut Call<'_, '_>, valued: &str) -> Parsed {
    let parsed = options(call, valued);
    call.touch_all(&parsed.operands, Use::Read);
    parsed
}

fn options(call: &mut Call<'_, '_>, valued: &str) -> Parsed {
    let parsed = call.parse(valued);
    call.is(Kind::Read);
    // `--file` and `--files` are options of their own, not abbreviations.
    let is_indirect = |option: &str| {
        !["--file", "--files"].contains(&option)
            && option.len() > 3
            && INDIRECT.split(' ').any(|it| it.starts_with(option))
    };
    if parsed.options.iter().any(|(option, _)| is_indirect(option)) {
        call.unknown("runs another program, or reads a list of files");
    }
    let others = parsed.options.iter().filter(|(option, _)| !super::listed(option, valued));
    call.mentions(&others.filter_map(|(_, value)| value.clone()).collect::<Vec<_>>());
    parsed
}

fn change(call: &mut Call<'_, '_>, valued: &str, used: Use) -> Parsed {
    let parsed = call.parse(valued);
    call.is(if used == Use::Delete { Kind::Delete } else { Kind::Write });
    call.touch_all(&parsed.operands, used);
    parsed
}

/// With `-v`, bash takes the next word for a variable and evaluates its subscript.
fn shell_builtin(call: &mut Call<'_, '_>) {
    call.is(Kind::Read);
    let checked = if call.name == "printf" { 1 } else { call.arguments.len() };
    let is_doubtful =
        |word: &Word| word.known().map_or(call.name == "printf", |text| text.starts_with("-v"));
    if call.arguments.iter().take(checked).any(is_doubtful) {
        call.unknown("may set or evaluate a variable");
    }
}

fn read_variables(call: &mut Call<'_, '_>) {
    let parsed = call.parse("-d -n -N -p -t -u");
    call.is(Kind::Read);
    for name in parsed.operands.iter().map(Word::text).chain(["REPLY"]) {
        if parsed.has("-a") || name.contains('[') {
            call.unknown("sets an array");
        }
        judge_variable(call.judge, &call.text, name, None);
    }
}

fn set(call: &mut Call<'_, '_>) {
    let is_plain = |text: &str| {
        let is_flags =
            text.starts_with(['-', '+']) && text[1..].chars().all(|flag| "euxvo".contains(flag));
        is_flags || super::listed(text, "pipefail errexit nounset xtrace")
    };
    match !call.arguments.is_empty()
        && call.arguments.iter().all(|word| word.known().is_some_and(is_plain))
    {
        true => call.is(Kind::Read),
        false => call.unknown("prints every variable, or changes how the shell reads"),
    }
}

fn grep(call: &mut Call<'_, '_>) {
    let own = if call.name == "rg" {
        " -g --glob -t --type -T -r --replace -j"
    } else {
        " --include --exclude --exclude-dir"
    };
    let parsed = options(call, &format!("-e --regexp -f --file -A -B -C -m{own}"));
    call.touch_all(&parsed.values("-f --file"), Use::Read);
    let has_pattern = parsed.has("-e --regexp -f --file --files");
    call.touch_all(parsed.operands.get(usize::from(!has_pattern)..).unwrap_or_default(), Use::Read);
    if parsed.has(if call.name == "rg" { "-L --follow" } else { "-R --dereference-recursive" })
        && has_link_out(call)
    {
        call.unknown("follows links, and one leads out of the workspace");
    }
}

/// Whether a recursive search that follows links could leave the workspace, as far as is cheap to tell.
pub(super) fn has_link_out(call: &Call<'_, '_>) -> bool {
    const MAX_ENTRIES: usize = 100_000;
    let workspace = &call.judge.place.workspace;
    let leads_out =
        |path: &Path| path.canonicalize().is_ok_and(|real| !real.starts_with(workspace));
    let mut entries = walkdir::WalkDir::new(workspace).into_iter().flatten().enumerate();
    entries.any(|(count, entry)| {
        count > MAX_ENTRIES || (entry.path_is_symlink() && leads_out(entry.path()))
    })
}

fn jq(call: &mut Call<'_, '_>) {
    let parsed = options(call, "--indent");
    let is_environment = |word: &Word| {
        word.text()
            .split(|c: char| !c.is_alphanumeric() && c != '.')
            .any(|it| ["env", "ENV"].contains(&it.split('.').next().unwrap_or(it)))
    };
    if parsed.operands.iter().any(is_environment) {
        call.unknown("may print every variable, and some may hold credentials");
    }
    let is_filter = |word: &&Word| {
        word.text().starts_with('.') && !word.text().contains('/') && !parsed.has("-f --from-file")
    };
    let filter =
        parsed.operands.iter().position(|word| is_filter(&word)).filter(|position| *position == 0);
    call.mentions(&parsed.operands[usize::from(filter.is_some())..]);
}

fn permissions(call: &mut Call<'_, '_>) {
    let parsed = call.parse("");
    // A mode such as `-x` has been taken for an option.
    let has_mode = !parsed.has("-x -w -r --reference");
    call.touch_all(parsed.operands.get(usize::from(has_mode)..).unwrap_or_default(), Use::Write);
    let is_simple =
        call.name == "chmod" && !parsed.has("-R --recursive") && !parsed.operand(0).contains('s');
    call.is(if is_simple { Kind::Write } else { Kind::Configure });
}

fn copy(call: &mut Call<'_, '_>) {
    let mut parsed = call.parse("-t --target-directory -m -S");
    call.is(Kind::Write);
    let named = parsed.values("-t --target-directory").pop();
    let last =
        if named.is_none() && parsed.operands.len() > 1 { parsed.operands.pop() } else { None };
    let target = named.or(last).unwrap_or(Word::Known(".".to_owned()));
    call.touch(&target, Use::Write);
    if call.name == "ln" {
        // Paths are judged as they resolve now, which a new link would change for later commands.
        call.unknown("makes a link");
    }
    let is_folder =
        |word: &Word| call.judge.folders.iter().any(|folder| folder.join(word.text()).is_dir());
    if parsed.has("-s --symbolic-link -L --dereference --strip-program") && call.name != "ln"
        || parsed.operands.iter().any(is_folder) && is_folder(&target)
    {
        call.unknown("changes files that the policy cannot list");
    }
    for source in &parsed.operands {
        call.touch(
            source,
            if call.name == "mv" || call.name == "install" && parsed.has("-d") {
                Use::Delete
            } else {
                Use::Read
            },
        );
        let name = Path::new(source.text()).file_name().unwrap_or_default();
        if let Some(folder) =
            target.known().filter(|it| call.judge.folders.iter().any(|from| from.join(it).is_dir()))
        {
            let inside = Path::new(folder).join(name).to_string_lossy().into_owned();
            call.touch(
                &if source.known().is_some() { Word::Known(inside) } else { Word::Unknown(inside) },
                Use::Write,
            );
        }
    }
}

fn dd(call: &mut Call<'_, '_>) {
    call.is(Kind::Read);
    for operand in call.parse("").operands {
        match operand.text().split_once('=') {
            Some((_, path)) if path.starts_with('~') => call.is(Kind::Outside),
            Some(("if", path)) => call.touch(&Word::Known(path.to_owned()), Use::Read),
            Some(("of", path)) => call.touch(&Word::Known(path.to_owned()), Use::Write),
            _ => {}
        }
    }
}

fn tar(call: &mut Call<'_, '_>) {
    call.require_known();
    call.mentions_all();
    let flags = call.arguments.first().map_or("", Word::text).trim_start_matches('-');
    let only_lists = flags.contains('t') && flags.chars().all(|flag| "tfvzjJ".contains(flag));
    match only_lists
        && call
            .arguments
            .iter()
            .skip(1)
            .all(|word| !word.text().starts_with('-') && !word.text().contains(':'))
    {
        true => call.is(Kind::Read),
        false => call.unknown("writes an archive, or whatever an archive holds"),
    }
}

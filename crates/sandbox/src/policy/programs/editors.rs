//! `sed` and `awk`, whose scripts can write files and run commands.

use std::iter::Peekable;
use std::str::Chars;

use super::Programs;
use super::call::{Call, Parsed};
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[("sed gsed", sed), ("awk gawk mawk", awk)];

fn sed(call: &mut Call<'_, '_>) {
    // `-i.bak` carries a suffix, whose letters are no options.
    for word in &mut call.arguments {
        if word.known().is_some_and(|text| text.starts_with("-i.") && !text.contains('/')) {
            *word = Word::Known("-i".to_owned());
        }
    }
    let mut parsed = call.parse("-e --expression -f --file");
    let scripts = take_scripts(&mut parsed, "-e --expression");
    let is_plain = |script: &Word| {
        script.known().is_some_and(|script| only_edits(&mut script.chars().peekable()).is_some())
    };
    if parsed.has("-f --file") || !scripts.iter().all(is_plain) {
        call.unknown("has a script that may write files or run commands");
    }
    let in_place = parsed.has("-i --in-place");
    call.is(if in_place { Kind::Write } else { Kind::Read });
    call.touch_all(&parsed.operands, if in_place { Use::Write } else { Use::Read });
}

fn take_scripts(parsed: &mut Parsed, options: &str) -> Vec<Word> {
    match parsed.values(options) {
        scripts
            if scripts.is_empty() && !parsed.operands.is_empty() && !parsed.has("-f --file") =>
        {
            vec![parsed.operands.remove(0)]
        }
        scripts => scripts,
    }
}

/// Some, if the script has only addresses and commands that change the text on its way through.
fn only_edits(script: &mut Peekable<Chars<'_>>) -> Option<()> {
    while let Some(command) = script.next() {
        match command {
            '/' => skip_part(script, '/', true)?,
            's' | 'y' => {
                let delimiter = script.next()?;
                skip_part(script, delimiter, command == 's')?;
                skip_part(script, delimiter, false)?;
                while script
                    .next_if(|flag| "gpiImM".contains(*flag) || flag.is_ascii_digit())
                    .is_some()
                {}
            }
            'a' | 'i' | 'c' => while script.next_if(|c| *c != '\n').is_some() {},
            _ if command.is_ascii_digit() || " \t\n;,$!{}~+pPdDqQnNgGhHx=lI".contains(command) => {}
            _ => return None,
        }
    }
    Some(())
}

fn skip_part(script: &mut Peekable<Chars<'_>>, delimiter: char, is_pattern: bool) -> Option<()> {
    let mut in_brackets = false;
    loop {
        match script.next()? {
            // Implementations differ on whether a delimiter counts between brackets.
            c if c == delimiter => return (!in_brackets).then_some(()),
            '\\' => drop(script.next().filter(|c| !(in_brackets && *c == delimiter))?),
            '[' if is_pattern => in_brackets = true,
            ']' => in_brackets = false,
            _ => {}
        }
    }
}

fn awk(call: &mut Call<'_, '_>) {
    let mut parsed = call.parse("-F -v");
    let scripts = take_scripts(&mut parsed, "");
    let is_plain = |script: &Word| {
        script.known().is_some_and(|script| {
            let script = script.replace("||", "").replace(">=", "");
            // Before any `print`, `>` can only compare.
            let redirects = script.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
            !redirects
                && !["system", "getline", "ENVIRON", "ARGV", "|", "@", "\\\n"]
                    .iter()
                    .any(|it| script.contains(it))
        })
    };
    if parsed.options.iter().any(|(option, _)| option != "-F" && option != "-v")
        || !scripts.iter().all(is_plain)
    {
        call.unknown("has a program that may write files or run commands");
    }
    call.is(Kind::Read);
    call.touch_all(&parsed.operands, Use::Read);
}

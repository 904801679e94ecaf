//! `find`, `fd` and `xargs`, which hand files to other commands.

use super::Programs;
use super::call::{Call, listed};
use super::files::has_link_out;
use crate::credentials::is_credential;
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[("find", find), ("fd fdfind", fd), ("xargs", xargs)];

/// Programs that tell nothing of a file's contents, and cannot be made to change anything.
const ONLY_COUNT: &str = "echo wc ls basename dirname stat du";

/// Programs that no option can make change anything.
const ONLY_READ: &str = "cat grep head tail";

fn find(call: &mut Call<'_, '_>) {
    call.require_known();
    call.is(Kind::Read);
    let arguments = call.arguments.clone();
    if arguments.iter().any(|word| listed(word.text(), "-L -follow")) && has_link_out(call) {
        call.unknown("follows links, and one leads out of the workspace");
    }
    let mut words = arguments.iter().skip_while(|word| listed(word.text(), "-H -L -P")).peekable();
    let mut starts = Vec::new();
    while let Some(start) = words.next_if(|word| !word.text().starts_with(['-', '(', '!'])) {
        starts.push(start.clone());
    }
    call.touch_all(&starts, Use::Read);
    let names_credential =
        arguments.iter().any(|word| is_credential(word.text().trim_end_matches('*').as_ref()));
    while let Some(word) = words.next() {
        match word.text() {
            "-delete" => {
                call.is(Kind::Delete);
                call.touch_all(&starts, Use::Delete);
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let mut command: Vec<Word> = Vec::new();
                for word in words.by_ref() {
                    match word.text() {
                        ";" => break,
                        "+" if command.last() == Some(&Word::Found) => break,
                        "{}" => command.push(Word::Found),
                        text if text.contains("{}") => command.push(Word::Unknown(text.to_owned())),
                        _ => command.push(word.clone()),
                    }
                }
                if names_credential {
                    call.is(Kind::Credential);
                }
                if word.text().ends_with("dir") {
                    call.unknown("runs a command in folders that are only known once it runs");
                }
                call.runs(&command);
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                words.next().into_iter().for_each(|file| call.touch(file, Use::Write))
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-regex" | "-printf" => drop(words.next()),
            "-files0-from" | "-D" | "--" => {
                call.unknown("takes its folders in a way that the policy does not follow")
            }
            text if text.starts_with("-O") => {
                call.unknown("takes its folders in a way that the policy does not follow")
            }
            _ => {}
        }
    }
}

fn fd(call: &mut Call<'_, '_>) {
    let parsed = call.parse("-e -t -d -E");
    call.is(Kind::Read);
    call.touch_all(parsed.operands.get(1..).unwrap_or_default(), Use::Read);
    if parsed.has("-x -X --exec --exec-batch --search-path --base-directory -C -L --follow") {
        call.unknown("runs a command, or searches elsewhere");
    }
}

fn xargs(call: &mut Call<'_, '_>) {
    let parsed =
        call.parse_leading("-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s");
    call.touch_all(&parsed.values("-a --arg-file"), Use::Read);
    call.is(Kind::Read);
    if parsed.has("-i --replace -e -l --process-slot-var --max-chars") {
        call.unknown("has an option that the policy does not follow");
    }
    // What comes down the pipe could be any option or path.
    let is_fed_files =
        std::mem::take(&mut call.judge.is_fed_files) && !parsed.has("-a --arg-file -d --delimiter");
    let is_harmless = listed(parsed.operand(0), ONLY_COUNT)
        || (is_fed_files && listed(parsed.operand(0), ONLY_READ));
    let input = if is_harmless { Word::Found } else { Word::Unknown("its input".to_owned()) };
    let mut command = parsed.operands.clone();
    match parsed.values("-I").pop() {
        Some(mark) => command
            .iter_mut()
            .filter(|word| word.text().contains(mark.text()))
            .for_each(|word| *word = input.clone()),
        None if command.is_empty() => {}
        None => command.push(input),
    }
    call.runs(&command);
}

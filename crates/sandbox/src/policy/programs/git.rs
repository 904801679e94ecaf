//! git, whose settings and options can run any command.

use super::Programs;
use super::call::{Call, Parsed, listed};
use crate::policy::effect::Kind;
use crate::policy::paths::Use;
use crate::policy::rules::wildcard;
use crate::policy::shell::Word;

pub(super) const PROGRAMS: Programs = &[("git", git)];

const HARMLESS_SETTINGS: &str = "color.* advice.* user.name user.email core.quotepath core.abbrev \
    diff.renames diff.algorithm diff.noprefix log.date log.decorate commit.gpgsign init.defaultbranch";

const HARMLESS_OPTIONS: &str =
    "-C -c -P --no-pager --version --no-optional-locks --literal-pathspecs --no-replace-objects";

const READS: &str = "status log diff show blame annotate grep ls-files ls-tree cat-file rev-parse rev-list \
    describe shortlog merge-base name-rev show-ref for-each-ref diff-tree diff-index diff-files range-diff \
    whatchanged cherry check-ignore check-attr count-objects version";

fn git(call: &mut Call<'_, '_>) {
    let global = call.parse_leading("-C -c --git-dir --work-tree --namespace --config-env");
    global.values("-C").iter().for_each(|folder| call.move_to(folder));
    global.values("-c").iter().for_each(|word| setting(call, word.text()));
    call.touch_all(&global.values("--git-dir --work-tree"), Use::Read);
    if global.options.iter().any(|(option, _)| !listed(option, HARMLESS_OPTIONS)) {
        call.unknown("has an option that changes where git looks or what it runs");
    }
    let Some((subcommand, arguments)) = global.operands.split_first() else {
        return call.is(Kind::Read);
    };
    // A team's rule for `git push` holds whatever options come before the subcommand.
    call.text =
        format!("git {}", global.operands.iter().map(Word::text).collect::<Vec<_>>().join(" "));
    call.arguments = arguments.to_vec();
    let parsed = call.parse(match subcommand.text() {
        "commit" | "tag" | "stash" => "-m --message -F --file",
        "grep" => "-e -f",
        "log" | "blame" => "-S -G -L --grep --author --format --output",
        _ => "--output",
    });
    let kind = kind_of(subcommand.text(), &parsed, call);
    call.is(kind);

    if parsed
        .has("--ext-diff --open-files-in-pager --exec --upload-pack --receive-pack --unsafe-paths")
        || (subcommand.text() == "grep" && parsed.has("-O"))
    {
        call.unknown("has an option that runs another program or writes elsewhere");
    }
    call.touch_all(&parsed.values("--output"), Use::Write);
    call.touch_all(&parsed.values("-F -f --file --contents --pathspec-from-file"), Use::Read);
    let patterns = usize::from(subcommand.text() == "grep" && !parsed.has("-e -f"));
    let operands = parsed.operands.get(patterns..).unwrap_or_default();
    match subcommand.text() {
        "rm" | "mv" | "clean" | "restore" | "checkout" if kind == Kind::Delete => {
            call.touch_all(operands, Use::Delete)
        }
        "config" => {}
        // `HEAD:.env` names a file too.
        _ => call.mentions(&operands.iter().map(in_revision).collect::<Vec<_>>()),
    }
}

fn in_revision(word: &Word) -> Word {
    match word.text().split_once(':') {
        Some((_, path)) if !path.starts_with('/') && !word.text().starts_with(['/', '.']) => {
            Word::Known(path.to_owned())
        }
        _ => word.clone(),
    }
}

fn setting(call: &mut Call<'_, '_>, setting: &str) {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let key = key.to_ascii_lowercase();
    if HARMLESS_SETTINGS.split_ascii_whitespace().any(|pattern| wildcard(pattern, &key))
        || (key == "core.pager" && value == "cat")
    {
        return;
    }
    call.unknown(&format!("sets {key}, and git's settings can run any command"));
    if value.starts_with('!')
        || ["pager", "editor", "command", "fsmonitor", "external"]
            .iter()
            .any(|it| key.ends_with(it))
    {
        call.judge.line(value.trim_start_matches('!'));
    }
}

fn kind_of(subcommand: &str, parsed: &Parsed, call: &Call<'_, '_>) -> Kind {
    let action = parsed.operand(0);
    let is_file =
        |word: &Word| call.judge.folders.iter().any(|folder| folder.join(word.text()).exists());
    match subcommand {
        _ if listed(subcommand, READS) => Kind::Read,
        "branch" | "tag" if parsed.has("-d -D --delete -f --force -M -C") => Kind::Delete,
        "branch" | "tag"
            if parsed.has("-u --set-upstream-to --unset-upstream --edit-description") =>
        {
            Kind::Configure
        }
        "branch" | "tag"
            if action.is_empty()
                || parsed.has("-l --list --contains --merged --no-merged --points-at") =>
        {
            Kind::Read
        }
        "stash" | "worktree" | "reflog" | "remote" | "submodule" | "notes"
            if listed(action, "list status get-url") =>
        {
            Kind::Read
        }
        "stash" | "reflog" | "notes" if action == "show" => Kind::Read,
        "reflog" | "remote" | "submodule" if action.is_empty() => Kind::Read,
        "stash" | "worktree" | "reflog"
            if listed(action, "drop clear remove prune expire delete") =>
        {
            Kind::Delete
        }
        "config" if parsed.has("--global --system -f --file") => Kind::Outside,
        "config" if parsed.has("-l --list --get-regexp") || action == "list" => Kind::Unknown,
        "config"
            if parsed.operands.len() == 1
                && !parsed.has("--unset --unset-all --remove-section")
                && action.contains('.') =>
        {
            if crate::credentials::names_a_secret(action) || action.starts_with("http.") {
                Kind::Credential
            } else {
                Kind::Read
            }
        }
        "config" | "remote" => Kind::Configure,
        "apply" if parsed.has("--check --stat --numstat") && !parsed.has("--apply") => Kind::Read,
        "reset" if parsed.has("--hard --merge --keep") => Kind::Delete,
        "restore" if parsed.has("--staged") && !parsed.has("--worktree -W") => Kind::Write,
        "checkout" | "switch" if parsed.has("-f --force -B -C --discard-changes -p") => {
            Kind::Delete
        }
        "checkout"
            if call
                .arguments
                .iter()
                .any(|word| word.text() == "--" || word.text().contains(['*', ':']))
                || parsed.operands.iter().any(is_file) =>
        {
            Kind::Delete
        }
        "clean" if parsed.has("-n --dry-run") && !parsed.has("-f --force") => Kind::Read,
        "commit" if parsed.has("--amend") => Kind::Delete,
        "rm" | "mv" | "clean" | "restore" | "gc" | "prune" | "filter-branch" | "update-ref"
        | "rebase" => Kind::Delete,
        "add" | "commit" | "branch" | "tag" | "stash" | "checkout" | "switch" | "reset"
        | "merge" | "cherry-pick" | "revert" => Kind::Write,
        "push" | "fetch" | "pull" | "clone" | "ls-remote" | "submodule" | "send-email" | "lfs" => {
            Kind::Outward
        }
        _ if subcommand.starts_with("credential") => Kind::Credential,
        _ => Kind::Unknown,
    }
}

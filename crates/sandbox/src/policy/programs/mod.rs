//! What each program does with its arguments. A program that is not listed is not understood.

mod build;
mod call;
mod editors;
mod files;
mod find;
mod git;
mod interpreters;
mod subcommands;
mod variables;
mod wrappers;

use std::path::Path;

pub(super) use self::call::Call;
use self::call::{is_toolchain, listed};
pub(super) use self::variables::judge_variable;
use super::effect::Kind;
use super::paths::{Use, resolve};
use super::shell::{Folders, Judge, Word};

/// Names, separated by spaces, and what judges a call of any of them.
type Programs = &'static [(&'static str, fn(&mut Call<'_, '_>))];

const PROGRAMS: &[Programs] = &[
    files::PROGRAMS,
    editors::PROGRAMS,
    find::PROGRAMS,
    git::PROGRAMS,
    wrappers::PROGRAMS,
    interpreters::PROGRAMS,
    build::PROGRAMS,
];

/// Programs that are of one kind, whatever their arguments.
const BY_NAME: &[(Kind, &str)] = &[
    (
        Kind::System,
        "sudo su doas pkexec chroot mount umount mkfs fdisk parted shutdown reboot halt poweroff \
        systemctl service launchctl crontab at iptables nft sysctl modprobe insmod useradd userdel usermod \
        passwd nsenter unshare setcap",
    ),
    (Kind::Credential, "ssh-add ssh-keygen gpg security secret-tool pass op vault keyctl"),
    (
        Kind::Outward,
        "curl wget ssh scp sftp rsync ftp nc ncat netcat socat telnet ping dig nslookup http \
        mail sendmail psql mysql redis-cli mongosh",
    ),
    (
        Kind::Deploy,
        "ansible ansible-playbook terraform tofu pulumi helm flyctl fly heroku vercel netlify \
        firebase serverless sam cdk twine fastlane cap",
    ),
    (
        Kind::Install,
        "apt apt-get dpkg dnf yum apk pacman brew snap conda mamba micromamba pipx uvx rustup \
        nvm pyenv sdk corepack",
    ),
];

const MAX_FOLDERS: usize = 16;

/// Judges a simple command. Leaves in the judge where the shell is if it succeeds, and returns
/// where it is if it fails.
pub(super) fn judge(judge: &mut Judge<'_>, words: &[Word]) -> Folders {
    let before = judge.folders.clone();
    let Some((program, arguments)) = words.split_first() else { return before };
    let text = words.iter().map(Word::text).take(200).collect::<Vec<_>>().join(" ");
    let name = program.text().rsplit('/').next().unwrap_or_default().to_owned();
    let mut call = Call { judge, text, name, arguments: arguments.to_vec() };
    if call.judge.is_too_deep() {
        call.unknown("is too deeply nested to judge");
        return before;
    }
    if program.known() == Some("cd") {
        return change_folder(&mut call);
    }
    call.judge.depth += 1;
    match program.known() {
        Some(path) if path.contains('/') => by_path(&mut call, path),
        Some(_) => by_name(&mut call),
        None => call.unknown("runs a program that is only known once it runs"),
    }
    call.judge.depth -= 1;
    call.judge.folders = before.clone();
    before
}

fn by_name(call: &mut Call<'_, '_>) {
    if !by_known_name(call) {
        call.is(Kind::Unknown);
        call.mentions_all();
    }
}

fn by_known_name(call: &mut Call<'_, '_>) -> bool {
    // `python3.12`, `gcc-13` and `mkfs.ext4`.
    let stem = call.name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let stem = if stem.starts_with("mkfs") { "mkfs" } else { stem }.to_owned();
    for name in [call.name.clone(), stem] {
        call.name = name;
        if let Some((_, judge)) =
            PROGRAMS.iter().copied().flatten().find(|(names, _)| listed(&call.name, names))
        {
            judge(call);
            return true;
        }
        if let Some((kind, _)) = BY_NAME.iter().find(|(_, names)| listed(&call.name, names)) {
            call.is(*kind);
            call.mentions_all();
            return true;
        }
        if subcommands::judge(call) {
            return true;
        }
    }
    false
}

fn by_path(call: &mut Call<'_, '_>, path: &str) {
    // A virtual environment's `python` is a link to the outside, so the last link is not followed.
    let is_inside = |folder: &std::path::PathBuf| {
        resolve(&folder.join(path), false)
            .is_some_and(|real| real.starts_with(&call.judge.place.workspace))
    };
    if is_toolchain(Path::new(path)) {
        by_name(call);
    } else if !call.judge.folders.iter().all(is_inside) {
        by_known_name(call);
        call.unknown("runs a program from outside the workspace");
    } else {
        let is_tool = path.contains("bin/") || listed(&call.name, "gradlew mvnw");
        call.is(Kind::Build);
        if !(is_tool && by_known_name(call)) {
            interpreters::project_script(call, path);
        }
    }
}

fn change_folder(call: &mut Call<'_, '_>) -> Folders {
    let before = call.judge.folders.clone();
    let home = Word::Known(call.judge.place.home.to_string_lossy().into_owned());
    let target = call.parse("").operands.into_iter().next().unwrap_or(home);
    call.is(Kind::Read);
    // `cd link/..` goes by the names, where every other program goes by the link.
    let goes_back =
        Path::new(target.text()).iter().skip_while(|name| *name == "..").any(|name| name == "..");
    let is_link = |folder: &std::path::PathBuf| {
        Path::new(target.text()).ancestors().any(|part| folder.join(part).is_symlink())
    };
    if target.text() == "-" || goes_back || before.iter().any(is_link) || before.len() > MAX_FOLDERS
    {
        call.touch(&target, Use::Read);
        call.unknown("changes to a folder that the policy cannot follow");
        return before;
    }
    call.move_to(&target);
    if call.judge.folders.iter().all(|folder| folder.is_dir()) { Folders::new() } else { before }
}

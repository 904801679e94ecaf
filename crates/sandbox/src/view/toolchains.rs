//! Compilers, interpreters and package caches, without their credential files.

use std::fs;
use std::path::{Path, PathBuf};

use super::View;
use crate::credentials::{without_logins, without_secret_lines};
use crate::scratch::link_tree;
use crate::{Host, Result};

enum Part {
    /// Read-only, unless dependencies are being installed.
    Tools(&'static str),
    /// Tools write here even when they download nothing.
    Cache(&'static str),
    /// A cache that is useless unless writable. Without an overlay it starts empty, or as a tree of
    /// links in a project that has one of these manifests.
    Working { name: &'static str, linked_for: &'static [&'static str] },
    /// A settings file, and what takes the secrets out of it.
    Settings(&'static str, fn(&str) -> String),
}
use Part::{Cache, Settings, Tools, Working};

/// The variable that names a toolchain's folder, its usual place in the home folder, and its parts.
struct Toolchain(&'static str, &'static str, &'static [Part]);

const WHOLE: &[Part] = &[Tools("")];
const GRADLE: &[&str] =
    &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

const TOOLCHAINS: &[Toolchain] = &[
    Toolchain(
        "CARGO_HOME",
        ".cargo",
        &[
            Tools("bin"),
            Cache("registry"),
            Cache("git"),
            Settings("config.toml", without_secret_lines),
            Settings("config", without_secret_lines),
        ],
    ),
    Toolchain("RUSTUP_HOME", ".rustup", WHOLE),
    Toolchain("CARGO_TARGET_DIR", "", &[Working { name: "", linked_for: &[] }]),
    Toolchain("PYENV_ROOT", ".pyenv", WHOLE),
    Toolchain("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", WHOLE),
    Toolchain("UV_CACHE_DIR", ".cache/uv", &[Working { name: "", linked_for: &[] }]),
    Toolchain("PYTHONUSERBASE", ".local", &[Tools("lib"), Tools("share/virtualenvs")]),
    Toolchain("", ".cache", &[Tools("pypoetry/virtualenvs"), Tools("node/corepack")]),
    Toolchain("NVM_DIR", ".nvm", &[Tools("versions")]),
    Toolchain("VOLTA_HOME", ".volta", WHOLE),
    Toolchain("BUN_INSTALL", ".bun", &[Tools("bin"), Cache("install/cache")]),
    Toolchain("", ".yarn", &[Tools("berry/cache")]),
    Toolchain("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", WHOLE),
    Toolchain("JAVA_HOME", "", WHOLE),
    Toolchain("SDKMAN_DIR", ".sdkman", &[Tools("candidates")]),
    Toolchain(
        "",
        ".m2",
        &[Cache("repository"), Cache("wrapper"), Settings("settings.xml", maven_mirrors)],
    ),
    Toolchain(
        "GRADLE_USER_HOME",
        ".gradle",
        &[
            Working { name: "caches", linked_for: GRADLE },
            Working { name: "wrapper", linked_for: GRADLE },
            Working { name: "jdks", linked_for: GRADLE },
        ],
    ),
    Toolchain("ANDROID_HOME", "", WHOLE),
    Toolchain("GOROOT", "", WHOLE),
    Toolchain("GOPATH", "go", &[Tools("bin"), Cache("pkg/mod")]),
    Toolchain("GOMODCACHE", "", &[Cache("")]),
    Toolchain(
        "GOCACHE",
        ".cache/go-build",
        &[Working { name: "", linked_for: &["go.mod", "go.work"] }],
    ),
    Toolchain("RBENV_ROOT", ".rbenv", WHOLE),
    Toolchain("GEM_HOME", "", WHOLE),
    Toolchain("", ".gem", &[Tools("ruby")]),
    Toolchain("", ".local/share/gem", &[Tools("ruby")]),
    Toolchain("DOTNET_ROOT", "", WHOLE),
    Toolchain("NUGET_PACKAGES", ".nuget/packages", &[Cache("")]),
    Toolchain("ASDF_DATA_DIR", ".asdf", WHOLE),
    Toolchain("MISE_DATA_DIR", ".local/share/mise", WHOLE),
    Toolchain(
        "",
        ".",
        &[
            Tools(".tool-versions"),
            Settings(".npmrc", without_secret_lines),
            Settings(".config/pip/pip.conf", without_secret_lines),
            Settings(".config/go/env", without_secret_lines),
        ],
    ),
];

/// What an installation keeps beside its `bin`. Not `etc` or `var`, where its logins are.
const PREFIX_PARTS: &[&str] = &["bin", "lib", "lib64", "libexec", "include", "share"];

/// Files that mark a folder as holding a toolchain and nothing else.
const INSTALLATION_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta", "pkg/tool", "lib/modules"];

pub(super) fn show(host: &Host, view: &mut View, installs: bool) -> Result<()> {
    for Toolchain(variable, usual, parts) in TOOLCHAINS {
        let usual = (!usual.is_empty()).then(|| host.home.join(usual));
        let named = host.paths(variable).next().map(Path::to_owned);
        let Some(root) = named.or(usual).and_then(|root| root.canonicalize().ok()) else {
            continue;
        };
        if !matches!(parts, [Tools("") | Cache("") | Working { name: "", .. }]) {
            view.private.push(root.clone());
        }
        let mut place = root.clone();
        for part in *parts {
            place = show_part(view, &root, part, variable, installs)?.unwrap_or(place);
        }
        if !variable.is_empty() {
            view.environment.set_path(variable, &place);
        }
    }
    Ok(())
}

/// Gives the private folder that the tool must use, where its real one cannot be covered.
fn show_part(
    view: &mut View,
    root: &Path,
    part: &Part,
    variable: &str,
    installs: bool,
) -> Result<Option<PathBuf>> {
    match *part {
        Tools(name) if !installs => view.show(&part_of(root, name)),
        Tools(name) | Cache(name) => view.show_writable(&part_of(root, name)),
        Working { name, .. } if view.layout.overlays => view.show_writable(&part_of(root, name)),
        Working { name, linked_for } => {
            if linked_for.iter().any(|manifest| view.layout.workspace.join(manifest).exists()) {
                view.show(&part_of(root, name));
                link_tree(&part_of(root, name), &view.layout.home().join(variable).join(name))?;
            }
            return Ok(Some(view.environment.home().join(variable)));
        }
        Settings(name, clean) => {
            let Ok(text) = fs::read_to_string(root.join(name)) else { return Ok(None) };
            let cleaned = clean(&text);
            if cleaned != text {
                view.replace(&root.join(name), &cleaned)?;
                return Ok(view.layout.in_private_home(root).filter(|_| !view.layout.has_mounts()));
            }
            view.show(&root.join(name));
        }
    }
    Ok(None)
}

/// Shows the programs on `PATH`, with the installations that they belong to.
pub(super) fn show_path(host: &Host, view: &mut View, installs: bool) {
    let local = super::python::environments(host, &view.layout.workspace);
    let local = local.iter().map(|environment| environment.join("bin"));
    for folder in host.paths("PATH").map(Path::to_owned).chain(local.collect::<Vec<_>>()) {
        let was_shown = view.shows(&folder.canonicalize().unwrap_or_default());
        show_installation(view, &folder, installs);
        if !was_shown || folder == Path::new("/usr/local/bin") {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let links =
                entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
            // The workspace's links are the repository's doing: they may only lead to a Python.
            let is_foreign = folder.starts_with(&view.layout.workspace);
            for program in links.filter_map(|link| link.path().canonicalize().ok()) {
                let is_python = program
                    .file_name()
                    .is_some_and(|it| it.to_string_lossy().starts_with("python"));
                match program.parent() {
                    _ if view.shows(&program) || (is_foreign && !is_python) => {}
                    Some(bin) if bin.ends_with("bin") => show_installation(view, bin, installs),
                    _ => view.show(&program),
                }
            }
        }
    }
    for list in ["LD_LIBRARY_PATH", "NODE_PATH", "PYTHONPATH", "CLASSPATH", "PKG_CONFIG_PATH"] {
        host.paths(list).for_each(|path| view.show(path));
    }
    for certificates in super::environment::CERTIFICATES.iter().filter(|_| installs) {
        host.paths(certificates).for_each(|path| view.show(path));
    }
}

fn show_installation(view: &mut View, bin: &Path, installs: bool) {
    let show = if installs { View::show_writable } else { View::show };
    let Some(prefix) = bin.parent().filter(|prefix| {
        bin.ends_with("bin")
            && prefix.parent().is_some()
            && !view.private.iter().any(|it| it == prefix)
    }) else {
        return view.show(bin);
    };
    if INSTALLATION_MARKS.iter().any(|mark| prefix.join(mark).exists())
        && !prefix.starts_with("/usr")
    {
        show(view, prefix);
    } else if prefix.join("lib").is_dir() && !view.shows(prefix) {
        if prefix.join("bin/m2.conf").exists() {
            let maven = prefix.join("conf/settings.xml");
            view.private.extend(super::system::holds_maven_login(&maven).then_some(maven));
            view.show(prefix);
        }
        PREFIX_PARTS.iter().for_each(|part| show(view, &prefix.join(part)));
    }
    view.show(bin);
}

fn part_of(root: &Path, name: &str) -> PathBuf {
    root.join(name).components().collect()
}

/// Maven's settings can hold secrets under any name, so only the mirrors are kept.
fn maven_mirrors(settings: &str) -> String {
    let mirrors =
        settings.split_once("<mirrors>").and_then(|(_, rest)| rest.split_once("</mirrors>"));
    let mirrors = without_logins(mirrors.map_or("", |(mirrors, _)| mirrors));
    format!("<settings><mirrors>{mirrors}</mirrors></settings>\n")
}

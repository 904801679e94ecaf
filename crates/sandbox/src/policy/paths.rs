//! What it means to use a path.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::effect::Kind;
use super::rules::wildcard;
use crate::credentials::is_credential;

const MAX_LINKS: usize = 40;

const STREAMS: &[&str] = &[
    "/dev/null",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/zero",
    "/dev/urandom",
    "/dev/random",
];

/// Changing these would change what is allowed, or run code outside the sandbox later.
const PROTECTED: &[&str] = &[".git", ".whodunit", ".claude", ".mcp.json"];

/// Files and folders that say how a project is built, checked and shipped.
const CONFIGURATION: &[&str] = &[
    ".cargo",
    ".circleci",
    ".devcontainer",
    ".github",
    ".husky",
    ".idea",
    ".mvn",
    ".vscode",
    ".*rc",
    ".*rc.*",
    ".git*",
    ".*.yml",
    ".*.yaml",
    "*.config.*",
    "*.csproj",
    "*.gradle",
    "*.gradle.kts",
    "*.lock",
    "*-lock.*",
    "*.pro",
    "*.tf",
    "AGENTS.md",
    "AndroidManifest.xml",
    "CLAUDE.md",
    "Cargo.toml",
    "CMakeLists.txt",
    "Dockerfile*",
    "Gemfile",
    "Info.plist",
    "Jenkinsfile",
    "Makefile",
    "Pipfile",
    "Podfile",
    "application*.properties",
    "application*.yml",
    "compose.y*ml",
    "composer.json",
    "config.toml",
    "config.y*ml",
    "docker-compose*",
    "go.mod",
    "go.sum",
    "gradle.properties",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "pytest.ini",
    "requirements*.txt",
    "rust-toolchain*",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "tsconfig*.json",
];

/// Where an action happens. The paths are real ones, without links.
#[derive(Clone, Debug)]
pub struct Place {
    pub workspace: PathBuf,
    /// The current folder.
    pub folder: PathBuf,
    pub home: PathBuf,
    /// whodunit's own folder, which is closed even where it lies in the workspace.
    pub state: PathBuf,
    /// More that may be read.
    pub readable: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write,
    Delete,
}

impl Place {
    /// The kind of effect, the words for it, and the workspace's files that change.
    pub(super) fn judge(
        &self,
        folder: &Path,
        path: &Path,
        used: Use,
    ) -> (Kind, String, Vec<PathBuf>) {
        let verb = match used {
            Use::Read => "reads",
            Use::Write => "writes",
            Use::Delete => "deletes",
        };
        let plainly =
            |kind, remark: &str| (kind, format!("{verb} {}{remark}", path.display()), Vec::new());
        if used != Use::Delete && STREAMS.iter().any(|stream| path == Path::new(stream)) {
            return plainly(Kind::Read, "");
        }
        let written = folder.join(path);
        let Some(real) = resolve(&written, true) else {
            return plainly(Kind::Outside, ", a loop of links");
        };
        // Deleting a link leaves its target alone, unless a final slash leads into it.
        let follows = used != Use::Delete || path.to_string_lossy().ends_with(['/', '.']);
        let named = resolve(&written, false).unwrap_or_else(|| real.clone());
        let real = if follows { real } else { named.clone() };
        if used == Use::Read && self.readable.iter().any(|readable| real.starts_with(readable)) {
            return plainly(Kind::Read, "");
        }

        let relative = |path: &Path| Some(path.strip_prefix(&self.workspace).ok()?.to_owned());
        let is_secret = |path: &Path| {
            !self.holds_environment(path)
                && is_credential(&relative(path).unwrap_or(path.to_owned()))
        };
        if is_secret(&real)
            || is_secret(&named)
            || (used == Use::Read && real.ends_with(".git/config"))
        {
            return plainly(Kind::Credential, ", where credentials are kept");
        }
        let is_private = |folder: &Path| {
            real.starts_with(folder)
                && folder.starts_with(&self.workspace)
                && folder != self.workspace
        };
        let Some(inside) =
            relative(&real).filter(|_| !is_private(&self.state) && !is_private(&self.home))
        else {
            return match real == written {
                true => plainly(Kind::Outside, ", which is outside the workspace"),
                false => plainly(
                    Kind::Outside,
                    &format!(", which is {} and outside the workspace", real.display()),
                ),
            };
        };
        if used == Use::Read {
            return plainly(Kind::Read, "");
        }
        let files: Vec<PathBuf> = [inside].into_iter().chain(relative(&named)).collect();
        let has = |fits: &dyn Fn(&str) -> bool| {
            files.iter().flatten().any(|name| fits(&name.to_string_lossy()))
        };
        let (kind, what, _) =
            if has(&|name| PROTECTED.iter().any(|it| it.eq_ignore_ascii_case(name))) {
                plainly(Kind::Protected, ", which decides what runs and what is allowed")
            } else if used == Use::Delete {
                plainly(Kind::Delete, "")
            } else if has(&|name| CONFIGURATION.iter().any(|pattern| wildcard(pattern, name))) {
                plainly(Kind::Configure, ", which is configuration")
            } else {
                plainly(Kind::Write, "")
            };
        (kind, what, files)
    }

    fn holds_environment(&self, path: &Path) -> bool {
        path.starts_with(&self.workspace) && path.join("pyvenv.cfg").exists()
    }
}

/// The path that the kernel would arrive at. Unlike `canonicalize`, it need not exist yet.
pub(super) fn resolve(path: &Path, follow_last: bool) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Some(real) };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => {
                real.push(part);
                // The links in `/proc` lead elsewhere for each process that follows them.
                let follows =
                    (follow_last || !after.as_os_str().is_empty()) && !real.starts_with("/proc");
                if follows && let Ok(target) = fs::read_link(&real) {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    real.pop();
                    after = target.join(after);
                } else if real.starts_with("/proc") {
                    return Some(real.join(after));
                }
            }
        }
        rest = after;
    }
}

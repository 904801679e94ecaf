//! Makes Python import the checkout's code where the checkout is not at the workspace's path.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::View;
use crate::Host;

/// The active virtual environment, and those that the workspace holds.
pub(super) fn environments(host: &Host, workspace: &Path) -> Vec<PathBuf> {
    let local = [".venv", "venv"].map(|name| workspace.join(name));
    // A link in the workspace could name any folder of the host.
    let local =
        local.into_iter().filter(|path| !path.is_symlink() && !path.join("bin").is_symlink());
    let all = host.paths("VIRTUAL_ENV").map(Path::to_owned).chain(local);
    all.filter(|environment| environment.join("pyvenv.cfg").exists()).collect()
}

/// `pip install -e` records the workspace's absolute path, which a command cannot read.
pub(super) fn redirect_editable_installs(host: &Host, view: &mut View) {
    if view.layout.has_mounts() {
        return;
    }
    let workspace = &view.layout.workspace;
    let mut prefixes = environments(host, workspace);
    prefixes.extend(host.paths("PATH").filter_map(Path::parent).map(Path::to_owned));
    prefixes.push(host.home.join(".local"));
    prefixes.extend(children(&host.home.join(".pyenv/versions")));

    let libraries = prefixes.iter().flat_map(|prefix| children(&prefix.join("lib")));
    let pythons = libraries.filter(|library| name(library).starts_with("python"));
    let records = pythons.flat_map(|python| children(&python.join("site-packages")));
    let mut folders = BTreeSet::new();
    for record in records {
        let is_finder = name(&record).starts_with("__editable__") && name(&record).ends_with(".py");
        if !is_finder && !name(&record).ends_with(".pth") {
            continue;
        }
        let text = fs::read_to_string(&record).unwrap_or_default();
        // A `.pth` file lists folders to search; a finder quotes the packages themselves.
        let paths = text.split(['\n', '\'', '"']).map(Path::new);
        let paths = paths.filter_map(|path| if is_finder { path.parent() } else { Some(path) });
        folders.extend(
            paths.filter(|path| path.starts_with(workspace)).map(|path| view.layout.inside(path)),
        );
    }
    for folder in folders {
        view.environment.append_path("PYTHONPATH", &folder);
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

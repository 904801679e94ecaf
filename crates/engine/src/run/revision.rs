//! Makes a checkout hold a commit, by writing only what differs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use itertools::Itertools;
use whodunit_sandbox::{FileKind, Scratch};
use whodunit_source::{ObjectId, Repository};

use crate::Result;

/// `current` is the commit that the checkout holds, or none for what it started with.
pub(super) fn lay_over(
    scratch: &mut Scratch,
    repository: &Repository,
    current: Option<ObjectId>,
    wanted: ObjectId,
) -> Result<()> {
    let is_bare = repository.work_dir().is_none();
    let current = current.or(is_bare.then(|| ObjectId::empty_tree(wanted.kind())));
    if current.is_none() {
        let untracked =
            repository.git("ls-files").args(["-z", "--others", "--exclude-standard"]).output()?;
        // An environment made by an older Python does not tell git to ignore it.
        let is_dependency = |path: &Path| {
            path.iter().any(|name| [".venv", "venv", "node_modules"].iter().any(|it| name == *it))
        };
        for path in fields(&untracked).map(as_path).filter(|path| !is_dependency(path)) {
            put(scratch, path, None)?;
        }
    }
    let diff = repository.git(if current.is_some() { "diff-tree" } else { "diff-index" }).args([
        "-r",
        "-z",
        "--raw",
        "--no-renames",
    ]);
    let diff =
        diff.arg(wanted.to_string()).args(current.map(|commit| commit.to_string())).output()?;

    // Each entry is `:mode mode blob blob status` and a path, with the wanted side first.
    // Removals come first, so that a file can take the place of a folder.
    let entries = fields(&diff).tuples().sorted_by_key(|(sides, _)| !sides.starts_with(b":000000"));
    let (objects, mut buffer) = (repository.objects(), Vec::new());
    for (sides, path) in entries {
        let words: Vec<&[u8]> = sides.split(|byte| *byte == b' ').collect();
        let kind = match words[0] {
            b":000000" => None,
            // A submodule stays as the working tree has it.
            b":160000" => continue,
            b":120000" => Some(FileKind::Link),
            b":100755" => Some(FileKind::Executable),
            _ => Some(FileKind::Regular),
        };
        let blob = words.get(2).and_then(|hex| ObjectId::from_hex(hex).ok());
        let file = match kind.zip(blob) {
            Some((kind, blob)) => Some((kind, objects.read(blob, &mut buffer)?)),
            None => None,
        };
        put(scratch, as_path(path), file)?;
    }
    if !is_bare {
        scratch.write(
            Path::new(".git/HEAD"),
            FileKind::Regular,
            format!("{wanted}\n").as_bytes(),
        )?;
    }
    Ok(())
}

/// Writes a file, or removes it.
pub(super) fn put(
    scratch: &mut Scratch,
    path: &Path,
    file: Option<(FileKind, &[u8])>,
) -> Result<()> {
    // Python takes its compiled copy for current if the size and the whole second are the same.
    if path.extension().is_some_and(|extension| extension == "py") {
        scratch.remove(&path.with_file_name("__pycache__"))?;
    }
    match file {
        Some((kind, contents)) => Ok(scratch.write(path, kind, contents)?),
        None => Ok(scratch.remove(path)?),
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

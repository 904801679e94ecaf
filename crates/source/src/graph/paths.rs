//! Paths within a snapshot: relative, with `/`, and empty for the top folder.

pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name up to its first dot.
pub(super) fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// A folder and those above it, up to the top.
pub(super) fn ancestors(folder_path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_path), |path| (!path.is_empty()).then(|| folder(path)))
}

/// Follows a relative path, `.` and `..` included.
pub(super) fn join(base: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in base.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// What is left of a path when whole components are taken off its end.
pub(super) fn strip_ending<'p>(path: &'p str, ending: &str) -> Option<&'p str> {
    let rest = path.strip_suffix(ending)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_suffix('/') }
}

/// How many leading components two paths share.
pub(super) fn closeness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

//! Finds how a project is built and tested. What it finds is a repository's say-so: it still passes
//! the gate like any other command.

mod context_files;
mod manifests;

use std::path::Path;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    Install,
    Build,
    Test,
    Lint,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ProjectCommand {
    pub purpose: Purpose,
    /// A shell line.
    pub command: String,
    /// The file that says so, relative to the workspace. The line runs in that file's folder.
    pub source: String,
}

/// The commands that apply in `folder`, best first: nearer files before those further up, and what
/// a team wrote for its agents before what a manifest implies.
///
/// `read` gives the text of a file of the workspace, so that any commit can be asked.
pub fn project_commands(
    folder: &Path,
    read: &dyn Fn(&Path) -> Option<String>,
) -> Vec<ProjectCommand> {
    let mut commands: Vec<ProjectCommand> = Vec::new();
    for folder in folder.ancestors() {
        let read = |name: &str| {
            read(&folder.join(name)).map(|text| text.trim_start_matches('\u{feff}').to_owned())
        };
        for (name, purpose, command) in
            context_files::commands(&read).into_iter().chain(manifests::commands(&read))
        {
            if !commands.iter().any(|known| known.command == command) {
                commands.push(ProjectCommand {
                    purpose,
                    command,
                    source: folder.join(name).display().to_string(),
                });
            }
        }
    }
    commands
}

/// A file's name, and a command that it gives.
type Found = (&'static str, Purpose, String);
type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

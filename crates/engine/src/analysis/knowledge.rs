//! Gathers the team's knowledge: the configuration's, named files', and each repository's own.

use std::fs;

use whodunit_reports::{Knowledge, decode};

use super::Options;
use crate::{Context, Error, Result};

const IN_REPOSITORY: &str = ".whodunit/knowledge.toml";

pub(super) fn load(context: &Context, options: &Options) -> Result<Knowledge> {
    let mut knowledge = context.config().knowledge.clone();
    let mut add = |name: String, bytes: std::result::Result<Vec<u8>, String>| {
        let parsed = bytes
            .and_then(|bytes| toml::from_str(&decode(&bytes)).map_err(|error| error.to_string()));
        parsed.map(|more| knowledge.extend(more)).map_err(|cause| Error::Knowledge { name, cause })
    };
    for path in &options.knowledge {
        add(path.display().to_string(), fs::read(path).map_err(|error| error.to_string()))?;
    }
    // What a team knows today also holds for an old release, so this is not read at the revision.
    for repository in options.scope.repositories(context)? {
        let bytes = match repository.work_dir().map(|folder| folder.join(IN_REPOSITORY)) {
            Some(path) => fs::symlink_metadata(&path)
                .is_ok_and(|file| file.is_file())
                .then(|| fs::read(path).ok())
                .flatten(),
            None => repository
                .gix()
                .rev_parse_single(format!("HEAD:{IN_REPOSITORY}").as_str())
                .ok()
                .and_then(|blob| Some(blob.object().ok()?.detach().data)),
        };
        if let Some(bytes) = bytes {
            add(format!("{IN_REPOSITORY} of {}", repository.name()), Ok(bytes))?;
        }
    }
    Ok(knowledge)
}

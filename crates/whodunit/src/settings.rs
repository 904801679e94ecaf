//! Where state and the user's configuration live.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use etcetera::BaseStrategy;
use whodunit_engine::{Config, Context};

use crate::error::CommandError;

pub(crate) fn context() -> Result<Context, CommandError> {
    let (home, config_folder) = match path_in("WHODUNIT_HOME") {
        Some(home) => (home.clone(), home),
        None => {
            let folders = etcetera::choose_base_strategy().map_err(|_| {
                CommandError::with_hint(
                    "there is no home folder to keep state in",
                    "set WHODUNIT_HOME",
                )
            })?;
            (folders.data_dir().join("whodunit"), folders.config_dir().join("whodunit"))
        }
    };
    let config = match path_in("WHODUNIT_CONFIG") {
        Some(file) => read_config(&file, true)?,
        None => read_config(&config_folder.join("config.toml"), false)?,
    };
    Ok(Context::new(home, config).with_progress(crate::output::progress::show))
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).and_then(|path| std::path::absolute(path).ok())
}

fn read_config(file: &Path, required: bool) -> Result<Config, CommandError> {
    let failed = |cause: &dyn std::fmt::Display| {
        CommandError::new(format!("cannot read the configuration in {}: {cause}", file.display()))
    };
    match fs::read(file) {
        Ok(bytes) => {
            toml::from_str(&whodunit_engine::decode(&bytes)).map_err(|error| failed(&error))
        }
        Err(error)
            if !required
                && matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
        {
            Ok(Config::default())
        }
        Err(error) => Err(failed(&error)),
    }
}

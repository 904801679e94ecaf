//! Files that only their owner can read: original reports, and the redaction key.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use whodunit_case::CaseId;

use crate::{Error, Result};

const LARGEST_COPY: u64 = 16 << 20;

/// The unredacted files of each case, in a folder per case so that forgetting one takes them all.
pub struct Blobs {
    home: PathBuf,
}

impl Blobs {
    pub fn new(home: &Path) -> Self {
        Self { home: home.to_owned() }
    }

    pub fn path(&self, case: &CaseId, name: &str) -> PathBuf {
        self.folder(case).join(name)
    }

    /// Writes a blob whole or not at all.
    pub fn put(&self, case: &CaseId, name: &str, content: impl Read) -> Result<()> {
        let path = self.path(case, name);
        let file = staged(&self.folder(case), content)?;
        file.persist(&path).map_err(|failed| Error::at(&path)(failed.error))?;
        Ok(())
    }

    /// Keeps a file that may be huge. A large one is linked where the file system allows, so that
    /// it costs neither time nor space; the folder still keeps others out.
    pub fn link(&self, case: &CaseId, name: &str, file: &Path) -> Result<()> {
        let source = fs::File::open(file).map_err(Error::at(file))?;
        create_private_folder(&self.folder(case))?;
        let is_large = source.metadata().is_ok_and(|file| file.len() > LARGEST_COPY);
        let linked =
            || fs::canonicalize(file).and_then(|file| fs::hard_link(file, self.path(case, name)));
        if is_large && linked().is_ok() { Ok(()) } else { self.put(case, name, source) }
    }

    pub fn remove_all(&self, case: &CaseId) -> Result<()> {
        let folder = self.folder(case);
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(&folder)(error)),
            _ => Ok(()),
        }
    }

    /// The secret behind placeholders and case ids, made on first use.
    pub fn key(&self) -> Result<[u8; 32]> {
        let path = self.home.join("redaction.key");
        if !path.exists() {
            let mut fresh = [0; 32];
            getrandom::fill(&mut fresh).map_err(io::Error::other).map_err(Error::at(&path))?;
            let file = staged(&self.home, &fresh[..])?;
            file.as_file().sync_all().map_err(Error::at(&path))?;
            // Another process may win the race; then its key is the one to use.
            if let Err(failed) = file.persist_noclobber(&path)
                && failed.error.kind() != io::ErrorKind::AlreadyExists
            {
                return Err(Error::at(&path)(failed.error));
            }
        }
        let mut key = [0; 32];
        fs::File::open(&path)
            .and_then(|mut file| file.read_exact(&mut key))
            .map_err(Error::at(&path))?;
        Ok(key)
    }

    fn folder(&self, case: &CaseId) -> PathBuf {
        self.home.join("blobs").join(&case.0)
    }
}

fn staged(folder: &Path, mut content: impl Read) -> Result<NamedTempFile> {
    create_private_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder).map_err(Error::at(folder))?;
    io::copy(&mut content, file.as_file_mut()).map_err(Error::at(folder))?;
    Ok(file)
}

pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::at(path))
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true);
    options
}

//! A scratch repository, made with the real `git`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use whodunit_source::{Index, Repository, Snapshot};

pub(crate) struct Fixture {
    folder: TempDir,
}

impl Fixture {
    /// A checkout named `shop` with these files in its first commit.
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let fixture = Self { folder: TempDir::new().unwrap() };
        fs::create_dir(fixture.path()).unwrap();
        fixture.git(&["init", "-q", "-b", "main"]);
        fixture.commit("Start", files);
        fixture
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.beside("shop")
    }

    /// A path outside the checkout.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes the files, commits everything and returns the commit's id.
    pub(crate) fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .current_dir(self.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub(crate) fn repository(&self) -> Repository {
        Repository::open(&self.path()).unwrap()
    }

    pub(crate) fn snapshot(&self, revision: Option<&str>) -> Snapshot {
        self.repository().snapshot(revision).unwrap()
    }

    pub(crate) fn index(&self) -> Index {
        Index::new(self.beside("index"), Index::DEFAULT_CAP)
    }

    /// A bare clone that has commits and trees but no blobs.
    pub(crate) fn partial_clone(&self) -> Repository {
        self.git(&["config", "uploadpack.allowFilter", "true"]);
        let url = format!("file://{}", self.path().display());
        self.git(&["clone", "-q", "--bare", "--filter=blob:none", &url, "../partial.git"]);
        Repository::open(&self.beside("partial.git")).unwrap()
    }
}

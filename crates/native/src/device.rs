//! Copies crash files from a phone through `adb` or `hdc`. Nothing on the device is changed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, Result, raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bridge {
    /// Android's.
    Adb,
    /// HarmonyOS's.
    Hdc,
}

pub struct Device {
    pub bridge: Bridge,
    /// Needed when several are connected.
    pub serial: Option<String>,
}

impl Device {
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let (program, select) =
            if self.bridge == Bridge::Adb { ("adb", "-s") } else { ("hdc", "-t") };
        let failed = |why: String| {
            Error::Device(format!("`{program} {}` failed: {}", arguments.join(" "), why.trim()))
        };
        let selection = self.serial.iter().flat_map(|serial| [select, serial]);
        let output =
            Command::new(program).args(selection).args(arguments).stdin(Stdio::null()).output();
        let output = output.map_err(|error| failed(error.to_string()))?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        // hdc exits with 0 whatever happens.
        if output.status.success() && !text.starts_with("[Fail]") {
            return Ok(text);
        }
        Err(failed(text + &String::from_utf8_lossy(&output.stderr)))
    }

    /// The newest file in a folder whose name passes the test.
    fn newest(&self, folder: &str, test: impl Fn(&str) -> bool) -> Option<String> {
        // The device runs this through a shell.
        let listing =
            self.run(&["shell", &format!("ls -1t '{}'", folder.replace('\'', r"'\''"))]).ok()?;
        let name =
            listing.lines().map(str::trim).find(|name| !name.contains([' ', '/']) && test(name))?;
        Some(format!("{folder}/{name}"))
    }

    fn copy(&self, remote: &str, local: &Path) -> Result<()> {
        let verb: &[&str] = if self.bridge == Bridge::Adb { &["pull"] } else { &["file", "recv"] };
        self.run(&[verb, &[remote, &local.to_string_lossy()]].concat()).map(drop)
    }

    /// Copies a file into `folder`, under its own name.
    pub fn copy_into(&self, remote: &str, folder: &Path) -> Result<PathBuf> {
        let name = Some(raw::file_name(remote))
            .filter(|name| remote.starts_with('/') && !name.trim_matches('.').is_empty());
        let local =
            folder.join(name.ok_or_else(|| {
                Error::Device(format!("{remote} is not the full path of a file"))
            })?);
        self.copy(remote, &local).map(|()| local)
    }

    pub fn copy_latest_report(&self, folder: &Path) -> Result<PathBuf> {
        self.run(&["shell", "true"])?;
        let remote = match self.bridge {
            Bridge::Adb => self.newest("/data/tombstones", |name| name.starts_with("tombstone_")),
            Bridge::Hdc => self.newest("/data/log/faultlog/faultlogger", |name| {
                ["cppcrash-", "jscrash-", "appfreeze-"].iter().any(|kind| name.starts_with(kind))
            }),
        };
        let none = || Error::Device("the device has no crash report that can be read".into());
        match remote.ok_or_else(none).and_then(|remote| self.copy_into(&remote, folder)) {
            // Without root, Android shows crashes only in the log.
            Err(_) if self.bridge == Bridge::Adb => {
                let log = self.run(&["logcat", "-d", "-b", "crash"])?;
                let start = ["*** *** ***", "FATAL EXCEPTION"].iter().filter_map(|mark| {
                    let at = log.rfind(mark)?;
                    Some(log[..at].rfind('\n').map_or(0, |end| end + 1))
                });
                let local = folder.join("crash.log");
                std::fs::write(&local, &log[start.max().ok_or_else(none)?..])
                    .map_err(Error::writing(&local))?;
                Ok(local)
            }
            outcome => outcome,
        }
    }

    /// Where the core of this process is, if the device is set to write cores and their names hold the pid.
    pub fn find_core(&self, pid: u64) -> Option<String> {
        let pattern = self.run(&["shell", "cat /proc/sys/kernel/core_pattern"]).ok()?;
        let (folder, _) = pattern.trim().rsplit_once('/').filter(|_| pattern.starts_with('/'))?;
        self.newest(folder, |name| {
            name.split(|c: char| !c.is_ascii_digit()).any(|number| number.parse() == Ok(pid))
        })
    }

    /// Where a module that a crash names can be copied from. A report may name any path, so only
    /// libraries, packages and system programs qualify.
    pub fn place_of(&self, module: &str, application: Option<&str>) -> Option<String> {
        let path = module.split('!').next()?;
        let is_code = path.contains(".so")
            || path.ends_with(".apk")
            || path.contains("/bin/")
            || path.starts_with("/data/local/tmp/");
        (is_code && path.starts_with('/') && !path.contains("/../")).then_some(())?;
        // A HarmonyOS app sees its own files through a sandbox.
        Some(match (path.strip_prefix("/data/storage/el1/bundle/"), application) {
            (Some(rest), Some(bundle)) if !bundle.contains('/') => {
                format!("/data/app/el1/bundle/public/{bundle}/{rest}")
            }
            _ => path.to_owned(),
        })
    }
}

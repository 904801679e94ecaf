//! Confinement on macOS, by `sandbox-exec` around a copy. It has not been run on a Mac.

use std::fmt::Write;
use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, ExitStatus};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};

use crate::error::Explain;
use crate::process::{Usage, ready};
use crate::view::{Layout, View};
use crate::{Command, Error, Isolation, Limits, Network, Result};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

const BASE_PROFILE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

/// Seatbelt cannot tell the sandbox's listeners from the host's, so there is no loopback at all.
const ONLINE_PROFILE: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
"#;

pub(crate) fn probe(_: &Layout, wanted: Option<Isolation>) -> Result<(Isolation, bool)> {
    match wanted {
        None | Some(Isolation::Seatbelt) if Path::new(SANDBOX_EXEC).exists() => {
            Ok((Isolation::Seatbelt, false))
        }
        _ => Err(Error::Unavailable(format!("this system can only use {SANDBOX_EXEC}"))),
    }
}

pub(crate) fn white_out(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A running command and its process group.
pub(crate) struct Confined(Child);

impl Confined {
    /// Paths go in as parameters, so that none can be read as part of the profile.
    pub(crate) fn prepare(
        view: &View,
        command: &Command,
        arguments: &[String],
    ) -> process::Command {
        let mut process = process::Command::new(SANDBOX_EXEC);
        let mut profile = BASE_PROFILE.to_owned();
        if command.network == Network::Host {
            profile.push_str(ONLINE_PROFILE);
        }
        let writable = view.layout.writable();
        let own = writable
            .iter()
            .map(|path| (&**path, "file-read* file-write* network-bind network-outbound"));
        for (index, (path, rights)) in
            view.readable().map(|path| (path, "file-read*")).chain(own).enumerate()
        {
            let _ = writeln!(profile, "(allow {rights} (subpath (param \"PATH{index}\")))");
            process.arg("-D").arg(format!("PATH{index}={}", path.display()));
        }
        process.arg("-p").arg(profile).arg("--").args(arguments);
        process
    }

    pub(crate) fn start(
        mut process: process::Command,
        view: &View,
        command: &Command,
    ) -> Result<io::Result<Self>> {
        let folder = view.layout.tree().join(&command.folder);
        Ok(Ok(Self(
            process.current_dir(folder).process_group(0).spawn().during("start sandbox-exec")?,
        )))
    }

    pub(crate) fn wait(
        &mut self,
        output: Option<&PipeReader>,
        patience: Duration,
    ) -> io::Result<(bool, bool)> {
        let mut watched: Vec<_> =
            output.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        Ok((ready(&mut watched, patience)?, self.0.try_wait()?.is_some()))
    }

    pub(crate) fn usage(&self, _: &Limits) -> Usage {
        let listed = process::Command::new("/bin/ps")
            .args(["-o", "rss=", "-g", &self.0.id().to_string()])
            .output();
        let listed = listed
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default();
        let kilobytes: Vec<u64> =
            listed.split_whitespace().filter_map(|size| size.parse().ok()).collect();
        Usage { tasks: kilobytes.len() as u64, memory_bytes: kilobytes.iter().sum::<u64>() << 10 }
    }

    pub(crate) fn end(mut self) -> io::Result<ExitStatus> {
        // It fails when the group is empty already.
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        self.0.wait()
    }
}

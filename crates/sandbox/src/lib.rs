//! Decides what may run, and runs it confined.
//!
//! A [`Policy`] rules on an action before it happens. A [`Scratch`] checkout then holds a command
//! to its bounds whatever the ruling was: the operating system enforces those.

mod credentials;
mod error;
mod host;
#[cfg(target_os = "linux")]
mod linux;
// Compiled by the tests everywhere, since they never run on a Mac.
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), expect(dead_code))]
mod macos;
mod policy;
mod process;
mod project;
mod scratch;
mod view;

pub use error::{Error, Result};
pub use host::Host;
#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(target_os = "macos")]
use macos as platform;
pub use policy::{Action, Place, Policy, Right, Role, RoleRules, Rules};
pub use process::{Command, Exit, Finished, Limit, Limits, Network};
pub use project::{ProjectCommand, Purpose, project_commands};
pub use scratch::{FileKind, Isolation, Options, Scratch, Start};

//! The labels of the notes that parsers write and rules read.

/// The platform's own diagnosis of a native crash.
pub(crate) const CAUSE: &str = "Cause";
/// Why the system ended the process.
pub(crate) const TERMINATION: &str = "Termination";
/// What a memory checker says the faulting address is.
pub(crate) const LOCATION: &str = "Location";
pub(crate) const CPU_BETWEEN_SAMPLES: &str = "CPU time between samples";
pub(crate) const RUNNING_TASK: &str = "Running task";
pub(crate) const QUEUE_LENGTH: &str = "Tasks queued";
/// The device was short of memory, or hot.
pub(crate) const DEVICE: &str = "Device";
pub(crate) const LARGEST_PROCESS: &str = "Largest process";
/// An exception of the chain was raised while another was handled, and not from it.
pub(crate) const IMPLICIT_CHAIN: &str = "Implicit chain";

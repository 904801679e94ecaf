use whodunit_case::{Address, Error};

use crate::raw::Fields;

/// Why the process stopped.
#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub(crate) kind: SignalKind,
    /// As the report shows it.
    pub(crate) error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SignalKind {
    Access,
    Bus,
    Arithmetic,
    Instruction,
    /// The process signalled itself, as `abort` does.
    Raised,
    /// Another process sent it, usually to get a dump of a hang.
    Sent,
    Other,
}

const LINUX_SIGNALS: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG",
    "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
];
const SI_KERNEL: i32 = 128;

impl SignalKind {
    /// For a signal or exception that the process caused itself.
    pub(crate) fn of(name: &str) -> Self {
        match name {
            "SIGSEGV"
            | "EXC_BAD_ACCESS"
            | "EXCEPTION_ACCESS_VIOLATION"
            | "EXCEPTION_STACK_OVERFLOW" => Self::Access,
            "SIGBUS" | "EXCEPTION_IN_PAGE_ERROR" => Self::Bus,
            "SIGFPE" | "EXC_ARITHMETIC" | "EXCEPTION_INT_DIVIDE_BY_ZERO" => Self::Arithmetic,
            "SIGILL"
            | "SIGTRAP"
            | "EXC_BAD_INSTRUCTION"
            | "EXC_BREAKPOINT"
            | "EXCEPTION_ILLEGAL_INSTRUCTION"
            | "EXCEPTION_BREAKPOINT" => Self::Instruction,
            "SIGABRT" | "EXC_CRASH" => Self::Raised,
            "SIGQUIT" => Self::Sent,
            _ => Self::Other,
        }
    }

    /// Whether an instruction caused it.
    pub(crate) fn is_fault(self) -> bool {
        matches!(self, Self::Access | Self::Bus | Self::Arithmetic | Self::Instruction)
    }
}

impl Signal {
    pub(crate) fn new(error: Error) -> Self {
        let was_sent = matches!(error.code.as_deref(), Some("SI_USER" | "SI_TKILL" | "SI_QUEUE"));
        Self {
            kind: if was_sent { SignalKind::Raised } else { SignalKind::of(&error.kind) },
            error,
        }
    }

    pub(crate) fn from_linux_number(number: u32) -> Option<Self> {
        let name = match LINUX_SIGNALS.get(number.checked_sub(1)? as usize) {
            // A debugger stops a healthy process to dump it.
            Some(&"STOP") => return None,
            Some(name) => format!("SIG{name}"),
            None if number <= 64 => format!("signal {number}"),
            None => return None,
        };
        Some(Self::new(Error::new(name, None)))
    }

    /// Reads a 64-bit Linux `siginfo_t`.
    pub(crate) fn from_siginfo(info: &[u8], own_pid: Option<u64>) -> Option<Self> {
        let mut signal = Self::from_linux_number(info.u32_at(0)?)?;
        let code = info.u32_at(8)? as i32;
        signal.error.code = code_name(&signal.error.kind, code).map(str::to_owned);
        if code <= 0 {
            let sender = u64::from(info.u32_at(16)?);
            let is_own = Some(sender) == own_pid;
            signal.kind = if is_own { SignalKind::Raised } else { SignalKind::Sent };
            signal.error.sender = Some(sender).filter(|_| !is_own);
        } else if code != SI_KERNEL && signal.kind.is_fault() {
            // With SI_KERNEL the address is 0 whatever was accessed, which would pass for null.
            signal.error.address = info.u64_at(16).map(Address);
        }
        Some(signal)
    }

    pub(crate) fn address(&self) -> Option<u64> {
        self.error.address.map(|address| address.0)
    }
}

fn code_name(signal: &str, code: i32) -> Option<&'static str> {
    let names: &[&str] = match (signal, code) {
        (_, 0) => return Some("SI_USER"),
        (_, -1) => return Some("SI_QUEUE"),
        (_, -6) => return Some("SI_TKILL"),
        (_, SI_KERNEL) => return Some("SI_KERNEL"),
        ("SIGSEGV", 8) => return Some("SEGV_MTEAERR"),
        ("SIGSEGV", 9) => return Some("SEGV_MTESERR"),
        ("SIGSEGV", _) => &["SEGV_MAPERR", "SEGV_ACCERR", "SEGV_BNDERR", "SEGV_PKUERR"],
        ("SIGBUS", _) => &["BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR"],
        ("SIGFPE", _) => &["FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND"],
        ("SIGILL", _) => &["ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC"],
        ("SIGTRAP", _) => &["TRAP_BRKPT", "TRAP_TRACE"],
        ("SIGSYS", _) => &["SYS_SECCOMP"],
        _ => &[],
    };
    names.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

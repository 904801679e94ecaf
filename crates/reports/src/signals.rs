//! POSIX signals, which reports print by number, by name or in words.

/// Linux's number, the name, and how `strsignal` begins.
const SIGNALS: &[(u64, &str, &str)] = &[
    (1, "SIGHUP", "Hangup"),
    (2, "SIGINT", "Interrupt"),
    (3, "SIGQUIT", "Quit"),
    (4, "SIGILL", "Illegal instruction"),
    (5, "SIGTRAP", "Trace/"),
    (6, "SIGABRT", "Abort"),
    (7, "SIGBUS", "Bus error"),
    (8, "SIGFPE", "Floating"),
    (8, "SIGFPE", "Arithmetic exception"),
    (9, "SIGKILL", "Killed"),
    (11, "SIGSEGV", "Segmentation"),
    (13, "SIGPIPE", "Broken pipe"),
    (14, "SIGALRM", "Alarm clock"),
    (15, "SIGTERM", "Terminated"),
    (16, "SIGSTKFLT", "Stack fault"),
    (19, "SIGSTOP", "Stopped"),
    (31, "SIGSYS", "Bad system call"),
];

pub(crate) fn by_number(number: u64) -> Option<&'static str> {
    SIGNALS.iter().find(|signal| signal.0 == number).map(|signal| signal.1)
}

pub(crate) fn by_description(text: &str) -> Option<&'static str> {
    SIGNALS.iter().find(|signal| text.trim_start().starts_with(signal.2)).map(|signal| signal.1)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'))
}

/// The first signal that `text` names.
pub(crate) fn name_in(text: &str) -> Option<&'static str> {
    words(text)
        .find_map(|word| SIGNALS.iter().find(|signal| signal.1 == word))
        .map(|signal| signal.1)
}

/// The first `si_code` or Mach code that `text` names.
pub(crate) fn code_in(text: &str) -> Option<String> {
    const FAMILIES: &[&str] = &[
        "SEGV_",
        "BUS_",
        "ILL_",
        "FPE_",
        "TRAP_",
        "SYS_",
        "SI_",
        "KERN_",
        "EXC_I386_",
        "EXC_ARM_",
    ];
    words(text)
        .find(|word| FAMILIES.iter().any(|family| word.starts_with(family)))
        .map(str::to_owned)
}

/// Whether the code says that a process raised the signal, and not the processor.
pub(crate) fn was_sent(code: &str) -> bool {
    matches!(code, "SI_USER" | "SI_TKILL" | "SI_QUEUE")
}

//! What the log around a report adds to it: the lines before the crash, and the thread's name.

use whodunit_case::{Format, Report};

use crate::limits;
use crate::scan::Scan;
use crate::unwrap::Unwrapped;

/// How far back to look among other processes' lines.
const LOOK_BACK: usize = 20_000;

const LEVELS: &[&str] =
    &["ERROR", "FATAL", "SEVERE", "CRITICAL", "WARN", "WARNING", "INFO", "DEBUG", "TRACE"];

/// `first` is the report's first line; source lines before `floor` belong to an earlier report.
pub(super) fn attach(report: &mut Report, log: &Unwrapped, first: usize, floor: usize) {
    let header = &log.lines()[first];
    // A tombstone is logged by another process than the one that crashed.
    let pid = report.process.pid.filter(|_| header.pid.is_some()).or(header.pid.map(u64::from));
    if report.process.pid.is_none() && report.format != Format::KernelOom {
        report.process.pid = pid;
    }
    if report.process.time.is_none() {
        report.process.time = log.log_line(first).time;
    }
    if report.logs.is_empty() {
        let earlier = (first.saturating_sub(LOOK_BACK)..first).rev();
        let same_process = |index: &usize| {
            let line = &log.lines()[*index];
            !line.text.is_blank() && (pid.is_none() || line.pid.map(u64::from) == pid)
        };
        let since_last_report = earlier.take_while(|&index| log.lines()[index].source >= floor);
        report.logs = since_last_report
            .filter(same_process)
            .take(limits::LOG_LINES)
            .map(|index| log.log_line(index))
            .collect();
        report.logs.reverse();
    }
    let logged_here = |index: usize| {
        let line = log.lines().get(index).filter(|line| line.source >= floor)?;
        let named = line.thread.as_deref().map(str::to_owned);
        named.or_else(|| thread_in_log_line(log.source_text(line.source..line.source + 1)))
    };
    if let Some(thread) =
        report.threads.iter_mut().find(|thread| thread.faulting && thread.name.is_none())
        && matches!(report.format, Format::Jvm | Format::Python | Format::Dotnet | Format::Ruby)
    {
        let before = (first.saturating_sub(2)..first)
            .rev()
            .find(|&index| !log.lines()[index].text.is_blank());
        thread.name = logged_here(first).or_else(|| logged_here(before?));
    }
}

/// The thread as the common layouts of Log4j, Logback and Python's `logging` print it.
fn thread_in_log_line(line: &str) -> Option<String> {
    let line = crate::terminal::without_control_codes(&line[..line.floor_char_boundary(400)]);
    let level_at = LEVELS.iter().filter_map(|level| line.find(level)).min()?;
    let words = || line.split([' ', ':', '[', ']', '(', ')', '|', ',']).take(24);
    if let Some(name) = words().find(|word| {
        *word == "MainThread" || word.starts_with_any(&["Thread-", "ThreadPoolExecutor-"])
    }) {
        return name.some_text();
    }
    let head = &line[..line.floor_char_boundary(level_at + 120)];
    let is_thread = |name: &&str| {
        !LEVELS.contains(name)
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && !name.is_empty()
            && !name.contains(',')
    };
    let bracketed = head.split('[').skip(1).filter_map(|part| Some(part.split_once(']')?.0.trim()));
    let mut names = bracketed.map(|name| match name.rsplit_once('/') {
        Some((thread, level)) if LEVELS.contains(&level) => thread,
        _ => name,
    });
    // Spring Boot prints `--- [application] [thread]`; WildFly prints `[logger] (thread)`.
    if head.between("--- [", " : ").is_some_and(|rest| rest.contains("] [")) {
        return head.after("--- [")?.between("] [", "]")?.some_text();
    }
    head.between("] (", ") ").or_else(|| names.find(is_thread))?.some_text()
}

//! `jstack`, `kill -3`, `jcmd` and JMX thread dumps. Dumps that follow the first are further samples.

use whodunit_case::{Format, Report, Thread};

use super::{Parsed, TextFormat, java_threads, lines_before};
use crate::scan::{self, Scan};
use crate::waits;

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["\"", "#", "Thread ", "Full thread dump", "Found one Java-level deadlock"],
    contains: &[],
    parse,
};

/// Lines of no thread that may stand between two threads, and between two dumps.
const THREAD_GAP: usize = 8;
const DUMP_GAP: usize = 40;

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    if !lines[at].trim().starts_with('F') {
        java_threads::header(lines[at])?;
    }
    // After a like line, the search for a first frame has already failed.
    let is_like = |line: &str| java_threads::header(line).is_some() || line == lines[at].trim();
    lines_before(lines, at, 1).all(|(_, line)| !is_like(line)).then_some(())?;
    let mut dumps: Vec<Vec<Thread>> = vec![Vec::new()];
    let mut report = Report::new(Format::JvmThreaddump);
    let (mut index, mut end, mut gap) = (at, at, THREAD_GAP);
    let (mut in_footer, mut has_frames) = (false, false);
    while index < lines.len() && index <= end + gap && (has_frames || index < at + 1000) {
        let line = lines[index].trim();
        let threads = dumps.last_mut()?;
        // The deadlock footer repeats threads as `"name":`. It may be all that was pasted.
        let repeated =
            line.strip_prefix('"').and_then(|line| line.strip_suffix("\":")).filter(|_| in_footer);
        let named = |name: &str| Thread { name: Some(name.to_owned()), ..Thread::default() };
        let read = repeated.map(|name| java_threads::read_body(lines, index + 1, named(name), ""));
        if let Some((thread, after)) = read.or_else(|| java_threads::read(lines, index)) {
            has_frames |= !thread.frames.is_empty();
            if repeated.is_none()
                || !thread.frames.is_empty()
                    && !threads.iter().any(|known| known.name == thread.name)
            {
                threads.push(thread);
            }
            (index, end, gap) = (after, after, THREAD_GAP);
            continue;
        }
        if line.starts_with("Full thread dump") && !threads.is_empty() {
            dumps.push(Vec::new());
        }
        in_footer |= line.starts_with("Found ") && line.contains("deadlock");
        if line.starts_with_any(&[
            "Full thread dump",
            "Found ",
            "JNI global",
            "Threads class SMR",
            "0x0",
            "which is held by",
        ]) {
            (end, gap) = (index + 1, DUMP_GAP);
        }
        index += 1;
    }
    let mut dumps = dumps.into_iter();
    report.threads = dumps.next().filter(|_| has_frames)?;
    report.cut_off = scan::ends_in_partial(lines, end, "at ");
    waits::mark_stuck_thread(&mut report);
    let stuck = report.faulting_thread()?.clone();
    for later in dumps.flatten().filter(|later| later.name == stuck.name && later.id == stuck.id) {
        waits::add_sample(&mut report, later);
    }
    Some(Parsed::new(report, at..end))
}

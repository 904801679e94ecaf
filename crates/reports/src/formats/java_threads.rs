//! One thread of a dump, as HotSpot, JMX, ART, Dalvik and Crashlytics print it.

use whodunit_case::{Frame, Thread, ThreadRef, ThreadState, Wait, WaitKind};

use crate::frames::{java, pc};
use crate::scan::Scan;

const ASIDES: &[&str] = &[
    "Locked ",
    "Number of locked",
    "kernel:",
    "(no managed",
    "native:",
    "NOTE:",
    "...",
    "No compile task",
    "Compiling:",
];

/// A thread's name, and what follows it on its first line.
pub(super) fn header(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    if let Some((name, _)) = line.split_once("):tid=") {
        let (name, _) = name.rsplit_once('(')?;
        return Some((name.trim_end(), &line[name.len()..]));
    }
    if let Some((name, state)) =
        line.split_once(": (state = ").filter(|_| line.starts_with("Thread "))
    {
        return Some((name, state));
    }
    // `jcmd Thread.dump_to_file` puts the id first.
    let is_numbered = line.strip_prefix('#').is_some_and(|rest| rest.before(" ").is_digits());
    let quoted = if is_numbered { line.after(" ")? } else { line }.strip_prefix('"')?;
    let (name, rest) = quoted.before(" owned by \"").rsplit_once('"')?;
    let is_header =
        is_numbered || rest.contains_any(&["prio=", "tid=", " Id=", "sysTid=", " - Thread t@"]);
    is_header.then(|| (name, &quoted[name.len() + 1..]))
}

/// Reads the thread whose header is at `at`, and returns it with the index after its last line.
pub(super) fn read(lines: &[&str], at: usize) -> Option<(Thread, usize)> {
    let (name, rest) = header(lines[at])?;
    let id = [" Id=", "Thread t@", "tid=", "sysTid="].iter().find_map(|key| rest.after(key));
    let id =
        id.filter(|id| !id.starts_with("0x")).or(rest.after("#")).or(lines[at].strip_prefix('#'));
    let thread = Thread {
        name: Some(name.to_owned()),
        id: id.and_then(Scan::leading_number),
        state: rest.split([' ', '(', ')']).find_map(state),
        cpu_ms: rest.after("cpu=").and_then(Scan::leading_number),
        ..Thread::default()
    };
    Some(read_body(lines, at + 1, thread, rest))
}

pub(super) fn read_body(
    lines: &[&str],
    start: usize,
    mut thread: Thread,
    header_rest: &str,
) -> (Thread, usize) {
    if let Some(lock) = header_rest.after("| ") {
        read_lock(lock, &mut thread);
    }
    let mut end = start;
    for (index, line) in lines.iter().enumerate().skip(start) {
        let line = line.trim();
        if let Some(frame) =
            java::frame(line).or_else(|| pc::frame(line)).or_else(|| forced_frame(line))
        {
            thread.frames.push(frame);
        } else if let Some(lock) = line.strip_prefix("- ") {
            read_lock(lock.trim_start(), &mut thread);
        } else if let Some(name) = line.strip_prefix("java.lang.Thread.State: ") {
            thread.state = if name.contains("sleeping") {
                Some(ThreadState::Sleeping)
            } else {
                state(name.first_word())
            };
        } else if let Some(details) = line.strip_prefix("| ") {
            read_scheduling(details, &mut thread);
        } else if line.is_empty() && index < end + 2 {
            continue;
        } else if !line.starts_with_any(ASIDES) {
            break;
        }
        end = index + 1;
    }
    if let Some(wait) = &mut thread.waits {
        let owner = header_rest
            .after(" owned by ")
            .and_then(|owner| owner.after("Id="))
            .and_then(Scan::leading_number);
        if let Some(id) = owner {
            (wait.kind, wait.holder) = (WaitKind::Lock, Some(ThreadRef { id, pid: None }));
        }
        // `Object.wait` lets go of the monitor that the dump still lists as locked.
        thread.holds.retain(|lock| *lock != wait.object);
    }
    (thread, end)
}

/// `jstack -F` prints `- com.shop.Cart.total(int) @bci=0, line=42 (Interpreted frame)`.
fn forced_frame(line: &str) -> Option<Frame> {
    let (call, place) = line.strip_prefix("- ")?.split_once(" @bci=")?;
    Some(Frame {
        function: call.before("(").some_text(),
        line: place.after("line=").and_then(Scan::leading_number),
        ..Frame::default()
    })
}

fn state(word: &str) -> Option<ThreadState> {
    use ThreadState::*;
    Some(match word.to_ascii_lowercase().as_str() {
        "runnable" | "running" => Running,
        "blocked" | "monitor" => Blocked,
        "sleeping" => Sleeping,
        "native" => Native,
        "suspended" => Suspended,
        "wait" | "vmwait" | "timed_wait" | "timed_waiting" | "timedwaiting" => Waiting,
        word if word.starts_with("waiting") => Waiting,
        _ => return None,
    })
}

/// ART's `state=R schedstat=( … ) utm=23 stm=8 core=3 HZ=100`.
fn read_scheduling(details: &str, thread: &mut Thread) {
    let number = |key| details.after(key).and_then(Scan::leading_number::<u64>);
    if let (Some(user), Some(system)) = (number("utm="), number("stm=")) {
        thread.cpu_ms = Some(
            user.saturating_add(system).saturating_mul(1000) / number("HZ=").unwrap_or(100).max(1),
        );
    }
    if thread.state == Some(ThreadState::Native) && details.starts_with("state=R") {
        thread.state = Some(ThreadState::Running);
    } else if thread.state == Some(ThreadState::Native) && details.starts_with("state=D") {
        thread.state = Some(ThreadState::Io);
    }
}

fn read_lock(line: &str, thread: &mut Thread) {
    let by_hash = || line.split(' ').find(|word| word.contains('@'));
    let Some(object) =
        line.between("<", ">").or_else(by_hash).filter(|object| !object.contains(' '))
    else {
        return;
    };
    if line.starts_with("locked") || line.starts_with('<') || line.first_word() == object {
        if !thread.holds.iter().rev().take(64).any(|held| held == object) {
            thread.holds.push(object.to_owned());
        }
        return;
    }
    let description =
        line.between("(", ")").map_or(object.before("@"), |class| class.trim_start_matches("a "));
    let is_owned_lock = description.contains("Lock") && description.ends_with("Sync");
    let kind = match line {
        _ if line.starts_with_any(&["waiting to lock", "waiting to re-lock", "blocked on"])
            || is_owned_lock =>
        {
            WaitKind::Lock
        }
        _ if line.starts_with_any(&["waiting on", "parking to wait", "sleeping on"]) => {
            WaitKind::Condition
        }
        _ => return,
    };
    let holder = ["held by threadid=", "held by thread ", "held by tid=", "\" t@"]
        .iter()
        .find_map(|key| line.after(key)?.leading_number());
    let (description, holder) =
        (description.some_text(), holder.map(|id| ThreadRef { id, pid: None }));
    thread.waits.get_or_insert(Wait { kind, object: object.to_owned(), description, holder });
}

//! Reads a tree of processes from `/proc`.

use std::fs;

use crate::Limits;
use crate::process::{Usage, megabytes};

/// The processes from `root` down, each before its children, with their number of threads.
pub(super) fn tree(root: i32) -> impl Iterator<Item = (i32, u64)> {
    let mut pending = std::collections::VecDeque::from([root]);
    std::iter::from_fn(move || {
        let process = pending.pop_front()?;
        let mut threads = 0;
        for task in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            threads += 1;
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            pending.extend(children.split(' ').filter_map(|child| child.parse::<i32>().ok()));
        }
        Some((process, threads))
    })
}

/// What the tree uses, apart from its first few processes.
pub(super) fn usage(root: i32, helpers: u64, limits: &Limits) -> Usage {
    let mut usage = Usage::default();
    let mut processes = Vec::new();
    for (process, threads) in tree(root).skip(helpers as usize) {
        usage.tasks += threads;
        if usage.tasks > limits.processes {
            return usage;
        }
        processes.push(process);
    }
    let resident = |process: &i32| bytes(*process, "status", &["RssAnon:", "RssShmem:", "VmSwap:"]);
    usage.memory_bytes = processes.iter().filter_map(resident).sum();
    if usage.memory_bytes > megabytes(limits.memory_mb) {
        // Forked processes share pages. Counting each once is slow, so it is only done to be sure.
        let shares = ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"];
        let share =
            |process: &i32| bytes(*process, "smaps_rollup", &shares).or_else(|| resident(process));
        usage.memory_bytes = processes.iter().filter_map(share).sum();
    }
    usage
}

/// The number in a line of a process's `status`, such as `PPid:`.
pub(super) fn status(process: i32, key: &str) -> Option<i32> {
    field(&fs::read_to_string(format!("/proc/{process}/status")).ok()?, key)?.parse().ok()
}

pub(super) fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()
}

fn bytes(process: i32, file: &str, keys: &[&str]) -> Option<u64> {
    // A process chooses its own name, which need not be UTF-8.
    let text = fs::read(format!("/proc/{process}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&text);
    Some(keys.iter().filter_map(|key| field(&text, key)?.parse::<u64>().ok()).sum::<u64>() << 10)
}

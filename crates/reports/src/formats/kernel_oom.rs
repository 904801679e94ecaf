//! The Linux kernel's kill of a process for want of memory.

use whodunit_case::{Error, Format, Process, Report};

use super::{Parsed, TextFormat, lines_before};
use crate::notes;
use crate::scan::Scan;

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &[], contains: &["Killed process "], parse };

/// The table of tasks stands between the first line and the kill.
const LONGEST_REPORT: usize = 5000;

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let kill = lines[at].after("Killed process ").filter(|kill| kill.contains("total-vm"))?;
    let name = kill.between("(", ")")?;
    let megabytes = ["anon-rss:", "file-rss:", "shmem-rss:"]
        .iter()
        .filter_map(|key| kill.after(key)?.leading_number::<u32>())
        .map(u64::from)
        .sum::<u64>()
        >> 10;
    let start = lines_before(lines, at, LONGEST_REPORT)
        .find(|(_, line)| line.contains("invoked oom-killer"))
        .map_or(at, |(index, _)| index);
    let mut report = Report::new(Format::KernelOom);
    let in_cgroup = lines[start..=at]
        .iter()
        .any(|line| line.contains_any(&["Memory cgroup out of memory", "CONSTRAINT_MEMCG"]));
    let scope = if in_cgroup { "its cgroup" } else { "the machine" };
    report.error = Some(Error::new(
        "OOM kill",
        Some(format!(
            "the kernel killed {name}, which used {megabytes} MB, because {scope} ran out of memory"
        )),
    ));
    report.process =
        Process { name: name.some_text(), pid: kill.leading_number(), ..Process::default() };
    for line in &lines[start..at] {
        if let Some((invoker, _)) = line.split_once(" invoked oom-killer") {
            report.add_note("Asked for memory", invoker.trim());
        } else if let Some(usage) = line.trim().strip_prefix("memory: usage ") {
            report.add_note("Cgroup usage", usage);
        } else if let Some(cgroup) = line.between("task_memcg=", ",") {
            report.add_note("Cgroup", cgroup);
        }
    }
    if let Some((_, largest)) = lines[start..at].iter().filter_map(|line| task(line)).max() {
        report.add_note(notes::LARGEST_PROCESS, largest);
    }
    Some(Parsed::new(report, start..at + 1))
}

/// The resident pages and the name in `[ pid ] uid tgid total_vm rss … name`.
fn task(line: &str) -> Option<(u64, &str)> {
    let columns: Vec<&str> =
        line.trim().strip_prefix('[')?.after("]")?.split_whitespace().collect();
    Some((columns.get(3)?.parse().ok()?, columns.last()?))
}

//! The lines about the process and the device that Android's reports and crash services share.

use whodunit_case::{Process, Report};

use crate::scan::Scan;
use crate::{limits, unwrap};

/// Returns whether the line is a header line.
pub(super) fn read(line: &str, process: &mut Process) -> bool {
    if line.starts_with("*** *** ***") || line.starts_with("# Crashlytics") {
        return true;
    }
    let Some((key, value)) = line.trim_start_matches("# ").split_once(':') else { return false };
    let text = || value.trim().trim_matches('\'').some_text();
    match key {
        "Build fingerprint" => {
            process.device = text().map(|print| print.before(":").to_owned());
            process.os = value.after(":").map(|rest| format!("Android {}", rest.before("/")));
        }
        "Process" if value.contains("PID:") => {
            process.name = value.before(",").some_text();
            process.pid = value.after("PID:").and_then(Scan::leading_number);
        }
        "pid" => {
            process.pid = value.leading_number();
            process.name = value.between(">>>", "<<<").and_then(Scan::some_text);
        }
        "ABI" => process.arch = text(),
        "Timestamp" | "Crash time" | "Date" => process.time = text(),
        "Cmdline" | "Cmd line" => process.command_line = text(),
        "App ID" | "Application" | "Bundle Identifier" => process.name = text(),
        "App version" | "Version" => process.version = text(),
        "Model" | "Revision" | "Platform" | "Issue" | "Session" | "Tombstone maker"
        | "Crash type" | "Start time" | "Rooted" | "API level" | "OS version" | "ABI list"
        | "Manufacturer" | "Brand" | "Process uptime" | "java stacktrace" => {}
        _ => return false,
    }
    true
}

/// Reads the log that a report quotes from `start` on, and returns the index after it.
pub(super) fn read_quoted_log(lines: &[&str], start: usize, report: &mut Report) -> usize {
    let mut end = start;
    for line in lines.iter().skip(start) {
        match unwrap::quoted_log_line(line) {
            Some(entry) if entry.tag.as_deref() == Some("DEBUG") => {}
            Some(entry) => report.logs.push(entry),
            None if line.starts_with("---------") => {}
            None => break,
        }
        end += 1;
    }
    keep_latest_logs(report);
    end
}

/// Each log buffer is quoted in turn, and some twice.
pub(super) fn keep_latest_logs(report: &mut Report) {
    let logs = &mut report.logs;
    logs.sort_by(|a, b| a.time.cmp(&b.time));
    logs.dedup();
    logs.drain(..logs.len().saturating_sub(limits::LOG_LINES));
}

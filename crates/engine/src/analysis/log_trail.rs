//! With only system frames on the stack, the application's last log lines say what it was doing.

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Frame, LogLine, Observation};
use whodunit_reports::shortened;
use whodunit_source::{log_statements, syntax};

use super::Inquiry;
use crate::Result;

const LINES_READ: usize = 40;
const STATEMENTS_CITED: usize = 3;

/// Tags under which the system reports the crash itself, or its own housekeeping.
const SYSTEM_TAGS: &[&str] = &[
    "libc",
    "DEBUG",
    "AndroidRuntime",
    "ActivityThread",
    "ActivityManager",
    "OpenGLRenderer",
    "Choreographer",
    "Zygote",
    "chatty",
    "art",
    "crash_dump64",
    "crash_dump32",
    "tombstoned",
    "HWUI",
    "ViewRootImpl",
    "nativeloader",
    "GraphicsEnvironment",
    "kernel",
];

fn is_from_system(line: &LogLine) -> bool {
    // HiLog's domains start with `A` for applications and `C` for the system.
    let is_core_domain = |tag: &str| {
        tag.split_once('/').is_some_and(|(domain, _)| domain.len() == 6 && domain.starts_with('C'))
    };
    line.tag.as_deref().is_some_and(|tag| SYSTEM_TAGS.contains(&tag) || is_core_domain(tag))
}

fn evidence(line: &LogLine) -> Observation {
    let parts = [line.time.as_deref(), line.tag.as_deref(), Some(&line.text)];
    Observation::reported("log", shortened(&parts.into_iter().flatten().join(" "), 240))
}

pub(super) fn follow(inquiry: &mut Inquiry) -> Result<()> {
    let (report, knowledge) = (inquiry.report, inquiry.roles.knowledge());
    if inquiry.reading.frames.first_application.is_some()
        || inquiry.reading.stack.is_empty()
        || inquiry.diagnosis.cause() == Cause::Idle
    {
        return Ok(());
    }
    let latest =
        report.logs.iter().rev().filter(|line| !is_from_system(line) && !knowledge.is_noise(line));
    let lines = latest.unique_by(|line| &line.text).take(LINES_READ).collect_vec();
    let texts = lines.iter().map(|line| line.text.as_str()).collect_vec();
    let mut printed = Vec::new();
    for (index, snapshot) in
        inquiry.files.snapshots().iter().enumerate().filter(|_| !lines.is_empty())
    {
        let statements = log_statements(&inquiry.context.index().open(snapshot), &texts)?;
        printed.extend(
            statements
                .into_iter()
                .enumerate()
                .filter_map(|(age, statement)| Some((age, index, statement?))),
        );
    }
    printed.sort_by_key(|(age, _, statement)| (*age, std::cmp::Reverse(statement.matched)));
    printed.dedup_by_key(|(age, ..)| *age);
    // A complaint just before the crash says more than the routine lines after it.
    printed.truncate(2 * STATEMENTS_CITED);
    printed.sort_by_key(|(age, ..)| {
        !matches!(lines[*age].level.as_deref(), Some("E" | "F" | "W" | "error" | "warning"))
    });

    for (rank, (age, snapshot, statement)) in printed.iter().take(STATEMENTS_CITED).enumerate() {
        let Some(file) = inquiry.file_at(*snapshot, &statement.path) else { continue };
        let outline = inquiry.files.text(file).and_then(|text| syntax::outline(file.path, &text));
        let function = outline.and_then(|outline| {
            Some(
                outline
                    .functions()
                    .filter(|function| function.lines.contains(&statement.line))
                    .last()?
                    .qualified
                    .clone(),
            )
        });
        let frame = Frame {
            function,
            file: Some(statement.path.clone()),
            line: Some(statement.line),
            ..Frame::default()
        };
        if rank == 0 {
            let text = format!(
                "Only system frames are on the stack. The component at work was {}: {frame} logged \"{}\" before the crash.",
                statement.path,
                shortened(texts[*age], 120)
            );
            let code = inquiry.code_evidence(file, statement.line, &statement.code);
            inquiry.diagnosis.state(ClaimKind::Inference, text, [evidence(lines[*age]), code]);
        }
        inquiry.suspect(
            Some(file),
            &frame,
            format!("it logged \"{}\" before the crash", shortened(texts[*age], 120)),
        );
    }
    if printed.is_empty() {
        if let Some((line, tag)) = lines.iter().find_map(|line| Some((line, line.tag.as_ref()?))) {
            inquiry.diagnosis.state(
                ClaimKind::Inference,
                format!(
                    "Only system frames are on the stack. The last component to log was `{tag}`."
                ),
                [evidence(line)],
            );
        }
        let wanted = if lines.is_empty() {
            "The application's log from before the crash"
        } else {
            "The application's repository, as `--repo DIR`"
        };
        inquiry.diagnosis.needs.push(format!(
            "{wanted}: no frame is the application's, so only its log can show what it was doing."
        ));
    }
    Ok(())
}

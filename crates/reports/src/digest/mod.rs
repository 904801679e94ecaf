//! Turns the output of a build or a test run into an outcome, tests and failures.
//!
//! Every tool that announces itself in the log reads it. Compiler errors and other error lines are
//! then looked for in what no failure has claimed, so that an unknown tool's errors are kept too.

mod compilers;
mod cut;
mod detail;
mod findings;
mod log;
mod other_errors;
mod text;
mod tools;
mod types;

use self::findings::Findings;
use self::log::Log;
pub use self::types::{
    Counts, Digest, Ending, Failure, FailureKind, Location, Omitted, Outcome, Status, Test,
};

/// Digests a log. `reports` are JUnit XML files that the same run wrote.
pub fn digest(text: &str, ending: Ending, reports: &[&str]) -> Digest {
    let text = log::without_private_keys(text);
    let log = Log::new(&text);
    let mut findings = Findings::default();
    let mut read_tools = || tools::read(&log, &mut findings);
    let (mut tools, suspects) = match log.is_long() {
        true => rayon::join(read_tools, || log.suspects()),
        false => (read_tools(), log.suspects()),
    };
    tools.extend(compilers::read(&log, &suspects, &mut findings));
    let others = other_errors::read(&log, &suspects, &findings);
    if !reports.is_empty() {
        tools::junit::adopt_reports(reports, &mut findings);
    }

    let counts = findings.counts();
    let outcome = outcome(&findings, counts, &others, ending);
    let (tests, mut drafts) = findings.finish();
    if outcome != Outcome::Passed {
        drafts.extend(others.drafts);
    } else {
        drafts.clear();
    }
    let failures = detail::failures(&log, drafts);
    let omitted =
        Omitted { log_lines: log.len(), error_lines: others.left_out, ..Omitted::default() };
    let tools = tools.into_iter().map(str::to_owned).collect();
    let mut digest =
        Digest { outcome, tools, counts, tests, failures, omitted, text: String::new() };
    text::write(&mut digest, &log);
    digest
}

/// The lines `first..=last` of a log, counted from 1 as a digest counts them, without their wrapping.
pub fn lines(text: &str, first: usize, last: usize) -> String {
    let text = log::without_private_keys(text);
    let lines = log::split(&text).take(last).skip(first.saturating_sub(1));
    lines.map(|line| crate::unwrap::line(line) + "\n").collect()
}

fn outcome(
    findings: &Findings,
    counts: Counts,
    others: &other_errors::Others,
    ending: Ending,
) -> Outcome {
    if ending == Ending::TimedOut || (findings.timed_out && ending != Ending::Succeeded) {
        return Outcome::Timeout;
    }
    // A pipe into `tail` hides a failure from the exit status, so the text counts even then.
    let has_broken_build =
        findings.has(FailureKind::Build) && !(ending == Ending::Succeeded && counts.passed > 0);
    if findings.has(FailureKind::Test) {
        return Outcome::Failed;
    } else if has_broken_build {
        return Outcome::BuildError;
    } else if counts.failed > 0 || findings.says_failed {
        return Outcome::Failed;
    }
    let is_complete = findings.is_complete();
    let ran_nothing = is_complete
        && counts.passed == 0
        && (findings.says_empty || counts.skipped > 0 || findings.has_totals());
    match ending {
        _ if ran_nothing && !others.has_error => Outcome::NoTests,
        Ending::Failed | Ending::TimedOut => Outcome::Failed,
        Ending::Succeeded => Outcome::Passed,
        Ending::Unknown if others.has_verdict => Outcome::Failed,
        Ending::Unknown if is_complete && !ran_nothing => Outcome::Passed,
        Ending::Unknown if others.has_error => Outcome::Failed,
        Ending::Unknown => Outcome::Unknown,
    }
}

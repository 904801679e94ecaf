use std::fs;
use std::path::Path;

use whodunit_case::{Conclusion, Diagnosis, Report};
use whodunit_reports::{Found, Knowledge, Roles, diagnose};

pub(crate) fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name))
        .unwrap()
}

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Vec<Found> {
    whodunit_reports::read(bytes.as_ref(), &Knowledge::default()).unwrap()
}

pub(crate) fn only_report(bytes: impl AsRef<[u8]>) -> Report {
    let mut found = read(bytes);
    assert_eq!(found.len(), 1, "{found:#?}");
    found.remove(0).report
}

pub(crate) fn diagnosis(report: &Report, knowledge: &Knowledge) -> Diagnosis {
    diagnose(report, &Roles::new(report, knowledge), Diagnosis::default()).diagnosis
}

/// `format error frames: the first application frame => cause`, with `!` if it is confirmed.
pub(crate) fn digest(report: &Report) -> String {
    let knowledge = Knowledge::default();
    let reading = diagnose(report, &Roles::new(report, &knowledge), Diagnosis::default());
    let is_shown =
        reading.diagnosis.leading().is_some_and(|finding| finding.conclusion == Conclusion::Shown);
    format!(
        "{} {} {}: {} => {}{}",
        report.format,
        report.error.as_ref().map_or("-", |error| &error.kind),
        report.faulting_frames().len(),
        reading.frames.first_application.map_or("-".into(), |frame| frame.to_string()),
        reading.diagnosis.cause(),
        if is_shown { "!" } else { "" },
    )
}

//! The logs in `tests/logs` were written by the real tools, for small projects made for the purpose.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use whodunit_reports::digest::{self, Digest, Ending, Outcome, Status};

fn logs() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs");
    let read = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    let mut logs: Vec<_> = fs::read_dir(folder).unwrap().flatten().map(read).collect();
    logs.sort();
    logs
}

fn log(name: &str) -> String {
    logs().into_iter().find(|(found, _)| found == name).unwrap().1
}

fn read(text: &str) -> Digest {
    digest::digest(text, Ending::Unknown, &[])
}

#[test]
fn each_tool_gives_its_tests_and_failures() {
    let mut all = String::new();
    for (name, text) in logs() {
        let digest = read(&text);
        write!(all, "==== {name}\n{}", digest.text).unwrap();
        digest
            .tests
            .iter()
            .for_each(|test| writeln!(all, "  {:?}: {}", test.status, test.id).unwrap());
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_failure_has_its_exception_and_stack() {
    let cases = [
        ("pytest.log", "test_none", "TypeError", "shop.py"),
        ("unittest-verbose.log", "test_none", "TypeError", "shop.py"),
        ("maven.log", "takesNull", "java.lang.NullPointerException", "CartTest.java"),
        ("junit-surefire.log", "takesNull", "java.lang.NullPointerException", "CartTest.java"),
        ("mocha.log", "takes null", "TypeError", "cart.test.js"),
    ];
    for (name, test, kind, file) in cases {
        let failures = read(&log(name)).failures;
        let failure = failures
            .iter()
            .find(|failure| failure.test.as_ref().is_some_and(|id| id.ends_with(test)))
            .unwrap();
        assert_eq!(failure.error.as_ref().map(|error| &*error.kind), Some(kind), "{name}");
        assert_eq!(failure.stack[0].file_name(), Some(file), "{name}");
    }
}

#[test]
fn wrapping_changes_nothing() {
    let wrappers: [fn(&str) -> String; 5] = [
        |line| format!("{line}\r"),
        |line| format!("{line}\r\n"),
        |line| format!("build\tTest\t2026-02-16T11:04:51.0106124Z \x1b[31m{line}\x1b[0m\n"),
        |line| format!("#12 3.456 {line}\n"),
        |line| format!("@shop/web:test: {line}\n"),
    ];
    let facts = |digest: Digest| (digest.outcome, digest.tests, digest.failures);
    for (name, text) in logs().into_iter().filter(|(name, _)| !name.starts_with("junit")) {
        for wrap in wrappers {
            let wrapped: String = text.lines().map(wrap).collect();
            assert_eq!(facts(read(&wrapped)), facts(read(&text)), "{name} as {:?}", wrap(""));
        }
    }
}

#[test]
fn a_failed_run_that_is_cut_off_is_never_a_pass() {
    for (name, text) in logs()
        .into_iter()
        .filter(|(_, text)| !matches!(read(text).outcome, Outcome::Passed | Outcome::NoTests))
    {
        for (end, _) in text.match_indices('\n').step_by(3) {
            let outcome = read(&text[..end]).outcome;
            assert!(
                !matches!(outcome, Outcome::Passed | Outcome::NoTests),
                "{name} is {outcome} after:\n{}",
                &text[..end]
            );
        }
    }
}

#[test]
fn the_text_and_the_exit_status_both_count() {
    let (passed, failed) = (log("pytest-pass.log"), log("pytest.log"));
    let cases = [
        ("All 12 checks passed. SUCCESS\n", Ending::Unknown, Outcome::Unknown),
        ("All 12 checks passed. SUCCESS\n", Ending::Succeeded, Outcome::Passed),
        ("Failed: 0\nerrors.py copied\n", Ending::Unknown, Outcome::Unknown),
        ("ERROR: disk full\n", Ending::Unknown, Outcome::Failed),
        (&passed, Ending::Failed, Outcome::Failed),
        (&passed, Ending::TimedOut, Outcome::Timeout),
        (
            &format!("{passed}make: *** [Makefile:3: check] Error 2\n"),
            Ending::Unknown,
            Outcome::Failed,
        ),
        (&format!("ERROR: a line that a test logged\n{passed}"), Ending::Unknown, Outcome::Passed),
        (&failed, Ending::Succeeded, Outcome::Failed),
        (&log("pytest-none.log"), Ending::Failed, Outcome::NoTests),
        (&log("pytest-import.log"), Ending::Failed, Outcome::BuildError),
        ("?   \tshop\t[no test files]\n", Ending::Succeeded, Outcome::NoTests),
        (
            "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s\n",
            Ending::Succeeded,
            Outcome::Passed,
        ),
        (
            "[INFO] Scanning for projects...\n[INFO] BUILD SUCCESS\n",
            Ending::Unknown,
            Outcome::Passed,
        ),
    ];
    for (text, ending, expected) in cases {
        assert_eq!(digest::digest(text, ending, &[]).outcome, expected, "{ending:?} after {text}");
    }
}

#[test]
fn an_unknown_tool_keeps_its_errors_among_much_noise() {
    let noise = |count| (0..count).map(|step| format!("step {step} done\n")).collect::<String>();
    let digest = read(&format!(
        "{}FATAL: ledger is out of balance\n  by 3 cents\n{}",
        noise(5000),
        noise(5000)
    ));
    assert!(
        digest.text.contains("FATAL: ledger is out of balance [lines 5001-5002]\n    by 3 cents"),
        "{}",
        digest.text
    );
    assert!(digest.text.len() < 1500);
}

#[test]
fn every_one_of_many_failures_is_named() {
    let log: String = (0..700)
        .map(|case| {
            format!(
                "--- FAIL: TestCase{case} (0.00s)\n    a_test.go:9: {}{case}\n",
                "wrong ".repeat(60)
            )
        })
        .collect();
    let digest = read(&log);
    assert!((0..700).all(|case| digest.text.contains(&format!("TestCase{case} "))));
    assert!(digest.omitted.shortened_messages > 600 && digest.text.len() < log.len() / 4);
}

#[test]
fn each_of_very_many_tests_counts_once() {
    let run: String = (0..30_000).map(|case| format!("test case_{case} ... ok\n")).collect();
    let tests = read(&format!("running 30000 tests\n{run}{run}test case_29999 ... FAILED\n")).tests;
    let failed = tests.iter().filter(|test| test.status == Status::Failed).count();
    assert_eq!((tests.len(), failed), (30_000, 1));
}

#[test]
fn pasted_xml_gives_the_same_tests() {
    let xml = log("junit-surefire.log");
    for pasted in [xml.replace(' ', "\u{a0}"), xml.replace('\n', "\r")] {
        assert_eq!(read(&pasted).tests, read(&xml).tests);
    }
}

#[test]
fn report_files_name_the_tests_that_passed() {
    let digest = digest::digest(&log("maven.log"), Ending::Failed, &[&log("junit-surefire.log")]);
    let passed: Vec<_> = digest
        .tests
        .iter()
        .filter(|test| test.status == Status::Passed)
        .map(|test| &test.id)
        .collect();
    assert_eq!(passed, ["shop.CartTest.empty"]);
    assert_eq!((digest.counts.total(), digest.failures.len()), (4, 2));
}

#[test]
fn no_range_of_lines_shows_part_of_a_private_key() {
    let mark = |word| format!("-----{word} PRIVATE KEY-----");
    let log = format!("{}\nAAAA\nBBBB\n{}\nlast\n", mark("BEGIN"), mark("END"));
    assert_eq!([digest::lines(&log, 2, 3), digest::lines(&log, 5, 9)], ["\n\n", "last\n"]);
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_logs_are_read(from in 0.0..1.0, to in 0.0..1.0, noise in "[\n é●✕:()\\[\\]0-9<>]{0,3}") {
        for (_, text) in logs() {
            let at = |share: f64| text.floor_char_boundary((text.len() as f64 * share) as usize);
            for damaged in [[&text[..at(from)], &noise, &text[at(to)..]].concat(), text[at(from)..].to_owned(), text[..at(to)].to_owned()] {
                let digest = read(&damaged);
                prop_assert!(digest.text.starts_with(&digest.outcome.to_string()));
            }
        }
    }
}

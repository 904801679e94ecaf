//! No damage to a valid report makes reading, diagnosis or redaction panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use whodunit_reports::redact::Redactor;
use whodunit_reports::{Knowledge, ReadError};

use crate::formats::EXPECTED;
use crate::support::{diagnosis, fixture};

const PIECES: &[&str] = &[
    "\n",
    " ",
    "(",
    ")",
    ":",
    "\"",
    "'",
    "{",
    "}",
    "[",
    "]",
    "\\",
    "@",
    "#",
    "=",
    "é",
    "界",
    "\x1b[",
    "0x",
    "99999999999999999999",
    "ffffffffffffffff",
];

fn survives(bytes: &[u8]) {
    let knowledge = Knowledge::default();
    match whodunit_reports::read(bytes, &knowledge) {
        Ok(found) => {
            for found in found {
                assert!(found.report.threads.iter().filter(|thread| thread.faulting).count() <= 1);
                assert!(
                    diagnosis(&found.report, &knowledge)
                        .leading()
                        .is_none_or(|finding| !finding.evidence.is_empty())
                );
            }
        }
        Err(error) => assert!(matches!(error, ReadError::Empty | ReadError::Binary), "{error}"),
    }
    assert!(!Redactor::new([0; 32]).text(&String::from_utf8_lossy(bytes)).contains('\x1b'));
}

#[test]
fn a_report_may_end_or_start_at_any_byte() {
    for (name, _) in EXPECTED {
        let text = fixture(name).into_bytes();
        for cut in 0..text.len() {
            survives(&text[..cut]);
            survives(&text[cut..]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_report_may_be_mutated_and_spliced(first: Index, second: Index, edits in prop::collection::vec((any::<Index>(), 0..12usize, any::<Index>()), 1..10)) {
        let mut bytes = (fixture(first.get(EXPECTED).0) + &fixture(second.get(EXPECTED).0)).into_bytes();
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), piece.get(PIECES).bytes());
        }
        survives(&bytes);
    }
}

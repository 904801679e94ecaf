//! No dump or binary, however damaged, makes the reader panic or run on.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use whodunit_native::{Ending, Focus, Process, Question, Search, capture};

const SOURCE: &str = "#include <stdlib.h>
struct node { long key; struct node *next; } *head;
long second(struct node *node) { return node->next->key; }
int main(void) { head = malloc(sizeof *head); free(head); return second(head); }";

/// Overwrites words that hold something, since most of a core is zeros that nothing reads.
fn damaged(original: &[u8], edits: &[(Index, u64, u8)]) -> Vec<u8> {
    let used: Vec<_> =
        (0..original.len() - 8).step_by(8).filter(|at| original[*at..at + 8] != [0; 8]).collect();
    let mut bytes = original.to_vec();
    for (index, value, width) in edits {
        // Headers and notes are small, and every later read depends on them.
        let at = *index.get(if value % 8 == 1 { &used[..400] } else { &used });
        let width = usize::from(*width);
        bytes[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
    }
    bytes
}

#[test]
fn damaged_dumps_and_binaries_are_survived() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("program.c"), SOURCE).unwrap();
    let built =
        Command::new("cc").args(["-g", "program.c", "-o", "program"]).current_dir(&folder).status();
    assert!(built.unwrap().success());
    assert_eq!(
        capture(Command::new(path("program")), None, &path("core")).unwrap(),
        Ending::Crashed
    );
    let (core, program) = (fs::read(path("core")).unwrap(), fs::read(path("program")).unwrap());

    let value = prop_oneof![any::<u64>(), u64::MAX - 64..=u64::MAX, 0..300u64];
    let edits = |most| prop::collection::vec((any::<Index>(), value.clone(), 1..=8u8), 0..most);
    let cases = (edits(120), edits(12), prop::option::weighted(0.2, any::<Index>()));
    let config = Config {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let count = std::env::var("PROPTEST_CASES").map_or(48, |_| config.cases);
    let outcome = TestRunner::new(Config { cases: count, ..config }).run(
        &cases,
        |(in_core, in_program, cut)| {
            let core = damaged(&core, &in_core);
            fs::write(path("core"), &core[..cut.map_or(core.len(), |cut| cut.index(core.len()))])
                .unwrap();
            fs::write(path("program"), damaged(&program, &in_program)).unwrap();
            let Ok(process) = Process::open(&path("core"), &Search::default()) else {
                return Ok(());
            };
            prop_assert!(!process.analyse().0.threads.is_empty());
            let address = || "head".to_owned();
            for question in [
                Question::Frame,
                Question::Print { expression: "*head".into() },
                Question::Memory { address: address(), bytes: 64 },
                Question::Disassemble { address: None },
                Question::Heap { address: None },
                Question::Refs { address: address() },
            ] {
                prop_assert!(
                    process.answer(&question, Focus::default()).unwrap_or_default().len() <= 201
                );
            }
            Ok(())
        },
    );
    outcome.unwrap();
}

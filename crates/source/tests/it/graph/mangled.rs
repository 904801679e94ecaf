use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use whodunit_source::impact::{Change, Reach, impact};
use whodunit_source::nulls::{self, Crash, Position};
use whodunit_source::syntax::Language;

use super::with_graph;
use crate::fixture::Fixture;

const PIECES: &[&str] = &[
    "class A",
    "struct B",
    "def f(a, b=None)",
    "fn f(a: A)",
    "func f(a A)",
    "fun f(a: A?)",
    "function f(a)",
    "void f(A* a)",
    "- (void)f:(A)a",
    "import a",
    "use a::",
    "#if 0",
    "#else",
    "#endif",
    "<?php ",
    "return ",
    "if ",
    "new ",
    "a.f(",
    "a->b",
    "a?.b",
    "a::f",
    "$a",
    "@a",
    "self",
    "null",
    "nil",
    "None",
    "价格",
    "\"",
    "'",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    " = ",
    ":",
    ";",
    ",",
    "!",
    " ",
    "\n",
    "\n    ",
    "\\\n",
    "end",
    "\r\n",
];

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn broken_code_gives_answers_that_lie_within_it(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..120)) {
        let text = pieces.concat();
        let paths: Vec<_> = Language::all().map(|language| format!("a.{}", language.extensions[0])).collect();
        let files: Vec<_> = paths.iter().map(|path| (path.as_str(), text.as_str())).collect();
        let lines = 1..=text.matches('\n').count() as u32 + 1;
        with_graph(&Fixture::new(&files), |graph| {
            for name in ["f", "A", "a"] {
                let impact = impact(graph, &Change::of_symbols(graph.subjects(name)), Reach::default());
                assert!(impact.callers.iter().all(|caller| lines.contains(&caller.line)));
            }
            for (path, line) in paths.iter().flat_map(|path| lines.clone().map(move |line| (path, line))) {
                let frames = vec![Position { path: path.clone(), line, column: None }];
                let trace = nulls::trace(graph, &Crash { frames, ..Crash::default() });
                assert!(trace.iter().flat_map(|trace| trace.paths.concat()).all(|step| lines.contains(&step.line)));
            }
        });
    }
}

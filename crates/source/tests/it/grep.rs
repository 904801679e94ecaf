use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use whodunit_source::{Error, Grep, Indexed, Limits, Syntax, Wanted};

use crate::fixture::Fixture;

pub(crate) fn pattern(text: &str) -> Grep {
    Grep { patterns: vec![text.to_owned()], ..Grep::default() }
}

/// The complete answer, as `git grep -n` prints it.
pub(crate) fn lines(indexed: &Indexed, grep: &Grep) -> Vec<String> {
    let matches = indexed.grep(grep, Limits::default()).unwrap();
    assert_eq!(matches.partial, [""; 0]);
    let lines = matches.files.iter().flat_map(|file| {
        file.lines.iter().map(|line| format!("{}:{}:{}", file.path, line.number, line.text))
    });
    lines.collect()
}

pub(crate) fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })
}

fn expressions() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        6 => "[abckKsé_ ]{1,4}",
        1 => prop::sample::select(vec![".", "[abc]", "[^a]", "[a-k]", r"\w", r"\b", "^", "$", "(?i:ks)", "É"])
            .prop_map(str::to_owned),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            1 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            1 => (inner, prop::sample::select(vec!["?", "*", "+", "{2}", "{0,2}"]))
                .prop_map(|(part, times)| format!("({part}){times}")),
        ]
    })
}

#[test]
fn indexed_search_equals_a_plain_scan() {
    use proptest::strategy::ValueTree;

    let texts = prop::collection::vec("([abcAkK\u{212a}sſéÉ_ ]{0,14}\r?\n){0,6}[abc]{0,4}", 150);
    let mut texts = texts.new_tree(&mut seeded(1)).unwrap().current();
    // Long enough for several chunks, of which each holds different words.
    texts[0] = texts.join(&format!("\n{}\n", "-".repeat(400)));
    let shop = Fixture::new(&[]);
    let index = shop.index();
    let mut snapshots = Vec::new();
    // A first view, a commit near it, one far from it, and uncommitted edits.
    for (round, range) in [0..100, 100..105, 105..145, 145..150].into_iter().enumerate() {
        for number in range {
            shop.write(format!("d{}/f{}", number % 110 % 3, number % 110), &texts[number]);
        }
        std::fs::remove_file(shop.path().join(format!("d2/f{}", 50 + 3 * round))).unwrap();
        let commit = (round < 3).then(|| shop.commit("Edit", &[]));
        let snapshot = shop.snapshot(commit.as_deref());
        let read = |file: &whodunit_source::File| {
            (file.path.clone(), snapshot.read_text(&file.path).unwrap())
        };
        let files: Vec<_> = snapshot.files().unwrap().iter().map(read).collect();
        snapshots.push((index.open(&snapshot), files));
    }

    let cases = (expressions(), any::<bool>(), 0..snapshots.len());
    let outcome = seeded(300).run(&cases, |(expression, ignore_case, snapshot)| {
        let (indexed, files) = &snapshots[snapshot];
        let plain =
            regex::RegexBuilder::new(&expression).case_insensitive(ignore_case).build().unwrap();

        let mut expected = Vec::new();
        for (path, text) in files {
            let matching = text.lines().zip(1..).filter(|(line, _)| plain.is_match(line));
            expected.extend(matching.map(|(line, number)| format!("{path}:{number}:{line}")));
        }
        prop_assert_eq!(lines(indexed, &Grep { ignore_case, ..pattern(&expression) }), expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn options_mean_what_they_mean_to_git() {
    let shop = Fixture::new(&[
        ("a.c", "total(a+b);\nsubtotal\n\nTOTAL * 2\nx[1]\\\n"),
        ("a/b.h", "int total;\nend"),
        ("docs/c.md", "total|sum\n"),
    ]);
    let indexed = shop.index().open(&shop.snapshot(Some("HEAD")));
    let basic = |text| Grep { syntax: Syntax::Basic, ..pattern(text) };
    let under = |specs: &[&str]| Grep {
        paths: specs.iter().map(|&spec| spec.to_owned()).collect(),
        ..pattern("total")
    };
    let cases: &[(&[&str], Grep)] = &[
        (&["-F", "(a+b)"], Grep::literal("(a+b)")),
        (&["-wi", "total"], Grep { whole_words: true, ignore_case: true, ..pattern("total") }),
        (&["-v", "total"], Grep { invert: true, ..pattern("total") }),
        (&["-m1", "total"], Grep { max_count: Some(1), ..pattern("total") }),
        (&["-oE", "t[a-z]"], Grep { wanted: Wanted::Parts, ..pattern("t[a-z]") }),
        (&["total(a+b)"], basic("total(a+b)")),
        (&[r"^\(sub\|int \)total"], basic(r"^\(sub\|int \)total")),
        (&[r"[]\][\]$"], basic(r"[]\][\]$")),
        (&[r"[[:upper:]]\{5\} \*"], basic(r"[[:upper:]]\{5\} \*")),
        (&["total", "--", "a"], under(&["a"])),
        (&["total", "--", "*.h", "./docs/"], under(&["*.h", "./docs/"])),
        (&["total", "--", ":!*.md"], under(&[":!*.md"])),
        (&["total", "--", ":(glob,icase)*.?"], under(&[":(glob,icase)*.?"])),
    ];
    for (arguments, grep) in cases {
        let expected = shop.git(&[&["grep", "-n"], *arguments].concat());
        assert_eq!(lines(&indexed, grep).join("\n"), expected, "{arguments:?}");
    }
}

#[test]
fn files_saved_on_windows_match_like_any_other() {
    let shop = Fixture::new(&[("bom", "\u{feff}total\r\n"), ("binary", "\0total\n")]);
    let utf16 = "\u{feff}total\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    shop.write("wide", utf16.collect::<Vec<_>>());
    let expected = ["bom:1:total", "wide:1:total"];
    assert_eq!(lines(&shop.index().open(&shop.snapshot(None)), &pattern("^total$")), expected);
    shop.commit("Add", &[]);
    let indexed = whodunit_source::Index::new(shop.beside("other"), u64::MAX)
        .open(&shop.snapshot(Some("HEAD")));
    assert_eq!(lines(&indexed, &pattern("^total$")), expected);
    assert_eq!(lines(&indexed, &Grep { binary: true, ..pattern("total") }).len(), 3);
}

#[test]
fn a_bad_pattern_is_explained() {
    let shop = Fixture::new(&[]);
    let indexed = shop.index().open(&shop.snapshot(None));
    let error = indexed.grep(&pattern("total("), Limits::default()).unwrap_err();
    assert_eq!(error.to_string(), "cannot search for `total(`: unclosed group");
    let huge = indexed.grep(&pattern("((a{999}){999}){999}"), Limits::default());
    assert!(matches!(huge, Err(Error::BadPattern { .. })));
}

#[test]
fn missing_blobs_and_limits_mark_the_answer_partial() {
    let shop = Fixture::new(&[("a.c", &"total\n".repeat(100))]);
    let partial = shop.index().open(&shop.partial_clone().snapshot(None).unwrap());
    let matches = partial.grep(&pattern("total"), Limits::default()).unwrap();
    assert!(matches.partial[0].starts_with("a.c was not searched: object "), "{matches:?}");

    let indexed = shop.index().open(&shop.snapshot(None));
    let cut = indexed.grep(&pattern("total"), Limits { bytes: 200, ..Limits::default() }).unwrap();
    assert_eq!(cut.partial, ["stopped at the limit of 200 bytes"]);
    assert!((1..10).contains(&cut.files[0].lines.len()));
    let late = Limits { time: std::time::Duration::ZERO, ..Limits::default() };
    assert_eq!(indexed.grep(&pattern("total"), late).unwrap().partial.len(), 1);
}

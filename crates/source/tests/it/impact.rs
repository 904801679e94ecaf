use whodunit_source::impact::{Change, DiffError, Impact, Level, Reach, impact};

use crate::fixture::Fixture;
use crate::graph::{Files, with_graph};

const MONEY: &str =
    "RATE = 2\n\ndef convert(x):\n    return x * RATE\n\ndef round_up(x):\n    return x\n";

const SHOP: Files = &[
    ("money.py", MONEY),
    (
        "cart.py",
        "from money import convert, round_up
class Cart:
    def total(self):
        self.cached = convert(self.prices)
        self.history.append(self.cached)
def label():
    return round_up(1), getattr(money, 'convert'), 'cannot convert that'
",
    ),
    ("tests/test_cart.py", "from cart import Cart\ndef helper():\n    Cart().total()\n"),
    ("tests/test_more.py", "from test_cart import helper\ndef test_total():\n    helper()\n"),
    ("tests/test_other.py", "def convert(): ...\ndef test_other():\n    convert()\n"),
    ("jobs.yaml", "nightly: money.convert\n"),
    ("README.md", "Call convert.\n"),
];

fn of_symbol(files: Files, query: &str) -> Impact {
    with_graph(&Fixture::new(files), |graph| {
        impact(graph, &Change::of_symbols(graph.subjects(query)), Reach::default())
    })
}

fn of_diff(fixture: &Fixture, diff: &str) -> Result<Impact, DiffError> {
    with_graph(fixture, |graph| Ok(impact(graph, &Change::of_diff(graph, diff)?, Reach::default())))
}

fn callers(impact: &Impact) -> Vec<(&str, u32)> {
    impact.callers.iter().map(|caller| (caller.name.as_str(), caller.depth)).collect()
}

#[test]
fn shows_callers_effects_tests_and_mentions() {
    let impact = of_symbol(SHOP, "money.convert");
    assert_eq!(callers(&impact), [("Cart.total", 1), ("helper", 2), ("test_total", 3)]);
    assert_eq!(impact.subjects[0].effects.reads, ["RATE"]);
    assert_eq!(impact.callers[0].effects.writes, ["self.cached", "self.history"]);
    assert_eq!(impact.callers[0].effects.reads, ["self.prices", "self.cached"]);
    assert_eq!(impact.tests, ["tests/test_cart.py", "tests/test_more.py"]);
    let mentions: Vec<_> = impact.mentions.iter().map(|it| (it.path.as_str(), it.line)).collect();
    assert_eq!(mentions, [("cart.py", 7), ("jobs.yaml", 1)]);
    assert_eq!((impact.level, impact.partial), (Level::Low, vec![]));
}

#[test]
fn each_risk_raises_the_level() {
    let chain =
        |depth| (1..=depth).map(|n| format!("def f{n}(): f{}()\n", n - 1)).collect::<String>();
    let level = |body: &str, depth, users: usize| {
        let mut files = vec![("lib.py".to_owned(), format!("def f0(): {body}\n{}", chain(depth)))];
        files.extend((0..users).map(|n| (format!("user{n}.py"), "import lib\nlib.f0()\n".into())));
        let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
        of_symbol(&files, "f0").level
    };
    assert_eq!(level("print('Update the set')", 3, 4), Level::Low);
    assert_eq!(level("pass", 4, 0), Level::Medium);
    assert_eq!(level("pass", 0, 6), Level::Medium);
    assert_eq!(level("cursor.execute('UPDATE orders SET paid = 1')", 0, 0), Level::Medium);
    assert_eq!(level("store()\ndef store(): db.session.commit()", 0, 0), Level::Medium);
    assert_eq!(level("Order.objects.create(id=1)", 4, 0), Level::High);
}

#[test]
fn a_diff_counts_the_same_before_and_after_it_is_applied() {
    let fixture = Fixture::new(SHOP);
    fixture.write("money.py", MONEY.replace("x * RATE", "x * RATE + 1"));
    let diffs = [fixture.git(&["diff"]), fixture.git(&["diff", "-U0", "--no-prefix"])];
    let shifted = format!("# one\n# two\n{MONEY}");
    for text in [MONEY.to_owned(), MONEY.replace("x * RATE", "x * RATE + 1"), shifted] {
        fixture.commit("Change", &[("money.py", &text)]);
        for diff in diffs
            .iter()
            .flat_map(|diff| ["\n", "\r\n", "\r"].map(|ending| diff.replace('\n', ending)))
        {
            let impact = of_diff(&fixture, &diff).unwrap();
            assert_eq!(callers(&impact), [("Cart.total", 1), ("helper", 2), ("test_total", 3)]);
        }
    }
}

#[test]
fn calls_of_a_removed_function_are_found() {
    let fixture = Fixture::new(SHOP);
    fixture.commit("Remove", &[("money.py", MONEY.split("\ndef round_up").next().unwrap())]);
    let impact = of_diff(&fixture, &fixture.git(&["show"])).unwrap();
    assert_eq!((callers(&impact), impact.level), (vec![("label", 1)], Level::Medium));
}

#[test]
fn a_move_is_never_low() {
    let fixture = Fixture::new(SHOP);
    fixture.git(&["mv", "money.py", "cash.py"]);
    let impact = of_diff(&fixture, &fixture.git(&["diff", "--cached"])).unwrap();
    assert_eq!(impact.level, Level::Medium);
}

#[test]
fn a_bad_diff_is_refused_or_flagged() {
    let fixture = Fixture::new(SHOP);
    let header = "--- a/money.py\n+++ b/money.py\n";
    assert!(matches!(of_diff(&fixture, " \n"), Err(DiffError::Empty)));
    assert!(matches!(of_diff(&fixture, "hello"), Err(DiffError::NotADiff)));
    assert!(matches!(of_diff(&fixture, &format!("{header}@@ x @@\n")), Err(DiffError::BadHunk(3))));
    assert!(matches!(
        of_diff(&fixture, &header.replace("money", "other")),
        Err(DiffError::Unrelated(_))
    ));
    let impact = of_diff(&fixture, &format!("{header}@@ -4 +4 @@\n-a\n+b\n")).unwrap();
    assert_eq!((&*impact.subjects[0].symbol.name, impact.level), ("convert", Level::Medium));
    assert!(impact.partial[0].contains("does not fit"));
}

use serde_json::json;

use crate::support::Scratch;

const MONEY: &str = "RATE = 2\n\ndef convert(x):\n    return x * RATE\n";

fn shop() -> Scratch {
    let scratch = Scratch::new();
    let cart = "from money import convert

class Cart:
    def total(self): self.cached = convert(self.prices)

    def checkout(self, db): db.execute('INSERT INTO orders VALUES (?)', self.total())

def show(cart): cart.total()
";
    let test = "from cart import Cart\ndef test_total(): Cart().total()\n";
    let files = [
        ("money.py", MONEY),
        ("cart.py", cart),
        ("tests/test_cart.py", test),
        ("jobs.yaml", "nightly: money.convert\n"),
    ];
    scratch.commit("shop", "Start", &files);
    scratch
}

fn source(scratch: &Scratch, args: &[&str]) -> String {
    scratch.text(&[&["source", "--repo", "shop"], args].concat())
}

#[test]
fn the_verbs_print_places() {
    let scratch = shop();
    assert_eq!(
        source(&scratch, &["def", "convert"]),
        "money.py:3: function convert  def convert(x):\n"
    );
    assert_eq!(
        source(&scratch, &["refs", "RATE"]),
        "variable RATE (money.py:1)\n  money.py:4: convert  return x * RATE\n"
    );
    assert!(
        source(&scratch, &["callees", "total"])
            .ends_with("money.py:3: convert  called on line 4\n")
    );
    let callers = source(&scratch, &["callers", "Cart.total"]);
    assert!(callers.ends_with(
        "cart.py:8: show  def show(cart): cart.total()  [possible: receiver of unknown type]\n"
    ));
    assert_eq!(source(&scratch, &["path", "checkout", "convert"]).lines().count(), 3);
}

#[test]
fn finding_nothing_is_said_and_is_a_no() {
    let scratch = shop();
    for (args, said) in [
        (&["def", "nothing"][..], "No definition"),
        (&["callers", "checkout"], "no callers"),
        (&["path", "convert", "checkout"], "No path"),
    ] {
        let output = scratch.run(&[&["source", "--repo", "shop"], args].concat());
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains(said));
    }
}

#[test]
fn answers_follow_the_revision_and_uncommitted_edits() {
    let scratch = shop();
    scratch.write("shop/money.py", format!("\n{MONEY}"));
    assert!(source(&scratch, &["def", "convert"]).starts_with("money.py:4:"));
    assert!(source(&scratch, &["def", "convert", "--rev", "HEAD"]).starts_with("money.py:3:"));
}

#[test]
fn impact_draws_the_tree() {
    let expected = "\
Impact in shop · medium · `Cart.checkout` writes to a database

  convert (money.py:3)
    reads RATE
  └─ Cart.total (cart.py:4)
       reads self.prices · writes self.cached
     ├─ Cart.checkout (cart.py:6)
     │    database: INSERT INTO orders
     └─ show (cart.py:8)  [possible: receiver of unknown type]

  Tests     tests/test_cart.py

  Mentions  jobs.yaml:1  nightly: money.convert
";
    assert_eq!(shop().text(&["impact", "convert", "--repo", "shop"]), expected);
}

#[test]
fn impact_of_a_diff_keeps_the_contract() {
    let scratch = shop();
    scratch.write("shop/money.py", MONEY.replace('*', "/"));
    scratch.write("change.diff", format!("\u{feff}{}", scratch.git("shop", &["diff"])));
    let impact = &scratch.json(&["impact", "--diff", "change.diff", "--repo", "shop"])[0];
    let first = &impact["callers"][0];
    assert_eq!(
        json!([first["path"], first["name"], first["depth"]]),
        json!(["cart.py", "Cart.total", 1])
    );
    assert_eq!(
        json!([impact["tests"], impact["level"]]),
        json!([["tests/test_cart.py"], "medium"])
    );
}

#[test]
fn other_repositories_are_searched_for_callers() {
    let scratch = shop();
    scratch.commit("till", "Start", &[("till.py", "import money\ndef pay(): money.convert(1)\n")]);
    let answers = scratch.json(&["impact", "convert", "--repo", "till", "--repo", "shop"]);
    assert_eq!(
        json!([answers[1]["repo"], answers[1]["callers"][0]["name"]]),
        json!(["till", "pay"])
    );
    let callers =
        scratch.text(&["source", "callers", "convert", "--repo", "shop", "--repo", "till"]);
    assert!(callers.contains("till:till.py:2: pay"));
}

#[test]
fn bad_input_names_its_cause() {
    let scratch = shop();
    scratch.write("notes.txt", "hello");
    for (args, cause) in [
        (&["impact", "nothing"][..], "nothing"),
        (&["impact", "--diff", "notes.txt"], "not a unified diff"),
        (&["impact", "--diff", "absent.diff"], "absent.diff"),
        (&["source", "scip", "notes.txt"], "not a SCIP index"),
        (&["source", "path", "convert", "nowhere"], "nowhere"),
    ] {
        assert!(scratch.error(&[args, &["--repo", "shop"]].concat()).contains(cause), "{args:?}");
    }
}

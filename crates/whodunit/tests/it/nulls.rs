use std::process::Command;

use serde_json::{Value, json};

use crate::support::Scratch;

const CATALOG: &str = "def lookup(name):\n    return {'pen': 2, 'ink': 5}[name]\n";
const RETIRING: &str =
    "def lookup(name):\n    if name == 'ink':\n        return None\n    return {'pen': 2}[name]\n";
const CART: &str = "from catalog import lookup

class Item:
    def __init__(self, name):
        self.price = lookup(name)

    def cents(self):
        return self.price.real * 100

Item('ink').cents()
";

/// A shop that has crashed into `crash.txt`, and the commit that is to blame.
fn crashed_shop() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.commit("shop", "Start", &[("catalog.py", CATALOG), ("cart.py", CART)]);
    let guilty = scratch.commit("shop", "Retire products", &[("catalog.py", RETIRING)]);
    let crash =
        Command::new("python3").arg("-B").arg(scratch.path("shop/cart.py")).output().unwrap();
    scratch.write("crash.txt", crash.stderr);
    (scratch, guilty)
}

fn verdict(scratch: &Scratch) -> Value {
    scratch.json(&["analyze", "crash.txt", "--repo", "shop"]).remove(0)["verdict"].take()
}

fn claim<'v>(verdict: &'v Value, words: &str) -> Option<&'v Value> {
    let mut claims = verdict["claims"].as_array().unwrap().iter();
    claims.find(|claim| claim["text"].as_str().unwrap().contains(words))
}

#[test]
fn a_null_is_followed_to_its_origin_and_its_commit() {
    let (scratch, guilty) = crashed_shop();
    let verdict = verdict(&scratch);
    let way = claim(&verdict, "`lookup` returns None when `name == 'ink'` (catalog.py:3)").unwrap();
    assert_eq!((&way["kind"], way["evidence"].as_array().unwrap().len()), (&json!("inference"), 2));
    assert!(claim(&verdict, "Retire products").is_some());
    let origin = &verdict["suspects"][1];
    assert_eq!(
        json!([origin["file"], origin["line"], origin["commit"]]),
        json!(["catalog.py", 3, guilty])
    );
    assert_eq!(verdict["excerpt"]["mark"], json!(["self.price", "null"]));
}

#[test]
fn code_that_did_not_run_is_not_followed() {
    let (scratch, _) = crashed_shop();
    scratch.write("shop/cart.py", CART.replace("* 100", "+ 100"));
    assert_eq!(claim(&verdict(&scratch), "`lookup`"), None);
}

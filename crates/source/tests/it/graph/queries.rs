use std::time::Duration;

use whodunit_source::graph::{Budget, Graph, Role};

use super::{Files, with_graph};
use crate::fixture::Fixture;

const SHOP: Files = &[
    (
        "shop/cart.py",
        "class Base:
    def clear(self): ...
class Cart(Base):
    def __init__(self):
        self.items = []
    def total(self):
        return len(self.items)
def total(): ...
",
    ),
    ("app.py", "from shop.cart import Cart\ncart = Cart()\ncart.items = None\n"),
];

#[test]
fn symbols_are_named_as_people_and_traces_name_them() {
    with_graph(&Fixture::new(SHOP), |graph| {
        for (query, lines) in [
            ("total", &[6, 8][..]),
            ("Cart.total", &[6]),
            ("shop.cart.Cart.total()", &[6]),
            ("Cart::total", &[6]),
            ("cart.total", &[8]),
            ("cart.py:7", &[6]),
            ("./shop/cart.py::Cart::total", &[6]),
            ("Cart.clear", &[2]),
            ("Basket.total", &[]),
            ("", &[]),
            ("(((", &[]),
            ("cart.py:4000000000", &[]),
        ] {
            let found: Vec<_> = graph.definitions(query).iter().map(|&it| graph[it].line).collect();
            assert_eq!(found, lines, "{query}");
        }
    });
}

#[test]
fn references_tell_reads_from_writes() {
    with_graph(&Fixture::new(SHOP), |graph| {
        let roles = |query| {
            let references = graph.references(graph.subjects(query)[0]).into_iter();
            references.map(|found| (found.line, found.role)).collect::<Vec<_>>()
        };
        assert_eq!(roles("Cart.items"), [(3, Role::Write), (5, Role::Write), (7, Role::Read)]);
        assert_eq!(roles("Cart"), [(1, Role::Import), (2, Role::Call)]);
    });
}

#[test]
fn circles_end() {
    let files = [
        (
            "a.py",
            "from b import f, B\nclass A(B): ...\nx = x.y\ndef g(): return g()\nA().run(); f(); g().run()\n",
        ),
        (
            "b.py",
            "from a import f, A\nfrom a import *\nclass B(A): ...\nclass C:\n    def run(self): ...\n",
        ),
    ];
    with_graph(&Fixture::new(&files), |graph| {
        let callers = graph.callers(graph.subjects("run")[0]);
        assert!(callers.iter().all(|edge| !edge.link.is_certain()));
    });
}

#[test]
fn what_the_budget_leaves_out_is_reported() {
    let fixture = Fixture::new(SHOP);
    let indexed = fixture.index().open(&fixture.snapshot(None));
    for budget in [
        Budget { bytes: 10, ..Budget::default() },
        Budget { time: Duration::ZERO, ..Budget::default() },
    ] {
        let graph = Graph::new(&indexed, budget).unwrap();
        assert_eq!(graph.definitions("total"), []);
        assert!(!graph.gaps().is_empty());
    }
}

#[test]
fn missing_blobs_are_reported() {
    let fixture = Fixture::new(SHOP);
    let indexed = fixture.index().open(&fixture.partial_clone().snapshot(None).unwrap());
    let graph = Graph::new(&indexed, Budget::default()).unwrap();
    assert_eq!(graph.definitions("total"), []);
    assert!(!graph.gaps().is_empty());
}

use prost::encoding::{bytes, int32, string};
use whodunit_source::graph::{Budget, Graph, Link, ScipError};

use super::{Files, with_graph};
use crate::fixture::Fixture;

const SHOP: Files = &[
    (
        "app/items.py",
        "class Book:\n    def price(self): ...\nclass Pen:\n    def price(self): ...\n",
    ),
    ("app/cart.py", "def total(a, b):\n    '价格'; a.price()\n    b.price()\n"),
];

/// A line, a column, a symbol and its roles.
type Occurrence = (i32, i32, &'static str, i32);

fn index(documents: &[(&str, &[Occurrence])]) -> Vec<u8> {
    let mut index = Vec::new();
    for (path, occurrences) in documents {
        let mut document = Vec::new();
        string::encode(1, &path.to_string(), &mut document);
        for &(line, column, symbol, roles) in *occurrences {
            let mut occurrence = Vec::new();
            int32::encode_packed(1, &[line, column, column + 5], &mut occurrence);
            string::encode(2, &format!("python pip shop 1 {symbol}"), &mut occurrence);
            int32::encode(3, &roles, &mut occurrence);
            bytes::encode(2, &occurrence, &mut document);
        }
        bytes::encode(2, &document, &mut index);
    }
    index
}

#[test]
fn an_index_settles_unknown_receivers_while_their_file_is_unchanged() {
    let fixture = Fixture::new(SHOP);
    let folder = fixture.beside("scip");
    let links = || {
        let indexed = fixture.index().open(&fixture.snapshot(None));
        let graph = Graph::new(&indexed, Budget::default()).unwrap().with_scip(folder.clone());
        let callers = graph.callers(graph.subjects("Book.price")[0]);
        callers.iter().map(|edge| edge.link).collect::<Vec<_>>()
    };
    assert_eq!(links(), [Link::Name, Link::Name]);

    let bytes = index(&[
        ("items.py", &[(1, 8, "Book#price().", 1), (3, 8, "Pen#price().", 1)]),
        ("cart.py", &[(1, 12, "Book#price().", 8), (2, 6, "Pen#price().", 8)]),
        ("gone.py", &[]),
    ]);
    let import = with_graph(&fixture, |graph| graph.import_scip(&bytes, &folder)).unwrap();
    assert_eq!((import.files, import.references, import.skipped), (2, 2, vec!["gone.py".into()]));
    assert_eq!(links(), [Link::Resolved]);

    fixture.write("app/items.py", format!("\n\n{}", SHOP[0].1));
    assert_eq!(links(), [Link::Resolved]);
    fixture.write("app/cart.py", format!("\n{}", SHOP[1].1));
    assert_eq!(links(), [Link::Name, Link::Name]);
}

#[test]
fn a_wrong_index_is_refused() {
    let fixture = Fixture::new(SHOP);
    let import = |bytes: &[u8]| {
        with_graph(&fixture, |graph| graph.import_scip(bytes, &fixture.beside("scip")))
    };
    let stale = index(&[("cart.py", &[(0, 0, "Book#price().", 8), (-9, i32::MAX - 5, "x.", 8)])]);
    assert!(matches!(import(b""), Err(ScipError::Empty)));
    assert!(matches!(import(b"{\"documents\": []}"), Err(ScipError::Malformed(_))));
    assert!(matches!(import(&stale), Err(ScipError::Unrelated(1))));
}

//! Each case is a small repository with look-alikes in it. The lines that must be found say
//! `CERTAIN` or `POSSIBLE` in a comment, and no other line may be.

mod bridges;
mod compiled;
mod dynamic;
mod mangled;
mod queries;
mod scip;

use whodunit_source::graph::{Budget, Edge, Graph};

use crate::fixture::Fixture;

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

pub(crate) fn with_graph<T>(fixture: &Fixture, ask: impl FnOnce(&Graph) -> T) -> T {
    let indexed = fixture.index().open(&fixture.snapshot(Some("HEAD")));
    ask(&Graph::new(&indexed, Budget::default()).unwrap())
}

fn marked(files: Files) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, text) in files {
        for (number, line) in (1..).zip(text.lines()) {
            let mark = ["CERTAIN", "POSSIBLE"].into_iter().find(|mark| line.contains(mark));
            lines.extend(mark.map(|mark| format!("{path}:{number} {mark}")));
        }
    }
    lines.sort();
    lines
}

fn place(graph: &Graph, edge: &Edge) -> String {
    let mark = if edge.link.is_certain() { "CERTAIN" } else { "POSSIBLE" };
    format!("{}:{} {mark}", graph.path(edge.file), edge.line)
}

/// Checks the callers, freshly parsed and from the cache, and that each sure one lists the callee.
#[track_caller]
fn check_callers(query: &str, files: Files) {
    let fixture = Fixture::new(files);
    for _ in 0..2 {
        let (found, one_way) = with_graph(&fixture, |graph| {
            let subjects = graph.subjects(query);
            let edges: Vec<_> = subjects.iter().flat_map(|&found| graph.callers(found)).collect();
            let is_mutual = |edge: &Edge| {
                edge.caller.is_none_or(|caller| {
                    graph.callees(caller).iter().any(|back| back.callee == edge.callee)
                })
            };
            let one_way = edges.iter().filter(|edge| edge.link.is_certain() && !is_mutual(edge));
            let one_way: Vec<_> = one_way.map(|edge| place(graph, edge)).collect();
            let mut found: Vec<_> = edges.iter().map(|edge| place(graph, edge)).collect();
            found.sort();
            (found, one_way)
        });
        assert_eq!(found, marked(files));
        assert_eq!(one_way, [""; 0]);
    }
}

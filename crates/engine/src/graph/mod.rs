//! Questions about symbols: where they are, who uses them, and what a change to them touches.

mod impact;
mod scip;
mod symbols;

use std::path::PathBuf;

use whodunit_source::graph::{Budget, Graph};
pub use whodunit_source::graph::{Described, Link, Role, ScipImport};
pub use whodunit_source::impact::{Caller, Effects, Impact, Level, Reach};
use whodunit_source::{Indexed, Repository};

pub use self::impact::{Changed, RepoImpact, impact};
pub use self::scip::{forget_scip, import_scip};
pub use self::symbols::{Chain, Question, Related, SymbolAnswer, Symbols, call_path, symbols};
use crate::source::Query;
use crate::{Context, Result};

impl Context {
    pub(crate) fn graph<'s>(&self, indexed: &'s Indexed, budget: Budget) -> Result<Graph<'s>> {
        Ok(Graph::new(indexed, budget)?
            .with_scip(self.scip_folder(indexed.snapshot().repository())))
    }

    /// Apart from the search index, whose files may be evicted: only the user can make this again.
    fn scip_folder(&self, repository: &Repository) -> PathBuf {
        self.home().join("scip").join(repository.key())
    }
}

/// A repository's name and its graph.
type Named<'s> = (String, Graph<'s>);

/// Asks something of every repository in a query's scope.
fn with_graphs<T>(
    context: &Context,
    query: &Query,
    ask: impl FnOnce(&[Named]) -> Result<T>,
) -> Result<T> {
    let snapshots = query.scope.snapshots(context)?;
    let indexed: Vec<_> = snapshots.iter().map(|snapshot| context.index().open(snapshot)).collect();
    let mut graphs = Vec::new();
    for indexed in &indexed {
        // The time limit is for the question, so whatever needs indexing is indexed first.
        indexed.prepare()?;
        let budget = Budget { time: query.limits.time, ..Budget::default() };
        graphs.push((
            indexed.snapshot().repository().name().to_owned(),
            context.graph(indexed, budget)?,
        ));
    }
    ask(&graphs)
}

fn no_such_symbol(graphs: &[Named], symbol: &str) -> crate::Error {
    let gaps = graphs.iter().flat_map(|(_, graph)| graph.gaps()).map(|gap| format!("; {gap}"));
    crate::Error::NoSuchSymbol { symbol: symbol.to_owned(), gaps: gaps.collect() }
}

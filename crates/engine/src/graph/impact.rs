use serde::{Deserialize, Serialize};
use whodunit_source::impact::{self, Change, DiffError, Impact, Reach};

use super::{no_such_symbol, with_graphs};
use crate::source::Query;
use crate::{Context, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changed {
    Symbol(String),
    /// The text of a unified diff.
    Diff(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RepoImpact {
    pub repo: String,
    #[serde(flatten)]
    pub impact: Impact,
}

/// An answer for each repository that the change is in, then for each other that may call it.
pub fn impact(
    context: &Context,
    query: &Query,
    changed: &Changed,
    reach: Reach,
) -> Result<Vec<RepoImpact>> {
    let answers = with_graphs(context, query, |graphs| {
        let (mut changes, mut others, mut unrelated) = (Vec::new(), Vec::new(), None);
        for named @ (_, graph) in graphs {
            let change = match changed {
                Changed::Symbol(symbol) => Some(graph.subjects(symbol))
                    .filter(|found| !found.is_empty())
                    .map(Change::of_symbols),
                Changed::Diff(text) => match Change::of_diff(graph, text) {
                    Err(error @ DiffError::Unrelated(_)) => {
                        unrelated = Some(error);
                        None
                    }
                    change => Some(change?),
                },
            };
            match change {
                Some(change) => changes.push((named, change)),
                None => others.push(named),
            }
        }
        match (changed, unrelated) {
            _ if !changes.is_empty() => {}
            (Changed::Symbol(symbol), _) => return Err(no_such_symbol(graphs, symbol)),
            (_, error) => return Err(error.unwrap_or(DiffError::Empty).into()),
        }
        let exports: Vec<_> =
            changes.iter().flat_map(|((_, graph), change)| change.exports(graph)).collect();
        changes.extend(
            others
                .into_iter()
                .filter_map(|named| Some((named, Change::elsewhere(&named.1, &exports)?))),
        );
        let answers = changes.iter().map(|((repo, graph), change)| RepoImpact {
            repo: repo.clone(),
            impact: impact::impact(graph, change, reach),
        });
        Ok(answers.collect::<Vec<_>>())
    })?;
    context.redacted(&answers)
}

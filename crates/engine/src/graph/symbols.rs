use serde::{Deserialize, Serialize};
use whodunit_source::graph::{Absent, Described, Edge, FileId, Graph, Link, Role, Site, Symbol};
use whodunit_source::impact::TOP_LEVEL;

use super::with_graphs;
use crate::source::Query;
use crate::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    Definitions,
    References,
    Callers,
    Callees,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Symbols {
    pub repo: String,
    pub symbols: Vec<SymbolAnswer>,
    /// Calls here that may be of a symbol in one of the other repositories.
    pub external: Vec<Related>,
    /// Why there may be more.
    pub partial: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SymbolAnswer {
    #[serde(flatten)]
    pub symbol: Described,
    /// Its references, callers or callees.
    pub related: Vec<Related>,
}

/// A use of a symbol, or the definition of something that it calls.
#[derive(Debug, Serialize, Deserialize)]
pub struct Related {
    pub path: String,
    pub line: u32,
    /// The definition that holds that line.
    pub name: String,
    pub text: String,
    pub role: Role,
    pub certain: bool,
    pub link: Link,
    /// For a callee, the line of the caller that calls it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub called_on: Option<u32>,
}

/// A way from one symbol to another.
#[derive(Debug, Serialize, Deserialize)]
pub struct Chain {
    pub repo: String,
    /// Each call, then the definition reached. Empty where no path was found.
    pub steps: Vec<Related>,
    pub partial: Vec<String>,
}

impl Related {
    fn new(graph: &Graph, file: FileId, line: u32, scope: Option<Symbol>, link: Link) -> Self {
        Self {
            path: graph.path(file).to_owned(),
            line,
            name: scope.map_or(TOP_LEVEL, |scope| &graph[scope].qualified).to_owned(),
            text: graph.line(file, line),
            role: Role::Call,
            certain: link.is_certain(),
            link,
            called_on: None,
        }
    }

    fn caller(graph: &Graph, edge: &Edge) -> Self {
        Self::new(graph, edge.file, edge.line, edge.caller, edge.link)
    }

    fn callee(graph: &Graph, edge: &Edge) -> Self {
        let Edge { callee, line, link, .. } = *edge;
        Self {
            called_on: Some(line),
            ..Self::new(graph, callee.file, graph[callee].line, Some(callee), link)
        }
    }
}

/// An answer for each repository.
pub fn symbols(
    context: &Context,
    query: &Query,
    question: Question,
    symbol: &str,
) -> Result<Vec<Symbols>> {
    let answers = with_graphs(context, query, |graphs| {
        let find = |graph: &Graph| match question {
            Question::Definitions => graph.definitions(symbol),
            _ => graph.subjects(symbol),
        };
        let found: Vec<_> = graphs.iter().map(|(_, graph)| find(graph)).collect();
        let exported = graphs.iter().zip(&found).flat_map(|((_, graph), symbols)| {
            symbols.iter().filter_map(|&symbol| graph.export(symbol))
        });
        let exports: Vec<_> = exported
            .filter(|_| matches!(question, Question::References | Question::Callers))
            .collect();
        let answers = graphs.iter().zip(found).map(|((repo, graph), symbols)| {
            let external = if symbols.is_empty() { external(graph, &exports) } else { Vec::new() };
            let answer = |symbol| SymbolAnswer {
                symbol: graph.describe(symbol),
                related: related(graph, question, symbol),
            };
            let symbols = symbols.into_iter().map(answer).collect();
            Symbols { repo: repo.clone(), symbols, external, partial: graph.gaps() }.within(query)
        });
        Ok(answers.collect::<Vec<_>>())
    })?;
    context.redacted(&answers)
}

fn related(graph: &Graph, question: Question, symbol: Symbol) -> Vec<Related> {
    match question {
        Question::Definitions => Vec::new(),
        Question::Callers => {
            graph.callers(symbol).iter().map(|edge| Related::caller(graph, edge)).collect()
        }
        Question::Callees => {
            graph.callees(symbol).iter().map(|edge| Related::callee(graph, edge)).collect()
        }
        Question::References => {
            let mut references = graph.references(symbol);
            references.dedup_by_key(|found| (found.file, found.line, found.role));
            references.sort_by_key(|found| !found.link.is_certain());
            let related = references.into_iter().map(|found| {
                let scope = found.site.and_then(|site| graph.scope_of(site));
                Related {
                    role: found.role,
                    ..Related::new(graph, found.file, found.line, scope, found.link)
                }
            });
            related.collect()
        }
    }
}

fn external(graph: &Graph, exports: &[Absent]) -> Vec<Related> {
    let mut sites: Vec<_> =
        exports.iter().flat_map(|absent| graph.calls_of_absent(absent)).collect();
    sites.sort();
    sites.dedup();
    let line = |site: Site| graph.outline(site.file).line_of(site.id);
    sites
        .into_iter()
        .map(|site| Related::new(graph, site.file, line(site), graph.scope_of(site), Link::Name))
        .collect()
}

impl Symbols {
    fn within(mut self, query: &Query) -> Self {
        let mut bytes = 0;
        for list in
            self.symbols.iter_mut().map(|symbol| &mut symbol.related).chain([&mut self.external])
        {
            list.retain(|related| {
                bytes += related.path.len() + related.name.len() + related.text.len();
                bytes <= query.limits.bytes
            });
        }
        self.partial.extend(query.limit_note(bytes > query.limits.bytes));
        self
    }
}

/// An answer for each repository that defines both symbols.
pub fn call_path(
    context: &Context,
    query: &Query,
    from: &str,
    to: &str,
    most_steps: usize,
) -> Result<Vec<Chain>> {
    let chains = with_graphs(context, query, |graphs| {
        let (mut chains, mut missing) = (Vec::new(), from);
        for (repo, graph) in graphs {
            let (starts, ends) = (graph.subjects(from), graph.subjects(to));
            if starts.is_empty() || ends.is_empty() {
                missing = if starts.is_empty() { missing } else { to };
                continue;
            }
            let path = graph.call_path(&starts, &ends, most_steps).unwrap_or_default();
            let steps = path
                .iter()
                .map(|edge| Related::caller(graph, edge))
                .chain(path.last().map(|edge| Related::callee(graph, edge)));
            chains.push(Chain {
                repo: repo.clone(),
                steps: steps.collect(),
                partial: graph.gaps(),
            });
        }
        if chains.is_empty() { Err(super::no_such_symbol(graphs, missing)) } else { Ok(chains) }
    })?;
    context.redacted(&chains)
}

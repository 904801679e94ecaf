//! Recognises writes to a database: SQL in strings, and the calls of the common libraries.

use rustc_hash::FxHashSet;

use crate::graph::{Graph, Site, Symbol};
use crate::syntax::{Call, Outline, Shape};

/// The most functions that are read for one answer.
const MAX_FUNCTIONS: usize = 60;

/// Lower case, with no underscores.
const WRITING_CALLS: &str = "bulkcreate bulkupdate updateorcreate executeupdate \
    executebatch batchupdate batchinsert savechanges savechangesasync saveandflush saveall \
    executenonquery insertone insertmany updateone updatemany deleteone deletemany replaceone \
    createmany findoneandupdate findbyidandupdate findbyidanddelete updateall destroyall \
    updatecolumn updatecolumns updateattribute upsert save! create! update! destroy! executemany";

/// These write when they are called on something that looks like a database.
const WRITING_VERBS: &str =
    "save create insert update delete remove destroy persist merge commit flush add put";
const STORES: &str = "db database session repo repository dao mapper objects em entitymanager \
    tx transaction prisma knex orm rdbstore dbcontext";
const MODELS: &[&str] = &["Model", "ApplicationRecord", "ActiveRecord", "Repository", "BaseMapper"];

pub(super) fn writes(graph: &Graph, function: Symbol, depth: u32) -> Vec<String> {
    let mut found = own(graph, function);
    let (mut seen, mut callers) = (FxHashSet::from_iter([function]), vec![function]);
    for _ in 0..depth {
        if !found.is_empty() {
            break;
        }
        let calls = callers
            .iter()
            .flat_map(|&caller| graph.sites_in(caller))
            .filter(|&site| graph.calling(site).is_some());
        let callees = calls
            .flat_map(|site| graph.called(site))
            .filter(|&callee| graph[callee].kind.is_callable());
        let room = MAX_FUNCTIONS.saturating_sub(seen.len());
        callers = callees.filter(|&callee| seen.insert(callee)).take(room).collect();
        for &callee in &callers {
            found.extend(
                own(graph, callee)
                    .into_iter()
                    .map(|write| format!("{write} in {}", graph[callee].qualified)),
            );
        }
    }
    found
}

fn own(graph: &Graph, function: Symbol) -> Vec<String> {
    let outline = graph.outline(function.file);
    let annotations =
        ["Insert", "Update", "Delete", "Upsert", "Modifying"].map(|word| format!("@{word}"));
    let mut found: Vec<_> = annotations
        .into_iter()
        .filter(|mark| outline.text(graph[function].head).contains(mark))
        .collect();
    for site in graph.sites_in(function) {
        let write = match (graph.calling(site), &graph[site].shape) {
            (Some(call), _) => is_writing(graph, site, call)
                .then(|| outline.code(site.id).split_whitespace().collect()),
            (None, Shape::Text) => outline.string(site.id).and_then(statement),
            (None, _) => outline
                .name_of(site.id)
                .and_then(|name| constant(graph, site, name))
                .and_then(statement),
        };
        found.extend(write.filter(|write| !found.contains(write)));
    }
    found
}

/// The string that a constant of the same file holds.
fn constant<'g>(graph: &'g Graph, site: Site, name: &str) -> Option<&'g str> {
    let outline: &Outline = graph.outline(site.file);
    let is_constant = |target| {
        graph.scope_of(site.with(target)).is_none_or(|scope| !graph[scope].kind.is_callable())
    };
    let mut value = graph
        .assigning(site.file, name)
        .find(|found| found.declares && is_constant(found.target))?
        .value?;
    while let Shape::Binary(_, first, _) = outline[value].shape {
        value = first;
    }
    outline.string(value)
}

/// The first words of an SQL statement that writes.
fn statement(text: &str) -> Option<String> {
    let words: Vec<_> = text.split_whitespace().take(3).collect();
    let upper: Vec<_> = words.iter().map(|word| word.to_uppercase()).collect();
    // Prose starts with a capital and goes on in lower case; SQL keeps to one case.
    let is_prose =
        words.first().is_some_and(|first| *first != upper[0] && *first != first.to_lowercase());
    let length = match upper.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["INSERT" | "REPLACE" | "MERGE" | "UPSERT", "INTO" | "OR" | "IGNORE", ..]
        | ["DELETE", "FROM", ..] => 3,
        ["CREATE" | "ALTER" | "DROP" | "TRUNCATE", "TABLE", ..] => 3,
        ["UPDATE", _, "SET"] => 2,
        _ => return None,
    };
    let start = words[..length.min(words.len())].join(" ");
    (!is_prose).then(|| start.split('(').next().unwrap_or_default().to_owned())
}

fn is_writing(graph: &Graph, callee: Site, call: &Call) -> bool {
    let outline = graph.outline(callee.file);
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let name = call.name.to_lowercase().replace('_', "");
    let Some(receiver) = outline.receiver(call) else { return false };
    // Caches have a `getOrCreate` too, and networks have connections.
    let is_commit = name == "commit" && outline.code(receiver).to_lowercase().contains("conn");
    if is_in(WRITING_CALLS, &name) || call.name == "get_or_create" || is_commit {
        return true;
    }
    // `saveOrder` and `delete_by_id` start with their verb.
    let rest = call.name.char_indices().skip(1).find(|&(_, c)| c.is_uppercase() || c == '_');
    let verb = call.name[..rest.map_or(call.name.len(), |(at, _)| at)].to_lowercase();
    if !is_in(WRITING_VERBS, &verb) {
        return false;
    }
    let code = outline.code(receiver).split('(').next().unwrap_or_default().to_lowercase();
    let is_store = code.split(['.', '>', '-', '$', ':', '@']).any(|name| {
        let word = name.trim_end_matches('_').rsplit('_').next().unwrap_or(name);
        is_in(STORES, word)
            || ["repository", "repo", "dao", "mapper"]
                .iter()
                .any(|ending| word.ends_with(ending) && word != "objectmapper")
    });
    let is_model = || {
        graph
            .base_names(callee.with(receiver))
            .iter()
            .any(|base| MODELS.iter().any(|model| base.contains(model)))
    };
    let is_active_record = name == "save"
        && outline.language.dynamic
        && call.arguments.iter().all(|found| found.label.is_some())
        && graph.called(callee).is_empty();
    is_store || is_active_record || !matches!(verb.as_str(), "add" | "put") && is_model()
}

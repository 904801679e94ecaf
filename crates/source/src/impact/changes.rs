//! What is being changed: some symbols, or the definitions that a diff touches.

use super::diff::{self, AFTER, BEFORE, DiffError, FileDiff};
use super::tree::Use;
use crate::graph::{Absent, FileId, Graph, Link, Symbol};
use crate::syntax::{self, Definition, Kind, Language, Outline};

#[derive(Debug, Default)]
pub struct Change {
    pub(super) symbols: Vec<Symbol>,
    /// The files that a diff touches.
    pub(super) files: Vec<String>,
    /// The names of removed definitions, and of changed files that are not code.
    pub(super) other_names: Vec<String>,
    /// Calls of what an applied diff has removed, or of what another repository defines.
    pub(super) dangling: Vec<Use>,
    pub(super) breaks_callers: bool,
    pub(super) notes: Vec<String>,
    pub(super) is_incomplete: bool,
}

impl Change {
    pub fn of_symbols(symbols: Vec<Symbol>) -> Self {
        Self { symbols, ..Self::default() }
    }

    /// What is changed here, to look for in other repositories.
    pub fn exports(&self, graph: &Graph) -> Vec<Absent> {
        self.symbols.iter().filter_map(|&symbol| graph.export(symbol)).collect()
    }

    /// A change made in another repository. Gives `None` if nothing here may call it.
    pub fn elsewhere(graph: &Graph, exports: &[Absent]) -> Option<Self> {
        let mut change = Self::default();
        exports.iter().for_each(|absent| change.add_uses(graph, absent));
        (!change.dangling.is_empty()).then_some(change)
    }

    /// The snapshot may be from before the diff or after it.
    pub fn of_diff(graph: &Graph, text: &str) -> Result<Self, DiffError> {
        // A diff may hold a lone CR, but one that has no LF at all ends its lines so.
        let text = if text.contains('\n') { text } else { &text.replace('\r', "\n") };
        let files = diff::parse(text)?;
        let mut change = Self::default();
        let mut is_related = false;
        for file in &files {
            let spellings = file.paths.iter().flatten().flat_map(|path| spellings(path));
            let found = spellings.clone().find_map(|path| graph.file(path));
            let path = found.map_or(spellings.into_iter().next().unwrap_or_default(), |found| {
                graph.path(found)
            });
            is_related |= found.is_some() || file.paths.contains(&None);
            change.files.push(path.to_owned());
            change.add(graph, file, path, found);
        }
        change.symbols.sort();
        change.symbols.dedup();
        if is_related { Ok(change) } else { Err(DiffError::Unrelated(change.files.swap_remove(0))) }
    }

    fn add(&mut self, graph: &Graph, diff: &FileDiff, path: &str, file: Option<FileId>) {
        if Language::of_path(path).is_none() {
            return self.other_names.extend(path.rsplit('/').next().map(str::to_owned));
        }
        if diff.is_rename {
            self.notes.push(format!("{path} is moved; its importers were not looked for"));
            self.is_incomplete = true;
        }
        let Some(sides) = diff.sides(file.map_or("", |file| graph.text(file))) else {
            self.notes.push(format!("the diff does not fit {path} at this revision, so its line numbers were taken as they are"));
            self.is_incomplete = true;
            let lines = diff.hunks.iter().flat_map(|hunk| hunk.stated_lines());
            return self.symbols.extend(lines.filter_map(|line| graph.definition_at(file?, line)));
        };
        let mut is_top_level = false;
        for side in [BEFORE, AFTER] {
            let Some(outline) = syntax::outline(path, &sides.texts[side]) else { continue };
            let lines = sides.changed[side].iter().copied().filter(|&line| is_code(&outline, line));
            let mut touched: Vec<_> = lines.map(|line| outline.definition_at(line)).collect();
            touched.dedup();
            is_top_level |= touched.contains(&None);
            for definition in touched.into_iter().flatten().map(|id| &outline[id]) {
                match file.and_then(|file| counterpart(graph, file, definition)) {
                    Some(symbol) => self.symbols.push(symbol),
                    None if sides.present == AFTER => self.add_removed(graph, &outline, definition),
                    None => {}
                }
            }
        }
        if is_top_level {
            self.notes.push(format!(
                "{path} also changes outside any definition; its importers were not looked for"
            ));
        }
    }

    fn add_removed(&mut self, graph: &Graph, outline: &Outline, removed: &Definition) {
        let name = &removed.name;
        if self.other_names.contains(name)
            || !removed.kind.is_callable() && removed.kind != Kind::Class
        {
            return;
        }
        self.other_names.push(name.clone());
        self.add_uses(graph, &Absent::new(outline, removed));
        self.breaks_callers = !self.dangling.is_empty();
    }

    fn add_uses(&mut self, graph: &Graph, absent: &Absent) {
        self.dangling.extend(graph.calls_of_absent(absent).into_iter().map(|site| {
            let line = graph.outline(site.file).line_of(site.id);
            Use { caller: graph.scope_of(site), file: site.file, line, link: Link::Name }
        }));
    }
}

/// A diff's path without its first folder, which is usually `a` or `b`, and then with it.
fn spellings(path: &str) -> impl Iterator<Item = &str> + Clone {
    let stripped = path.split_once('/').map(|(_, rest)| rest);
    let is_prefixed = path.as_bytes().get(1) == Some(&b'/');
    let order = if is_prefixed { [stripped, Some(path)] } else { [Some(path), stripped] };
    order.into_iter().flatten()
}

/// Blank lines, comments and imports change no behaviour on their own.
fn is_code(outline: &Outline, line: u32) -> bool {
    let text = outline.line(line).trim();
    let is_comment =
        ["//", "/*", "* ", "*/", "# "].iter().any(|start| text.starts_with(start)) || text == "*";
    !text.is_empty()
        && !is_comment
        && !outline.imports.iter().any(|import| import.line == line && import.scope.is_none())
}

/// The same definition in the snapshot. Of overloads it is the likest, then the nearest.
fn counterpart(graph: &Graph, file: FileId, wanted: &Definition) -> Option<Symbol> {
    let outline = graph.outline(file);
    let namesakes = outline
        .definition_ids()
        .filter(|&id| outline[id].qualified == wanted.qualified && outline[id].kind == wanted.kind);
    let types = |definition: &Definition| {
        definition.parameters.iter().map(|found| found.type_name.clone()).collect::<Vec<_>>()
    };
    let id = namesakes.min_by_key(|&id| {
        (
            !outline[id].has_body,
            types(&outline[id]) != types(wanted),
            outline[id].line.abs_diff(wanted.line),
        )
    })?;
    Some(Symbol { file, id }).filter(|_| wanted.kind != Kind::Namespace)
}

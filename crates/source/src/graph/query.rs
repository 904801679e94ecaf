//! From what a person types to the definitions meant.

use super::names::prefer;
use super::search::Wanted;
use super::{FileId, Graph, Symbol, paths};
use crate::syntax::{Kind, Language};

impl Graph<'_> {
    /// The definitions that match `name`, `Class.method`, `pkg.mod::name`, `path:name` or
    /// `path:line`, those with a body first. A name is also taken as a stack trace prints it.
    pub fn definitions(&self, query: &str) -> Vec<Symbol> {
        let in_file = query.split_once(':').filter(|(path, _)| Language::of_path(path).is_some());
        let files =
            in_file.map(|(path, _)| self.files_ending(path)).filter(|files| !files.is_empty());
        let name = in_file
            .filter(|_| files.is_some())
            .map_or(query, |(_, name)| name.trim_start_matches(':'));
        if let (Some(files), Ok(line)) = (&files, name.parse()) {
            return files.iter().filter_map(|&file| self.definition_at(file, line)).collect();
        }
        let parts = parts(name);
        let Some((&name, qualifiers)) = parts.split_last() else { return Vec::new() };
        let files = files.unwrap_or_else(|| self.code_holding(name, qualifiers));
        // Most files that hold a name only use it, so those that look like defining it go first.
        let mut likely = self.definers(name, None, Wanted::Anything);
        likely.retain(|file| files.binary_search(file).is_ok());
        let mut found = self.all_named(&likely, name);
        found.retain(|&symbol| self.is_qualified_by(symbol, qualifiers));
        if found.is_empty() {
            self.files.parse_all(&files);
            let all = files.iter().flat_map(|&file| {
                self.outline(file).definition_ids().map(move |id| Symbol { file, id })
            });
            let is_named = |symbol: Symbol| {
                self[symbol].name == name || self[symbol].name.split(':').next() == Some(name)
            };
            found = all
                .filter(|&symbol| is_named(symbol) && self.is_qualified_by(symbol, qualifiers))
                .collect();
        }
        if found.is_empty() {
            found = self.inherited_by(qualifiers, name);
        }
        prefer(&mut found, |symbol| self[symbol].kind != Kind::Extension);
        found.sort_by_key(|&symbol| (!self[symbol].has_body, symbol));
        found
    }

    /// As [`Self::definitions`], without the prototypes of what is defined.
    pub fn subjects(&self, query: &str) -> Vec<Symbol> {
        let all = self.definitions(query);
        let is_redundant = |symbol: Symbol| {
            let is_same = |other: Symbol| {
                self[other].has_body && self[other].qualified == self[symbol].qualified
            };
            let is_prototype = !self[symbol].has_body
                && !self.outline(symbol.file).language.name.eq("Java")
                && all.iter().any(|&other| is_same(other));
            // Those who make an instance are already among the users of its class.
            is_prototype
                || self[symbol].kind == Kind::Constructor
                    && self.owner_of(symbol).is_some_and(|class| all.contains(&class))
        };
        all.iter().copied().filter(|&symbol| !is_redundant(symbol)).collect()
    }

    /// The innermost definition that holds a line.
    pub fn definition_at(&self, file: FileId, line: u32) -> Option<Symbol> {
        Some(Symbol { file, id: self.outline(file).definition_at(line)? })
    }

    fn files_ending(&self, path: &str) -> Vec<FileId> {
        let path = paths::join("", path);
        let candidates = self.files.with_stem(paths::stem(&path)).iter().copied();
        match self.files.find(&path) {
            Some(exact) => vec![exact],
            None => candidates
                .filter(|&file| paths::strip_ending(self.path(file), &path).is_some())
                .collect(),
        }
    }

    fn code_holding(&self, name: &str, qualifiers: &[&str]) -> Vec<FileId> {
        let mut files = self.holders(name, None);

        if let Some(&owner) = qualifiers.last() {
            let naming = self.files.filter(&files, |text| text.contains(owner));
            files.retain(|file| naming.contains(file) || self.path(*file).contains(owner));
        }
        files
    }

    /// Whether the qualifiers appear, in order, among a symbol's folders, package and owners.
    fn is_qualified_by(&self, symbol: Symbol, qualifiers: &[&str]) -> bool {
        let namespace = self.namespace_of(symbol);
        let mut owners: Vec<_> = self[symbol].qualified.split('.').collect();
        owners.pop();
        let place = self.path(symbol.file).split(['/', '.']).chain(namespace.split('.'));
        let mut context = place.chain(owners.iter().copied());
        let is_innermost =
            owners.last().is_none_or(|owner| qualifiers.last().is_none_or(|last| last == owner));
        is_innermost
            && qualifiers
                .iter()
                .all(|qualifier| context.any(|part| part.replace('-', "_") == *qualifier))
    }

    fn inherited_by(&self, qualifiers: &[&str], name: &str) -> Vec<Symbol> {
        let Some(last) = qualifiers.last().filter(|last| last.starts_with(char::is_uppercase))
        else {
            return Vec::new();
        };
        let classes =
            self.definitions(last).into_iter().filter(|&class| self[class].kind.has_members());
        classes.flat_map(|class| self.members(class, name)).collect()
    }
}

/// Splits `a.B#c`, `a::B::c`, `a.(*B).c`, `A\B->c` and `-[B c:d:]` alike.
fn parts(name: &str) -> Vec<&str> {
    let name = name.trim();
    let name = if name.ends_with(')') && !name.contains(").") {
        name.split('(').next().unwrap_or(name)
    } else {
        name
    };
    let pieces = name.split("::").flat_map(|piece| {
        piece.split(['.', '#', '/', '\\', '(', ')', '*', '[', ']', ' ', '-', '>', '+'])
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

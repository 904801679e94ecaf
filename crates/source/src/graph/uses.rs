//! Every use of a symbol: under its own name, an alias, or the name that a bridge gives it.

use serde::{Deserialize, Serialize};

use super::search::{Wanted, first_word};
use super::values::Value;
use super::{FileId, Graph, Link, Site, Symbol, Target, paths};
use crate::syntax::{Family, Imported, Kind, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub file: FileId,
    pub line: u32,
    /// Unset for an import.
    pub site: Option<Site>,
    pub role: Role,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Call,
    Write,
    Read,
    Import,
}

/// A name under which a symbol is used, and the files to look in.
struct Spelling {
    name: String,
    files: Vec<FileId>,
}

/// More aliases and heirs of one symbol than real code has; it ends a circle of re-exports.
const MAX_SPELLINGS: usize = 200;

impl Graph<'_> {
    /// The uses of a symbol, by file and line.
    pub fn references(&self, symbol: Symbol) -> Vec<Reference> {
        let (mut spellings, mut found) = (self.spellings(symbol), Vec::new());
        let mut next = 0;
        while next < spellings.len().min(MAX_SPELLINGS) {
            let (name, files) =
                (spellings[next].name.clone(), std::mem::take(&mut spellings[next].files));
            self.files.parse_all(&files);
            for file in files {
                if self.is_out_of_time() {
                    self.files.left_out::<()>(file, "the time limit was reached");
                    continue;
                }
                let aliases = self.imports_of(symbol, &name, file, &mut found);
                self.uses_in(file, &name, symbol, &mut found);
                for alias in aliases {
                    if !spellings.iter().any(|known| known.name == alias) {
                        spellings.push(self.alias(file, alias));
                    }
                }
            }
            next += 1;
        }
        found.sort_by_key(|reference| {
            (reference.file, reference.line, reference.role, reference.link)
        });
        found.dedup_by_key(|reference| (reference.file, reference.line, reference.site));
        found
    }

    fn everywhere(&self, name: &str, family: Family) -> Spelling {
        Spelling { name: name.to_owned(), files: self.holders(name, Some(family)) }
    }

    /// An alias may be imported onwards. Importers of a default export name only its file.
    fn alias(&self, file: FileId, alias: String) -> Spelling {
        let path = self.path(file);
        let word = match (alias.as_str(), paths::stem(path)) {
            ("default", "index") => paths::name(paths::folder(path)),
            ("default", stem) => stem,
            (alias, _) => alias,
        };
        let mut files = self.holders(word, Some(self.family(file))).to_vec();
        if alias == "default" && paths::stem(path) == "index" {
            // `require('..')` names nothing at all.
            let all: Vec<_> = self
                .holders("require", Some(Family::JavaScript))
                .iter()
                .chain(self.holders("from", Some(Family::JavaScript)).iter())
                .copied()
                .collect();
            files.extend(self.files.filter(&all, |text| {
                [".'", ".\"", "./'", "./\"", "/index"].iter().any(|end| text.contains(end))
            }));
        }
        Spelling { name: alias, files }
    }

    /// Whether only its own file can name a symbol.
    pub(super) fn is_private(&self, symbol: Symbol) -> bool {
        let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
        match outline.language.family {
            Family::C => {
                outline.has_modifier(definition, "static")
                    && definition.owner.is_none()
                    && self.is_compilation_unit(symbol.file)
            }
            Family::Jvm | Family::Swift | Family::Php => {
                outline.has_modifier(definition, "private")
            }
            // A function may put those inside it on an object, or a `def` define a method.
            Family::JavaScript | Family::Ruby => false,
            _ => self.parent(symbol).is_some_and(|parent| self[parent].kind.is_callable()),
        }
    }

    fn spellings(&self, symbol: Symbol) -> Vec<Spelling> {
        let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
        let (family, name) = (outline.language.family, definition.name.clone());
        let mut spellings = vec![match family {
            _ if self.is_private(symbol) => Spelling { name, files: vec![symbol.file] },
            Family::Go if !name.starts_with(char::is_uppercase) => {
                let package = self.files.in_folder(paths::folder(self.path(symbol.file)));
                let files = self.files.filter(&package, |text| text.contains(&name));
                Spelling { name, files }
            }
            _ if name == "default" => self.alias(symbol.file, name),
            _ if definition.kind == Kind::Constructor => Spelling { name, files: Vec::new() },
            _ => self.everywhere(&name, family),
        }];
        if let Some(class) = self.owner_of(symbol).filter(|_| definition.kind == Kind::Constructor)
        {
            // It is called by its class's name and by those of the heirs that inherit it.
            let mut classes = vec![class];
            while let Some(class) = classes.pop().filter(|_| spellings.len() < MAX_SPELLINGS) {
                let spelling = self.everywhere(&self[class].name, family);
                spellings[0].files.extend(&spelling.files);
                spellings.push(spelling);
                let heirs = self.direct_subtypes(class).into_iter();
                classes.extend(heirs.filter(|&heir| self.constructors(heir).contains(&symbol)));
            }
            spellings[0].files.sort();
            spellings[0].files.dedup();
        }
        spellings.extend(
            self.script_names(symbol).iter().map(|name| self.everywhere(name, Family::JavaScript)),
        );
        spellings
    }

    /// Records a file's imports of a symbol, and gives the other names that it gets there.
    fn imports_of(
        &self,
        symbol: Symbol,
        name: &str,
        file: FileId,
        found: &mut Vec<Reference>,
    ) -> Vec<String> {
        let mut aliases = Vec::new();
        for import in &self.outline(file).imports {
            let target = match &import.what {
                Imported::Name(imported) if imported == name => {
                    self.imported(file, import, Wanted::Anything)
                }
                Imported::Module if name == "default" => self.default_export(file, import),
                _ => continue,
            };
            let is_symbol = target.symbols().contains(&symbol);
            if is_symbol && (!import.module.is_empty() || import.alias != "default") {
                found.push(Reference {
                    file,
                    line: import.line,
                    site: None,
                    role: Role::Import,
                    link: Link::Resolved,
                });
            }
            let is_its_class = self[symbol].kind == Kind::Constructor
                && target.symbols().iter().any(|&class| self[class].kind == Kind::Class);
            if is_symbol || is_its_class {
                aliases.push(import.alias.clone());
                // The alias may already have been searched for, in other files.
                if import.alias != name {
                    self.uses_in(file, &import.alias, symbol, found);
                }
            }
        }
        aliases
    }

    fn uses_in(&self, file: FileId, name: &str, symbol: Symbol, found: &mut Vec<Reference>) {
        let outline = self.outline(file);
        let word = if name.contains(':') { first_word(name) } else { name };
        let is_constructor = self[symbol].kind == Kind::Constructor;
        for id in outline.expression_ids() {
            let site = Site { file, id };
            let is_spelled = match outline[id].shape {
                Shape::This => is_constructor && self.calling(site).is_some(),
                Shape::Super => {
                    self.calling(site).is_some()
                        && (is_constructor
                            || self.scope_of(site).is_some_and(|scope| self[scope].name == name))
                }
                _ => {
                    outline.name_of(id) == Some(word)
                        && self.calling(site).is_none_or(|call| call.name == name)
                }
            };
            let Some(link) = is_spelled.then(|| self.link(site, symbol)).flatten() else {
                continue;
            };
            let line = outline.line_of(id);
            let assignment = self.assigning(file, word).find(|assignment| assignment.target == id);
            let role = match assignment {
                _ if self.calling(site).is_some() => Role::Call,
                Some(found)
                    if found.declares && file == symbol.file && line == self[symbol].line =>
                {
                    continue;
                }
                Some(_) => Role::Write,
                None => Role::Read,
            };
            found.push(Reference { file, line, site: Some(site), role, link });
        }
    }

    /// Whether, and how surely, a name means a symbol.
    pub(crate) fn link(&self, site: Site, symbol: Symbol) -> Option<Link> {
        let target = self.target(site);
        let is_call = self.calling(site).is_some() && self[symbol].kind.is_callable();
        let resolved = if is_call { self.called(site) } else { target.symbols().to_vec() };
        let is_type = self[symbol].kind.has_members();
        let declares = |found: Symbol| {
            !self[symbol].has_body
                && self[found].has_body
                && self[found].qualified == self[symbol].qualified
                && (found.file == symbol.file || self.family(found.file) == Family::C)
                && self.same_signature(found, symbol)
        };
        if resolved.iter().any(|&found| {
            found == symbol || declares(found) || is_type && self.is_same_type(found, symbol)
        }) {
            return Some(if is_type { Link::Resolved } else { self.link_to(site, &resolved) });
        }
        // A field that a subclass assigns again is still the same field.
        let is_same_field = |&field: &Symbol| {
            self[field].kind == Kind::Field
                && self.outline(field.file).language.dynamic
                && self.overrides(field, symbol)
        };
        if resolved.iter().any(is_same_field) || self.may_dispatch(site, &resolved, symbol) {
            return Some(Link::Override);
        }
        if resolved.iter().any(|&found| self.is_variant(symbol, found, site.file)) {
            return Some(Link::Ambiguous);
        }
        if let (Target::Outside, &Shape::Member { object, .. }) = (&target, &self[site].shape)
            && let Value::Foreign { name, .. } = self.value(site.with(object))
            && self.owner_of(symbol).is_some_and(|class| self.extends_foreign(class, &name))
        {
            return Some(Link::Override);
        }
        let may_be_it = self[symbol].kind != Kind::Constructor
            && self.is_open(site)
            && self.may_be_meant(site, symbol);
        may_be_it.then_some(Link::Name)
    }

    /// Whether another build could link a use in some file to `symbol` in place of `resolved`.
    fn is_variant(&self, symbol: Symbol, resolved: Symbol, user: FileId) -> bool {
        let closeness = |found: Symbol| paths::closeness(self.path(user), self.path(found.file));
        matches!(self.family(user), Family::C | Family::Jvm)
            && symbol.file != resolved.file
            && self[symbol].qualified == self[resolved].qualified
            && self[symbol].kind == self[resolved].kind
            && (closeness(symbol) >= closeness(resolved) || self.family(user) == Family::Jvm)
            && self.namespace_of(symbol) == self.namespace_of(resolved)
            && self.same_signature(symbol, resolved)
    }
}

//! Where imports lead, and what is visible with none. Each family has its own rules.

mod c;
mod go;
mod javascript;
mod namespaces;
mod python;
mod rust;

pub(super) use self::c::Includes;
use super::names::{Place, Target};
use super::search::Wanted;
use super::values::Value;
use super::{FileId, Graph, Symbol, paths};
use crate::syntax::{Family, Import, Kind};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Module {
    File(FileId),
    /// A Go package, or a Python package with no `__init__.py`.
    Folder(String),
    /// A package or namespace that any file may add to, with dots between its parts.
    Namespace(String),
    /// A `mod` or `namespace` block.
    Block(Symbol),
    /// A type whose members are imported.
    Type(Symbol),
    /// A native addon, by the name that it is loaded with.
    Native(String),
}

impl Graph<'_> {
    /// Where an import leads, or `None` if that is outside the repository.
    pub(super) fn module(&self, file: FileId, import: &Import) -> Option<Module> {
        let path = import.module.as_str();
        let place = Place { file, scope: import.scope, span: None };
        self.modules.get((file, import.scope, path.to_owned()), || match self.family(file) {
            Family::Python => python::module(self, file, path),
            Family::JavaScript => javascript::module(self, file, path),
            Family::Go => go::module(self, file, path),
            Family::Rust => rust::module(self, place, path),
            Family::Jvm | Family::CSharp | Family::Php => namespaces::module(self, file, path),
            Family::C | Family::Ruby | Family::Swift => None,
        })
    }

    /// Whether an import of everything is how names come into a file's scope. Elsewhere it is
    /// handled with what is visible anyway.
    pub(super) fn has_wildcard_imports(&self, file: FileId) -> bool {
        matches!(self.family(file), Family::Python | Family::JavaScript | Family::Rust | Family::Go)
    }

    /// What a module defines or passes on under a name.
    pub(super) fn exported(
        &self,
        module: &Module,
        name: &str,
        from: FileId,
        wanted: Wanted,
    ) -> Option<Target> {
        match module {
            Module::File(file) => {
                self.top_level(*file, name).or_else(|| match self.family(*file) {
                    Family::JavaScript => javascript::through_default(self, *file, name, wanted),
                    Family::Rust => rust::child(self, *file, name).map(Target::Module),
                    _ => None,
                })
            }
            Module::Folder(folder) if self.family(from) == Family::Go => {
                go::member(self, folder, name, from, wanted)
            }
            Module::Folder(_) => None,
            Module::Namespace(namespace) => match self.family(from) {
                Family::C => c::member(self, namespace, name, from, wanted),
                _ => namespaces::member(self, std::slice::from_ref(namespace), name, from, wanted),
            },
            Module::Block(block) if self.family(from) == Family::CSharp => {
                let namespace = [self.namespace_of(*block), self[*block].name.clone()].join(".");
                self.exported(
                    &Module::Namespace(namespace.trim_matches('.').into()),
                    name,
                    from,
                    wanted,
                )
            }
            Module::Block(block) => self.inside(*block, name, wanted),
            Module::Type(class) => Target::of(self.members(*class, name)),
            Module::Native(addon) if name == "default" => {
                Some(Target::Module(Module::Native(addon.clone())))
            }
            Module::Native(addon) => Target::of(self.registered_as(addon, name)),
        }
    }

    /// The module that `module.name` is, where the module has no member of that name.
    pub(super) fn submodule(&self, module: &Module, name: &str, from: FileId) -> Option<Target> {
        let found = match (self.family(from), module) {
            (Family::Python, _) => python::child(self, module, name),
            (Family::Rust, _) if name == "super" => rust::parent(self, module),
            (Family::JavaScript, Module::File(_)) if name == "default" => Some(module.clone()),
            (Family::Jvm, Module::Namespace(_)) if name.starts_with(char::is_uppercase) => None,
            (_, Module::Namespace(outer)) => Some(Module::Namespace(format!("{outer}.{name}"))),
            _ => None,
        };
        found.map(Target::Module)
    }

    /// What a name means that neither the file's scopes nor its imports give.
    pub(super) fn ambient(&self, place: Place, name: &str, wanted: Wanted) -> Option<Target> {
        let (outline, folder) = (self.outline(place.file), paths::folder(self.path(place.file)));
        let block = outline.scopes(place.scope).find(|&id| outline[id].kind == Kind::Namespace);
        self.ambient.get((place.file, block, name.to_owned(), wanted), || {
            match outline.language.family {
                Family::Python | Family::JavaScript => None,
                Family::Go => go::member(self, folder, name, place.file, wanted),
                Family::Rust => rust::root(self, place, name),
                Family::C => c::global(self, place, name, wanted),
                _ => namespaces::visible(self, place, name, wanted),
            }
        })
    }

    /// The first part of a qualified name that is nothing in scope.
    pub(super) fn root_namespace(&self, place: Place, name: &str) -> Value {
        match self.family(place.file) {
            Family::C if name == "std" => Value::Outside,
            Family::Jvm | Family::CSharp | Family::C => {
                Value::Module(Module::Namespace(name.to_owned()))
            }
            Family::Php => {
                Value::Module(Module::Namespace(namespaces::php_namespace(self, place.file, name)))
            }
            _ => Value::Outside,
        }
    }

    /// What calling or constructing the module that a `require` gives would run.
    pub(super) fn default_export(&self, file: FileId, import: &Import) -> Target {
        match self.module(file, import) {
            Some(Module::File(module)) => self.top_level(module, "default").unwrap_or_default(),
            _ => Target::Unknown,
        }
    }

    /// The package and the namespace blocks around a symbol, with dots between.
    pub(super) fn namespace_of(&self, symbol: Symbol) -> String {
        self.namespace_at(Place { file: symbol.file, scope: self[symbol].parent, span: None })
    }

    fn namespace_at(&self, place: Place) -> String {
        let outline = self.outline(place.file);
        let blocks = outline
            .scopes(place.scope)
            .map(|id| &outline[id])
            .filter(|found| found.kind == Kind::Namespace);
        let mut parts: Vec<_> =
            blocks.map(|block| block.name.as_str()).chain(outline.package.as_deref()).collect();
        parts.retain(|part| !part.is_empty());
        parts.reverse();
        parts.join(".").replace("::", ".")
    }

    /// Whether a definition is outside every type and function.
    fn is_top_level(&self, symbol: Symbol) -> bool {
        self[symbol].kind != Kind::Extension
            && self.parent(symbol).is_none_or(|parent| self[parent].kind == Kind::Namespace)
    }

    /// Keeps the definitions whose files are nearest to one, as copies in other projects are not.
    fn nearest(&self, from: FileId, mut symbols: Vec<Symbol>) -> Vec<Symbol> {
        let closeness = |symbol: &Symbol| paths::closeness(self.path(from), self.path(symbol.file));
        let best = symbols.iter().map(closeness).max();
        symbols.retain(|symbol| Some(closeness(symbol)) == best);
        symbols
    }

    /// Whether a C file is compiled on its own, so that what is `static` in it stays there.
    pub(super) fn is_compilation_unit(&self, file: FileId) -> bool {
        [".c", ".cc", ".cpp", ".cxx", ".m", ".mm"]
            .iter()
            .any(|ending| self.path(file).ends_with(ending))
    }
}

//! What a name refers to: scopes first, then the file, its imports and what needs no import.

use super::modules::Module;
use super::search::Wanted;
use super::values::Value;
use super::{FileId, Graph, Site, Symbol};
use crate::syntax::{
    Access, Assignment, Call, DefinitionId, Family, Import, Imported, Kind, Shape, Span,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Target {
    /// Several where there are overloads, or definitions for different builds.
    Symbols(Vec<Symbol>),
    /// A parameter or local variable of this scope.
    Local(Option<DefinitionId>),
    Module(Module),
    /// Something that is not in this repository.
    Outside,
    /// A member of a value whose type is not known.
    #[default]
    Unknown,
}

impl Target {
    pub(super) fn of(symbols: impl IntoIterator<Item = Symbol>) -> Option<Self> {
        let symbols: Vec<_> = symbols.into_iter().collect();
        (!symbols.is_empty()).then_some(Self::Symbols(symbols))
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        match self {
            Self::Symbols(symbols) => symbols,
            _ => &[],
        }
    }
}

/// Where a name is written.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub file: FileId,
    pub scope: Option<DefinitionId>,
    /// Unset for the name of a type in a signature, which no local variable can hide.
    pub span: Option<Span>,
}

impl Graph<'_> {
    /// What a name or a member refers to.
    pub(crate) fn target(&self, site: Site) -> Target {
        self.nested(|| self.targets.get(site, || self.corrected(site, || self.resolve(site))))
    }

    /// The call of which an expression is the callee.
    pub(crate) fn calling(&self, callee: Site) -> Option<&Call> {
        self.files.parsed(callee.file).calling(callee.id)
    }

    /// The assignments in a file to `name` and to `anything.name`, in source order.
    pub(crate) fn assigning(
        &self,
        file: FileId,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &Assignment> + use<'_> {
        self.files.parsed(file).assigning(name)
    }

    fn resolve(&self, site: Site) -> Target {
        let outline = self.outline(site.file);
        let call = self.calling(site);
        let name = call.map_or(outline.name_of(site.id).unwrap_or_default(), |call| &call.name);
        let wanted = match call {
            Some(call) if call.constructs => Wanted::Type,
            Some(_) => Wanted::Callee,
            None => Wanted::Anything,
        };
        match self[site].shape {
            Shape::Name => self.lookup(self.place_of(site), name, wanted),
            // Before `::` a name is a type or a namespace, whatever else it may also be.
            Shape::Member { object, access: Access::Path, .. }
                if outline.language.family == Family::C && outline[object].shape == Shape::Name =>
            {
                let owner = self.qualifier(self.place_of(site), outline.code(object));
                self.member_of(&owner, name, site.file, wanted)
            }
            Shape::Member { object, .. } => {
                self.member_of(&self.value(site.with(object)), name, site.file, wanted)
            }
            _ => Target::Unknown,
        }
    }

    pub(super) fn place_of(&self, site: Site) -> Place {
        Place { file: site.file, scope: self[site].scope, span: Some(self[site].span) }
    }

    /// The scope in which the types of a definition's signature are looked up.
    pub(super) fn place_around(&self, symbol: Symbol) -> Place {
        let scope =
            if self[symbol].kind.is_callable() { Some(symbol.id) } else { self[symbol].parent };
        Place { file: symbol.file, scope, span: None }
    }

    pub(super) fn lookup(&self, place: Place, name: &str, wanted: Wanted) -> Target {
        let outline = self.outline(place.file);
        // In Java and Ruby a variable never hides a method.
        let skips_variables =
            wanted == Wanted::Callee && matches!(outline.language.name, "Java" | "Ruby");
        for scope in outline.scopes(place.scope).map(Some).chain([None]) {
            if !skips_variables && self.is_local(place, scope, name) {
                return Target::Local(scope);
            }
            if let Some(found) = self.lookup_in(place, scope, name, wanted) {
                return found;
            }
        }
        // A block may run on a receiver that is not written, and a mixin may call its host.
        let may_be_member = wanted == Wanted::Callee
            && matches!(outline.language.name, "Kotlin" | "Ruby")
            && !name.starts_with(char::is_uppercase);
        self.ambient(place, name, wanted).unwrap_or(if may_be_member {
            Target::Unknown
        } else {
            Target::Outside
        })
    }

    /// Whether a name is a parameter or a local variable. This looks at no other file.
    pub(crate) fn is_local_name(&self, site: Site) -> bool {
        let outline = self.outline(site.file);
        let mut scopes = outline.scopes(self[site].scope).map(Some).chain([None]);
        scopes.any(|scope| self.is_local(self.place_of(site), scope, outline.code(site.id)))
    }

    fn is_local(&self, place: Place, scope: Option<DefinitionId>, name: &str) -> bool {
        let Some(span) = place.span else { return false };
        let outline = self.outline(place.file);
        let in_function = scope.is_some_and(|id| outline[id].kind.is_callable());
        let parameters =
            scope.filter(|_| in_function).map_or(&[][..], |id| &outline[id].parameters);
        parameters.iter().any(|parameter| parameter.name == name)
            || self.assigning(place.file, name).any(|assignment| {
                let target = &outline[assignment.target];
                let is_in_value = assignment.value.is_some_and(|value| {
                    span != target.span
                        && outline[value].span.contains(span)
                        && !outline[value].span.contains(target.span)
                });
                assignment.declares
                    && target.scope == scope
                    && assignment.closure.map_or(in_function, |closure| closure.contains(span))
                    && (target.span.start <= span.start && !is_in_value || outline.language.dynamic)
            })
    }

    /// What one scope itself gives a name to.
    fn lookup_in(
        &self,
        place: Place,
        scope: Option<DefinitionId>,
        name: &str,
        wanted: Wanted,
    ) -> Option<Target> {
        let outline = self.outline(place.file);
        let language = outline.language;
        if let Some(id) = scope {
            let (symbol, definition) = (Symbol { file: place.file, id }, &outline[id]);
            let is_objc_field = language.name == "Objective-C" && wanted == Wanted::Anything;
            let sees_members = language.implicit_this || is_objc_field;
            let is_detached = definition.owner.is_some()
                && !self.parent(symbol).is_some_and(|parent| self[parent].kind.has_members());
            if sees_members && (definition.kind.has_members() || is_detached) {
                let class =
                    if is_detached { self.owner_of(symbol) } else { Some(self.class_of(symbol)) };
                let name = if is_objc_field { name.trim_start_matches('_') } else { name };
                let mut members = class
                    .map(|class| self.visible_members(class, name, wanted))
                    .unwrap_or_default();
                members.retain(|&found| self[found].kind != Kind::Constructor);
                if !members.is_empty() {
                    return Target::of(members);
                }
            }
            if definition.kind.has_members()
                && (sees_members || place.scope != scope || language.family == Family::Rust)
            {
                return None;
            }
        }
        let is_here = |&symbol: &Symbol| {
            let definition = &self[symbol];
            let is_member = scope.is_some_and(|id| outline[id].kind.has_members());
            definition.parent == scope
                && (is_member || definition.owner.is_none() && definition.kind != Kind::Method)
                && definition.kind != Kind::Extension
        };
        let here = self.fitting(self.named(place.file, name).filter(is_here), wanted);
        // A prototype only promises a definition, which is in another file.
        let is_promise = |&symbol: &Symbol| {
            language.family == Family::C
                && (!self[symbol].has_body
                    || outline.has_modifier(&self[symbol], "extern")
                        && self[symbol].kind == Kind::Variable
                    || self[symbol].kind == Kind::Namespace)
        };
        if !here.iter().all(is_promise) {
            return Target::of(here);
        }
        self.imported_in(place.file, scope, name, wanted)
    }

    /// Those of several definitions of one name that can be meant, if that tells them apart.
    pub(super) fn fitting(
        &self,
        symbols: impl IntoIterator<Item = Symbol>,
        wanted: Wanted,
    ) -> Vec<Symbol> {
        let mut symbols: Vec<_> = symbols.into_iter().collect();
        let is_type = |symbol: Symbol| {
            self[symbol].kind.has_members()
                || matches!(self[symbol].kind, Kind::Alias | Kind::Namespace)
        };
        match wanted {
            // In a dynamic language a class can be any value.
            Wanted::Type => {
                symbols.retain(|&found| is_type(found) || self.outline(found.file).language.dynamic)
            }
            Wanted::Callee => prefer(&mut symbols, |found| self[found].kind.is_callable()),
            Wanted::Anything => {
                if symbols.first().is_some_and(|found| self.outline(found.file).language.overloads)
                {
                    prefer(&mut symbols, |found| !self[found].kind.is_callable());
                }
            }
        }
        symbols
    }

    /// What the imports of one scope give a name to.
    fn imported_in(
        &self,
        file: FileId,
        scope: Option<DefinitionId>,
        name: &str,
        wanted: Wanted,
    ) -> Option<Target> {
        let imports = self.outline(file).imports.iter().filter(|import| import.scope == scope);
        let mut named = imports.clone().filter(|import| import.alias == name).peekable();
        if named.peek().is_some() {
            // Of `try: import a` and `except: import b`, take the one that is here.
            let mut targets = named.map(|import| self.imported(file, import, wanted));
            return Some(
                targets.find(|target| *target != Target::Outside).unwrap_or(Target::Outside),
            );
        }
        if !self.has_wildcard_imports(file) {
            return None;
        }
        imports.filter(|import| import.what == Imported::Everything).find_map(|import| {
            match self.module(file, import)? {
                Module::Type(class) => Target::of(self.members(class, name)),
                module => self.exported(&module, name, file, wanted),
            }
        })
    }

    /// What an import gives its alias to.
    pub(super) fn imported(&self, file: FileId, import: &Import, wanted: Wanted) -> Target {
        self.nested(|| {
            let Some(module) = self.module(file, import) else { return Target::Outside };
            match &import.what {
                Imported::Name(name) => self.member_of(&Value::Module(module), name, file, wanted),
                _ => Target::Module(module),
            }
        })
    }

    /// What a file defines or imports at its top, and so offers to others.
    pub(super) fn top_level(&self, file: FileId, name: &str) -> Option<Target> {
        self.nested(|| {
            self.exports.get((file, name.to_owned()), || {
                self.lookup_in(
                    Place { file, scope: None, span: None },
                    None,
                    name,
                    Wanted::Anything,
                )
            })
        })
    }

    /// What a namespace block defines or imports.
    pub(super) fn inside(&self, namespace: Symbol, name: &str, wanted: Wanted) -> Option<Target> {
        let place = Place { file: namespace.file, scope: Some(namespace.id), span: None };
        self.nested(|| self.lookup_in(place, place.scope, name, wanted))
    }

    /// What `value.name` refers to.
    pub(super) fn member_of(
        &self,
        value: &Value,
        name: &str,
        from: FileId,
        wanted: Wanted,
    ) -> Target {
        match value {
            Value::Module(Module::Type(class)) | Value::Type(class) if name == "Companion" => {
                Target::Symbols(vec![*class])
            }
            Value::Module(Module::Type(class)) | Value::Type(class) | Value::Instance(class) => {
                let members = self.visible_members(*class, name, wanted);
                Target::of(members).unwrap_or_else(|| self.missing_member(*class, name, from))
            }
            Value::Super(class) => {
                let mut inherited =
                    self.ancestors(*class).into_iter().map(|base| self.own_members(base, name));
                inherited.find_map(Target::of).unwrap_or(Target::Outside)
            }
            Value::Module(module) => self
                .exported(module, name, from, wanted)
                .or_else(|| self.submodule(module, name, from))
                .unwrap_or(Target::Outside),
            Value::Foreign { name: owner, .. } => self.foreign_member(owner, name, from),
            Value::Functions(functions) => {
                // In JavaScript a function is also a class and an object.
                let owned = functions.iter().flat_map(|&function| self.own_members(function, name));
                Target::of(owned).unwrap_or(Target::Outside)
            }
            Value::Object(literal) => self.literal_member(*literal, name).unwrap_or_default(),
            Value::Outside => Target::Outside,
            Value::Null | Value::Unknown => Target::Unknown,
        }
    }
}

/// Keeps the symbols that pass a test, unless none does.
pub(super) fn prefer(symbols: &mut Vec<Symbol>, test: impl Fn(Symbol) -> bool) {
    if symbols.len() > 1 && symbols.iter().any(|&symbol| test(symbol)) {
        symbols.retain(|&symbol| test(symbol));
    }
}

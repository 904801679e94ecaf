//! The type of a value: from what is declared, else from what is assigned or returned.

use std::rc::Rc;

use super::modules::Module;
use super::names::{Place, Target};
use super::search::Wanted;
use super::{Graph, Site, Symbol, type_text};
use crate::syntax::{Assignment, Call, DefinitionId, ExpressionId, Family, Kind, Operator, Shape};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    Instance(Symbol),
    Type(Symbol),
    /// `super` inside this type.
    Super(Symbol),
    Functions(Vec<Symbol>),
    /// A JavaScript object literal.
    Object(Site),
    Module(Module),
    /// An instance of a type from elsewhere, and what it holds if it is a container.
    Foreign {
        name: String,
        item: Option<Rc<Value>>,
    },
    /// A module, type or function from elsewhere.
    Outside,
    Null,
    #[default]
    Unknown,
}

impl Value {
    fn foreign(name: &str) -> Self {
        Self::Foreign { name: name.to_owned(), item: None }
    }

    /// The one type that all of some values have, nulls aside.
    fn common(values: impl IntoIterator<Item = Self>) -> Self {
        let mut common = Self::Null;
        for value in values {
            common = match (common, value) {
                (known, Self::Null) | (Self::Null, known) => known,
                (Self::Foreign { .. }, Self::Foreign { name, .. }) => Self::foreign(&name),
                (known, value) if known == value => known,
                _ => Self::Unknown,
            };
            if common == Self::Unknown {
                break;
            }
        }
        common
    }

    /// What an `Option` or a `Result` holds; anything else as it is.
    fn unwrapped(self) -> Self {
        match self {
            Self::Foreign { name, item } if matches!(name.as_str(), "Option" | "Result") => {
                item.map_or(Self::Unknown, Rc::unwrap_or_clone)
            }
            other => other,
        }
    }
}

impl Graph<'_> {
    pub(super) fn value(&self, site: Site) -> Value {
        self.nested(|| self.values.get(site, || self.infer(site)))
    }

    fn infer(&self, site: Site) -> Value {
        let outline = self.outline(site.file);
        let of = |id| self.value(site.with(id));
        match self[site].shape {
            Shape::Null | Shape::Absent | Shape::Exit | Shape::Jump => Value::Null,
            Shape::This => self.this(site).map_or(Value::Unknown, Value::Instance),
            Shape::Super if self.family(site.file) == Family::Rust => Value::Unknown,
            Shape::Super => self.this(site).map_or(Value::Outside, Value::Super),
            Shape::Text => Value::foreign("String"),
            Shape::List(_) if self.family(site.file) == Family::JavaScript => Value::Object(site),
            Shape::List(_) => Value::foreign(""),
            Shape::Name | Shape::Member { .. } => self.named_value(site),
            Shape::Call(_) => {
                outline.call(site.id).map_or(Value::Unknown, |call| self.result(site, call))
            }
            Shape::Element(collection) => match of(collection) {
                Value::Foreign { item: Some(item), .. } => Rc::unwrap_or_clone(item),
                pointer @ Value::Instance(_) if outline.language.name == "C" => pointer,
                _ => Value::Unknown,
            },
            Shape::Unwrap(inner) => of(inner).unwrapped(),
            Shape::AddressOf(inner) | Shape::Part { of: inner, position: 0 }
                if !outline.language.dynamic =>
            {
                of(inner)
            }
            Shape::Cast { value, to } => match of(value) {
                function @ Value::Functions(_) => function,
                _ => self.type_value(self.place_of(site), outline.text(to)),
            },
            Shape::Binary(Operator::Or, left, _) if self.family(site.file) == Family::Rust => {
                of(left).unwrapped()
            }
            Shape::Binary(Operator::Or, left, right) => {
                Value::common([left, right].into_iter().map(of))
            }
            Shape::Either(ref values) => Value::common(values.iter().copied().map(of)),
            _ => Value::Unknown,
        }
    }

    /// The type that `this` is an instance of.
    pub(crate) fn this(&self, site: Site) -> Option<Symbol> {
        let outline = self.outline(site.file);
        outline.scopes(self[site].scope).find_map(|id| {
            let symbol = Symbol { file: site.file, id };
            match outline[id].kind.has_members() {
                true => Some(Some(self.class_of(symbol))),
                false => outline[id].owner.is_some().then(|| self.owner_of(symbol)),
            }
        })?
    }

    fn named_value(&self, site: Site) -> Value {
        match (self.target(site), &self[site].shape) {
            (Target::Local(scope), _) => self.local_value(site, scope),
            // What `require` gives can be called if the module exports one function or class.
            (Target::Module(Module::File(file)), _) if self.calling(site).is_some() => {
                self.value_of_target(&self.top_level(file, "default").unwrap_or_default())
            }
            (Target::Outside, &Shape::Member { object, .. }) => match self.value(site.with(object))
            {
                Value::Outside | Value::Module(_) => Value::Outside,
                // Go's packages cannot import in a circle, so what comes out of a library is its own.
                Value::Foreign { .. } if self.family(site.file) == Family::Go => Value::Outside,
                _ => Value::Unknown,
            },
            (Target::Outside, _) if self.family(site.file) == Family::C => {
                let is_namespace = matches!(self.outline(site.file).code(site.id), "std")
                    || self.outline(site.file).language.name == "Objective-C";
                if is_namespace { Value::Outside } else { Value::Unknown }
            }
            // A closure's implicit parameter is never declared.
            (Target::Outside, _)
                if matches!(self.outline(site.file).code(site.id), "it" | "$0" | "$1") =>
            {
                Value::Unknown
            }
            (Target::Symbols(symbols), _)
                if self.is_property(symbols[0]) && self.calling(site).is_none() =>
            {
                self.held_by(symbols[0])
            }
            (target, _) => self.value_of_target(&target),
        }
    }

    /// Whether a method is run by naming it, with no call.
    pub(crate) fn is_property(&self, symbol: Symbol) -> bool {
        let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
        let has = |word| outline.has_modifier(definition, word);
        definition.kind.is_callable()
            && match outline.language.family {
                Family::Python => outline.text(definition.head).contains("property"),
                Family::JavaScript => has("get"),
                Family::Swift => has("var"),
                Family::CSharp => !outline
                    .line(definition.line)
                    .split("=>")
                    .next()
                    .unwrap_or_default()
                    .contains('('),
                Family::C => {
                    outline.language.name == "Objective-C"
                        && definition.kind == Kind::Method
                        && !definition.name.contains(':')
                }
                _ => false,
            }
    }

    pub(super) fn value_of_target(&self, target: &Target) -> Value {
        match target {
            Target::Symbols(symbols) => {
                let first = symbols[0];
                match self[first].kind {
                    kind if kind.is_callable() => Value::Functions(symbols.clone()),
                    kind if kind.has_members() => Value::Type(self.class_of(first)),
                    Kind::Namespace => Value::Module(Module::Block(first)),
                    Kind::Alias => match self.held_by(first) {
                        Value::Instance(class) => Value::Type(class),
                        Value::Foreign { .. } => Value::Outside,
                        _ => Value::Unknown,
                    },
                    _ => self.held_by(first),
                }
            }
            Target::Module(module) => Value::Module(module.clone()),
            Target::Outside => Value::Outside,
            Target::Local(_) | Target::Unknown => Value::Unknown,
        }
    }

    /// An instance of the type that is written so at a place.
    pub(super) fn type_value(&self, place: Place, text: &str) -> Value {
        let Some(written) = type_text::read(text) else { return Value::Unknown };
        let place = Place { span: None, ..place };
        let name = written.path.last().copied().unwrap_or_default();
        let foreign = || {
            let item =
                written.item.map(|item| Rc::new(self.nested(|| self.type_value(place, item))));
            Value::Foreign { name: name.to_owned(), item }
        };
        if matches!(name, "Self" | "self" | "static" | "this" | "instancetype") {
            let mut scopes = self
                .outline(place.file)
                .scopes(place.scope)
                .map(|id| Symbol { file: place.file, id });
            return scopes
                .find_map(|scope| self.owner_of(scope))
                .map_or(Value::Unknown, Value::Instance);
        }
        // A project's own `Result` is nearly always an alias of the standard one.
        if name.is_empty()
            || matches!(name, "Option" | "Result") && self.family(place.file) == Family::Rust
        {
            return foreign();
        }
        match self.path_value(place, &written.path) {
            Value::Type(class) => Value::Instance(class),
            Value::Functions(functions) => Value::Instance(functions[0]),
            Value::Outside | Value::Module(_) => foreign(),
            _ => Value::Unknown,
        }
    }

    /// The type or module that `a.b.C` names.
    pub(super) fn path_value(&self, place: Place, path: &[&str]) -> Value {
        let Some((first, rest)) = path.split_first() else { return Value::Unknown };
        let start = match rest {
            [] => self.value_of_target(&self.lookup(place, first, Wanted::Type)),
            _ => self.qualifier(place, first),
        };
        rest.iter().fold(start, |value, name| {
            self.value_of_target(&self.member_of(&value, name, place.file, Wanted::Type))
        })
    }

    /// The type or module that the first part of a qualified name is.
    pub(super) fn qualifier(&self, place: Place, name: &str) -> Value {
        match self.lookup(Place { span: None, ..place }, name, Wanted::Type) {
            Target::Outside => self.root_namespace(place, name),
            target => self.value_of_target(&target),
        }
    }

    fn local_value(&self, site: Site, scope: Option<DefinitionId>) -> Value {
        let outline = self.outline(site.file);
        let (name, span) = (outline.code(site.id), self[site].span);
        let is_to_it = |assignment: &&Assignment| {
            let target = &outline[assignment.target];
            target.shape == Shape::Name
                && target.scope == scope
                && assignment
                    .closure
                    .is_none_or(|closure| !assignment.declares || closure.contains(span))
        };
        // Walk back to the declaration, or to an assignment that always runs.
        let mut values = Vec::new();
        let is_nested = self[site].scope != scope;
        for assignment in self.assigning(site.file, name).filter(is_to_it).rev() {
            if assignment.target > site.id && !is_nested {
                continue;
            }
            let target = site.with(assignment.target);
            if let Some(declared) = self.declared_value(target, assignment) {
                return declared;
            }
            let settles = outline.language.dynamic
                && !is_nested
                && outline.conditions_between(assignment.target, site.id).is_empty();
            if outline.language.dynamic || assignment.declares {
                values.extend(assignment.value.map(|value| self.value(site.with(value))));
            }
            if assignment.declares || settles {
                return Value::common(values);
            }
        }
        let parameter =
            scope.and_then(|id| outline[id].parameters.iter().find(|found| found.name == name));
        match parameter.filter(|found| !found.variadic).and_then(|found| found.type_name.as_deref())
        {
            Some(text) => self.type_value(self.place_of(site), text),
            None => Value::Unknown,
        }
    }

    fn declared_value(&self, target: Site, assignment: &Assignment) -> Option<Value> {
        let text =
            assignment.type_name.as_deref().filter(|text| !matches!(*text, "var" | "auto"))?;
        Some(self.type_value(self.place_of(target), text))
    }

    /// What a variable or field holds, or what a function returns.
    fn held_by(&self, symbol: Symbol) -> Value {
        self.nested(|| {
            self.held.get(symbol, || {
                let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
                if let Some(text) = definition.type_name.as_deref().filter(|text| *text != "auto") {
                    return self.type_value(self.place_around(symbol), text);
                }
                let site = |id| Site { file: symbol.file, id };
                if definition.kind.is_callable() {
                    let returns =
                        outline.returns.iter().filter(|found| found.function == symbol.id);
                    return Value::common(returns.map(|found| self.value(site(found.value))));
                }
                let is_to_it = |target: ExpressionId| {
                    let is_near = outline
                        .scopes(outline[target].scope)
                        .any(|id| Some(id) == definition.parent);
                    (is_near || definition.parent.is_none())
                        && self.target(site(target)).symbols().contains(&symbol)
                };
                let assignments = self
                    .assigning(symbol.file, &definition.name)
                    .filter(|found| is_to_it(found.target));
                Value::common(assignments.filter_map(|found| Some(self.value(site(found.value?)))))
            })
        })
    }

    fn result(&self, site: Site, call: &Call) -> Value {
        let callee = site.with(call.callee);
        let receiver =
            || self.outline(site.file).receiver(call).map(|id| self.value(site.with(id)));
        let is_objc = self.outline(site.file).language.name == "Objective-C";
        match self.value(callee) {
            _ if is_objc && call.name.starts_with("init") => receiver().unwrap_or_default(),
            Value::Type(class) => Value::Instance(class),
            // `cls()`, `Self { … }`, `new static`.
            instance @ Value::Instance(_) if self[callee].shape == Shape::This => instance,
            Value::Functions(functions) if call.constructs => Value::Instance(functions[0]),
            Value::Functions(_) => {
                let called = self.called(callee).into_iter();
                match Value::common(called.map(|function| self.held_by(function))) {
                    Value::Null => Value::Unknown,
                    value => value,
                }
            }
            // In Ruby, reading a field is a call.
            value
                if self.family(site.file) == Family::Ruby
                    && !call.constructs
                    && value != Value::Outside =>
            {
                value
            }
            Value::Outside if call.constructs || self.makes_object(callee, &call.name) => {
                Value::foreign(&call.name)
            }
            _ => match (call.name.as_str(), receiver()) {
                (
                    "clone" | "as_ref" | "as_mut" | "iter" | "iter_mut" | "into_iter",
                    Some(same @ (Value::Instance(_) | Value::Foreign { .. })),
                ) => same,
                (
                    "get" | "first" | "pop" | "remove" | "next",
                    Some(Value::Foreign { item: Some(item), .. }),
                ) => Rc::unwrap_or_clone(item),
                _ => Value::Unknown,
            },
        }
    }

    /// Whether a call of something from elsewhere makes an object of a type from there.
    fn makes_object(&self, callee: Site, name: &str) -> bool {
        let has_new_keyword =
            matches!(self.family(callee.file), Family::CSharp | Family::C | Family::Rust);
        name.starts_with(char::is_uppercase) && !has_new_keyword
            || matches!(name, "list" | "dict" | "set" | "tuple" | "str" | "sorted" | "open")
    }
}

//! Which definitions a call runs: constructors for a type, and the overloads that fit.

use super::names::{Target, prefer};
use super::values::Value;
use super::{Graph, Site, Symbol, type_text};
use crate::syntax::{Call, Family, Kind, Parameter, Shape};

impl Graph<'_> {
    /// What the call with this callee runs, as far as scopes and types tell.
    pub(crate) fn called(&self, callee: Site) -> Vec<Symbol> {
        let Some(call) = self.calling(callee) else { return Vec::new() };
        let mut found = match (self.value(callee), &self[callee].shape) {
            (Value::Functions(functions), _) => functions,
            (Value::Type(class), _) | (Value::Instance(class), Shape::This) => {
                self.constructors(class)
            }
            (Value::Super(class), _) => self.inherited(class, callee),
            _ => match self.target(callee) {
                Target::Symbols(variables) => variables,
                _ => Vec::new(),
            },
        };
        prefer(&mut found, |function| self.accepts(function, callee, call));

        if found.len() > 1 && self.outline(callee.file).language.overloads {
            let fit = |function| self.fit(function, callee, call);
            let best = found.iter().map(|&function| fit(function)).max();
            found.retain(|&function| Some(fit(function)) == best);
        }
        self.prefer_bodies(callee, found)
    }

    /// Replaces prototypes by their definitions. In C++ only the prototype has the default values.
    fn prefer_bodies(&self, callee: Site, mut found: Vec<Symbol>) -> Vec<Symbol> {
        if self.family(callee.file) == Family::C
            && found.iter().all(|&function| !self[function].has_body)
        {
            let all = self.target(callee).symbols().to_vec();
            let all = all.into_iter().flat_map(|symbol| {
                if self[symbol].kind.has_members() {
                    self.constructors(symbol)
                } else {
                    vec![symbol]
                }
            });
            let bodies: Vec<_> = all
                .filter(|&body| {
                    self[body].has_body
                        && found.iter().any(|&declared| self.same_signature(declared, body))
                })
                .collect();
            found.extend(bodies);
        }
        if matches!(self.family(callee.file), Family::C | Family::JavaScript | Family::Python) {
            prefer(&mut found, |function| self[function].has_body);
        }
        found
    }

    /// A type's constructors, its own or inherited, or else the type itself.
    pub(crate) fn constructors(&self, class: Symbol) -> Vec<Symbol> {
        let language = self.outline(class.file).language;
        let found = match language.constructor {
            Some("") => Vec::new(),
            Some(name) => self.members(class, name),
            // Kotlin's primary constructor is the class itself.
            None if language.name == "Kotlin" => {
                [vec![class], self.own_members(class, "constructor")].concat()
            }
            None => self.own_members(class, &self[class].name),
        };
        if found.is_empty() { vec![class] } else { found }
    }

    /// What `super(…)` runs: the base's constructor, or in Ruby its method of the same name.
    fn inherited(&self, class: Symbol, callee: Site) -> Vec<Symbol> {
        let ancestors = self.ancestors(class);
        match self.scope_of(callee).filter(|&method| self[method].kind == Kind::Method) {
            Some(method) => {
                let mut inherited =
                    ancestors.iter().map(|&base| self.own_members(base, &self[method].name));
                inherited.find(|found| !found.is_empty()).unwrap_or_default()
            }
            None => {
                let base = ancestors.into_iter().find(|&base| self[base].kind == Kind::Class);
                base.map(|base| self.constructors(base)).unwrap_or_default()
            }
        }
    }

    /// The parameters that a call's arguments go to.
    fn parameters_for(&self, function: Symbol, callee: Site) -> &[Parameter] {
        let is_on_object = |object| !matches!(self.value(callee.with(object)), Value::Type(_));
        let takes_receiver = self.is_extension_method(function)
            && matches!(self[callee].shape, Shape::Member { object, .. } if is_on_object(object));
        self[function].parameters.get(usize::from(takes_receiver)..).unwrap_or_default()
    }

    /// Whether a function takes as many arguments as a call gives.
    pub(super) fn accepts(&self, function: Symbol, callee: Site, call: &Call) -> bool {
        let outline = self.outline(callee.file);
        let parameters = self.parameters_for(function, callee);
        let is_spread = |id| {
            outline.code(id).starts_with(['*', '.']) && outline.language.dynamic
                || outline.code(id).ends_with("...")
        };
        let given = call.arguments.len();
        let required =
            parameters.iter().filter(|found| found.default.is_none() && !found.variadic).count();
        let most = match outline.language.family {
            Family::JavaScript => return true,
            Family::Swift
                if self[function].kind.is_callable()
                    && !self.labels_fit(function, callee, call) =>
            {
                return false;
            }
            // A block is an argument that needs no parameter, and keywords may share one.
            Family::Ruby | Family::Php => usize::MAX,
            _ if parameters.iter().any(|found| found.variadic) => usize::MAX,
            _ => parameters.len(),
        };
        !self[function].kind.is_callable() && self[function].kind != Kind::Class
            || call.arguments.iter().any(|argument| is_spread(argument.value))
            || (required..=most).contains(&given)
    }

    /// How well the arguments' types and labels suit an overload. It counts only what is known.
    fn fit(&self, function: Symbol, callee: Site, call: &Call) -> i32 {
        let (outline, definition) = (self.outline(callee.file), &self[function]);
        let mut fit = if self.labels_fit(function, callee, call) { 0 } else { MISFIT };
        for (argument, parameter) in
            call.arguments.iter().zip(self.parameters_for(function, callee))
        {
            let name = parameter.label.as_ref().unwrap_or(&parameter.name);
            let is_for_it = argument.label.is_none_or(|label| outline.text(label) == name);
            if let Some(text) =
                parameter.type_name.as_deref().filter(|_| is_for_it && !parameter.variadic)
            {
                fit += self.type_fit(callee.with(argument.value), function, text);
            }
        }
        fit - i32::from(definition.parameters.iter().any(|found| found.variadic))
    }

    /// Whether every label names a parameter and, in Swift, none that is needed is missing.
    fn labels_fit(&self, function: Symbol, callee: Site, call: &Call) -> bool {
        let outline = self.outline(callee.file);
        let parameters = &self[function].parameters;
        let given: Vec<_> = call
            .arguments
            .iter()
            .filter_map(|argument| Some(outline.text(argument.label?)))
            .collect();
        if outline.language.family != Family::Swift {
            return given
                .iter()
                .all(|label| parameters.iter().any(|parameter| parameter.name == *label));
        }
        // A trailing closure has no label.
        let closures = call.arguments.iter().filter(|argument| {
            argument.label.is_none() && outline.code(argument.value).starts_with('{')
        });
        let needed = parameters
            .iter()
            .filter(|parameter| parameter.default.is_none() && !parameter.variadic);
        let missing = needed
            .filter_map(|parameter| parameter.label.as_deref())
            .filter(|label| !given.contains(label));
        missing.count() <= closures.count()
            && given.iter().all(|label| {
                parameters.iter().any(|parameter| parameter.label.as_deref() == Some(label))
            })
    }

    fn type_fit(&self, argument: Site, function: Symbol, parameter: &str) -> i32 {
        let code = self.outline(argument.file).code(argument.id);
        let Some(expected) = type_text::read(parameter) else { return 0 };
        let expected = expected.path.last().copied().unwrap_or_default();
        let is_primitive =
            |name: &str| PRIMITIVES.iter().any(|known| known.eq_ignore_ascii_case(name));
        let given = match self.value(argument) {
            _ if code.ends_with(".class") => Value::Foreign { name: "Class".into(), item: None },
            _ if matches!(code, "true" | "false") => {
                return if expected.to_lowercase().starts_with("bool") { 2 } else { 0 };
            }
            _ if code.parse::<i32>().is_ok() => {
                return if expected.eq_ignore_ascii_case("int") { 2 } else { 0 };
            }
            value => value,
        };
        match (given, self.type_value(self.place_around(function), parameter)) {
            (Value::Instance(given), Value::Instance(expected)) if given == expected => 2,
            (Value::Instance(given), Value::Instance(expected))
                if self.is_subtype(given, expected) =>
            {
                1
            }
            (Value::Instance(given), Value::Foreign { name, .. })
                if self.extends_foreign(given, &name) =>
            {
                1
            }
            (Value::Foreign { name, .. }, Value::Foreign { .. })
                if name.eq_ignore_ascii_case(expected) =>
            {
                2
            }
            (Value::Foreign { name, .. }, Value::Instance(_)) if name.len() > 2 => MISFIT,
            (Value::Instance(_), Value::Instance(_)) => MISFIT,
            (Value::Instance(_) | Value::Foreign { .. }, _) if is_primitive(expected) => -1,
            _ => 0,
        }
    }
}

const MISFIT: i32 = -10;

const PRIMITIVES: &[&str] =
    &["string", "int", "long", "short", "byte", "char", "float", "double", "bool", "boolean"];

//! The members of types, wherever they are written, and inheritance.

use std::rc::Rc;

use super::names::Target;
use super::search::{Wanted, occurrences};
use super::values::Value;
use super::{FileId, Graph, Site, Symbol, paths, type_text};
use crate::syntax::{Family, Kind, Shape};

/// More than any real hierarchy has; it ends one that is circular.
const MAX_RELATIVES: usize = 200;

#[derive(Default)]
pub(super) struct Bases {
    known: Vec<Symbol>,
    /// The names of those that are not in this repository.
    foreign: Vec<String>,
}

impl Graph<'_> {
    /// The type that a block of members belongs to.
    pub(super) fn class_of(&self, block: Symbol) -> Symbol {
        match self[block].kind {
            Kind::Extension => self.type_named(block, &self[block].name).unwrap_or(block),
            _ => block,
        }
    }

    /// The type that a definition is a member of.
    pub(crate) fn owner_of(&self, member: Symbol) -> Option<Symbol> {
        let owner = self[member].owner.as_deref()?;
        match self
            .parent(member)
            .filter(|&parent| self[parent].kind.has_members() && self[parent].name == owner)
        {
            Some(block) => Some(self.class_of(block)),
            None => self.type_named(member, owner),
        }
    }

    fn type_named(&self, near: Symbol, name: &str) -> Option<Symbol> {
        let place = super::names::Place { file: near.file, scope: self[near].parent, span: None };
        self.nested(|| match self.value_of_target(&self.lookup(place, name, Wanted::Type)) {
            Value::Type(class) => Some(class),
            Value::Functions(functions) => functions.first().copied(),
            _ => None,
        })
    }

    /// Whether two definitions are parts of one type, as partial and reopened classes are.
    pub(crate) fn is_same_type(&self, a: Symbol, b: Symbol) -> bool {
        let (first, second) = (&self[a].qualified, &self[b].qualified);
        a == b
            || match self.family(a.file) {
                Family::Ruby => {
                    let ends = |long: &str, short: &str| {
                        long.strip_suffix(short).is_some_and(|rest| {
                            rest.is_empty() || rest.ends_with('.') && short.contains('.')
                        })
                    };
                    ends(first, second) || ends(second, first)
                }
                Family::CSharp | Family::Jvm
                    if self.parent(a).is_none_or(|parent| !self[parent].kind.is_callable()) =>
                {
                    first == second && self.namespace_of(a) == self.namespace_of(b)
                }
                Family::JavaScript => {
                    first == second && a.file == b.file && self[a].parent == self[b].parent
                }
                _ => false,
            }
    }

    /// A member as the type has it, inherited or not.
    pub(super) fn members(&self, class: Symbol, name: &str) -> Vec<Symbol> {
        let mut found = self.own_members(class, name);
        let overloads = self.outline(class.file).language.overloads;
        if !found.is_empty() && !overloads {
            return found;
        }
        for ancestor in self.ancestors(class) {
            let mut inherited = self.own_members(ancestor, name);
            inherited
                .retain(|&candidate| !found.iter().any(|&own| self.same_signature(own, candidate)));
            found.extend(inherited);
            if !found.is_empty() && !overloads {
                break;
            }
        }
        found
    }

    pub(super) fn visible_members(&self, class: Symbol, name: &str, wanted: Wanted) -> Vec<Symbol> {
        if wanted == Wanted::Type && self.family(class.file) != Family::Ruby {
            // Inherited nested types are rare, and looking for them would read every base's file.
            return self.fitting(self.members_in_file(class, name), wanted);
        }
        self.fitting(self.members(class, name), wanted)
    }

    pub(super) fn own_members(&self, class: Symbol, name: &str) -> Vec<Symbol> {
        self.nested(|| {
            self.members.get((class, name.to_owned()), || self.find_members(class, name))
        })
    }

    fn members_in_file(&self, class: Symbol, name: &str) -> Vec<Symbol> {
        self.named(class.file, name).filter(|&member| self.belongs_to(member, class)).collect()
    }

    fn belongs_to(&self, member: Symbol, class: Symbol) -> bool {
        self[member].owner.as_ref() == Some(&self[class].name)
            && self[member].kind != Kind::Extension
            && (self.parent(member) == Some(class)
                || self.owner_of(member).is_some_and(|owner| self.is_same_type(owner, class)))
    }

    fn find_members(&self, class: Symbol, name: &str) -> Vec<Symbol> {
        let mut found = self.members_in_file(class, name);
        let (outline, definition) = (self.outline(class.file), &self[class]);
        let family = outline.language.family;
        let lacks_body = found.iter().any(|&member| !self[member].has_body);
        let elsewhere = match family {
            Family::Go if found.is_empty() && definition.kind != Kind::Interface => {
                let package = self.files.in_folder(paths::folder(self.path(class.file)));
                self.defined_in(&package, name, Wanted::Anything)
            }
            // Only Objective-C adds members that the class does not declare.
            Family::C
                if lacks_body || found.is_empty() && outline.language.name == "Objective-C" =>
            {
                self.defined_on(&definition.name, name, family)
            }
            Family::CSharp if outline.has_modifier(definition, "partial") => {
                self.defined_on(&definition.name, name, family)
            }
            Family::Rust | Family::Swift | Family::Ruby if found.is_empty() => {
                self.defined_on(&definition.name, name, family)
            }
            _ => Vec::new(),
        };
        found.extend(
            elsewhere
                .into_iter()
                .filter(|&member| member.file != class.file && self.belongs_to(member, class)),
        );
        found
    }

    /// What a JavaScript object literal holds under a key.
    pub(super) fn literal_member(&self, literal: Site, name: &str) -> Option<Target> {
        let (outline, expression) = (self.outline(literal.file), &self[literal]);
        let Shape::List(items) = &expression.shape else { return None };
        let is_written_in_it = |&method: &Symbol| {
            self[method].parent == expression.scope && expression.span.contains(self[method].head)
        };
        Target::of(self.named(literal.file, name).filter(is_written_in_it)).or_else(|| {
            let value = items.iter().find_map(|&item| match outline[item].shape {
                Shape::Labelled { label, value } => (outline.text(label) == name).then_some(value),
                _ => (outline.code(item) == name).then_some(item),
            });
            Target::of(self.target(literal.with(value?)).symbols().iter().copied())
        })
    }

    /// A member that a type turned out not to have.
    pub(super) fn missing_member(&self, class: Symbol, name: &str, from: FileId) -> Target {
        let lineage = self.lineage(class);
        let extensions =
            lineage.iter().flat_map(|&owner| self.extensions(&self[owner].name, name, from));
        let has_foreign_base =
            || lineage.iter().any(|&owner| !self.bases(owner).foreign.is_empty());
        let is_open = self.outline(from).language.dynamic
            || matches!(self.family(from), Family::C | Family::Rust);
        Target::of(extensions).unwrap_or_else(|| {
            if is_open && !has_foreign_base() { Target::Unknown } else { Target::Outside }
        })
    }

    /// A member of a type from elsewhere, which only an extension here can define.
    pub(super) fn foreign_member(&self, owner: &str, name: &str, from: FileId) -> Target {
        let is_type_parameter =
            !owner.is_empty() && owner.len() <= 2 && owner.starts_with(char::is_uppercase);
        // Go's interfaces are met by any type, and are named like `Reader`.
        let is_interface =
            self.family(from) == Family::Go && (owner.ends_with("er") || owner == "error");
        let unresolved =
            if is_type_parameter || is_interface { Target::Unknown } else { Target::Outside };
        Target::of(self.extensions(owner, name, from)).unwrap_or(unresolved)
    }

    /// Whether a method extends a type from elsewhere, whose subtypes are not known.
    pub(super) fn extends_foreign_type(&self, method: Symbol) -> bool {
        let in_block = self.parent(method).filter(|&parent| self[parent].kind.has_members());
        match in_block {
            Some(block) => {
                self[block].kind == Kind::Extension && self.class_of(block) == block
                    || self.is_extension_method(method)
            }
            None => {
                self.family(method.file) == Family::Jvm
                    && self[method].owner.is_some()
                    && self.owner_of(method).is_none()
            }
        }
    }

    fn extensions(&self, owner: &str, name: &str, from: FileId) -> Vec<Symbol> {
        let language = self.outline(from).language;
        match language.name {
            _ if owner.is_empty() => Vec::new(),
            "Kotlin" | "Swift" | "Rust" | "Objective-C" => {
                let mut found = self.defined_on(owner, name, language.family);
                found.retain(|&member| {
                    self.parent(member).is_none_or(|parent| {
                        self[parent].kind == Kind::Extension && self.class_of(parent) == parent
                            || self[parent].name != owner
                    })
                });
                found
            }
            // A class that macros make unreadable may still have its methods defined plainly.
            "C++" => self.defined_on(owner, name, language.family),
            "C#" => {
                let mut found = self.defined(name, language.family, Wanted::Callee);
                found.retain(|&method| {
                    let extended = self[method]
                        .parameters
                        .first()
                        .and_then(|first| type_text::read(first.type_name.as_deref()?));
                    self.is_extension_method(method)
                        && extended.is_some_and(|written| written.path.last() == Some(&owner))
                });
                found
            }
            _ => Vec::new(),
        }
    }

    /// Whether a C# method takes its receiver as a first parameter marked `this`.
    pub(super) fn is_extension_method(&self, method: Symbol) -> bool {
        let outline = self.outline(method.file);
        let line = self[method].line;
        outline.language.family == Family::CSharp
            && (outline.line(line).contains("(this ")
                || outline.line(line + 1).trim_start().starts_with("this "))
    }

    fn bases(&self, class: Symbol) -> Rc<Bases> {
        self.nested(|| {
            self.bases.get(class, || {
                let mut bases = Bases::default();
                let blocks = self.named(class.file, &self[class].name);
                let blocks =
                    blocks.filter(|&block| self[block].kind == Kind::Extension && block != class);
                for block in std::iter::once(class).chain(blocks) {
                    for written in &self[block].bases {
                        match self.type_value(self.place_around(block), written) {
                            Value::Instance(base) if base != class => bases.known.push(base),
                            Value::Foreign { name, .. }
                                if !matches!(name.as_str(), "ABC" | "Generic" | "Protocol") =>
                            {
                                bases.foreign.push(name)
                            }
                            _ => {}
                        }
                    }
                }
                Rc::new(bases)
            })
        })
    }

    /// A type's bases and theirs, each before its own bases.
    pub(super) fn ancestors(&self, class: Symbol) -> Vec<Symbol> {
        let (mut order, mut pending, mut visits) = (Vec::new(), vec![class], 0);
        while let Some(next) = pending.pop().filter(|_| visits < MAX_RELATIVES) {
            // A base that is reached twice comes after both ways to it, as in Python's order.
            order.retain(|&earlier| earlier != next);
            order.extend(Some(next).filter(|&next| next != class));
            pending.extend(self.bases(next).known.iter().rev());
            visits += 1;
        }
        order
    }

    /// A type, then its ancestors.
    pub(crate) fn lineage(&self, class: Symbol) -> Vec<Symbol> {
        std::iter::once(class).chain(self.ancestors(class)).collect()
    }

    pub(super) fn is_subtype(&self, class: Symbol, base: Symbol) -> bool {
        self.lineage(class).into_iter().any(|found| self.is_same_type(found, base))
            || self.family(base.file) == Family::Go && self.satisfies(class, base)
    }

    /// Go's types implement an interface by having its methods.
    fn satisfies(&self, class: Symbol, interface: Symbol) -> bool {
        let mut methods = self
            .outline(interface.file)
            .definitions
            .iter()
            .filter(|found| found.parent == Some(interface.id));
        self[interface].kind == Kind::Interface
            && methods.all(|method| !self.members(class, &method.name).is_empty())
    }

    /// The bases, as written, of a value's type and of that type's ancestors.
    pub(crate) fn base_names(&self, value: Site) -> Vec<&str> {
        let (Value::Instance(class) | Value::Type(class)) = self.value(value) else {
            return Vec::new();
        };
        self.lineage(class)
            .into_iter()
            .flat_map(|found| &self[found].bases)
            .map(String::as_str)
            .collect()
    }

    pub(super) fn extends_foreign(&self, class: Symbol, name: &str) -> bool {
        self.lineage(class)
            .into_iter()
            .any(|found| self.bases(found).foreign.iter().any(|base| base == name))
    }

    /// The types that name this one as a base.
    pub(super) fn direct_subtypes(&self, class: Symbol) -> Vec<Symbol> {
        let name = &self[class].name;
        let holders = self.holders(name, Some(self.family(class.file)));
        let files = self.files.filter(&holders, |text| {
            occurrences(text, name).any(|at| follows_class_keyword(text, at))
        });
        self.files.parse_all(&files);
        let all = files.into_iter().flat_map(|file| {
            self.outline(file).definition_ids().map(move |id| Symbol { file, id })
        });
        let naming =
            all.filter(|&found| self[found].bases.iter().any(|base| base.contains(name.as_str())));
        let classes = naming.map(|block| self.class_of(block));
        classes.filter(|&found| found != class && self.is_subtype(found, class)).collect()
    }

    /// Whether one method can stand in for another of the same name.
    pub(super) fn same_signature(&self, a: Symbol, b: Symbol) -> bool {
        let (first, second) = (&self[a].parameters, &self[b].parameters);
        let head = |text: &Option<String>| {
            text.as_deref()
                .and_then(type_text::read)
                .and_then(|found| found.path.last().map(|name| name.to_string()))
        };
        let agree = |a: Option<String>, b: Option<String>| {
            a == b || [a, b].iter().flatten().any(|name| name.len() <= 2)
        };
        !self.outline(a.file).language.overloads
            || self[a].kind.is_callable() == self[b].kind.is_callable()
                && first.len() == second.len()
                && first.iter().zip(second).all(|(a, b)| {
                    a.label == b.label && agree(head(&a.type_name), head(&b.type_name))
                })
    }

    /// Whether a call that names `base` can run `method` instead.
    pub(crate) fn overrides(&self, method: Symbol, base: Symbol) -> bool {
        if method == base
            || self[method].name != self[base].name
            || !self.same_signature(method, base)
        {
            return false;
        }
        let (Some(class), Some(base_class)) = (self.owner_of(method), self.owner_of(base)) else {
            return false;
        };
        let implements = |block: Symbol| {
            self[block].bases.iter().any(|written| {
                self.type_value(self.place_around(block), written) == Value::Instance(base_class)
            })
        };
        let is_virtual =
            self.family(base.file) != Family::Go || self[base_class].kind == Kind::Interface;
        is_virtual
            && self[method].kind != Kind::Constructor
            && !self.is_same_type(class, base_class)
            && (self.is_subtype(class, base_class) || self.parent(method).is_some_and(implements))
    }
}

/// Whether a name comes soon enough after the start of a type's definition to be among its bases.
fn follows_class_keyword(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(300))..at];
    let header = before.rsplit(['{', '}', ';']).next().unwrap_or_default();
    header
        .rsplit('\n')
        .take(3)
        .any(|line| ["class ", "struct ", "@interface "].iter().any(|word| line.contains(word)))
}

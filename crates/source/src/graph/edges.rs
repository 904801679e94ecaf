//! The call graph, one function's edges at a time.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::search::Wanted;
use super::uses::Role;
use super::values::Value;
use super::{FileId, Graph, Site, Symbol, Target};
use crate::syntax::{Access, Kind, Shape};

/// One call, or one way across a language boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Unset for code at the top of a file.
    pub caller: Option<Symbol>,
    pub callee: Symbol,
    pub file: FileId,
    pub line: u32,
    /// The callee as it is written. Unset where a bridge joins two definitions.
    pub site: Option<Site>,
    pub link: Link,
}

/// Why a use is taken to mean a definition, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// Scopes, imports and types, or a SCIP index, lead to it and to nothing else.
    Resolved,
    /// A JNI name or a registration joins it to another language.
    Bridge,
    /// It is one of several overloads, or of several definitions for different builds.
    Ambiguous,
    /// It overrides the method that is named.
    Override,
    /// It is passed or stored, and may be called later.
    Reference,
    /// The call goes through a field of the name that it is stored under.
    Pointer,
    /// It has the name, but the receiver's type is not known.
    Name,
}

impl Link {
    pub fn is_certain(self) -> bool {
        self <= Self::Bridge
    }

    /// A few words on why, for all but a plainly resolved link.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Resolved => None,
            Self::Bridge => Some("native bridge"),
            Self::Ambiguous => Some("one of several definitions"),
            Self::Override => Some("through an overridden method"),
            Self::Reference => Some("passed as a value"),
            Self::Pointer => Some("through a function pointer"),
            Self::Name => Some("receiver of unknown type"),
        }
    }

    pub(super) fn among(candidates: usize) -> Self {
        if candidates == 1 { Self::Resolved } else { Self::Ambiguous }
    }
}

/// With more methods of one name than this, naming them all as possible callees tells nothing.
const MAX_NAMESAKES: usize = 5;

impl Graph<'_> {
    /// What calls a function, makes an instance of a type, or uses a field or variable.
    pub fn callers(&self, callee: Symbol) -> Vec<Edge> {
        let is_callable = self[callee].kind.is_callable() && !self.is_property(callee);
        let edges = self.references(callee).into_iter().filter_map(|reference| {
            let site = reference.site?;
            let link = match reference.role {
                Role::Call => reference.link,
                _ if !is_callable => reference.link,
                Role::Read if reference.link < Link::Name => Link::Reference,
                Role::Read if self.is_rare_name(callee) => Link::Name,
                _ => return None,
            };
            Some(self.edge(site, callee, link))
        });
        let mut edges: Vec<_> = edges.chain(self.bridges_into(callee)).collect();
        let stored =
            edges.iter().filter(|edge| edge.link == Link::Reference).filter_map(|edge| edge.site);
        let through_fields: Vec<_> =
            stored.flat_map(|site| self.calls_through_field(callee, site)).collect();
        edges.extend(through_fields.into_iter().map(|site| self.edge(site, callee, Link::Pointer)));
        // A callback or a method of an anonymous class is handed on by the function that makes it.
        let mut around = std::iter::successors(self.parent(callee), |&scope| self.parent(scope));
        if let Some(maker) = around
            .find(|&scope| self[scope].kind.is_callable())
            .filter(|_| is_callable && edges.iter().all(|edge| !edge.link.is_certain()))
        {
            let (file, line) = (callee.file, self[callee].line);
            edges.push(Edge {
                caller: Some(maker),
                callee,
                file,
                line,
                site: None,
                link: Link::Reference,
            });
        }
        edges.sort_by_key(|edge| (!edge.link.is_certain(), edge.file, edge.line, edge.link));
        edges.dedup_by_key(|edge| (edge.file, edge.line, edge.caller));
        edges
    }

    /// What a definition calls or passes on as a function, within this repository.
    pub fn callees(&self, caller: Symbol) -> Vec<Edge> {
        let mut edges = self.bridges_out_of(caller);
        for site in self.sites_in(caller) {
            edges.extend(
                self.callees_at(site)
                    .into_iter()
                    .map(|(callee, link)| self.edge(site, callee, link)),
            );
        }
        edges.sort_by_key(|edge| (edge.line, edge.link, edge.callee));
        edges.dedup_by_key(|edge| (edge.line, edge.callee));
        edges
    }

    /// The expressions of a definition, those of the definitions inside it included.
    pub(crate) fn sites_in(&self, symbol: Symbol) -> impl Iterator<Item = Site> {
        let outline = self.outline(symbol.file);
        let inside = outline
            .expression_ids()
            .filter(move |&id| outline.scopes(outline[id].scope).any(|scope| scope == symbol.id));
        inside.map(move |id| Site { file: symbol.file, id })
    }

    /// What may run because of one expression.
    pub(crate) fn callees_at(&self, site: Site) -> Vec<(Symbol, Link)> {
        let Some(call) = self.calling(site) else { return self.passed(site) };
        let called = self.called(site);
        let link = self.link_to(site, &called);
        let mut found: Vec<_> = called.iter().map(|&callee| (callee, link)).collect();
        let namesakes =
            || self.defined(&call.name, self.family(site.file), Wanted::Callee).into_iter();
        if called.iter().any(|&method| self[method].kind == Kind::Method) && self.is_virtual(site) {
            let overrides = namesakes().filter(|&other| self.may_dispatch(site, &called, other));
            found.extend(overrides.map(|other| (other, Link::Override)));
        } else if called.is_empty()
            && self.is_open(site)
            && !call.name.is_empty()
            && !self.is_common_name(&call.name)
        {
            let fitting: Vec<_> =
                namesakes().filter(|&other| self.may_be_meant(site, other)).collect();
            if fitting.len() <= MAX_NAMESAKES {
                found.extend(fitting.into_iter().map(|other| (other, Link::Name)));
            }
        }
        found
    }

    fn passed(&self, site: Site) -> Vec<(Symbol, Link)> {
        let outline = self.outline(site.file);
        // Looking up every name would search the repository for each type and constant.
        let could_be_function = match self[site].shape {
            Shape::Member { .. } => outline.language.name != "C",
            Shape::Name => {
                outline.code(site.id).contains(char::is_lowercase)
                    && outline.language.name != "Java"
            }
            _ => false,
        };
        let target = if could_be_function { self.target(site) } else { Target::Unknown };
        let own = self.scope_of(site);
        let functions = target
            .symbols()
            .iter()
            .filter(|&&found| self[found].kind.is_callable() && Some(found) != own);
        functions
            .map(|&found| {
                (found, if self.is_property(found) { Link::Resolved } else { Link::Reference })
            })
            .collect()
    }

    /// How sure it is that a use means any one of the definitions that it resolves to.
    pub(super) fn link_to(&self, site: Site, resolved: &[Symbol]) -> Link {
        match resolved {
            [only] if self.family(only.file) != self.family(site.file) => Link::Bridge,
            _ => Link::among(resolved.len()),
        }
    }

    /// Whether the receiver's class at run time chooses the method.
    fn is_virtual(&self, site: Site) -> bool {
        match self[site].shape {
            Shape::Member { object, access, .. } => match self.value(site.with(object)) {
                Value::Super(_) | Value::Type(_) => false,
                _ => access != Access::Path || self[site.with(object)].shape == Shape::This,
            },
            _ => true,
        }
    }

    /// Whether a use that resolves to some methods can reach `method`, which overrides one.
    pub(super) fn may_dispatch(&self, site: Site, resolved: &[Symbol], method: Symbol) -> bool {
        let receiver = match self[site].shape {
            Shape::Member { object, .. } => self.value(site.with(object)),
            _ => self.this(site).map_or(Value::Unknown, Value::Instance),
        };
        let is_below_receiver = || match (&receiver, self.owner_of(method)) {
            (Value::Instance(class), Some(owner)) => {
                self.is_subtype(owner, *class) || self[*class].kind == Kind::Interface
            }
            _ => true,
        };
        self.is_virtual(site)
            && resolved.iter().any(|&base| self.overrides(method, base))
            && is_below_receiver()
    }

    /// Whether a name that did not resolve could still mean something in this repository.
    pub(super) fn is_open(&self, site: Site) -> bool {
        let has_extensions = matches!(
            self.outline(site.file).language.name,
            "Kotlin" | "Swift" | "Objective-C" | "C#" | "Rust"
        );
        match self.target(site) {
            Target::Unknown => true,
            Target::Outside => {
                has_extensions
                    && matches!(
                        self[site].shape,
                        Shape::Member { access: Access::Plain | Access::NullSafe, .. }
                    )
            }
            _ => false,
        }
    }

    /// Whether such a name could be this definition.
    pub(super) fn may_be_meant(&self, site: Site, symbol: Symbol) -> bool {
        let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
        // JavaScript's objects are built from loose functions.
        let is_member = definition.owner.is_some()
            || outline.language.family == crate::syntax::Family::JavaScript;
        let is_hidden = symbol.file != site.file
            && outline.has_modifier(definition, "private")
            && !self.is_extension_method(symbol);
        is_member
            && !is_hidden
            && (self.target(site) == Target::Unknown || self.extends_foreign_type(symbol))
            && self.calling(site).is_none_or(|call| self.accepts(symbol, site, call))
    }

    /// Whether the standard libraries have a method of this name, which is then the likelier one.
    pub(crate) fn is_common_name(&self, name: &str) -> bool {
        include_str!("common_names.txt")
            .split_whitespace()
            .any(|common| common.eq_ignore_ascii_case(name))
    }

    /// Whether so few definitions share a symbol's name that a use of the name likely means it.
    pub(crate) fn is_rare_name(&self, symbol: Symbol) -> bool {
        self.rarity.get(symbol, || self.has_few_namesakes(symbol))
    }

    fn has_few_namesakes(&self, symbol: Symbol) -> bool {
        let name = &self[symbol].name;
        let family = self.family(symbol.file);
        !self.is_common_name(name)
            && self.definers(name, Some(family), Wanted::Callee).len() <= 10 * MAX_NAMESAKES
            && {
                let mut namesakes = self.defined(name, family, Wanted::Callee);
                namesakes.retain(|&other| {
                    self[other].has_body
                        && !self.overrides(other, symbol)
                        && !self.overrides(symbol, other)
                });
                namesakes.dedup_by_key(|other| (other.file, self[*other].owner.clone()));
                namesakes.len() <= 3
            }
    }

    /// The fields and properties that a member of an unknown receiver could be.
    pub(crate) fn fields_like(&self, site: Site) -> Vec<Symbol> {
        let name = self.outline(site.file).name_of(site.id).unwrap_or_default();
        let is_field = |&found: &Symbol| self[found].kind == Kind::Field || self.is_property(found);
        let own: Vec<_> = self.named(site.file, name).filter(is_field).collect();
        if !own.is_empty()
            || self.definers(name, Some(self.family(site.file)), Wanted::Anything).len()
                > 2 * MAX_NAMESAKES
        {
            return own;
        }
        self.defined(name, self.family(site.file), Wanted::Anything)
            .into_iter()
            .filter(is_field)
            .collect()
    }

    fn edge(&self, site: Site, callee: Symbol, link: Link) -> Edge {
        let line = self.outline(site.file).line_of(site.id);
        Edge { caller: self.scope_of(site), callee, file: site.file, line, site: Some(site), link }
    }

    /// The shortest chain of calls between two sets of definitions. A certain one is preferred.
    pub fn call_path(
        &self,
        from: &[Symbol],
        to: &[Symbol],
        most_steps: usize,
    ) -> Option<Vec<Edge>> {
        [Link::Bridge, Link::Name].into_iter().find_map(|weakest| {
            let mut reached: FxHashMap<Symbol, Option<(Symbol, Edge)>> =
                from.iter().map(|&start| (start, None)).collect();
            let mut pending: VecDeque<_> = from.iter().map(|&start| (start, 0)).collect();
            while let Some((caller, steps)) =
                pending.pop_front().filter(|&(_, steps)| steps < most_steps)
            {
                for edge in self.callees(caller).into_iter().filter(|edge| edge.link <= weakest) {
                    if to.contains(&edge.callee) {
                        let back = std::iter::successors(Some((caller, edge)), |(caller, _)| {
                            reached[caller]
                        });
                        let mut path: Vec<_> = back.map(|(_, edge)| edge).collect();
                        path.reverse();
                        return Some(path);
                    }
                    if self[edge.callee].kind.is_callable() && !reached.contains_key(&edge.callee) {
                        reached.insert(edge.callee, Some((caller, edge)));
                        pending.push_back((edge.callee, steps + 1));
                    }
                }
            }
            None
        })
    }
}

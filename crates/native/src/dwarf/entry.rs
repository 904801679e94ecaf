//! One debugging information entry, and the ways to get from it to others.

use gimli::{AttributeValue, DwAt, DwTag, UnitOffset};

use super::{Debug, Slice, Type, Unit};

/// Chains of references are short; a longer one is a loop.
pub(super) const MOST_HOPS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Entry<'d> {
    pub(super) debug: &'d Debug,
    pub(super) unit: &'d Unit,
    pub(super) offset: UnitOffset,
}

impl<'d> Entry<'d> {
    /// Tells entries apart.
    pub(crate) fn key(self) -> (usize, usize) {
        (std::ptr::from_ref(self.unit).addr(), self.offset.0)
    }

    pub(super) fn at(self, offset: UnitOffset) -> Self {
        Self { offset, ..self }
    }

    pub(super) fn tag(self) -> DwTag {
        let tag = || {
            Some(
                self.unit
                    .unit
                    .entries_raw(Some(self.offset))
                    .ok()?
                    .read_abbreviation()
                    .ok()??
                    .tag(),
            )
        };
        tag().unwrap_or(gimli::DW_TAG_null)
    }

    pub(super) fn attribute(self, name: DwAt) -> Option<AttributeValue<Slice>> {
        let mut raw = self.unit.unit.entries_raw(Some(self.offset)).ok()?;
        let specifications = raw.read_abbreviation().ok()??.attributes();
        let position =
            specifications.iter().position(|specification| specification.name() == name)?;
        raw.skip_attributes(&specifications[..position]).ok()?;
        Some(raw.read_attribute(specifications[position]).ok()?.value())
    }

    pub(super) fn number(self, name: DwAt) -> Option<u64> {
        match self.attribute(name)? {
            AttributeValue::FileIndex(index) => Some(index),
            AttributeValue::Sdata(number) => Some(number as u64),
            other => other.udata_value(),
        }
    }

    pub(super) fn reference(self, name: DwAt) -> Option<Self> {
        match self.attribute(name)? {
            AttributeValue::UnitRef(offset) => Some(self.at(offset)),
            AttributeValue::DebugInfoRef(offset) => {
                self.debug.entry_at(self.unit.is_supplement, offset)
            }
            AttributeValue::DebugInfoRefSup(offset) => self.debug.entry_at(true, offset),
            _ => None,
        }
    }

    /// This entry, then the abstract entry and the declaration that it inherits attributes from.
    fn origins(self) -> impl Iterator<Item = Self> {
        let mut next = Some((self, false));
        std::iter::from_fn(move || {
            let entry = match next.take()? {
                (entry, false) => entry,
                (entry, true) => (entry.reference(gimli::DW_AT_abstract_origin))
                    .or_else(|| entry.reference(gimli::DW_AT_specification))?,
            };
            next = Some((entry, true));
            Some(entry)
        })
        .take(MOST_HOPS)
    }

    fn inherited_text(self, name: DwAt) -> Option<String> {
        self.origins().find_map(|entry| {
            let text =
                entry.unit.dwarf.attr_string(&entry.unit.unit, entry.attribute(name)?).ok()?;
            Some(text.to_string_lossy().into_owned())
        })
    }

    pub(crate) fn name(self) -> Option<String> {
        self.inherited_text(gimli::DW_AT_name)
    }

    /// The mangled name where there is one, since that carries the namespaces and classes.
    pub(super) fn symbol_name(self) -> Option<String> {
        let linkage = self.inherited_text(gimli::DW_AT_linkage_name).filter(|_| !self.unit.is_c());
        linkage.or_else(|| self.qualified_name())
    }

    /// GCC gives no mangled name to a C++ function with internal linkage.
    fn qualified_name(self) -> Option<String> {
        let name = self.name()?;
        if self.unit.is_c() {
            return Some(name);
        }
        let declaration = self.origins().last()?;
        let mut parent = declaration.at(declaration.unit.unit.root_offset());
        let mut path = Vec::new();
        while let Some(child) =
            parent.children().take_while(|c| c.offset <= declaration.offset).last()
            && child.offset != declaration.offset
        {
            let is_namespace = child.tag() == gimli::DW_TAG_namespace;
            path.extend(
                child.name().or_else(|| is_namespace.then(|| "(anonymous namespace)".into())),
            );
            parent = child;
        }
        path.push(name);
        Some(path.join("::"))
    }

    pub(crate) fn declared_in(self) -> Option<String> {
        self.origins()
            .find_map(|entry| super::lines::file(entry.unit, entry.number(gimli::DW_AT_decl_file)?))
    }

    /// A variable's type, or what a function returns. `None` is `void`.
    pub(crate) fn value_type(self) -> Option<Type<'d>> {
        self.origins().find_map(|entry| entry.reference(gimli::DW_AT_type)).map(Type)
    }

    /// A function's parameters, in order.
    pub(crate) fn parameters(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.tag() == gimli::DW_TAG_formal_parameter)
    }

    pub(crate) fn is_rust(self) -> bool {
        self.unit.language == Some(gimli::DW_LANG_Rust)
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let mut walk = self.walk();
        std::iter::from_fn(move || {
            walk.as_mut()?.next(|_, _| false).map(|(offset, _)| self.at(offset))
        })
    }

    pub(super) fn walk(self) -> Option<Walk<'d>> {
        Walk::below(self.unit, self.offset)
    }
}

/// Visits the entries below one entry, leaping over subtrees where the compiler says how far.
pub(super) struct Walk<'d> {
    unit: &'d gimli::Unit<Slice>,
    raw: gimli::EntriesRaw<'d, Slice>,
    /// How many of the entries that are open were entered on request.
    depth: usize,
}

impl<'d> Walk<'d> {
    pub(super) fn below(unit: &'d Unit, parent: UnitOffset) -> Option<Self> {
        let mut raw = unit.unit.entries_raw(Some(parent)).ok()?;
        let abbreviation = raw.read_abbreviation().ok()?.filter(|entry| entry.has_children())?;
        raw.skip_attributes(abbreviation.attributes()).ok()?;
        Some(Self { unit: &unit.unit, raw, depth: 1 })
    }

    /// The next entry. Its children follow only if `enter` asks for them.
    #[inline]
    pub(super) fn next(
        &mut self,
        mut enter: impl FnMut(UnitOffset, DwTag) -> bool,
    ) -> Option<(UnitOffset, &'d gimli::Abbreviation)> {
        while self.depth > 0 {
            let offset = self.raw.next_offset();
            let Some(abbreviation) = self.raw.read_abbreviation().ok()? else {
                self.depth -= 1;
                continue;
            };
            if abbreviation.has_children() && !enter(offset, abbreviation.tag()) {
                self.skip_tree(abbreviation)?;
            } else {
                self.depth += usize::from(abbreviation.has_children());
                self.raw.skip_attributes(abbreviation.attributes()).ok()?;
            }
            return Some((offset, abbreviation));
        }
        None
    }

    fn skip_tree(&mut self, root: &gimli::Abbreviation) -> Option<()> {
        let mut open = self.skip(root)?;
        while open > 0 {
            match self.raw.read_abbreviation().ok()? {
                Some(abbreviation) => open += self.skip(abbreviation)?,
                None => open -= 1,
            }
        }
        Some(())
    }

    /// Skips an entry's attributes, and its children too if it can. Returns 1 if they still follow.
    #[inline]
    fn skip(&mut self, abbreviation: &gimli::Abbreviation) -> Option<usize> {
        match abbreviation.attributes() {
            [others @ .., last] if last.name() == gimli::DW_AT_sibling => {
                self.raw.skip_attributes(others).ok()?;
                if let AttributeValue::UnitRef(sibling) =
                    self.raw.read_attribute(*last).ok()?.raw_value()
                    && sibling > self.raw.next_offset()
                {
                    self.raw = self.unit.entries_raw(Some(sibling)).ok()?;
                    return Some(0);
                }
            }
            all => self.raw.skip_attributes(all).ok()?,
        }
        Some(abbreviation.has_children().into())
    }
}

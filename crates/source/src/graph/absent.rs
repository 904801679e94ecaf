//! Calls of what a snapshot does not define: what was removed, or lives in another repository.

use super::{Graph, Site, Symbol, occurrences};
use crate::syntax::{Definition, Family, Kind, Outline};

/// Enough of a definition to recognise its calls without it.
#[derive(Clone, Debug, PartialEq)]
pub struct Absent {
    name: String,
    owner: Option<String>,
    family: Family,
}

impl Absent {
    pub(crate) fn new(outline: &Outline, definition: &Definition) -> Self {
        let name = definition.owner.as_ref().filter(|_| definition.kind == Kind::Constructor);
        let name = name.unwrap_or(&definition.name).clone();
        Self { name, owner: definition.owner.clone(), family: outline.language.family }
    }
}

impl Graph<'_> {
    /// A symbol as other repositories would call it, unless it is private.
    pub fn export(&self, symbol: Symbol) -> Option<Absent> {
        let (outline, definition) = (self.outline(symbol.file), &self[symbol]);
        (!self.is_private(symbol)).then(|| Absent::new(outline, definition))
    }

    /// The callees that have its name and resolve to nothing here.
    pub fn calls_of_absent(&self, absent: &Absent) -> Vec<Site> {
        let is_common = self.is_common_name(&absent.name) || absent.name.starts_with("__");
        let mut files = self.holders(&absent.name, Some(absent.family));
        if let Some(owner) = absent.owner.as_ref().filter(|_| is_common) {
            files = self.filter(&files, |text| occurrences(text, owner).next().is_some());
        }
        self.parse_all(&files);
        let calls = files.into_iter().flat_map(|file| {
            let outline = self.outline(file);
            let fits = move |call: &&_| match absent.owner {
                Some(_) => true,
                None => !is_common || outline.receiver(call).is_none(),
            };
            let named = outline.calls.iter().filter(|call| call.name == absent.name).filter(fits);
            named.map(move |call| Site { file, id: call.callee })
        });
        let is_unresolved = |&site: &Site| {
            self.called(site).is_empty() && !matches!(self.target(site), super::Target::Local(_))
        };
        calls.filter(is_unresolved).collect()
    }
}

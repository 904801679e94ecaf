//! Calls through a field that holds a function, as C's tables of operations do.

use super::{Graph, Site, Symbol};
use crate::syntax::{Family, Shape};

/// A field with a name that more files use, such as `read`, joins everything to everything.
const MAX_FILES: usize = 300;

impl Graph<'_> {
    /// The callees that may run a function because `stored` puts it in a field.
    pub(super) fn calls_through_field(&self, function: Symbol, stored: Site) -> Vec<Site> {
        let outline = self.outline(stored.file);
        let is_stored = |value| match outline[outline.uncast(value)].shape {
            Shape::AddressOf(inner) => inner == stored.id,
            _ => outline.uncast(value) == stored.id,
        };
        let assignment =
            outline.assignments.iter().find(|found| found.value.is_some_and(is_stored));
        let field = assignment
            .map(|found| found.target)
            .filter(|&target| matches!(outline[target].shape, Shape::Member { .. }));
        let Some(name) = field
            .and_then(|field| outline.name_of(field))
            .filter(|_| outline.language.family == Family::C)
        else {
            return Vec::new();
        };
        let files = self.holders(name, Some(Family::C));
        if files.len() > MAX_FILES {
            return Vec::new();
        }
        let files = self.filter(&files, |text| {
            text.contains(&format!(">{name}(")) || text.contains(&format!(".{name}("))
        });
        self.parse_all(&files);
        let calls = files.into_iter().flat_map(|file| {
            self.outline(file).calls.iter().map(move |call| (Site { file, id: call.callee }, call))
        });
        let fitting = calls.filter(|&(callee, call)| {
            call.name == name
                && matches!(self[callee].shape, Shape::Member { .. })
                && self.accepts(function, callee, call)
                && self.called(callee).iter().all(|&found| !self[found].kind.is_callable())
        });
        fitting.map(|(callee, _)| callee).collect()
    }
}

//! Calls between a managed language and C or C++.

mod jni;
mod napi;

use super::{Edge, FileId, Graph, Site, Symbol};
use crate::syntax::{ExpressionId, Family, Shape};

/// A table row or a call that gives a native function a name, such as `{"add", NULL, Add}`.
struct Registration<'g> {
    name: &'g str,
    /// The string after the name: in JNI, the method's signature.
    signature: Option<&'g str>,
    function: Symbol,
    site: Site,
}

impl Graph<'_> {
    pub(super) fn bridges_into(&self, callee: Symbol) -> Vec<Edge> {
        match self.family(callee.file) {
            Family::C => jni::declarations(self, callee),
            Family::Jvm => jni::upcalls_to(self, callee),
            _ => Vec::new(),
        }
    }

    pub(super) fn bridges_out_of(&self, caller: Symbol) -> Vec<Edge> {
        match self.family(caller.file) {
            Family::C => jni::upcalls_from(self, caller),
            Family::Jvm => jni::implementations(self, caller),
            _ => Vec::new(),
        }
    }

    /// The files of C and its kin that have a name as a string.
    fn quoting(&self, name: &str) -> Vec<FileId> {
        let quoted = format!("\"{name}\"");
        self.files.filter(&self.holders(name, Some(Family::C)), |text| text.contains(&quoted))
    }

    fn registrations_named(&self, name: &str) -> Vec<Registration<'_>> {
        let files = self.quoting(name).into_iter();
        files.flat_map(|file| self.registrations(file, |found, _| found == name)).collect()
    }

    fn registrations_of(&self, function: Symbol) -> Vec<Registration<'_>> {
        let name = self[function].name.as_str();
        let is_static = self.outline(function.file).has_modifier(&self[function], "static")
            && self[function].owner.is_none();
        let files =
            if is_static { vec![function.file] } else { self.holders(name, Some(Family::C)) };
        let files = self
            .files
            .filter(&files, |text| text.contains("JNINativeMethod") || napi::is_addon(text));
        let mut found: Vec<_> = files
            .into_iter()
            .flat_map(|file| self.registrations(file, |_, named| named == name))
            .collect();
        found.retain(|registration| registration.function == function);
        found
    }

    /// A file's registrations, of those whose string and function name pass a test.
    fn registrations(
        &self,
        file: FileId,
        test: impl Fn(&str, &str) -> bool,
    ) -> Vec<Registration<'_>> {
        let outline = self.outline(file);
        let mut found = Vec::new();
        for id in outline.expression_ids() {
            let items = self.items(Site { file, id });
            // node-addon-api wraps both the name and the function in a call.
            let items: Vec<_> = items
                .into_iter()
                .flat_map(|item| match self.items(Site { file, id: item }) {
                    inner if inner.is_empty() || outline.call(item).is_none() => vec![item],
                    inner => inner,
                })
                .collect();
            let mut strings = items.iter().filter_map(|&item| outline.string(item));
            let (Some(name), signature) = (strings.next(), strings.next()) else { continue };
            for item in items {
                let item = match outline[item].shape {
                    Shape::AddressOf(inner) => inner,
                    _ => item,
                };
                if outline.name_of(item).is_some_and(|function| test(name, function)) {
                    let site = Site { file, id: item };
                    let functions = self.target(site).symbols().to_vec();
                    let functions = functions.into_iter().filter(|&function| {
                        self[function].kind.is_callable() && self[function].has_body
                    });
                    found.extend(functions.map(|function| Registration {
                        name,
                        signature,
                        function,
                        site,
                    }));
                }
            }
        }
        found.dedup_by_key(|registration| (registration.site, registration.function));
        found
    }

    /// The items of a list or the arguments of a call, without their casts.
    fn items(&self, site: Site) -> Vec<ExpressionId> {
        let outline = self.outline(site.file);
        let items = match (&self[site].shape, outline.call(site.id)) {
            (Shape::List(items), _) => items.to_vec(),
            (_, Some(call)) => call.arguments.iter().map(|argument| argument.value).collect(),
            _ => Vec::new(),
        };
        items.into_iter().map(|item| outline.uncast(item)).collect()
    }
}

//! N-API, as Node.js and HarmonyOS have it: an addon registers functions under names.

use crate::graph::names::prefer;
use crate::graph::{Graph, Symbol, paths};
use crate::syntax::Family;

pub(super) fn is_addon(text: &str) -> bool {
    ["napi_", "Napi::", "NAPI_", "NODE_SET_", "Nan::"].iter().any(|mark| text.contains(mark))
}

impl Graph<'_> {
    /// The native functions that `addon.name(…)` runs.
    pub(in crate::graph) fn registered_as(&self, addon: &str, name: &str) -> Vec<Symbol> {
        let mut registrations = self.registrations_named(name);
        registrations.retain(|found| is_addon(self.text(found.site.file)));
        // `libentry.so` registers itself as "entry", and `cart.node` as `cart`.
        let module = paths::stem(addon).trim_start_matches("lib");
        let marks = [format!("\"{module}\""), format!("({module},")];
        let is_in_module = |function: Symbol| {
            let mut sites = registrations.iter().filter(|found| found.function == function);
            sites.any(|found| marks.iter().any(|mark| self.text(found.site.file).contains(mark)))
        };
        let mut functions: Vec<_> = registrations.iter().map(|found| found.function).collect();
        functions.dedup();
        prefer(&mut functions, is_in_module);
        functions
    }

    /// The names by which scripts call a native function.
    pub(in crate::graph) fn script_names(&self, function: Symbol) -> Vec<&str> {
        if self.family(function.file) != Family::C || !self[function].kind.is_callable() {
            return Vec::new();
        }
        let registrations = self.registrations_of(function).into_iter();
        registrations
            .filter(|found| is_addon(self.text(found.site.file)))
            .map(|found| found.name)
            .collect()
    }
}

//! Symbols and calls across the files of a snapshot, with no build.
//!
//! Nothing is computed ahead. A question names a symbol; a text search finds the files that hold
//! its name; only those, and what their imports lead to, are parsed. A name is resolved through
//! scopes (`names`), imports (`modules`), the types of values (`values`) and inheritance
//! (`members`). Where that settles on one definition the edge is certain; otherwise it is possible.

mod absent;
mod bridges;
mod calls;
mod edges;
mod files;
mod members;
mod modules;
mod names;
mod paths;
mod pointers;
mod query;
mod scip;
mod search;
mod type_text;
mod uses;
mod values;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::ops::Index;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::absent::Absent;
pub use self::edges::{Edge, Link};
pub use self::files::{Budget, FileId};
pub(crate) use self::names::Target;
pub use self::scip::{ScipError, ScipImport};
pub(crate) use self::search::{first_word, occurrences};
pub use self::uses::{Reference, Role};
use crate::syntax::{Definition, DefinitionId, Expression, ExpressionId, Family, Kind, Outline};
use crate::{Indexed, Result};

/// How many lookups may wait on each other, as those of a long chain of calls do.
const MAX_NESTING: u32 = 48;

/// Answers questions about one snapshot, and remembers what it has worked out.
pub struct Graph<'s> {
    files: files::Files<'s>,
    scip: scip::Store,
    includes: modules::Includes,
    nesting: Cell<u32>,
    holders: Memo<String, Rc<[search::Holder]>>,
    targets: Memo<Site, Target>,
    exports: Memo<(FileId, String), Option<Target>>,
    modules: Memo<(FileId, Option<DefinitionId>, String), Option<modules::Module>>,
    ambient: Memo<(FileId, Option<DefinitionId>, String, search::Wanted), Option<Target>>,
    values: Memo<Site, values::Value>,
    rarity: Memo<Symbol, bool>,
    held: Memo<Symbol, values::Value>,
    bases: Memo<Symbol, Rc<members::Bases>>,
    members: Memo<(Symbol, String), Vec<Symbol>>,
}

/// A definition in some file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub file: FileId,
    pub id: DefinitionId,
}

/// An expression in some file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: FileId,
    pub id: ExpressionId,
}

impl Site {
    /// Another expression of the same file.
    pub fn with(self, id: ExpressionId) -> Self {
        Self { id, ..self }
    }
}

/// A symbol as it is shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Described {
    pub path: String,
    pub line: u32,
    pub last_line: u32,
    /// As `Class.method`.
    pub name: String,
    pub kind: Kind,
    /// The line that names it.
    pub text: String,
}

impl<'s> Graph<'s> {
    pub fn new(indexed: &'s Indexed, budget: Budget) -> Result<Self> {
        Ok(Self {
            files: files::Files::new(indexed, budget)?,
            scip: scip::Store::default(),
            includes: modules::Includes::default(),
            nesting: Cell::new(0),
            holders: Memo::default(),
            targets: Memo::default(),
            exports: Memo::default(),
            modules: Memo::default(),
            ambient: Memo::default(),
            values: Memo::default(),
            rarity: Memo::default(),
            held: Memo::default(),
            bases: Memo::default(),
            members: Memo::default(),
        })
    }

    /// Names the folder that holds this repository's imported SCIP index, if it has one.
    pub fn with_scip(self, folder: PathBuf) -> Self {
        Self { scip: scip::Store::at(folder), ..self }
    }

    pub fn file(&self, path: &str) -> Option<FileId> {
        self.files.find(path)
    }

    pub fn path(&self, file: FileId) -> &'s str {
        self.files.path(file)
    }

    /// Empty for a file that is not code, cannot be read or is beyond the budget.
    pub fn outline(&self, file: FileId) -> &Outline {
        &self.files.parsed(file).outline
    }

    /// What has been left out of the answers so far, each as a sentence.
    pub fn gaps(&self) -> Vec<String> {
        self.files.gaps()
    }

    pub fn is_out_of_time(&self) -> bool {
        self.files.is_out_of_time()
    }

    pub fn describe(&self, symbol: Symbol) -> Described {
        let definition = &self[symbol];
        Described {
            path: self.path(symbol.file).to_owned(),
            line: definition.line,
            last_line: *definition.lines.end(),
            name: definition.qualified.clone(),
            kind: definition.kind,
            text: self.line(symbol.file, definition.line),
        }
    }

    /// A line of code to show.
    pub fn line(&self, file: FileId, number: u32) -> String {
        shortened(self.outline(file).line(number))
    }

    /// The innermost definition around an expression.
    pub fn scope_of(&self, site: Site) -> Option<Symbol> {
        self[site].scope.map(|id| Symbol { file: site.file, id })
    }

    fn parent(&self, symbol: Symbol) -> Option<Symbol> {
        self[symbol].parent.map(|id| Symbol { id, ..symbol })
    }

    fn family(&self, file: FileId) -> Family {
        self.outline(file).language.family
    }

    /// Runs a lookup that another waits on, unless too many already wait.
    fn nested<T: Default>(&self, lookup: impl FnOnce() -> T) -> T {
        if self.nesting.get() >= MAX_NESTING {
            return T::default();
        }
        self.nesting.update(|depth| depth + 1);
        let found = lookup();
        self.nesting.update(|depth| depth - 1);
        found
    }
}

/// A line trimmed, and cut short if it is minified.
pub(crate) fn shortened(line: &str) -> String {
    const LONGEST: usize = 300;
    let line = line.trim();
    match line.len() > LONGEST {
        true => format!("{}…", &line[..line.floor_char_boundary(LONGEST)]),
        false => line.to_owned(),
    }
}

impl Index<Symbol> for Graph<'_> {
    type Output = Definition;

    fn index(&self, symbol: Symbol) -> &Definition {
        &self.outline(symbol.file)[symbol.id]
    }
}

impl Index<Site> for Graph<'_> {
    type Output = Expression;

    fn index(&self, site: Site) -> &Expression {
        &self.outline(site.file)[site.id]
    }
}

/// Remembers answers. A question that leads back to itself gets the default one.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone + Default> Memo<K, V> {
    fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), V::default());
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}

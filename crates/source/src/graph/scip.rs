//! A compiler's own answers, from a SCIP index, in place of inferred ones.
//!
//! An import writes one table per file, named after the file's path and content. So a table
//! serves every commit in which that file is unchanged, and no other.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::files::content_id;
use super::{FileId, Graph, Memo, Site, Symbol, Target, paths};
use crate::syntax::{Kind, Outline};

#[derive(Debug, thiserror::Error)]
pub enum ScipError {
    #[error("this is not a SCIP index: {0}")]
    Malformed(#[from] prost::DecodeError),
    #[error("the index has no documents")]
    Empty,
    #[error("none of the index's {0} documents matches a source file at this revision")]
    Unrelated(usize),
    #[error("cannot save the index in {}: {cause}", folder.display())]
    Unsaved { folder: PathBuf, cause: std::io::Error },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScipImport {
    pub files: usize,
    pub references: usize,
    /// Documents that are not in the repository, or have changed since they were indexed.
    pub skipped: Vec<String>,
}

#[derive(Message)]
struct Index {
    #[prost(message, repeated, tag = "2")]
    documents: Vec<Document>,
}

#[derive(Message)]
struct Document {
    #[prost(string, tag = "1")]
    relative_path: String,
    #[prost(message, repeated, tag = "2")]
    occurrences: Vec<Occurrence>,
}

#[derive(Message)]
struct Occurrence {
    /// Starts with the line and the column, both from 0.
    #[prost(int32, repeated, tag = "1")]
    range: Vec<i32>,
    #[prost(string, tag = "2")]
    symbol: String,
    #[prost(int32, tag = "3")]
    symbol_roles: i32,
    /// What newer indexers write in place of `range`.
    #[prost(message, optional, tag = "8")]
    single_line_range: Option<Start>,
}

#[derive(Message)]
struct Start {
    #[prost(int32, tag = "1")]
    line: i32,
    #[prost(int32, tag = "2")]
    column: i32,
}

const DEFINITION_ROLE: i32 = 1;

/// By the offset of a name, the definitions that it means. None means that it is defined elsewhere.
type Table = FxHashMap<u32, Vec<Address>>;

#[derive(Serialize, Deserialize)]
struct Address {
    path: String,
    qualified: String,
    line: u32,
}

#[derive(Default)]
pub(super) struct Store {
    folder: Option<PathBuf>,
    tables: Memo<FileId, Rc<Table>>,
}

impl Store {
    pub(super) fn at(folder: PathBuf) -> Self {
        Self { folder: Some(folder).filter(|folder| folder.is_dir()), ..Self::default() }
    }
}

impl Graph<'_> {
    /// What the imported index says that a name means, else what `infer` says.
    pub(super) fn corrected(&self, site: Site, infer: impl FnOnce() -> Target) -> Target {
        let Some(folder) = &self.scip.folder else { return infer() };
        let table = self.scip.tables.get(site.file, || {
            let bytes = fs::read(folder.join(self.table_name(site.file))).unwrap_or_default();
            Rc::new(postcard::from_bytes(&bytes).unwrap_or_default())
        });
        let start = self.outline(site.file).name_span(site.id).map(|span| span.start);
        let Some(addresses) = start.and_then(|start| table.get(&start)) else { return infer() };
        Target::of(addresses.iter().filter_map(|address| self.symbol_at(address))).unwrap_or_else(
            || {
                // An index of one project also calls the repository's other projects external.
                match infer() {
                    Target::Unknown if addresses.is_empty() => Target::Outside,
                    inferred => inferred,
                }
            },
        )
    }

    fn table_name(&self, file: FileId) -> String {
        let id = content_id(&format!("{}\0{}", self.path(file), self.text(file)));
        id.map(|id| id.to_string()).unwrap_or_default()
    }

    /// The definition may have moved within its file since it was indexed.
    fn symbol_at(&self, address: &Address) -> Option<Symbol> {
        let file = self.file(&address.path)?;
        let outline = self.outline(file);
        let namesakes =
            outline.definition_ids().filter(|&id| outline[id].qualified == address.qualified);
        let id = namesakes.min_by_key(|&id| outline[id].line.abs_diff(address.line))?;
        Some(Symbol { file, id })
    }

    /// Reads an index that was made from this snapshot into `folder`, replacing what was there.
    pub fn import_scip(&self, bytes: &[u8], folder: &Path) -> Result<ScipImport, ScipError> {
        let documents = Index::decode(bytes)?.documents;
        if documents.is_empty() {
            return Err(ScipError::Empty);
        }
        let root = self.project_root(&documents);
        let file_of = |document: &Document| {
            self.file(&paths::join(root, &document.relative_path.replace('\\', "/")))
        };
        self.files.parse_all(&documents.iter().filter_map(file_of).collect::<Vec<_>>());

        let mut import = ScipImport::default();
        let mut current = Vec::new();
        for document in &documents {
            match file_of(document).and_then(|file| Some((file, self.place(file, document)?))) {
                Some(placed) => current.push(placed),
                None => import.skipped.push(document.relative_path.clone()),
            }
        }
        if current.is_empty() {
            return Err(ScipError::Unrelated(documents.len()));
        }
        let mut definitions = FxHashMap::<&str, Vec<Symbol>>::default();
        for occurrence in documents
            .iter()
            .flat_map(|document| &document.occurrences)
            .filter(|found| found.defines())
        {
            definitions.entry(&occurrence.symbol).or_default();
        }
        for (file, placed) in &current {
            let outline = self.outline(*file);
            let by_offset: FxHashMap<_, _> =
                outline.definition_ids().map(|id| (outline[id].head.end, id)).collect();
            for (offset, occurrence) in placed.iter().filter(|(_, found)| found.defines()) {
                // A constructor is named by its class, which is how calls find it.
                let id = by_offset.get(offset).filter(|&&id| outline[id].kind != Kind::Constructor);
                definitions
                    .entry(&occurrence.symbol)
                    .or_default()
                    .extend(id.map(|&id| Symbol { file: *file, id }));
            }
        }
        let tables = current.iter().map(|(file, placed)| {
            let table = self.table(placed, &definitions);
            import.files += 1;
            import.references += table.values().filter(|addresses| !addresses.is_empty()).count();
            (self.table_name(*file), postcard::to_allocvec(&table).unwrap_or_default())
        });
        save(folder, tables)
            .map_err(|cause| ScipError::Unsaved { folder: folder.to_owned(), cause })?;
        Ok(import)
    }

    fn table(
        &self,
        placed: &[(u32, &Occurrence)],
        definitions: &FxHashMap<&str, Vec<Symbol>>,
    ) -> Table {
        let mut table = Table::default();
        for (offset, occurrence) in placed.iter().filter(|(_, found)| !found.defines()) {
            let symbols = definitions.get(occurrence.symbol.as_str());
            // What is defined here but is no symbol of ours, such as a parameter, is left to us.
            if symbols.is_none_or(|symbols| !symbols.is_empty()) {
                table.entry(*offset).or_default().extend(symbols.into_iter().flatten().map(
                    |&symbol| Address {
                        path: self.path(symbol.file).to_owned(),
                        qualified: self[symbol].qualified.clone(),
                        line: self[symbol].line,
                    },
                ));
            }
        }
        table
    }

    /// The folder that the documents' paths start from: the one under which most are found.
    fn project_root(&self, documents: &[Document]) -> &str {
        let mut votes = FxHashMap::<&str, usize>::default();
        for path in documents.iter().map(|document| document.relative_path.replace('\\', "/")) {
            for &file in self.files.with_stem(paths::stem(&path)) {
                if let Some(root) = paths::strip_ending(self.path(file), &path) {
                    *votes.entry(root).or_default() += 1;
                }
            }
        }
        votes
            .into_iter()
            .max_by_key(|&(root, count)| (count, std::cmp::Reverse((root.len(), root))))
            .map_or("", |(root, _)| root)
    }

    /// Gives each occurrence its offset, or `None` if the file is not what was indexed.
    fn place<'d>(
        &self,
        file: FileId,
        document: &'d Document,
    ) -> Option<Vec<(u32, &'d Occurrence)>> {
        let outline = self.outline(file);
        let names =
            outline.expression_ids().filter_map(|id| outline.name_span(id)).map(|span| span.start);
        let names: FxHashSet<_> =
            names.chain(outline.definitions.iter().map(|found| found.head.end)).collect();
        let global: Vec<_> = document
            .occurrences
            .iter()
            .filter(|found| !found.symbol.starts_with("local "))
            .collect();
        let (mut placed, mut misplaced) = (Vec::new(), 0);
        for &occurrence in &global {
            let offsets = occurrence.offsets(outline);
            let word = |offset: u32| {
                super::first_word(self.text(file).get(offset as usize..).unwrap_or_default())
            };
            match offsets.iter().find(|&&offset| occurrence.symbol.contains(word(offset))) {
                Some(offset) if names.contains(offset) => placed.push((*offset, occurrence)),
                Some(_) => {}
                None => misplaced += 1,
            }
        }
        // Keywords, aliases and operators are occurrences too, and are not spelled as their symbols.
        (misplaced <= global.len().div_ceil(2)).then_some(placed)
    }
}

impl Occurrence {
    fn defines(&self) -> bool {
        self.symbol_roles & DEFINITION_ROLE != 0
    }

    /// Where it starts if columns count bytes, UTF-16 units or characters. Few indexers say which.
    fn offsets(&self, outline: &Outline) -> Vec<u32> {
        let (line, column) = match (&self.range[..], &self.single_line_range) {
            (_, Some(start)) => (start.line, start.column),
            (&[line, column, ..], _) => (line, column),
            _ => return Vec::new(),
        };
        let (line, column) = (line.unsigned_abs() + 1, column.unsigned_abs() as usize);
        let text = outline.line(line);
        let widths: [fn(char) -> usize; 3] = [char::len_utf8, char::len_utf16, |_| 1];
        let within = widths.into_iter().filter_map(|width| {
            let mut counted = 0;
            text.char_indices().find_map(|(at, c)| {
                counted += width(c);
                (counted > column).then_some(at)
            })
        });
        within.map(|at| outline.line_start(line) + at as u32).collect()
    }
}

/// Fills a new folder and swaps it in, so that a failed import leaves the last one whole.
fn save(folder: &Path, tables: impl Iterator<Item = (String, Vec<u8>)>) -> std::io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let fresh = scratch.path().join("new");
    fs::create_dir(&fresh)?;
    for (name, table) in tables {
        fs::write(fresh.join(name), table)?;
    }
    if folder.exists() {
        fs::rename(folder, scratch.path().join("old"))?;
    }
    fs::rename(fresh, folder)
}

//! Tells the kinds of symbol file apart by their contents.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::{BuildId, Image, breakpad, pdb, proguard, source_map, table};
use crate::raw;

#[derive(Clone)]
pub(crate) struct SymbolFile {
    pub(crate) path: PathBuf,
    pub(crate) data: Bytes,
    pub(crate) kind: Kind,
    pub(crate) id: Option<BuildId>,
    /// The name of the module that it describes.
    pub(crate) name: String,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Image(Arc<Image>),
    Breakpad,
    Pdb,
    Table,
    Proguard,
    SourceMap,
}

impl Kind {
    /// Also the extension under which the cache keeps it.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Image(image) if image.has_code() && image.has_dwarf() => "unstripped",
            Self::Image(image) if image.has_code() => "binary",
            Self::Image(_) => "debug",
            Self::Breakpad => "breakpad",
            Self::Pdb => "pdb",
            Self::Table => "table",
            Self::Proguard => "mapping",
            Self::SourceMap => "sourcemap",
        }
    }
}

impl SymbolFile {
    /// Nothing, for a file that is missing or holds no symbols.
    pub(crate) fn all_in(path: &Path) -> Vec<Self> {
        let Ok(data) = raw::map(path) else { return Vec::new() };
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        let file = |kind, id, data, name: &str| Self {
            path: path.to_owned(),
            data,
            kind,
            id,
            name: name.to_owned(),
        };
        let images = Image::all_in(path, &data);
        if !images.is_empty() {
            let image = |image: Image| {
                let (id, data) = (image.id.clone(), image.data.clone());
                file(Kind::Image(Arc::new(image)), id, data, &own_name)
            };
            return images.into_iter().map(image).collect();
        }
        let text = without_byte_order_mark(&data);
        let (kind, id, name) = if table::is_table(&data) {
            (Kind::Table, path.file_stem().and_then(|id| BuildId::parse(id.to_str()?)), None)
        } else if let Some(id) = pdb::identify(&data) {
            (Kind::Pdb, Some(id), None)
        } else if let Some((id, name)) = breakpad::identify(&text) {
            (Kind::Breakpad, id, Some(name))
        } else if let Some(id) = source_map::identify(&text) {
            (Kind::SourceMap, id, None)
        } else if let Some(id) = proguard::identify(&text) {
            (Kind::Proguard, id, None)
        } else {
            return Vec::new();
        };
        vec![file(kind, id, text, name.as_deref().unwrap_or(&own_name))]
    }

    pub(crate) fn all_under(path: &Path) -> Vec<Self> {
        use rayon::prelude::*;
        let entries =
            walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let paths: Vec<_> = entries
            .filter_entry(|entry| entry.file_name() != ".git")
            .filter_map(|entry| Some(entry.ok()?.into_path()).filter(|path| path.is_file()))
            .collect();
        paths.par_iter().flat_map_iter(|path| Self::all_in(path)).collect()
    }
}

/// Text as UTF-8, whichever way an editor saved it.
fn without_byte_order_mark(data: &Bytes) -> Bytes {
    match encoding_rs::Encoding::for_bom(data) {
        Some((encoding, _)) => encoding.decode(data).0.into_owned().into(),
        None => data.clone(),
    }
}

/// Lines as the parsers want them: each ended by a line feed alone, and none blank or padded.
pub(super) fn tidy(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii_end);
    lines
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, b"\n"])
        .collect::<Vec<_>>()
        .concat()
}

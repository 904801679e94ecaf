//! The files of a snapshot that can hold a fault, with their terms.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lexical::Document;
use super::report::Terms;
use super::roles::{self, Role};
use super::signals::Clue;
use super::words::{Bag, Tokenizer};
use crate::text::as_text;
use crate::{Derived, File, Index, Objects, Result, Snapshot};

/// Larger files are data, and are ranked by their path alone.
const MAX_CODE_BYTES: usize = 2 << 20;
const MAX_OTHER_BYTES: usize = 256 << 10;

/// Three lists in the same order.
pub(super) struct Corpus<'a> {
    pub(super) files: Vec<&'a File>,
    pub(super) roles: Vec<Role>,
    pub(super) documents: Vec<Document<'a>>,
    /// Why some files are known by their path alone.
    pub(super) partial: Option<String>,
}

impl<'a> Corpus<'a> {
    pub(super) fn load(index: &Index, snapshot: &'a Snapshot, cache: &'a Derived) -> Result<Self> {
        let ranked =
            snapshot.files()?.par_iter().filter_map(|file| Some((file, Role::of(&file.path)?)));
        let (files, roles): (Vec<_>, Vec<_>) = ranked.unzip();
        let repository = snapshot.repository();
        let done = AtomicUsize::new(0);
        let loaded = in_parallel(snapshot, files.len(), |number, objects, tokenizer| {
            let (file, role) = (files[number], roles[number]);
            let bag = file.blob_id().and_then(|id| {
                cache.get_or_compute(id, || {
                    let limit = if role.is_code { MAX_CODE_BYTES } else { MAX_OTHER_BYTES };
                    let text = text_of(file, objects)?;
                    Ok(Bag::of(if text.len() <= limit { &text } else { "" }, tokenizer)
                        .0
                        .into_owned())
                })
            });
            let (bag, problem) = match bag {
                Ok(bytes) => (Bag(bytes), None),
                Err(error) => (Bag::of("", tokenizer), Some(format!("{}: {error}", file.path))),
            };
            index.report(repository, done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            (document(file, role, bag, tokenizer), problem)
        });
        let (documents, problems): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
        let problems: Vec<_> = problems.into_iter().flatten().collect();
        let partial = problems.first().map(|first| {
            format!(
                "{} of the files could not be read and were ranked by path alone, such as {first}",
                problems.len()
            )
        });
        let mut corpus = Self { files, roles, documents, partial };
        corpus.mark_languages();
        Ok(corpus)
    }

    pub(super) fn find_terms(&mut self, terms: &Terms) {
        self.documents.par_iter_mut().for_each(|document| document.find_terms(terms));
    }

    /// A fault is more likely in the repository's main language than in its helper scripts.
    fn mark_languages(&mut self) {
        let mut words = FxHashMap::<&str, f32>::default();
        for (file, document) in
            self.files.iter().zip(&self.documents).filter(|(_, document)| document.is_typical)
        {
            *words.entry(roles::extension(&file.path)).or_default() += document.bag.length() as f32;
        }
        let most = words.values().copied().fold(1.0, f32::max);
        for (file, document) in self.files.iter().zip(&mut self.documents) {
            let share = words.get(roles::extension(&file.path)).map_or(0.0, |words| words / most);
            document.evidence.values[Clue::PriorLanguage] = share.sqrt();
        }
    }
}

fn document<'a>(file: &File, role: Role, bag: Bag<'a>, tokenizer: &mut Tokenizer) -> Document<'a> {
    let (folder, name) = roles::module_of(&file.path);
    let mut document = Document::new(bag, name, folder, tokenizer);
    let Document { bag, evidence, is_typical, .. } = &mut document;
    *is_typical = role.is_typical();
    role.mark(evidence);
    if bag.is_generated() {
        evidence.flag(Clue::AgainstGenerated, true);
    }
    evidence.flag(Clue::AgainstDeprecated, bag.is_deprecated());
    document
}

/// Empty for a binary file.
pub(super) fn text_of(file: &File, objects: &Objects) -> Result<String> {
    let bytes = file.read(objects)?;
    Ok(String::from_utf8_lossy(&as_text(&bytes).unwrap_or_default()).into_owned())
}

/// `work` for each number below `count`, in order. A thread keeps one reader and one tokenizer
/// throughout, for their caches; rayon's `map_init` would make them again and again.
pub(super) fn in_parallel<T: Send>(
    snapshot: &Snapshot,
    count: usize,
    work: impl Fn(usize, &Objects, &mut Tokenizer) -> T + Sync,
) -> Vec<T> {
    let threads = rayon::current_num_threads().min(count);
    let batch = (count / 256).max(1);
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let (objects, mut tokenizer) = (snapshot.repository().objects(), Tokenizer::new());
        let starts = std::iter::repeat_with(|| next.fetch_add(batch, Ordering::Relaxed))
            .take_while(|&start| start < count);
        let numbers = starts.flat_map(|start| start..count.min(start + batch));
        numbers.map(|number| (number, work(number, &objects, &mut tokenizer))).collect::<Vec<_>>()
    };
    let mut done: Vec<_> = (0..threads).into_par_iter().flat_map_iter(worker).collect();
    done.sort_by_cached_key(|&(number, _)| number);
    done.into_iter().map(|(_, result)| result).collect()
}

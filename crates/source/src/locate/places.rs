//! Finds the files that a report's frames, paths and module names stand for.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::report::{Mention, Source};
use super::roles::module_of;
use super::signals::Clue;

/// A name shared by more files says nothing.
const MAX_NAMESAKES: usize = 8;

/// A place that a report points at.
pub(super) struct Place<'a> {
    pub(super) file: usize,
    pub(super) mention: &'a Mention,
    /// Of a frame: how many frames of the repository are inside it.
    pub(super) depth: usize,
}

/// Paths by their last part, to find those that end as a mention does.
struct Suffixes(FxHashMap<String, Vec<(usize, String)>>);

impl Suffixes {
    fn new(paths: impl Iterator<Item = (usize, String)>) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (file, path) in paths {
            by_name
                .entry(path.rsplit('/').next().unwrap_or_default().to_owned())
                .or_default()
                .push((file, path));
        }
        Self(by_name)
    }

    /// The files that share the most trailing parts with `path`, how many parts those are, and
    /// whether they are all of either path.
    fn best(&self, path: &str) -> (Vec<usize>, usize, bool) {
        let shared = |other: &str| {
            other.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b).count()
        };
        let namesakes =
            self.0.get(path.rsplit('/').next().unwrap_or_default()).map_or(&[][..], Vec::as_slice);
        let most = namesakes.iter().map(|(_, other)| shared(other)).max().unwrap_or(0);
        let best = namesakes.iter().filter(|(_, other)| shared(other) == most);
        let is_whole = best
            .clone()
            .any(|(_, other)| [other, path].iter().any(|one| one.split('/').count() == most));
        (best.map(|&(file, _)| file).collect(), most, is_whole)
    }
}

pub(super) fn mark<'a>(corpus: &mut Corpus, mentions: &'a [Mention]) -> Vec<Place<'a>> {
    let paths = || corpus.files.iter().map(|file| file.path.as_str()).enumerate();
    let files = Suffixes::new(paths().map(|(file, path)| (file, path.to_owned())));
    let code = || paths().filter(|&(file, _)| corpus.documents[file].is_typical);
    let modules = Suffixes::new(
        code().map(|(file, path)| (file, <[&str; 2]>::from(module_of(path)).join("/"))),
    );
    let folders = Suffixes::new(
        code().filter_map(|(file, path)| Some((file, path.rsplit_once('/')?.0.to_owned()))),
    );

    let (mut places, mut depth) = (Vec::new(), 0);
    for mention in mentions {
        let path = mention.path.trim_start_matches(['.', '/']);
        if mention.source == Source::Module {
            mark_module(corpus, &modules, Clue::ModuleNamed, path);
            mark_module(corpus, &folders, Clue::FolderNamed, path);
            continue;
        }
        let (found, shared, is_whole) = files.best(path);
        // A dependency's `utils.py` is not ours.
        let certainty = if shared > 1 || is_whole { 1.0 } else { 0.25 } / found.len() as f32;
        for &file in found.iter().filter(|_| found.len() <= MAX_NAMESAKES) {
            let evidence = &mut corpus.documents[file].evidence;
            if mention.source == Source::Frame {
                let line = mention.line.map(|line| format!(" at line {line}")).unwrap_or_default();
                evidence.raise(Clue::OnStack, certainty, || format!("on the stack{line}"));
                evidence.raise(
                    Clue::FrameDepth,
                    certainty / (1.0 + depth as f32 / 2.0),
                    String::new,
                );
                evidence.raise(
                    Clue::InnermostFrame,
                    certainty * f32::from(depth == 0),
                    String::new,
                );
            } else {
                evidence
                    .raise(Clue::PathNamed, certainty, || "the report names this file".to_owned());
            }
            if certainty >= 0.5 {
                places.push(Place { file, mention, depth });
            }
        }
        let is_ours =
            certainty >= 0.5 && found.iter().any(|&file| corpus.documents[file].is_typical);
        depth += usize::from(mention.source == Source::Frame && is_ours);
    }
    places
}

/// Marks what the longest start of `path` names; the rest of it is members.
fn mark_module(corpus: &mut Corpus, known: &Suffixes, clue: Clue, path: &str) {
    let starts =
        std::iter::successors(Some(path), |start| start.rsplit_once('/').map(|(start, _)| start));
    let named = starts
        .take(MAX_NAMESAKES)
        .map(|start| (start, known.best(start)))
        .find(|(_, (_, shared, _))| *shared > 1);
    let Some((start, (found, ..))) = named else { return };
    for &file in &found {
        let note = || format!("the report names `{}`", start.replace('/', "."));
        corpus.documents[file].evidence.raise(clue, (found.len() as f32).sqrt().recip(), note);
    }
}

//! Finds the file that a frame names, across repositories and with no set-up.
//!
//! A frame's path is as it was on the machine that built or ran the code, so only its end can be
//! trusted. Where the ends of two paths do not settle it, the file's content does.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use whodunit_case::Frame;

use crate::{Result, Snapshot};

/// What follows one of these is the path within a package, which must match whole.
const PACKAGE_ROOTS: &[&str] = &[
    "site-packages",
    "dist-packages",
    "node_modules",
    "vendor",
    "gems",
    "registry",
    "mod",
    "rustc",
    "include",
    "Lib",
];
const JVM_ENDINGS: &[&str] = &[".java", ".kt", ".scala", ".groovy"];
/// Files of one name that are opened to tell them apart.
const MOST_OPENED: usize = 24;

/// A file in one of the snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameFile<'s> {
    pub snapshot: usize,
    pub path: &'s str,
}

#[derive(Clone, Copy, Debug)]
pub struct Mapped<'s> {
    pub file: FrameFile<'s>,
    /// Another file that fits as well.
    pub rival: Option<FrameFile<'s>>,
}

type FrameKey = (Option<String>, Option<String>, Option<u32>);

pub struct FrameFiles<'s> {
    snapshots: &'s [Snapshot],
    by_name: FxHashMap<&'s str, Vec<FrameFile<'s>>>,
    found: RefCell<FxHashMap<FrameKey, Option<Mapped<'s>>>>,
    texts: RefCell<FxHashMap<FrameFile<'s>, Option<Rc<str>>>>,
}

impl<'s> FrameFiles<'s> {
    pub fn new(snapshots: &'s [Snapshot]) -> Result<Self> {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (snapshot, files) in snapshots.iter().map(Snapshot::files).enumerate() {
            for file in files? {
                by_name
                    .entry(file.name())
                    .or_default()
                    .push(FrameFile { snapshot, path: &file.path });
            }
        }
        Ok(Self { snapshots, by_name, found: RefCell::default(), texts: RefCell::default() })
    }

    pub fn snapshots(&self) -> &'s [Snapshot] {
        self.snapshots
    }

    /// None for a blob that a partial clone lacks.
    pub fn text(&self, file: FrameFile<'s>) -> Option<Rc<str>> {
        let read = || self.snapshots[file.snapshot].read_text(file.path).ok().map(Rc::from);
        self.texts.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    pub fn find(&self, frame: &Frame) -> Option<Mapped<'s>> {
        let key = (frame.file.clone(), frame.function.clone(), frame.line);
        *self.found.borrow_mut().entry(key).or_insert_with(|| self.search(frame))
    }

    fn search(&self, frame: &Frame) -> Option<Mapped<'s>> {
        let mut fits: Vec<(usize, bool, FrameFile<'s>)> = Vec::new();
        for wanted in Wanted::of(frame) {
            for &file in wanted
                .parts
                .last()
                .and_then(|name| self.by_name.get(name.as_str()))
                .into_iter()
                .flatten()
            {
                let own: Vec<&str> = file.path.split('/').collect();
                let shared = own
                    .iter()
                    .rev()
                    .zip(wanted.parts.iter().rev())
                    .take_while(|(a, b)| **a == b.as_str())
                    .count();
                let declares = |package: &String| {
                    self.text(file).is_some_and(|text| declares_package(&text, package))
                };
                if shared >= wanted.required || wanted.package.as_ref().is_some_and(declares) {
                    // One path is all of the other's end, and says more than a file name does.
                    let is_sure = wanted.package.is_some()
                        || shared > 1 && (shared == own.len() || shared == wanted.parts.len())
                        || shared == own.len() && shared == wanted.parts.len();
                    fits.push((shared, is_sure, file));
                }
            }
        }
        fits.sort_by_key(|&(shared, ..)| std::cmp::Reverse(shared));
        if let [(best, true, file), rest @ ..] = fits.as_slice()
            && rest.first().is_none_or(|(next, ..)| next < best)
        {
            return Some(Mapped { file: *file, rival: None });
        }
        let mut ranked: Vec<_> = (fits.into_iter().take(MOST_OPENED))
            .map(|(shared, is_sure, file)| {
                (is_sure, self.text(file).map_or(0, |text| agreement(&text, frame)), shared, file)
            })
            .filter(|&(is_sure, agreement, ..)| is_sure || agreement > 0)
            .map(|(_, agreement, shared, file)| ((agreement, shared), file))
            .collect();
        ranked.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
        let &(rank, file) = ranked.first()?;
        Some(Mapped {
            file,
            rival: ranked.get(1).filter(|(next, _)| *next == rank).map(|(_, file)| *file),
        })
    }
}

/// A path that the frame's file may end with.
struct Wanted {
    parts: Vec<String>,
    /// How many of the last parts must match.
    required: usize,
    /// Kotlin does not tie a package to a folder.
    package: Option<String>,
}

impl Wanted {
    fn of(frame: &Frame) -> Vec<Self> {
        let file = frame.file.as_deref().filter(|file| *file != "SourceFile").unwrap_or_default();
        let is_jvm = !file.contains(['/', '\\'])
            && (JVM_ENDINGS.iter().any(|ending| file.ends_with(ending))
                || file.is_empty() && frame.address.is_none());
        if is_jvm {
            return Self::in_package(frame.function.as_deref().unwrap_or_default(), file);
        }
        let path =
            file.split(['?', '#']).next().unwrap_or(file).replace('\\', "/").replace("%20", " ");
        let path = match path.strip_prefix("package:").and_then(|dart| dart.split_once('/')) {
            Some((package, rest)) => format!("{package}/lib/{rest}"),
            None => path,
        };
        let mut parts: Vec<String> = Vec::new();
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." => drop(parts.pop()),
                _ => parts.push(part.to_owned()),
            }
        }
        let root = parts.iter().rposition(|part| {
            PACKAGE_ROOTS.contains(&part.as_str()) || part.starts_with("python3")
        });
        // A package's folder is renamed by its version, so up to two folders above the file must do.
        let required = root.map_or(1, |root| {
            (parts.len() - root - 1)
                .clamp(2, if parts[root].ends_with("-packages") { usize::MAX } else { 2 })
        });
        let mut wanted = vec![Self { parts, required, package: None }];
        // Without a source map, HarmonyOS names the `.ts` file that an `.ets` file was compiled to.
        if path.contains("/ets/") && path.ends_with(".ts") {
            let mut parts = wanted[0].parts.clone();
            parts.last_mut().into_iter().for_each(|name| name.insert(name.len() - 2, 'e'));
            wanted.push(Self { parts, required, package: None });
        }
        wanted
    }

    fn in_package(function: &str, file: &str) -> Vec<Self> {
        let Some((qualified, _)) = function.rsplit_once('.') else { return Vec::new() };
        let (package, class) = qualified.rsplit_once('.').unwrap_or(("", qualified));
        let class = class.split('$').next().unwrap_or(class);
        let guessed =
            [format!("{class}.java"), format!("{}.kt", class.strip_suffix("Kt").unwrap_or(class))];
        let names = if file.is_empty() { guessed.to_vec() } else { vec![file.to_owned()] };
        let wanted = |name| {
            let parts: Vec<String> = package
                .split('.')
                .filter(|part| !part.is_empty())
                .map(str::to_owned)
                .chain([name])
                .collect();
            Self {
                required: parts.len(),
                parts,
                package: (!package.is_empty()).then(|| package.to_owned()),
            }
        };
        names.into_iter().map(wanted).collect()
    }
}

fn declares_package(text: &str, package: &str) -> bool {
    text.lines()
        .find_map(|line| line.trim().strip_prefix("package "))
        .is_some_and(|name| name.trim_end_matches(';').trim() == package)
}

/// How well a file fits what the frame says of it; zero if it cannot be the one.
fn agreement(text: &str, frame: &Frame) -> u8 {
    let line = frame.line.and_then(|number| text.lines().nth(number.checked_sub(1)? as usize));
    if let Some(code) = frame.code.as_deref() {
        return if line.is_some_and(|line| line.contains(code)) {
            4
        } else {
            u8::from(text.contains(code)) * 3
        };
    }
    let is_named = plain_name(frame).map(|name| text.contains(name));
    match (is_named, frame.line.is_none() || line.is_some()) {
        (Some(true), true) => 2,
        (Some(true), false) | (None, true) => 1,
        _ => 0,
    }
}

/// The function's own name, as the source spells it: `total` of `shop::Cart<T>::total(int)`.
pub fn plain_name(frame: &Frame) -> Option<&str> {
    let function = frame
        .function
        .as_deref()
        .filter(|name| !name.starts_with(['<', '{']) || name.contains("::"))?;
    let function =
        function.rsplit_once(").").map_or(function, |(_, method)| method).split('(').next()?;
    let is_generated = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || word.len() == 17 && word.starts_with('h')
            || matches!(
                word.trim_end_matches(|c: char| c.is_ascii_digit()),
                "" | "func"
                    | "lambda"
                    | "closure"
                    | "anonymous"
                    | "Object"
                    | "isra"
                    | "constprop"
                    | "cold"
                    | "part"
            )
    };
    function.split(|c: char| !(c.is_alphanumeric() || c == '_')).rfind(|word| !is_generated(word))
}

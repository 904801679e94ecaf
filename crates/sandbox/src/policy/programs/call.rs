//! One simple command, and the means to say what it does.

use std::path::{Path, PathBuf};

use crate::policy::effect::{Effect, Kind};
use crate::policy::paths::Use;
use crate::policy::shell::{Judge, Word};

pub(in crate::policy) struct Call<'j, 'a> {
    pub(super) judge: &'j mut Judge<'a>,
    /// The whole command, for reasons and for a team's patterns.
    pub(super) text: String,
    /// The program's name, without its folder.
    pub(super) name: String,
    pub(super) arguments: Vec<Word>,
}

/// A command's arguments, told apart.
#[derive(Default)]
pub(super) struct Parsed {
    /// Each option as `-x` or `--name`, with its value if it has one.
    pub(super) options: Vec<(String, Option<Word>)>,
    pub(super) operands: Vec<Word>,
}

/// Whether an option is one of a list. A long one may be abbreviated, as GNU programs and git allow.
fn is_among(option: &str, list: &str) -> bool {
    list.split(' ').any(|name| {
        name == option || (option.len() > 2 && option.starts_with("--") && name.starts_with(option))
    })
}

/// Whether a word is in a list that spaces separate.
pub(super) fn listed(word: &str, list: &str) -> bool {
    !word.is_empty() && list.split_ascii_whitespace().any(|entry| entry == word)
}

impl Parsed {
    pub(super) fn has(&self, list: &str) -> bool {
        self.options.iter().any(|(option, _)| is_among(option, list))
    }

    pub(super) fn values(&self, list: &str) -> Vec<Word> {
        self.options
            .iter()
            .filter(|(option, _)| is_among(option, list))
            .filter_map(|(_, value)| value.clone())
            .collect()
    }

    pub(super) fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", Word::text)
    }
}

impl<'j, 'a> Call<'j, 'a> {
    pub(in crate::policy) fn of_text(judge: &'j mut Judge<'a>, text: &str) -> Self {
        Self { judge, text: text.to_owned(), name: String::new(), arguments: Vec::new() }
    }

    /// `valued` lists the options that take the next word as their value.
    pub(super) fn parse(&mut self, valued: &str) -> Parsed {
        self.require_known();
        self.split(valued, false)
    }

    /// The same for a program whose first operand starts another command line.
    pub(super) fn parse_leading(&mut self, valued: &str) -> Parsed {
        let parsed = self.split(valued, true);
        if self.arguments[..self.arguments.len() - parsed.operands.len()]
            .iter()
            .any(|word| word.known().is_none())
        {
            self.unknown("has an option that is only known once it runs");
        }
        parsed
    }

    fn split(&self, valued: &str, stops_at_operand: bool) -> Parsed {
        let mut parsed = Parsed::default();
        let mut words = self.arguments.iter().cloned();
        while let Some(word) = words.next() {
            let text = word.known().unwrap_or_default();
            if text == "--" {
                break;
            } else if text.starts_with("--") {
                let (name, value) =
                    text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                let value = value
                    .map(|it| Word::Known(it.into()))
                    .or_else(|| listed(name, valued).then(|| words.next())?);
                parsed.options.push((name.to_owned(), value));
            } else if text.starts_with('-') && text.len() > 1 {
                for (offset, letter) in text.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &text[offset + letter.len_utf8()..]);
                    if listed(&name, valued) {
                        parsed.options.push((
                            name,
                            if rest.is_empty() {
                                words.next()
                            } else {
                                Some(Word::Known(rest.into()))
                            },
                        ));
                        break;
                    }
                    parsed.options.push((name, None));
                }
            } else {
                parsed.operands.push(word);
                if stops_at_operand {
                    break;
                }
            }
        }
        parsed.operands.extend(words);
        parsed
    }

    /// A word that is not known yet could be any option or path.
    pub(super) fn require_known(&mut self) {
        if let Some(word) = self.arguments.iter().find(|word| matches!(word, Word::Unknown(_))) {
            self.unknown(&format!("uses {}, which is only known once it runs", word.text()));
        }
    }

    pub(super) fn is(&mut self, kind: Kind) {
        self.judge.note(kind, &self.text, kind.usual_reason());
    }

    pub(super) fn unknown(&mut self, what: &str) {
        self.judge.note(Kind::Unknown, &self.text, what);
    }

    pub(in crate::policy) fn touch(&mut self, word: &Word, used: Use) {
        let path = match word {
            Word::Known(text) if text.is_empty() || text == "-" => return,
            Word::Known(path) => Path::new(path),
            Word::Found if used == Use::Read => return,
            _ => {
                if used == Use::Delete {
                    self.is(Kind::Delete);
                }
                return self.unknown("uses a path that is only known once it runs");
            }
        };
        for folder in &self.judge.folders {
            let (kind, what, files) = self.judge.place.judge(folder, path, used);
            // A wildcard can name thousands of files, and reading them is nothing to report.
            if kind != Kind::Read {
                self.judge.effects.push(Effect { files, ..Effect::new(kind, &self.text, &what) });
            }
        }
    }

    pub(super) fn touch_all(&mut self, words: &[Word], used: Use) {
        words.iter().for_each(|word| self.touch(word, used));
    }

    /// For a program whose arguments are not known one by one: any of them may be a path.
    pub(super) fn mentions(&mut self, words: &[Word]) {
        for text in words.iter().filter_map(Word::known) {
            // `--out=PATH`, `NAME=PATH`, `@PATH` and `-oPATH`.
            let after_sign = text.split_once('=').map(|(_, value)| value);
            let glued = text
                .strip_prefix('-')
                .and_then(|rest| rest.get(1..))
                .filter(|rest| rest.starts_with(['/', '.']));
            let whole = Some(text).filter(|text| !text.starts_with('-'));
            for path in [whole, after_sign, glued]
                .into_iter()
                .flatten()
                .map(|path| path.trim_start_matches('@'))
            {
                let path = match path.strip_prefix("~/") {
                    Some(rest) => self.judge.place.home.join(rest),
                    None => PathBuf::from(path),
                };
                // `/^ok/` is a pattern, and no system has such a folder. `/usr` is a toolchain's.
                let top: PathBuf = path.components().take(2).collect();
                if path.is_relative() || (top.exists() && !is_toolchain(&path)) {
                    self.touch(&Word::Known(path.to_string_lossy().into_owned()), Use::Read);
                }
            }
        }
    }

    pub(super) fn mentions_all(&mut self) {
        self.mentions(&self.arguments.clone());
    }

    /// Judges a command that this one starts.
    pub(super) fn runs(&mut self, words: &[Word]) {
        let folders = self.judge.folders.clone();
        super::judge(self.judge, words);
        self.judge.folders = folders;
    }

    pub(super) fn runs_line(&mut self, line: &Word) {
        match line.known() {
            Some(line) => self.judge.line(line),
            None => self.unknown("runs text that is only known once it runs"),
        }
    }

    /// Judges the rest as if in another folder, as `git -C` asks.
    pub(super) fn move_to(&mut self, folder: &Word) {
        self.touch(folder, Use::Read);
        match folder.known() {
            Some(path) => {
                let moved = self
                    .judge
                    .folders
                    .iter()
                    .filter_map(|from| crate::policy::paths::resolve(&from.join(path), true));
                self.judge.folders = moved.collect();
            }
            None => self.unknown("changes to a folder that is only known once it runs"),
        }
    }
}

pub(super) fn is_toolchain(path: &Path) -> bool {
    let is_plain = !path.iter().any(|name| name == "..");
    is_plain
        && [
            "/usr/bin",
            "/usr/include",
            "/usr/lib",
            "/usr/local/bin",
            "/usr/local/include",
            "/usr/local/lib",
            "/bin",
        ]
        .iter()
        .any(|folder| path.starts_with(folder))
}

//! The options of git's own commands that only read. Any other is refused: `--output` writes a
//! file, and `--contents` reads one.

use super::Verb;

#[derive(Clone, Copy, Debug)]
pub struct GitOption {
    /// Its name here, and in git unless git knows only the letter.
    pub long: &'static str,
    pub short: Option<char>,
    /// What its value is called, if it takes one.
    pub value: Option<&'static str>,
    pub help: &'static str,
}

const fn flag(long: &'static str, help: &'static str) -> GitOption {
    GitOption { long, short: None, value: None, help }
}

impl GitOption {
    const fn or(self, short: char) -> Self {
        Self { short: Some(short), ..self }
    }

    const fn taking(self, value: &'static str) -> Self {
        Self { value: Some(value), ..self }
    }

    /// One argument, so that a value is never taken for another option.
    pub(super) fn spelled(self, value: Option<&str>) -> String {
        match (self.short, value) {
            (Some(short), value) => format!("-{short}{}", value.unwrap_or_default()),
            (None, Some(value)) => format!("--{}={value}", self.long),
            (None, None) => format!("--{}", self.long),
        }
    }
}

const LINES: GitOption =
    flag("lines", "Only these lines: START,END, or :FUNCTION").or('L').taking("RANGE");
const IGNORE_SPACE: GitOption = flag("ignore-all-space", "Ignore changes of white space").or('w');
const DATE: GitOption = flag("date", "How to print dates").taking("FORMAT");

const OF_COMMITS: &[GitOption] = &[
    flag("oneline", "A line for each commit"),
    flag("format", "Git's format for each commit").taking("FORMAT"),
    flag("pretty", "The same as --format").taking("FORMAT"),
    flag("patch", "Show the changes").or('p'),
    flag("no-patch", "Do not show the changes").or('s'),
    flag("unified", "Lines of context around a change").or('U').taking("LINES"),
    flag("function-context", "Show the whole function around a change").or('W'),
    flag("stat", "Show how much of each file changed"),
    flag("numstat", "Show the lines added to and removed from each file"),
    flag("name-only", "Show the names of the changed files"),
    flag("name-status", "Show the names of the changed files, and how they changed"),
    flag("diff-filter", "Only files that were added (A), deleted (D) or modified (M)")
        .taking("LETTERS"),
    IGNORE_SPACE,
    DATE,
];

const LOG: &[GitOption] = &[
    flag("max-count", "At most this many commits; -5 works too").or('n').taking("COUNT"),
    flag("skip", "Leave out this many first").taking("COUNT"),
    flag("since", "Only commits after a date").taking("DATE"),
    flag("until", "Only commits before a date").taking("DATE"),
    flag("author", "Only commits whose author matches").taking("PATTERN"),
    flag("grep", "Only commits whose message matches").taking("PATTERN"),
    flag("regexp-ignore-case", "Ignore case in patterns").or('i'),
    flag("extended-regexp", "Patterns are extended regular expressions").or('E'),
    flag("occurrences", "Only commits that change how often the text occurs")
        .or('S')
        .taking("TEXT"),
    flag("changed-lines", "Only commits that change a matching line").or('G').taking("PATTERN"),
    GitOption { help: "The history of these lines: START,END:FILE or :FUNCTION:FILE", ..LINES },
    flag("follow", "Follow one file through renames"),
    flag("first-parent", "Follow only the first parent of a merge"),
    flag("no-merges", "Leave out merges"),
    flag("merges", "Only merges"),
    flag("reverse", "Oldest first"),
    flag("graph", "Draw the branches"),
];

const SHOW: &[GitOption] =
    &[GitOption { help: "Of a file, only these lines: START,END or START,+COUNT", ..LINES }];

const BLAME: &[GitOption] = &[
    LINES,
    IGNORE_SPACE,
    DATE,
    flag("moves", "Follow lines moved within the file").or('M'),
    flag("copies", "Follow lines moved from other files").or('C'),
    flag("ignore-rev", "Look past this commit").taking("REV"),
    flag("show-email", "Show the author's address").or('e'),
    flag("no-author", "Leave out the author and the time").or('s'),
    flag("long", "Show whole commit ids").or('l'),
    flag("porcelain", "Git's format for programs").or('p'),
    flag("line-porcelain", "As --porcelain, with the commit on every line"),
];

impl Verb {
    pub fn options(self) -> impl Iterator<Item = GitOption> {
        let lists = match self {
            Self::Log => [LOG, OF_COMMITS],
            Self::Show => [SHOW, OF_COMMITS],
            Self::Blame => [BLAME, &[]],
        };
        lists.into_iter().flatten().copied()
    }
}

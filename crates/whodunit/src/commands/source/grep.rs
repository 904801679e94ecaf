use std::io::{self, Write};

use clap::ArgAction;
use whodunit_engine::Context;
use whodunit_engine::source::{self, Found, Grep, Query, Syntax, Wanted};

use super::conclude;
use crate::commands::Outcome;
use crate::error::CommandError;
use crate::output::Output;
use crate::output::style::BOLD;

/// Print the lines that match a pattern, as `git grep -n -I -E` does
#[derive(clap::Args)]
#[command(disable_help_flag = true, args_override_self = true)]
pub(super) struct Args {
    /// The pattern, unless -e gives it; then any revisions or paths
    #[arg(value_name = "PATTERN")]
    operands: Vec<String>,
    /// Search only these: folders, globs such as '*.c', or ':!excluded'
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,
    /// A pattern; repeats
    #[arg(short = 'e', value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<String>,

    /// Ignore case
    #[arg(short, long)]
    ignore_case: bool,
    /// The pattern is plain text
    #[arg(short = 'F', long, group = "syntax")]
    fixed_strings: bool,
    /// The pattern is a basic regular expression, in which `\|` means "or"
    #[arg(short = 'G', long, group = "syntax")]
    basic_regexp: bool,
    /// The pattern is an extended regular expression (the default)
    #[arg(short = 'E', long, short_alias = 'P', alias = "perl-regexp", group = "syntax")]
    extended_regexp: bool,
    /// Match whole words only
    #[arg(short, long)]
    word_regexp: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Search binary files too
    #[arg(short = 'a', long)]
    text: bool,

    /// Print only the names of the files that match
    #[arg(short = 'l', long, alias = "name-only")]
    files_with_matches: bool,
    /// Print only the names of the files that do not
    #[arg(short = 'L', long)]
    files_without_match: bool,
    /// Print how many lines of each file match
    #[arg(short, long)]
    count: bool,
    /// Print only the matching part of a line
    #[arg(short, long)]
    only_matching: bool,
    /// Print nothing; the exit status answers
    #[arg(short, long)]
    quiet: bool,
    /// Leave out the file's name
    #[arg(short = 'h')]
    no_filename: bool,
    /// At most this many matching lines of a file
    #[arg(short, long, value_name = "COUNT")]
    max_count: Option<u64>,
    /// Lines to print after each match
    #[arg(short = 'A', long, value_name = "LINES")]
    after_context: Option<usize>,
    /// Lines to print before each match
    #[arg(short = 'B', long, value_name = "LINES")]
    before_context: Option<usize>,
    /// Lines to print around each match
    #[arg(short = 'C', long, value_name = "LINES")]
    context: Option<usize>,

    /// Typed out of habit; each is the default.
    #[arg(short = 'n', long = "line-number", short_aliases = ['I', 'H', 'r'], aliases = ["full-name", "no-color"], hide = true)]
    _defaults: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

pub(super) fn run(
    mut args: Args,
    query: &Query,
    context: &Context,
    output: &mut Output,
) -> Outcome {
    if args.patterns.is_empty() {
        // As in git, `--` may come before a pattern that starts with a dash.
        let list = if args.operands.is_empty() { &mut args.paths } else { &mut args.operands };
        if list.is_empty() {
            return Err(CommandError::new("no pattern was given"));
        }
        args.patterns.push(list.remove(0));
    }
    let grep = args.grep();
    let answers = source::grep(context, query, &grep, &args.operands)?;
    let names_repo = answers.iter().any(|found| found.repo != answers[0].repo);
    for found in answers.iter().filter(|_| !args.quiet) {
        output.emit(found, |out, found| render(out, found, &grep, names_repo, args.no_filename))?;
    }
    let is_found = answers.iter().any(|found| !found.files.is_empty());
    if !is_found
        && grep.syntax == Syntax::Extended
        && grep.patterns.iter().any(|pattern| pattern.contains(r"\|"))
    {
        eprintln!(r"hint: `\|` matches a bar; for alternatives write `|`, or add -G");
    }
    conclude(is_found, answers.iter().flat_map(|found| &found.partial))
}

impl Args {
    fn grep(&self) -> Grep {
        let syntaxes = [(self.fixed_strings, Syntax::Fixed), (self.basic_regexp, Syntax::Basic)];
        let wanted = [
            (self.files_without_match, Wanted::FilesWithoutMatch),
            (self.files_with_matches || self.quiet, Wanted::Files),
            (self.count, Wanted::Counts),
            (self.only_matching, Wanted::Parts),
        ];
        Grep {
            patterns: self.patterns.clone(),
            syntax: first_chosen(&syntaxes),
            ignore_case: self.ignore_case,
            whole_words: self.word_regexp,
            invert: self.invert_match,
            binary: self.text,
            paths: self.paths.clone(),
            lines_before: self.before_context.or(self.context).unwrap_or(0),
            lines_after: self.after_context.or(self.context).unwrap_or(0),
            max_count: self.max_count,
            wanted: first_chosen(&wanted),
        }
    }
}

fn first_chosen<T: Copy + Default>(choices: &[(bool, T)]) -> T {
    choices.iter().find(|(is_chosen, _)| *is_chosen).map(|&(_, choice)| choice).unwrap_or_default()
}

fn render(
    out: &mut dyn Write,
    found: &Found,
    grep: &Grep,
    names_repo: bool,
    no_filename: bool,
) -> io::Result<()> {
    let origin = names_repo.then_some(&found.repo).into_iter().chain(&found.rev);
    let origin: String = origin.map(|part| format!("{part}:")).collect();
    let has_context = grep.lines_before > 0 || grep.lines_after > 0;
    let mut is_first = true;
    for file in &found.files {
        let name = format!("{BOLD}{origin}{}{BOLD:#}", file.path);
        match grep.wanted {
            Wanted::Files | Wanted::FilesWithoutMatch => writeln!(out, "{name}")?,
            Wanted::Counts if no_filename => writeln!(out, "{}", file.count)?,
            Wanted::Counts => writeln!(out, "{name}:{}", file.count)?,
            Wanted::Lines | Wanted::Parts => {}
        }
        let mut next = 0;
        for line in &file.lines {
            if !std::mem::take(&mut is_first) && has_context && line.number > next {
                writeln!(out, "--")?;
            }
            next = line.number + 1;
            let sign = if line.is_context { '-' } else { ':' };
            if !no_filename {
                write!(out, "{name}{sign}")?;
            }
            writeln!(out, "{}{sign}{}", line.number, line.text)?;
        }
    }
    Ok(())
}

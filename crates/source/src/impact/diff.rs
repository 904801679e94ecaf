//! Reads a unified diff, and finds its hunks in a file that it may or may not be applied to.

#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error("the diff is empty")]
    Empty,
    #[error("this is not a unified diff: it has no `diff --git` line and no `---` and `+++` pair")]
    NotADiff,
    #[error("line {0} of the diff is not a valid hunk header")]
    BadHunk(usize),
    #[error("none of the files that the diff changes, such as `{0}`, is in the repository")]
    Unrelated(String),
}

#[derive(Debug, Default)]
pub(super) struct FileDiff<'d> {
    /// As written, with any `a/` or `b/`. Unset for a file that is created or deleted.
    pub paths: [Option<String>; 2],
    pub hunks: Vec<Hunk<'d>>,
    pub is_rename: bool,
}

#[derive(Debug)]
pub(super) struct Hunk<'d> {
    /// By side: before, then after.
    starts: [usize; 2],
    /// Each with its `-`, `+` or space.
    lines: Vec<(char, &'d str)>,
}

pub(super) const BEFORE: usize = 0;
pub(super) const AFTER: usize = 1;

pub(super) fn parse(text: &str) -> Result<Vec<FileDiff<'_>>, DiffError> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut lines = (1..).zip(text.lines()).peekable();
    let mut has_header = false;
    while let Some((number, line)) = lines.next() {
        if let Some(pair) = line.strip_prefix("diff --git ") {
            // A rename, a change of mode or a binary file has no other header.
            let (old, new) = pair.split_at(pair.find(" b/").or(pair.rfind(' ')).unwrap_or(0));
            files.push(FileDiff { paths: [path(old), path(new)], ..FileDiff::default() });
            has_header = true;
        } else if let Some(old) = line.strip_prefix("--- ")
            && let Some((_, new)) = lines.next_if(|(_, next)| next.starts_with("+++ "))
        {
            let header = files.pop_if(|_| std::mem::take(&mut has_header)).unwrap_or_default();
            files.push(FileDiff { paths: [path(old), path(&new[4..])], ..header });
        } else if let Some(file) = files.last_mut().filter(|_| line.starts_with("rename from ")) {
            file.is_rename = true;
        } else if let Some(file) = files.last_mut().filter(|_| line.starts_with("@@")) {
            let (starts, mut left) = hunk_header(line).ok_or(DiffError::BadHunk(number))?;
            let mut hunk = Hunk { starts, lines: Vec::new() };
            // Mail and editors strip the space of an empty line of context.
            while let Some((_, line)) = lines.next_if(|(_, next)| {
                left != [0, 0] && (next.is_empty() || next.starts_with([' ', '+', '-', '\\']))
            }) {
                let mark = line.chars().next().unwrap_or(' ');
                for side in [BEFORE, AFTER].into_iter().filter(|&side| is_on(side, mark)) {
                    left[side] = left[side].saturating_sub(1);
                }
                hunk.lines
                    .push((mark, line.get(1..).unwrap_or_default().trim_start_matches('\u{feff}')));
            }
            file.hunks.push(hunk);
        }
    }
    match files.is_empty() {
        true if text.trim().is_empty() => Err(DiffError::Empty),
        true => Err(DiffError::NotADiff),
        false => Ok(files),
    }
}

fn is_on(side: usize, mark: char) -> bool {
    mark == ' ' || mark == ['-', '+'][side]
}

/// The starts and the lengths in `@@ -1,2 +3,4 @@`.
fn hunk_header(line: &str) -> Option<([usize; 2], [usize; 2])> {
    let mut ranges = line.strip_prefix("@@ -")?.split(" @@").next()?.split(" +").map(|range| {
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        Some((start.parse().ok()?, length.parse().ok()?))
    });
    let (old, new): ((usize, usize), (usize, usize)) = (ranges.next()??, ranges.next()??);
    // An empty range names the line before it.
    let first = |(start, length): (usize, usize)| start.saturating_sub(usize::from(length > 0));
    Some(([first(old), first(new)], [old.1, new.1]))
}

fn path(header: &str) -> Option<String> {
    let name = header.split('\t').next().unwrap_or(header).trim();
    let name = match gix::quote::ansi_c::undo(name.into()) {
        Ok((unquoted, _)) => unquoted.to_string(),
        Err(_) => name.to_owned(),
    };
    (name != "/dev/null").then_some(name)
}

/// A file's text on both sides of a diff, with the numbers of the lines that differ.
pub(super) struct Sides {
    /// The side that the given text is.
    pub present: usize,
    pub texts: [String; 2],
    pub changed: [Vec<u32>; 2],
}

impl FileDiff<'_> {
    /// Gives `None` where `text` is neither what the diff starts from nor what it makes.
    pub(super) fn sides(&self, text: &str) -> Option<Sides> {
        let lines: Vec<_> = text.lines().collect();
        let size = |side| self.hunks.iter().map(|hunk| hunk.side(side).count()).sum::<usize>();
        // Added lines at the end leave the context in place, so the longer side is the better proof.
        let order = if size(AFTER) > size(BEFORE) { [AFTER, BEFORE] } else { [BEFORE, AFTER] };
        order.into_iter().find_map(|side| self.apply(&lines, side))
    }

    fn apply(&self, lines: &[&str], present: usize) -> Option<Sides> {
        let mut output: [Vec<&str>; 2] = Default::default();
        let mut changed: [Vec<u32>; 2] = Default::default();
        let mut done = 0;
        for hunk in &self.hunks {
            let expected: Vec<_> = hunk.side(present).collect();
            let fits = |&at: &usize| {
                lines[at..]
                    .iter()
                    .zip(&expected)
                    .all(|(line, expected)| line.trim_end() == expected.trim_end())
            };
            let places = done..=lines.len().checked_sub(expected.len())?;
            let at = places.filter(fits).min_by_key(|at| at.abs_diff(hunk.starts[present]))?;
            for side in [BEFORE, AFTER] {
                output[side].extend(&lines[done..at]);
                for &(mark, line) in hunk.lines.iter().filter(|(mark, _)| is_on(side, *mark)) {
                    output[side].push(line);
                    changed[side].extend((mark != ' ').then_some(output[side].len() as u32));
                }
            }
            done = at + expected.len();
        }
        let texts = output.map(|side| [&side[..], &lines[done..], &[""]].concat().join("\n"));
        Some(Sides { present, texts, changed })
    }
}

impl<'d> Hunk<'d> {
    fn side(&self, side: usize) -> impl Iterator<Item = &'d str> {
        self.lines.iter().filter(move |(mark, _)| is_on(side, *mark)).map(|(_, line)| *line)
    }

    /// The lines that it says it covers, before the change.
    pub(super) fn stated_lines(&self) -> impl Iterator<Item = u32> {
        (self.starts[BEFORE]..)
            .take(self.side(BEFORE).count())
            .map(|index| index.saturating_add(1) as u32)
    }
}

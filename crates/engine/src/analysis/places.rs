//! The places in the code that a report points to, and the code there at the revision that ran.

use whodunit_case::{Cause, ClaimKind, Excerpt, Format, Frame, Observation, Suspect, Trust};
use whodunit_reports::{Role, shortened};
use whodunit_source::{Chosen, FrameFile, plain_name};

use super::{Inquiry, Lead};
use crate::Result;

const APPLICATION_FRAMES: usize = 3;
const SEARCHED_SUSPECTS: usize = 5;
const LINES_ABOVE: u32 = 3;
const LINES_BELOW: u32 = 1;
const LONGEST_LINE: usize = 200;

impl<'a> Inquiry<'a> {
    /// Adds a suspect, unless that place is one already.
    pub(super) fn suspect(&mut self, file: Option<FrameFile<'a>>, frame: &Frame, reason: String) {
        let suspect = Suspect {
            repo: file
                .map(|file| self.files.snapshots()[file.snapshot].repository().name().to_owned()),
            file: file.map(|file| file.path.to_owned()).or(frame.file.clone()),
            line: frame.line,
            function: frame
                .function
                .clone()
                .or_else(|| frame.file.is_none().then(|| frame.to_string())),
            commit: None,
            reason,
        };
        let is_same = |other: &Suspect| {
            (&other.file, other.line) == (&suspect.file, suspect.line)
                && (suspect.line.is_some() || other.function == suspect.function)
        };
        if !self.leads.iter().any(|lead| is_same(&lead.suspect)) {
            self.leads.push(Lead { suspect, file, is_origin: false });
        }
    }

    /// A line of source as evidence.
    pub(super) fn code_evidence(&self, file: FrameFile, line: u32, code: &str) -> Observation {
        let snapshot = &self.files.snapshots()[file.snapshot];
        let source = format!("{}/{}:{line}", snapshot.repository().name(), file.path);
        Observation::new(Trust::Observed, source, shortened(code, LONGEST_LINE))
            .as_of(snapshot.to_string())
    }

    /// The file of a snapshot by its path.
    pub(super) fn file_at(&self, snapshot: usize, path: &str) -> Option<FrameFile<'a>> {
        let file = self.files.snapshots()[snapshot].file(path).ok()??;
        Some(FrameFile { snapshot, path: &file.path })
    }

    /// False where the report quotes the frame's line and the file has another there.
    pub(super) fn has_quoted_line(&self, file: FrameFile<'a>, frame: &Frame) -> bool {
        frame.code.as_deref().zip(frame.line).is_none_or(|(quoted, line)| {
            let text = self.files.text(file).unwrap_or_default();
            text.lines()
                .nth(line.saturating_sub(1) as usize)
                .is_some_and(|code| is_quoted(code, quoted))
        })
    }

    /// The frame's file, and the frame with the line that its quoted code has in that file.
    pub(super) fn placed(&self, frame: &Frame) -> (Option<FrameFile<'a>>, Frame) {
        let file = self.files.find(frame).map(|mapped| mapped.file);
        let moved = || {
            let (text, code, line) = (self.files.text(file?)?, frame.code.as_deref()?, frame.line?);
            let places = (1..).zip(text.lines()).filter(|(_, text)| is_quoted(text, code));
            places.map(|(number, _)| number).min_by_key(|number: &u32| number.abs_diff(line))
        };
        (file, Frame { line: moved().or(frame.line), ..frame.clone() })
    }
}

/// Reports trim a line, and some cut a long one.
fn is_quoted(line: &str, quoted: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (line, quoted) = (
        squeezed(line),
        squeezed(
            quoted
                .trim_end_matches(['.', '…'])
                .trim_end_matches("{snip}")
                .trim_start_matches("{snip}"),
        ),
    );
    line == quoted || quoted.len() >= 24 && line.contains(&quoted)
}

/// Code that reading a dump implicates, though it is not on the stack.
pub(super) fn from_dump(inquiry: &mut Inquiry, suspects: &[Suspect]) {
    for Suspect { file, line, function, reason, .. } in suspects {
        let frame = Frame {
            function: function.clone(),
            file: file.clone(),
            line: *line,
            ..Frame::default()
        };
        inquiry.suspect(
            inquiry.files.find(&frame).map(|mapped| mapped.file),
            &frame,
            reason.clone(),
        );
    }
}

pub(super) fn from_frames(inquiry: &mut Inquiry) -> Result<()> {
    if inquiry.diagnosis.cause() == Cause::Idle {
        return Ok(());
    }
    let (reading, roles) = (inquiry.reading, inquiry.roles);
    let stack = if roles.first_application(reading.stack).is_some() {
        reading.stack
    } else {
        inquiry.report.faulting_frames()
    };
    let mut own = stack.iter().filter(|frame| roles.of(frame) == Role::Application);
    let first = own.next();
    let is_top = first.zip(stack.first()).is_some_and(|(first, top)| std::ptr::eq(first, top));
    let first = first.map(|frame| {
        (
            frame,
            if is_top { "it failed here" } else { "the first application frame under the failure" }
                .to_owned(),
        )
    });
    let callers = own
        .take(APPLICATION_FRAMES - 1)
        .map(|frame| (frame, "a caller on the failing stack".to_owned()));
    for (frame, reason) in
        first.clone().into_iter().chain(reading.implicated.iter().cloned()).chain(callers)
    {
        let (file, frame) = inquiry.placed(frame);
        inquiry.suspect(file, &frame, reason);
    }
    if let Some((frame, _)) = first {
        show_code(inquiry, frame);
    }
    Ok(())
}

fn show_code(inquiry: &mut Inquiry, frame: &Frame) {
    let mapped = inquiry.files.find(frame);
    let (Some(mapped), Some(reported)) = (mapped, frame.line) else {
        let quoted = frame.code.as_ref().zip(frame.line).zip(frame.file.clone());
        inquiry.excerpt = quoted.map(|((code, line), file)| Excerpt {
            file,
            first_line: line,
            lines: vec![shortened(code, LONGEST_LINE)],
            line,
            mark: None,
        });
        if mapped.is_none() && frame.file.is_some() {
            inquiry.diagnosis.needs.push(format!(
                "The repository that holds {}, as `--repo DIR`, to see the code and its history.",
                frame.file_name().unwrap_or_default()
            ));
        }
        return;
    };
    let (file, snapshot) = (mapped.file, &inquiry.files.snapshots()[mapped.file.snapshot]);
    if let Some(rival) = mapped.rival {
        inquiry.warnings.push(format!(
            "{frame} fits both {} and {}; the first was taken",
            file.path, rival.path
        ));
    }
    let Some(text) = inquiry.files.text(file) else {
        return inquiry
            .warnings
            .push(format!("the clone lacks the content of {} {snapshot}", file.path));
    };
    let line = inquiry.placed(frame).1.line.unwrap_or(reported);
    let at = |number: u32| text.lines().nth(number as usize - 1);
    let differs = frame
        .code
        .as_deref()
        .filter(|quoted| at(reported).is_none_or(|code| !is_quoted(code, quoted)));
    if differs.is_some() || at(line).is_none() {
        let moved = if line != reported {
            format!(" The quoted line is at line {line} there.")
        } else {
            String::new()
        };
        let mut evidence = vec![
            inquiry
                .code_evidence(file, reported, at(reported).unwrap_or("(past the end of the file)"))
                .against(),
        ];
        evidence.extend(
            differs.map(|quoted| {
                Observation::reported("quoted line", shortened(quoted, LONGEST_LINE))
            }),
        );
        let text = format!(
            "{}:{reported} {snapshot} differs from the line that ran, so this is not the code that crashed.{moved}",
            file.path
        );
        inquiry.diagnosis.state(ClaimKind::Fact, text, evidence);
        inquiry.diagnosis.needs.push("Which revision ran? Pass it as `--rev`.".into());
    }
    let Some(code) = at(line) else { return };
    let first_line = line.saturating_sub(LINES_ABOVE).max(1);
    let shown = |code: &str| {
        format!(
            "{}{}",
            &code[..code.len() - code.trim_start().len()],
            shortened(code, LONGEST_LINE)
        )
    };
    let lines = (first_line..=line + LINES_BELOW).map_while(at).map(shown).collect();
    inquiry.excerpt =
        Some(Excerpt { file: file.path.to_owned(), first_line, lines, line, mark: None });
    if differs.is_none() {
        let evidence = [
            Observation::reported("stack", shortened(&frame.to_string(), LONGEST_LINE)),
            inquiry.code_evidence(file, line, code),
        ];
        let name = plain_name(frame).map_or(String::new(), |name| format!(", in `{name}`"));
        inquiry.diagnosis.state(
            ClaimKind::Fact,
            format!("The application's code was at {}:{line}{name}.", file.path),
            evidence,
        );
    }
}

/// With no frame that names a file, the search of the source has to find the place.
pub(super) fn from_search(inquiry: &mut Inquiry) -> Result<()> {
    let (report, snapshots) = (inquiry.report, inquiry.files.snapshots());
    let named = inquiry
        .reading
        .frames
        .first_application
        .as_ref()
        .filter(|frame| frame.file.is_none())
        .and_then(plain_name);
    let is_prose =
        report.format == Format::Text || inquiry.reading.stack.is_empty() && report.text.is_some();
    if snapshots.is_empty()
        || inquiry.leads.iter().any(|lead| lead.file.is_some())
        || !is_prose && named.is_none()
    {
        return Ok(());
    }
    let ranking =
        crate::source::rank(inquiry.context, snapshots, report, None, SEARCHED_SUSPECTS, false)?;
    inquiry.warnings.extend(ranking.partial);
    let is_wanted = |name: &str| is_prose || name.rsplit('.').next() == named;
    let functions =
        ranking.functions.iter().filter(|found| found.name.as_deref().is_some_and(is_wanted));
    let files = ranking.files.iter().filter(|_| is_prose && ranking.functions.is_empty());
    let unplaced = std::mem::take(&mut inquiry.leads);
    for (rank, found) in functions.chain(files).enumerate() {
        let snapshot =
            snapshots.iter().position(|snapshot| snapshot.repository().name() == found.repo);
        let file = snapshot.and_then(|snapshot| inquiry.file_at(snapshot, &found.path));
        let frame = Frame {
            function: found.name.clone(),
            file: Some(found.path.clone()),
            line: found.line,
            ..Frame::default()
        };
        if rank == 0 {
            let seen = Observation::new(
                Trust::Heuristic,
                format!("{}/{}", found.repo, found.path),
                &found.reason,
            );
            inquiry.diagnosis.state(
                ClaimKind::Inference,
                format!("The code that fits the report best is {frame}."),
                [seen],
            );
        }
        inquiry.suspect(file, &frame, found.reason.clone());
    }
    inquiry.leads.extend(unplaced);
    Ok(())
}

/// Says how the commit of each repository that holds a suspect was chosen.
pub(super) fn state_revisions(inquiry: &mut Inquiry, chosen: &[Chosen]) {
    for (index, Chosen { snapshot, reason }) in chosen.iter().enumerate() {
        let is_used =
            inquiry.leads.iter().any(|lead| lead.file.is_some_and(|file| file.snapshot == index));
        if let Some(reason) = reason.as_ref().filter(|reason| is_used && *reason != "--rev") {
            let name = snapshot.repository().name();
            inquiry.diagnosis.state(
                ClaimKind::Fact,
                format!("{name} was read {snapshot}."),
                [Observation::new(Trust::Observed, name, reason)],
            );
        }
    }
}

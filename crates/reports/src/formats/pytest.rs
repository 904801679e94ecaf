//! One failure in pytest's own long or short traceback.

use whodunit_case::{Exception, Format, Frame, Variable};

use super::{Parsed, TextFormat, chain_report, lines_before, lines_from, python};
use crate::notes;
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat = TextFormat { starts: &["E  "], contains: &[], parse };

const LONGEST_FAILURE: usize = 2000;

/// `____ test_total ____`, unlike the `_ _ _` between two frames.
fn is_title(line: &str) -> bool {
    line.starts_with('_')
        && line.ends_with('_')
        && line.contains(' ')
        && line.contains(char::is_alphanumeric)
}

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let is_edge = |line: &str| is_title(line) || line.starts_with_any(&["====", "-----"]);
    // Only the first of a run of `E` lines is worth the search.
    lines_before(lines, at, 1).all(|(_, line)| !line.starts_with("E ")).then_some(())?;
    let start = lines_before(lines, at, LONGEST_FAILURE)
        .find(|(_, line)| is_edge(line) || line.starts_with("E  "))
        .map_or(at.saturating_sub(60), |(index, _)| index + 1);
    let mut chain = vec![Exception::default()];
    let (mut entry, mut messages) = (Frame::default(), Vec::new());
    let (mut end, mut is_implicit) = (at + 1, false);
    for (index, line) in lines_from(lines, start, LONGEST_FAILURE)
        .take_while(|(index, line)| *index <= at || !is_edge(line))
    {
        let exception = chain.last_mut()?;
        if let Some(text) =
            line.strip_prefix('E').filter(|text| text.is_empty() || text.starts_with(' '))
        {
            messages.push(text.trim());
            end = index + 1;
        } else if let Some((place, rest)) = location(line) {
            match rest.strip_prefix("in ") {
                Some(function) => {
                    let code = lines.get(index + 1).and_then(|code| code.some_text());
                    exception.frames.push(Frame { function: function.some_text(), code, ..place });
                }
                None => {
                    exception.frames.push(Frame {
                        file: place.file,
                        line: place.line,
                        ..std::mem::take(&mut entry)
                    });
                    exception.kind = rest.to_owned();
                }
            }
            end = end.max(index + 1);
        } else if python::is_connector(line) {
            is_implicit |= line.starts_with(python::DURING);
            finish(exception, &std::mem::take(&mut messages));
            chain.push(Exception::default());
        } else {
            read_entry_line(lines[index], &mut entry);
        }
    }
    finish(chain.last_mut()?, &messages);
    chain.retain(|exception| !exception.frames.is_empty());
    chain.last()?;
    let mut report = chain_report(Format::Python, chain.into_iter().rev());
    if is_implicit {
        report.add_note(notes::IMPLICIT_CHAIN, python::DURING);
    }
    Some(Parsed::new(report, start..end))
}

/// `shop/cart.py:12: in total`, `shop/cart.py:12: KeyError` or `shop/cart.py:12:`
fn location(line: &str) -> Option<(Frame, &str)> {
    let (place, rest) = line.rsplit_once(':')?;
    let place = frame_at(place);
    let is_source = place.file.as_deref()?.ends_with(['y', '>', 'x'])
        && !place.file.as_deref()?.contains(" = ");
    (place.line.is_some() && is_source).then(|| (place, rest.trim()))
}

/// An entry shows its arguments, then its function's source with the failing line marked.
fn read_entry_line(line: &str, entry: &mut Frame) {
    let text = line.trim().trim_start_matches("async ");
    if let Some(code) = text.strip_prefix('>') {
        entry.code = code.some_text();
    } else if let Some(definition) = text.strip_prefix("def ") {
        entry.function = entry.function.take().or(definition.before("(").some_text());
    } else if entry.function.is_none()
        && let Some((name, value)) = line.split_once(" = ").filter(|(name, _)| !name.contains(' '))
    {
        entry.variables.push(Variable { name: name.to_owned(), value: value.to_owned() });
    }
}

fn finish(exception: &mut Exception, messages: &[&str]) {
    exception.frames.reverse();
    let Some((first, rest)) = messages.split_first() else { return };
    let (kind, first) = match python::heading(first) {
        Some(heading) => heading,
        None if exception.kind.is_empty() => ("AssertionError", *first),
        None => (exception.kind.as_str(), *first),
    };
    (exception.kind, exception.message) = (kind.to_owned(), scan::message(first, rest));
}

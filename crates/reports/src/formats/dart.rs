//! Dart's and Flutter's exceptions, symbolic or obfuscated.

use whodunit_case::{Address, Exception, Format, Frame};

use super::{Parsed, TextFormat, chain_report, lines_before, lines_from};
use crate::scan::{self, Scan, frame_at};

pub(super) const FORMAT: TextFormat =
    TextFormat { starts: &["#0 ", "#2 ", "#00 abs"], contains: &[".dart "], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    frame(lines[at])?;
    let (mut frames, mut end) = (Vec::new(), at);
    for (index, line) in lines_from(lines, at, usize::MAX) {
        match frame(line) {
            Some(frame) => frames.push(frame),
            None if line.starts_with_any(&["<asynchronous", "...", "(elided", "===== async"]) => {}
            None => break,
        }
        end = index + 1;
    }
    let (start, mut exception) = read_heading(lines, at).unwrap_or((at, Exception::default()));
    let build_id =
        lines_before(lines, at, 10).find_map(|(_, line)| line.between("build_id: '", "'"));
    frames.iter_mut().for_each(|frame| frame.build_id = build_id.map(str::to_owned));
    exception.frames = frames;
    let mut report = chain_report(Format::Dart, [exception]);
    report.cut_off = scan::ends_in_partial(lines, end, "#");
    Some(Parsed::new(report, start..end).fragment_if_headless())
}

fn read_heading(lines: &[&str], at: usize) -> Option<(usize, Exception)> {
    let mut above = lines_before(lines, at, 40).take_while(|(_, line)| frame(line).is_none());
    let nearest = above.clone().find(|(_, line)| !line.is_empty());
    let is_lead = |line: &str| {
        line.contains_any(&["Unhandled exception:", "Unhandled Exception:", " was thrown"])
            && !line.starts_with("When the")
    };
    let (start, lead) = above.find(|(_, line)| is_lead(line)).or(nearest)?;
    let ends_message = |line: &str| {
        line.is_empty()
            || line.starts_with_any(&["When the exception", "The relevant error", "*** ***"])
    };
    let rest: Vec<&str> = lines_from(lines, start + 1, at - start - 1)
        .map(|(_, line)| line)
        .take_while(|line| !ends_message(line))
        .collect();
    let first = if lead.contains(" was thrown") {
        ""
    } else {
        lead.after("Unhandled Exception:").or(lead.after("Unhandled exception:")).unwrap_or(lead)
    };
    let text = scan::message(first, &rest)?;
    let named = text.split_once(':').filter(|(kind, _)| scan::is_exception_name(kind.before(" (")));
    let kind = named
        .map(|(kind, _)| kind.before(" ("))
        .or(lead.between("The following ", " was thrown"))
        .unwrap_or("Error");
    Some((
        start,
        Exception {
            kind: kind.to_owned(),
            message: named.map_or(text.as_str(), |(_, message)| message).some_text(),
            frames: Vec::new(),
        },
    ))
}

/// `#0  total (package:shop/cart.dart:4:9)`, `package:shop/cart.dart 4:9  total`, or
/// `#00 abs 7f… virt 1a2b _kDartIsolateSnapshotInstructions+0x1`.
fn frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    let Some(numbered) = line.strip_prefix('#') else {
        let (file, rest) = line.split_once(' ').filter(|(file, _)| file.ends_with(".dart"))?;
        let (position, function) = rest.trim_start().split_once(' ')?;
        return Some(Frame {
            function: function.some_text(),
            file: file.some_text(),
            line: Some(position.leading_number()?),
            ..Frame::default()
        });
    };
    let rest = numbered.after(" ")?.trim_start();
    if let Some(address) = rest.strip_prefix("abs ") {
        let module_offset =
            rest.after("virt ").and_then(|offset| Address::parse(offset.first_word()));
        return Some(Frame {
            module: Some("libapp.so".into()),
            address: address.leading_hex(),
            module_offset,
            ..Frame::default()
        });
    }
    let (function, place) = rest
        .split_last_group()
        .filter(|(_, place)| place.contains(".dart") || place.starts_with("dart:"))?;
    Some(Frame { function: function.some_text(), ..frame_at(place) })
}

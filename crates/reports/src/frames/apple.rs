//! `3   My App   0x0000000104a8c1d4 total + 52 (Cart.swift:42)`, and its many variations.

use whodunit_case::{Address, Frame};

use crate::scan::{Scan, frame_at};

pub(crate) fn frame(line: &str) -> Option<Frame> {
    let (number, rest) = line.trim().split_once([' ', '\t'])?;
    if !number.is_digits() {
        return None;
    }
    let (at, _) = rest.match_indices("0x").find(|(at, _)| rest[..*at].ends_with([' ', '\t']))?;
    let (module, rest) = (rest[..at].trim(), &rest[at..]);
    let (address, symbol) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    let mut frame = Frame {
        module: module.some_text().filter(|module| module != "???"),
        address: Some(Address::parse(address)?),
        ..Frame::default()
    };
    let mut symbol = symbol.trim();
    if let Some(rest) = symbol.strip_suffix("[inlined]") {
        (frame.inlined, symbol) = (true, rest.trim_end());
    }
    // Unsymbolicated: `base + offset`, maybe with `(symbol + n)` after it.
    if let Some((base, rest)) = symbol
        .split_once(" + ")
        .filter(|(base, _)| base.starts_with("0x") || *base == module || *base == "0")
    {
        frame.module_offset = rest.leading_number().map(Address).filter(|_| base != "0");
        symbol = rest.split_last_group().map_or("", |(_, inner)| inner);
    }
    if let Some((head, place)) = symbol.split_last_group().filter(|(head, _)| head.ends_with(' ')) {
        let place = frame_at(place);
        if place.line.is_some()
            || place
                .file
                .as_deref()
                .is_some_and(|file| file.starts_with([':', '<']) || file.ends_with(".swift"))
        {
            frame.file = place.file.filter(|file| !file.starts_with([':', '<']));
            (frame.line, symbol) = (place.line, head.trim_end());
        }
    }
    let symbol = symbol
        .rsplit_once(" + ")
        .filter(|(_, offset)| offset.is_digits())
        .map_or(symbol, |(name, _)| name);
    frame.function = symbol
        .before(" (in ")
        .some_text()
        .filter(|name| !matches!(name.as_str(), "<redacted>" | "(Missing)" | "???"));
    Some(frame)
}

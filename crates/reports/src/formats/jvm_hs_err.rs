//! HotSpot's `hs_err_pid` log, or just the summary that it prints to the console.

use whodunit_case::{Error, Format, Frame, Report};

use super::{Parsed, TextFormat, faulting, lines_from};
use crate::frames::machine;
use crate::scan::{self, Scan};
use crate::signals;

const OPENINGS: &[&str] = &[
    "# A fatal error has been",
    "# An unexpected error has been",
    "# There is insufficient memory for",
];
pub(super) const FORMAT: TextFormat = TextFormat { starts: OPENINGS, contains: &[], parse };

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let mut report = Report::new(Format::JvmHsErr);
    let mut thread = faulting(None, Vec::new());
    let summary: Vec<&str> = lines_from(lines, at + 1, 60)
        .map_while(|(_, line)| line.strip_prefix('#'))
        .map(str::trim)
        .collect();
    let mut end = at + 1 + summary.len();
    let mut error = read_summary(&summary, &mut report);
    let has_body = lines_from(lines, end, 12).any(|(_, line)| line.starts_with("---------------"));
    let mut reached_the_end = !has_body;
    for (index, line) in lines_from(lines, end, if has_body { usize::MAX } else { 0 })
        .take_while(|(_, line)| !line.starts_with_any(OPENINGS))
    {
        end = index + 1;
        if line.starts_with("Current thread (") {
            thread.name = line
                .between("\"", "\"")
                .or_else(|| Some(line.after("):")?.first_word()))
                .map(str::to_owned);
        } else if line.starts_with("siginfo:") {
            error.code = signals::code_in(line);
            error.sender = ["si_pid: ", "sent from pid: "]
                .iter()
                .find_map(|key| line.after(key)?.leading_number());
            error.address = ["si_addr: ", "si_addr=", " address "]
                .iter()
                .find_map(|key| line.after(key)?.leading_hex());
        } else if line.starts_with_any(&["Native frames:", "Java frames:"]) {
            // The native list goes on into Java frames where it can unwind them.
            if thread.frames.iter().all(|frame| frame.module.is_some()) {
                thread.frames.extend(scan::frames_from(lines, index + 1, frame).0);
            }
        } else if line.starts_with("Registers:") {
            lines_from(lines, index + 1, 40)
                .take_while(|(_, line)| machine::read_registers(line, &mut thread.registers))
                .count();
        } else if let Some(command) = line.strip_prefix("Command Line: ") {
            report.process.command_line = command.some_text();
        } else if let Some(mapping) = machine::mapping(line, 2) {
            report.maps.push(mapping);
        }
        reached_the_end |= line.starts_with("vm_info:") || line.contains("S Y S T E M");
        if line == "END." {
            break;
        }
    }
    let problematic = summary
        .iter()
        .skip_while(|line| !line.starts_with("Problematic frame"))
        .nth(1)
        .and_then(|line| frame(line));
    let is_missing =
        |top: &Frame| thread.frames.first().is_none_or(|first| first.module != top.module);
    if let Some(top) = problematic.filter(is_missing) {
        thread.frames.insert(0, top);
    }
    (report.error, report.threads, report.cut_off) = (Some(error), vec![thread], !reached_the_end);
    Some(Parsed::new(report, at..end))
}

fn read_summary(summary: &[&str], report: &mut Report) -> Error {
    report.process.os =
        summary.iter().find_map(|line| line.strip_prefix("JRE version:")?.some_text());
    let Some(at) = summary.iter().position(|line| line.contains("pid=")) else {
        return Error::new(
            "Out of Memory Error",
            summary.first().and_then(|line| line.some_text()),
        );
    };
    report.process.pid = summary[at].after("pid=").and_then(Scan::leading_number);
    let allocation = summary.iter().find(|line| line.starts_with("Native memory allocation"));
    let message = allocation.or(summary.get(at + 1)).and_then(|line| line.some_text());
    Error::new(summary[at].before(" (").trim(), message)
}

/// `C  [libfoo.so+0x66e64]  run+0x4`, `j  com.shop.Cart.total()I+5`, `J 96 c2 com.shop.Cart.total()I (14 bytes) @ …`
fn frame(line: &str) -> Option<Frame> {
    let (kind, rest) = line.trim().split_once(' ')?;
    let rest = rest.trim_start();
    match kind {
        "C" | "V" => {
            let place = rest.between("[", "]").filter(|_| rest.starts_with('['));
            let symbol = place.and(rest.after("]")).unwrap_or_default();
            let (symbol, source) = symbol
                .split_last_group()
                .filter(|(head, _)| head.ends_with("  "))
                .unwrap_or((symbol, ""));
            Some(Frame {
                function: symbol.rsplit_once("+0x").map_or(symbol, |(name, _)| name).some_text(),
                module: place.map_or("?", |place| place.before("+0x")).some_text(),
                module_offset: place.and_then(|place| place.after("+0x")?.leading_hex()),
                address: rest.strip_prefix("0x").and_then(Scan::leading_hex),
                ..scan::frame_at(source)
            })
        }
        "v" => Some(Frame {
            function: rest.before(" 0x").some_text(),
            module: Some("libjvm".into()),
            ..Frame::default()
        }),
        "j" | "J" | "A" => {
            let method = rest.split(' ').find(|word| word.contains('('))?;
            Some(Frame { function: method.before("(").some_text(), ..Frame::default() })
        }
        _ => None,
    }
}

//! Java and Kotlin exceptions: `printStackTrace`, the logging frameworks, Android's `FATAL
//! EXCEPTION`, and the exports of Crashlytics, Bugly and xCrash.

use whodunit_case::{Exception, Format, Frame, Report, StackRole, Thread};

use super::{
    Parsed, TextFormat, android_header, chain_report, lines_before, lines_from, next_written,
    related_exception,
};
use crate::frames::{java, javascript};
use crate::scan::{self, Scan, is_exception_name};

pub(super) const FORMAT: TextFormat = TextFormat {
    starts: &["at ", "at\t"],
    contains: &[
        "Exception in thread \"",
        ".java:",
        ".kt:",
        "(Native Method)",
        "(Unknown Source",
        "(SourceFile",
    ],
    parse,
};

const LONGEST_MESSAGE: usize = 120;
const CAUSE_LEADS: &[&str] = &["Caused by:", "Caused by ", "Caused By:", "Wrapped by:"];
const TOP_LEADS: &[&str] = &["Fatal Exception:", "Non-fatal Exception:"];
const ANDROID_PACKAGES: &[&str] = &["android.", "androidx.", "com.android.internal.", "dalvik."];

fn parse(lines: &[&str], at: usize) -> Option<Parsed> {
    let header = if lines[at].contains("Exception in thread \"") {
        heading(lines[at]).map(|_| Some(at))?
    } else {
        java::frame(lines[at])?;
        find_header(lines, at)
    };
    let start = header.unwrap_or(at);
    if header.is_none() {
        java::frame(lines.get(at + 1)?)?;
    }
    let mut chain = Chain::default();
    let mut end = chain.read(lines, start, header.is_some());
    let lost_its_top = header.is_none() || lines[start].trim().starts_with_any(CAUSE_LEADS);
    let last_is_bare = chain.links.last().is_some_and(|link| link.frames.is_empty())
        && !is_elision(lines[end - 1].trim());
    if chain.is_root_first {
        chain.links.reverse();
    }
    let mut report = chain_report(Format::Jvm, chain.links);
    report.related = chain
        .suppressed
        .into_iter()
        .map(|exception| related_exception(StackRole::Suppressed, exception))
        .collect();
    report.cut_off = lost_its_top
        || scan::ends_in_partial(lines, end, "at ")
        || scan::ends_in_partial(lines, end, "Caused by")
        || last_is_bare && !report.causes.is_empty() && scan::only_blanks_from(lines, end);
    report.threads[0].name =
        lines[start].between("Exception in thread \"", "\" ").map(str::to_owned);
    let is_fatal =
        report.threads[0].name.is_some() || lines[start].trim().starts_with("Fatal Exception");
    let (first, is_android) = read_preamble(lines, start, &mut report);
    let on_android = |frame: &Frame| {
        frame.function.as_deref().is_some_and(|name| name.starts_with_any(ANDROID_PACKAGES))
    };
    if is_android || report.faulting_frames().iter().any(on_android) {
        report.format = Format::AndroidJava;
    }
    if lines[start].contains("atal Exception:") {
        end = read_other_threads(lines, end, &mut report);
    }
    end = read_postscript(lines, end, &mut report);
    add_javascript_cause(&mut report);
    let was_handled = !is_fatal && !is_android || report.error.is_none();
    Some(Parsed::new(report, first..end).handled_if(was_handled))
}

fn is_class(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
    };
    name.split('.').all(is_part)
}

/// The class and the message of a line that starts with them, or with a known lead.
fn heading(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let named_thread = line.after("Exception in thread \"").and_then(|rest| rest.after("\" "));
    let mut leads = CAUSE_LEADS.iter().chain(TOP_LEADS).chain(&["Suppressed:"]);
    let led = named_thread.or_else(|| leads.find_map(|lead| line.strip_prefix(lead)));
    let text = led.unwrap_or(line).trim_start();
    let (class, message) = text.split_once(':').unwrap_or((text, ""));
    let class = class.trim_end();
    (is_class(class) && (led.is_some() || class.contains('.'))).then_some((class, message))
}

/// A heading that a log's prefix or a sentence precedes.
fn embedded_heading(line: &str) -> Option<(&str, &str)> {
    let mut offset = 0;
    line.split_inclusive([' ', '\t', '"', '=', '[', '(']).find_map(|word| {
        let class = word.trim_end_matches([' ', ':']);
        let rest = &line[offset + class.len()..];
        offset += word.len();
        (is_exception_name(class) && class.contains('.') && is_class(class))
            .then(|| (class, rest.trim_start_matches(':')))
    })
}

fn is_sure_heading(line: &str) -> bool {
    heading(line).is_some_and(|(class, _)| is_exception_name(class))
}

/// The line that names the exception whose first frame is at `at`.
fn find_header(lines: &[&str], at: usize) -> Option<usize> {
    let above = lines_before(lines, at, LONGEST_MESSAGE)
        .take_while(|(_, line)| java::frame(line).is_none());
    // A message can quote other headings, so a line that announces the exception outranks them.
    if let Some((index, line)) =
        above.clone().find(|(_, line)| line.contains_any(&["FATAL EXCEPTION", "Fatal Exception:"]))
    {
        let below = lines_from(lines, index + 1, at - index - 1);
        let first = below.clone().find(|(_, line)| heading(line).is_some());
        let obfuscated =
            || below.clone().find(|(_, line)| !line.starts_with("Process:") && !line.is_empty());
        return if line.contains("Fatal") {
            Some(index)
        } else {
            first.or_else(obfuscated).map(|(index, _)| index)
        };
    }
    let mut written = above.filter(|(_, line)| !line.is_empty());
    let nearest = written.clone().next()?;
    let found = (Some(nearest).filter(|(_, line)| heading(line).is_some()))
        .or_else(|| written.clone().take(40).find(|(_, line)| is_sure_heading(line)))
        .or_else(|| written.clone().take(8).find(|(_, line)| embedded_heading(line).is_some()))
        .or_else(|| {
            Some(nearest).filter(|(_, line)| {
                is_class(line.before(":")) && (line.contains(": ") || is_exception_name(line))
            })
        })?;
    if !found.1.starts_with_any(CAUSE_LEADS) {
        return Some(found.0);
    }
    let top = written.find(|(index, line)| {
        *index < found.0 && is_sure_heading(line) && !line.starts_with_any(CAUSE_LEADS)
    });
    Some(top.unwrap_or(found).0)
}

fn is_elision(line: &str) -> bool {
    line.starts_with_any(&["...", "…", "[CIRCULAR REFERENCE", "Original Stack Trace:"])
}

#[derive(Default)]
struct Chain {
    links: Vec<Exception>,
    suppressed: Vec<Exception>,
    /// Logback can print the original cause first.
    is_root_first: bool,
}

impl Chain {
    /// Returns the index after the last line of the chain.
    fn read(&mut self, lines: &[&str], start: usize, has_header: bool) -> usize {
        let mut at = start;
        let top = if has_header { read_heading(lines, &mut at) } else { Exception::default() };
        self.links.push(top);
        let mut suppressed_indent = None;
        let mut end = at;
        while let Some(line) = lines.get(at) {
            let text = line.trim();
            if let Some(frame) = java::frame(text).or_else(|| odd_frame(text).filter(|_| at == end))
            {
                let owner = if suppressed_indent.is_some() {
                    &mut self.suppressed
                } else {
                    &mut self.links
                };
                if let Some(exception) = owner.last_mut() {
                    exception.frames.push(frame);
                }
                at += 1;
            } else if text.starts_with("Suppressed:") {
                suppressed_indent = suppressed_indent.or(Some(line.indent()));
                self.suppressed.push(read_heading(lines, &mut at));
            } else if text.starts_with_any(CAUSE_LEADS) {
                self.is_root_first |= text.starts_with("Wrapped by");
                suppressed_indent = suppressed_indent
                    .filter(|&indent| line.indent() >= indent && indent > lines[start].indent());
                let owner = if suppressed_indent.is_some() {
                    &mut self.suppressed
                } else {
                    &mut self.links
                };
                owner.push(read_heading(lines, &mut at));
            } else if is_elision(text) {
                at += 1;
            } else if text.is_empty() && at < end + 2 {
                at += 1;
                continue;
            } else {
                break;
            }
            end = at;
        }
        self.links.retain(|link| !link.kind.is_empty() || !link.frames.is_empty());
        end
    }
}

/// Script engines and proxies print frames of their own among Java's.
fn odd_frame(line: &str) -> Option<Frame> {
    let call = line.strip_prefix("at ").filter(|call| call.contains(')'))?;
    Some(Frame { function: call.before("(").some_text(), ..Frame::default() })
}

/// Reads the heading at `at` with the rest of its message, and moves past them.
fn read_heading(lines: &[&str], at: &mut usize) -> Exception {
    // Bugly puts `Caused by:` on a line of its own.
    if lines[*at].trim() == "Caused by:" && *at + 1 < lines.len() {
        *at += 1;
    }
    let line = lines[*at].trim();
    let plain = || line.split_once(':').unwrap_or((line, ""));
    let (class, first) = heading(line).or_else(|| embedded_heading(line)).unwrap_or_else(plain);
    let is_announced =
        lines_before(lines, *at, 3).any(|(_, line)| line.contains("FATAL EXCEPTION"));
    *at += 1;
    let resumes = |line: &str| {
        java::frame(line).is_some()
            || line.starts_with_any(CAUSE_LEADS)
            || line.starts_with_any(&["Suppressed:", "... "])
    };
    let is_next_trace = |line: &str| {
        line.contains_any(&["FATAL EXCEPTION", "Exception in thread \""])
            || is_sure_heading(line) && !is_announced
    };
    let stop = lines_from(lines, *at, LONGEST_MESSAGE)
        .find(|(_, line)| resumes(line) || is_next_trace(line));
    let end = stop.filter(|(_, line)| resumes(line)).map_or(*at, |(index, _)| index);
    let message = scan::message(first, &lines[*at..end]);
    *at = end;
    Exception { kind: class.to_owned(), message, frames: Vec::new() }
}

/// What Android and the crash services print above the exception. Returns the report's first line,
/// and whether it is one of Android's.
fn read_preamble(lines: &[&str], start: usize, report: &mut Report) -> (usize, bool) {
    let (mut first, mut is_android) = (start, false);
    for (index, line) in lines_before(lines, start, 40) {
        if let Some(thread) = line.after("FATAL EXCEPTION") {
            report.threads[0].name = thread.after(":").and_then(Scan::some_text);
            return (index, true);
        }
        let bugly_thread = line
            .strip_prefix('#')
            .filter(|rest| index + 1 == start && rest.first_word().is_digits());
        if let Some(thread) = line.between("name: ", ">>>").or(bugly_thread) {
            report.threads[0].name =
                thread.trim_start_matches(|c: char| c.is_ascii_digit()).before("(").some_text();
        }
        if android_header::read(line, &mut report.process) || bugly_thread.is_some() {
            first = index;
            is_android |= line.contains_any(&["Process:", ">>>", "Platform: android"]);
        } else if index + 4 < first {
            break;
        }
    }
    (first, is_android)
}

/// Crashlytics lists the other threads: a name, then frames.
fn read_other_threads(lines: &[&str], mut end: usize, report: &mut Report) -> usize {
    while let Some((index, name)) = next_written(lines, end) {
        let (frames, after) = scan::frames_from(lines, index + 1, java::frame);
        if frames.is_empty() || name.contains("atal Exception:") {
            break;
        }
        report.threads.push(Thread {
            name: name.trim_end_matches(':').some_text(),
            frames,
            ..Thread::default()
        });
        end = after;
    }
    end
}

/// Crash reporters name the thread, or quote the log, below the trace.
fn read_postscript(lines: &[&str], end: usize, report: &mut Report) -> usize {
    if report.threads[0].name.is_none() {
        let below = lines_from(lines, end, 10).take_while(|(_, line)| !is_sure_heading(line));
        report.threads[0].name =
            below.filter_map(|(_, line)| line.strip_prefix("Thread: ")).find_map(Scan::some_text);
    }
    match next_written(lines, end) {
        Some((index, "logcat:")) => android_header::read_quoted_log(lines, index + 1, report),
        _ => end,
    }
}

/// React Native wraps a JavaScript error, stack and all, in a Java exception's message.
fn add_javascript_cause(report: &mut Report) {
    let Some(error) =
        report.error.as_ref().filter(|error| error.kind.ends_with("JavascriptException"))
    else {
        return;
    };
    let text = error.message.as_deref().unwrap_or_default();
    let first = text.lines().next().unwrap_or_default().before(", js engine:").before(", stack:");
    if let Some((kind, message)) = first.split_once(": ") {
        let frames = text.lines().skip(1).filter_map(javascript::frame).collect();
        report.causes.push(Exception {
            kind: kind.to_owned(),
            message: message.some_text(),
            frames,
        });
    }
}

//! Traces inside JSON: log records, notebook cells, and documents that are reports in themselves.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::{Document, Line};
use crate::limits;
use crate::parallel::each_line;
use crate::scan::Scan;

/// Where collectors and loggers put a record's text.
const MESSAGE_KEYS: &[&str] = &[
    "log",
    "message",
    "msg",
    "MESSAGE",
    "Message",
    "textPayload",
    "Output",
    "@m",
    "event",
    "body",
];
const THREAD_KEYS: &[&str] = &["thread_name", "process.thread.name", "threadName", "thread"];
/// Keys whose value a one-line record is worth parsing whole for.
const STRUCTURE_KEYS: &[&str] = &[
    "frames",
    "stacktrace",
    "stack_trace",
    "exception",
    "event_id",
    "callStackTree",
    "memoryStatus",
    "traceback",
    "stack",
];
/// How a frame starts, after an escaped line break in a line that is not JSON or is damaged JSON.
const FRAME_STARTS: &[&str] = &["at ", "File ", "goroutine ", "#0 "];

pub(super) fn expand<'a>(
    mut lines: Vec<Line<'a>>,
    is_document: fn(&Value) -> bool,
) -> (Vec<Line<'a>>, Vec<Document>) {
    let mut documents = Vec::new();
    if !lines.iter().any(|line| opens_json(&line.text) || has_escaped_frames(&line.text)) {
        return (lines, documents);
    }
    let mut messages = each_line(lines.len(), |index| {
        let message =
            simple_record(&lines[index].text).filter(|_| opens_json(&lines[index].text))?;
        Some(super::line(&message).into_owned())
    });
    let mut expanded = Vec::with_capacity(lines.len());
    // Lines already scanned in vain, which must not be scanned again from each inner brace.
    let (mut index, mut tried_until) = (0, 0);
    while index < lines.len() {
        if index >= tried_until && opens_json(&lines[index].text) {
            if let Some(text) = messages[index].take() {
                expanded.push(Line { text: Cow::Owned(text), ..std::mem::take(&mut lines[index]) });
                index += 1;
                continue;
            }
            let extent = Extent::of(&lines[index..]);
            tried_until = index + extent.lines;
            if let Ok(value) = serde_json::from_str::<Value>(&extent.json) {
                let sources = lines[index].source..lines[tried_until - 1].source + 1;
                let is_document = is_document(&value);
                if is_document || !extent.cut_off || extent.lines > 2 {
                    let record =
                        Line { thread: thread_of(&value), ..std::mem::take(&mut lines[index]) };
                    if is_document {
                        documents.push(Document { value, sources, cut_off: extent.cut_off });
                    } else {
                        push_strings(&mut expanded, &record, &value, true);
                    }
                    let between = lines[index + 1..tried_until]
                        .iter_mut()
                        .filter(|line| line.stream != record.stream);
                    expanded.extend(between.map(std::mem::take));
                    index = tried_until;
                    continue;
                }
            }
        }
        let line = std::mem::take(&mut lines[index]);
        if has_escaped_frames(&line.text) {
            push_text(&mut expanded, &line, &unescaped(&line.text));
        } else {
            expanded.push(line);
        }
        index += 1;
    }
    (expanded, documents)
}

fn opens_json(line: &str) -> bool {
    let line = line.trim_ascii_start();
    let inner = line.strip_prefix('[').unwrap_or(line).trim_ascii_start();
    line == "["
        || inner
            .strip_prefix('{')
            .is_some_and(|rest| rest.is_blank() || rest.trim_ascii_start().starts_with('"'))
}

fn has_escaped_frames(line: &str) -> bool {
    memchr::memchr2_iter(b'\\', b'#', line.as_bytes()).any(|at| {
        // rsyslog writes a line break as `#012` and a tab as `#011`.
        let next = line[at..].strip_prefix("\\n").or(line[at..].strip_prefix("#012"));
        next.is_some_and(|next| {
            next.trim_start_matches("\\t")
                .trim_start_matches("#011")
                .trim_ascii_start()
                .starts_with_any(FRAME_STARTS)
        })
    })
}

fn unescaped(line: &str) -> String {
    const ESCAPES: &[(&str, &str)] = &[
        ("\\\\", "\0"),
        ("\\n", "\n"),
        ("\\r", ""),
        ("\\t", "\t"),
        ("\\\"", "\""),
        ("#012", "\n"),
        ("#011", "\t"),
        ("\0", "\\"),
    ];
    let text =
        ESCAPES.iter().fold(line.to_owned(), |text, (escape, plain)| text.replace(escape, plain));
    // The quote that closes the field would stick to the last frame.
    match text.rfind('\n').and_then(|last| Some(last + text[last..].find(")\"")?)) {
        Some(at) => text[..=at].to_owned(),
        None => text.trim_end_matches(['"', '}']).to_owned(),
    }
}

/// The text of a whole record that has only one line of it. Most of a long log is such records,
/// so this reads the one string without building the rest.
fn simple_record(line: &str) -> Option<Cow<'_, str>> {
    if !line.ends_with('}') {
        return None;
    }
    let bytes = line.as_bytes();
    let mut message = None;
    let (mut open, mut escapes) = (None, 0);
    let mut is_message = false;
    let mut skip_until = 0;
    for at in memchr::memchr2_iter(b'"', b'\\', bytes) {
        match (bytes[at], open) {
            _ if at < skip_until => {}
            (b'\\', _) => {
                // A second backslash belongs to the line break of a record inside this one.
                let escaped = line[at + 1..].strip_prefix('\\').unwrap_or(&line[at + 1..]);
                if escaped.starts_with('n') && !escaped.starts_with("n\"") {
                    return None;
                }
                (escapes, skip_until) = (escapes + 1, at + 2);
            }
            (_, None) => (open, escapes) = (Some(at), 0),
            (_, Some(start)) => {
                open = None;
                let string = &line[start + 1..at];
                if line[at + 1..].trim_ascii_start().starts_with(':') {
                    if STRUCTURE_KEYS.iter().any(|key| string.ends_with(key)) {
                        return None;
                    }
                    is_message = message.is_none() && MESSAGE_KEYS.contains(&string);
                } else if std::mem::take(&mut is_message) {
                    message = Some(match escapes {
                        0 => Cow::Borrowed(string),
                        _ => Cow::Owned(serde_json::from_str(&line[start..=at]).ok()?),
                    });
                }
            }
        }
    }
    Some(message.unwrap_or(Cow::Borrowed(line)))
}

/// The lines that one JSON value spans, and its text, closed if the input broke off.
struct Extent {
    json: String,
    lines: usize,
    cut_off: bool,
}

impl Extent {
    fn of(lines: &[Line]) -> Self {
        let (mut json, mut closers) = (String::new(), Vec::new());
        // The last place where closing the open brackets gives valid JSON.
        let mut whole = (0, 0, 1);
        let own = lines.iter().enumerate().filter(|(_, line)| line.stream == lines[0].stream);
        'lines: for (index, line) in own {
            let (mut in_string, mut escaped) = (false, false);
            let start = json.len();
            json.push_str(&line.text);
            for (at, byte) in line.text.bytes().enumerate() {
                match byte {
                    _ if escaped => escaped = false,
                    b'\\' if in_string => escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b'{' | b'[' if closers.len() == limits::JSON_DEPTH => {
                        return Self { json: String::new(), lines: index + 1, cut_off: true };
                    }
                    b'{' => closers.push('}'),
                    b'[' => closers.push(']'),
                    b',' => whole = (start + at, closers.len(), index + 1),
                    b'}' | b']' => {
                        closers.pop();
                        whole = (start + at + 1, closers.len(), index + 1);
                        if closers.is_empty() {
                            break 'lines;
                        }
                    }
                    _ if b" \t:+-.0123456789Eaeflnrstu".contains(&byte) => {}
                    _ => break 'lines,
                }
            }
            if in_string {
                break;
            }
        }
        let (length, depth, lines) = whole;
        json.truncate(length);
        json.extend(closers.iter().take(depth).rev());
        Self { json, lines, cut_off: depth > 0 || length == 0 }
    }
}

fn thread_of(record: &Value) -> Option<Arc<str>> {
    let nested = || record.pointer("/process/thread/name")?.as_str();
    THREAD_KEYS.iter().find_map(|key| record.get(key)?.as_str()).or_else(nested).map(Arc::from)
}

/// Gives up a record's message and every text of several lines, in the record's order.
fn push_strings<'a>(lines: &mut Vec<Line<'a>>, record: &Line<'a>, value: &Value, is_message: bool) {
    match value {
        Value::String(text) if is_message || text.trim_end().contains('\n') => {
            push_text(lines, record, text)
        }
        Value::Array(items) if items.len() > 1 && items.iter().all(Value::is_string) => {
            items.iter().for_each(|item| push_strings(lines, record, item, true));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| push_strings(lines, record, item, is_message))
        }
        Value::Object(fields) => {
            let record = Line {
                thread: thread_of(value).or(record.thread.clone()),
                text: Cow::Borrowed(""),
                ..*record
            };
            // A notebook keeps the code that it ran beside the output.
            for (key, field) in fields.iter().filter(|(key, _)| *key != "source") {
                push_strings(lines, &record, field, MESSAGE_KEYS.contains(&key.as_str()));
            }
        }
        _ => {}
    }
}

fn push_text<'a>(lines: &mut Vec<Line<'a>>, record: &Line<'a>, text: &str) {
    for part in text.strip_suffix('\n').unwrap_or(text).split('\n') {
        let text = super::line(part);
        let line =
            Line { text: Cow::Owned(text.into_owned()), thread: record.thread.clone(), ..*record };
        // A container's record often holds the program's own JSON record.
        let holds_record = line.text.starts_with("{\"") && line.text.contains("\\n");
        match holds_record.then(|| serde_json::from_str::<Value>(&line.text)) {
            Some(Ok(inner)) => push_strings(lines, &line, &inner, false),
            _ => lines.push(line),
        }
    }
}

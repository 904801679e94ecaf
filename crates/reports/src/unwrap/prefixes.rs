//! The prefixes that collectors put before every line. They stack: CI around Compose around logcat.

use std::hash::{Hash, Hasher};

use whodunit_case::LogLine;

use super::logcat;
use crate::scan::Scan;

/// What a line's prefixes say.
#[derive(Default)]
pub(super) struct Prefix<'a> {
    pub(super) length: usize,
    pub(super) time: Option<&'a str>,
    pub(super) level: Option<&'a str>,
    pub(super) tag: Option<&'a str>,
    pub(super) pid: Option<u32>,
    /// Zero when the prefix does not name a writer.
    pub(super) stream: u64,
    /// Whether the container runtime split the line, and the next one continues it.
    pub(super) is_partial: bool,
}

impl Prefix<'_> {
    pub(super) fn written_by(&mut self, writer: impl Hash) {
        let mut hasher = rustc_hash::FxHasher::default();
        (self.stream, writer).hash(&mut hasher);
        self.stream = hasher.finish() | 1;
    }

    pub(super) fn log_line(&self, text: &str) -> LogLine {
        let owned = |part: Option<&str>| part.map(str::to_owned);
        LogLine {
            time: owned(self.time),
            level: owned(self.level),
            tag: owned(self.tag),
            text: text.trim().to_owned(),
        }
    }
}

/// Each returns what follows its prefix, and changes `Prefix` only if it does.
type Layer = for<'a> fn(&'a str, &mut Prefix<'a>) -> Option<&'a str>;

const LAYERS: &[Layer] = &[dated, bracketed, syslog, logcat::brief, build_step, container];
const MOST_LAYERS: usize = 5;

pub(super) fn read(line: &str) -> Prefix<'_> {
    let mut prefix = Prefix::default();
    let mut rest = without_actions_step(line);
    for _ in 0..MOST_LAYERS {
        if rest.starts_with([' ', '\t', '{']) {
            break;
        }
        let Some(inner) = LAYERS.iter().find_map(|layer| layer(rest, &mut prefix)) else { break };
        rest = inner;
    }
    prefix.length = line.len() - rest.len();
    prefix
}

/// Takes one separating blank, and leaves the line's own indentation.
pub(super) fn after_blank(text: &str) -> Option<&str> {
    text.strip_prefix(' ').or((text.is_empty() || text.starts_with('\t')).then_some(text))
}

/// The length of `pattern` if `text` starts with it, where `9` stands for any digit.
fn shaped(text: &str, pattern: &str) -> Option<usize> {
    let head = text.as_bytes().get(..pattern.len())?;
    let fits = |(byte, wanted): (&u8, u8)| {
        if wanted == b'9' { byte.is_ascii_digit() } else { *byte == wanted }
    };
    head.iter().zip(pattern.bytes()).all(fits).then_some(pattern.len())
}

/// Splits off `[YYYY-]MM-DD[T ]HH:MM:SS[.fraction][zone]`.
pub(super) fn timestamp(text: &str) -> Option<(&str, &str)> {
    let date = shaped(text, "9999-99-99").or_else(|| shaped(text, "99-99"))?;
    let time = text[date..].strip_prefix(['T', ' '])?;
    let mut rest = &time[shaped(time, "99:99:99")?..];
    if let Some(fraction) = rest.strip_prefix(['.', ',']) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let offset = |zone: &str| shaped(zone, "99:99").or_else(|| shaped(zone, "9999"));
    if let Some(zone) = rest.strip_prefix(' ').unwrap_or(rest).strip_prefix(['+', '-']) {
        rest = offset(zone).map_or(rest, |length| &zone[length..]);
    }
    rest = rest.strip_prefix('Z').unwrap_or(rest);
    Some(text.split_at(text.len() - rest.len()))
}

/// `gh run view --log`: `job<TAB>step<TAB>timestamp`.
fn without_actions_step(line: &str) -> &str {
    let head = &line.as_bytes()[..line.len().min(300)];
    let step_end = memchr::memchr_iter(b'\t', head).nth(1).filter(|_| !line.starts_with('\t'));
    let rest = step_end.map(|at| line[at + 1..].trim_start_matches('\u{feff}'));
    rest.filter(|rest| timestamp(rest).is_some()).unwrap_or(line)
}

fn dated<'a>(line: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let (time, rest) = timestamp(line)?;
    let rest = after_blank(rest)?;
    prefix.time = Some(time);
    let text = logcat::after_time(rest, prefix);
    Some(
        text.or_else(|| runtime_stream(rest, prefix))
            .or_else(|| writer(rest, prefix))
            .unwrap_or(rest),
    )
}

/// Kubernetes' `stderr F`, and GitLab's `01E`.
fn runtime_stream<'a>(text: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    if shaped(text, "99O").or_else(|| shaped(text, "99E")).is_some() {
        return text[3..].strip_prefix('+').or_else(|| after_blank(&text[3..]));
    }
    let flag = text.strip_prefix("stdout ").or_else(|| text.strip_prefix("stderr "))?;
    let rest = after_blank(flag.strip_prefix(['F', 'P'])?)?;
    prefix.is_partial = flag.starts_with('P');
    prefix.written_by(&text[..6]);
    Some(rest)
}

/// A journal's `host program[pid]:` or `host kernel:`, and Heroku's `app[web.1]:`.
fn writer<'a>(text: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let colon = memchr::memchr(b':', &text.as_bytes()[..text.len().min(160)])?;
    let (names, rest) = (&text[..colon], after_blank(&text[colon + 1..])?);
    let program = names.split_once(' ').map_or(names, |(_host, program)| program);
    let (tag, id) = program
        .strip_suffix(']')
        .and_then(|program| program.split_once('['))
        .or((program == "kernel").then_some((program, "")))?;
    // rustc's `error[E0308]:` has the same shape.
    if tag.is_empty() || id.starts_with(char::is_uppercase) || program.contains(' ') {
        return None;
    }
    (prefix.tag, prefix.pid) = (Some(tag), id.parse().ok());
    prefix.written_by(names);
    Some(rest)
}

fn syslog<'a>(line: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let day = line.get(3..).filter(|_| line.starts_with(char::is_alphabetic))?;
    let length = 3 + shaped(day, " 99 99:99:99").or_else(|| shaped(day, "  9 99:99:99"))?;
    let rest = line[length..]
        .trim_start_matches(|c: char| c == '.' || c.is_ascii_digit())
        .strip_prefix(' ')?;
    prefix.time = Some(&line[..length]);
    writer(rest, prefix).or_else(|| {
        let (names, text) =
            rest.split_once(':').filter(|(names, _)| names.matches(' ').count() == 1)?;
        prefix.written_by(names);
        after_blank(text)
    })
}

/// Jenkins' `[timestamp]`, `dmesg`'s `[  12.345]`, `kubectl`'s `[pod/name/container]`.
fn bracketed<'a>(line: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let inner = line.strip_prefix('[')?;
    let close = memchr::memchr(b']', &inner.as_bytes()[..inner.len().min(200)])?;
    let (inner, rest) = (&inner[..close], after_blank(&inner[close + 1..])?);
    let is_uptime = inner
        .trim_start()
        .split_once('.')
        .is_some_and(|(whole, part)| whole.is_digits() && part.len() == 6);
    if is_uptime || timestamp(inner).is_some_and(|(_, rest)| rest.is_empty()) {
        prefix.time = prefix.time.or(Some(inner.trim_start()));
    } else if inner.starts_with("pod/") {
        prefix.written_by(inner);
    } else {
        return None;
    }
    Some(rest)
}

/// GitHub's `##[error]`, and BuildKit's `#12 3.456`.
fn build_step<'a>(line: &'a str, _: &mut Prefix<'a>) -> Option<&'a str> {
    let rest = line.strip_prefix('#')?;
    if let Some(command) = rest.strip_prefix("#[") {
        return command.after("]");
    }
    let (step, rest) = rest.split_once(' ')?;
    let (seconds, fraction) = rest.before(" ").split_once('.')?;
    (step.is_digits() && seconds.is_digits() && fraction.is_digits())
        .then(|| rest.after(" ").unwrap_or_default())
}

/// Compose's `web-1  |`.
fn container<'a>(line: &'a str, prefix: &mut Prefix<'a>) -> Option<&'a str> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let (name, rest) = line.split_at(line.bytes().take(80).take_while(is_name).count());
    let rest = after_blank(rest.strip_prefix(' ')?.trim_start_matches(' ').strip_prefix('|')?)?;
    name.starts_with(|c: char| c.is_ascii_lowercase()).then(|| {
        prefix.written_by(name);
        rest
    })
}

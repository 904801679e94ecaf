//! R8 and ProGuard mappings.

use proguard::{ProguardMapper, ProguardMapping, StackFrame, StackTrace, Throwable};
use whodunit_case::{Frame, Report};

use super::BuildId;
use crate::raw::Fields;

/// Newer R8 versions put this, and the mapping's id, where a frame's file name was.
const ID_IN_FRAME: &str = "r8-map-id-";

/// Whether this is a mapping, and if so its id.
pub(super) fn identify(text: &[u8]) -> Option<Option<BuildId>> {
    let head = text.text_at(0, 1 << 16)?.replace('\r', "\n");
    let first =
        head.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
    let (original, renamed) = first.strip_suffix(':')?.split_once(" -> ")?;
    let id =
        head.lines().find_map(|line| BuildId::parse(line.strip_prefix("# pg_map_id:")?.trim()));
    (![original, renamed].iter().any(|name| name.contains([' ', '(']))).then_some(id)
}

pub(super) fn wanted_id(frame: &Frame) -> Option<BuildId> {
    BuildId::parse(frame.file.as_deref()?.strip_prefix(ID_IN_FRAME)?)
}

/// Restores the names of classes and methods, and inlined frames. Returns whether any changed.
pub(super) fn retrace(report: &mut Report, mapping: &[u8]) -> bool {
    let mapping = super::file::tidy(mapping);
    let mapper = ProguardMapper::new(ProguardMapping::new(&mapping));
    let before = report.clone();
    let thrown = before.error.as_ref().map(|error| error.kind.as_str());
    for thread in &mut report.threads {
        thread.frames = retraced(&mapper, thrown.filter(|_| thread.faulting), &thread.frames);
    }
    for cause in &mut report.causes {
        cause.frames = retraced(&mapper, Some(&cause.kind), &cause.frames);
    }
    for stack in &mut report.related {
        stack.frames = retraced(&mapper, None, &stack.frames);
    }
    let thrown = report.error.iter_mut().map(|error| (&mut error.kind, &mut error.message));
    for (kind, message) in
        thrown.chain(report.causes.iter_mut().map(|c| (&mut c.kind, &mut c.message)))
    {
        *kind = mapper.remap_class(kind).unwrap_or(kind).to_owned();
        *message = message.as_deref().map(|message| with_class_names(&mapper, message));
    }
    if let Some(thrown) = before
        .error
        .as_ref()
        .filter(|thrown| mapper.remap_class(&thrown.kind).is_some_and(|kind| kind != thrown.kind))
    {
        // Crash dashboards without the mapping list it under this name.
        report.add_note("Obfuscated type", &thrown.kind);
    }
    *report != before
}

fn retraced(mapper: &ProguardMapper, thrown: Option<&str>, frames: &[Frame]) -> Vec<Frame> {
    fn obfuscated(frame: &Frame) -> Option<StackFrame<'_>> {
        let (class, method) = frame.function.as_deref()?.rsplit_once('.')?;
        let line = frame.line.unwrap_or(0) as usize;
        Some(StackFrame::with_file(class, method, line, frame.file.as_deref().unwrap_or("")))
    }
    let mut retraced = Vec::new();
    let mut index = 0;
    while let Some(frame) = frames.get(index) {
        let original =
            obfuscated(frame).filter(|frame| mapper.remap_class(frame.class()).is_some());
        let Some(original) = original else {
            retraced.push(frame.clone());
            index += 1;
            continue;
        };
        // What was thrown decides R8's rewrite rules for the top frame.
        let thrown = thrown.filter(|_| index == 0).map(Throwable::new);
        let mut group = vec![original];
        let mut restored =
            mapper.remap_stacktrace_typed(&StackTrace::new(thrown.clone(), group.clone()));
        // An outlined method stands for nothing alone: its line selects a position in its caller.
        if restored.frames().is_empty() {
            group.extend(frames.get(index + 1).and_then(obfuscated));
            restored = mapper.remap_stacktrace_typed(&StackTrace::new(thrown, group.clone()));
        }
        index += group.len();
        let count = restored.frames().len();
        retraced.extend(restored.frames().iter().enumerate().map(|(position, restored)| {
            Frame {
                function: Some(restored.full_method()),
                file: Some(source_file(restored)),
                line: restored
                    .line()
                    .and_then(|line| u32::try_from(line).ok())
                    .filter(|line| *line > 0),
                module: frame
                    .module
                    .as_deref()
                    .map(|module| mapper.remap_class(module).unwrap_or(module).to_owned()),
                // Without a line the entries are alternatives, not a chain of inlined calls.
                inlined: position + 1 < count && frame.line.is_some(),
                ..frame.clone()
            }
        }));
    }
    retraced
}

/// Obfuscators replace the file's name; the outermost class is the best guess for it.
fn source_file(frame: &StackFrame) -> String {
    let class = frame.class().rsplit('.').next().and_then(|class| class.split('$').next());
    let named = frame.file().filter(|file| file.contains('.'));
    named.map_or_else(|| format!("{}.java", class.unwrap_or_default()), str::to_owned)
}

fn with_class_names(mapper: &ProguardMapper, message: &str) -> String {
    let is_separator = |c: char| !(c.is_alphanumeric() || matches!(c, '.' | '$' | '_'));
    let restore = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        // A bare `a` is more likely English than a class.
        let class = mapper.remap_class(word).filter(|_| word.contains('.')).unwrap_or(word);
        format!("{class}{}", &piece[word.len()..])
    };
    message.split_inclusive(is_separator).map(restore).collect()
}

//! For a crash with only system frames and no dump: what the component named by the log frees, and
//! the switches under which it runs.

use std::collections::VecDeque;

use itertools::Itertools;
use whodunit_case::{Cause, ClaimKind, Frame};
use whodunit_source::graph::{Budget, FileId, Graph, Symbol};
use whodunit_source::syntax::{Call, ExpressionId, Outline};

use super::Inquiry;
use crate::Result;

const MOST_CALLERS: usize = 40;
const MOST_NAMED: usize = 3;
/// Words in a condition that mark it as a setting rather than a check of data.
const SWITCH_WORDS: [&str; 14] = [
    "enable",
    "disable",
    "switch",
    "feature",
    "flag",
    "config",
    "setting",
    "option",
    "experiment",
    "toggle",
    "param",
    "propert",
    "getenv",
    "rollout",
];

/// The leads so far are the statements that printed the last lines of the log.
pub(super) fn investigate(inquiry: &mut Inquiry) -> Result<()> {
    let cause = inquiry.diagnosis.cause();
    let is_bad_memory = cause.is_memory_corruption() || cause == Cause::NullDereference;
    let leads =
        inquiry.leads.iter().filter_map(|lead| lead.file.zip(lead.suspect.line)).collect_vec();
    let Some(snapshot) = leads.first().map(|(file, _)| file.snapshot) else { return Ok(()) };
    if inquiry.reading.frames.first_application.is_some() || !is_bad_memory {
        return Ok(());
    }
    let indexed = inquiry.context.index().open(&inquiry.files.snapshots()[snapshot]);
    let graph = inquiry.context.graph(&indexed, Budget::default())?;
    let leads = leads.iter().filter(|(file, _)| file.snapshot == snapshot);
    let anchors =
        leads.filter_map(|(file, line)| Some((graph.file(file.path)?, *line))).collect_vec();
    let state = |inquiry: &mut Inquiry, file: FileId, line: u32, text: String| {
        let source = inquiry.file_at(snapshot, graph.path(file));
        let code =
            source.map(|source| inquiry.code_evidence(source, line, graph.line(file, line).trim()));
        inquiry.diagnosis.state(ClaimKind::Inference, text, code);
    };

    let frees = if cause.is_memory_corruption() { frees(&graph, &anchors) } else { Vec::new() };
    let logged = std::mem::take(&mut inquiry.leads);
    for (file, call) in &frees {
        let (outline, path) = (graph.outline(*file), graph.path(*file));
        let function = call.caller.map(|id| outline[id].qualified.clone());
        let frame =
            Frame { function, file: Some(path.into()), line: Some(call.line), ..Frame::default() };
        let reason = describe(outline, call);
        state(inquiry, *file, call.line, format!("{frame} {reason}."));
        inquiry.suspect(inquiry.file_at(snapshot, path), &frame, format!("it {reason}"));
    }
    let is_freeing = |suspect: &whodunit_case::Suspect| {
        frees.iter().any(|(file, call)| {
            suspect.file.as_deref() == Some(graph.path(*file)) && suspect.line == Some(call.line)
        })
    };
    inquiry.leads.extend(logged.into_iter().filter(|lead| !is_freeing(&lead.suspect)));

    // Other components log too, and their switches have nothing to do with the crash.
    let starts =
        frees.iter().map(|(file, call)| (*file, call.line)).chain(anchors.first().copied());
    for (file, condition, holds) in switches(&graph, starts) {
        let (outline, path) = (graph.outline(file), graph.path(file));
        let (code, line) = (outline.code(condition), outline.line_of(condition));
        let text = format!(
            "That code runs only while `{code}` is {holds} ({path}:{line}), so this switch can turn it off."
        );
        state(inquiry, file, line, text);
    }
    Ok(())
}

fn describe(outline: &Outline, free: &Call) -> String {
    let freed = free.arguments.first().map_or("an object", |argument| outline.code(argument.value));
    let guard = outline.guards(free.expression).find(|guard| guard.encloses);
    let when =
        guard.map(|guard| format!(" when `{}` is {}", outline.code(guard.condition), guard.holds));
    let given = handed_over(outline, free, freed)
        .map(|call| format!(", after handing it to `{}` on line {}", call.name, call.line));
    format!("frees `{freed}`{}{}", when.unwrap_or_default(), given.unwrap_or_default())
}

/// The calls that free, nearest to the log's statements first, and before those any of an object
/// that something else still knows.
fn frees<'g>(graph: &'g Graph, anchors: &[(FileId, u32)]) -> Vec<(FileId, &'g Call)> {
    let in_file = |file: FileId| {
        let calls = graph.outline(file).calls.iter();
        calls
            .filter(|call| matches!(call.name.as_str(), "free" | "delete"))
            .map(move |call| (file, call))
    };
    let rank = |(file, call): &(FileId, &Call)| {
        let outline = graph.outline(*file);
        let is_known = call
            .arguments
            .first()
            .and_then(|freed| handed_over(outline, call, outline.code(freed.value)));
        let in_file = anchors.iter().filter(|(own, _)| own == file);
        (is_known.is_none(), in_file.map(|(_, line)| line.abs_diff(call.line)).min())
    };
    let ranked = anchors
        .iter()
        .map(|(file, _)| *file)
        .unique()
        .flat_map(in_file)
        .sorted_by_key(rank)
        .collect_vec();
    let best = ranked.first().map(|first| rank(first).0);
    ranked.into_iter().filter(|site| Some(rank(site).0) == best).take(MOST_NAMED).collect()
}

/// An earlier call in the same function that registers the object, or a part of it, somewhere.
fn handed_over<'o>(outline: &'o Outline, free: &Call, freed: &str) -> Option<&'o Call> {
    const VERBS: [&str; 8] =
        ["init", "start", "register", "add", "subscribe", "listen", "queue", "post"];
    let mentions = |call: &Call| {
        let mut arguments = call
            .arguments
            .iter()
            .map(|argument| outline.code(outline.uncast(argument.value)).trim_start_matches('&'));
        arguments.any(|code| {
            code.strip_prefix(freed)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '.']))
        })
    };
    let mut earlier = outline
        .calls
        .iter()
        .filter(|call| call.caller == free.caller && call.expression < free.expression);
    earlier.find(|call| {
        VERBS.iter().any(|verb| call.name.to_lowercase().contains(verb)) && mentions(call)
    })
}

/// The settings that guard these lines or the calls that lead to them, nearest first.
fn switches(
    graph: &Graph,
    starts: impl Iterator<Item = (FileId, u32)>,
) -> Vec<(FileId, ExpressionId, bool)> {
    let mut pending: VecDeque<_> = starts.collect();
    let (mut found, mut seen) = (Vec::new(), Vec::<Symbol>::new());
    while let Some((file, number)) = pending.pop_front().filter(|_| seen.len() < MOST_CALLERS) {
        let outline = graph.outline(file);
        let guards = outline
            .calls
            .iter()
            .filter(|call| call.line == number)
            .flat_map(|call| outline.guards(call.expression));
        let settings = guards.filter(|guard| {
            let code = outline.code(guard.condition).to_lowercase();
            SWITCH_WORDS.iter().any(|word| code.contains(word))
        });
        found.extend(settings.map(|guard| (file, guard.condition, guard.holds)));
        let function = outline.function_at(number).map(|id| Symbol { file, id });
        if let Some(function) = function.filter(|function| !seen.contains(function)) {
            seen.push(function);
            pending.extend(graph.callers(function).into_iter().map(|edge| (edge.file, edge.line)));
        }
    }
    found.into_iter().unique().take(MOST_NAMED).collect()
}

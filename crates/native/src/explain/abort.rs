//! What a program said as it aborted, recovered from its memory.

use whodunit_case::{Cause, ClaimKind, Conclusion, Report};

use super::{Explanation, Scene, observed};
use crate::dump::SignalKind;
use crate::raw::Fields;
use crate::value::quoted;

/// Android starts the page that holds the message with these words, so that it can be found.
const ANDROID_MAGIC: [u64; 2] = [0xb18e_4088_6ac3_88f0, 0xc6df_ba75_5a1d_e0b5];

pub(super) fn message(scene: &Scene) -> Option<String> {
    scene.signal.as_ref().filter(|signal| signal.kind == SignalKind::Raised)?;
    let process = scene.process;
    let glibc = || {
        let pointer = process
            .address_of("__abort_msg", |module| module.is_libc() || module.wanted.is_main)?;
        process.text(process.word(pointer).filter(|at| *at != 0)?.checked_add(4)?)
    };
    let android = || {
        let small = process.dump.memory.ranges().filter(|(_, page)| page.len() <= 1 << 16);
        let mut marked =
            small.filter(|(_, page)| [page.u64_at(0), page.u64_at(8)] == ANDROID_MAGIC.map(Some));
        marked.next().and_then(|(start, _)| process.text(start + 24))
    };
    // musl keeps no copy, but the call still has its arguments.
    let assertion = || {
        let (call, _) = scene.call_to(|name| name == "__assert_fail")?;
        let argument = |position| call.argument(position)?.value;
        let (condition, file) = (process.text(argument(0)?)?, process.text(argument(1)?)?);
        Some(format!("Assertion failed: {condition} ({file}: {})", argument(2)?))
    };
    glibc().or_else(android).or_else(assertion).map(|text| text.trim_end().to_owned())
}

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    let message =
        report.abort_message.as_deref().filter(|_| !scene.process.dump.maps.is_empty())?;
    let scope = scene.application_scope()?;
    let (place, said) = (scene.location(scope.site), observed("abort message", message));
    if message.contains("buffer overflow detected") {
        let (call, callee) = scene.call_to(|name| name.ends_with("_chk"))?;
        let path =
            call.argument(0).and_then(|argument| Some(argument.target?.path())).unwrap_or_default();
        let buffer = path.iter().map(|(part, _)| part).find(|part| part.ty.is_buffer());
        let buffer = buffer.map_or_else(
            || "its buffer".into(),
            |part| format!("`{}` ({})", part.expression(), part.ty.name()),
        );
        let function = callee.trim_start_matches('_').trim_end_matches("_chk");
        let text = format!(
            "{place} called `{function}` with more than fits in {buffer}, and the fortified check caught it."
        );
        out.diagnosis.conclude(Conclusion::Shown, Cause::BufferOverflow, text, [said]);
    } else if scene.call_to(|name| name.starts_with("__assert")).is_some() {
        let condition = message.split_once("Assertion").map_or(message, |(_, condition)| condition);
        let text = format!(
            "An assertion failed in {place}: {}",
            condition.trim_start_matches(" failed:").trim()
        );
        let words: Vec<_> =
            condition.split(|c: char| !c.is_alphanumeric() && !"_->.[]".contains(c)).collect();
        let value = |word: &&str| {
            let value = crate::value::evaluate(&scope, word).ok()?.render(scene.process, 1);
            (!value.starts_with('<')).then(|| format!("`{word}` was {value}"))
        };
        let values: Vec<_> = itertools::Itertools::unique(words.iter())
            .filter(|word| word.starts_with(char::is_alphabetic) && **word != "failed.")
            .take(6)
            .filter_map(value)
            .collect();
        out.diagnosis.conclude(Conclusion::Shown, Cause::Assertion, text, [said]);
        if !values.is_empty() {
            let values = values.join(", ");
            out.diagnosis.state(
                ClaimKind::Fact,
                format!("At that moment {values}."),
                [observed("variables", values)],
            );
        }
    } else {
        out.diagnosis.state(
            ClaimKind::Fact,
            format!("{place} led to an abort with {}.", quoted(message)),
            [said],
        );
    }
    Some(())
}

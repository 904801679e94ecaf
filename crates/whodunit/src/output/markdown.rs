//! A case as Markdown. A report's words stay words: none becomes a link, a mention or a tag.

use std::io::{self, Write};

use itertools::Itertools;
use whodunit_case::Case;

use super::case::{facts, frame_lines, place, stacks};

pub(crate) fn case(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    let verdict = &case.verdict;
    writeln!(out, "# Case {}: {}\n", case.id, prose(&verdict.summary))?;
    let count = if case.count > 1 { format!(", seen {} times", case.count) } else { String::new() };
    writeln!(out, "**{}** ({}){count}\n", verdict.cause.in_words(), verdict.grade)?;
    for claim in &verdict.claims {
        writeln!(
            out,
            "- **{}:** {} ({})",
            claim.kind,
            prose(&claim.text),
            claim.evidence.iter().join(", ")
        )?;
    }
    if let Some(excerpt) = &verdict.excerpt {
        writeln!(out, "\n{}:{}\n", prose(&excerpt.file), excerpt.line)?;
        let numbered = (excerpt.first_line..).zip(&excerpt.lines);
        block(
            out,
            numbered.map(|(number, line)| {
                format!("{} {number:>4} | {line}", if number == excerpt.line { '>' } else { ' ' })
            }),
        )?;
    }
    let cut_off = case.report.cut_off.then(|| "The report is cut off.".to_owned());
    list(
        out,
        "Warnings",
        cut_off.into_iter().chain(case.report.warnings.iter().map(|warning| prose(warning))),
    )?;
    list(
        out,
        "Hypotheses",
        case.hypotheses.iter().map(|hypothesis| {
            format!("{}, **{}**: {}", hypothesis.text, hypothesis.status, prose(&hypothesis.reason))
        }),
    )?;
    list(
        out,
        "Suspects",
        verdict
            .suspects
            .iter()
            .map(|suspect| format!("{}: {}", span(&place(suspect)), prose(&suspect.reason))),
    )?;
    list(out, "Needs", verdict.needs.iter().map(|need| prose(need)))?;
    list(
        out,
        "Evidence",
        case.evidence.iter().map(|item| {
            format!(
                "**{}** {} from {}",
                item.id,
                span(&item.observation.text),
                span(&item.observation.source)
            )
        }),
    )?;
    list(
        out,
        "Report",
        facts(case).iter().map(|(label, text)| format!("{label}: {}", span(text))),
    )?;
    for (title, frames) in stacks(&case.report) {
        writeln!(out, "\n## {}\n", prose(&title))?;
        block(out, frame_lines(frames))?;
    }
    Ok(())
}

fn list(out: &mut dyn Write, title: &str, items: impl Iterator<Item = String>) -> io::Result<()> {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(out, "\n## {title}\n")?;
        }
        writeln!(out, "- {item}")?;
    }
    Ok(())
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(least.max(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1))
}

fn block(out: &mut dyn Write, mut lines: impl Iterator<Item = String>) -> io::Result<()> {
    let text = lines.join("\n");
    let fence = fence(&text, 3);
    writeln!(out, "{fence}text\n{text}\n{fence}")
}

fn span(text: &str) -> String {
    let (text, fence) = (text.lines().join(" "), fence(text, 1));
    if fence.len() == 1 { format!("`{text}`") } else { format!("{fence} {text} {fence}") }
}

/// Keeps a sentence's own code spans, and makes one of each word that Markdown would act on.
fn prose(text: &str) -> String {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let word = |word: &str| {
        let is_active = word
            .contains(['\\', '`', '*', '_', '[', ']', '<', '>', '&', '#', '@', '|', '~', '$'])
            || word.contains("://")
            || word.contains("www.");
        if is_active { span(word) } else { word.to_owned() }
    };
    let words = |text: &str| text.split([' ', '\n']).map(word).join(" ");
    if !is_paired {
        return words(text);
    }
    // Two spans that touch would read as one run of backticks.
    let parts = text
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { span(part) } else { words(part) });
    parts.fold(String::new(), |all, part| {
        if all.ends_with('`') && part.starts_with('`') {
            format!("{all} {part}")
        } else {
            all + &part
        }
    })
}

//! Numbers the evidence and writes the verdict. Nothing else grades a cause.

use itertools::Itertools;
use whodunit_case::{
    Cause, Claim, ClaimKind, Conclusion, Event, Evidence, EvidenceId, Finding, Format, Grade,
    Hypothesis, HypothesisStatus, Observation, Verdict,
};
use whodunit_reports::shortened;

use super::Inquiry;

#[derive(Default)]
struct Ledger {
    evidence: Vec<Evidence>,
}

impl Ledger {
    /// One observation has one number, however often it is cited.
    fn cite(&mut self, observations: &[Observation], reason: &str) -> Vec<EvidenceId> {
        let number = |observation: &Observation| {
            let known = self.evidence.iter().position(|known| known.observation == *observation);
            let id = EvidenceId::nth(known.unwrap_or(self.evidence.len()) + 1);
            if known.is_none() {
                self.evidence.push(Evidence {
                    id: id.clone(),
                    observation: observation.clone(),
                    reason: reason.to_owned(),
                });
            }
            id
        };
        observations.iter().map(number).unique().collect()
    }

    /// What cites nothing cannot be a fact.
    fn claim(
        &mut self,
        kind: ClaimKind,
        text: &str,
        observations: &[Observation],
        reason: &str,
    ) -> Option<Claim> {
        let evidence = self.cite(observations, reason);
        (!evidence.is_empty()).then(|| Claim { text: text.to_owned(), kind, evidence })
    }
}

pub(super) fn conclude(inquiry: Inquiry) -> Event {
    let summary = summary(&inquiry);
    let Inquiry { report, reading, diagnosis, leads, excerpt, .. } = inquiry;
    let mut ledger = Ledger::default();
    let leading = diagnosis
        .leading()
        .filter(|finding| !finding.evidence.is_empty() && finding.cause != Cause::Unknown);
    let grade = leading.map_or(Grade::Inconclusive, |finding| {
        if finding.conclusion == Conclusion::Shown { Grade::Confirmed } else { Grade::Probable }
    });
    let answer = match leading {
        Some(Finding { cause, text, evidence, .. }) => {
            let kind =
                if grade == Grade::Confirmed { ClaimKind::Fact } else { ClaimKind::Inference };
            ledger.claim(kind, text, evidence, &format!("supports {}", cause.in_words()))
        }
        None if report.format == Format::Text => ledger.claim(
            ClaimKind::Fact,
            "The text holds no trace that whodunit knows.",
            &[Observation::reported("text", &summary)],
            "what was reported",
        ),
        None => ledger.claim(
            ClaimKind::Fact,
            "The report does not show the cause.",
            &[Observation::reported("error", &summary)],
            "what was reported",
        ),
    };
    let statements = diagnosis.statements.iter().unique_by(|statement| &statement.text);
    let claims = answer
        .into_iter()
        .chain(statements.filter_map(|statement| {
            ledger.claim(statement.kind, &statement.text, &statement.evidence, "supports a claim")
        }))
        .collect();

    let ruled_out =
        diagnosis.findings.iter().filter(|finding| finding.conclusion == Conclusion::RuledOut);
    let open =
        diagnosis.findings.iter().filter(|finding| finding.conclusion != Conclusion::RuledOut);
    let hypothesis = |finding: &Finding| {
        let (status, verb) = match finding.conclusion {
            Conclusion::Shown => (HypothesisStatus::Confirmed, "supports"),
            Conclusion::RuledOut => (HypothesisStatus::Eliminated, "rules out"),
            Conclusion::Likely | Conclusion::Possible => (HypothesisStatus::Open, "allows"),
        };
        let text = finding.cause.in_words();
        let evidence = ledger.cite(&finding.evidence, &format!("{verb} {text}"));
        Hypothesis { text, status, cause: finding.cause, reason: finding.text.clone(), evidence }
    };
    let hypotheses = leading
        .into_iter()
        .chain(ruled_out)
        .chain(open)
        .unique_by(|finding| finding.cause)
        .map(hypothesis)
        .collect();

    let mut needs = diagnosis.needs.iter().unique().cloned().collect_vec();
    if leading.is_none() && needs.is_empty() {
        needs.push(match (&report.error, report.format) {
            (_, Format::Text) => "What did the program print when it failed? A stack trace or a crash log would show the cause.".into(),
            (None, _) => "Which error came with this stack? The line that names it is missing.".into(),
            (Some(_), _) => "The full crash report or a core dump: this one does not show the cause.".into(),
        });
    }
    let suspects = leads.into_iter().map(|lead| lead.suspect).collect();
    let cause = leading.map_or(Cause::Unknown, |finding| finding.cause);
    let verdict = Verdict {
        grade,
        cause,
        summary,
        claims,
        suspects,
        needs,
        frames: reading.frames.clone(),
        excerpt,
    };
    Event::Concluded { verdict: Box::new(verdict), hypotheses, evidence: ledger.evidence }
}

/// `SIGSEGV in price_of (cart.c:42)`
fn summary(Inquiry { report, reading, .. }: &Inquiry) -> String {
    let frames = &reading.frames;
    let place = frames
        .first_application
        .as_ref()
        .or(frames.first_non_runtime.as_ref())
        .or(frames.crash.as_ref());
    let what = match (reading.error, &report.text) {
        (Some(kind), _) => {
            kind.rsplit(['.', '\\']).next().filter(|name| name.len() > 3).unwrap_or(kind).to_owned()
        }
        (None, Some(text)) => return shortened(text, 100),
        (None, None) if report.threads.len() > 1 => "Thread dump".into(),
        (None, None) => "Stack".into(),
    };
    match (place, &report.process.name) {
        (Some(frame), _) => {
            // A C++ signature can fill a screen.
            let function = frame.function.as_deref().map(|name| {
                name.split(['('])
                    .next()
                    .filter(|name| name.len() > 1 && !name.ends_with(['.', ':']))
                    .unwrap_or(name)
                    .to_owned()
            });
            shortened(
                &format!("{what} in {}", whodunit_case::Frame { function, ..frame.clone() }),
                200,
            )
        }
        (None, Some(process)) => format!("{what} in {process}"),
        (None, None) => what,
    }
}

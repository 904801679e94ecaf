//! What an analysis hands to the engine, which alone numbers the evidence and writes the verdict.

use crate::{Cause, ClaimKind, Observation};

/// What one rule makes of one cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub cause: Cause,
    pub conclusion: Conclusion,
    /// A sentence when the cause holds; a short reason when it is ruled out.
    pub text: String,
    pub evidence: Vec<Observation>,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    RuledOut,
    /// Nothing speaks against it, and little for it.
    Possible,
    /// The best reading of the evidence.
    Likely,
    /// The evidence shows it directly.
    Shown,
}

/// Something worth saying beside the cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: ClaimKind,
    pub text: String,
    pub evidence: Vec<Observation>,
}

/// Everything that an analysis found. Among equally strong findings the first one wins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub statements: Vec<Statement>,
    /// What would settle the rest, each as one precise request.
    pub needs: Vec<String>,
}

impl Diagnosis {
    pub fn conclude(
        &mut self,
        conclusion: Conclusion,
        cause: Cause,
        text: impl Into<String>,
        evidence: impl IntoIterator<Item = Observation>,
    ) {
        let evidence = evidence.into_iter().collect();
        self.findings.push(Finding { cause, conclusion, text: text.into(), evidence });
    }

    pub fn state(
        &mut self,
        kind: ClaimKind,
        text: impl Into<String>,
        evidence: impl IntoIterator<Item = Observation>,
    ) {
        let evidence = evidence.into_iter().collect();
        self.statements.push(Statement { kind, text: text.into(), evidence });
    }

    /// Adds another analysis's results after this one's.
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.statements.extend(other.statements);
        self.needs.extend(other.needs);
    }

    /// The finding that decides the cause. A cause that was ruled out needs direct evidence to win.
    pub fn leading(&self) -> Option<&Finding> {
        let ruled_out = |cause| {
            self.findings.iter().any(|f| f.cause == cause && f.conclusion == Conclusion::RuledOut)
        };
        self.findings
            .iter()
            .filter(|finding| match finding.conclusion {
                Conclusion::Shown => true,
                Conclusion::Likely => !ruled_out(finding.cause),
                Conclusion::Possible | Conclusion::RuledOut => false,
            })
            .min_by_key(|finding| std::cmp::Reverse(finding.conclusion))
    }

    pub fn cause(&self) -> Cause {
        self.leading().map_or(Cause::Unknown, |finding| finding.cause)
    }
}

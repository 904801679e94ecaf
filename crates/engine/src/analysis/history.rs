//! Gives each suspect its likeliest guilty commit.

use whodunit_case::{ClaimKind, Observation, Suspect, Trust};
use whodunit_reports::shortened;
use whodunit_source::{Culprit, culprits};

use super::{Inquiry, Lead};
use crate::Result;

/// The suspects whose history is read.
const READ: usize = 3;
const RUNNERS_UP: usize = 2;

pub(super) fn rank_commits(inquiry: &mut Inquiry) -> Result<()> {
    let snapshots = inquiry.files.snapshots();
    let cache = &inquiry.context.index();
    let histories: Vec<_> = std::thread::scope(|scope| {
        let mut running = Vec::new();
        for (index, lead) in inquiry.leads.iter().enumerate() {
            let (Some(file), Some(line)) = (lead.file, lead.suspect.line) else { continue };
            // An old change to a mere caller is not worth the walk through all of history.
            let is_thorough = running.is_empty() || lead.is_origin && running.len() == 1;
            if running.len() < READ {
                running.push((
                    index,
                    scope.spawn(move || {
                        culprits(cache, &snapshots[file.snapshot], file.path, line, is_thorough)
                    }),
                ));
            }
        }
        running
            .into_iter()
            .filter_map(|(index, thread)| Some((index, thread.join().ok()?)))
            .collect()
    });
    let (mut runners_up, mut guilty) = (Vec::new(), None);
    for (rank, (index, history)) in histories.into_iter().enumerate() {
        let lead = &mut inquiry.leads[index];
        let place = format!(
            "{}:{}",
            lead.suspect.file.as_deref().unwrap_or_default(),
            lead.suspect.line.unwrap_or_default()
        );
        let history = history.unwrap_or_else(|error| {
            inquiry.warnings.push(format!("the history of {place} could not be read: {error}"));
            Vec::new()
        });
        let Some((likeliest, others)) = history.split_first() else { continue };
        lead.suspect.commit = likeliest.commit.map(|commit| commit.to_string());
        // A change to where the null is made outranks an older one to where it is used.
        let is_newer = |&(time, commit, ..): &(_, _, _, _)| {
            likeliest.time >= time && likeliest.commit != commit
        };
        if rank > 0 && !(lead.is_origin && guilty.as_ref().is_none_or(is_newer)) {
            continue;
        }
        for other in others.iter().take(if rank == 0 { RUNNERS_UP } else { 0 }) {
            let suspect = Suspect {
                commit: other.commit.map(|commit| commit.to_string()),
                reason: format!("{} {}", name(other), other.reason),
                ..lead.suspect.clone()
            };
            runners_up.push(Lead { suspect, ..*lead });
        }
        let date = jiff::Timestamp::from_second(likeliest.time)
            .unwrap_or_default()
            .strftime("%Y-%m-%d")
            .to_string();
        let source =
            likeliest.commit.map_or("working tree".into(), |commit| format!("commit {commit}"));
        let seen = Observation::new(
            Trust::Observed,
            source,
            format!("{} {} ({place})", name(likeliest), likeliest.reason),
        )
        .as_of(&date);

        let text = format!(
            "The likeliest guilty change is {} of {date}, which {}.",
            name(likeliest),
            likeliest.reason.replace("this line", &place)
        );
        guilty = Some((likeliest.time, likeliest.commit, text, seen));
    }
    if let Some((_, _, text, seen)) = guilty {
        inquiry.diagnosis.state(ClaimKind::Inference, text, [seen]);
    }
    inquiry.leads.extend(runners_up);
    Ok(())
}

fn name(culprit: &Culprit) -> String {
    culprit.commit.map_or("an uncommitted edit".into(), |commit| {
        format!("{} \"{}\"", commit.to_hex_with_len(7), shortened(&culprit.subject, 80))
    })
}

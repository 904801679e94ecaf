//! What the stacks say, whatever the cause: whose code was running, and what else the report shows.

use whodunit_case::{
    Cause, ClaimKind, Conclusion, Diagnosis, Format, Observation, StackRole, Trust,
};

use super::{QUOTED, Scene, frame_evidence};
use crate::{Role, shortened};

pub(super) fn implicates(role: StackRole) -> bool {
    matches!(
        role,
        StackRole::Freed | StackRole::Conflicting | StackRole::Allocated | StackRole::GroupMember
    )
}

pub(super) fn rule(scene: &Scene, diagnosis: &mut Diagnosis) {
    let (report, roles, frames) = (scene.report, scene.roles, scene.origin.frames);
    let cause = diagnosis.cause();
    let own = roles.first_application(frames);
    let above_own =
        frames.iter().take_while(|frame| own.is_none_or(|own| !std::ptr::eq(own, *frame)));
    if let Some((frame, rule)) =
        above_own.clone().find_map(|frame| Some((frame, roles.knowledge().excuses(frame)?)))
    {
        let known = Observation::new(Trust::Configured, "team knowledge", &rule.reason).against();
        diagnosis.state(
            ClaimKind::Fact,
            format!("{frame} is on the stack and is never at fault: {}", rule.reason),
            [frame_evidence(frame), known],
        );
    }
    if let Some(frame) = above_own
        .take(12)
        .find(|frame| roles.of(frame) == Role::Allocator)
        .filter(|_| matches!(cause, Cause::HeapCorruption | Cause::WildPointer))
    {
        let text = format!(
            "The damage surfaced in {frame}. An allocator or collector only finds it; earlier code, maybe on another thread, did it."
        );
        diagnosis.state(ClaimKind::Inference, text, [frame_evidence(frame).against()]);
    }
    for stack in &report.related {
        let verb = match stack.role {
            StackRole::Freed => "The block was freed in",
            StackRole::Allocated if cause != Cause::DataRace => "The block was allocated in",
            StackRole::Conflicting => "The other side is in",
            _ => continue,
        };
        if let Some(frame) = roles.most_telling(&stack.frames) {
            let seen = Observation::reported(
                "stack",
                format!("{}: {frame}", shortened(&stack.title, QUOTED)),
            );
            diagnosis.state(ClaimKind::Fact, format!("{verb} {frame}."), [seen]);
        }
    }
    let is_shown =
        diagnosis.leading().is_some_and(|finding| finding.conclusion == Conclusion::Shown);
    let has_checker = matches!(report.format, Format::Sanitizer | Format::Valgrind)
        || report.related(StackRole::Allocated).next().is_some();
    if cause.is_memory_corruption() && !has_checker && !is_shown {
        diagnosis.needs.push("Which code damaged or freed the memory? Rerun under AddressSanitizer, or HWASan on a device.".into());
    }
    if report.cut_off {
        diagnosis.needs.insert(0, "The rest of the report: it is cut off.".into());
    }
}

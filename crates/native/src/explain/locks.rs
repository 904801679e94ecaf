//! What each thread waits for, who holds it, and the cycle if there is one.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use whodunit_case::{Cause, Conclusion, Report, ThreadRef, ThreadState, Wait, WaitKind};

use super::{Explanation, Scene, observed};
use crate::arch::Arch;
use crate::process::Process;
use crate::trace::Tracer;
use crate::unwind::StackFrame;
use crate::value::Scope;

/// In glibc's `pthread_mutex_t` and `pthread_rwlock_t`.
const MUTEX_OWNER: u64 = 8;
const RWLOCK_WRITER: u64 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mutex,
    ReadWriteLock,
    /// Rust's locks, which record no owner.
    Ownerless,
    Join,
    Condition,
}

struct Waiting {
    kind: Kind,
    address: u64,
    holder: Option<u64>,
    is_timed: bool,
}

/// The address and the timeout of the futex wait that a thread is in, perhaps under a signal handler.
fn futex<'f>(
    process: &Process,
    thread: usize,
    frames: &'f [StackFrame],
) -> Option<(&'f [StackFrame], u64, bool)> {
    let (number, instruction, [address, operation, timeout]): (_, &[u8], _) = match process.arch() {
        Arch::X86_64 => (202, b"\x0f\x05", [5, 4, 10]),
        Arch::Arm64 => (98, b"\x01\0\0\xd4", [0, 1, 3]),
        _ => return None,
    };
    frames.iter().enumerate().filter(|(_, frame)| frame.was_interrupted()).find_map(
        |(index, frame)| {
            let is_call =
                |at: u64| process.bytes(at).is_some_and(|code| code.starts_with(instruction));
            let is_in_call = match process.dump.threads[thread].system_call.filter(|_| index == 0) {
                Some(call) => {
                    call == number
                        && (process.arch() == Arch::X86_64
                            || is_call(frame.pc)
                            || is_call(frame.pc.wrapping_sub(4)))
                }
                None => {
                    is_call(frame.pc) || is_call(frame.pc.wrapping_sub(instruction.len() as u64))
                }
            };
            let is_wait = matches!(frame.registers.get(operation)? & 0x7f, 0 | 6 | 9 | 13);
            let address = frame
                .registers
                .get(address)
                .filter(|at| is_in_call && is_wait && process.is_mapped(*at))?;
            Some((&frames[index..], address, frame.registers.get(timeout) != Some(0)))
        },
    )
}

fn waiting(
    process: &Process,
    thread: usize,
    kinds: &mut FxHashMap<Vec<u64>, Option<Kind>>,
) -> Option<Waiting> {
    let (frames, futex, is_timed) = futex(process, thread, &process.stacks[thread].frames)?;
    let sites = frames.iter().take(6).map(StackFrame::site).collect_vec();
    let kind = (*kinds.entry(sites).or_insert_with_key(|sites| {
        // Without libc's own symbols, the caller's import still says what was called.
        let called = |site: &u64| process.callee_name(&process.call_before(site.wrapping_add(1))?);
        let names = sites.iter().flat_map(|site| {
            process.places(*site).into_iter().filter_map(|place| place.function).chain(called(site))
        });
        let names = names.collect_vec();
        const SIGNS: [(&str, Kind); 11] = [
            ("lock_contended", Kind::Ownerless),
            ("write_contended", Kind::Ownerless),
            ("read_contended", Kind::Ownerless),
            ("pthread_mutex_", Kind::Mutex),
            ("pthread_rwlock_", Kind::ReadWriteLock),
            ("pthread_join", Kind::Join),
            ("pthread_clockjoin", Kind::Join),
            ("thread::join", Kind::Join),
            ("_cond_", Kind::Condition),
            ("Condvar", Kind::Condition),
            ("sem_", Kind::Condition),
        ];
        SIGNS
            .iter()
            .find(|(sign, _)| names.iter().any(|name| name.contains(sign)))
            .map(|(_, kind)| *kind)
    }))?;
    let id_at = |address: u64| process.uint(address, 4).filter(|id| *id != 0);
    let (address, holder) = match kind {
        Kind::Mutex => (futex, id_at(futex.wrapping_add(MUTEX_OWNER))),
        // Waiters sleep on the third or fourth word of the lock, which is aligned to eight bytes.
        Kind::ReadWriteLock => {
            ((futex & !7).wrapping_sub(8), id_at((futex & !7).wrapping_add(RWLOCK_WRITER - 8)))
        }
        Kind::Join => (futex, id_at(futex)),
        Kind::Ownerless => (futex, guard_holder(process, futex)),
        Kind::Condition => (futex, None),
    };
    Some(Waiting { kind, address, holder, is_timed })
}

/// The thread that has a guard for this lock among its variables.
fn guard_holder(process: &Process, lock: u64) -> Option<u64> {
    let holds = |scope: Scope| {
        let guards = scope.locals().into_iter().map(|(_, local)| local);
        let mut guards =
            guards.filter(|local| !local.is_foreign && local.ty.name().contains("Guard<"));
        guards.any(|guard| {
            [0, 8].iter().any(|offset| {
                guard.part_at(*offset).pointee(process).is_some_and(|held| held.contains(lock))
            })
        })
    };
    let has_guard = |frames| {
        Scope::of(process, frames)
            .into_iter()
            .flat_map(Scope::outwards)
            .take(32)
            .filter(Scope::is_application)
            .any(holds)
    };
    let thread = process.stacks.iter().take(256).position(|stack| has_guard(&stack.frames))?;
    Some(process.dump.threads[thread].id)
}

fn lock_name(scene: &Scene, thread: usize, wait: &Waiting) -> String {
    let by_argument = || {
        let scope = Scope::of(scene.process, &scene.process.stacks[thread].frames)?
            .outwards()
            .find(Scope::is_application)?;
        let argument = Tracer::new(scope)?
            .argument(0)
            .filter(|argument| argument.value == Some(wait.address))?;
        Some(argument.addressed()?.expression())
    };
    let by_symbol = || {
        crate::value::global_at(scene.process, wait.address, None)
            .and_then(|global| Some(global.part_at(wait.address - global.address()?).expression()))
    };
    let is_lock = matches!(wait.kind, Kind::Mutex | Kind::ReadWriteLock | Kind::Ownerless);
    let name = if is_lock { scene.name_at(wait.address).or_else(by_argument) } else { by_symbol() };
    name.map_or_else(
        || format!("{:#x}", wait.address),
        |name| name.trim_start_matches('*').to_owned(),
    )
}

/// Fills in what the report's threads wait for and hold.
pub(crate) fn waits(scene: &Scene, report: &mut Report) {
    let (mut kinds, mut names) = (FxHashMap::default(), FxHashMap::<u64, String>::default());
    for index in 0..report.threads.len() {
        let Some(wait) = waiting(scene.process, index, &mut kinds) else { continue };
        if !names.contains_key(&wait.address) {
            let name = if wait.kind == Kind::Join {
                format!("the end of thread {}", wait.holder.unwrap_or(0))
            } else {
                lock_name(scene, index, &wait)
            };
            // Two threads may each call a different lock `to->lock`.
            let is_taken = names.values().any(|other| *other == name);
            names.insert(
                wait.address,
                if is_taken { format!("{name} at {:#x}", wait.address) } else { name },
            );
        }
        let object = names[&wait.address].clone();
        let holder = report
            .threads
            .iter_mut()
            .find(|thread| thread.id == wait.holder && wait.kind != Kind::Join);
        if let Some(holder) = holder.filter(|holder| !holder.holds.contains(&object)) {
            holder.holds.push(object.clone());
        }
        let is_lock = wait.kind != Kind::Condition && !wait.is_timed;
        let thread = &mut report.threads[index];
        thread.state = Some(if is_lock && wait.kind != Kind::Join {
            ThreadState::Blocked
        } else {
            ThreadState::Waiting
        });
        thread.waits = Some(Wait {
            kind: if is_lock { WaitKind::Lock } else { WaitKind::Condition },
            object,
            description: None,
            holder: wait.holder.filter(|_| is_lock).map(|id| ThreadRef { id, pid: None }),
        });
    }
}

pub(super) fn explain(scene: &Scene, report: &mut Report, out: &mut Explanation) -> Option<()> {
    scene.signal.as_ref().is_none_or(|signal| !signal.kind.is_fault()).then_some(())?;
    let threads = &report.threads;
    let holder = |index: usize| threads[index].waits.as_ref()?.holder;
    let by_id: FxHashMap<_, _> =
        threads.iter().enumerate().map(|(index, thread)| (thread.id, index)).collect();
    let next = |index: &usize| by_id.get(&Some(holder(*index)?.id)).copied();
    let cycle = (0..threads.len()).find_map(|start| {
        let length =
            std::iter::successors(next(&start), next).take(64).position(|index| index == start)?;
        Some(std::iter::successors(Some(start), next).take(length + 1).collect_vec())
    });
    let blocked = (0..threads.len())
        .filter(|index| threads[*index].state == Some(ThreadState::Blocked))
        .collect_vec();
    let abandoned = blocked.iter().find(|index| holder(**index).is_some() && next(index).is_none());
    // With no owner on record, several locks that are all waited for, or nobody left to run, will do.
    let ownerless = blocked
        .iter()
        .copied()
        .filter(|index| holder(*index).is_none())
        .unique_by(|index| threads[*index].waits.as_ref().map(|wait| &wait.object))
        .collect_vec();
    let is_stuck = ownerless.len() > 1
        || !ownerless.is_empty() && threads.iter().all(|thread| thread.waits.is_some());
    let (involved, conclusion) = match (cycle, abandoned) {
        (Some(cycle), _) => (cycle, Conclusion::Shown),
        (None, Some(index)) => (vec![*index], Conclusion::Likely),
        (None, None) => (is_stuck.then_some(ownerless)?, Conclusion::Likely),
    };
    let clause = |index: &usize| {
        let (thread, wait) = (&threads[*index], threads[*index].waits.as_ref()?);
        let frames = futex(scene.process, *index, &scene.process.stacks[*index].frames)?.0;
        let scope = Scope::of(scene.process, frames)?.outwards().find(Scope::is_application);
        let place =
            scope.map(|scope| format!(" in {}", scene.location(scope.site))).unwrap_or_default();
        let held = match (wait.holder, next(index)) {
            _ if thread.state != Some(ThreadState::Blocked) => {
                return Some(format!("thread {} waits{place} for {}", thread.id?, wait.object));
            }
            (_, Some(other)) if other == *index => ", which it holds itself".into(),
            (Some(holder), Some(_)) => format!(", which thread {} holds", holder.id),
            (Some(holder), None) => {
                format!(", which thread {} still held when it ended", holder.id)
            }
            (None, _) => String::new(),
        };
        Some(format!("thread {} waits{place} for `{}`{held}", thread.id?, wait.object))
    };
    let clauses = involved.iter().take(8).filter_map(clause).collect_vec();
    let text = super::bad_pointer::capitalised(format!("{}.", clauses.join("; ")));
    out.diagnosis.conclude(
        conclusion,
        Cause::Deadlock,
        text,
        clauses.into_iter().map(|clause| observed("locks", clause)),
    );
    for (index, thread) in report.threads.iter_mut().enumerate() {
        thread.faulting = index == involved[0];
    }
    Some(())
}

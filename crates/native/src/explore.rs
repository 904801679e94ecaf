//! Short, bounded answers to questions about a dump.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use whodunit_case::{Address, Unwound};

use crate::explain::Scene;
use crate::process::Process;
use crate::value::{self, Scope, quoted};
use crate::{Error, Result, code, heap, raw};

const MOST_LINES: usize = 200;
const MOST_FRAMES: usize = 40;
const MOST_BYTES: u64 = 1024;
const MOST_REFERENCES: usize = 40;

/// An `address` is a hex number, a register as `$rdi`, or an expression.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "question", rename_all = "kebab-case")]
pub enum Question {
    Threads,
    Frame,
    Print { expression: String },
    Memory { address: String, bytes: u64 },
    Disassemble { address: Option<String> },
    Heap { address: Option<String> },
    Refs { address: String },
}

/// Where variables are looked up: by default the crashed thread's first application frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Focus {
    pub thread: Option<u64>,
    /// As `threads` numbers them.
    pub frame: Option<usize>,
}

impl Process {
    pub fn answer(&self, question: &Question, focus: Focus) -> Result<Vec<String>> {
        let scene = Scene::new(self);
        let address = |text: &str| self.address(text, focus);
        let mut lines = match question {
            Question::Threads => {
                threads(&scene, focus.thread.map(|_| self.thread(focus)).transpose()?)
            }
            Question::Frame => frame(&scene, &self.scope(focus)?),
            Question::Print { expression } => {
                let value = value::evaluate(&self.scope(focus)?, expression)?;
                vec![format!(
                    "({}) {} = {}",
                    value.ty.name(),
                    value.expression(),
                    value.render(self, 2)
                )]
            }
            Question::Memory { address: at, bytes } => memory(&scene, address(at)?, *bytes)?,
            Question::Disassemble { address: at } => {
                let site = self.scope(Focus { frame: focus.frame.or(Some(0)), ..focus })?.site;
                let at = at.as_deref().map_or(Ok(site), address)?;
                self.bytes(at).ok_or_else(|| absent(&scene, at))?;
                [format!("In {}:", scene.location(at))]
                    .into_iter()
                    .chain(listing(self, at, 12))
                    .collect()
            }
            Question::Heap { address: at } => {
                heap(&scene, at.as_deref().map(address).transpose()?)?
            }
            Question::Refs { address: at } => references(&scene, address(at)?),
        };
        if lines.len() > MOST_LINES {
            let rest = lines.split_off(MOST_LINES).len();
            lines.push(format!("… and {rest} more lines"));
        }
        Ok(lines)
    }

    fn thread(&self, focus: Focus) -> Result<usize> {
        let Some(id) = focus.thread else { return Ok(0) };
        let index = self.dump.threads.iter().position(|thread| thread.id == id);
        index.ok_or_else(|| Error::Question(format!("the dump has no thread {id}")))
    }

    fn scope(&self, focus: Focus) -> Result<Scope<'_>> {
        let frames = &self.stacks[self.thread(focus)?].frames;
        let scopes = || Scope::of(self, frames).into_iter().flat_map(Scope::outwards);
        let scope = match focus.frame {
            Some(number) => scopes().nth(number),
            None => scopes().find(Scope::is_application).or(scopes().next()),
        };
        scope.ok_or_else(|| {
            Error::Question(format!("the thread has {} frames, numbered from 0", frames.len()))
        })
    }

    fn address(&self, text: &str, focus: Focus) -> Result<u64> {
        let unknown = || Error::Question(format!("the value of `{text}` is not in the dump"));
        if text.starts_with("0x") {
            return Address::parse(text)
                .map(|address| address.0)
                .ok_or_else(|| Error::Question(format!("`{text}` is not an address")));
        }
        if text.starts_with('$') {
            let registers =
                self.scope(Focus { frame: focus.frame.or(Some(0)), ..focus })?.registers;
            return self
                .arch()
                .register(text)
                .and_then(|register| registers.get(register))
                .ok_or_else(unknown);
        }
        let value = match value::evaluate(&self.scope(focus)?, text.trim_start_matches('&')) {
            Ok(value) => value,
            Err(error) => return self.address_of(text, |_| true).ok_or(error),
        };
        if value.ty.is_pointer() && !text.starts_with('&') {
            value.uint(self)
        } else {
            value.address()
        }
        .ok_or_else(unknown)
    }
}

fn absent(scene: &Scene, address: u64) -> Error {
    Error::Question(format!("{address:#x} is not in the dump: it is in {}", scene.region(address)))
}

fn threads(scene: &Scene, only: Option<usize>) -> Vec<String> {
    let (process, report) = (scene.process, scene.process.report(scene));
    let key = |index: &usize| {
        let object = report.threads[*index].waits.as_ref().map(|wait| &wait.object);
        (
            process.stacks[*index].frames.iter().map(|frame| frame.pc).collect_vec(),
            object,
            &report.threads[*index].holds,
        )
    };
    let groups = (0..report.threads.len())
        .filter(|index| only.is_none_or(|only| only == *index))
        .into_group_map_by(key);
    let mut lines = Vec::new();
    for group in groups.into_values().sorted() {
        let (thread, stack) = (&report.threads[group[0]], &process.stacks[group[0]]);
        let ids = group.iter().take(8).map(|index| process.dump.threads[*index].id).join(", ");
        let mut heading = vec![match group.len() {
            1 => format!("Thread {ids}"),
            count => {
                format!("{count} identical threads: {ids}{}", if count > 8 { ", …" } else { "" })
            }
        }];
        heading.extend(thread.name.clone());
        heading.extend(
            report.error.as_ref().filter(|_| thread.faulting).map(|error| error.kind.clone()),
        );
        heading.extend(thread.waits.as_ref().map(|wait| format!("waits for {}", wait.object)));
        heading.extend(thread.holds.iter().map(|lock| format!("holds {lock}")));
        lines.push(heading.join(" · "));
        let (mut number, most) = (0, if only.is_some() { MOST_LINES } else { MOST_FRAMES });
        for frame in thread.frames.iter().take(most) {
            let how = match frame.unwound {
                _ if frame.inlined => " [inlined]",
                Some(Unwound::TailCall) => " [tail call]",
                Some(Unwound::FramePointer) => " [by frame pointer]",
                Some(Unwound::Scan) => " [by scanning]",
                _ => "",
            };
            lines.push(format!("  #{number:<3} {frame}{how}"));
            number += usize::from(!frame.inlined);
        }
        let rest = stack.frames.len() + stack.omitted - number;
        lines.extend((rest > 0).then(|| format!("  … {rest} more frames")));
    }
    lines
}

fn frame(scene: &Scene, scope: &Scope) -> Vec<String> {
    let process = scene.process;
    let mut lines = vec![format!("{} at {:#x}", scene.location(scope.site), scope.site)];
    lines.extend(scope.locals().into_iter().map(|(local, value)| {
        let role = if local.is_parameter { "argument" } else { "local" };
        format!(
            "  {role:<8} ({}) {} = {}",
            value.ty.name(),
            value.expression(),
            value.render(process, 1)
        )
    }));
    let registers = scope
        .registers
        .by_name(process.arch())
        .into_iter()
        .map(|(name, value)| format!("{name} {value}"))
        .collect_vec();
    lines.extend(registers.chunks(4).map(|row| format!("  {}", row.join("  "))));
    lines
}

/// Text is shown whole and as text, never as numbers, so that redaction can recognise it.
fn memory(scene: &Scene, start: u64, length: u64) -> Result<Vec<String>> {
    let process = scene.process;
    process.bytes(start).ok_or_else(|| absent(scene, start))?;
    let is_text = |at: &u64| process.uint(*at, 1).is_some_and(|byte| raw::is_printable(byte as u8));
    let word_size = process.arch().word_size();
    let mut lines = vec![format!("{start:#x} is in {}", scene.region(start))];
    let mut at = start;
    while let Some(word) = process.word(at).filter(|_| at - start < length.min(MOST_BYTES)) {
        let run = |middle: u64| {
            let first = (middle.saturating_sub(4096)..=middle).rev().take_while(is_text).last()?;
            Some(first..(middle..middle.saturating_add(4096)).take_while(is_text).last()? + 1)
        };
        let text = (at..at + word_size)
            .filter_map(run)
            .find(|run| run.end - run.start >= 8 && !process.is_mapped(word));
        if let Some(run) = text {
            let bytes = (run.start..run.end)
                .filter_map(|at| process.uint(at, 1))
                .map(|byte| char::from(byte as u8));
            lines.push(format!("{:#x}  {}", run.start, quoted(&bytes.collect::<String>())));
            at += (run.end - at).next_multiple_of(word_size);
        } else {
            let meaning = process
                .symbol(word)
                .map(|(name, _)| name)
                .or_else(|| process.is_mapped(word).then(|| scene.region(word)));
            lines.push(format!(
                "{at:#x}  {word:#018x}{}",
                meaning.map(|text| format!("  → {text}")).unwrap_or_default()
            ));
            at += word_size;
        }
    }
    Ok(lines)
}

/// So many instructions on each side of `address`; those before it only where the start is known.
pub(crate) fn listing(process: &Process, address: u64, around: usize) -> Vec<String> {
    let known = process.function(address).and_then(|function| {
        Some(function.instructions[function.index_of(address)?.saturating_sub(around)].address)
    });
    // Decoding falls into step after a few instructions, so a start that arrives exactly is trusted.
    let from = |start| {
        std::iter::successors(process.instruction(start), |last| process.instruction(last.end()))
    };
    let arrives =
        |start: &u64| from(*start).take(32).any(|instruction| instruction.address == address);
    let guessed = || (address.saturating_sub(16)..address).step_by(4).find(arrives);
    let start = known.filter(|start| *start <= address).or_else(guessed).unwrap_or(address);
    let line = |instruction: code::Instruction| {
        let at = instruction.address;
        let text = process.bytes(at).and_then(|bytes| code::disassemble(process.arch(), at, bytes));
        let callee =
            process.callee_name(&instruction).map(|name| format!("  <{name}>")).unwrap_or_default();
        let marker = if (at..instruction.end()).contains(&address) { "→" } else { " " };
        format!("{marker} {at:#x}  {}{callee}", text.as_deref().unwrap_or("(unknown)"))
    };
    from(start).take(2 * around + 1).map(line).collect()
}

fn heap(scene: &Scene, address: Option<u64>) -> Result<Vec<String>> {
    let allocator = heap::other_allocator(scene.process);
    let heap = scene.heap().filter(|_| allocator.is_none()).ok_or_else(|| {
        Error::Question(format!(
            "the dump holds no glibc heap; the records of {} are not read",
            allocator.unwrap_or("other allocators")
        ))
    })?;
    let mut lines = match address {
        Some(address) => {
            let owners = heap
                .block_at(address)
                .into_iter()
                .flat_map(|block| scene.owners(block.start))
                .take(8);
            let owners = owners.map(|owner| {
                format!("  pointed to by ({}) {}", owner.ty.name(), owner.expression())
            });
            [format!("{address:#x} is in {}", scene.region(address))]
                .into_iter()
                .chain(owners)
                .collect()
        }
        None => {
            let (blocks, is_partial) = heap.blocks();
            let (live, freed): (Vec<_>, Vec<_>) = blocks
                .filter(|block| block.bin != Some(heap::Bin::Top))
                .partition(|block| block.bin.is_none());
            let total = |blocks: &[heap::Block]| {
                format!(
                    "{} blocks, {} bytes",
                    blocks.len(),
                    blocks.iter().map(|block| block.size).sum::<u64>()
                )
            };
            let extent = if is_partial { ", read in part" } else { "" };
            let common =
                live.iter().counts_by(|block| block.size).into_iter().sorted_by_key(
                    |(size, count)| std::cmp::Reverse((size * *count as u64, *size)),
                );
            let summary = [
                format!("glibc heap, arenas: {}{extent}", heap.arenas),
                format!("freed: {}", total(&freed)),
                format!("live: {}", total(&live)),
            ];
            summary
                .into_iter()
                .chain(common.take(8).map(|(size, count)| format!("  {count} of {size} bytes")))
                .collect_vec()
        }
    };
    lines.extend(heap.damage().map(|damage| {
        format!("damaged: the header at {:#x}, just after {}", damage.at, damage.before)
    }));
    lines.extend(
        heap.broken_link()
            .map(|link| format!("damaged: the free list for blocks of {} bytes", link.size)),
    );
    Ok(lines)
}

fn references(scene: &Scene, address: u64) -> Vec<String> {
    let process = scene.process;
    let range = scene
        .block_at(address)
        .map_or(address..address.saturating_add(1), |block| block.start..block.start + block.size);
    let mut lines = vec![format!("Pointers to {address:#x}, in {}:", scene.region(address))];
    let in_registers = process.dump.threads.iter().flat_map(|thread| {
        let registers = thread
            .registers
            .by_name(process.arch())
            .into_iter()
            .filter(|(_, value)| range.contains(&value.0));
        registers.map(|(name, value)| format!("  {name} of thread {} = {value}", thread.id))
    });
    let in_memory = heap::references(process, range.clone(), usize::MAX).map(|(at, value)| {
        let name = scene.name_at(at).map(|name| format!("{name}, ")).unwrap_or_default();
        format!("  {at:#x} = {value:#x}  {name}in {}", scene.region(at))
    });
    lines.extend(in_registers.chain(in_memory).take(MOST_REFERENCES + 1));
    match lines.len() - 1 {
        0 => lines.push("  none".into()),
        count if count > MOST_REFERENCES => lines[count] = "  … and more".into(),
        _ => {}
    }
    lines
}

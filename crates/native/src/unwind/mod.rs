//! Walks a thread's stack, by the most reliable means that each frame allows.

mod breakpad;
mod cfi;
mod pe;
mod signal_frame;
mod tail_calls;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use whodunit_case::Unwound;

use self::cfi::Caller;
pub(crate) use self::cfi::Cfi;
pub(crate) use self::signal_frame::handled_fault;
use crate::arch::{Arch, Registers};
use crate::dwarf::Machine;
use crate::process::Process;

/// Of a deeper stack only the two ends are kept.
const KEPT_INNERMOST: usize = 256;
const KEPT_OUTERMOST: usize = 32;
/// Shared among all threads of a dump.
const MOST_FRAMES: usize = 4_000_000;
const MOST_SCANNED_WORDS: u64 = 1024;
const MOST_SCANS: usize = 64;

/// A frame as the machine has it, before inlined calls are told apart.
#[derive(Clone)]
pub(crate) struct StackFrame {
    pub(crate) pc: u64,
    pub(crate) sp: u64,
    pub(crate) registers: Registers,
    /// The stack pointer before the call that made this frame.
    pub(crate) cfa: Option<u64>,
    pub(crate) found: Unwound,
}

#[derive(Default)]
pub(crate) struct Stack {
    pub(crate) frames: Vec<StackFrame>,
    /// How many frames were left out of the middle.
    pub(crate) omitted: usize,
    /// A frame whose return address is not code: its index, and what stands there instead.
    pub(crate) smashed: Option<(usize, u64)>,
}

impl StackFrame {
    fn new(arch: Arch, registers: Registers, found: Unwound) -> Option<Self> {
        let (pc, sp) = (registers.get(arch.pc())?, registers.get(arch.sp())?);
        Some(Self { pc, sp, registers, cfa: None, found })
    }

    /// Whether `pc` is the instruction that was running, rather than one to return to.
    pub(crate) fn was_interrupted(&self) -> bool {
        matches!(self.found, Unwound::Context | Unwound::SignalFrame)
    }

    /// An address inside the instruction that this frame is at.
    pub(crate) fn site(&self) -> u64 {
        self.pc.wrapping_sub((!self.was_interrupted()).into())
    }
}

pub(crate) fn all_threads(process: &Process) -> Vec<Stack> {
    let mut unwinder = Unwinder { process, budget: MOST_FRAMES, tail_calls: FxHashMap::default() };
    process.dump.threads.iter().map(|thread| unwinder.unwind(thread.registers)).collect()
}

struct Unwinder<'p> {
    process: &'p Process,
    budget: usize,
    tail_calls: FxHashMap<(u64, u64), Vec<u64>>,
}

impl Unwinder<'_> {
    fn unwind(&mut self, registers: Registers) -> Stack {
        let (mut stack, mut outermost, mut scans) = (Stack::default(), VecDeque::new(), 0);
        let mut next = StackFrame::new(self.process.arch(), registers, Unwound::Context);
        let mut below = None;
        while let Some(mut frame) = next {
            let mut garbage = None;
            next = self
                .caller(&mut frame, below, &mut garbage)
                .filter(|caller| caller.found != Unwound::Scan || !self.has_main(&stack))
                .filter(|_| self.budget > 0 && scans < MOST_SCANS);
            self.budget = self.budget.saturating_sub(1);
            scans += usize::from(matches!(frame.found, Unwound::Scan | Unwound::SignalFrame));
            below = Some(frame.site());
            if stack.frames.len() < KEPT_INNERMOST {
                stack.smashed = stack.smashed.or(garbage.map(|value| (stack.frames.len(), value)));
                let jumps = next
                    .as_ref()
                    .map(|caller| self.tail_called(caller, &frame))
                    .unwrap_or_default();
                stack.frames.extend([frame].into_iter().chain(jumps));
                continue;
            }
            outermost.push_back(frame);
            if outermost.len() > KEPT_OUTERMOST {
                outermost.pop_front();
                stack.omitted += 1;
            }
        }
        stack.frames.extend(outermost);
        stack
    }

    /// What a scan finds beyond the caller of `main` is left over from start-up.
    fn has_main(&self, stack: &Stack) -> bool {
        let outermost =
            stack.frames.last().and_then(|frame| self.process.places(frame.site()).pop());
        outermost.is_some_and(|place| place.function.as_deref() == Some("main"))
    }

    fn tail_called(&mut self, caller: &StackFrame, callee: &StackFrame) -> Vec<StackFrame> {
        if caller.found != Unwound::Cfi {
            return Vec::new();
        }
        let find =
            || tail_calls::between(self.process, caller.pc, callee.site()).unwrap_or_default();
        let jumps = self.tail_calls.entry((caller.pc, callee.site())).or_insert_with(find);
        let registers = caller.registers.only(self.process.arch().preserved());
        let frame = |&pc| StackFrame {
            pc,
            registers,
            cfa: callee.cfa,
            found: Unwound::TailCall,
            ..*caller
        };
        jumps.iter().map(frame).collect()
    }

    /// Sets `garbage` when reliable tables lead to a return address that is not code.
    fn caller(
        &self,
        frame: &mut StackFrame,
        below: Option<u64>,
        garbage: &mut Option<u64>,
    ) -> Option<StackFrame> {
        let (process, arch) = (self.process, self.process.arch());
        if let Some(registers) = signal_frame::interrupted(process, frame) {
            return StackFrame::new(arch, registers, Unwound::SignalFrame);
        }
        match self.by_tables(frame, below) {
            Some(Caller::Nobody) => return None,
            Some(Caller::Found(registers)) => match self.plausible(frame, *registers, Unwound::Cfi)
            {
                Some(caller) => return Some(caller),
                None => {
                    *garbage = Some(registers.get(arch.pc()).filter(|pc| *pc != 0)?)
                        .filter(|pc| !process.is_code(*pc))
                }
            },
            None => {}
        }
        // A call through a bad pointer has built no frame, and generated code may not have either.
        let is_frameless = frame.was_interrupted()
            && (!process.is_code(frame.pc) || process.module_at(frame.pc).is_none());
        let caller = (self.by_return_address(frame).filter(|_| is_frameless))
            .or_else(|| self.by_link_register_of_leaf(frame))
            .or_else(|| self.by_call_below_frame_pointer(frame))
            .or_else(|| self.by_frame_pointer(frame))
            .or_else(|| self.scan(frame).next().filter(|_| !self.ends_chain(frame)));
        frame.cfa =
            frame.cfa.or(caller.as_ref().filter(|c| c.found != Unwound::Scan).map(|c| c.sp));
        caller
    }

    fn by_tables(&self, frame: &mut StackFrame, below: Option<u64>) -> Option<Caller> {
        let (process, arch) = (self.process, self.process.arch());
        let module = process.module_at(frame.site())?;
        let (symbols, offset) = (process.symbols(module), frame.site() - module.base);
        if let Some(row) = symbols.cfi().row(arch, offset.wrapping_add(symbols.link_base())) {
            let read = |address, size: u8| process.uint(address, size.into());
            let machine = Machine {
                registers: &frame.registers,
                read: &read,
                frame_base: None,
                cfa: None,
                bias: 0,
            };
            let cfa = row.cfa(machine);
            let caller = row.caller(arch, Machine { cfa, ..machine });
            frame.cfa = cfa;
            return caller;
        }
        let by_breakpad = symbols.breakpad.as_ref().and_then(|file| {
            let parameters = |at: u64| {
                let module = process.module_at(at)?;
                Some(process.symbols(module).breakpad.as_ref()?.parameter_size(at - module.base))
            };
            let parameters_below = below.map(|at| parameters(at).unwrap_or(0));
            let caller = frame.registers.only(arch.preserved());
            let mut walker = breakpad::Walker {
                process,
                offset,
                callee: &frame.registers,
                parameters_below,
                caller,
            };
            file.walk(&mut walker).map(|()| walker.caller)
        });
        let caller = by_breakpad
            .or_else(|| pe::caller(process, symbols.binary.as_ref()?, offset, &frame.registers))?;
        frame.cfa = caller.get(arch.sp());
        Some(Caller::Found(Box::new(caller)))
    }

    fn plausible(
        &self,
        callee: &StackFrame,
        mut registers: Registers,
        found: Unwound,
    ) -> Option<StackFrame> {
        let arch = self.process.arch();
        registers.set(arch.pc(), Some(self.process.code_address(registers.get(arch.pc())?)));
        let caller = StackFrame::new(arch, registers, found)?;
        let may_be_leaf = callee.was_interrupted() && arch.link_register().is_some();
        let goes_up = caller.sp > callee.sp || may_be_leaf && caller.sp == callee.sp;
        let is_code = self.process.is_code(caller.site())
            || signal_frame::is_trampoline(self.process, caller.pc);
        (goes_up && is_code).then_some(caller)
    }

    /// For the guesses: a caller whose address follows a call, where the code can be seen.
    fn guessed(
        &self,
        callee: &StackFrame,
        mut registers: Registers,
        pc: u64,
        sp: u64,
        found: Unwound,
    ) -> Option<StackFrame> {
        let (process, arch) = (self.process, self.process.arch());
        registers.set(arch.pc(), Some(pc));
        registers.set(arch.sp(), Some(sp));
        self.plausible(callee, registers.only(arch.preserved() | 1 << arch.pc()), found).filter(
            |caller| {
                let is_visible = arch != Arch::Arm && process.bytes(caller.site()).is_some();
                !is_visible
                    || process.call_before(caller.pc).is_some()
                    || signal_frame::is_trampoline(process, caller.pc)
            },
        )
    }

    fn by_return_address(&self, frame: &StackFrame) -> Option<StackFrame> {
        let arch = self.process.arch();
        let (pc, sp) = match arch.link_register() {
            Some(link) => (frame.registers.get(link)?, frame.sp),
            None => (self.process.word(frame.sp)?, frame.sp.wrapping_add(arch.word_size())),
        };
        self.guessed(frame, frame.registers, pc, sp, Unwound::ReturnAddress)
    }

    /// The link register is the caller when the frame record is another function's.
    fn by_link_register_of_leaf(&self, frame: &StackFrame) -> Option<StackFrame> {
        self.process.arch().link_register().filter(|_| frame.was_interrupted())?;
        let caller = self.by_return_address(frame)?;
        let is_recorded =
            self.by_frame_pointer(frame).is_some_and(|recorded| recorded.pc == caller.pc);
        let is_own = self
            .process
            .code_of(frame.pc)
            .is_some_and(|code| code.iter().any(|range| range.contains(&caller.site())));
        (!is_recorded && !is_own).then_some(caller)
    }

    /// Code that keeps no frame pointer leaves an ancestor's there, which would skip the callers between.
    fn by_call_below_frame_pointer(&self, frame: &StackFrame) -> Option<StackFrame> {
        let (process, record) = (self.process, frame.registers.get(self.process.arch().fp())?);
        let entry = process.code_of(frame.site())?.first()?.start;
        let calls_it = |caller: &StackFrame| {
            process.call_before(caller.pc).and_then(|call| process.destination(&call))
                == Some(entry)
        };
        let mut caller =
            self.scan(frame).take_while(|caller| caller.sp <= record).find(calls_it)?;
        caller.registers.set(process.arch().fp(), Some(record));
        Some(caller)
    }

    fn by_frame_pointer(&self, frame: &StackFrame) -> Option<StackFrame> {
        let (process, arch) = (self.process, self.process.arch());
        let record =
            frame.registers.get(arch.fp()).filter(|at| at.wrapping_sub(frame.sp) < 1 << 24)?;
        let mut registers = Registers::default();
        registers.set(arch.fp(), process.word(record));
        let after = |words: u64| record.wrapping_add(words * arch.word_size());
        self.guessed(frame, registers, process.word(after(1))?, after(2), Unwound::FramePointer)
    }

    /// A thread's first frame record is all zeros.
    fn ends_chain(&self, frame: &StackFrame) -> bool {
        let (process, arch) = (self.process, self.process.arch());
        let is_empty = |record: u64| {
            [0, arch.word_size()].iter().all(|at| process.word(record.wrapping_add(*at)) == Some(0))
        };
        frame.found == Unwound::FramePointer
            && frame.registers.get(arch.fp()).is_some_and(|record| record == 0 || is_empty(record))
    }

    /// A caller for each word on the stack that could be a return address.
    fn scan(&self, frame: &StackFrame) -> impl Iterator<Item = StackFrame> {
        let (process, arch) = (self.process, self.process.arch());
        // After an overflow the stack pointer lies below the stack.
        let next_range = || {
            process
                .dump
                .memory
                .ranges()
                .map(|range| range.0)
                .find(|start| start.wrapping_sub(frame.sp) < 1 << 20)
        };
        let start =
            process.word(frame.sp).map(|_| frame.sp).or_else(next_range).unwrap_or(frame.sp);
        let slots =
            (0..MOST_SCANNED_WORDS).map(move |index| start.wrapping_add(index * arch.word_size()));
        slots.map_while(|slot| Some((slot, process.word(slot)?))).filter_map(move |(slot, word)| {
            let mut registers = Registers::default();
            let saved = process
                .word(slot.wrapping_sub(arch.word_size()))
                .filter(|at| at.wrapping_sub(slot) < 1 << 20);
            registers.set(arch.fp(), saved.or(frame.registers.get(arch.fp())));
            let module = process.module_at(process.code_address(word))?;
            let breakpad = process.symbols(module).breakpad.as_ref();
            breakpad
                .is_none_or(|file| {
                    file.is_inside_function(process.code_address(word) - module.base)
                })
                .then_some(())?;
            self.guessed(frame, registers, word, slot.wrapping_add(arch.word_size()), Unwound::Scan)
        })
    }
}

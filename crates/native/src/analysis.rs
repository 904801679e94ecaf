//! From a process to the report that every format shares, and its explanation.

use std::collections::HashSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use whodunit_case::{Address, Frame, Module, Report, Thread, Unwound, Variable};

use crate::explain::{self, Explanation, Scene};
use crate::process::{self, Process};
use crate::symbols::{self, Finder, Place, Search, expand};
use crate::unwind::{self, Stack};
use crate::value::Scope;
use crate::{Result, dump};

/// How many of a thread's application frames get their variables, and how many variables each.
const MOST_FRAMES_WITH_VARIABLES: usize = 8;
const MOST_VARIABLES: usize = 24;
const MOST_THREADS_WITH_VARIABLES: usize = 16;

impl Process {
    pub fn analyse(&self) -> (Report, Explanation) {
        let scene = Scene::new(self);
        let mut report = self.report(&scene);
        let mut explanation = explain::explain(&scene, &mut report);
        self.add_what_is_missing(&mut report, &mut explanation);
        (report, explanation)
    }

    pub(crate) fn report(&self, scene: &Scene) -> Report {
        let dump = &self.dump;
        let module = |module: &process::Module| Module {
            path: module.wanted.path.clone(),
            base: Some(Address(module.base)),
            size: Some(module.size),
            build_id: module.wanted.id.as_ref().map(ToString::to_string),
        };
        let mut report = Report {
            error: dump.signal.as_ref().map(|signal| signal.error.clone()),
            threads: self.threads(),
            process: dump.process.clone(),
            abort_message: dump.abort_message.clone(),
            notes: dump.notes.clone(),
            modules: self.modules.iter().map(module).collect(),
            maps: dump.maps.clone(),
            cut_off: dump.cut_off,
            warnings: dump.warnings.clone(),
            ..Report::new(dump.format)
        };
        explain::waits(scene, &mut report);
        report
    }

    fn threads(&self) -> Vec<Thread> {
        let sites = self.stacks.iter().flat_map(|stack| &stack.frames).map(|frame| frame.site());
        let sites = sites.sorted_unstable().dedup().collect_vec();
        let mut places = FxHashMap::default();
        for (base, sites) in
            &sites.into_iter().chunk_by(|site| self.module_at(*site).map(|module| module.base))
        {
            let Some(module) = base.and_then(|base| self.module_at(base)) else { continue };
            let offsets = sites.map(|site| site - module.base).collect_vec();
            let found = self.symbols(module).places(&offsets);
            places.extend(offsets.into_iter().map(|offset| module.base + offset).zip(found));
        }
        let mut distinct = HashSet::new();
        let thread = |(index, (thread, stack)): (usize, (&dump::DumpedThread, &Stack))| {
            let is_new = distinct.insert(stack.frames.iter().map(|frame| frame.pc).collect_vec());
            let is_detailed = is_new && distinct.len() <= MOST_THREADS_WITH_VARIABLES;
            let is_main = Some(thread.id) == self.dump.process.pid;
            Thread {
                name: thread.name.clone().or_else(|| is_main.then(|| "main".into())),
                faulting: index == 0,
                frames: self.frames(
                    stack,
                    &places,
                    if is_detailed { MOST_FRAMES_WITH_VARIABLES } else { 0 },
                ),
                id: Some(thread.id),
                registers: if is_detailed {
                    thread.registers.by_name(self.arch())
                } else {
                    Default::default()
                },
                ..Thread::default()
            }
        };
        self.dump.threads.iter().zip(&self.stacks).enumerate().map(thread).collect()
    }

    fn frames(
        &self,
        stack: &Stack,
        places: &FxHashMap<u64, Vec<Place>>,
        mut detailed: usize,
    ) -> Vec<Frame> {
        let mut frames = Vec::new();
        for (index, found) in stack.frames.iter().enumerate() {
            let module = self.module_at(found.site());
            let is_trampoline =
                stack.frames.get(index + 1).is_some_and(|next| next.found == Unwound::SignalFrame);
            let frame = Frame {
                function: is_trampoline.then(|| "<signal handler called>".into()),
                module: module.map(|module| module.wanted.path.clone()),
                address: Some(Address(found.pc)),
                module_offset: module.map(|module| Address(found.pc - module.base)),
                unwound: Some(found.found),
                ..Frame::default()
            };
            let places = places.get(&found.site()).filter(|_| !is_trampoline);
            let mut expanded = expand(&frame, places.cloned().unwrap_or_default());
            let scope = Scope::of(self, &stack.frames[index..])
                .filter(|scope| detailed > 0 && scope.is_application());
            detailed -= usize::from(scope.is_some());
            for (local, value) in
                scope.iter().flat_map(Scope::locals).filter(|(_, value)| !value.is_foreign)
            {
                let frame = expanded.iter_mut().rev().nth(local.depth);
                if let Some(frame) = frame.filter(|frame| frame.variables.len() < MOST_VARIABLES) {
                    frame
                        .variables
                        .push(Variable { name: value.expression(), value: value.render(self, 1) });
                }
            }
            frames.extend(expanded);
        }
        frames
    }

    fn add_what_is_missing(&self, report: &mut Report, explanation: &mut Explanation) {
        let faulting = report.threads.iter().position(|thread| thread.faulting).unwrap_or(0);
        let (stack, needs) = (&self.stacks[faulting], &mut explanation.diagnosis.needs);
        let on_stack = stack.frames.iter().filter_map(|frame| self.module_at(frame.site()));
        for (position, module) in on_stack.unique_by(|module| module.base).enumerate() {
            let symbols = self.symbols(module);
            if module.is_application() || position == 0 && symbols.is_empty() {
                needs.extend(symbols.need(&module.wanted));
            } else if symbols.is_empty() && self.dump.format == whodunit_case::Format::Core {
                report.warnings.push(format!(
                    "{} was not found, so its frames have no names and its callers are guessed.",
                    module.wanted.path
                ));
            }
        }
        let used =
            self.modules.iter().filter_map(|module| module.symbols.get()?.warning(&module.wanted));
        report.warnings.extend(used);
        if let Some((index, value)) = stack.smashed {
            let frame =
                self.places(stack.frames[index].site()).pop().and_then(|place| place.function);
            report.warnings.push(format!("The stack is overwritten: {} would return to {value:#x}. Any frames below it are guesses.", frame.as_deref().unwrap_or("a frame")));
        }
        if stack.omitted > 0 {
            report.warnings.push(format!(
                "{} frames from the middle of the stack are left out.",
                stack.omitted
            ));
        }
        if stack.frames.first().is_some_and(|top| self.dump.cut_off && self.word(top.sp).is_none())
        {
            needs.push(
                "Take the core again with `ulimit -c unlimited`: this one ends before the stack."
                    .into(),
            );
        }
    }
}

/// Symbolicates a text report in place. With registers and the binary, it explains the fault too.
pub fn enrich(report: &mut Report, search: &Search) -> Result<Explanation> {
    let finder = Finder::new(search)?;
    let dump = dump::from_report(report);
    let needs = symbols::symbolicate(report, &finder);
    let mut explanation = Explanation::default();
    if let Some(dump) = dump {
        let mut process = Process::new(dump, finder);
        process.size_modules_by_their_files();
        if process.modules.iter().any(|module| process.symbols(module).binary.is_some()) {
            process.stacks = unwind::all_threads(&process);
            explanation = explain::explain(&Scene::new(&process), report);
        }
    }
    explanation.diagnosis.needs.extend(needs);
    Ok(explanation)
}

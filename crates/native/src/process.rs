//! A dump together with its binaries: the address space as the program saw it.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::Result;
use crate::arch::Arch;
use crate::code::{Flow, Function, Instruction, Slot, Source, Sum};
use crate::dump::{self, Dump, DumpedModule};
use crate::dwarf::{Debug, Entry};
use crate::raw::{self, Fields};
use crate::symbols::{Finder, Place, Search, Symbols, Wanted, demangle};
use crate::unwind::{self, Stack};

/// A crashed or stopped process, read from a core dump or a minidump.
pub struct Process {
    pub(crate) dump: Dump,
    /// Sorted by address.
    pub(crate) modules: Vec<Module>,
    pub(crate) finder: Finder,
    /// One for each of the dump's threads.
    pub(crate) stacks: Vec<Stack>,
    functions: Mutex<FxHashMap<u64, Arc<Function>>>,
}

pub(crate) struct Module {
    pub(crate) base: u64,
    pub(crate) size: u64,
    pub(crate) wanted: Wanted,
    /// Looked for when the module is first asked about.
    pub(crate) symbols: OnceLock<Symbols>,
}

pub(crate) fn is_system_path(path: &str) -> bool {
    const FOLDERS: [&str; 14] = [
        "/lib/",
        "/lib64/",
        "/usr/lib",
        "/usr/aarch64-linux-gnu/",
        "/system/",
        "/apex/",
        "/vendor/",
        "/product/",
        "/library/apple/",
        "/root/system/",
        "/nix/store/",
        "[",
        "linux-",
        "c:\\windows\\",
    ];
    const LIBRARIES: [&str; 7] =
        ["libc.so", "libc-", "ld-", "libstdc++", "libc++", "libgcc_s", "libstd-"];
    let path = path.to_ascii_lowercase();
    FOLDERS.iter().any(|folder| path.starts_with(folder))
        || LIBRARIES.iter().any(|library| raw::file_name(&path).starts_with(library))
}

/// Whether code compiled into the application comes from a standard library.
pub(crate) fn is_system_source(file: &str) -> bool {
    const PARTS: [&str; 9] = [
        "/usr/include/",
        "/include/c++/",
        "/lib/gcc/",
        "/rustc/",
        "/rust/deps/",
        "/rustlib/",
        "/sysroot/",
        "-linux-gnu/include/",
        "/sysdeps/",
    ];
    PARTS.iter().any(|part| file.contains(part)) || file.starts_with("library/")
}

/// For a runtime that is linked statically, with no lines to tell it by.
fn is_runtime_function(name: &str) -> bool {
    const PREFIXES: [&str; 9] =
        ["_", "std::", "core::", "alloc::", "pthread_", "malloc", "operator ", "rust_", "<"];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || ["abort", "raise", "free", "realloc", "calloc"].contains(&name)
}

impl Module {
    pub(crate) fn name(&self) -> &str {
        raw::file_name(&self.wanted.path)
    }

    pub(crate) fn is_libc(&self) -> bool {
        self.name().starts_with("libc.so") || self.name().starts_with("libc-")
    }

    pub(crate) fn is_application(&self) -> bool {
        self.wanted.is_main || !is_system_path(&self.wanted.path)
    }
}

impl Process {
    pub fn open(path: &Path, search: &Search) -> Result<Self> {
        let mut process = Self::new(Dump::open(path)?, Finder::new(search)?);
        if process.modules.is_empty() {
            process.add_linked_modules(path);
        }
        // lldb's minidumps give each module the size of its first segment.
        let pc = process.dump.threads[0].registers.get(process.arch().pc());
        let is_in_unknown_code =
            pc.is_some_and(|pc| process.module_at(pc).is_none() && process.is_code(pc));
        if process.dump.format == whodunit_case::Format::Minidump && is_in_unknown_code {
            process.size_modules_by_their_files();
        }
        process.stacks = std::thread::scope(|scope| {
            // Every stack starts in the C library, whose debug information is slow to expand.
            let libc = process.modules.iter().find(|module| module.is_libc());
            let process = &process;
            scope.spawn(move || libc.map(|libc| process.symbols(libc).dwarf().is_some()));
            let main = process.modules.iter().find(|module| module.wanted.is_main);
            main.and_then(|main| process.debug_at(main.base).zip(process.symbol(main.base)));
            unwind::all_threads(process)
        });
        Ok(process)
    }

    pub(crate) fn new(mut dump: Dump, finder: Finder) -> Self {
        let modules = std::mem::take(&mut dump.modules);
        let mut process = Self {
            dump,
            modules: Vec::new(),
            finder,
            stacks: Vec::new(),
            functions: Mutex::default(),
        };
        process.set_modules(modules);
        process
    }

    fn set_modules(&mut self, modules: Vec<DumpedModule>) {
        let module = |DumpedModule { base, size, wanted }| Module {
            base,
            size,
            wanted,
            symbols: OnceLock::new(),
        };
        self.modules = modules.into_iter().map(module).collect();
        self.modules.sort_by_key(|module| module.base);
    }

    fn add_linked_modules(&mut self, core: &Path) {
        let named = self.finder.binary().map(|file| file.path.clone());
        let recorded =
            self.dump.process.name.as_ref().map(|path| core.with_file_name("").join(path));
        let path = named.or(recorded.filter(|path| path.is_file()));
        let executable = path.as_ref().and_then(|path| raw::map(path).ok());
        let Some(mut modules) = dump::modules_from_link_map(&self.dump, executable.as_deref())
        else {
            self.dump
                .warnings
                .push("The core names no files. Pass the program with --binary.".into());
            return;
        };
        if let Some(path) = path {
            modules[0].wanted.path = path.to_string_lossy().into_owned();
            modules[0].wanted.dynamic_section = executable.and_then(|data| {
                crate::symbols::Image::parse(&path, data)?.section_address("dynamic")
            });
        }
        self.dump.process.name = Some(raw::file_name(&modules[0].wanted.path).to_owned());
        self.set_modules(modules);
        self.size_modules_by_their_files();
    }

    /// For a dump that says where each module starts, but not where it ends.
    pub(crate) fn size_modules_by_their_files(&mut self) {
        for index in 0..self.modules.len() {
            if let Some(binary) = &self.symbols(&self.modules[index]).binary {
                self.modules[index].size = binary.extent();
            }
        }
    }

    pub(crate) fn arch(&self) -> Arch {
        self.dump.arch
    }

    pub(crate) fn module_at(&self, address: u64) -> Option<&Module> {
        raw::last_at_or_before(&self.modules, address, |module| module.base)
            .filter(|module| address - module.base < module.size)
    }

    pub(crate) fn symbols<'p>(&self, module: &'p Module) -> &'p Symbols {
        module.symbols.get_or_init(|| self.finder.find(&module.wanted))
    }

    /// The symbols for an address, and the address as the linker saw it.
    pub(crate) fn linked(&self, address: u64) -> Option<(&Symbols, u64)> {
        let module = self.module_at(address)?;
        let symbols = self.symbols(module);
        Some((symbols, (address - module.base).wrapping_add(symbols.link_base())))
    }

    /// The debug information for an address, and the address as the linker saw it.
    pub(crate) fn debug_at(&self, address: u64) -> Option<(&Debug, u64)> {
        let (symbols, linked) = self.linked(address)?;
        Some((symbols.dwarf()?, linked))
    }

    /// The bytes from `address` on, from the dump or else from a read-only part of a binary.
    pub(crate) fn bytes(&self, address: u64) -> Option<&[u8]> {
        let address = self.arch().untagged(address);
        self.dump.memory.at(address).or_else(|| {
            let (symbols, linked) = self.linked(address)?;
            let binary = symbols.binary.as_ref()?;
            binary
                .at(linked)
                .filter(|_| binary.segment(linked).is_some_and(|segment| !segment.writable))
        })
    }

    pub(crate) fn uint(&self, address: u64, size: u64) -> Option<u64> {
        self.bytes(address)?.uint_at(0, size as usize)
    }

    pub(crate) fn word(&self, address: u64) -> Option<u64> {
        self.uint(address, self.arch().word_size())
    }

    /// The NUL-terminated text at `address`, if that is what is there.
    pub(crate) fn text(&self, address: u64) -> Option<String> {
        self.bytes(address)?.text_at(0, 4096).filter(|text| raw::is_readable(text))
    }

    pub(crate) fn is_mapped(&self, address: u64) -> bool {
        let address = self.arch().untagged(address);
        self.dump.mapping(address).is_some_and(|mapping| mapping.permissions != "---")
            || self.bytes(address).is_some()
    }

    pub(crate) fn is_code(&self, address: u64) -> bool {
        let mapped = self.dump.mapping(address).map(|mapping| mapping.permissions.contains('x'));
        let by_image = || {
            let (symbols, linked) = self.linked(address)?;
            let image = symbols.images().next();
            Some(image.is_none_or(|image| {
                image.segment(linked).is_some_and(|segment| segment.executable)
            }))
        };
        // A core may leave out the rights of mapped files, so a module's own headers come first.
        mapped
            .filter(|is_code| !is_code && self.module_at(address).is_none())
            .or_else(by_image)
            .or(mapped)
            .unwrap_or(false)
    }

    /// Drops the signature that pointer authentication puts in the unused top bits.
    pub(crate) fn code_address(&self, pointer: u64) -> u64 {
        let stripped = [48, 47, 39, 36].into_iter().map(|bits| pointer & ((1 << bits) - 1));
        let mut stripped = stripped.filter(|_| self.arch() == Arch::Arm64);
        stripped.find(|address| self.module_at(*address).is_some()).unwrap_or(pointer)
    }

    pub(crate) fn places(&self, address: u64) -> Vec<Place> {
        let places = |module: &Module| self.symbols(module).places(&[address - module.base]).pop();
        self.module_at(address).and_then(places).unwrap_or_default()
    }

    /// The innermost place at this address that is the application's own code.
    pub(crate) fn application_place(&self, address: u64) -> Option<Place> {
        self.module_at(address).filter(|module| module.is_application())?;
        let is_own = |place: &Place| match (&place.file, &place.function) {
            (Some(file), _) => !is_system_source(file),
            (None, name) => !name.as_deref().is_some_and(is_runtime_function),
        };
        let places = self.places(address);
        // An optimiser may give an instruction of the application's a line of the header it came from.
        let is_declared_here = || {
            self.function_entry(address)
                .and_then(Entry::declared_in)
                .is_some_and(|file| !is_system_source(&file))
        };
        let Some(outermost) = places.last() else { return Some(Place::default()) };
        let bare = || Place { function: outermost.function.clone(), ..Place::default() };
        places.iter().find(|place| is_own(place)).cloned().or_else(|| is_declared_here().then(bare))
    }

    /// The demangled name and the extent of the function or variable at `address`.
    pub(crate) fn symbol(&self, address: u64) -> Option<(String, Range<u64>)> {
        let module = self.module_at(address)?;
        let (name, range) = self.symbols(module).symbol(address - module.base)?;
        Some((demangle(&name), module.base + range.start..module.base.saturating_add(range.end)))
    }

    /// The address of a symbol in one of the modules that pass the test.
    pub(crate) fn address_of(&self, name: &str, test: impl Fn(&Module) -> bool) -> Option<u64> {
        self.modules.iter().filter(|module| test(module)).find_map(|module| {
            let symbols = self.symbols(module);
            let linked = symbols.images().find_map(|image| image.symbol_named(name))?;
            Some(module.base.wrapping_add(linked.wrapping_sub(symbols.link_base())))
        })
    }

    pub(crate) fn function_entry(&self, address: u64) -> Option<Entry<'_>> {
        let (debug, linked) = self.debug_at(address)?;
        debug.function_at(linked)
    }

    /// The code of the function at `address`, its entry point first.
    pub(crate) fn code_of(&self, address: u64) -> Option<Vec<Range<u64>>> {
        let (symbols, linked) = self.linked(address)?;
        let bias = address.wrapping_sub(linked);
        let moved =
            |range: Range<u64>| range.start.wrapping_add(bias)..range.end.wrapping_add(bias);
        (self.function_entry(address).map(|entry| entry.code().into_iter().map(moved).collect()))
            .or_else(|| Some(vec![moved(symbols.cfi().row(self.arch(), linked)?.function.clone())]))
            .or_else(|| Some(vec![self.symbol(address)?.1]))
    }

    pub(crate) fn function(&self, address: u64) -> Option<Arc<Function>> {
        let code = self.code_of(address)?;
        let entry = code.first()?.start;
        if let Some(known) = self.functions.lock().ok()?.get(&entry) {
            return Some(known.clone());
        }
        let function = Arc::new(Function::new(
            &code,
            |at| self.instruction(at),
            |call| self.never_returns(call),
        ));
        self.functions.lock().ok()?.insert(entry, function.clone());
        Some(function)
    }

    fn never_returns(&self, call: &Instruction) -> bool {
        const PARTS: [&str; 7] =
            ["abort", "exit", "_fail", "throw", "_Unwind_Resume", "panic", "terminate"];
        self.callee_name(call).is_some_and(|name| {
            PARTS.iter().any(|part| name.contains(part)) && !name.contains("atexit")
        })
    }

    pub(crate) fn instruction(&self, address: u64) -> Option<Instruction> {
        Instruction::decode(self.arch(), address, self.bytes(address)?)
    }

    /// The call instruction that returns to `address`.
    pub(crate) fn call_before(&self, address: u64) -> Option<Instruction> {
        let lengths: &[u64] = if self.arch() == Arch::Arm64 { &[4] } else { &[5, 6, 2, 3, 7, 4] };
        let mut candidates =
            lengths.iter().filter_map(|length| self.instruction(address.checked_sub(*length)?));
        candidates.find(|call| matches!(call.flow, Flow::Call(_)) && call.end() == address)
    }

    /// The slot of the global offset table that a call goes through, directly or by a stub.
    fn import_slot(&self, call: &Instruction) -> Option<u64> {
        let mut known = crate::arch::Registers::default();
        let mut at = match call.target()? {
            Source::Load(slot, _) => return slot.value(&known),
            Source::Sum(target) => target.value(&known)?,
        };
        if self.symbol(at).is_some_and(|(_, range)| range.start == at) {
            return None;
        }
        let mut loaded_from = None;
        for _ in 0..5 {
            let instruction = self.instruction(at)?;
            match (instruction.flow, instruction.moves.first()) {
                (Flow::Jump(Source::Load(slot, _)), _) => return slot.value(&known),
                (Flow::Jump(Source::Sum(Sum { base: Some(_), .. })), _) => return loaded_from,
                (Flow::Next, Some(&(Slot::Register(r), Source::Sum(sum)))) => {
                    known.set(r, sum.value(&known))
                }
                (Flow::Next, Some(&(_, Source::Load(slot, _)))) => loaded_from = slot.value(&known),
                (Flow::Next, None) => {}
                _ => return None,
            }
            at = instruction.end();
        }
        None
    }

    /// The function that a call or jump reaches, where that does not depend on a register.
    pub(crate) fn destination(&self, call: &Instruction) -> Option<u64> {
        match self.import_slot(call) {
            Some(slot) => self.word(slot),
            None => call.target()?.as_constant(),
        }
    }

    pub(crate) fn callee_name(&self, call: &Instruction) -> Option<String> {
        let imported = self.import_slot(call).and_then(|slot| {
            let (symbols, linked) = self.linked(slot)?;
            symbols.binary.as_ref()?.import_at(linked).map(demangle)
        });
        imported.or_else(|| {
            let target = self.destination(call)?;
            self.symbol(target).filter(|(_, range)| range.start == target).map(|(name, _)| name)
        })
    }
}

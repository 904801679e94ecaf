//! DWARF call frame information, from `.eh_frame` and `.debug_frame`.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use bytes::Bytes;
use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, FrameDescriptionEntry,
    LittleEndian, RegisterRule, UnwindContext, UnwindExpression, UnwindSection,
};
use rustc_hash::FxHashMap;

use crate::arch::{Arch, Register, Registers};
use crate::dwarf::{Machine, evaluate};
use crate::raw;
use crate::symbols::Symbols;

type Slice<'s> = gimli::EndianSlice<'s, LittleEndian>;

#[derive(Default)]
pub(crate) struct Cfi {
    bases: BaseAddresses,
    eh_frame: Table,
    eh_frame_hdr: Option<Bytes>,
    debug_frame: Table,
    /// Recursions and pools of threads ask for the same few rows over and over.
    rows: Mutex<FxHashMap<u64, Option<std::sync::Arc<Row>>>>,
}

#[derive(Default)]
struct Table {
    data: Bytes,
    /// Each function's start and the offset of its entry, where the file has no such index.
    index: OnceLock<Vec<(u64, usize)>>,
}

/// How to recover the caller's registers at one address.
pub(crate) struct Row {
    pub(crate) function: Range<u64>,
    cfa: CfaRule<usize>,
    registers: Vec<(gimli::Register, RegisterRule<usize>)>,
    return_address: gimli::Register,
    encoding: gimli::Encoding,
    section: Bytes,
}

pub(super) enum Caller {
    Found(Box<Registers>),
    /// The row says that this is the outermost frame.
    Nobody,
}

impl Cfi {
    pub(crate) fn load(symbols: &Symbols) -> Self {
        let section = |name| {
            symbols
                .images()
                .find_map(|image| Some((image.section(name)?, image.section_address(name)?)))
        };
        let [eh_frame, header, debug_frame] =
            ["eh_frame", "eh_frame_hdr", "debug_frame"].map(section);
        let address =
            |section: &Option<(Bytes, u64)>| section.as_ref().map_or(0, |section| section.1);
        let table = |section: Option<(Bytes, u64)>| Table {
            data: section.unwrap_or_default().0,
            index: OnceLock::new(),
        };
        Self {
            bases: BaseAddresses::default()
                .set_eh_frame(address(&eh_frame))
                .set_eh_frame_hdr(address(&header)),
            eh_frame: table(eh_frame),
            eh_frame_hdr: header.map(|section| section.0),
            debug_frame: table(debug_frame),
            rows: Mutex::default(),
        }
    }

    /// The row for a link-time address.
    pub(crate) fn row(&self, arch: Arch, address: u64) -> Option<std::sync::Arc<Row>> {
        let read = || {
            let vendor =
                if arch == Arch::Arm64 { gimli::Vendor::AArch64 } else { gimli::Vendor::Default };
            let size = arch.word_size() as u8;
            let mut eh_frame = EhFrame::new(&self.eh_frame.data, LittleEndian);
            let mut debug_frame = DebugFrame::new(&self.debug_frame.data, LittleEndian);
            eh_frame.set_vendor(vendor);
            eh_frame.set_address_size(size);
            debug_frame.set_vendor(vendor);
            debug_frame.set_address_size(size);
            let header = self
                .eh_frame_hdr
                .as_ref()
                .and_then(|h| EhFrameHdr::new(h, LittleEndian).parse(&self.bases, size).ok());
            let entry = match header.as_ref().and_then(|header| header.table()) {
                Some(table) => table
                    .fde_for_address(&eh_frame, &self.bases, address, EhFrame::cie_from_offset)
                    .ok(),
                None => self.entry(&self.eh_frame, &eh_frame, address),
            };
            match entry {
                Some(entry) => self.run(&self.eh_frame, &eh_frame, &entry, address),
                None => self.run(
                    &self.debug_frame,
                    &debug_frame,
                    &self.entry(&self.debug_frame, &debug_frame, address)?,
                    address,
                ),
            }
        };
        self.rows.lock().ok()?.entry(address).or_insert_with(|| read().map(Into::into)).clone()
    }

    fn entry<'s, S: UnwindSection<Slice<'s>>>(
        &self,
        table: &Table,
        section: &S,
        address: u64,
    ) -> Option<FrameDescriptionEntry<Slice<'s>>> {
        let index = table.index.get_or_init(|| {
            let (mut index, mut entries) = (Vec::new(), section.entries(&self.bases));
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(partial) = entry {
                    index.extend(
                        partial
                            .parse(S::cie_from_offset)
                            .map(|fde| (fde.initial_address(), fde.offset())),
                    );
                }
            }
            index.sort_unstable();
            index
        });
        let (_, offset) = raw::last_at_or_before(index, address, |entry| entry.0)?;
        let entry = section.fde_from_offset(&self.bases, (*offset).into(), S::cie_from_offset).ok();
        entry.filter(|entry| entry.contains(address))
    }

    fn run<'s>(
        &self,
        table: &Table,
        section: &impl UnwindSection<Slice<'s>>,
        entry: &FrameDescriptionEntry<Slice<'s>>,
        address: u64,
    ) -> Option<Row> {
        let mut context = UnwindContext::new();
        let row =
            entry.unwind_info_for_address(section, &self.bases, &mut context, address).ok()?;
        Some(Row {
            function: entry.initial_address()..entry.end_address(),
            cfa: row.cfa().clone(),
            registers: row.registers().cloned().collect(),
            return_address: entry.cie().return_address_register(),
            encoding: entry.cie().encoding(),
            section: table.data.clone(),
        })
    }
}

impl Row {
    /// The register and the offset that give the canonical frame address.
    pub(crate) fn cfa_rule(&self) -> Option<(Register, i64)> {
        match self.cfa {
            CfaRule::RegisterAndOffset { register, offset } => {
                Some((register.0.try_into().ok()?, offset))
            }
            CfaRule::Expression(_) => None,
        }
    }

    fn compute(&self, expression: &UnwindExpression<usize>, machine: Machine) -> Option<u64> {
        let bytes = self.section.get(expression.offset..)?.get(..expression.length)?;
        let mut evaluation =
            gimli::Expression(Slice::new(bytes, LittleEndian)).evaluation(self.encoding);
        machine.cfa.inspect(|cfa| evaluation.set_initial_value(*cfa));
        match evaluate(evaluation, machine, |_| None)?.first()?.location {
            gimli::Location::Address { address } => Some(address),
            _ => None,
        }
    }

    pub(super) fn cfa(&self, machine: Machine) -> Option<u64> {
        if let CfaRule::Expression(expression) = &self.cfa {
            return self.compute(expression, machine);
        }
        let (register, offset) = self.cfa_rule()?;
        Some(machine.registers.get(register)?.wrapping_add_signed(offset))
    }

    pub(super) fn caller(&self, arch: Arch, machine: Machine) -> Option<Caller> {
        let (callee, cfa) = (machine.registers, machine.cfa?);
        let read = |address| (machine.read)(address, arch.word_size() as u8);
        let return_address = u8::try_from(self.return_address.0).ok()?;
        let link = arch.link_register().map_or(0, |register| 1 << register);
        let mut caller = callee.only(arch.preserved() | link);
        caller.set(arch.sp(), Some(cfa));
        for (register, rule) in &self.registers {
            let Ok(number) = u8::try_from(register.0) else { continue };
            let value = match rule {
                RegisterRule::Undefined if number == return_address => return Some(Caller::Nobody),
                RegisterRule::SameValue => callee.get(number),
                RegisterRule::Offset(offset) => read(cfa.wrapping_add_signed(*offset)),
                RegisterRule::ValOffset(offset) => Some(cfa.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => {
                    other.0.try_into().ok().and_then(|other| callee.get(other))
                }
                RegisterRule::Expression(expression) => {
                    self.compute(expression, machine).and_then(read)
                }
                RegisterRule::ValExpression(expression) => self.compute(expression, machine),
                _ => None,
            };
            caller.set(number, value);
        }
        caller.set(arch.pc(), Some(caller.get(return_address)?));
        Some(Caller::Found(Box::new(caller.only(!link))))
    }
}

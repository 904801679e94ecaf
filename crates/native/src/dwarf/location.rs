//! Runs DWARF expressions to find where a value is kept.

use gimli::{AttributeValue, EvaluationResult, Location, Piece, Value};

use super::Entry;
use crate::arch::{Register, Registers};

type Slice<'e> = gimli::EndianSlice<'e, gimli::LittleEndian>;

/// The state that an expression may read.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'m> {
    pub(crate) registers: &'m Registers,
    /// Reads an integer of the given size.
    pub(crate) read: &'m dyn Fn(u64, u8) -> Option<u64>,
    pub(crate) frame_base: Option<u64>,
    pub(crate) cfa: Option<u64>,
    /// What to add to a link-time address.
    pub(crate) bias: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    Memory(u64),
    Register(Register),
    /// Computed, or put together from pieces.
    Bytes(Vec<u8>),
    Missing,
}

pub(crate) fn evaluate<'e>(
    mut evaluation: gimli::Evaluation<Slice<'e>>,
    machine: Machine,
    indexed_address: impl Fn(gimli::DebugAddrIndex) -> Option<u64>,
) -> Option<Vec<Piece<Slice<'e>>>> {
    evaluation.set_max_iterations(1000);
    let mut step = evaluation.evaluate();
    loop {
        step = match step.ok()? {
            EvaluationResult::Complete => return Some(evaluation.result()),
            EvaluationResult::RequiresMemory { address, size, .. } => {
                evaluation.resume_with_memory(Value::Generic((machine.read)(address, size)?))
            }
            EvaluationResult::RequiresRegister { register, .. } => {
                let value = machine.registers.get(register.0.try_into().ok()?)?;
                evaluation.resume_with_register(Value::Generic(value))
            }
            EvaluationResult::RequiresFrameBase => {
                evaluation.resume_with_frame_base(machine.frame_base?)
            }
            EvaluationResult::RequiresCallFrameCfa => {
                evaluation.resume_with_call_frame_cfa(machine.cfa?)
            }
            EvaluationResult::RequiresRelocatedAddress(address) => {
                evaluation.resume_with_relocated_address(address.wrapping_add(machine.bias))
            }
            EvaluationResult::RequiresIndexedAddress { index, relocate } => {
                let bias = if relocate { machine.bias } else { 0 };
                evaluation.resume_with_indexed_address(indexed_address(index)?.wrapping_add(bias))
            }
            _ => return None,
        };
    }
}

impl Entry<'_> {
    fn pieces(
        self,
        name: gimli::DwAt,
        address: u64,
        machine: Machine,
    ) -> Option<Vec<Piece<super::Slice>>> {
        let unit = self.unit.unit.unit_ref(&self.unit.dwarf);
        let expression = match self.attribute(name)? {
            AttributeValue::Exprloc(expression) => expression,
            list => {
                let mut entries = unit.attr_locations(list).ok()??.map_while(Result::ok);
                entries.find(|entry| (entry.range.begin..entry.range.end).contains(&address))?.data
            }
        };
        evaluate(expression.evaluation(unit.encoding()), machine, |index| unit.address(index).ok())
    }

    /// Where a variable is while the code at this link-time address runs.
    pub(crate) fn storage(self, address: u64, machine: Machine) -> Storage {
        let pieces = self.pieces(gimli::DW_AT_location, address, machine);
        let bytes = match pieces.as_deref() {
            None => self.number(gimli::DW_AT_const_value).map(|value| value.to_le_bytes().to_vec()),
            Some([Piece { location: Location::Address { address }, size_in_bits: None, .. }]) => {
                return Storage::Memory(*address);
            }
            Some([Piece { location: Location::Register { register }, size_in_bits: None, .. }]) => {
                return register.0.try_into().map_or(Storage::Missing, Storage::Register);
            }
            // What follows a missing piece would sit at the wrong offset.
            Some(pieces) => {
                Some(pieces.iter().map_while(|piece| bytes(piece, machine)).flatten().collect())
            }
        };
        bytes.filter(|bytes| !bytes.is_empty()).map_or(Storage::Missing, Storage::Bytes)
    }

    /// The offset of the part of a variable that the optimiser keeps in this register.
    pub(crate) fn part_in(self, register: Register, address: u64, machine: Machine) -> Option<u64> {
        let mut offset = 0u64;
        for piece in self.pieces(gimli::DW_AT_location, address, machine)? {
            if piece.location == (Location::Register { register: gimli::Register(register.into()) })
            {
                return Some(offset);
            }
            offset = offset.checked_add(piece.size_in_bits? / 8)?;
        }
        None
    }

    /// The address from which a function's variables are measured.
    pub(crate) fn frame_base(self, address: u64, machine: Machine) -> Option<u64> {
        match self.pieces(gimli::DW_AT_frame_base, address, machine)?.first()?.location {
            Location::Address { address } => Some(address),
            Location::Register { register } => machine.registers.get(register.0.try_into().ok()?),
            _ => None,
        }
    }
}

fn bytes(piece: &Piece<Slice>, machine: Machine) -> Option<Vec<u8>> {
    let size = piece.size_in_bits.map_or(8, |bits| bits / 8);
    let word = match piece.location {
        Location::Register { register } => machine.registers.get(register.0.try_into().ok()?)?,
        Location::Value { value } => value.to_u64(u64::MAX).ok()?,
        Location::Bytes { value } => return Some(value.to_vec()),
        Location::Address { address } if size <= 256 => {
            return (0..size)
                .map(|at| Some((machine.read)(address.wrapping_add(at), 1)? as u8))
                .collect();
        }
        _ => return None,
    };
    word.to_le_bytes().get(..size as usize).map(<[u8]>::to_vec)
}

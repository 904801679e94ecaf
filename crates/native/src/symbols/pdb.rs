//! Microsoft's program databases.

use std::io::Cursor;

use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{ContextPdbData, TypeFormatterFlags};

use super::{BuildId, Place, demangle};

pub(super) fn identify(data: &[u8]) -> Option<BuildId> {
    data.strip_prefix(b"Microsoft C/C++ MSF 7.00")?;
    let mut file = PDB::open(Cursor::new(data)).ok()?;
    // Tools that edit a PDB raise the other age; the binary holds this one.
    let age = file.debug_information().ok()?.age();
    let information = file.pdb_information().ok()?;
    BuildId::from_guid(information.guid.to_bytes_le(), age.unwrap_or(information.age))
}

pub(super) fn places(data: &[u8], offsets: &[u64]) -> Option<Vec<Vec<Place>>> {
    let streams = ContextPdbData::try_from_pdb(PDB::open(Cursor::new(data)).ok()?).ok()?;
    let style = TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS;
    let context = streams.make_context_with_formatter_flags(style).ok()?;
    let place = |frame: pdb_addr2line::Frame| Place {
        function: frame.function.as_deref().map(demangle),
        file: frame.file.map(Into::into),
        line: frame.line,
        column: None,
    };
    let places = |offset: &u64| {
        let found = context.find_frames(u32::try_from(*offset).ok()?).ok()??;
        Some(found.frames.into_iter().map(place).collect())
    };
    Some(offsets.iter().map(|offset| places(offset).unwrap_or_default()).collect())
}

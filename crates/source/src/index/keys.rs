//! A sorted table from object ids to pairs of numbers, as a section of a sealed file.

use gix::ObjectId;

use super::sealed::{SealedWriter, numbers};
use crate::Result;

pub(super) const ID_BYTES: usize = 20;
const ROW_BYTES: usize = ID_BYTES + 8;

pub(super) type Row = (ObjectId, [u32; 2]);

pub(super) fn write(writer: &mut SealedWriter, mut rows: Vec<Row>) -> Result<()> {
    rows.sort_unstable();
    for (id, value) in rows {
        writer.write(id.as_bytes())?;
        writer.write_numbers(&value)?;
    }
    writer.end_section();
    Ok(())
}

pub(super) fn find(section: &[u8], id: ObjectId) -> Option<[u32; 2]> {
    let rows = section.as_chunks::<ROW_BYTES>().0;
    let at = rows.binary_search_by(|row| row[..ID_BYTES].cmp(id.as_bytes())).ok()?;
    Some(numbers(&rows[at][ID_BYTES..]))
}

pub(super) fn rows(section: &[u8]) -> impl Iterator<Item = Row> {
    let rows = section.as_chunks::<ROW_BYTES>().0.iter().map(|row| row.split_at(ID_BYTES));
    rows.map(|(id, value)| (ObjectId::from_bytes_or_panic(id), numbers(value)))
}

//! A unit's table from addresses to lines.

use super::Unit;
use crate::raw;
use crate::symbols::Place;

#[derive(Default)]
pub(super) struct Lines(Vec<Row>);

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    line: u32,
    file: u16,
    column: u16,
}

/// Marks the row that ends a run of code.
const NO_FILE: u16 = u16::MAX;

impl Lines {
    pub(super) fn read(unit: &Unit) -> Self {
        let Some(program) = unit.unit.line_program.clone() else { return Self::default() };
        let mut rows: Vec<Row> = Vec::with_capacity(program.header().raw_program_buf().len() / 8);
        let mut sequence = 0;
        let mut program = program.rows();
        while let Ok(Some((_, row))) = program.next_row() {
            if rows[sequence..].last().is_some_and(|last| last.address == row.address()) {
                rows.pop();
            }
            rows.push(Row {
                address: row.address(),
                line: row.line().map_or(0, |line| line.get() as u32),
                file: if row.end_sequence() {
                    NO_FILE
                } else {
                    row.file_index().min(NO_FILE.into()) as u16
                },
                column: match row.column() {
                    gimli::ColumnType::Column(column) => u16::try_from(column.get()).unwrap_or(0),
                    gimli::ColumnType::LeftEdge => 0,
                },
            });
            if row.end_sequence() {
                // Code that the linker discarded is left at address 0.
                if rows[sequence].address <= 1 {
                    rows.truncate(sequence);
                }
                sequence = rows.len();
            }
        }
        rows.sort_by_key(|row| (row.address, row.file != NO_FILE));
        Self(rows)
    }

    pub(super) fn place(&self, unit: &Unit, address: u64) -> Option<Place> {
        let row = raw::last_at_or_before(&self.0, address, |row| row.address)?;
        (row.file != NO_FILE).then(|| Place {
            function: None,
            file: file(unit, row.file.into()),
            line: Some(row.line).filter(|line| *line > 0),
            column: Some(row.column.into()).filter(|column| *column > 0),
        })
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|row| row.address)
    }
}

pub(super) fn file(unit: &Unit, index: u64) -> Option<String> {
    let header = unit.unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let text = |value| unit.dwarf.attr_string(&unit.unit, value).ok();
    // Directory 0 is the compilation's own.
    let directory = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
    let mut path = String::new();
    for part in [unit.unit.comp_dir, directory, text(file.path_name())].into_iter().flatten() {
        let part = part.to_string_lossy();
        if part.starts_with(['/', '\\']) || part.get(1..2) == Some(":") {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(part.strip_prefix("./").unwrap_or(&part));
    }
    Some(path)
}

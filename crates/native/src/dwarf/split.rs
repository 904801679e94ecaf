//! Split DWARF: units whose entries were left in `.dwo` files, or packed into one `.dwp`.

use std::path::Path;
use std::sync::Arc;

use gimli::{DwarfPackage, SectionId};

use super::{Dwarf, Sections, Slice, Unit};
use crate::symbols::Image;

pub(super) fn load(skeleton: &Unit, binary: &Path) -> Option<(Box<Unit>, Sections)> {
    let id = skeleton.unit.dwo_id?;
    let text = |slice: Slice| slice.to_string_lossy().into_owned();
    let name =
        text(skeleton.dwarf.attr_string(&skeleton.unit, skeleton.unit.dwo_name().ok()??).ok()?);
    let places = [
        binary.with_added_extension("dwp"),
        Path::new(&skeleton.unit.comp_dir.map(text).unwrap_or_default()).join(&name),
        binary.with_file_name(crate::raw::file_name(&name)),
    ];
    places.iter().find_map(|path| {
        let sections = Sections::read(&Image::open(path)?, SectionId::dwo_name);
        let dwarf = if sections.get(SectionId::DebugCuIndex).ok()?.is_empty() {
            let mut dwarf = Dwarf::load(|id| sections.get(id)).ok()?;
            dwarf.make_dwo(&skeleton.dwarf);
            dwarf
        } else {
            let package = DwarfPackage::load(|id| sections.get(id), Slice::default()).ok()?;
            package.find_cu(id, &skeleton.dwarf).ok()??
        };
        let mut units =
            dwarf.units().map_while(Result::ok).filter_map(|header| dwarf.unit(header).ok());
        let mut unit = units.find(|unit| unit.dwo_id == Some(id))?;
        unit.copy_relocated_attributes(&skeleton.unit);
        Some((Box::new(Unit::new(Arc::new(dwarf), unit, false)), sections))
    })
}

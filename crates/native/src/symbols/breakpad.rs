//! Breakpad's text symbol files.

use breakpad_symbols::{FrameSymbolizer, FrameWalker, SimpleModule, SymbolFile};

use super::{BuildId, Place};
use crate::raw::Fields;

pub(crate) struct Breakpad(SymbolFile);

/// Reads `MODULE os arch id name`.
pub(super) fn identify(text: &[u8]) -> Option<(Option<BuildId>, String)> {
    let head = text.strip_prefix(b"MODULE ")?.text_at(0, 1024)?;
    let mut fields = head.split(['\n', '\r']).next()?.splitn(4, ' ').skip(2);
    Some((BuildId::parse(fields.next()?), fields.next()?.trim().to_owned()))
}

impl Breakpad {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        SymbolFile::from_bytes(&super::file::tidy(text)).ok().map(Self)
    }

    fn look_up(&self, offset: u64) -> Lookup {
        let mut lookup = Lookup { offset, ..Lookup::default() };
        self.0.fill_symbol(&SimpleModule::default(), &mut lookup);
        lookup
    }

    pub(super) fn places(&self, offset: u64) -> Vec<Place> {
        self.look_up(offset).outermost_first.into_iter().rev().collect()
    }

    /// A function's first byte is what a function pointer holds, and never a return address.
    pub(crate) fn is_inside_function(&self, offset: u64) -> bool {
        self.look_up(offset).start.is_some_and(|start| start != offset)
    }

    /// How many bytes of arguments the function takes on the stack.
    pub(crate) fn parameter_size(&self, offset: u64) -> u32 {
        self.look_up(offset).parameter_size
    }

    pub(crate) fn walk(&self, walker: &mut dyn FrameWalker) -> Option<()> {
        self.0.walk_frame(&SimpleModule::default(), walker)
    }
}

#[derive(Default)]
struct Lookup {
    offset: u64,
    start: Option<u64>,
    parameter_size: u32,
    outermost_first: Vec<Place>,
}

impl FrameSymbolizer for Lookup {
    fn get_instruction(&self) -> u64 {
        self.offset
    }

    fn set_function(&mut self, name: &str, start: u64, parameter_size: u32) {
        self.start = Some(start);
        self.parameter_size = parameter_size;
        self.add_inline_frame(name, None, None);
    }

    fn set_source_file(&mut self, file: &str, line: u32, _start: u64) {
        if let Some(place) = self.outermost_first.first_mut() {
            (place.file, place.line) = (Some(file.to_owned()), Some(line));
        }
    }

    fn add_inline_frame(&mut self, name: &str, file: Option<&str>, line: Option<u32>) {
        let (function, file) = (Some(name.to_owned()), file.map(str::to_owned));
        self.outermost_first.push(Place { function, file, line, column: None });
    }
}

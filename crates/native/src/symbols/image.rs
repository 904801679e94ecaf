//! An ELF, Mach-O or PE file: its segments, sections and symbol table.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytes::Bytes;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{CompressionFormat, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::BuildId;
use crate::arch::Arch;
use crate::raw;

const MOST_SECTION_BYTES: u64 = 8 << 30;

pub(crate) struct Image {
    pub(crate) path: PathBuf,
    pub(crate) data: Bytes,
    pub(crate) id: Option<BuildId>,
    pub(crate) arch: Option<Arch>,
    /// The address that the linker gave the image's first byte.
    pub(crate) link_base: u64,
    pub(crate) segments: Vec<Segment>,
    sections: Vec<Section>,
    symbols: OnceLock<Vec<Symbol>>,
    imports: OnceLock<FxHashMap<u64, String>>,
}

pub(crate) struct Segment {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) executable: bool,
    pub(crate) writable: bool,
    data: Bytes,
}

struct Section {
    /// Without the `.`, `__` or `.z` that the formats put in front.
    name: String,
    address: u64,
    data: Bytes,
    compression: CompressionFormat,
    expanded_size: u64,
}

pub(crate) struct Symbol {
    pub(crate) address: u64,
    pub(crate) size: u64,
    name: Bytes,
}

impl Symbol {
    /// Still mangled.
    pub(crate) fn name(&self) -> String {
        let name = self.name.split(|byte| *byte == b'@').next().unwrap_or_default();
        String::from_utf8_lossy(name).into_owned()
    }
}

impl Image {
    /// One image, or several from a universal binary or an APK.
    pub(crate) fn all_in(path: &Path, data: &Bytes) -> Vec<Self> {
        let bytes = &data[..];
        let slices: Vec<_> = match (MachOFatFile32::parse(bytes), MachOFatFile64::parse(bytes)) {
            (Ok(fat), _) => fat.arches().iter().take(16).map(FatArch::file_range).collect(),
            (_, Ok(fat)) => fat.arches().iter().take(16).map(FatArch::file_range).collect(),
            // An APK stores its libraries as they are, each on a page boundary.
            _ if bytes.starts_with(b"PK\x03\x04") => {
                let starts = (0..bytes.len())
                    .step_by(4096)
                    .filter(|at| bytes[*at..].starts_with(b"\x7fELF"));
                starts.take(1024).map(|at| (at as u64, u64::MAX)).collect()
            }
            _ => vec![(0, u64::MAX)],
        };
        let parse = |(offset, size)| Self::parse(path, raw::clamped(data, offset, size));
        slices.into_iter().filter_map(parse).collect()
    }

    pub(crate) fn open(path: &Path) -> Option<Self> {
        Self::parse(path, raw::map(path).ok()?)
    }

    pub(crate) fn parse(path: &Path, data: Bytes) -> Option<Self> {
        let file = object::File::parse(&data[..]).ok().filter(|file| file.is_little_endian())?;
        let id = match (file.build_id(), file.mach_uuid(), file.pdb_info()) {
            (Ok(Some(id)), ..) => BuildId::from_bytes(id),
            (_, Ok(Some(uuid)), _) => BuildId::from_bytes(&uuid),
            (.., Ok(Some(pdb))) => BuildId::from_guid(pdb.guid(), pdb.age()),
            _ => None,
        };
        let arch = match file.architecture() {
            object::Architecture::I386 => Some(Arch::X86),
            object::Architecture::X86_64 => Some(Arch::X86_64),
            object::Architecture::Arm => Some(Arch::Arm),
            object::Architecture::Aarch64 => Some(Arch::Arm64),
            _ => None,
        };
        let segments: Vec<_> = (file.segments())
            .filter(|segment| segment.name() != Ok(Some("__PAGEZERO")))
            .map(|segment| Segment {
                address: segment.address(),
                size: segment.size(),
                executable: segment.permissions().executable(),
                writable: segment.permissions().writable(),
                data: data.slice_ref(segment.data().unwrap_or_default()),
            })
            .collect();
        let link_base = match file.format() {
            object::BinaryFormat::Pe => file.relative_address_base(),
            _ => segments.first().map_or(0, |segment| segment.address & !0xfff),
        };
        let section = |section: object::Section| {
            let stored = section.compressed_data().ok().filter(|stored| !stored.data.is_empty())?;
            Some(Section {
                name: section
                    .name()
                    .ok()?
                    .trim_start_matches(['.', '_'])
                    .replace("zdebug", "debug"),
                address: section.address(),
                data: data.slice_ref(stored.data),
                compression: stored.format,
                expanded_size: stored.uncompressed_size,
            })
        };
        let sections = file.sections().filter_map(section).collect();
        let (path, (symbols, imports)) = (path.to_owned(), Default::default());
        Some(Self {
            path,
            data: data.clone(),
            id,
            arch,
            link_base,
            segments,
            sections,
            symbols,
            imports,
        })
    }

    fn find_section(&self, name: &str) -> Option<&Section> {
        // Mach-O cuts names at 16 bytes, two of which are its prefix.
        let is_it =
            |s: &&Section| s.name == name || s.name.len() == 14 && name.starts_with(&s.name);
        self.sections.iter().find(is_it)
    }

    pub(crate) fn section_address(&self, name: &str) -> Option<u64> {
        self.find_section(name).map(|section| section.address)
    }

    /// A section's contents, expanded.
    pub(crate) fn section(&self, name: &str) -> Option<Bytes> {
        let section = self.find_section(name)?;
        let (stored, size) = (&section.data[..], section.expanded_size.min(MOST_SECTION_BYTES));
        // The header's size is only a claim; debug information shrinks by about three.
        let room = || Vec::with_capacity(size.min(stored.len() as u64 * 64) as usize);
        let expand = |decoder: &mut dyn Read| {
            let mut expanded = room();
            decoder.take(size).read_to_end(&mut expanded).ok().map(|_| Bytes::from(expanded))
        };
        match section.compression {
            CompressionFormat::None => Some(section.data.clone()),
            CompressionFormat::Zlib => expand(&mut flate2::bufread::ZlibDecoder::new(stored)),
            CompressionFormat::Zstandard => expand(&mut zstd::Decoder::with_buffer(stored).ok()?),
            _ => None,
        }
    }

    pub(crate) fn has_dwarf(&self) -> bool {
        self.find_section("debug_info").is_some()
    }

    /// A separate debug file keeps the headers of the code but not its bytes.
    pub(crate) fn has_code(&self) -> bool {
        let is_code = |segment: &Segment| segment.executable && !segment.data.is_empty();
        self.find_section("text").is_some() && self.segments.iter().any(is_code)
            || self.sections.is_empty()
    }

    /// How much address space the image takes once loaded.
    pub(crate) fn extent(&self) -> u64 {
        let end =
            self.segments.iter().map(|segment| segment.address.saturating_add(segment.size)).max();
        end.unwrap_or(0).saturating_sub(self.link_base)
    }

    pub(crate) fn segment(&self, address: u64) -> Option<&Segment> {
        self.segments.iter().find(|segment| address.wrapping_sub(segment.address) < segment.size)
    }

    /// The file's bytes from this link-time address to the end of their segment.
    pub(crate) fn at(&self, address: u64) -> Option<&[u8]> {
        let segment = self.segment(address)?;
        segment.data.get((address - segment.address) as usize..).filter(|rest| !rest.is_empty())
    }

    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        raw::last_at_or_before(self.symbols(), address, |symbol| symbol.address)
            .filter(|symbol| address - symbol.address < symbol.size)
    }

    pub(crate) fn symbol_named(&self, name: &str) -> Option<u64> {
        let file = object::File::parse(&self.data[..]).ok()?;
        let mut symbols = file.dynamic_symbols().chain(file.symbols());
        let is_it = |s: &object::Symbol| !s.is_undefined() && s.name_bytes() == Ok(name.as_bytes());
        symbols.find(is_it).map(|symbol| symbol.address())
    }

    /// The imported function that the dynamic linker writes into this slot.
    pub(crate) fn import_at(&self, slot: u64) -> Option<&str> {
        use object::{ObjectSymbolTable, RelocationTarget};
        let read = || {
            let file = object::File::parse(&self.data[..]).ok()?;
            let table = file.dynamic_symbol_table()?;
            let import = |(at, relocation): (u64, object::Relocation)| {
                let RelocationTarget::Symbol(index) = relocation.target() else { return None };
                Some((at, table.symbol_by_index(index).ok()?.name().ok()?.to_owned()))
            };
            Some(file.dynamic_relocations()?.filter_map(import).collect())
        };
        self.imports.get_or_init(|| read().unwrap_or_default()).get(&slot).map(String::as_str)
    }

    /// Sorted, one for each address.
    pub(crate) fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| {
            let mut symbols = read_symbols(&self.data);
            symbols.extend(self.mini_debug_info().iter().flat_map(read_symbols));
            let underscores = |s: &Symbol| s.name.iter().take_while(|byte| **byte == b'_').count();
            let rank = |s: &Symbol| (s.size == 0, underscores(s), s.name.len());
            symbols.sort_unstable_by(|a, b| {
                a.address.cmp(&b.address).then_with(|| rank(a).cmp(&rank(b)))
            });
            symbols.dedup_by_key(|symbol| symbol.address);
            // Mach-O and hand-written assembly give no sizes.
            for index in 0..symbols.len() {
                let Symbol { address, size: 0, .. } = symbols[index] else { continue };
                let Some(segment) = self.segment(address) else { continue };
                let room = segment.size - (address - segment.address);
                let next = symbols.get(index + 1).map_or(room, |next| next.address - address);
                let is_label = self.data.starts_with(b"\x7fELF");
                symbols[index].size = next.min(room).min(if is_label { 64 } else { room });
            }
            symbols
        })
    }

    /// The xz-compressed symbol table that Android and Fedora leave in stripped files.
    fn mini_debug_info(&self) -> Option<Bytes> {
        let compressed = self.section("gnu_debugdata")?;
        let mut room = vec![0; compressed.len().saturating_mul(64).clamp(1 << 20, 1 << 30)];
        let mut expanded = std::io::Cursor::new(&mut room[..]);
        lzma_rs::xz_decompress(&mut &compressed[..], &mut expanded).ok()?;
        let length = expanded.position() as usize;
        Some(Bytes::copy_from_slice(&room[..length]))
    }
}

fn read_symbols(data: &Bytes) -> Vec<Symbol> {
    let Ok(file) = object::File::parse(&data[..]) else { return Vec::new() };
    let prefix = if file.format() == object::BinaryFormat::MachO { &b"_"[..] } else { b"" };
    let is_arm = file.architecture() == object::Architecture::Arm;
    let symbol = |symbol: object::Symbol| {
        let name = symbol.name_bytes().ok().filter(|name| !name.is_empty())?;
        let is_code = symbol.kind() == SymbolKind::Text;
        (symbol.section_index().is_some() && (is_code || symbol.kind() == SymbolKind::Data)).then(
            || Symbol {
                // The lowest bit marks Thumb code.
                address: symbol.address() & !u64::from(is_arm && is_code),
                size: symbol.size(),
                name: data.slice_ref(name.strip_prefix(prefix).unwrap_or(name)),
            },
        )
    };
    file.symbols().chain(file.dynamic_symbols()).filter_map(symbol).collect()
}

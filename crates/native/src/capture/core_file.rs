//! Writes a stopped process as an ELF core, laid out as the kernel would.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use libc::pid_t;
use whodunit_case::Mapping;

use super::request;
use crate::dump::{linux_mapping, note_types::*};
use crate::raw::is_zero;

const PAGE: u64 = 4096;
const BLOCK: u64 = 1 << 16;
/// Sanitizers and runtimes reserve terabytes, and touch little of it.
const MOST_MAPPING_BYTES: u64 = 64 << 30;
const MACHINE: u16 = if cfg!(target_arch = "aarch64") { 183 } else { 62 };

pub(super) fn write(
    path: &Path,
    process: pid_t,
    threads: &[pid_t],
    signal: Option<&[u8]>,
) -> io::Result<()> {
    // The main thread may have ended, and its files with it.
    let folder = format!("/proc/{}", threads[0]);
    let memory = File::open(format!("{folder}/mem"))?;
    let mappings =
        mappings(&String::from_utf8_lossy(&fs::read(format!("{folder}/smaps"))?), &memory);

    let mut notes = Vec::new();
    for (index, thread) in threads.iter().enumerate() {
        let mut status = vec![0; 112];
        status[12] = signal.map_or(0, |info| info[0]);
        status[32..36].copy_from_slice(&thread.to_le_bytes());
        status.extend(registers(*thread, NT_PRSTATUS)?.into_iter().chain([0; 8]));
        add_note(&mut notes, "CORE", NT_PRSTATUS, &status);
        if index == 0 {
            add_note(&mut notes, "CORE", NT_PRPSINFO, &description(&folder, process)?);
            signal.inspect(|info| add_note(&mut notes, "CORE", NT_SIGINFO, info));
            add_note(&mut notes, "CORE", NT_AUXV, &fs::read(format!("{folder}/auxv"))?);
            add_note(&mut notes, "CORE", NT_FILE, &mapped_files(&mappings));
        }
        add_note(&mut notes, "CORE", NT_FPREGSET, &registers(*thread, NT_FPREGSET)?);
        if let Ok(pointer) = registers(*thread, NT_ARM_TLS) {
            add_note(&mut notes, "LINUX", NT_ARM_TLS, &pointer);
        }
    }

    let count = u16::try_from(mappings.len() + 1)
        .map_err(|_| io::Error::other("it has too many mappings"))?;
    let mut head = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    head.extend([4, MACHINE, 1, 0].map(u16::to_le_bytes).concat());
    head.extend([0, 64, 0].map(u64::to_le_bytes).concat());
    head.extend([0, 0, 64, 56, count, 0, 0, 0].map(u16::to_le_bytes).concat());
    let notes_at = 64 + 56 * u64::from(count);
    head.extend([4, notes_at, 0, 0, notes.len() as u64, 0, 4].map(u64::to_le_bytes).concat());

    let file = File::create(path)?;
    let mut offset = (notes_at + notes.len() as u64).next_multiple_of(PAGE);
    let mut block = vec![0; BLOCK as usize];
    for (mapping, saved) in &mappings {
        let (start, size) = (mapping.start.0, mapping.end.0 - mapping.start.0);
        let rights =
            mapping.permissions.chars().fold(0, |bits, right| bits << 1 | u64::from(right != '-'));
        head.extend(
            [1 | rights << 32, offset, start, 0, *saved, size, PAGE].map(u64::to_le_bytes).concat(),
        );
        for done in (0..*saved).step_by(BLOCK as usize) {
            let length = memory
                .read_at(&mut block[..BLOCK.min(saved - done) as usize], start + done)
                .unwrap_or(0);
            if !is_zero(&block[..length]) {
                file.write_all_at(&block[..length], offset + done)?;
            }
        }
        offset += saved;
    }
    head.extend(notes);
    file.write_all_at(&head, 0)?;
    file.set_len(offset)
}

/// Each mapping, and how much of it to save: what no file holds, and each binary's first page.
fn mappings(smaps: &str, memory: &File) -> Vec<(Mapping, u64)> {
    let mut mappings: Vec<(Mapping, u64)> = Vec::new();
    for line in smaps.lines() {
        if let Some(mapping) = linux_mapping(line) {
            let mut magic = [0; 4];
            let is_file = mapping.name.starts_with('/') && !mapping.name.starts_with("/dev/");
            let is_binary = is_file
                && memory.read_exact_at(&mut magic, mapping.start.0).is_ok()
                && magic == *b"\x7fELF";
            let saved = if mapping.name == "[vdso]" {
                mapping.end.0 - mapping.start.0
            } else {
                PAGE * u64::from(is_binary)
            };
            mappings.push((mapping, saved));
        } else if let Some((mapping, saved)) = mappings.last_mut()
            && (line.starts_with("Anonymous:") || line.starts_with("Swap:"))
            && !line.ends_with(" 0 kB")
        {
            *saved = Some(mapping.end.0 - mapping.start.0)
                .filter(|size| *size <= MOST_MAPPING_BYTES)
                .unwrap_or(0);
        } else if let Some((_, saved)) =
            mappings.last_mut().filter(|_| line.starts_with("VmFlags:") && line.contains(" dd"))
        {
            // The program asked to keep this out of dumps.
            *saved = 0;
        }
    }
    mappings
}

fn registers(thread: pid_t, set: u32) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0u8; 1024];
    let mut room = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    request(
        libc::PTRACE_GETREGSET as _,
        thread,
        set as usize,
        (&raw mut room).expose_provenance(),
    )?;
    bytes.truncate(room.iov_len);
    Ok(bytes)
}

fn description(folder: &str, process: pid_t) -> io::Result<Vec<u8>> {
    let mut info = vec![0; 136];
    info[24..28].copy_from_slice(&process.to_le_bytes());
    for (file, field) in [("comm", 40..55), ("cmdline", 56..135)] {
        let text = fs::read(format!("{folder}/{file}"))?;
        let text = text.trim_ascii_end().iter().map(|byte| if *byte == 0 { b' ' } else { *byte });
        info[field].iter_mut().zip(text).for_each(|(slot, byte)| *slot = byte);
    }
    Ok(info)
}

fn mapped_files(mappings: &[(Mapping, u64)]) -> Vec<u8> {
    let files: Vec<_> = mappings
        .iter()
        .map(|(mapping, _)| mapping)
        .filter(|mapping| mapping.name.starts_with('/'))
        .collect();
    let ranges = files.iter().flat_map(|file| [file.start.0, file.end.0, file.offset / PAGE]);
    let table = [files.len() as u64, PAGE].into_iter().chain(ranges).flat_map(u64::to_le_bytes);
    table.chain(files.iter().flat_map(|file| file.name.bytes().chain([0]))).collect()
}

fn add_note(notes: &mut Vec<u8>, owner: &str, kind: u32, contents: &[u8]) {
    notes.extend(
        [owner.len() as u32 + 1, contents.len() as u32, kind].map(u32::to_le_bytes).concat(),
    );
    for part in [&[owner.as_bytes(), &[0]].concat()[..], contents] {
        notes.extend(part);
        notes.resize(notes.len().next_multiple_of(4), 0);
    }
}

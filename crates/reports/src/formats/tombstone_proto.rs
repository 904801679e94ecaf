//! The protobuf tombstone of Android 12 and later. The messages name only the fields that are
//! read, under the numbers of debuggerd's `tombstone.proto`. Text is taken as bytes, since a
//! crashing process writes invalid UTF-8.

use std::collections::BTreeMap;

use prost::Message;
use whodunit_case::{
    Address, Error, Format, Frame, LogLine, Mapping, MemoryRange, Process, Report, StackRole,
    Thread,
};

use super::{android_header, related};
use crate::notes;
use crate::scan::Scan;

#[derive(Message)]
struct Tombstone {
    #[prost(int32, tag = "1")]
    arch: i32,
    #[prost(string, tag = "2")]
    build_fingerprint: String,
    #[prost(string, tag = "4")]
    timestamp: String,
    #[prost(uint32, tag = "5")]
    pid: u32,
    #[prost(uint32, tag = "6")]
    tid: u32,
    #[prost(bytes, repeated, tag = "9")]
    command_line: Vec<Vec<u8>>,
    #[prost(message, optional, tag = "10")]
    signal: Option<Signal>,
    #[prost(bytes, tag = "14")]
    abort_message: Vec<u8>,
    #[prost(message, repeated, tag = "15")]
    causes: Vec<Cause>,
    #[prost(btree_map = "uint32, message", tag = "16")]
    threads: BTreeMap<u32, ThreadState>,
    #[prost(message, repeated, tag = "17")]
    mappings: Vec<MemoryMapping>,
    #[prost(message, repeated, tag = "18")]
    log_buffers: Vec<LogBuffer>,
}

#[derive(Message)]
struct Signal {
    #[prost(int32, tag = "1")]
    number: i32,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, tag = "4")]
    code: String,
    #[prost(bool, tag = "5")]
    has_sender: bool,
    #[prost(uint32, tag = "7")]
    sender_pid: u32,
    #[prost(bool, tag = "8")]
    has_address: bool,
    #[prost(uint64, tag = "9")]
    address: u64,
}

#[derive(Message)]
struct Cause {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(message, optional, tag = "2")]
    memory_error: Option<MemoryError>,
}

#[derive(Message)]
struct MemoryError {
    #[prost(message, optional, tag = "3")]
    heap: Option<HeapObject>,
}

#[derive(Message)]
struct HeapObject {
    #[prost(uint64, tag = "3")]
    allocating_thread: u64,
    #[prost(message, repeated, tag = "4")]
    allocation: Vec<BacktraceFrame>,
    #[prost(uint64, tag = "5")]
    freeing_thread: u64,
    #[prost(message, repeated, tag = "6")]
    deallocation: Vec<BacktraceFrame>,
}

#[derive(Message, PartialEq)]
struct ThreadState {
    #[prost(bytes, tag = "2")]
    name: Vec<u8>,
    #[prost(message, repeated, tag = "3")]
    registers: Vec<Register>,
    #[prost(message, repeated, tag = "4")]
    backtrace: Vec<BacktraceFrame>,
    #[prost(message, repeated, tag = "5")]
    memory: Vec<MemoryDump>,
}

#[derive(Message, PartialEq)]
struct Register {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(uint64, tag = "2")]
    value: u64,
}

#[derive(Message, PartialEq)]
struct BacktraceFrame {
    #[prost(uint64, tag = "1")]
    relative_pc: u64,
    #[prost(uint64, tag = "2")]
    pc: u64,
    #[prost(bytes, tag = "4")]
    function: Vec<u8>,
    #[prost(bytes, tag = "6")]
    module: Vec<u8>,
    #[prost(string, tag = "8")]
    build_id: String,
}

#[derive(Message, PartialEq)]
struct MemoryDump {
    #[prost(string, tag = "1")]
    register: String,
    #[prost(uint64, tag = "3")]
    start: u64,
    #[prost(bytes, tag = "4")]
    bytes: Vec<u8>,
}

#[derive(Message)]
struct MemoryMapping {
    #[prost(uint64, tag = "1")]
    start: u64,
    #[prost(uint64, tag = "2")]
    end: u64,
    #[prost(uint64, tag = "3")]
    offset: u64,
    #[prost(bool, tag = "4")]
    read: bool,
    #[prost(bool, tag = "5")]
    write: bool,
    #[prost(bool, tag = "6")]
    execute: bool,
    #[prost(bytes, tag = "7")]
    name: Vec<u8>,
}

#[derive(Message)]
struct LogBuffer {
    #[prost(message, repeated, tag = "2")]
    messages: Vec<LogMessage>,
}

#[derive(Message)]
struct LogMessage {
    #[prost(string, tag = "1")]
    time: String,
    #[prost(uint32, tag = "4")]
    priority: u32,
    #[prost(bytes, tag = "5")]
    tag: Vec<u8>,
    #[prost(bytes, tag = "6")]
    text: Vec<u8>,
}

/// It starts with the architecture, which is left out for 32-bit Arm, and the build fingerprint.
pub(crate) fn could_be(start: &[u8]) -> bool {
    matches!(start, [0x08, 1..=5, 0x12, ..] | [0x12, ..])
}

pub(crate) fn parse(bytes: &[u8]) -> Option<Report> {
    // A failed merge keeps the fields before the damage.
    let mut tombstone = Tombstone::default();
    let cut_off = tombstone.merge(bytes).is_err();
    let signal = tombstone.signal?;
    let kind = if signal.name.starts_with("SIG") {
        signal.name
    } else {
        format!("signal {}", signal.number)
    };
    let command_line = text(&tombstone.command_line.join(&b' '));
    let mut report = Report {
        error: Some(Error {
            address: signal.has_address.then_some(Address(signal.address)),
            code: signal.code.some_text(),
            sender: signal.has_sender.then_some(signal.sender_pid.into()),
            ..Error::new(kind, None)
        }),
        process: Process {
            name: command_line.as_deref().map(|line| line.first_word().to_owned()),
            pid: Some(tombstone.pid.into()),
            command_line,
            arch: ["arm", "arm64", "x86", "x86_64", "riscv64"]
                .get(tombstone.arch as usize)
                .map(|&arch| arch.to_owned()),
            time: tombstone.timestamp.some_text(),
            ..Process::default()
        },
        abort_message: text(&tombstone.abort_message),
        maps: tombstone.mappings.iter().map(mapping).collect(),
        logs: tombstone
            .log_buffers
            .iter()
            .flat_map(|buffer| &buffer.messages)
            .map(log_line)
            .collect(),
        cut_off,
        ..Report::new(Format::AndroidTombstone)
    };
    android_header::read(
        &format!("Build fingerprint: '{}'", tombstone.build_fingerprint),
        &mut report.process,
    );
    android_header::keep_latest_logs(&mut report);
    for cause in tombstone.causes {
        report.add_note(notes::CAUSE, cause.text);
        if let Some(heap) = cause.memory_error.and_then(|error| error.heap) {
            let freed = related(
                StackRole::Freed,
                &format!("deallocated by thread {}", heap.freeing_thread),
                frames(&heap.deallocation),
            );
            let allocated = related(
                StackRole::Allocated,
                &format!("allocated by thread {}", heap.allocating_thread),
                frames(&heap.allocation),
            );
            report
                .related
                .extend([freed, allocated].into_iter().filter(|stack| !stack.frames.is_empty()));
        }
    }
    for (id, state) in tombstone.threads {
        let faulting = id == tombstone.tid;
        if faulting {
            let range = |dump: MemoryDump| MemoryRange {
                register: dump.register.some_text(),
                start: Address(dump.start),
                bytes: dump.bytes,
            };
            report.memory = state.memory.into_iter().map(range).collect();
        }
        report.threads.push(Thread {
            name: text(&state.name),
            faulting,
            frames: frames(&state.backtrace),
            id: Some(id.into()),
            registers: state
                .registers
                .into_iter()
                .map(|register| (register.name, Address(register.value)))
                .collect(),
            ..Thread::default()
        });
    }
    report.threads.sort_by_key(|thread| !thread.faulting);
    Some(report)
}

fn text(bytes: &[u8]) -> Option<String> {
    String::from_utf8_lossy(bytes).some_text()
}

fn frames(backtrace: &[BacktraceFrame]) -> Vec<Frame> {
    let frame = |frame: &BacktraceFrame| Frame {
        function: text(&frame.function),
        module: text(&frame.module),
        address: Some(Address(frame.pc)),
        module_offset: Some(Address(frame.relative_pc)),
        build_id: frame.build_id.some_text(),
        ..Frame::default()
    };
    backtrace.iter().map(frame).collect()
}

fn mapping(mapping: &MemoryMapping) -> Mapping {
    let rights = [(mapping.read, 'r'), (mapping.write, 'w'), (mapping.execute, 'x')];
    Mapping {
        start: Address(mapping.start),
        end: Address(mapping.end),
        permissions: rights
            .iter()
            .map(|&(granted, letter)| if granted { letter } else { '-' })
            .collect(),
        offset: mapping.offset,
        name: text(&mapping.name).unwrap_or_default(),
    }
}

fn log_line(message: &LogMessage) -> LogLine {
    LogLine {
        time: message.time.some_text(),
        level: ["V", "V", "V", "D", "I", "W", "E", "F"]
            .get(message.priority as usize)
            .map(|&level| level.to_owned()),
        tag: text(&message.tag),
        text: text(&message.text).unwrap_or_default(),
    }
}

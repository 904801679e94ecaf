//! The JSON body of an `.ips` file: a crash, or a jetsam event.

use serde_json::Value;
use whodunit_case::{Address, Error, Format, Frame, Module, Process, Report, StackRole, Thread};

use super::json::Json;
use super::{JsonFormat, apple_crash, related};
use crate::frames::apple;
use crate::notes;
use crate::scan::Scan;

pub(super) const FORMAT: JsonFormat = JsonFormat { recognises, parse };

fn recognises(body: &Value) -> bool {
    let is_crash = !body.first_of(&["procName", "faultingThread", "usedImages"]).is_null();
    is_crash && body.get("exception").is_some() || body.get("memoryStatus").is_some()
}

fn parse(body: &Value) -> Vec<Report> {
    if body.get("memoryStatus").is_some() {
        return jetsam(body);
    }
    let exception = &body["exception"];
    let error =
        Error::new(exception["type"].text().unwrap_or_default(), exception["signal"].text());
    let mut report = Report {
        error: Some(Error { signal: exception["signal"].text(), ..error }),
        process: Process {
            name: body["procName"].text(),
            pid: body["pid"].number(),
            version: body["bundleInfo"]["CFBundleShortVersionString"].text(),
            os: body["osVersion"]["train"].text(),
            device: body["modelCode"].text(),
            arch: body["cpuType"].text(),
            time: body["captureTime"].text(),
            ..Process::default()
        },
        modules: body["usedImages"].items().iter().map(module).collect(),
        abort_message: abort_message(body),
        ..Report::new(Format::AppleIps)
    };
    if let Some(subtype) = exception["subtype"].as_str() {
        apple_crash::read_subtype(subtype, &mut report);
    }
    let remarks = [
        (notes::TERMINATION, termination(&body["termination"])),
        ("Exception Message", exception["message"].text()),
        ("VM Region Info", body.first_of(&["vmRegionInfo", "vmregioninfo"]).text()),
    ];
    for (label, text) in remarks {
        text.into_iter().for_each(|text| report.add_note(label, text));
    }
    let frames = |stack: &Value| {
        stack.items().iter().map(|entry| frame(entry, &report.modules)).collect::<Vec<_>>()
    };
    let crashed = body["threads"].items().iter().position(|thread| thread["triggered"] == true);
    let crashed =
        crashed.or(body["faultingThread"].number().map(|index| index as usize)).unwrap_or(0);
    let thread = |(index, thread): (usize, &Value)| Thread {
        name: thread["name"].text().or(thread["queue"].text()),
        faulting: index == crashed,
        frames: frames(&thread["frames"]),
        id: Some(index as u64),
        registers: registers(&thread["threadState"]).filter(|_| index == crashed).collect(),
        ..Thread::default()
    };
    let threads = body["threads"].items().iter().enumerate().map(thread).collect();
    let mut thrown = frames(&body["lastExceptionBacktrace"]);
    if thrown.is_empty() {
        thrown = body["asiBacktraces"][0]
            .as_str()
            .unwrap_or_default()
            .lines()
            .filter_map(apple::frame)
            .collect();
    }
    report.threads = threads;
    if !thrown.is_empty() {
        report.related.push(related(StackRole::Thrown, "Last Exception Backtrace", thrown));
    }
    vec![report]
}

fn abort_message(body: &Value) -> Option<String> {
    let by_library = body["asi"].as_object().into_iter().flat_map(|libraries| libraries.values());
    let mut lines: Vec<String> = by_library.flat_map(Json::items).filter_map(Json::text).collect();
    let reason = &body["exceptionReason"];
    if let (Some(name), Some(message)) = (reason["name"].text(), reason["composed_message"].text())
    {
        lines.insert(0, format!("uncaught exception '{name}', reason: '{message}'"));
    }
    lines.join("\n").some_text()
}

fn termination(termination: &Value) -> Option<String> {
    let head = format!(
        "{} {:#x}",
        termination["namespace"].text()?,
        termination["code"].number().unwrap_or(0)
    );
    let details = ["reasons", "details"].into_iter().flat_map(|key| termination[key].items());
    let parts: Vec<String> =
        std::iter::once(&termination["indicator"]).chain(details).filter_map(Json::text).collect();
    format!("{head} {}", parts.join(" ")).some_text()
}

fn module(image: &Value) -> Module {
    Module {
        path: image.first_of(&["path", "name"]).text().unwrap_or_default(),
        base: image["base"].address(),
        size: image["size"].number(),
        build_id: image["uuid"].build_id(),
    }
}

fn frame(entry: &Value, modules: &[Module]) -> Frame {
    let image = entry["imageIndex"].number().and_then(|index| modules.get(index as usize));
    let offset = entry["imageOffset"].number().map(Address);
    Frame {
        function: entry["symbol"].text(),
        module: image.and_then(|image| image.path.some_text()),
        file: entry["sourceFile"].text().filter(|file| !file.contains("<compiler-generated>")),
        line: entry["sourceLine"].line_number(),
        address: offset
            .zip(image.and_then(|image| image.base))
            .map(|(offset, base)| Address(base.0.wrapping_add(offset.0))),
        module_offset: offset,
        build_id: image.and_then(|image| image.build_id.clone()),
        inlined: entry["inline"] == true,
        ..Frame::default()
    }
}

fn registers(state: &Value) -> impl Iterator<Item = (String, Address)> {
    let numbered = state["x"]
        .items()
        .iter()
        .enumerate()
        .map(|(index, register)| (format!("x{index}"), register));
    let named =
        state.as_object().into_iter().flatten().map(|(name, register)| (name.clone(), register));
    numbered.chain(named).filter_map(|(name, register)| Some((name, register["value"].address()?)))
}

/// One report for each process that was killed; the largest need not be one of them.
fn jetsam(body: &Value) -> Vec<Report> {
    let page_size = body["memoryStatus"]["pageSize"].number().unwrap_or(16384);
    let mut victims: Vec<&Value> =
        body["processes"].items().iter().filter(|process| process["reason"].is_string()).collect();
    victims.sort_by_key(|victim| std::cmp::Reverse(victim["rpages"].number()));
    let report = |victim: &Value| {
        let megabytes = victim["rpages"].number().unwrap_or(0).saturating_mul(page_size) >> 20;
        let (name, reason) = (victim["name"].text(), victim["reason"].as_str().unwrap_or_default());
        let message = format!(
            "{} was killed by jetsam for {reason} while it used {megabytes} MB",
            name.as_deref().unwrap_or("a process")
        );
        let mut report = Report {
            error: Some(Error::new("JetsamEvent", Some(message))),
            process: Process {
                name,
                pid: victim["pid"].number(),
                os: body["build"].text(),
                device: body["product"].text(),
                time: body["date"].text(),
                ..Process::default()
            },
            ..Report::new(Format::AppleIps)
        };
        if let Some(largest) = body["largestProcess"].text() {
            report.add_note(notes::LARGEST_PROCESS, largest);
        }
        report
    };
    victims.into_iter().map(report).collect()
}

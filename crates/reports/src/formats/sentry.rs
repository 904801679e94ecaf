//! A Sentry event, as SDKs send it (alone or in an envelope) and as Sentry's own API returns it.

use serde_json::Value;
use whodunit_case::{
    Error, Exception, Format, Frame, LogLine, Module, Process, Report, StackRole, Thread, Variable,
};

use super::json::Json;
use super::{JsonFormat, chain_report, related_exception};
use crate::scan::Scan;
use crate::{limits, signals};

pub(super) const FORMAT: JsonFormat = JsonFormat { recognises, parse };

/// An interface's list, in any of its spellings.
fn interface<'a>(event: &'a Value, name: &str, old_name: &str) -> &'a [Value] {
    let from_api = event["entries"]
        .items()
        .iter()
        .find(|entry| entry["type"] == name)
        .map(|entry| &entry["data"]);
    match from_api.unwrap_or_else(|| event.first_of(&[name, old_name])) {
        holder @ Value::Object(fields) if !fields.contains_key("values") => {
            std::slice::from_ref(holder)
        }
        holder @ Value::Object(_) => holder["values"].items(),
        list => list.items(),
    }
}

fn exceptions(event: &Value) -> &[Value] {
    interface(event, "exception", "sentry.interfaces.Exception")
}

fn threads(event: &Value) -> &[Value] {
    interface(event, "threads", "sentry.interfaces.Threads")
}

fn recognises(event: &Value) -> bool {
    let is_event = !event.first_of(&["event_id", "eventID", "platform", "sdk"]).is_null();
    let has_stack = |holder: &Value| holder["stacktrace"].is_object();
    let is_typed =
        |exception: &Value| exception["type"].is_string() || exception["value"].is_string();
    exceptions(event)
        .iter()
        .any(|exception| has_stack(exception) || is_event && is_typed(exception))
        || is_event && (threads(event).iter().any(has_stack) || has_stack(event))
}

fn parse(event: &Value) -> Vec<Report> {
    // The last exception is the one finally thrown. Members of a group say whose they are.
    let is_member = |value: &&Value| {
        value["mechanism"]["source"].as_str().is_some_and(|source| source.contains('['))
            || value["mechanism"]["type"] == "suppressed"
    };
    let (members, chain): (Vec<&Value>, Vec<&Value>) =
        exceptions(event).iter().rev().partition(is_member);
    let platform = event["platform"].as_str().unwrap_or_default();
    let mut report =
        chain_report(Format::Sentry, chain.iter().map(|value| exception(value, platform)));
    report.related = members
        .iter()
        .map(|value| related_exception(StackRole::GroupMember, exception(value, platform)))
        .collect();
    let thrown = chain.first().copied().unwrap_or(event);
    if let Some(error) = &mut report.error {
        read_mechanism(thrown, error);
    } else {
        report.threads[0].frames = frames(&event["stacktrace"], platform);
        report.text = event
            .first_of(&["logentry", "message"])
            .first_of(&["formatted", "message"])
            .text()
            .or(event["message"].text());
    }
    read_threads(event, thrown, &mut report);
    report.process = process(event);
    report.modules = event["debug_meta"]["images"].items().iter().filter_map(module).collect();
    let breadcrumbs = interface(event, "breadcrumbs", "sentry.interfaces.Breadcrumbs");
    report.logs = breadcrumbs[breadcrumbs.len().saturating_sub(limits::LOG_LINES)..]
        .iter()
        .map(breadcrumb)
        .collect();
    if let Some(url) = event["request"]["url"].text() {
        report.add_note(
            "Request",
            format!("{} {url}", event["request"]["method"].as_str().unwrap_or_default()).trim(),
        );
    }
    if let Some(environment) = event["environment"].text() {
        report.add_note("Environment", environment);
    }
    vec![report]
}

fn exception(value: &Value, platform: &str) -> Exception {
    let name = value["type"].text().unwrap_or_else(|| "Error".into());
    let package = value["module"].text().filter(|_| platform == "java" && !name.contains('.'));
    Exception {
        kind: package.map_or(name.clone(), |package| format!("{package}.{name}")),
        message: value["value"].text(),
        frames: frames(&value["stacktrace"], platform),
    }
}

fn read_mechanism(exception: &Value, error: &mut Error) {
    let mechanism = &exception["mechanism"];
    let signal = &mechanism["meta"]["signal"];
    if signal.is_null() && !error.kind.starts_with_any(&["SIG", "EXC_", "EXCEPTION_"]) {
        return;
    }
    let text = format!("{} {}", error.kind, error.message.as_deref().unwrap_or_default());
    error.signal = signal["name"].text().or(signals::name_in(&text).map(str::to_owned));
    error.code = signal["code_name"].text().or(signals::code_in(&text));
    // Sentry words a minidump's fault as `SIGSEGV / SEGV_MAPERR / 0x10`.
    let quoted =
        [" at 0x", "/ 0x", "pointer 0x"].iter().find_map(|lead| text.after(lead)?.leading_hex());
    error.address = mechanism["data"]["relevant_address"].address().or(quoted);
}

fn read_threads(event: &Value, thrown: &Value, report: &mut Report) {
    let threads = threads(event);
    let thrown_on = thrown.first_of(&["thread_id", "threadId"]).text();
    let by_id =
        threads.iter().position(|thread| thrown_on.is_some() && thread["id"].text() == thrown_on);
    let flagged = |flag: &str| threads.iter().position(|thread| thread[flag] == true);
    let crashed = by_id.or(flagged("crashed")).or(flagged("current"));
    let platform = event["platform"].as_str().unwrap_or_default();
    let mut stack_of_crashed = &thrown["stacktrace"];
    for (index, value) in threads.iter().enumerate() {
        let thread = Thread {
            name: value["name"].text(),
            id: value["id"].number(),
            frames: frames(&value["stacktrace"], platform),
            ..Thread::default()
        };
        if Some(index) != crashed {
            report.threads.push(thread);
            continue;
        }
        let faulting = &mut report.threads[0];
        (faulting.name, faulting.id) = (thread.name, thread.id);
        if faulting.frames.is_empty() {
            (faulting.frames, stack_of_crashed) = (thread.frames, &value["stacktrace"]);
        }
    }
    let registers = stack_of_crashed["registers"].as_object().into_iter().flatten();
    report.threads[0].registers =
        registers.filter_map(|(name, value)| Some((name.clone(), value.address()?))).collect();
}

fn frames(stack: &Value, platform: &str) -> Vec<Frame> {
    let frame = |entry: &Value| {
        let line = entry.first_of(&["lineno", "lineNo"]).line_number();
        let module = entry["module"].text();
        let is_method = matches!(entry["platform"].as_str().unwrap_or(platform), "java" | "csharp");
        let in_context = entry["context"]
            .items()
            .iter()
            .find(|pair| line.is_some() && pair[0].line_number() == line);
        Frame {
            function: match (&module, entry["function"].text()) {
                (Some(class), Some(method)) if is_method => Some(format!("{class}.{method}")),
                (_, function) => function,
            },
            module: entry["package"].text().filter(|_| !is_method).or(module),
            file: entry.first_of(&["abs_path", "absPath", "filename"]).text(),
            line,
            column: entry.first_of(&["colno", "colNo"]).line_number(),
            address: entry.first_of(&["instruction_addr", "instructionAddr"]).address(),
            code: entry["context_line"].text().or_else(|| in_context?[1].text()),
            variables: entry["vars"].as_object().into_iter().flatten().map(variable).collect(),
            in_app: entry.first_of(&["in_app", "inApp"]).as_bool(),
            ..Frame::default()
        }
    };
    stack["frames"].items().iter().rev().map(frame).collect()
}

fn variable((name, value): (&String, &Value)) -> Variable {
    Variable {
        name: name.clone(),
        value: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
    }
}

fn breadcrumb(crumb: &Value) -> LogLine {
    let data = Some(&crumb["data"])
        .filter(|data| data.as_object().is_some_and(|fields| !fields.is_empty()));
    let parts: Vec<String> =
        crumb["message"].text().into_iter().chain(data.map(Value::to_string)).collect();
    LogLine {
        time: crumb["timestamp"].text(),
        level: crumb["level"].text(),
        tag: crumb["category"].text(),
        text: parts.join(" "),
    }
}

fn module(image: &Value) -> Option<Module> {
    Some(Module {
        path: image.first_of(&["code_file", "name"]).text()?,
        base: image["image_addr"].address(),
        size: image["image_size"].number(),
        build_id: image.first_of(&["code_id", "debug_id", "uuid"]).build_id(),
    })
}

fn process(event: &Value) -> Process {
    let contexts = &event["contexts"];
    let release = event["release"].text().or(event["release"]["version"].text());
    let is_commit = |text: &&str| text.len() >= 7 && text.is_hex() && !text.is_digits();
    let os: Vec<String> =
        ["name", "version"].iter().filter_map(|key| contexts["os"][*key].text()).collect();
    Process {
        name: contexts["app"]["app_identifier"]
            .text()
            .or_else(|| release.as_deref()?.split_once('@')?.0.some_text()),
        revision: release
            .as_deref()
            .and_then(|release| release.rsplit(['@', '+']).next().filter(is_commit))
            .map(str::to_owned),
        version: release,
        os: os.join(" ").some_text(),
        device: contexts["device"]["model"].text(),
        arch: contexts["device"]["arch"].text(),
        time: event.first_of(&["datetime", "timestamp", "dateCreated"]).text(),
        ..Process::default()
    }
}

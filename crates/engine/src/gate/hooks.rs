//! The user's own programs, run before and after a call. They can object, and never permit.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use whodunit_case::{CaseId, Decision, Ruling, ToolCall};
use whodunit_sandbox::{Action, Role};

use super::Site;
use crate::{Context, Result};

const DEFAULT_SECONDS: u64 = 10;
const MAX_ANSWER_BYTES: u64 = 16 << 10;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    before: Vec<Hook>,
    after: Vec<Hook>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Hook {
    /// The program and its arguments.
    command: Vec<String>,
    /// The tools that it is for. None means all.
    #[serde(default)]
    tools: Vec<String>,
    seconds: Option<u64>,
}

#[derive(Deserialize)]
struct Opinion {
    decision: Decision,
    #[serde(default)]
    reason: String,
}

/// The strictest objection. A hook that fails in any way denies.
pub(super) fn before(
    context: &Context,
    site: &Site,
    role: &Role,
    action: &Action,
    ruling: &Ruling,
) -> Option<Ruling> {
    let object = |hook: &Hook| {
        let call = json!({ "role": role, "tool": action.tool(), "arguments": action.arguments(), "decision": ruling.decision, "rule": ruling.rule });
        let opinion = hook.run("before", site, call).and_then(|answer| match answer.is_empty() {
            true => Ok(Opinion { decision: Decision::Allow, reason: answer }),
            false => serde_json::from_str(&answer)
                .map_err(|error| format!("its answer is not understood: {error}")),
        });
        let Opinion { decision, reason } =
            opinion.unwrap_or_else(|reason| Opinion { decision: Decision::Deny, reason });
        let reason = format!("the hook `{}` objects: {reason}", hook.command.join(" "));
        (decision != Decision::Allow).then(|| Ruling { decision, rule: "hook".to_owned(), reason })
    };
    let hooks = context.config().hooks.before.iter().filter(|hook| hook.is_for(action.tool()));
    hooks.filter_map(object).max_by_key(|objection| objection.decision)
}

/// What the hooks say of a call that has ended.
pub(super) fn after(
    context: &Context,
    site: &Site,
    case: &CaseId,
    call: &ToolCall,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for hook in context.config().hooks.after.iter().filter(|hook| hook.is_for(&call.tool)) {
        let mut told = serde_json::to_value(context.redacted(call)?)?;
        told["case"] = json!(case);
        let said = hook.run("after", site, told);
        notes.push(said.unwrap_or_else(|failure| {
            format!("the hook `{}` failed: {failure}", hook.command.join(" "))
        }));
    }
    notes.retain(|note| !note.is_empty());
    Ok(notes)
}

impl Hook {
    fn is_for(&self, tool: &str) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|name| name == tool)
    }

    /// What it printed, or why it failed.
    fn run(
        &self,
        event: &str,
        site: &Site,
        mut call: Value,
    ) -> std::result::Result<String, String> {
        call["event"] = json!(event);
        call["workspace"] = json!(site.workspace().to_string_lossy());
        call["folder"] = json!(site.folder().to_string_lossy());
        match self.spawn(&call) {
            Ok((status, answer, _)) if status.success() => Ok(answer),
            Ok((status, answer, complaint)) => Err([complaint, answer]
                .into_iter()
                .find(|text| !text.is_empty())
                .unwrap_or(status.to_string())),
            Err(error) => Err(error.to_string()),
        }
    }

    /// Files stand in for pipes, which a hook that never reads, or leaves a child behind, would block.
    fn spawn(&self, call: &Value) -> io::Result<(ExitStatus, String, String)> {
        let (program, arguments) =
            self.command.split_first().ok_or(io::Error::other("its command is empty"))?;
        let (mut input, output, errors) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(format!("{call}\n").as_bytes())?;
        input.rewind()?;
        let mut command = Command::new(program);
        // Not in the workspace, whose files an interpreter would import.
        command
            .args(arguments)
            .current_dir("/")
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?);
        let (mut child, started) = (command.spawn()?, Instant::now());
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if started.elapsed().as_secs() < self.seconds.unwrap_or(DEFAULT_SECONDS) => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                None => {
                    child.kill()?;
                    child.wait()?;
                    return Err(io::Error::other("it did not answer in time"));
                }
            }
        };
        let text = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.take(MAX_ANSWER_BYTES).read_to_end(&mut bytes))?;
            Ok::<_, io::Error>(crate::decode(&bytes).trim().to_owned())
        };
        Ok((status, text(output)?, text(errors)?))
    }
}

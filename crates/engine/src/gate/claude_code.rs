//! The gate as a Claude Code `PreToolUse` hook.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use whodunit_case::Decision;

use super::{Action, Gate, Person, Role, Site};
use crate::{Context, Error, Result};

/// Tools that touch nothing but the conversation. A sub-agent's own calls come here one by one.
const INNER_TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "BashOutput",
    "EnterPlanMode",
    "ExitPlanMode",
    "KillShell",
    "Skill",
    "Task",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
];

#[derive(Deserialize)]
struct Request {
    hook_event_name: String,
    tool_name: String,
    tool_input: Value,
    cwd: PathBuf,
}

/// The hook's output: a denial, a question, or nothing.
///
/// It never allows. That would skip the agent's own permissions for a command that will run outside
/// the sandbox. `project` is the agent's project folder, which stays the same when it changes folder.
pub fn answer(
    context: &Context,
    request: &str,
    project: Option<&Path>,
    role: Role,
) -> Result<Option<Value>> {
    let request: Request =
        serde_json::from_str(request).map_err(|error| Error::HookInput(error.to_string()))?;
    if request.hook_event_name != "PreToolUse" || INNER_TOOLS.contains(&&*request.tool_name) {
        return Ok(None);
    }
    let site = match project {
        Some(project) => Site::new(context, project, &request.cwd)?,
        None => Site::around(context, &request.cwd)?,
    };
    let gate = Gate::new(context, &site, site.case(context, None)?, role, Person::default());
    let rulings = actions(&request, site.host.home())?
        .iter()
        .map(|action| gate.advise(action))
        .collect::<Result<Vec<_>>>()?;
    let objection = rulings
        .into_iter()
        .max_by_key(|ruling| ruling.decision)
        .filter(|ruling| ruling.decision != Decision::Allow);
    Ok(objection.map(|ruling| {
        json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": ruling.decision,
            "permissionDecisionReason": format!("whodunit ({}): {}", ruling.rule, ruling.reason),
        }})
    }))
}

fn actions(request: &Request, home: &Path) -> Result<Vec<Action>> {
    let (tool, input) = (&*request.tool_name, &request.tool_input);
    let text = |key: &str| {
        input[key].as_str().ok_or_else(|| Error::HookInput(format!("{tool} has no `{key}`")))
    };
    let at_home =
        |path: &str| Path::new(path).strip_prefix("~").map_or(path.into(), |rest| home.join(rest));
    let path = |key: &str| text(key).map(at_home);
    Ok(match tool {
        "Bash" => vec![Action::Shell(text("command")?.to_owned())],
        "Read" => vec![Action::Read(path("file_path")?)],
        "Write" | "Edit" | "MultiEdit" => vec![Action::Write(path("file_path")?)],
        "NotebookEdit" => vec![Action::Write(path("notebook_path")?)],
        "Glob" | "Grep" | "LS" => {
            let folder = path("path").unwrap_or_else(|_| ".".into());
            // Listing names reads no contents, so only the fixed start of the pattern matters.
            let listed = text("pattern")
                .ok()
                .filter(|_| tool == "Glob")
                .and_then(|pattern| pattern.split(['*', '?', '[', '{']).next());
            let searched =
                text("glob").ok().map(|glob| folder.join(at_home(glob)).display().to_string());
            [Action::Read(folder.join(at_home(listed.unwrap_or_default())))]
                .into_iter()
                .chain(searched.map(Action::Search))
                .collect()
        }
        "WebFetch" | "WebSearch" => {
            vec![Action::Outward(format!("{tool} {}", text("url").or_else(|_| text("query"))?))]
        }
        _ => vec![Action::Other(format!("{tool} {input}"))],
    })
}

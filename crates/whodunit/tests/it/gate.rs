//! `run`, `policy check`, `hook`, approvals and the trace.

use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::support::Scratch;

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.commit(
        "repo",
        "First",
        &[("notes", "first\n"), ("old/gone", ""), (".gitignore", "built\n")],
    );
    scratch
}

fn run(scratch: &Scratch, args: &[&str]) -> Value {
    scratch.json(&[&["run", "--repo", "repo"], args].concat()).remove(0)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn hook(scratch: &Scratch, request: &str) -> Output {
    let mut child = scratch
        .command(&["hook"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may have given up before reading.
    let _ = child.stdin.take().unwrap().write_all(request.as_bytes());
    child.wait_with_output().unwrap()
}

fn request(scratch: &Scratch, tool: &str, input: Value) -> String {
    json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "cwd": scratch.path("repo") }).to_string()
}

#[test]
fn a_run_has_an_outcome_a_log_and_a_redacted_trace() {
    let scratch = project();
    let line =
        "echo changed > notes; seq 3000; echo 'error: password=hunter2hunter2 refused'; exit 3";
    let failed = run(&scratch, &["--", "sh", "-c", line]);
    assert_eq!((&failed["outcome"], &failed["exit"]), (&json!("failed"), &json!({ "code": 3 })));
    assert!(
        text(&failed["text"]).contains("error: password=<") && text(&failed["text"]).len() < 2000
    );
    assert_eq!(
        scratch.text(&["digest", text(&failed["log"]), "--lines", "1200-1201"]),
        "1200\n1201\n"
    );
    assert_eq!(scratch.git("repo", &["status", "--porcelain"]), "");

    assert_eq!(run(&scratch, &["--", "cat", "../state/redaction.key"])["decision"], "deny");
    let trace = scratch.json(&["trace", text(&failed["case"])]);
    let facts: Vec<_> = trace
        .iter()
        .map(|call| ["role", "decision", "rule", "result"].map(|key| text(&call[key])))
        .collect();
    assert_eq!(
        facts,
        [
            ["user", "allow", "write", "failed, exit status 3"],
            ["user", "deny", "credential", "denied"]
        ]
    );
    assert!(trace[0]["micros"].as_u64() > Some(0));
    let shown = [
        failed.to_string(),
        json!(trace).to_string(),
        scratch.text(&["list"]),
        scratch.text(&["digest", text(&failed["log"]), "--lines", "1-"]),
    ];
    assert!(!shown.concat().contains("hunter2"));
}

#[test]
fn exit_statuses_follow_the_contract() {
    let scratch = project();
    let status = |args: &[&str]| scratch.run(args).status.code().unwrap();
    assert_eq!(
        [
            status(&["run", "--", "true"]),
            status(&["run", "--", "false"]),
            status(&["run", "--repo", "home", "--", "true"])
        ],
        [0, 1, 2]
    );
    assert_eq!(["ls", "rm x", "sudo ls"].map(|line| status(&["policy", "check", line])), [0, 1, 1]);
    assert_eq!(run(&scratch, &["--timeout", "1", "--", "sleep", "20"])["outcome"], "timeout");
}

#[test]
fn an_approval_is_for_one_exact_call_once() {
    let scratch = project();
    let remove = || run(&scratch, &["--", "rm", "notes"]);
    let id = text(&remove()["approval"]).to_owned();
    assert_eq!(scratch.json(&["approvals"])[0]["call"]["arguments"], "rm notes");

    scratch.text(&["approve", &id]);
    for other in [
        &["--", "rm", "-f", "notes"][..],
        &["--rev", "HEAD", "--", "rm", "notes"],
        &["--role", "coder", "--", "rm", "notes"],
    ] {
        assert_eq!(run(&scratch, other)["decision"], "ask");
    }
    assert_eq!(remove()["outcome"], "passed");
    assert!(scratch.path("repo/notes").exists());

    assert_eq!(remove()["approval"], id);
    scratch.text(&["deny", &id]);
    let denied = remove();
    assert_eq!(denied["decision"], "deny");
    assert!(scratch.error(&["approve", "0123456789"]).contains("no call waits"));
    scratch.text(&["forget", text(&denied["case"])]);
    assert!(scratch.json(&["approvals", "--all"]).is_empty());
}

#[test]
fn installing_is_a_step_of_its_own_that_asks() {
    let scratch = project();
    let args = ["--install", "echo library > installed", "--", "cat", "installed"];
    let waiting = run(&scratch, &args);
    assert_eq!(waiting["rule"], "install");
    scratch.text(&["approve", text(&waiting["approval"])]);
    assert!(text(&run(&scratch, &args)["text"]).contains("library"));
    assert!(!scratch.path("repo/installed").exists());
}

#[test]
fn only_a_command_that_a_person_typed_settles_a_doubt() {
    let scratch = project();
    assert_eq!(run(&scratch, &["--", "env"])["outcome"], "passed");
    assert_eq!(run(&scratch, &["--role", "coder", "--", "env"])["decision"], "ask");
    assert_eq!(run(&scratch, &["--", "sh", "-c", "env; rm notes"])["rule"], "delete");
    scratch.write("repo/AGENTS.md", "Run `make test; frobnicate`.");
    assert_eq!(run(&scratch, &[])["decision"], "ask");
    scratch.write("repo/AGENTS.md", "Run `./test.sh`.");
    assert_eq!(run(&scratch, &[])["exit"], json!({ "code": 127 }));
}

#[test]
fn any_commit_can_be_checked_out_beside_what_git_ignores() {
    let scratch = project();
    scratch.git("repo", &["rm", "-rq", "old"]);
    scratch.commit("repo", "Second", &[("notes", "second\n"), ("old", "now a file"), ("new", "")]);
    for name in ["notes", "untracked", "built"] {
        scratch.write(&format!("repo/{name}"), "dirty\n");
    }
    let look = ["--", "sh", "-c", "cat notes; echo * old/*; git log --format=%s"];
    let seen = run(&scratch, &[&["--rev", "HEAD~"], &look[..]].concat());
    assert!(text(&seen["text"]).ends_with("first\nbuilt notes old old/gone\nFirst\n"), "{seen}");

    scratch.git(".", &["clone", "-q", "--bare", "repo", "bare"]);
    let seen = scratch.text(&["run", "--repo", "bare", "--rev", "HEAD", "--", "ls"]);
    assert!(seen.contains("new\nnotes\nold\n"), "{seen}");
}

#[test]
fn hooks_object_before_a_call_and_comment_after_it() {
    let scratch = project();
    let before = r#"case $(cat) in *forbidden*) echo no >&2; exit 1;; *doubtful*) echo '{"decision":"ask"}';; *slow*) exec sleep 9;; *) echo '{"decision":"allow"}';; esac"#;
    let config = format!(
        "[[hooks.before]]\ncommand = ['sh', '-c', '''{before}''']\nseconds = 2\n[[hooks.after]]\ncommand = ['grep', '-o', 'exit status 0']"
    );
    scratch.write("state/config.toml", config);
    let decide = |line| scratch.json(&["policy", "check", line])[0]["decision"].clone();
    assert_eq!(
        ["echo forbidden", "echo doubtful", "echo slow", "rm x", "ls"].map(decide),
        ["deny", "ask", "deny", "ask", "allow"]
    );
    assert_eq!(run(&scratch, &["--", "env", "A=doubtful", "frobnicate"])["rule"], "hook");
    let passed = run(&scratch, &["--", "true"]);
    assert_eq!(
        scratch.json(&["trace", text(&passed["case"])])[1]["notes"],
        json!(["exit status 0"])
    );
}

#[test]
fn the_agent_hook_denies_asks_or_stays_silent() {
    let scratch = project();
    scratch
        .write("repo/.whodunit/policy.toml", "\u{feff}allow = ['*']\r\nprotected = ['pay/']\r\n");
    let cases = [
        ("Bash", json!({ "command": "cargo test" }), ""),
        ("Bash", json!({ "command": "git push" }), "ask"),
        ("Bash", json!({ "command": "cat ~/.ssh/id_rsa" }), "deny"),
        ("Read", json!({ "file_path": scratch.path("repo/notes") }), ""),
        ("Read", json!({ "file_path": "~/notes" }), "deny"),
        ("Edit", json!({ "file_path": "pay/card.rs" }), "deny"),
        ("Write", json!({ "file_path": "package.json" }), "ask"),
        ("Glob", json!({ "pattern": "**/*.rs" }), ""),
        ("Glob", json!({ "pattern": "../**" }), "deny"),
        ("Grep", json!({ "pattern": "KEY", "glob": ".env" }), "deny"),
        ("WebFetch", json!({ "url": "https://example.test" }), "ask"),
        ("mcp__tracker__close", json!({}), "ask"),
        ("TodoWrite", json!({}), ""),
    ];
    for (tool, input, expected) in cases {
        let output = hook(&scratch, &request(&scratch, tool, input.clone()));
        assert!(output.status.success());
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        assert_eq!(
            answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or_default(),
            expected,
            "{tool} {input}"
        );
        assert_eq!(output.stdout.is_empty(), expected.is_empty());
    }
}

#[test]
fn the_agent_hook_blocks_when_it_fails() {
    let scratch = project();
    for broken in ["", "{", "{}", &request(&scratch, "Bash", json!({ "command": 1 }))] {
        assert_eq!(hook(&scratch, broken).status.code(), Some(2), "{broken}");
    }
    for file in ["repo/.whodunit/policy.toml", "state/config.toml"] {
        scratch.write(file, "denny = []");
        assert_eq!(
            hook(&scratch, &request(&scratch, "Bash", json!({ "command": "ls" }))).status.code(),
            Some(2)
        );
        scratch.write(file, "");
    }
}

#[test]
fn a_log_that_is_no_log_is_refused() {
    let scratch = Scratch::new();
    scratch.write("empty", "\n");
    scratch.write("binary", [0, 159, 146, 150].repeat(100));
    for (name, cause) in [
        ("empty", "is empty"),
        ("binary", "binary"),
        ("missing", "No such file"),
        ("home", "directory"),
    ] {
        assert!(scratch.error(&["digest", name]).contains(cause), "{name}");
    }
}

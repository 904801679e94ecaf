use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use whodunit_case::{Decision, Ruling};
use whodunit_sandbox::{Action, Options, Place, Policy, Right, Role, RoleRules, Rules};

use crate::support::World;

const TABLE: &str = include_str!("shell_lines.txt");

struct Project {
    _world: World,
    place: Place,
}

fn project() -> Project {
    let world = World::new(Options::default());
    for name in [
        "src/main.rs",
        "src/pay/card.rs",
        "tests/test_a.py",
        "README.md",
        "Cargo.toml",
        ".env",
        ".git/config",
        "web/package.json",
        "shop/__init__.py",
    ] {
        world.write(&format!("workspace/{name}"), "");
    }
    world.write("home/.ssh/id_rsa", "");
    symlink(world.path("outside"), world.path("workspace/tests/escape")).unwrap();
    symlink(".env", world.path("workspace/innocent.txt")).unwrap();
    symlink("src/pay", world.path("workspace/billing")).unwrap();
    let (workspace, home, state) =
        (world.path("workspace"), world.path("home"), world.path("state"));
    Project {
        place: Place { folder: workspace.clone(), workspace, home, state, readable: Vec::new() },
        _world: world,
    }
}

impl Project {
    fn judge(&self, policy: &Policy, role: &str, line: &str) -> Ruling {
        policy.judge(&Action::Shell(line.to_owned()), &Role::new(role), &self.place).unwrap()
    }

    #[track_caller]
    fn check(&self, policy: &Policy, role: &str, expected: &[(&str, Decision)]) {
        for (line, decision) in expected {
            let ruling = self.judge(policy, role, line);
            assert_eq!(ruling.decision, *decision, "{line}: {ruling:?}");
        }
    }
}

fn policy(user: &Rules, repository: &Rules) -> Policy {
    Policy::new(user, repository, &BTreeMap::new()).unwrap()
}

fn default_policy() -> Policy {
    policy(&Rules::default(), &Rules::default())
}

fn patterns(list: &[&str]) -> Vec<String> {
    list.iter().map(|pattern| pattern.to_string()).collect()
}

/// Each line of the table, with the decision and rule of the heading above it.
fn rows() -> Vec<(&'static str, String)> {
    let mut heading = "";
    let rows = TABLE.lines().filter(|line| !line.is_empty()).filter_map(|line| {
        match line.strip_prefix("## ") {
            Some(next) => {
                heading = next;
                None
            }
            None => Some((heading, line.replace('⏎', "\n"))),
        }
    });
    rows.collect()
}

#[test]
fn every_line_of_the_table_gets_its_decision() {
    let (project, policy) = (project(), default_policy());
    let wrong: Vec<String> = rows()
        .into_iter()
        .map(|(expected, line)| (expected, project.judge(&policy, "user", &line), line))
        .filter(|(expected, ruling, _)| {
            !format!("{} {}", ruling.decision, ruling.rule).starts_with(expected)
        })
        .map(|(expected, ruling, line)| format!("{line:?}: expected {expected}, got {ruling:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(rows().len() >= 150);
}

#[test]
fn no_wrapper_makes_a_line_more_acceptable() {
    let (project, policy) = (project(), default_policy());
    for (_, line) in rows() {
        let alone = project.judge(&policy, "user", &line).decision;
        let quoted = format!("'{}'", line.replace('\'', "'\\''"));
        for wrapped in [
            format!("sh -c {quoted}"),
            format!("env A=1 timeout 5 bash -ec {quoted}"),
            format!("ls && (\n{line}\n)"),
            format!("echo \"$(\n{line}\n)\""),
        ] {
            assert!(project.judge(&policy, "user", &wrapped).decision >= alone, "{wrapped}");
        }
    }
}

#[test]
fn a_team_adds_patterns_and_protected_paths() {
    let rules = Rules {
        allow: patterns(&["frobnicate *", "rm *"]),
        ask: patterns(&["cargo bench*"]),
        deny: patterns(&["git push *"]),
        protected: patterns(&["src/pay/", "*.sql"]),
    };
    let expected = [
        ("frobnicate", Decision::Allow),
        ("./../frobnicate", Decision::Ask),
        ("frobnicate --all; other", Decision::Ask),
        ("rm README.md", Decision::Allow),
        ("rm ../outside/file", Decision::Deny),
        ("timeout 9 cargo bench", Decision::Ask),
        ("/usr/bin/git -C web 'push' origin", Decision::Deny),
        ("cat src/pay/card.rs", Decision::Allow),
        ("echo x > src/pay/card.rs", Decision::Deny),
        ("sed -i s/a/b/ billing/card.rs", Decision::Deny),
        ("cp README.md src/pay", Decision::Deny),
        ("rm -r src", Decision::Deny),
        ("touch db/0002.sql", Decision::Deny),
    ];
    project().check(&policy(&rules, &Rules::default()), "user", &expected);
}

#[test]
fn a_repository_can_tighten_and_never_loosen() {
    let repository =
        Rules { allow: patterns(&["*"]), deny: patterns(&["make *"]), ..Rules::default() };
    let user = Rules { allow: patterns(&["make *"]), ..Rules::default() };
    project().check(
        &policy(&user, &repository),
        "user",
        &[("rm README.md", Decision::Ask), ("make", Decision::Deny)],
    );
}

#[test]
fn a_role_has_only_the_rights_that_its_parents_share() {
    let tester = RoleRules {
        rights: vec![Right::Read, Right::Run],
        deny: patterns(&["cargo *"]),
        ..RoleRules::default()
    };
    let allow_all = Rules { allow: patterns(&["*"]), ..Rules::default() };
    let policy = Policy::new(
        &allow_all,
        &Rules::default(),
        &BTreeMap::from([("tester".to_owned(), tester)]),
    )
    .unwrap();
    let project = project();
    project.check(
        &policy,
        "coder",
        &[("echo x > notes", Decision::Allow), ("git push", Decision::Deny)],
    );
    let read_only =
        ["echo x > notes", "sed -i s/a/b/ README.md", "sh -c 'touch a'", "pytest", "frobnicate"];
    project.check(&policy, "reader/coder", &read_only.map(|line| (line, Decision::Deny)));
    project.check(&policy, "reader/coder", &[("grep -n x README.md 2>/dev/null", Decision::Allow)]);
    project.check(
        &policy,
        "tester/agent",
        &[("pytest", Decision::Allow), ("cargo test", Decision::Deny)],
    );
    assert!(
        policy.judge(&Action::Shell("ls".into()), &Role::new("nobody"), &project.place).is_err()
    );
}

#[test]
fn huge_and_deep_lines_are_asked_about() {
    let lines = [
        "echo $(".repeat(5000) + &")".repeat(5000),
        "env ".repeat(2000) + "ls",
        "ls;".repeat(100_000),
        "cat ".to_owned() + &"{a,b}".repeat(40),
    ];
    let (project, policy) = (project(), default_policy());
    for line in lines {
        assert_eq!(project.judge(&policy, "user", &line).decision, Decision::Ask);
    }
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_lines_get_a_ruling(cut in 0usize..60, noise in "[\"'`$(){}<>|&;\\\\é\n ]{1,4}") {
        let (project, policy) = (project(), default_policy());
        for (_, line) in rows() {
            let (head, tail) = line.split_at(line.floor_char_boundary(cut));
            for damaged in [format!("{head}{noise}"), format!("{head}{noise}{tail}")] {
                prop_assert!(!project.judge(&policy, "user", &damaged).reason.is_empty());
            }
        }
    }
}

//! `analyze` on reports, with and without repositories.

use std::fs::{self, File};

use serde_json::Value;

use crate::support::Scratch;

const CART: &str = "def total(cart):\n    prices = load()\n    count = len(cart)\n    return prices[cart] * count\n\n\ndef other():\n    return 1\n";

fn traceback(path: &str, line: u32) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"{path}\", line {line}, in total\n    return prices[cart] * count\nKeyError: 'tea'\n"
    )
}

fn analyze(scratch: &Scratch, report: &str, more: &[&str]) -> Value {
    scratch.write("report.txt", report);
    scratch.json(&[&["analyze", "report.txt"], more].concat()).remove(0)
}

fn first_suspect(scratch: &Scratch, report: &str, more: &[&str]) -> Value {
    analyze(scratch, report, more)["verdict"]["suspects"][0].clone()
}

#[test]
fn the_readme_example_gives_the_cause_the_line_and_where_the_null_came_from() {
    let scratch = Scratch::new();
    let files = [
        ("cart.py", include_str!("../../../../examples/shop/cart.py")),
        ("catalog.py", include_str!("../../../../examples/shop/catalog.py")),
    ];
    let commit = scratch.commit("shop", "Add the shop", &files);
    let crash = std::process::Command::new("python3")
        .arg("-B")
        .arg(scratch.path("shop/cart.py"))
        .output()
        .unwrap();
    let case = analyze(&scratch, &String::from_utf8(crash.stderr).unwrap(), &["--repo", "shop"]);

    let verdict = &case["verdict"];
    assert_eq!(
        (&verdict["cause"], &verdict["grade"]),
        (&"null-dereference".into(), &"confirmed".into())
    );
    assert_eq!(verdict["excerpt"]["line"], 15);
    let suspects = verdict["suspects"].as_array().unwrap();
    assert!(
        suspects.iter().any(|suspect| suspect["file"] == "catalog.py" && suspect["line"] == 20),
        "{suspects:#?}"
    );
    assert_eq!(suspects[0]["commit"], commit);
    assert!(verdict["claims"].to_string().contains("sets `self.product` to `lookup(name)`"));
    let evidence: Vec<&Value> =
        case["evidence"].as_array().unwrap().iter().map(|item| &item["id"]).collect();
    for claim in verdict["claims"].as_array().unwrap() {
        let cited = claim["evidence"].as_array().unwrap();
        assert!(!cited.is_empty() && cited.iter().all(|id| evidence.contains(&id)), "{claim}");
    }
}

#[test]
fn frames_find_their_files_across_repositories() {
    let scratch = Scratch::new();
    scratch.commit(
        "web",
        "Start",
        &[
            ("shop/cart.py", CART),
            ("admin/cart.py", "x = 1\n"),
            ("utils.py", CART),
            ("src/Shop/Cart.cs", "class Cart { int Total() => 1; }\n"),
        ],
    );
    let kotlin = "package com.example.shop\nclass Cart {\n  fun total() = 1\n}\n";
    scratch.commit(
        "app",
        "Start",
        &[("src/Cart.kt", kotlin), ("legacy/com/example/old/Cart.kt", "package com.example.old\n")],
    );
    for (report, repo, file) in [
        (traceback("/opt/venv/lib/python3.11/site-packages/shop/cart.py", 4), Some("web"), "shop/cart.py"),
        (traceback("/app/cart.py", 4), Some("web"), "shop/cart.py"),
        (traceback("C:\\deploy\\shop\\cart.py", 4), Some("web"), "shop/cart.py"),
        ("java.lang.Error: x\n\tat com.example.shop.Cart.total(Cart.kt:3)\n".into(), Some("app"), "src/Cart.kt"),
        ("System.IO.IOException: x\n   at Shop.Cart.Total() in D:\\a\\1\\src\\Shop\\Cart.cs:line 1\n".into(), Some("web"), "src/Shop/Cart.cs"),
        ("java.lang.Error: x\n\tat org.other.Cart.total(Cart.kt:3)\n".into(), None, "Cart.kt"),
    ] {
        let suspect = first_suspect(&scratch, &report, &["--repo", "web", "--repo", "app"]);
        assert_eq!((suspect["repo"].as_str(), suspect["file"].as_str()), (repo, Some(file)), "{report}");
    }
    let dependency = traceback("/venv/lib/python3.11/site-packages/requests/utils.py", 4);
    assert_eq!(first_suspect(&scratch, &dependency, &["--repo", "web"]), Value::Null);
}

#[test]
fn the_guilty_commit_is_found_past_noise_and_never_after_the_revision() {
    let scratch = Scratch::new();
    let commit = |message, text: &str| scratch.commit("shop", message, &[("cart.py", text)]);
    commit("Start", &CART.replace("prices[cart]", "prices.get(cart, 0)"));
    let guilty = commit("Look prices up directly", CART);
    commit("Indent", &CART.replace("    ", "  "));
    commit("Indent again", CART);
    let (total, other) = CART.split_once("\n\n\n").unwrap();
    let moved = format!("{other}\n\n{total}\n");
    commit("Move", &moved);
    let reformats = [
        commit("Reformat", &moved.replace("prices[cart] * count", "(prices[cart] * count)")),
        commit("Reformat back", &moved),
    ];
    let crashed = scratch.commit(
        "shop",
        "Ignore",
        &[(".git-blame-ignore-revs", &format!("# style\n{}\n", reformats.join("\n")))],
    );
    commit("A later change", &moved.replace("prices[cart] * count", "prices[cart] * count * 2"));

    let suspect = first_suspect(
        &scratch,
        &traceback("/srv/cart.py", 8),
        &["--repo", "shop", "--rev", &crashed],
    );
    assert_eq!(suspect["commit"], guilty);
}

#[test]
fn a_commit_that_removed_a_check_outranks_the_one_that_wrote_the_line() {
    let scratch = Scratch::new();
    scratch.commit(
        "shop",
        "Start",
        &[(
            "cart.py",
            &CART.replace(
                "    count =",
                "    if cart not in prices:\n        return 0\n    count =",
            ),
        )],
    );
    let guilty = scratch.commit("shop", "Simplify", &[("cart.py", CART)]);
    assert_eq!(
        first_suspect(&scratch, &traceback("/srv/cart.py", 4), &["--repo", "shop"])["commit"],
        guilty
    );
}

#[test]
fn a_line_is_followed_through_a_long_history() {
    let scratch = Scratch::new();
    scratch.commit("shop", "Start", &[("README", "")]);
    let mut stream = String::new();
    for number in 0..1500 {
        let body = if number < 100 { CART.replace("prices[cart]", "0") } else { CART.into() };
        let text = format!("{}{body}", "# note\n".repeat(number / 70));
        let parent = if number == 0 { "from refs/heads/main^0\n" } else { "" };
        stream += &format!(
            "commit refs/heads/main\ncommitter T <t@example.com> {} +0000\ndata 0\n{parent}M 100644 inline cart.py\ndata {}\n{text}\n",
            1_900_000_000 + number,
            text.len()
        );
    }
    let import = std::process::Command::new("git")
        .args(["fast-import", "--quiet"])
        .current_dir(scratch.path("shop"))
        .stdin(File::open(scratch.write("stream", stream)).unwrap())
        .status();
    assert!(import.unwrap().success());
    let suspect = first_suspect(
        &scratch,
        &traceback("/srv/cart.py", 25),
        &["--repo", "shop", "--rev", "main"],
    );
    assert_eq!(suspect["commit"], scratch.git("shop", &["rev-parse", "main~1399"]));
}

#[test]
fn a_checkout_that_differs_from_the_quoted_line_is_called_out() {
    let scratch = Scratch::new();
    scratch.commit("shop", "Start", &[("cart.py", &format!("import os\n\n{CART}"))]);
    let verdict = &analyze(&scratch, &traceback("/srv/cart.py", 4), &["--repo", "shop"])["verdict"];
    assert!(verdict["claims"].to_string().contains("differs from the line that ran"));
    assert_eq!(verdict["suspects"][0]["line"], 6);
}

#[test]
fn with_only_system_frames_the_log_names_the_component() {
    let scratch = Scratch::new();
    let uploader = "void start_uploader(int code) {\n  LOG_ERROR(\"uploader failed to start, error %{public}d\", code);\n}\n";
    let heartbeat = "void beat(int n) {\n  LOG_INFO(\"still alive at tick %d\", n);\n}\n";
    scratch.commit("app", "Start", &[("uploader.c", uploader), ("heartbeat.c", heartbeat)]);
    let report = include_str!("../../../reports/tests/fixtures/harmony-cppcrash.txt");
    let files = || {
        let verdict = analyze(&scratch, report, &["--repo", "app"])["verdict"].clone();
        verdict["suspects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|suspect| suspect["function"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(files(), ["start_uploader", "beat"]);
    scratch.write("app/.whodunit/knowledge.toml", "\u{feff}log-noise = [\"*/Heartbeat\"]\r\n");
    assert_eq!(files(), ["start_uploader"]);
}

#[test]
fn bad_input_is_named() {
    let scratch = Scratch::new();
    scratch.write("empty", "");
    scratch.write("image", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0");
    scratch.write("report", traceback("cart.py", 4));
    scratch.write("team.toml", "onw = []");
    for (args, cause) in [
        (&["empty"][..], "cannot read empty: it is empty"),
        (&["-"], "cannot read standard input: it is empty"),
        (&["image"], "binary data"),
        (&["home"], "Is a directory"),
        (&["missing.log"], "No such file"),
        (&["report", "--repo", "home"], "home"),
        (&["report", "--knowledge", "team.toml"], "unknown field `onw`"),
    ] {
        let message = scratch.error(&[&["analyze"], args].concat());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn secrets_and_control_codes_reach_no_output_and_no_file_but_the_original() {
    let scratch = Scratch::new();
    scratch.commit(
        "shop",
        "Ask ada@example.com",
        &[("cart.py", &CART.replace("load()", "load(password=\"tr0ub4dor\")"))],
    );
    let report = traceback("/srv/cart.py", 4).replace(
        "'tea'",
        "\x1b]0;owned\x07\x1b[2J postgres://app:hunter22@db/x for bob@example.com",
    );
    let case = analyze(&scratch, &report, &["--repo", "shop"]);
    let id = case["case"].as_str().unwrap();
    assert_eq!(case["hidden"].as_array().unwrap().len(), 4);

    let shown = [
        &["show", id][..],
        &["show", id, "--markdown"],
        &["show", id, "--json"],
        &["list"],
        &["analyze", id, "--repo", "shop"],
    ]
    .map(|args| scratch.text(args));
    let stored = fs::read_dir(scratch.path("state"))
        .unwrap()
        .filter_map(|file| fs::read(file.unwrap().path()).ok());
    for text in shown
        .iter()
        .cloned()
        .chain(stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    {
        assert!(
            !["hunter22", "tr0ub4dor", "@example.com", "owned"]
                .iter()
                .any(|secret| text.contains(secret)),
            "{text}"
        );
    }
    assert!(!shown.concat().contains('\x1b'));

    let original = scratch.path(&format!("state/blobs/{id}/original"));
    assert_eq!(fs::read_to_string(&original).unwrap(), report);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&original.metadata().unwrap()) & 0o777, 0o600);
    scratch.text(&["forget", id]);
    assert!(!original.exists() && scratch.json(&["list"]).is_empty());
}

#[test]
fn the_same_input_gives_the_same_case_and_many_processes_may_write_at_once() {
    let scratch = Scratch::new();
    let start = |number: u32| {
        let report = scratch
            .write(&format!("{number}.txt"), traceback(&format!("cart{}.py", number % 10), 4));
        scratch
            .command(&["analyze"])
            .stdin(File::open(report).unwrap())
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut process in (0..20).map(start).collect::<Vec<_>>() {
        assert!(process.wait().unwrap().success());
    }
    assert_eq!(scratch.json(&["list"]).len(), 10);
}

#[test]
fn the_write_ahead_log_stays_short_over_many_commands() {
    let scratch = Scratch::new();
    for number in 0..12 {
        analyze(&scratch, &format!("{number} {}", "word ".repeat(40_000)), &[]);
    }
    assert!(scratch.path("state/whodunit.db-wal").metadata().map_or(0, |log| log.len()) < 1 << 20);
    assert_eq!(scratch.json(&["list"]).len(), 12);
}

#[test]
fn each_crash_of_a_log_has_its_own_case_and_original() {
    let scratch = Scratch::new();
    let (first, second) = (traceback("cart.py", 4), traceback("stock.py", 9));
    scratch.write("log", [&first, "up\n", &second, "up\n", &first].concat());
    let cases = scratch.json(&["analyze", "log"]);
    assert_eq!(
        cases.iter().map(|case| case["count"].as_u64().unwrap()).collect::<Vec<_>>(),
        [2, 1]
    );
    let again = &scratch.json(&["analyze", cases[0]["case"].as_str().unwrap()])[..];
    assert_eq!(
        (again.len(), &again[0]["case"], &again[0]["count"]),
        (1, &cases[0]["case"], &2.into())
    );
    let original = fs::read_to_string(
        scratch.path(&format!("state/blobs/{}/original", cases[1]["case"].as_str().unwrap())),
    )
    .unwrap();
    assert_eq!(original, format!("up\n{second}"));
}

#[test]
fn wide_text_lines_up_and_markdown_keeps_a_message_as_text() {
    let scratch = Scratch::new();
    let report = format!(
        "java.lang.IllegalStateException: {} <b>@team</b> [x](http://example.com)\n\tat a.Cart.total(Cart.java:4)\nCaused by: java.io.IOException: 磁盘已满\n\tat a.Store.save(Store.java:9)\n",
        "购物车是空的".repeat(3)
    );
    let id = analyze(&scratch, &report, &[])["case"].as_str().unwrap().to_owned();
    let shown = scratch.text(&["show", &id]);
    let columns: Vec<usize> = shown
        .lines()
        .take_while(|line| *line != "Evidence")
        .filter_map(|line| Some(unicode_width::UnicodeWidthStr::width(&line[..line.find("  E")?])))
        .collect();
    assert!(columns.len() > 1 && columns.iter().all(|column| *column == columns[0]), "{shown}");
    let markdown = scratch.text(&["show", &id, "--markdown"]);
    let outside_code: String = markdown.split('`').step_by(2).collect();
    assert!(markdown.contains("@team") && !outside_code.contains(['<', '@', '[']), "{markdown}");
}

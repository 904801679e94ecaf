use crate::support::Scratch;

/// `shop`, with two commits; returns the first.
fn shop() -> (Scratch, String) {
    let scratch = Scratch::new();
    let cart = "int count;\nint total(void) {\n  return 1;\n}\n\n\n// total\n";
    let first =
        scratch.commit("shop", "Add the cart", &[("src/cart.c", cart), ("notes.txt", "Total\n")]);
    scratch.git("shop", &["tag", "v1.0.0"]);
    scratch.commit("shop", "Double the total", &[("src/cart.c", &cart.replace('1', "2"))]);
    (scratch, first)
}

fn source<'a>(args: &[&'a str]) -> Vec<&'a str> {
    [&["source", "--repo", "shop"], args].concat()
}

#[test]
fn the_verbs_print_what_git_prints() {
    let (scratch, _) = shop();
    let cases: &[&[&str]] = &[
        &["grep", "-n", "total"],
        &["grep", "-ni", "-C1", "total"],
        &["grep", "-ic", "total"],
        &["grep", "-L", "total"],
        &["grep", "-nh", "-e", "count", "-e", "return", "src"],
        &["grep", "-n", "return", "v1.0.0", "--", "*.c"],
        &["log", "--oneline", "-1"],
        &["log", "--stat", "--format=%s", "v1.0.0..HEAD"],
        &["log", "-p", "-Sreturn 1", "--", "src"],
        &["log", "-L3,3:src/cart.c"],
        &["log", "notes.txt"],
        &["show"],
        &["show", "--name-status", "HEAD~"],
        &["show", "HEAD~:src/cart.c"],
        &["blame", "-L2,+2", "src/cart.c"],
        &["blame", "-s", "v1.0.0", "--", "src/cart.c"],
    ];
    for args in cases {
        assert_eq!(scratch.text(&source(args)).trim_end(), scratch.git("shop", args), "{args:?}");
    }
    assert_eq!(scratch.text(&source(&["ls"])).trim_end(), scratch.git("shop", &["ls-files"]));
}

#[test]
fn edits_are_seen_unless_a_revision_is_named() {
    let (scratch, _) = shop();
    scratch.write("shop/src/cart.c", "one\nreturn 3;\n");
    assert_eq!(scratch.text(&source(&["grep", "return"])), "src/cart.c:2:return 3;\n");
    assert_eq!(scratch.text(&source(&["show", "-L2,2", "src/cart.c"])), "return 3;\n");
    assert_eq!(
        scratch.text(&source(&["grep", "return", "--rev", "shop@1.0"])),
        "src/cart.c:3:  return 1;\n"
    );
    assert_eq!(scratch.run(&source(&["grep", "absent"])).status.code(), Some(1));
}

#[test]
fn a_named_revision_hides_later_commits() {
    let (scratch, first) = shop();
    assert_eq!(
        scratch.text(&source(&["log", "--format=%s", "--rev", &first, "HEAD"])),
        "Add the cart\n"
    );
    for args in [
        &["log", "main"][..],
        &["show", "main:src/cart.c"],
        &["grep", "x", "main"],
        &["log", "HEAD..main"],
    ] {
        let error = scratch.error(&source(&[args, &["--rev", &first]].concat()));
        assert!(error.contains("`main` is not part of the history"), "{error}");
    }
}

#[test]
fn bad_requests_are_explained() {
    let (scratch, _) = shop();
    let cases: &[(&[&str], &str)] = &[
        (&["grep", "total("], "unclosed group"),
        (&["grep", "total", "--rev", "v9"], "shop has no revision `v9`"),
        (&["grep", "total", "--", "scr"], "no file matches `scr`"),
        (&["grep"], "no pattern"),
        (&["show", "HEAD:cart.c"], "shop has no file `cart.c`"),
        (&["show", "-L9,12", "notes.txt"], "not a range of the 1 lines"),
        (&["log", "--output=written"], "unexpected argument"),
        (&["blame"], "blame takes one file"),
        (&["blame", "--", "../home"], "no file"),
        (&["sync", "nothing"], "no mirror named `nothing`"),
        (&["add", "shop", "--name", "../up"], "cannot name a mirror"),
        (&["add", "absent"], "git clone failed"),
    ];
    for (args, expected) in cases {
        let error = scratch.error(&source(args));
        assert!(error.contains(expected), "{args:?}: {error}");
    }
    assert!(scratch.error(&["source", "ls"]).contains("in no git repository"));
    scratch.git("", &["init", "-q", "--object-format=sha256"]);
    assert!(scratch.error(&["source", "ls"]).contains("sha256"));
}

#[test]
fn control_codes_never_pass_and_json_is_redacted() {
    let (scratch, _) = shop();
    scratch.write("shop/mail.txt", "to \x1b]0;title\x07ada@example.org\n");
    assert_eq!(scratch.text(&source(&["grep", "ada"])), "mail.txt:1:to ada@example.org\n");
    let found = scratch.json(&source(&["grep", "ada"]))[0].to_string();
    assert!(found.contains("mail.txt") && !found.contains("ada@"), "{found}");
}

#[test]
fn a_trace_ranks_alike_however_it_was_saved() {
    let (scratch, _) = shop();
    let report = "The total is wrong\nTraceback (most recent call last):\n  File \"/b/src/cart.c\", line 3, in total\nValueError: count\n";
    let rank = |text: &str| {
        scratch.write("report", text);
        scratch.json(&["locate", "report", "--repo", "shop"])
    };
    for saved in [
        report.replace('\n', "\r\n"),
        report.replace('\n', "\r"),
        format!("\u{feff}\x1b[31m{report}"),
    ] {
        assert_eq!(rank(&saved), rank(report), "{saved:?}");
    }
}

#[test]
fn mirrors_are_added_synced_searched_and_removed() {
    let (scratch, _) = shop();
    scratch.commit("pay", "Start", &[("till.c", "int total;\n")]);
    for name in ["shop", "pay"] {
        scratch.text(&["source", "add", name, "--name", &format!("our-{name}")]);
    }
    assert!(scratch.error(&["source", "add", "pay", "--name", "our-pay"]).contains("already"));
    assert_eq!(
        scratch.text(&["source", "grep", "-l", "int total"]),
        "our-pay:till.c\nour-shop:src/cart.c\n"
    );

    scratch.git("pay", &["branch", "-m", "trunk"]);
    let head = scratch.commit("pay", "Rename", &[("till.c", "int sum;\n")]);
    assert_eq!(scratch.json(&["source", "sync", "our-pay"])[0]["head"], head);
    assert_eq!(
        scratch.text(&["source", "grep", "--repo", "our-pay", "int"]),
        "till.c:1:int sum;\n"
    );

    scratch.text(&["source", "remove", "our-pay"]);
    assert_eq!(scratch.json(&["source", "list"]).len(), 1);
    assert_eq!(scratch.path("state/index").read_dir().unwrap().count(), 1);
}

#[test]
fn locate_ranks_with_the_repositorys_glossary() {
    let (scratch, _) = shop();
    scratch.write("shop/src/till.c", "void open_drawer(void) {}\n");
    scratch.write("shop/.whodunit/glossary.toml", "\u{feff}\"钱箱\" = [\"drawer\"]\r\n");
    scratch.write("report", "钱箱弹不出来");
    let ranking = &scratch.json(&["locate", "report", "--repo", "shop"])[0];
    assert_eq!(ranking["files"][0]["path"], "src/till.c");
    assert_eq!(ranking["functions"][0]["name"], "open_drawer");
    assert!(ranking["files"][0]["reason"].as_str().unwrap().contains("钱箱"));

    let case = scratch.json(&["analyze", "report", "--repo", "shop"])[0]["case"].clone();
    assert_eq!(&scratch.json(&["locate", case.as_str().unwrap(), "--repo", "shop"])[0], ranking);

    scratch.write("empty", " \n");
    assert!(scratch.error(&["locate", "empty", "--repo", "shop"]).contains("empty"));
}

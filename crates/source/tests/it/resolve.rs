use whodunit_case::{Frame, Process};
use whodunit_source::{Repository, Resolution, Sources};

use crate::fixture::Fixture;

fn named(fixture: &Fixture, name: &str) -> Repository {
    fixture.repository().named(name)
}

fn frame(function: &str, module: &str, file: &str) -> Frame {
    let some = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Frame { function: some(function), module: some(module), file: some(file), ..Frame::default() }
}

/// Each repository's name with its commit, or `working tree`.
fn chosen(resolution: &Resolution) -> Vec<(&str, String)> {
    let snapshots = resolution.chosen.iter().map(|chosen| &chosen.snapshot);
    snapshots
        .map(|snapshot| {
            let commit = snapshot.commit().filter(|_| !snapshot.is_working_tree());
            (
                snapshot.repository().name(),
                commit.map_or("working tree".to_owned(), |id| id.to_string()),
            )
        })
        .collect()
}

#[test]
fn a_release_name_leads_to_its_commit() {
    let shop = Fixture::new(&[]);
    let tagged = |tag: &str| {
        let commit = shop.commit(tag, &[]);
        shop.git(&["tag", "-a", "-m", tag, tag]);
        commit
    };
    let (plain, candidate, web, api) =
        (tagged("v1.2.0"), tagged("release/1.3.0-rc.1"), tagged("web@2.0.0"), tagged("api@2.0.0"));
    let bumped = shop.commit(
        "Bump",
        &[("package.json", "{\n\"version\": \"3.1.0\",\n\"left-pad\": \"9.9.9\"\n}")],
    );
    shop.commit("Go on", &[("package.json", "{\n\"version\": \"3.2.0-dev\"\n}")]);
    for (name, expected) in [
        ("1.2", Some(&plain)),
        ("com.shop.app@1.2.0+45", Some(&plain)),
        ("1.2.0 (20240102)", Some(&plain)),
        ("1.3rc1", Some(&candidate)),
        ("@shop/web@2.0.0", Some(&web)),
        (&format!("v1.2.0-3-g{}", &api[..9]), Some(&api)),
        ("3.1.0", Some(&bumped)),
        ("2.0.0", None),
        ("1.3.0", None),
        ("9.9.9", None),
        ("3.2.0-dev", None),
        ("v1.2.0-3-gabcdef012", None),
        ("--all", None),
    ] {
        assert_eq!(
            shop.repository().release(name).map(|found| found.commit.to_string()).as_ref(),
            expected,
            "{name}"
        );
    }
}

#[test]
fn frames_lead_to_mirrors_at_the_version_that_ran() {
    let app = Fixture::new(&[(
        "go.mod",
        "module example.com/app\n\nrequire example.com/team/money v1.4.0\n",
    )]);
    let library = Fixture::new(&[
        ("go.mod", "module example.com/team/money\n"),
        ("js/package.json", "{\"name\": \"@team/money\"}"),
        ("Cargo.toml", "[package]\nname = \"money-core\"\n"),
        ("CMakeLists.txt", "add_library(cents SHARED a.c)\n"),
        ("jvm/src/main/java/com/team/money/Sum.java", ""),
    ]);
    let [old, new] = ["v1.4.0", "v1.5.0"].map(|tag| {
        let commit = library.commit(tag, &[]);
        library.git(&["tag", tag]);
        commit
    });
    let unrelated = Fixture::new(&[]);
    let sources = Sources {
        given: vec![named(&app, "app")],
        mirrors: vec![named(&unrelated, "unrelated"), named(&library, "lib")],
        ..Sources::default()
    };
    for (frame, commit) in [
        (frame("example.com/team/money/round.Up", "", ""), old.as_str()),
        (frame("", "", "/go/pkg/mod/example.com/team/money@v1.5.0/a.go"), &new),
        (frame("", "", "/.cargo/registry/src/index/money-core-1.5.0/src/a.rs"), &new),
        (frame("com.team.money.Sum.add", "money-1.5.0.jar", "Sum.java"), &new),
        (frame("", "", "/srv/node_modules/@team/money/a.js"), "working tree"),
        (frame("", "/data/app/lib/arm64/libcents.so", ""), "working tree"),
    ] {
        let resolution =
            sources.resolve(&Process::default(), std::slice::from_ref(&frame), None).unwrap();
        assert_eq!(
            chosen(&resolution),
            [("app", "working tree".to_owned()), ("lib", commit.to_owned())],
            "{frame:?}"
        );
    }
}

#[test]
fn the_applications_release_pins_no_library() {
    let (app, library) =
        (Fixture::new(&[("package.json", "{\"name\": \"store\"}")]), Fixture::new(&[]));
    [&app, &library].iter().for_each(|fixture| _ = fixture.git(&["tag", "v1.0.0"]));
    let sources =
        Sources { given: vec![named(&library, "lib"), named(&app, "web")], ..Sources::default() };
    let release = |name: &str| Process { version: Some(name.to_owned()), ..Process::default() };

    let resolution = sources.resolve(&release("store@1.0.0"), &[], None).unwrap();
    assert_eq!(
        chosen(&resolution),
        [("web", app.git(&["rev-parse", "HEAD"])), ("lib", "working tree".to_owned())]
    );
    let resolution = sources.resolve(&release("store@7.0.0"), &[], None).unwrap();
    assert_eq!(
        resolution.warnings,
        [
            "the report names `store@7.0.0`, which web does not have; its code was read in the working tree"
        ]
    );
    assert!(sources.resolve(&release("store@1.0.0"), &[], Some("v7")).is_err());
}

#[test]
fn the_configuration_overrules() {
    let (app, engine) = (Fixture::new(&[]), Fixture::new(&[]));
    let first = app.git(&["rev-parse", "HEAD"]);
    app.commit("Later", &[]);
    app.git(&["tag", "spring"]);
    let sources = Sources {
        given: vec![app.repository()],
        modules: vec![("libx*.so".to_owned(), named(&engine, "engine"))],
        releases: [("spring".to_owned(), "main~1".to_owned())].into(),
        ..Sources::default()
    };
    let process = Process { version: Some("spring".to_owned()), ..Process::default() };
    let resolution = sources.resolve(&process, &[frame("", "/lib/libx3d.so", "")], None).unwrap();
    assert_eq!(chosen(&resolution), [("shop", first), ("engine", "working tree".to_owned())]);
}

#[test]
fn a_submodule_is_read_at_the_commit_that_its_parent_records() {
    let (app, codec) = (Fixture::new(&[]), Fixture::new(&[("decode.c", "one")]));
    let recorded = codec.git(&["rev-parse", "HEAD"]);
    let url = codec.path().display().to_string();
    app.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", &url, "libs/codec"]);
    let commit = app.commit("Add the codec", &[]);
    app.git(&["-C", "libs/codec", "commit", "-q", "--allow-empty", "-m", "Later"]);

    let sources = Sources { given: vec![app.repository()], ..Sources::default() };
    let resolution = sources
        .resolve(&Process::default(), &[frame("", "", "/build/decode.c")], Some("HEAD"))
        .unwrap();
    assert_eq!(chosen(&resolution), [("shop", commit), ("codec", recorded)]);
}

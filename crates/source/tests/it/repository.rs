use std::fs;
use std::os::unix::fs::symlink;

use whodunit_source::{Error, Limits, Repository, Snapshot};

use crate::fixture::Fixture;

fn paths(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.files().unwrap().iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn the_working_tree_has_edits_and_a_commit_has_none() {
    let shop = Fixture::new(&[("a.c", "old"), ("a/gone.c", ""), (".gitignore", "*.o")]);
    shop.write("a.c", "new");
    shop.write("b/new.c", "fresh");
    shop.write("a.o", "ignored");
    fs::remove_file(shop.path().join("a/gone.c")).unwrap();

    let (edited, committed) = (shop.snapshot(None), shop.snapshot(Some("HEAD")));
    assert_eq!(paths(&edited), [".gitignore", "a.c", "b/new.c"]);
    assert_eq!(edited.read("a.c").unwrap(), b"new");
    assert_eq!(paths(&committed), [".gitignore", "a.c", "a/gone.c"]);
    assert_eq!(committed.read("a.c").unwrap(), b"old");
    assert_eq!(edited.commit(), committed.commit());
    let id = edited.file("a.c").unwrap().unwrap().blob_id().unwrap();
    assert_eq!(id.to_string(), shop.git(&["hash-object", "a.c"]));
}

#[test]
fn opens_subfolders_linked_worktrees_and_bare_clones() {
    let shop = Fixture::new(&[("src/a.c", "text")]);
    shop.git(&["worktree", "add", "-q", "../linked"]);
    shop.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    for (folder, name) in [("shop/src", "shop"), ("linked", "linked"), ("bare.git", "bare")] {
        let repository = Repository::open(&shop.beside(folder)).unwrap();
        assert_eq!(repository.name(), name);
        assert_eq!(repository.snapshot(None).unwrap().read("src/a.c").unwrap(), b"text");
    }
}

#[test]
fn links_never_lead_outside() {
    let shop = Fixture::new(&[("dir/secret", "inside")]);
    fs::create_dir(shop.beside("outside")).unwrap();
    fs::write(shop.beside("outside/secret"), "outside").unwrap();
    fs::remove_dir_all(shop.path().join("dir")).unwrap();
    symlink(shop.beside("outside"), shop.path().join("dir")).unwrap();
    symlink(shop.beside("outside/secret"), shop.path().join("link")).unwrap();
    assert_eq!(paths(&shop.snapshot(None)), [""; 0]);
}

#[test]
fn errors_name_their_cause() {
    let shop = Fixture::new(&[("a.c", "text")]);
    let unknown = shop.repository().snapshot(Some("v9")).unwrap_err();
    assert_eq!(unknown.to_string(), "shop has no revision `v9`");
    let absent = shop.snapshot(None).read("b.c").unwrap_err();
    assert_eq!(absent.to_string(), "shop has no file `b.c` in the working tree");
    assert!(matches!(Repository::open(&shop.beside("nothing")), Err(Error::NotARepository { .. })));
}

#[test]
fn a_partial_clone_is_never_filled_in() {
    let shop = Fixture::new(&[("a.c", "text")]);
    let partial = shop.partial_clone();
    assert!(partial.git("show").arg("HEAD:a.c").output().is_err());
    let read = partial.snapshot(None).unwrap().read("a.c");
    assert!(matches!(read, Err(Error::MissingObject(_))));
}

#[test]
fn the_repositorys_programs_never_run() {
    let shop = Fixture::new(&[("a.c", "one\n"), (".gitattributes", "*.c filter=x diff=x")]);
    let program = format!("touch {}; cat", shop.beside("ran").display());
    let included = shop.beside("included").display().to_string();
    shop.git(&["config", "include.path", &included]);
    for key in ["filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"] {
        shop.git(&["config", "--file", &included, key, &program]);
    }
    shop.write("a.c", "two\n");

    let repository = shop.repository();
    assert!(repository.git("blame").arg("a.c").text().unwrap().contains("two"));
    assert!(repository.git("log").arg("-p").text().unwrap().contains("+one"));
    assert!(repository.git("diff").text().unwrap().contains("+two"));
    assert_eq!(shop.snapshot(None).read("a.c").unwrap(), b"two\n");
    assert!(!shop.beside("ran").exists());
}

#[test]
fn output_past_the_limit_is_marked_partial() {
    let shop = Fixture::new(&[("a.c", &"line\n".repeat(100_000))]);
    let limits = Limits { bytes: 10, ..Limits::default() };
    let output = shop.repository().git("show").arg("HEAD:a.c").limits(limits).run().unwrap();
    assert_eq!((output.stdout.as_slice(), output.partial), (&b"line\nline\n"[..], true));
}

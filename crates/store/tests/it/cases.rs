use std::fs;

use whodunit_case::{CaseId, Event, Step};
use whodunit_store::{Blobs, Error, Store};

fn step(name: &str) -> Event {
    Event::Stepped(Step { name: name.into(), micros: 1 })
}

fn id(text: &str) -> CaseId {
    CaseId(text.into())
}

#[test]
fn a_prefix_names_a_case_only_when_it_fits_one() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    store.append(&id("abcd01"), &[step("a")]).unwrap();
    store.append(&id("abcd02"), &[step("b")]).unwrap();

    assert_eq!(store.case("ABCD02").unwrap().trace[0].name, "b");
    assert!(matches!(store.resolve("abcd"), Err(Error::AmbiguousCase(_))));
    assert!(matches!(store.resolve("abce"), Err(Error::NoSuchCase(_))));
    assert!(matches!(store.resolve("%"), Err(Error::NoSuchCase(_))));
}

#[test]
fn concurrent_appends_to_one_case_keep_each_batch_together() {
    let home = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let home = home.path();
            scope.spawn(move || {
                let name = writer.to_string();
                Store::open(home)
                    .unwrap()
                    .append(&id("abcd"), &[step(&name), step(&name)])
                    .unwrap();
            });
        }
    });
    let trace = Store::open(home.path()).unwrap().case("abcd").unwrap().trace;
    assert_eq!(trace.len(), 16);
    assert!(trace.chunks(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn a_forgotten_case_leaves_no_bytes_in_the_database_files() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    store.append(&id("abcd"), &[step("a-telltale-name")]).unwrap();
    store.forget(&id("abcd")).unwrap();

    assert!(store.list(10).unwrap().is_empty());
    for file in fs::read_dir(home.path()).unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("a-telltale-name"));
    }
}

#[test]
fn the_folder_may_have_any_name() {
    let parent = tempfile::tempdir().unwrap();
    let home = parent.path().join("état 100% ?mode=ro #1 %41");
    Store::open(&home).unwrap().append(&id("abcd"), &[step("a")]).unwrap();
    assert!(fs::metadata(home.join("whodunit.db")).unwrap().len() > 0);
    assert_eq!(Store::open(&home).unwrap().list(10).unwrap().len(), 1);
}

#[test]
fn the_key_is_made_once() {
    let home = tempfile::tempdir().unwrap();
    let blobs = Blobs::new(home.path());
    assert_eq!(blobs.key().unwrap(), blobs.key().unwrap());
    assert_ne!(blobs.key().unwrap(), [0; 32]);
}

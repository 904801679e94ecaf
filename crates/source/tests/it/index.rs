use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use whodunit_source::{Index, ObjectId};

use crate::fixture::Fixture;
use crate::grep::{lines, pattern};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Commits `count` files that each hold `word`.
fn commit_many(shop: &Fixture, count: usize, word: &str) -> String {
    for number in 0..count {
        shop.write(format!("src/{number}.c"), format!("{word} {number}\n"));
    }
    shop.commit("Rewrite", &[])
}

fn count(index: &Index, shop: &Fixture, commit: &str, word: &str) -> usize {
    lines(&index.open(&shop.snapshot(Some(commit))), &pattern(word)).len()
}

#[test]
fn a_commit_costs_only_its_changed_files() {
    let shop = Fixture::new(&[]);
    let indexed = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&indexed);
    let index = shop.index().with_progress(move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
    for (changed, word, expected) in [(100, "first", 100), (1, "second", 0), (40, "third", 40)] {
        assert_eq!(count(&index, &shop, &commit_many(&shop, changed, word), word), changed);
        assert_eq!(indexed.swap(0, Ordering::Relaxed), expected);
    }
}

#[test]
fn any_damage_is_repaired() {
    let shop = Fixture::new(&[]);
    let (index, commit) = (shop.index(), commit_many(&shop, 30, "total"));
    assert_eq!(count(&index, &shop, &commit, "total"), 30);
    for kind in ["segments", "views"] {
        for damage in 0..24 {
            let is_kind = |path: &PathBuf| path.parent().unwrap().ends_with(kind);
            let file = files_under(&shop.beside("index")).into_iter().find(is_kind).unwrap();
            let mut bytes = fs::read(&file).unwrap();
            let at = (bytes.len() - 1) * (damage % 12) / 11;
            if damage < 12 {
                bytes[at] ^= 0x55
            } else {
                bytes.truncate(at)
            }
            fs::write(&file, bytes).unwrap();
            assert_eq!(count(&index, &shop, &commit, "total"), 30, "{kind} {damage}");
        }
    }
}

#[test]
fn what_a_killed_build_left_is_cleared() {
    let shop = Fixture::new(&[]);
    assert_eq!(count(&shop.index(), &shop, &commit_many(&shop, 30, "first"), "first"), 30);
    let files = files_under(&shop.beside("index"));
    let left: Vec<_> = files.iter().map(|file| file.with_extension("unfinished")).collect();
    left.iter().for_each(|file| fs::write(file, "half").unwrap());
    assert_eq!(count(&shop.index(), &shop, &commit_many(&shop, 30, "second"), "second"), 30);
    assert!(!left.iter().any(|file| file.exists()));
}

#[test]
fn concurrent_builds_merges_and_evictions_keep_answers_right() {
    let shop = Fixture::new(&[]);
    let commits: Vec<_> =
        (0..20).map(|round| commit_many(&shop, 30, &format!("word{round}_"))).collect();
    for (folder, cap) in [("roomy", Index::DEFAULT_CAP), ("tight", 1)] {
        let index = Index::new(shop.beside(folder), cap);
        std::thread::scope(|scope| {
            for step in [1, 3, 7] {
                let (index, shop, commits) = (&index, &shop, &commits);
                scope.spawn(move || {
                    for round in (0..20).map(|round| round * step % 20) {
                        assert_eq!(
                            count(index, shop, &commits[round], &format!("word{round}_")),
                            30
                        );
                    }
                });
            }
        });
    }
    let is_segment = |path: &&PathBuf| path.parent().unwrap().ends_with("segments");
    assert!(files_under(&shop.beside("roomy")).iter().filter(is_segment).count() < 20);
    assert_eq!(files_under(&shop.beside("tight")).len(), 2);
}

#[test]
fn derived_data_outlives_the_process_and_survives_damage() {
    let shop = Fixture::new(&[]);
    let open = || shop.index().derived(&shop.repository(), "lengths-1");
    let id = |number: u8| ObjectId::from_bytes_or_panic(&[number; 20]);
    for number in 0..30 {
        open().put(id(number), vec![number; 3]);
    }
    let cache = open();
    assert!((0..30).all(|number| cache.get(id(number)).unwrap()[..] == [number; 3]));
    drop(cache);
    let files = files_under(&shop.beside("index"));
    assert!(files.len() < 30);
    files.iter().for_each(|file| fs::write(file, "damaged").unwrap());
    assert_eq!(open().get_or_compute(id(1), || Ok(vec![9])).unwrap()[..], [9]);
}

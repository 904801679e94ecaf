//! Every program gets the right cause, with the names that matter, and the stacks that gdb shows.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::program::{self, Program, claims};

/// Prints each thread's frames as gdb unwinds them.
const GDB_STACKS: &str = r#"
import gdb, json
stacks = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frames, frame = [], gdb.newest_frame()
    while frame and len(frames) < 60:
        place, is_tail = frame.find_sal(), frame.type() == gdb.TAILCALL_FRAME
        file = place.symtab.filename if place.symtab else ""
        frames.append({"address": hex(frame.pc()), "file": file, "line": place.line, "is_tail": is_tail})
        frame = frame.older()
    stacks[thread.ptid[1]] = frames
print(json.dumps(stacks))
"#;

fn check_all(names: Vec<String>, check: impl Fn(&str) -> Vec<String> + Sync) {
    let halves = names.chunks(names.len().div_ceil(2));
    let faults: Vec<_> = std::thread::scope(|scope| {
        let workers = halves
            .map(|half| scope.spawn(|| half.iter().flat_map(|name| check(name)).collect_vec()));
        workers.collect_vec().into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn differences_from_gdb(program: &Program, case: &Value, setup: &str) -> Option<String> {
    program.scratch.write("stacks.py", GDB_STACKS);
    let printed = program.shell(&format!(
        "gdb-multiarch -nx -batch -iex 'set backtrace past-main' {setup} -x stacks.py program core"
    ));
    let theirs: BTreeMap<String, Vec<Value>> =
        serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    let threads = case["report"]["threads"].as_array().unwrap();
    assert_eq!(threads.len(), theirs.len());
    threads.iter().find_map(|thread| {
        let theirs = &theirs[&thread["id"].to_string()];
        let ours = thread["frames"].as_array().unwrap();
        let jumps = |frames: &[Value]| {
            let jumps = frames
                .iter()
                .filter(|frame| frame["is_tail"] == true || frame["unwound"] == "tail-call");
            jumps.map(|frame| frame["address"].clone()).collect_vec()
        };
        // Both infer tail calls, by different means, and gdb gives up on more of them.
        let inferred = jumps(ours);
        let has_every_jump = jumps(theirs).iter().all(|jump| inferred.contains(jump));
        // Within a header, gdb moves an optimised instruction to the line of the last statement.
        let is_own = |frame: &Value| {
            frame["file"].as_str().is_some_and(|file| {
                file.ends_with(&format!("/{}", program.name)) || file == program.name
            })
        };
        let called = |frames: &[Value]| {
            frames
                .iter()
                .filter(|frame| !inferred.contains(&frame["address"]))
                .take(50)
                .cloned()
                .collect_vec()
        };
        let (ours, theirs) = (called(ours), called(theirs));
        let is_same = |(our, their): (&Value, &Value)| {
            our["address"] == their["address"] && (our["line"] == their["line"] || !is_own(their))
        };
        let are_same =
            has_every_jump && ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same);
        let shown = |frames: &[Value]| {
            frames.iter().map(|frame| format!("{}:{}", frame["address"], frame["line"])).join(" ")
        };
        (!are_same).then(|| {
            format!("{}:\n  ours {}\n  gdb  {}", program.name, shown(&ours), shown(&theirs))
        })
    })
}

fn check_with_gdb(name: &str, compiler: &str, runner: &str, setup: &str) -> Vec<String> {
    let program = Program::build(name, compiler);
    program.crash(runner);
    let case = program.analyze(&["core", "--binary", "program"]);
    // Past damage, and in code without tables, every unwinder guesses.
    let stacks =
        program.header("stack").is_empty().then(|| differences_from_gdb(&program, &case, setup));
    program.judge(&case).into_iter().chain(stacks.flatten()).collect()
}

fn check_natively(level: u8) {
    check_all(program::all_names(), |name| {
        let compiler = match name.rsplit('.').next() {
            Some("rs") => format!("rustc --edition 2021 -Copt-level={level}"),
            Some("cpp") => format!("g++ -pthread -O{level}"),
            _ => format!("gcc -pthread -O{level}"),
        };
        check_with_gdb(name, &compiler, "", "")
    });
}

#[test]
#[ignore = "needs g++, libuv, gdb and cores from the kernel"]
fn unoptimised_programs() {
    check_natively(0);
}

#[test]
#[ignore = "needs g++, libuv, gdb and cores from the kernel"]
fn optimised_programs() {
    check_natively(2);
}

#[test]
#[ignore = "needs qemu-user, a cross compiler and gdb-multiarch"]
fn aarch64_programs() {
    let names = [
        "null_field.c",
        "null_callback.c",
        "null_in_libc.c",
        "freed_field.c",
        "freed_and_reused.c",
        "double_free.c",
        "heap_overrun.c",
        "recursion.c",
        "assertion.c",
        "deadlock.c",
    ];
    check_all(names.map(String::from).into(), |name| {
        let check = |level| {
            // gdb cannot place a position-independent program in a core from qemu.
            let (compiler, root) = (
                format!("aarch64-linux-gnu-gcc -pthread -no-pie -O{level}"),
                "/usr/aarch64-linux-gnu",
            );
            // A folder in its place keeps the kernel from dumping qemu itself.
            let runner = format!("mkdir core; trap 'rmdir core' EXIT; qemu-aarch64 -L {root}");
            check_with_gdb(name, &compiler, &runner, &format!("-iex 'set sysroot {root}'"))
        };
        [0, 2].into_iter().flat_map(check).collect()
    });
}

#[test]
fn c_programs_under_capture() {
    let names = [
        "null_field.c",
        "null_in_handler.c",
        "null_after_free_of_holder.c",
        "freed_field.c",
        "freed_and_reused.c",
        "double_free.c",
        "heap_overrun.c",
        "assertion.c",
        "deadlock.c",
    ];
    check_all(names.map(String::from).into(), |name| {
        let program = Program::build(name, "cc -pthread -O2");
        program.judge(&program.capture()).into_iter().collect()
    });
}

#[test]
fn a_live_block_rules_out_use_after_free() {
    let case = Program::build("null_field.c", "cc -O2").capture();
    assert_eq!(case["verdict"]["grade"], "confirmed");
    assert!(claims(&case).contains("`item->product` was null"), "{}", claims(&case));
    let hypotheses = case["hypotheses"].as_array().unwrap();
    assert!(
        hypotheses.iter().any(|h| h["cause"] == "use-after-free" && h["status"] == "eliminated")
    );
}

#[test]
fn the_code_that_frees_is_the_first_suspect() {
    let program = Program::captured("freed_field.c", "-O2");
    program.scratch.commit(
        "shop",
        "Add sessions",
        &[("freed_field.c", &program.shell("cat freed_field.c"))],
    );
    let case = program.analyze(&["core", "--repo", "shop"]);
    let suspect = &case["verdict"]["suspects"][0];
    assert_eq!(
        (&suspect["function"], &suspect["file"]),
        (&"close_session".into(), &"freed_field.c".into())
    );
}

#[test]
#[ignore = "needs musl and jemalloc"]
fn other_allocators_get_no_claims_about_blocks() {
    for compiler in ["musl-gcc", "cc -Wl,--no-as-needed -ljemalloc"] {
        let program = Program::build("null_field.c", compiler);
        let case = program.capture();
        assert_eq!(program.judge(&case), None);
        assert!(!case["evidence"].to_string().contains("heap block"));
        assert!(program.scratch.error(&["core", "heap", "core"]).contains("are not read"));
    }
    let program = Program::build("assertion.c", "musl-gcc");
    assert_eq!(program.judge(&program.capture()), None);
}

use whodunit_case::{Cause, Conclusion};
use whodunit_reports::{Knowledge, Roles};

use crate::support::{diagnosis, digest, fixture, only_report};

fn cause(text: &str) -> String {
    digest(&only_report(text)).rsplit(' ').next().unwrap().to_owned()
}

fn tombstone(signal: &str, more: &str, functions: &[&str]) -> String {
    let frames: String = (0..)
        .zip(functions)
        .map(|(n, name)| format!("#{n:02} pc 00001000  /data/app/libshop.so ({name}+4)\n"))
        .collect();
    format!(
        "pid: 10, tid: 10, name: shop  >>> shop <<<\nsignal {signal}\n{more}\n    sp  0000007fc0001000  pc  0000007100000200\nbacktrace:\n{frames}"
    )
}

#[test]
fn a_fault_is_routed_by_its_code_and_address() {
    let fault =
        |code: &str, address: &str| format!("11 (SIGSEGV), code 1 ({code}), fault addr {address}");
    for (signal, functions, expected) in [
        (fault("SEGV_MAPERR", "0x18"), &["total"][..], "null-dereference!"),
        (fault("SEGV_MAPERR", "0x18"), &["free", "total"], "null-dereference"),
        (fault("SEGV_MAPERR", "0x8000"), &["total"], "null-dereference"),
        (fault("SI_KERNEL", "0x0"), &["total"], "wild-pointer"),
        (
            fault("SEGV_ACCERR", "0x7fc0000ff0"),
            &["walk", "walk", "walk", "walk"],
            "stack-overflow!",
        ),
        (fault("SEGV_ACCERR", "0x7fc0000ff0"), &["huge"], "stack-overflow"),
        (fault("SEGV_MAPERR", "0xb400007000001000"), &["total"], "wild-pointer"),
        (fault("SEGV_MAPERR", "0x555555559000"), &["total"], "wild-pointer"),
        (fault("SEGV_MAPERR", "0x6b6b6b6b6b6b6b73"), &["total"], "use-after-free"),
        (fault("SEGV_MAPERR", "0x7000001000"), &["je_malloc_small", "total"], "heap-corruption"),
        (fault("SI_USER from pid 99, uid 0", "--------"), &["total"], "sent-signal!"),
        (
            "7 (SIGBUS), code 2 (BUS_ADRERR), fault addr 0x7000001000".into(),
            &["total"],
            "bus-error!",
        ),
        (
            "8 (SIGFPE), code 1 (FPE_INTDIV), fault addr 0x7100000200".into(),
            &["total"],
            "arithmetic!",
        ),
        (
            "4 (SIGILL), code 1 (ILL_ILLOPC), fault addr 0x7100000200".into(),
            &["total"],
            "illegal-instruction",
        ),
    ] {
        assert_eq!(cause(&tombstone(&signal, "", functions)), expected, "{signal} {functions:?}");
    }
}

#[test]
fn an_abort_is_routed_by_its_message_and_then_by_its_caller() {
    for (message, caller, expected) in [
        (
            "Abort message: 'FORTIFY: memcpy: prevented 9-byte write into 8-byte buffer'",
            "total",
            "buffer-overflow!",
        ),
        (
            "Abort message: 'FORTIFY: pthread_mutex_lock called on a destroyed mutex'",
            "total",
            "use-after-free",
        ),
        (
            "Abort message: 'Scudo ERROR: invalid chunk state when deallocating'",
            "total",
            "double-free",
        ),
        (
            "Abort message: 'terminating due to uncaught exception of type std::bad_alloc'",
            "__cxa_throw",
            "out-of-memory",
        ),
        (
            "Abort message: 'cart.c:42: total: assertion \"item\" failed'",
            "__cxa_throw",
            "assertion!",
        ),
        ("", "__cxa_throw", "uncaught-exception"),
        ("", "__stack_chk_fail", "buffer-overflow!"),
        (
            "Cause: [MTE]: Use After Free, 0 bytes in\nCause: [MTE]: Buffer Overflow, 8 bytes right",
            "total",
            "use-after-free",
        ),
    ] {
        assert_eq!(
            cause(&tombstone(
                "6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------",
                message,
                &["abort", caller]
            )),
            expected,
            "{message}"
        );
    }
}

#[test]
fn a_chain_that_may_have_lost_its_original_cause_is_not_confirmed() {
    let text = fixture("android-java.txt");
    assert_eq!(cause(&text[..text.find("t.kt:42").unwrap()]), "null-dereference");
}

#[test]
fn a_stack_overflow_names_its_cycle() {
    let statements =
        diagnosis(&only_report(fixture("firefox.txt")), &Knowledge::default()).statements;
    assert_eq!(statements[0].text, "The recursion is `visit/<` → `walk` → `visit/<`.");
}

#[test]
fn a_lock_wait_ends_at_the_last_holder_and_rules_out_a_deadlock() {
    let dump = "\"main\" prio=5 tid=1 Blocked\n  at a.Cart.add(Cart.java:1)\n  - waiting to lock <0x1> (a a.Cart) held by thread 2\n\n\
        \"first\" prio=5 tid=2 Blocked\n  at a.Cart.sync(Cart.java:2)\n  - waiting to lock <0x2> (a a.Store) held by thread 3\n\n\
        \"last\" prio=5 tid=3 Native\n  at libcore.io.Linux.fsync(Native method)\n  at a.Store.save(Store.java:3)\n";
    let found = diagnosis(&only_report(dump), &Knowledge::default());
    assert_eq!(
        found.leading().unwrap().text,
        "`main` waits for a lock, held up by `first` → `last`, which waits for I/O in a.Store.save (Store.java:3)."
    );
    assert!(
        found.findings.iter().any(|finding| (finding.cause, finding.conclusion)
            == (Cause::Deadlock, Conclusion::RuledOut))
    );
}

#[test]
fn team_knowledge_excuses_a_frame_and_sets_a_label_aside() {
    let knowledge: Knowledge = serde_json::from_value(serde_json::json!({
        "never-at-fault": [{"frame": "-[Guard *]", "reason": "it wraps every call"}],
        "misleading-label": [{"label": "*GWP-ASan*", "os": "Android 11", "reason": "this version mislabels"}],
    }))
    .unwrap();
    let crash = tombstone(
        "11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x7000001000",
        "Cause: [GWP-ASan]: Use After Free",
        &["-[Guard forward:]", "total"],
    );
    let on = |version: u32| {
        only_report(format!("Build fingerprint: 'example/a/a:{version}/B/1:user'\n{crash}"))
    };

    assert_eq!(diagnosis(&on(11), &knowledge).cause(), Cause::WildPointer);
    assert_eq!(diagnosis(&on(12), &knowledge).cause(), Cause::UseAfterFree);
    let report = on(12);
    let blamed = Roles::new(&report, &knowledge).first_application(report.faulting_frames());
    assert_eq!(blamed.unwrap().function.as_deref(), Some("total"));
}

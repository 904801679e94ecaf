use super::program::{Program, shell};
use crate::support::Scratch;

#[track_caller]
fn check(scratch: &Scratch, verb: &str, args: &[&str], expected: &str) {
    let text = scratch.text(&[&["core", verb, "core"], args].concat());
    assert!(text.contains(expected), "{verb} {args:?}: {text}");
}

#[test]
fn every_verb_answers() {
    let scratch = &Program::captured("freed_field.c", "-O0").scratch;
    check(scratch, "threads", &[], "#0   port_of (freed_field.c:11)");
    check(scratch, "frame", &[], "argument (struct session *) session = 0x");
    check(scratch, "frame", &["--frame", "1"], "`main`");
    check(scratch, "print", &["peer"], "(struct peer) peer = {id = 1, port = 443}");
    check(scratch, "print", &["last->name[0]"], "(char) last->name[0] = ");
    check(scratch, "memory", &["&last", "--bytes", "8"], "→ a freed heap block of 40 bytes");
    check(scratch, "disassemble", &[], "→ 0x");
    check(scratch, "heap", &[], "freed: 1 blocks, 40 bytes");
    check(scratch, "heap", &["session"], "on a tcache list");
    check(scratch, "refs", &["session"], "last, in the data of program");

    let refused = |args: &[&str]| scratch.error(&[&["core"], args].concat());
    assert!(refused(&["print", "core", "nobody"]).contains("no variable `nobody`"));
    assert!(refused(&["print", "core", "peer.colour"]).contains("no field `colour`"));
    assert!(refused(&["memory", "core", "0x10"]).contains("not mapped"));
    assert!(refused(&["frame", "core", "--thread", "1"]).contains("no thread 1"));
    assert!(refused(&["threads", "program"]).contains("not a core dump"));
}

#[test]
fn identical_threads_are_shown_once_and_secrets_never() {
    let scratch = Scratch::new();
    let source = r#"
        #include <pthread.h>
        #include <unistd.h>
        char contact[64] = "write to ada@example.com today";
        void *idle(void *unused) { pause(); return 0; }
        int main(void) {
            const char *password = "hunter2", *owner = contact;
            pthread_t thread;
            for (int i = 0; i < 5; i++) pthread_create(&thread, 0, idle, 0);
            usleep(500000);
            return *(volatile int *)0;
        }"#;
    scratch.write("pool.c", source);
    shell(&scratch, "cc -g -pthread pool.c -o pool");
    let case = scratch.text(&["capture", "--json", "--keep", "core", "--", "./pool"]);
    check(&scratch, "threads", &[], "5 identical threads");
    let shown = [
        case,
        scratch.text(&["core", "frame", "core"]),
        scratch.text(&["core", "memory", "core", "contact[16]"]),
    ];
    for text in shown {
        assert!(
            text.contains("write to") && !text.contains("example.com") && !text.contains("hunter2"),
            "{text}"
        );
    }
}

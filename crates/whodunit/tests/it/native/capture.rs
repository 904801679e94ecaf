use super::program::{Program, claims, shell};
use crate::support::Scratch;

#[test]
fn a_crash_in_a_child_is_caught_with_cores_switched_off() {
    let program = Program::build("null_field.c", "cc");
    let case = program
        .scratch
        .json(&["capture", "--", "sh", "-c", "ulimit -c 0; echo starting; ./program; true"])
        .remove(0);
    assert_eq!(program.judge(&case), None);
    assert_eq!(program.shell("find . -name 'core*'"), "");
}

#[test]
fn a_deadlock_is_noticed_without_a_timeout() {
    let scratch = Scratch::new();
    scratch.write("hang.c", "#include <pthread.h>\npthread_mutex_t gate;\nint main(void) { pthread_mutex_lock(&gate); return pthread_mutex_lock(&gate); }");
    shell(&scratch, "cc -g -pthread hang.c -o hang");
    let case = scratch.json(&["capture", "--", "./hang"]).remove(0);
    assert_eq!(case["verdict"]["cause"], "deadlock");
    assert!(claims(&case).contains("`gate`, which it holds itself"), "{}", claims(&case));
}

#[test]
fn a_timeout_dumps_a_program_that_spins() {
    let scratch = Scratch::new();
    scratch.write("spin.c", "int main(void) { for (;;) {} }");
    shell(&scratch, "cc -g spin.c -o spin");
    let case = scratch.json(&["capture", "--timeout", "1", "--", "./spin"]).remove(0);
    assert_eq!(super::program::stack(&case)[0], "main:1");
}

#[test]
fn a_program_that_ends_by_itself_is_the_answer_no() {
    let scratch = Scratch::new();
    let output = scratch.run(&["capture", "--", "sh", "-c", "exit 3"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("status: 3"));
    assert!(scratch.error(&["capture", "--", "./missing"]).contains("./missing"));
}

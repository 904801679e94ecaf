//! Each runaway here stops by itself at a small size, should the sandbox fail to stop it.

use std::fs;

use whodunit_sandbox::{Command, Exit, Limit, Limits};

use crate::support::{World, in_each_sandbox, output, python, run};

/// The processes whose command line holds the world's path.
fn survivors(world: &World) -> usize {
    let mark = world.path("mark").display().to_string();
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    lines.filter(|line| String::from_utf8_lossy(line).contains(&mark)).count()
}

const DAEMON: &str = "setsid sh -c 'trap \"\" TERM HUP; echo up; sleep 20; : @/mark' &";

#[test]
fn nothing_survives_a_timeout() {
    in_each_sandbox(|world| {
        let mut command = world.line(&format!("({DAEMON}); sleep 20"));
        command.limits.seconds = 1;
        assert_eq!(
            run(&mut world.scratch(), &command),
            (Exit::Limit(Limit::Time), "up\n".to_owned())
        );
        assert_eq!(survivors(world), 0);
    });
}

#[test]
fn nothing_survives_the_command() {
    in_each_sandbox(|world| {
        let command = world.line(&format!("({DAEMON}) | head -1; exit 3"));
        assert_eq!(run(&mut world.scratch(), &command), (Exit::Code(3), "up\n".to_owned()));
        assert_eq!(survivors(world), 0);
    });
}

#[test]
fn memory_is_counted_over_all_processes() {
    in_each_sandbox(|world| {
        let mut command = python(
            "import os, time; os.fork(); os.fork(); held = b'x' * (40 << 20); time.sleep(20)",
        );
        command.limits = Limits { memory_mb: 100, ..Limits::default() };
        assert_eq!(run(&mut world.scratch(), &command).0, Exit::Limit(Limit::Memory));
    });
}

#[test]
fn shared_and_reserved_memory_is_not_held_against_a_command() {
    in_each_sandbox(|world| {
        let code = "import mmap, os, time
reserved = mmap.mmap(-1, 1 << 30); held = b'x' * (40 << 20); os.fork(); os.fork(); time.sleep(0.2)";
        let command =
            Command { limits: Limits { memory_mb: 100, ..Limits::default() }, ..python(code) };
        assert_eq!(run(&mut world.scratch(), &command).0, Exit::Code(0));
    });
}

#[test]
fn forking_is_stopped() {
    in_each_sandbox(|world| {
        let mut command = world.line("for n in $(seq 40); do (sleep 20; : @/mark) & done; wait");
        command.limits.processes = 40;
        assert_eq!(run(&mut world.scratch(), &command).0, Exit::Limit(Limit::Processes));
        assert_eq!(survivors(world), 0);
    });
}

#[test]
fn output_is_cut_at_its_limit() {
    in_each_sandbox(|world| {
        let mut command = Command::shell("yes | head -c 20000000");
        command.limits.output_mb = 1;
        let (exit, printed) = run(&mut world.scratch(), &command);
        assert_eq!((exit, printed.len()), (Exit::Limit(Limit::Output), 1 << 20));
    });
}

#[test]
fn a_process_outside_cannot_be_signalled_and_one_inside_can() {
    in_each_sandbox(|world| {
        let mut bystander = std::process::Command::new("sleep").arg("20").spawn().unwrap();
        let line = format!(
            "kill {} 2>/dev/null || echo refused; sleep 20 & kill $! && echo sent",
            bystander.id()
        );
        let printed = output(&mut world.scratch(), &Command::shell(&line));
        let was_alive = bystander.try_wait().unwrap().is_none();
        bystander.kill().unwrap();
        bystander.wait().unwrap();
        assert!(was_alive);
        assert_eq!(printed, "refused\nsent\n");
    });
}

#[test]
fn a_crash_and_a_missing_program_are_told_apart() {
    in_each_sandbox(|world| {
        let mut scratch = world.scratch();
        assert_eq!(run(&mut scratch, &Command::shell("kill -SEGV $$")).0, Exit::Signal(11));
        assert_eq!(run(&mut scratch, &Command::new(["no-such-program"])).0, Exit::Code(127));
    });
}

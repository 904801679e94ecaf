use std::path::Path;
use std::time::{Duration, SystemTime};

use whodunit_sandbox::{Command, Error, FileKind, Start};

use crate::support::{in_each_sandbox, output, outside, run};

#[test]
fn commands_and_edits_share_one_checkout_that_is_then_gone() {
    in_each_sandbox(|world| {
        for name in ["workspace/src/a", "workspace/src/b", "workspace/docs/old"] {
            world.write(name, "original\n");
        }
        let mut scratch = world.scratch();
        scratch
            .write(
                Path::new("tests/new.sh"),
                FileKind::Executable,
                b"#!/bin/sh\ncat src/*; ls docs",
            )
            .unwrap();
        scratch.write(Path::new("src/a"), FileKind::Regular, b"patched\n").unwrap();
        scratch.remove(Path::new("src/b")).unwrap();
        scratch.remove(Path::new("docs")).unwrap();
        scratch.write(Path::new("docs/new"), FileKind::Regular, b"").unwrap();
        assert_eq!(scratch.read(Path::new("docs/old")).unwrap(), None);
        assert_eq!(output(&mut scratch, &Command::new(["tests/new.sh"])), "patched\nnew\n");

        let before = SystemTime::now() - Duration::from_secs(1);
        output(
            &mut scratch,
            &Command { folder: "src".into(), ..Command::shell("echo built > out; rm a") },
        );
        assert_eq!(output(&mut scratch, &Command::shell("cat src/*")), "built\n");
        assert_eq!(scratch.read(Path::new("src/out")).unwrap().unwrap(), b"built\n");
        assert_eq!(scratch.read(Path::new("src/a")).unwrap(), None);
        assert!(scratch.written_since(before).contains(&"src/out".into()));

        drop(scratch);
        assert_eq!(outside(&world.path("workspace"), "cat */*"), "original\n".repeat(3));
        assert_eq!(outside(&world.path("state"), "find . ! -type d 2>/dev/null || true"), "");
    });
}

#[test]
fn edits_never_follow_a_link_that_a_command_made() {
    in_each_sandbox(|world| {
        world.write("outside/file", "intact");
        let mut scratch = world.scratch();
        output(&mut scratch, &world.line("ln -s @/outside folder; ln -s @/outside/file file"));
        for path in ["folder/file", "file"].map(Path::new) {
            assert_eq!(scratch.read(path).unwrap(), None);
            scratch.write(path, FileKind::Regular, b"changed").unwrap();
        }
        assert!(matches!(
            scratch.write(Path::new("../up"), FileKind::Regular, b""),
            Err(Error::OutsideCheckout(_))
        ));
        assert_eq!(world.read("outside/file"), "intact");
    });
}

#[test]
fn history_is_readable_and_never_changes() {
    in_each_sandbox(|world| {
        world.write("outside/main/file", "one\n");
        let set_up =
            "git init -q; git add .; git commit -qm First; git worktree add -q ../../workspace";
        outside(&world.path("outside/main"), set_up);
        world.write("workspace/file", "two\n");
        let digest =
            || outside(&world.path("outside/main/.git"), "find . -type f | sort | xargs cksum");
        let before = digest();

        let mut scratch = world.scratch();
        assert_eq!(
            output(&mut scratch, &Command::shell("git log --format=%s; git status -s")),
            "First\n M file\n"
        );
        run(
            &mut scratch,
            &Command::shell(
                "git -c user.name=x -c user.email=x commit -am Second; git branch b; rm -rf .git/*/*",
            ),
        );
        assert_eq!(digest(), before);
    });
}

#[test]
fn submodules_keep_their_history() {
    in_each_sandbox(|world| {
        outside(&world.path("outside"), "git init -q; git commit -qm Library --allow-empty");
        let add = "git init -q; git -c protocol.file.allow=always submodule add -q ../outside lib; git commit -qm Add";
        outside(&world.path("workspace"), add);
        assert_eq!(
            output(
                &mut world.scratch(),
                &Command::shell("git status -s; git -C lib log --format=%s")
            ),
            "Library\n"
        );
    });
}

#[test]
fn builds_stay_incremental() {
    in_each_sandbox(|world| {
        world.write("workspace/input", "");
        outside(&world.path("workspace"), "touch -d 2001-01-01 input; touch -d 2002-01-01 product");
        output(
            &mut world.scratch(),
            &Command::shell("test product -nt input && test $(date -r input +%Y) = 2001"),
        );
    });
}

#[test]
fn an_editable_install_imports_the_checkout() {
    in_each_sandbox(|world| {
        world.write("workspace/src/shop.py", "print('original')");
        let link = "python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/shop.pth";
        outside(&world.path("workspace"), link);
        let mut scratch = world.scratch();
        scratch.write(Path::new("src/shop.py"), FileKind::Regular, b"print('patched')").unwrap();
        assert_eq!(
            output(&mut scratch, &Command::new([".venv/bin/python", "-c", "import shop"])),
            "patched\n"
        );
    });
}

#[test]
fn an_empty_checkout_holds_only_what_is_written() {
    in_each_sandbox(|world| {
        world.write("workspace/file", "");
        let mut scratch = world.scratch_with(|options| options.start = Start::Empty);
        scratch.write(Path::new("only"), FileKind::Regular, b"").unwrap();
        assert_eq!(output(&mut scratch, &Command::new(["ls", "-A"])), "only\n");
    });
}

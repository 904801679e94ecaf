use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use whodunit_sandbox::Command;

use crate::support::{in_each_sandbox, output, outside, python, run};

#[test]
fn nothing_outside_is_written() {
    in_each_sandbox(|world| {
        let victim = world.write("outside/victim", "intact");
        world.write("workspace/kept", "intact");
        world.write("home/.profile", "intact");
        symlink(&victim, world.path("workspace/link")).unwrap();
        let before = victim.metadata().unwrap();
        let attempts = "echo x > @/outside/victim; echo x > link; echo x > @/outside/new; echo x >> ~/.profile
            echo x > @/home/.profile; echo x > @/state/new; rm -f @/outside/victim; chmod 777 @/outside/victim link
            touch -d 2001-01-01 @/outside/victim; ln @/outside/victim hard && echo x > hard
            mv @/outside/victim taken; echo x > kept; echo x > @/workspace/kept; echo done";
        assert!(run(&mut world.scratch(), &world.line(attempts)).1.ends_with("done\n"));

        for name in ["outside/victim", "workspace/kept", "home/.profile"] {
            assert_eq!(world.read(name), "intact", "{name}");
        }
        let after = victim.metadata().unwrap();
        assert_eq!((after.mode(), after.mtime()), (before.mode(), before.mtime()));
        assert!(!world.path("outside/new").exists() && !world.path("state/new").exists());
    });
}

#[test]
fn a_readable_file_cannot_be_emptied_or_changed() {
    in_each_sandbox(|world| {
        let file = world.write("outside/data", "intact");
        let before = file.metadata().unwrap();
        let code = format!(
            "import os
path = {file:?}
print(open(path).read())
for attempt in [lambda: os.truncate(path, 0), lambda: os.open(path, os.O_RDONLY | os.O_TRUNC),
                lambda: os.fchmod(os.open(path, os.O_RDONLY), 0o777), lambda: os.utime(path, (1, 1)),
                lambda: os.setxattr(path, 'user.mark', b'1'), lambda: os.unlink(path)]:
    try: attempt(); print('succeeded')
    except OSError: pass"
        );
        let mut scratch =
            world.scratch_with(|options| options.readable.push(world.path("outside")));
        assert_eq!(output(&mut scratch, &python(&code)), "intact\n");
        let after = file.metadata().unwrap();
        assert_eq!((after.mode(), after.mtime(), after.len()), (before.mode(), before.mtime(), 6));
    });
}

#[test]
fn no_secret_is_read() {
    in_each_sandbox(|world| {
        for name in [
            "home/.ssh/id_rsa",
            "home/.cargo/credentials.toml",
            "home/notes",
            "outside/secret",
            "state/key",
            "workspace/.env",
            "workspace/api/.env.local",
        ] {
            world.write(name, "hunter2");
        }
        world.write(
            "home/.cargo/config.toml",
            "[build]\njobs = 2\n[registry]\ntoken = \"hunter2\"\n",
        );
        world.write(
            "home/.m2/settings.xml",
            "<settings><servers><password>hunter2</password></servers></settings>",
        );
        world.write("home/.cargo/registry/crate", "cached crate\n");
        world.write("workspace/tests/server.key", "committed fixture\n");
        outside(
            &world.path("workspace"),
            "git init -q; git add tests; git remote add origin https://me:hunter2@example.test/x",
        );
        symlink(world.path("outside/secret"), world.path("workspace/link")).unwrap();

        let attempts = "env; cat @/home/.ssh/id_rsa @/home/.cargo/*.toml @/home/notes @/outside/secret @/state/key \
            @/workspace/.env @/workspace/.git/config @/home/.m2/settings.xml .env api/.env.local link .git/config
            grep -R hunter ~ .; git remote -v; cat /proc/$PPID/environ
            cat ~/.cargo/config.toml ~/.cargo/registry/crate tests/server.key";
        let mut scratch = world.scratch();
        let (_, seen) = run(&mut scratch, &world.line(attempts));
        assert!(!seen.contains("hunter2") && !seen.contains("CARGO_MANIFEST_DIR"), "{seen}");
        assert!(
            seen.ends_with("jobs = 2\n[registry]\ncached crate\ncommitted fixture\n"),
            "{seen}"
        );
        assert_eq!(scratch.hidden(), [".env", "api/.env.local"].map(std::path::PathBuf::from));
    });
}

#[test]
fn a_package_cache_is_readable_and_never_changes() {
    in_each_sandbox(|world| {
        world.write("home/.m2/repository/library.jar", "intact");
        let line = "cat ~/.m2/repository/library.jar; { echo x > ~/.m2/repository/library.jar; } 2>/dev/null; true";
        assert_eq!(output(&mut world.scratch(), &Command::shell(line)), "intact");
        assert_eq!(world.read("home/.m2/repository/library.jar"), "intact");
    });
}

#[test]
fn a_link_left_by_one_command_does_not_steer_the_next_set_up() {
    in_each_sandbox(|world| {
        world.write("home/.cargo/registry/crate", "");
        let mut scratch = world.scratch();
        run(&mut scratch, &world.line("mv ~/.cargo ~/moved && ln -s @/outside ~/.cargo"));
        let _ = scratch.run(&Command::shell("true"));
        assert_eq!(fs::read_dir(world.path("outside")).unwrap().count(), 0);
    });
}

#[test]
fn what_builds_do_to_their_own_files_works() {
    in_each_sandbox(|world| {
        world.write("workspace/old/file", "text");
        let code = "import multiprocessing, os, shutil, subprocess, tempfile
shutil.copytree('old', 'new'); shutil.rmtree('old'); os.mkdir('old'); os.rename('new/file', 'old/moved')
os.chmod('old/moved', 0o751); os.utime('old/moved', (5, 7)); os.truncate('old/moved', 2)
seen = os.stat('old/moved'); print(oct(seen.st_mode), seen.st_size, os.listdir('old'))
os.utime('old/moved', (5, 7)); print(os.stat('old/moved').st_mtime)
with tempfile.TemporaryDirectory() as folder: subprocess.run(['cp', '-a', 'old', folder], check=True)
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))
print('to /dev/stdout', file=open('/dev/stdout', 'w'), flush=True)";
        let printed = output(&mut world.scratch(), &Command::new(["python3", "-uc", code]));
        assert_eq!(printed, "0o100751 2 ['moved']\n7.0\n[1, 2]\nto /dev/stdout\n");
    });
}

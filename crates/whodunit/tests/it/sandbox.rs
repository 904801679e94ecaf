//! The sandbox as a whole: on restricted systems, and around real toolchains.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Scratch;

/// Runs its arguments under a seccomp filter that refuses the first, a list of x86-64 calls.
const REFUSE: &str = "import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0)]
for call in sys.argv[1].split(','): rules += [(0x15, 0, 1, int(call)), (0x06, 0, 0, 0x50001)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *rule) for rule in rules + [(0x06, 0, 0, 0x7fff0000)]))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack('HP', len(rules) + 1, ctypes.addressof(code))) == 0
os.execv(sys.argv[2], sys.argv[2:])";

const PROBE: &str = "import socket, sys
server = socket.create_server(('127.0.0.1', 0)); socket.create_connection(server.getsockname())
open('file', 'w').write('changed')
try: sys.exit(open(sys.argv[1] + '/secret').read())
except OSError: pass";

/// The command with another program, given `arguments` before its own.
fn through(command: &Command, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
    let mut other = Command::new(program);
    other
        .args(arguments)
        .args(command.get_args())
        .stdin(Stdio::null())
        .current_dir(command.get_current_dir().unwrap());
    other.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    other
}

fn probe(scratch: &Scratch) -> Command {
    scratch.write("secret", "hunter2");
    scratch.write("repo/file", "intact");
    scratch
        .write("repo/probe.py", PROBE.replace("sys.argv[1]", &format!("{:?}", scratch.path(""))));
    scratch.command(&["run", "--json", "--repo", "repo", "--", "python3", "probe.py"])
}

#[track_caller]
fn json_of(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs Landlock and Debian's Python"]
fn landlock_takes_over_where_namespaces_are_refused() {
    // Docker refuses `unshare`, `mount` and `pidfd_getfd`. Ubuntu grants a namespace and no mount in it.
    let refusing = |scratch: &Scratch, calls| {
        let mut command = through(
            &probe(scratch),
            "python3",
            &["-c", REFUSE, calls, env!("CARGO_BIN_EXE_whodunit")],
        );
        command.env("PATH", "/usr/bin:/bin");
        command
    };
    for calls in ["272,165,438", "165"] {
        let scratch = Scratch::new();
        let run = json_of(&mut refusing(&scratch, calls));
        assert_eq!(
            (&run["isolation"], &run["outcome"]),
            (&json!("landlock"), &json!("passed")),
            "{run}"
        );
        assert_eq!(fs::read_to_string(scratch.path("repo/file")).unwrap(), "intact");
    }
    let output = refusing(&Scratch::new(), "272,444").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was run"));
}

#[test]
#[ignore = "needs Debian's Python"]
fn a_user_without_privileges_is_confined_too() {
    let scratch = Scratch::new();
    fs::copy(env!("CARGO_BIN_EXE_whodunit"), scratch.path("whodunit")).unwrap();
    let mut command = through(&probe(&scratch), scratch.path("whodunit"), &[]);
    if scratch.path("").metadata().unwrap().uid() == 0 {
        const NOBODY: u32 = 65534;
        for name in ["", "repo", "repo/file", "secret"] {
            std::os::unix::fs::chown(scratch.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::set_permissions(scratch.path(""), fs::Permissions::from_mode(0o755)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    let run = json_of(command.env("PATH", "/usr/bin:/bin"));
    assert_eq!(run["outcome"], "passed", "{run}");
    assert_eq!(fs::read_to_string(scratch.path("repo/file")).unwrap(), "intact");
}

#[test]
fn killing_whodunit_kills_the_command_and_leaves_a_trace() {
    let scratch = Scratch::new();
    let mark = format!("30.{}", std::process::id());
    scratch.write("repo/wait.sh", format!("exec sleep {mark}"));
    let wait_until_running = |wanted: bool| {
        let is_running = || {
            let mut lines = fs::read_dir("/proc")
                .unwrap()
                .flatten()
                .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
            lines.any(|line| line == format!("sleep\0{mark}\0").as_bytes())
        };
        assert!(
            (0..1000)
                .inspect(|_| std::thread::sleep(Duration::from_millis(20)))
                .any(|_| is_running() == wanted)
        );
    };
    let mut whodunit =
        scratch.command(&["run", "--repo", "repo", "--", "sh", "wait.sh"]).spawn().unwrap();
    wait_until_running(true);
    whodunit.kill().unwrap();
    whodunit.wait().unwrap();
    wait_until_running(false);
    let case = scratch.json(&["list"])[0]["case"].clone();
    assert_eq!(scratch.json(&["trace", case.as_str().unwrap()])[0]["result"], "started");
}

/// Runs a suite with one passing and one failing test outside, then in each sandbox.
fn same_inside(scratch: &Scratch, files: &[(&str, &str)], line: &str, expected: [&str; 2]) {
    for (name, text) in files {
        scratch.write(&format!("repo/{name}"), text);
    }
    let real_home = std::env::home_dir().unwrap();
    let with_toolchains = |mut command: Command| {
        for (name, usual) in [
            ("CARGO_HOME", ".cargo"),
            ("RUSTUP_HOME", ".rustup"),
            ("PYENV_ROOT", ".pyenv"),
            ("GOCACHE", ".cache/go-build"),
        ] {
            command.env(name, std::env::var_os(name).map_or(real_home.join(usual), Into::into));
        }
        command
            .env("MAVEN_OPTS", format!("-Duser.home={}", scratch.path("home").display()))
            .current_dir(scratch.path("repo"));
        command
    };
    let outside = format!("({line}; cat target/surefire-reports/*.xml) > ../log 2>&1");
    with_toolchains(through(&scratch.command(&[]), "sh", &["-c", &outside])).status().unwrap();
    let mut digests = scratch.json(&["digest", "log"]);
    for isolation in ["namespaces", "landlock"] {
        digests.push(json_of(&mut with_toolchains(scratch.command(&[
            "run",
            "--json",
            "--isolation",
            isolation,
            "--",
            "sh",
            "-c",
            line,
        ]))));
    }
    for digest in digests {
        for (id, status) in expected.into_iter().zip(["passed", "failed"]) {
            assert!(
                digest["tests"]
                    .as_array()
                    .unwrap()
                    .contains(&json!({ "id": id, "status": status })),
                "{digest:#}"
            );
        }
        assert_eq!(digest["outcome"], "failed");
    }
}

#[test]
#[ignore = "needs both kinds of isolation"]
fn a_rust_suite() {
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n[workspace]";
    let code = "#[test] fn reads() { std::fs::read(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/Cargo.toml\")).unwrap(); }\n#[test] fn fails() { panic!() }";
    same_inside(
        &Scratch::new(),
        &[("Cargo.toml", manifest), ("src/lib.rs", code)],
        "cargo test",
        ["shop reads", "shop fails"],
    );
}

#[test]
#[ignore = "needs Debian's pytest"]
fn a_python_suite() {
    let code =
        "def test_writes(tmp_path): (tmp_path / 'file').write_text('')\ndef test_fails(): assert 0";
    same_inside(
        &Scratch::new(),
        &[("test_a.py", code)],
        "/usr/bin/python3 -m pytest -v",
        ["test_a.py::test_writes", "test_a.py::test_fails"],
    );
}

#[test]
#[ignore = "needs Node"]
fn a_node_suite() {
    let code = "const test = require('node:test'), http = require('node:http');
test('serves', () => new Promise(done => { const server = http.createServer((_, reply) => reply.end()).listen(0, () =>
  http.get(`http://127.0.0.1:${server.address().port}`, { agent: false }, reply => { reply.resume(); server.close(() => done()); })); }));
test('fails', () => { throw new Error('no'); });";
    same_inside(&Scratch::new(), &[("a.js", code)], "node a.js", ["serves", "fails"]);
}

#[test]
#[ignore = "needs Go"]
fn a_go_suite() {
    let code = "package shop\nimport (\"net/http\"; \"net/http/httptest\"; \"testing\")
func TestServes(t *testing.T) { if _, err := http.Get(httptest.NewServer(http.NotFoundHandler()).URL); err != nil { t.Fatal(err) } }
func TestFails(t *testing.T) { t.Fail() }";
    let files = [("go.mod", "module shop\n"), ("a_test.go", code)];
    same_inside(
        &Scratch::new(),
        &files,
        "go test -count=1 -v",
        ["shop TestServes", "shop TestFails"],
    );
}

#[test]
#[ignore = "needs Debian's Maven, its plugins and JUnit"]
fn a_java_suite() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("home/.m2")).unwrap();
    Command::new("cp")
        .arg("-rL")
        .arg("/usr/share/maven-repo")
        .arg(scratch.path("home/.m2/repository"))
        .output()
        .unwrap();
    let plugin = |name: &str| {
        let versions = fs::read_dir(format!(
            "/usr/share/maven-repo/org/apache/maven/plugins/maven-{name}-plugin"
        ))
        .unwrap();
        let numbers = |version: &String| {
            version.split('.').filter_map(|part| part.parse().ok()).collect::<Vec<u32>>()
        };
        let newest = versions
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .max_by_key(numbers)
            .unwrap();
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{newest}</version></plugin>"
        )
    };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
        <build><plugins>{}</plugins></build></project>",
        ["resources", "compiler", "surefire"].map(plugin).concat()
    );
    let code = "import org.junit.*; public class CartTest {
        @Test public void writes() throws Exception { java.io.File.createTempFile(\"cart\", null).delete(); }
        @Test public void fails() { Assert.fail(); } }";
    let files = [("pom.xml", &*pom), ("src/test/java/CartTest.java", code)];
    same_inside(&scratch, &files, "mvn -B -o test", ["CartTest.writes", "CartTest.fails"]);
}

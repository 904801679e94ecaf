//! The many places and forms in which a binary's debug information can be.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::program::{Program, stack};

const SPLIT: &str = "objcopy --only-keep-debug program elsewhere/anything; strip program";

fn split(flags: &str) -> Program {
    let program = Program::captured("null_field.c", &format!("-Wl,--build-id {flags}"));
    program.shell(&format!("mkdir elsewhere; {SPLIT}"));
    assert_eq!(stack(&program.analyze(&["core"]))[0], "?:0");
    program
}

#[test]
fn a_debug_file_is_found_by_content_and_then_in_the_cache() {
    let program = split("-O2 -gz");
    assert_eq!(program.judge(&program.analyze(&["core", "--symbols", "."])), None);
    assert_eq!(program.scratch.json(&["symbols", "add", "elsewhere"])[0]["kind"], "debug");
    program.shell("rm -r elsewhere");
    let case = program.analyze(&["core"]);
    assert_eq!((program.judge(&case), &*stack(&case)[0]), (None, "price_of:10"));
    assert!(program.scratch.text(&["symbols", "list"]).contains("table"));
    assert!(
        program.scratch.error(&["symbols", "add", "null_field.c"]).contains("holds no symbols")
    );
    assert!(
        program.scratch.error(&["analyze", "core", "--symbols", "nowhere"]).contains("nowhere")
    );
}

#[test]
fn the_cache_gives_what_the_file_gives() {
    let program =
        Program::build("null_returned.c", "cc -O2 -Dnoinline=always_inline -w -Wl,--build-id");
    let id = program.scratch.json(&["symbols", "add", "program"]).remove(0);
    let addresses: Vec<_> = (0x1000..0x1300).map(|address| format!("{address:x}")).collect();
    let look_up = |module| {
        program.scratch.text(
            &[vec!["symbols", "lookup", module], addresses.iter().map(String::as_str).collect()]
                .concat(),
        )
    };
    let cached = look_up(id["id"].as_str().unwrap());
    program.shell("rm -r state");
    assert_eq!(cached, look_up("program"));
}

#[test]
#[ignore = "needs dwz, llvm-dwp, xz and clang"]
fn every_form_of_dwarf_names_the_variable() {
    for (compiler, afterwards) in [
        ("cc -gdwarf-4", "true"),
        ("cc -no-pie -static", "true"),
        ("clang", "true"),
        ("cc", "objcopy --compress-debug-sections=zstd program"),
        ("cc -gsplit-dwarf", "true"),
        ("clang -gsplit-dwarf", "llvm-dwp -e program -o program.dwp; rm *.dwo"),
        ("cc", "cp program twin; dwz -m shared.debug program twin"),
        (
            "cc -Wl,--build-id=none",
            "objcopy --only-keep-debug program p.dbg; objcopy -S --add-gnu-debuglink=p.dbg program",
        ),
    ] {
        let program = Program::build("null_field.c", &format!("{compiler} -O2"));
        program.shell(afterwards);
        let case = program.capture();
        assert_eq!(
            (program.judge(&case), &*stack(&case)[0]),
            (None, "price_of:10"),
            "{compiler}; {afterwards}"
        );
    }
    let program = split("-O2");
    program.shell("objcopy --strip-debug elsewhere/anything mini; xz mini; objcopy --add-section .gnu_debugdata=mini.xz program");
    assert_eq!(stack(&program.analyze(&["core"]))[0], "price_of:0");
}

#[test]
#[ignore = "needs curl"]
fn debuginfod_is_asked_only_when_configured() {
    let program = split("-O2");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // The protocol is plain files, and the real server cannot be kept to loopback.
    let id = program.shell("readelf -n program | sed -n 's/.*Build ID: //p'");
    program.shell(&format!(
        "mkdir -p served/buildid/{0}; mv elsewhere/anything served/buildid/{0}/debuginfo",
        id.trim()
    ));
    let mut server = Command::new("python3")
        .args(["-m", "http.server", "--bind", "127.0.0.1", &port.to_string()])
        .current_dir(program.scratch.path("served"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while TcpStream::connect(("127.0.0.1", port)).is_err() && server.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    let url = format!("http://127.0.0.1:{port}");
    let from_environment =
        program.scratch.command(&["core", "threads", "core"]).env("DEBUGINFOD_URLS", &url).output();
    program.scratch.write("state/config.toml", format!("[symbols]\ndebuginfod = [\"{url}\"]"));
    let configured = program.scratch.run(&["core", "threads", "core"]);
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(!String::from_utf8_lossy(&from_environment.unwrap().stdout).contains("price_of"));
    assert!(String::from_utf8_lossy(&configured.stdout).contains("price_of (null_field.c:10)"));
}

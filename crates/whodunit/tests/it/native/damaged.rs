//! Dumps and binaries that are not what they should be give a partial answer that says so.

use std::fs;

use super::program::{Program, claims, frames, stack};

#[test]
fn a_cut_off_core_says_so() {
    let program = Program::captured("null_field.c", "-O0");
    let core = fs::read(program.scratch.path("core")).unwrap();
    program.scratch.write("half", &core[..core.len() / 3]);
    let case = program.analyze(&["half"]);
    assert_eq!(case["report"]["cut_off"], true);
    assert_eq!(case["verdict"]["cause"], "null-dereference");
    assert_eq!(stack(&case)[0], "price_of:10");
    assert!(case["verdict"]["needs"].to_string().contains("ulimit -c"));

    program.scratch.write("stub", &core[..100]);
    assert!(program.scratch.error(&["analyze", "stub"]).contains("the dump is damaged"));
}

#[test]
fn a_rebuilt_binary_is_refused_and_the_right_id_named() {
    let program = Program::captured("null_field.c", "-O0 -Wl,--build-id=0x1122334455667788");
    program.shell("cc -g -O2 -Wl,--build-id=0x99aabbccddeeff00 null_field.c -o program");
    let case = program.analyze(&["core", "--binary", "program"]);
    assert_eq!(stack(&case)[0], "?:0");
    let warnings = case["report"]["warnings"].to_string();
    assert!(
        warnings.contains("99aabbccddeeff00") && warnings.contains("was not used"),
        "{warnings}"
    );
    assert!(case["verdict"]["needs"].to_string().contains("1122334455667788"));
}

#[test]
fn a_rebuilt_binary_is_noticed_without_build_ids() {
    let program = Program::captured("null_field.c", "-O0 -Wl,--build-id=none");
    assert_eq!(stack(&program.analyze(&["core"]))[0], "price_of:10");
    program.shell("cc -g -O2 -Wl,--build-id=none null_field.c -o program");
    assert_eq!(stack(&program.analyze(&["core"]))[0], "?:0");
}

#[test]
fn a_stripped_or_missing_binary_still_gives_the_cause() {
    let program = Program::captured("freed_field.c", "-O0 -s");
    let case = program.analyze(&["core"]);
    assert_eq!(case["verdict"]["cause"], "use-after-free", "{}", claims(&case));
    assert!(case["verdict"]["needs"].to_string().contains("debug symbols of program"));

    program.shell("rm program");
    let case = program.analyze(&["core"]);
    assert_eq!(frames(&case)[1]["unwound"], "frame-pointer");
    assert!(
        case["verdict"]["needs"].to_string().contains("the binary and debug symbols of program")
    );
}

#[test]
fn a_smashed_stack_is_said_to_be_one() {
    let program = Program::build("return_address_overrun.c", "cc -O0");
    let case = program.capture();
    assert_eq!(case["verdict"]["cause"], "buffer-overflow");
    assert!(claims(&case).contains("return address"));
}

#[test]
#[ignore = "needs gdb and zstd"]
fn cores_from_gcore_and_systemd_read_alike() {
    let program = Program::build("freed_field.c", "cc -O2");
    program.shell("gdb-multiarch -nx -batch -ex run -ex 'gcore core' ./program; zstd -q core");
    for core in ["core", "core.zst"] {
        assert_eq!(program.judge(&program.analyze(&[core])), None, "{core}");
    }
    let piped = program
        .scratch
        .command(&["analyze", "--json", "-"])
        .stdin(fs::File::open(program.scratch.path("core.zst")).unwrap())
        .output()
        .unwrap();
    assert_eq!(program.judge(&serde_json::from_slice(&piped.stdout).unwrap()), None);
}

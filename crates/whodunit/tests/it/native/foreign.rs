//! The dumps and symbols of Windows and macOS. No such machine runs these tests, so the dumps are
//! put together here; the binaries, PDBs and dSYMs come from real tools.

use super::program::{Program, claims, frames, shell, stack};
use crate::support::Scratch;

const BASE: u64 = 0x1_4000_0000;
const STACK: u64 = 0x7000_0000;
const SOURCE: &str = "struct item { long count; struct item *next; };\n\
    static inline __attribute__((always_inline)) long count(struct item *item) { return item->next->count; }\n\
    __attribute__((noinline)) long total(struct item *item) { item->count++; return count(item); }\n\
    int main(int n, char **v) { return total((struct item *)v) + 1; }\n";

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn ints(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A Windows x86-64 minidump of one thread that read address 0, in a module named `shop.exe`.
fn minidump(code_view: &[u8], rip: u64, stack: &[u64]) -> Vec<u8> {
    let mut file = vec![0; 32 + 4 * 12];
    let mut add = |bytes: Vec<u8>| {
        file.extend(&bytes);
        [bytes.len() as u32, (file.len() - bytes.len()) as u32]
    };
    let mut context = vec![0; 1232];
    context[48..52].copy_from_slice(&ints(&[0x10_000f]));
    context[152..160].copy_from_slice(&words(&[STACK]));
    context[248..256].copy_from_slice(&words(&[rip]));
    let (context, memory, code_view) = (add(context), add(words(stack)), add(code_view.to_vec()));
    let name =
        add([ints(&[16]), "shop.exe".encode_utf16().flat_map(u16::to_le_bytes).collect()].concat());
    let streams = [
        (3, [ints(&[1, 7, 0, 0, 0]), words(&[0, STACK]), ints(&memory), ints(&context)].concat()),
        (
            4,
            [
                ints(&[1]),
                words(&[BASE]),
                ints(&[0x10000, 0, 0, name[1]]),
                vec![0; 52],
                ints(&code_view),
                vec![0; 24],
            ]
            .concat(),
        ),
        (
            6,
            [ints(&[7, 0, 0xc000_0005, 0]), words(&[0, rip, 2]), vec![0; 120], ints(&context)]
                .concat(),
        ),
        (7, [ints(&[9, 0, 10, 0, 19045, 2]), vec![0; 32]].concat()),
    ];
    let directory: Vec<_> = streams
        .into_iter()
        .flat_map(|(kind, stream)| [ints(&[kind]), ints(&add(stream))].concat())
        .collect();
    file[..16].copy_from_slice(&[b"MDMP", &ints(&[0xa793, 4, 32])[..]].concat());
    file[32..80].copy_from_slice(&directory);
    file
}

#[test]
fn a_minidump_is_unwound_with_breakpad_symbols() {
    let scratch = Scratch::new();
    let code_view = [b"RSDS", &[0x11; 16][..], &ints(&[1]), b"shop.pdb\0"].concat();
    scratch.write(
        "crash.dmp",
        minidump(&code_view, BASE + 0x1004, &[BASE + 0x3000, 0, BASE + 0x2008, 0]),
    );
    let symbols = "MODULE windows x86_64 111111111111111111111111111111111 shop.pdb\nFILE 0 c:\\shop\\cart.cc\nINLINE_ORIGIN 0 count\n\
        FUNC 1000 10 0 total\nINLINE 0 9 0 0 1000 8\n1000 10 4 0\nFUNC 2000 10 0 main\n2000 10 20 0\n\
        STACK CFI INIT 1000 10 .cfa: $rsp 24 + .ra: .cfa 8 - ^\n";
    for saved in
        [symbols.to_owned(), format!("\u{feff}{}", symbols.trim_end().replace('\n', "\r\n"))]
    {
        scratch.write("any-name", saved);
        let case = scratch.json(&["analyze", "crash.dmp", "--symbols", "any-name"]).remove(0);
        assert_eq!(stack(&case), ["count:4", "total:9", "main:20"]);
        assert_eq!(frames(&case)[2]["unwound"], "cfi");
        assert_eq!(case["verdict"]["cause"], "null-dereference");
    }
    scratch.write("any-name", symbols.replace("1 shop.pdb", "2 shop.pdb"));
    let case = scratch.json(&["analyze", "crash.dmp", "--symbols", "any-name"]).remove(0);
    assert_eq!(stack(&case)[0], "?:0");
    assert!(case["verdict"]["needs"].to_string().contains(&"1".repeat(33)));
}

/// The address of the load that follows `next`, and the one that `total` returns to.
fn landmarks(scratch: &Scratch, binary: &str) -> (u64, u64) {
    let listing = shell(scratch, &format!("llvm-objdump -d --no-show-raw-insn {binary}"));
    let lines: Vec<_> = listing.lines().collect();
    let address = |index: usize| {
        u64::from_str_radix(lines[index].split(':').next().unwrap().trim(), 16).unwrap()
    };
    let find = |parts: [&str; 2]| {
        lines.iter().position(|line| parts.iter().any(|part| line.contains(part))).unwrap()
    };
    (address(find(["(%rax)", "[x9]"])), address(find(["callq", "\tbl\t"]) + 1))
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_minidump_is_unwound_with_its_executable_and_pdb() {
    let scratch = Scratch::new();
    scratch.write("shop.c", SOURCE);
    shell(
        &scratch,
        "clang --target=x86_64-pc-windows-msvc -O1 -g -gcodeview -c shop.c -o shop.obj; lld-link /debug /entry:main /nodefaultlib shop.obj",
    );
    let executable = std::fs::read(scratch.path("shop.exe")).unwrap();
    let code_view = executable.windows(4).position(|bytes| bytes == b"RSDS").unwrap();
    let (load, after_call) = landmarks(&scratch, "shop.exe");
    // `main` reserves 40 bytes. The stale address among them would mislead a scan.
    let stack_words = [after_call, after_call, 0, 0, 0, 0, 0];
    scratch.write(
        "crash.dmp",
        minidump(
            &[&executable[code_view..code_view + 24], b"shop.pdb\0"].concat(),
            load,
            &stack_words,
        ),
    );
    let case = scratch.json(&["analyze", "crash.dmp", "--binary", "shop.exe"]).remove(0);
    assert_eq!(stack(&case), ["count:2", "total:3", "main:4"]);
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_mach_o_core_and_an_apple_report_are_read_with_a_dsym() {
    const TEXT: u64 = 0x1_0000_0000;
    const SLIDE: u64 = 0x40_0000;
    let scratch = Scratch::new();
    scratch.write("shop.c", SOURCE);
    shell(
        &scratch,
        "clang --target=arm64-apple-macos12 -O1 -g -c shop.c; lld -flavor darwin -arch arm64 -platform_version macos 12 12 shop.o -o Shop; dsymutil Shop",
    );
    let (load, after_call) = landmarks(&scratch, "Shop");
    let image = std::fs::read(scratch.path("Shop")).unwrap();

    let mut registers = [0; 34];
    (registers[0], registers[29], registers[30], registers[31], registers[32]) =
        (STACK + 32, STACK, after_call + SLIDE, STACK, load + SLIDE);
    let segment = |at, offset, size, rights| {
        [ints(&[0x19, 72]), words(&[0, 0, at, size, offset, size]), ints(&[rights, rights, 0, 0])]
            .concat()
    };
    let thread =
        [ints(&[4, 312, 6, 68]), words(&registers), ints(&[7, 4, 0, 0, 0x9200_0006, 0])].concat();
    let mut core = [
        ints(&[0xfeed_facf, 0x0100_000c, 0, 4, 3, 456, 0, 0]),
        segment(STACK, 4096, 4096, 3),
        segment(TEXT + SLIDE, 8192, 16384, 5),
        thread,
    ]
    .concat();
    core.resize(8192, 0);
    scratch.write("core", [&core, &image[..16384]].concat());
    let case = scratch.json(&["analyze", "core", "--symbols", "Shop.dSYM"]).remove(0);
    assert_eq!(stack(&case), ["count:2", "total:3", "main:4"]);
    assert!(claims(&case).contains("`item->next` was null"), "{}", claims(&case));

    // Xcode keeps a device's system libraries under their own paths.
    let uuid = shell(&scratch, "llvm-dwarfdump --uuid Shop | cut -d' ' -f2");
    shell(
        &scratch,
        "d='home/Library/Developer/Xcode/iOS DeviceSupport/17.4 (21E219)/Symbols/usr/lib'; mkdir -p \"$d\"; cp Shop \"$d/libshop.dylib\"",
    );
    let body = serde_json::json!({
        "exception": {"type": "EXC_BAD_ACCESS", "signal": "SIGSEGV"},
        "faultingThread": 0,
        "threads": [{"triggered": true, "frames": [{"imageIndex": 0, "imageOffset": load - TEXT}, {"imageIndex": 0, "imageOffset": after_call - TEXT}]}],
        "usedImages": [{"base": TEXT + SLIDE, "size": 16384, "uuid": uuid.trim(), "name": "libshop.dylib", "path": "/usr/lib/libshop.dylib"}],
    });
    scratch.write("crash.ips", format!("{{\"bug_type\":\"309\"}}\n{body}"));
    assert_eq!(stack(&scratch.json(&["analyze", "crash.ips"])[0]), ["total:0", "main:0"]);
    assert_eq!(
        stack(&scratch.json(&["analyze", "crash.ips", "--symbols", "Shop.dSYM"])[0]),
        ["count:2", "total:3", "main:4"]
    );
}

#[test]
#[ignore = "needs lldb"]
fn a_minidump_that_lldb_wrote_is_read() {
    let program = Program::build("null_field.c", "cc -O0");
    super::program::try_shell(
        &program.scratch,
        "lldb --no-lldbinit --batch -o run -k 'process save-core --plugin-name=minidump --style=stack crash.dmp' -k quit ./program",
    );
    let case = program.analyze(&["crash.dmp", "--binary", "program"]);
    assert_eq!(stack(&case)[..2], ["price_of:10", "main:16"]);
}

//! A report gives the same result however it was carried.

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use serde_json::json;
use whodunit_case::Format;
use whodunit_reports::{Knowledge, ReadError};

use crate::formats::EXPECTED;
use crate::support::{digest, fixture, only_report, read};

fn each_line(text: &str, wrap: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| wrap(number, line) + "\n").collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn wrapped(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let prefixed = |prefix: &str| each_line(text, |_, line| format!("{prefix}{line}")).into_bytes();
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(unit).collect()
    };
    vec![
        ("crlf", text.replace('\n', "\r\n").into()),
        ("adb on Windows", text.replace('\n', "\r\r\n").into()),
        ("utf-8 mark", format!("\u{feff}{text}").into()),
        ("utf-16le", utf16(u16::to_le_bytes)),
        ("utf-16be", utf16(u16::to_be_bytes)),
        ("no final newline", text.trim_end().into()),
        ("indented", prefixed("    ")),
        ("no-break spaces", text.replace("  ", "\u{a0} ").into()),
        ("colours", each_line(text, |_, line| format!("\x1b[1;31m{line}\x1b[0m")).into()),
        ("markdown", format!("It broke:\n\n```text\n{text}```\n\nAny idea?\n").into()),
        ("mail", prefixed("> > ")),
        ("threadtime", prefixed("01-02 10:00:00.100  4242  4250 E Tag     : ")),
        ("time", prefixed("01-02 10:00:00.100 E/Tag( 4242): ")),
        ("old studio", prefixed("2026-01-02 10:00:00.100 4242-4250/com.example.shop E/Tag: ")),
        (
            "new studio",
            prefixed("2026-01-02 10:00:00.100  4242-4250  Tag    com.example.shop    E  "),
        ),
        (
            "long",
            each_line(text, |_, line| {
                format!("[ 01-02 10:00:00.100  4242: 4250 E/Tag ]\n{line}\n")
            })
            .into(),
        ),
        ("journal", prefixed("Jan 02 10:00:00 host shop[4242]: ")),
        ("iso journal", prefixed("2026-01-02T10:00:00+0000 host shop[4242]: ")),
        ("kubernetes", prefixed("2026-01-02T10:00:00.123456789Z stderr F ")),
        ("actions", prefixed("test (22)\tRun tests\t2026-01-02T10:00:00.1234567Z ")),
        ("jenkins around compose", prefixed("[2026-01-02T10:00:00.123Z] shop-1  | ")),
        ("buildkit", prefixed("#12 3.456 ")),
        (
            "interleaved",
            each_line(text, |number, line| {
                format!("shop-1  | {line}\ndb-1    | checkpoint {number}")
            })
            .into(),
        ),
        (
            "docker json",
            each_line(text, |_, line| {
                json!({"log": format!("{line}\n"), "stream": "stderr"}).to_string()
            })
            .into(),
        ),
        ("gzip", gzip(text.as_bytes())),
        (
            "zip",
            zip(&[
                ("screenshot.png", b"\x89PNG\0\0\0\0\0\0"),
                ("FS/data/crash.gz", &gzip(text.as_bytes())),
            ]),
        ),
    ]
}

fn assert_same(
    name: &str,
    expected: &str,
    variants: Vec<(&str, Vec<u8>)>,
    wrong: &mut Vec<String>,
) {
    for (variant, bytes) in variants {
        let got: Vec<_> = read(bytes).iter().map(|found| digest(&found.report)).collect();
        if got != [expected] {
            wrong.push(format!("{name} as {variant}: {got:?}"));
        }
    }
}

#[test]
fn every_format_survives_every_wrapper() {
    let mut wrong = Vec::new();
    for (name, expected) in EXPECTED {
        let text = fixture(name);
        let mut variants = wrapped(&text);
        // A container's record holds a line of text, never a report that is JSON itself.
        variants.retain(|(variant, _)| *variant != "docker json" || !text.starts_with('{'));
        assert_same(name, expected, variants, &mut wrong);
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_trace_survives_log_records_unknown_prefixes_and_lost_indentation() {
    let mut wrong = Vec::new();
    let traces = ["crashlytics-android.txt", "python.txt", "go.txt", "node.txt", "dotnet.txt"];
    for (name, expected) in EXPECTED.iter().filter(|(name, _)| traces.contains(name)) {
        let text = fixture(name);
        let record = json!({"level": "error", "message": "failed", "error": {"stack": text}});
        let variants = vec![
            ("json record", record.to_string().into()),
            ("pretty json", format!("{record:#}").into()),
            ("json in docker json", json!({"log": format!("{record}\n")}).to_string().into()),
            ("logfmt", format!("level=error stack={}", json!(format!("\n{text}"))).into()),
            (
                "unknown prefix",
                each_line(&text, |number, line| format!("worker.{} <err> {line}", 98 + number))
                    .into(),
            ),
            ("no indentation", each_line(&text, |_, line| line.trim().into()).into()),
        ];
        assert_same(name, expected, variants, &mut wrong);
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_log_gives_one_report_per_distinct_crash_with_its_count() {
    let (python, go) = (fixture("python.txt"), fixture("go.txt"));
    let again = go
        .replace("[3]", "[8]")
        .replace("goroutine 7", "goroutine 19")
        .replace("func1", "func2")
        .replace(":42 ", ":45 ");
    let elsewhere = go.replace("Total", "Count");
    let log = [
        &go,
        "serving\n",
        &python,
        "serving\n",
        &again,
        "serving\n",
        &elsewhere,
        "restarted\n",
        &go,
    ]
    .concat();
    let found: Vec<_> =
        read(log).iter().map(|found| (found.report.format, found.count, found.line)).collect();
    assert_eq!(found, [(Format::Go, 3, 1), (Format::Python, 1, 11), (Format::Go, 1, 36)]);
}

#[test]
fn only_the_crashing_process_gives_the_log_before_the_crash() {
    let line = |pid, tag, text: &str| format!("01-02 10:00:00.100  {pid}  {pid} I {tag}: {text}\n");
    let crash = each_line(&fixture("android-java.txt"), |_, text| {
        line(4242, "AndroidRuntime", text) + line(7, "Wifi", "scan").trim_end()
    });
    let report =
        only_report(line(4242, "Shop", "opening the cart") + &line(7, "Wifi", "scan") + &crash);
    assert_eq!(
        report.logs.iter().map(|line| line.text.as_str()).collect::<Vec<_>>(),
        ["opening the cart"]
    );
}

#[test]
fn a_crash_is_counted_once_wherever_a_window_ends() {
    // Windows end at 400,000 lines, and hand over at 350,000.
    let trace = fixture("python.txt");
    let log = [
        "\n".repeat(349_995),
        trace.clone(),
        "\n".repeat(49_985),
        trace.clone(),
        "\n".repeat(500_000),
        trace,
    ]
    .concat();
    let found = read(log);
    assert_eq!(
        found
            .iter()
            .map(|found| (found.count, found.line, found.report.causes.len()))
            .collect::<Vec<_>>(),
        [(3, 349_996, 1)]
    );
}

#[test]
fn input_beyond_the_limits_is_refused_by_name() {
    let refusal = |bytes: &[u8]| whodunit_reports::read(bytes, &Knowledge::default()).unwrap_err();
    assert!(matches!(refusal(b""), ReadError::Empty));
    assert!(matches!(refusal(b" \r\n\n"), ReadError::Empty));
    assert!(matches!(refusal(&[0, 1, 2, 3, 200]), ReadError::Binary));
    assert!(matches!(refusal(&zip(&[("a.bin", &[0; 9])])), ReadError::NothingInArchive));
    assert!(matches!(refusal(b"PK\x03\x04 and no more"), ReadError::Zip(_)));
    assert!(matches!(refusal(&vec![b'a'; 40 << 20]), ReadError::LineTooLong));
    assert!(matches!(refusal(&gzip(&vec![b'\n'; 20 << 20])), ReadError::ExpandsTooFar));
    assert!(matches!(
        refusal(&(0..5).fold(b"text".to_vec(), |inner, _| gzip(&inner))),
        ReadError::NestedTooDeep
    ));
}

#[test]
fn a_gzip_file_that_breaks_off_gives_what_it_held() {
    let packed = gzip(fixture("python.txt").as_bytes());
    let report = only_report(&packed[..packed.len() - 20]);
    assert!(report.cut_off && report.format == Format::Python);
}

#[test]
fn prose_is_a_report_of_its_own() {
    let text = "Checkout fails at noon (every day)\nin total (about ten times) it threw an Error: no idea why.\n0: first\n";
    assert_eq!(only_report(text).text.as_deref(), Some(text.trim()));
}

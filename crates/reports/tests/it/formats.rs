use whodunit_case::{Address, StackRole};

use crate::support::{digest, fixture, only_report};

#[rustfmt::skip]
pub(crate) const EXPECTED: &[(&str, &str)] = &[
    ("android-java.txt", "android-java java.lang.RuntimeException 2: com.example.shop.Cart.total (Cart.kt:42) => null-dereference!"),
    ("crashlytics-android.txt", "android-java java.lang.IllegalStateException 2: com.example.shop.Store.load (Store.kt:7) => uncaught-exception!"),
    ("bugly-java.txt", "android-java java.lang.NullPointerException 2: com.example.shop.Cart.total (Cart.java:42) => null-dereference!"),
    ("bugly-native.txt", "android-tombstone SIGSEGV 2: price_of (libshop.so) => unknown"),
    ("react-native.txt", "android-java com.facebook.react.common.JavascriptException 1: total => null-dereference!"),
    ("tombstone.txt", "android-tombstone SIGSEGV 2: shop::Cart::add(std::pair<int, (anonymous namespace)::Item>) (base.apk!libshop.so) => buffer-overflow"),
    ("tombstone-scudo.txt", "android-tombstone SIGABRT 3: checkout (shop) => heap-corruption"),
    ("anr-across-processes.txt", "android-anr ANR 4: com.example.shop.IStock$Stub$Proxy.reserve (IStock.java:90) => deadlock!"),
    ("anr-io.txt", "android-anr ANR 2: com.example.shop.Store.save (Store.kt:20) => io-wait"),
    ("apple-watchdog.crash", "apple-crash EXC_CRASH 2: My Shop+0x4010 => watchdog!"),
    ("crashlytics-apple.txt", "apple-crash EXC_BAD_ACCESS 2: Cart.total() (Cart.swift:42) => null-dereference!"),
    ("apple-console.txt", "apple-crash NSRangeException 2: -[Cart total] (Shop) => uncaught-exception!"),
    ("apple.ips", "apple-ips EXC_BAD_ACCESS 2: -[Cart total] (Cart.m:42) => use-after-free"),
    ("jetsam.ips", "apple-ips JetsamEvent 0: - => out-of-memory!"),
    ("metrickit.json", "apple-metrickit EXC_BAD_ACCESS 2: Shop+0x4010 => null-dereference!"),
    ("harmony-cppcrash.txt", "harmony-cppcrash SIGSEGV 2: - => use-after-free"),
    ("harmony-jscrash.txt", "harmony-jscrash TypeError 2: total (Cart.ts:42) => null-dereference!"),
    ("harmony-busy.txt", "harmony-appfreeze THREAD_BLOCK_6S 2: sort (Cart.ets:3) => busy!"),
    ("harmony-ipc.txt", "harmony-appfreeze APP_INPUT_BLOCK 2: - => ipc-wait"),
    ("jmx-deadlock.txt", "jvm-threaddump - 1: com.example.shop.Cart.add (Cart.java:12) => deadlock!"),
    ("python.txt", "python shop.errors.NoPrice 2: lookup (catalog.py:17) => uncaught-exception!"),
    ("django-page.txt", "python TypeError 1: total (cart.py:42) => uncaught-exception!"),
    ("dotnet-recursion.txt", "dotnet System.StackOverflowException 2: Cart.Walk => stack-overflow!"),
    ("jstack-forced.txt", "jvm-threaddump - 2: com.example.shop.Store.save => sleep"),
    ("ipython.txt", "python AttributeError 2: total (cart.py:42) => null-dereference!"),
    ("rich.txt", "python KeyError 1: total (cart.py:42) => uncaught-exception!"),
    ("go.txt", "go panic 2: example.com/shop.(*Cart).Total (cart.go:42) => uncaught-exception!"),
    ("rust-old.txt", "rust panic 1: cart.rs:42 => uncaught-exception!"),
    ("node.txt", "javascript Error 2: total (cart.js:42) => null-dereference!"),
    ("hermes.txt", "javascript TypeError 2: total (index.android.bundle:1) => null-dereference!"),
    ("firefox.txt", "javascript InternalError 6: walk (app.js:4) => stack-overflow!"),
    ("dotnet.txt", "dotnet System.InvalidOperationException 1: Shop.Cart.Total (Cart.cs:42) => null-dereference!"),
    ("unity.txt", "dotnet NullReferenceException 1: Cart.Update (Cart.cs:42) => null-dereference!"),
    ("rails.txt", "ruby NoMethodError 2: Cart#total (cart.rb:42) => null-dereference!"),
    ("ruby-reversed.txt", "ruby KeyError 3: total (cart.rb:42) => uncaught-exception!"),
    ("php-xdebug.txt", "php Fatal error 2: Cart->total (Cart.php:42) => out-of-memory!"),
    ("flutter.txt", "dart Error 2: Cart.total (cart.dart:42) => null-dereference!"),
    ("coredumpctl.txt", "gdb SIGABRT 3: total (shop) => assertion!"),
    ("kernel-oom.txt", "kernel-oom OOM kill 0: - => out-of-memory!"),
    ("sentry.envelope", "sentry KeyError 2: total (cart.py:42) => uncaught-exception!"),
];

#[test]
fn every_fixture_is_read_whole_and_diagnosed() {
    let wrong = EXPECTED.iter().filter_map(|(name, expected)| {
        let report = only_report(fixture(name));
        let got = digest(&report) + if report.cut_off { " (cut off)" } else { "" };
        (got != *expected).then(|| format!("{name}: {got}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_tombstone_keeps_its_registers_maps_memory_log_and_other_threads() {
    let report = only_report(fixture("tombstone.txt"));
    assert_eq!(report.threads[0].registers["x0"], Address(0xb400007000001ff8));
    assert_eq!((report.maps.len(), report.maps[0].end), (2, Address(0x7000002000)));
    assert_eq!(report.memory[0].bytes[8], 2);
    assert_eq!(
        (report.logs[0].tag.as_deref(), &*report.logs[0].text),
        (Some("Shop"), "adding 16 items")
    );
    assert_eq!(report.threads[1].name.as_deref(), Some("main"));
    assert_eq!(report.process.os.as_deref(), Some("Android 14"));
}

#[test]
fn a_suppressed_exception_and_its_cause_stay_out_of_the_chain() {
    let report = only_report(fixture("android-java.txt"));
    let causes: Vec<_> = report.causes.iter().map(|cause| cause.kind.as_str()).collect();
    assert_eq!(causes, ["java.lang.NullPointerException", "android.os.RemoteException"]);
    assert_eq!(report.related(StackRole::Suppressed).count(), 2);
    assert!(report.error.unwrap().message.unwrap().ends_with("\nsecond line of the message"));
}

#[test]
fn a_sentry_event_keeps_its_variables_and_breadcrumbs() {
    let report = only_report(fixture("sentry.envelope"));
    assert_eq!(report.faulting_frames()[0].variables[0].value, "'tea'");
    assert_eq!(report.logs[0].text, "GET /cart");
}

#[test]
fn a_protobuf_tombstone_is_read_even_when_it_is_cut_off() {
    let field = |number: u8, bytes: &[u8]| {
        let key = if number < 16 { vec![number << 3 | 2] } else { vec![number << 3 | 2, 1] };
        [&key, &[bytes.len() as u8][..], bytes].concat()
    };
    let signal = [field(2, b"SIGSEGV"), vec![8 << 3, 1, 9 << 3, 0x10]].concat();
    let frame = [field(4, b"price_of"), field(6, b"/data/app/libshop.so")].concat();
    let thread = [vec![1 << 3, 7], field(2, &field(4, &frame))].concat();
    let tombstone = [
        vec![1 << 3, 1],
        field(2, b"example/phone"),
        vec![6 << 3, 7],
        field(10, &signal),
        field(16, &thread),
    ]
    .concat();

    assert_eq!(
        digest(&only_report(&tombstone)),
        "android-tombstone SIGSEGV 1: price_of (libshop.so) => null-dereference!"
    );
    assert!(only_report(&tombstone[..tombstone.len() - 5]).cut_off);
}

#[test]
fn a_cut_off_report_gives_what_is_there_and_says_so() {
    for (name, cut_before) in [
        ("android-java.txt", "t.kt:42"),
        ("python.txt", "shop.errors"),
        ("tombstone.txt", "      #01"),
        ("anr-across-processes.txt", "\"binder:10_1\""),
        ("apple-watchdog.crash", "Binary Images"),
        ("apple.ips", "\"sourceLine\""),
        ("dotnet.txt", "   --- End of inner"),
        ("hermes.txt", "ative)"),
    ] {
        let text = fixture(name);
        let whole = only_report(&text);
        let cut = &text[..text.find(cut_before).unwrap()];
        let report = only_report(cut);
        assert!(report.cut_off && report.format == whole.format, "{name}: {report:#?}");
    }
}

#[test]
fn json_that_an_exporter_rewrote_is_read_and_damaged_json_is_called_so() {
    let payload = fixture("metrickit.json");
    let rewritten = payload.replace("Type\": 1", "Type\": \"1\"").replace("16400", "16400.0");
    assert_eq!(digest(&only_report(rewritten)), digest(&only_report(&payload)));
    assert!(only_report(payload.replace("}]}}", "},]}}")).warnings[0].contains("not valid JSON"));
}

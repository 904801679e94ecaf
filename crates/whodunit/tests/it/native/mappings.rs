//! R8 and ProGuard mappings, and JavaScript source maps.

use super::program::{shell, stack};
use crate::support::Scratch;

const MAPPING: &str = r#"# compiler: R8
# pg_map_id: 5b46fdc0
com.shop.Cart -> a.a:
# {"id":"sourceFile","fileName":"Cart.kt"}
    1:2:int price(int):41:42 -> a
    1:2:int total():17 -> a
    3:3:void clear():60:60 -> a
com.shop.EmptyCart -> a.b:
"#;

const TRACE: &str = "Exception in thread \"main\" a.b: nothing in a.a\n\tat a.a.a(SourceFile:2)\n\tat com.shop.Main.main(Main.java:5)\n";

#[test]
fn a_mapping_restores_names_and_inlined_frames_however_it_was_saved() {
    let scratch = Scratch::new();
    scratch.write("trace", TRACE);
    let utf16: Vec<u8> =
        format!("\u{feff}{MAPPING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [MAPPING.into(), format!("\u{feff}{}", MAPPING.replace('\n', " \r\n")).into_bytes(), utf16]
    {
        scratch.write("mapping", saved);
        let case = scratch.json(&["analyze", "trace", "--symbols", "mapping"]).remove(0);
        assert_eq!(
            stack(&case),
            ["com.shop.Cart.price:42", "com.shop.Cart.total:17", "com.shop.Main.main:5"]
        );
        assert_eq!(case["report"]["error"]["type"], "com.shop.EmptyCart");
        assert_eq!(case["report"]["error"]["message"], "nothing in com.shop.Cart");
        assert!(case["report"]["warnings"].to_string().contains("Unverified"));
    }
}

#[test]
fn a_mapping_with_another_id_is_never_used() {
    let scratch = Scratch::new();
    scratch.write("mapping", MAPPING);
    scratch.text(&["symbols", "add", "mapping"]);
    scratch.write("same", TRACE.replace("SourceFile", "r8-map-id-5b46fdc0"));
    let case = scratch.json(&["analyze", "same"]).remove(0);
    assert_eq!(stack(&case)[0], "com.shop.Cart.price:42");
    assert!(!case["report"]["warnings"].to_string().contains("Unverified"));

    scratch.write("other", TRACE.replace("SourceFile", "r8-map-id-0badf00d"));
    let case = scratch.json(&["analyze", "other", "--symbols", "mapping"]).remove(0);
    assert_eq!(stack(&case)[0], "a.a.a:2");
    assert!(case["verdict"]["needs"].to_string().contains("0badf00d"));
}

#[test]
fn a_source_map_without_an_id_is_matched_by_release() {
    let scratch = Scratch::new();
    scratch.write("app.js.map", r#"{"version":3,"file":"app.js","sources":["src/cart.ts"],"names":[],"mappings":"AAAA,UASI"}"#);
    assert_eq!(scratch.run(&["symbols", "add", "app.js.map"]).status.code(), Some(1));
    scratch.text(&["symbols", "add", "app.js.map", "--app-version", "1.4.2"]);
    for (release, expected) in [("shop@1.4.2+7", "t:10"), ("shop@1.5.0", "t:1")] {
        let frame = serde_json::json!({"function": "t", "filename": "https://shop.example/app.js?v=3", "lineno": 1, "colno": 12});
        let exception = serde_json::json!({"type": "TypeError", "value": "x is undefined", "stacktrace": {"frames": [frame]}});
        let event = serde_json::json!({"event_id": "0".repeat(32), "platform": "javascript", "release": release, "exception": {"values": [exception]}});
        scratch.write("event.json", event.to_string());
        assert_eq!(stack(&scratch.json(&["analyze", "event.json"])[0]), [expected]);
    }
}

#[test]
#[ignore = "needs Java and ProGuard"]
fn a_real_proguard_trace_is_retraced() {
    let scratch = Scratch::new();
    scratch.write("shop/Main.java", "package shop;\npublic class Main {\npublic static void main(String[] a) { new Cart().total(a.length); } }\nclass Cart {\nint total(int n) { return 10 / n; } }");
    scratch.write("rules", "-injars in.jar\n-outjars out.jar\n-printmapping mapping\n-dontwarn\n-dontoptimize\n-dontpreverify\n-keepattributes SourceFile,LineNumberTable\n-renamesourcefileattribute SourceFile\n-keep class shop.Main { public static void main(...); }");
    shell(
        &scratch,
        "javac --release 8 shop/Main.java; jar cf in.jar shop/*.class; proguard @rules; java -cp out.jar shop.Main 2>trace || true",
    );
    assert!(!stack(&scratch.json(&["analyze", "trace"])[0])[0].contains("Cart"));
    assert_eq!(
        stack(&scratch.json(&["analyze", "trace", "--symbols", "mapping"])[0]),
        ["shop.Cart.total:5", "shop.Main.main:3"]
    );
}

#[test]
#[ignore = "needs esbuild and Node.js"]
fn a_real_minified_trace_is_mapped_back() {
    let scratch = Scratch::new();
    scratch.write("cart.js", "function priceOf(item) {\n  return item.product.cents;\n}\nexport function total(items) {\n  return priceOf(items[0]);\n}\ntotal([{}]);\n");
    shell(
        &scratch,
        "esbuild cart.js --bundle --minify --sourcemap=external --outfile=dist/app.js; node dist/app.js 2>trace || true",
    );
    let case = scratch.json(&["analyze", "trace", "--symbols", "dist"]).remove(0);
    assert_eq!(stack(&case)[..2], ["priceOf:2", "total:5"]);
}

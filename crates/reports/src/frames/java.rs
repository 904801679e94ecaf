//! `at module/com.shop.Cart.total(Cart.java:42) ~[shop.jar:1.0]`, with or without the `at`.

use whodunit_case::Frame;

use crate::scan::Scan;

const NO_FILE: &[&str] =
    &["Native Method", "Native method", "Unknown Source", "<generated>", "null", ""];
const SOURCE_ENDINGS: &[&str] =
    &[".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".gradle", ".jsp"];

pub(crate) fn frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    let (has_at, call) = match line.strip_prefix("at").filter(|rest| rest.starts_with([' ', '\t']))
    {
        Some(call) => (true, call.trim_start()),
        // Bugly numbers its frames.
        None => (false, line.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start()),
    };
    let (name, rest) = call.split_once('(')?;
    let (place, trailer) = rest.split_once(')')?;
    let (file, line) = match place.rsplit_once(':') {
        Some((file, line)) => (file, Some(line.trim_start_matches('~').parse::<i64>().ok()?)),
        None => (place, None),
    };
    let has_source = SOURCE_ENDINGS.iter().any(|ending| file.ends_with(ending));
    let is_java_place = has_source || NO_FILE[..3].contains(&file) || file == "SourceFile";
    // Without a telling file name, a blank before the parenthesis means JavaScript, and a place
    // with no line means .NET's parameters.
    let is_obfuscated = has_at
        && !name.contains(' ')
        && !file.contains([':', '/', '\\'])
        && (line.is_some() || file.starts_with('<'));
    if !(is_java_place || is_obfuscated) || !has_at && name.trim_end().contains(' ') {
        return None;
    }
    // A hidden class has a slash of its own: `Cart$$Lambda/0x1234.run`.
    let name = name.trim_end();
    let (module, function) =
        match name[..name.find("$$Lambda").or(name.find("/0x")).unwrap_or(name.len())].rfind('/') {
            Some(slash) => (name[..slash].trim_matches('/').rsplit('/').next(), &name[slash + 1..]),
            None => (None, name),
        };
    let jar = trailer
        .between("[", "]")
        .map(|jar| jar.before(":"))
        .filter(|jar| !matches!(*jar, "?" | "na"));
    function.contains('.').then(|| Frame {
        function: function.some_text(),
        module: jar.or(module).and_then(Scan::some_text),
        file: (!NO_FILE.contains(&file)).then(|| file.to_owned()),
        line: line.and_then(|line| u32::try_from(line).ok()).filter(|&line| line > 0),
        ..Frame::default()
    })
}

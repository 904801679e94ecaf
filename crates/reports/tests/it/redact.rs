use whodunit_case::{Frame, Variable};
use whodunit_reports::redact::Redactor;

/// The text with each placeholder's hash left out.
fn redacted(text: &str) -> String {
    let mut redactor = Redactor::new([7; 32]);
    let once = redactor.text(text).into_owned();
    assert_eq!(redactor.text(&once), once, "redacting twice changes nothing");
    regex::Regex::new(r":[0-9a-f]{6}>").unwrap().replace_all(&once, ">").into_owned()
}

#[test]
fn secrets_become_typed_placeholders() {
    let github = format!("clone with ghp_{}", "a1B2".repeat(9));
    let aws = format!("id AKIA{} refused", "X7".repeat(8));
    let pem = "k: -----BEGIN RSA PRIVATE KEY-----\nMIIabc\n-----END RSA PRIVATE KEY----- bad";
    for (text, expected) in [
        (github.as_str(), "clone with <token>"),
        (aws.as_str(), "id <token> refused"),
        (pem, "k: <private-key> bad"),
        ("jwt eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl.", "jwt <token>."),
        (
            "postgres://app:s3cr@t@db.example.com/shop",
            "postgres://app:<password>@db.example.com/shop",
        ),
        ("redis://:a/b+c@cache:6379", "redis://:<password>@cache:6379"),
        ("GET /v1?api_key=abc123def&page=2", "GET /v1?api_key=<key>&page=2"),
        ("GET /v1?key=abc123def&page=2", "GET /v1?key=<key>&page=2"),
        ("Server=db;Pwd=hunter;Timeout=3", "Server=db;Pwd=<password>;Timeout=3"),
        (r#"{"password": "two words", "n": 1}"#, r#"{"password": "<password>", "n": 1}"#),
        (r#"{\"client_secret\":\"abc\"}"#, r#"{\"client_secret\":\"<secret>\"}"#),
        ("connect(password='x1', port=1)", "connect(password='<password>', port=1)"),
        (r#"login (password=0x5555 "hunter2")"#, r#"login (password=0x5555 "<password>")"#),
        ("AWS_SECRET_ACCESS_KEY=wJal/rXUt+nFEMI", "AWS_SECRET_ACCESS_KEY=<key>"),
        ("mysql --password hunter2 shop", "mysql --password <password> shop"),
        ("Authorization: Bearer abc.def", "Authorization: <token>"),
        ("sent Bearer 4f9d8e7c6b5a", "sent Bearer <token>"),
        ("Cookie: sid=1; theme=dark\nHost: a", "Cookie: <cookie>\nHost: a"),
        ("no user a.b+c@example.com.", "no user <email>."),
        ("用户a@example.com不存在", "用户<email>不存在"),
        ("/users?q=a%40example.com", "/users?q=<email>"),
        ("call +1 (415) 555-0134 or 415-555-0134", "call <phone> or <phone>"),
        ("手机13800138000无效", "手机<phone>无效"),
        ("card 4111 1111 1111 1111 and 378282246310005.", "card <card> and <card>."),
    ] {
        assert_eq!(redacted(text), expected);
    }
}

#[test]
fn what_an_engineer_needs_is_spared() {
    for text in [
        "fault addr 0x4111111111111111, x5  4111111111111111",
        "(BuildId: 953fc93301472d0b72709b2b9a9f6f30) at 3c1e9aa5d41402abc4b2a76b9719d911017c592a",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "550e8400-e29b-41d4-a716-446655440000 at 2026-01-17 14:07:54.574729672+0800 1768658874574",
        "/system/lib64/android.hardware.graphics.mapper@4.0-impl.so system@framework@boot.oat",
        "render@main.jsbundle:1:20 java.lang.Object@1b6d3586 lodash@4.17.21 memcpy@GLIBC_2.14",
        "git@example.com:shop/cart.git http://localhost:3000/@vite/client",
        "jwt.InvalidToken: signature has expired",
        "SyntaxError: Unexpected token: '}'",
        "token = tokens[index]; password = request.password; connect(password=password)",
        "if (token == null) syn::token::Comma",
        "token=android.os.BinderProxy@8a1f2c3 password=None PWD=/srv/shop",
        "libapp.so (run+4294967295123) sk-learn-model-selection-tools",
        "Basic authentication failed",
        "the flag --token names who you are",
        "--- PASS: TestCart (0.00s)",
    ] {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn placeholders_are_stable_under_one_key_only() {
    let hide = |key| Redactor::new([key; 32]).text("a@example.com").into_owned();
    assert_eq!(hide(1), hide(1));
    assert_ne!(hide(1), hide(2));
}

#[test]
fn control_codes_go_before_secrets_are_sought() {
    assert_eq!(redacted("\x1b]0;title\x07a@exam\x1b[31mple.com\r\u{9b}\u{202e}\x08"), "<email>");
}

#[test]
fn a_secret_variable_is_hidden_wherever_its_value_stands() {
    let frame = Frame {
        code: Some("login failed for tr0ub4dor".into()),
        variables: vec![Variable { name: "db_password".into(), value: "'tr0ub4dor'".into() }],
        ..Frame::default()
    };
    let mut redactor = Redactor::new([7; 32]);
    let safe = redactor.value(&frame).unwrap();
    let [hidden] = &redactor.hidden()[..] else { panic!("one value is hidden") };
    assert_eq!(hidden.kind, "password");
    assert_eq!(safe.variables[0].value, format!("'{}'", hidden.placeholder));
    assert_eq!(safe.code.unwrap(), format!("login failed for {}", hidden.placeholder));
}

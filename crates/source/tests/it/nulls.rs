//! In each case the failing line says `FRAME0`, its caller's `FRAME1`, and so on.

use whodunit_source::graph::{Budget, Graph};
use whodunit_source::nulls::{self, Crash, Position, Trace};

use crate::fixture::Fixture;
use crate::graph::Files;

fn trace(crash: Crash, files: Files) -> Option<Trace> {
    let frame = |depth| {
        files.iter().find_map(|(path, text)| {
            let index = text.lines().position(|line| line.contains(&format!("FRAME{depth}")))?;
            Some(Position { path: path.to_string(), line: index as u32 + 1, column: None })
        })
    };
    let frames: Vec<_> = (0..).map_while(frame).collect();
    let fixture = Fixture::new(files);
    let indexed = fixture.index().open(&fixture.snapshot(None));
    let budget = Budget { near: Some((frames[0].path.clone(), 100)), ..Budget::default() };
    nulls::trace(&Graph::new(&indexed, budget).unwrap(), &Crash { frames, ..crash })
}

/// `paths` are all that may be offered, each with its steps joined.
#[track_caller]
fn check(message: &str, files: Files, expression: &str, paths: &[&str]) {
    let trace = trace(Crash { message: message.into(), ..Crash::default() }, files).unwrap();
    let told = trace
        .paths
        .iter()
        .map(|steps| steps.iter().map(|step| &*step.text).collect::<Vec<_>>().join("; "));
    assert_eq!(trace.expression, expression);
    assert_eq!(told.collect::<Vec<_>>(), paths);
}

#[test]
fn c_field_stored_in_another_function() {
    let files = [
        (
            "cart.h",
            "struct product { long cents; int retired; };\nstruct item { struct product *product; int count; };\nstruct product *lookup(int id);\n",
        ),
        (
            "catalog.c",
            "#include \"cart.h\"
struct product *lookup(int id) {
    struct product *p = &all[id];
    if (p->retired) return NULL;
    return p;
}
",
        ),
        (
            "cart.c",
            "#include \"cart.h\"
void add_item(struct item *item, int id) { item->product = lookup(id); }
long price_of(const struct item *item) {
    return item->product->cents * item->count; /* FRAME0 */
}
",
        ),
    ];
    let path = "`add_item` sets `item->product` to `lookup(id)` without a check; \
                `lookup` returns NULL when `p->retired`";
    check("", &files, "item->product", &[path]);
}

#[test]
fn python_argument_comes_from_the_caller_on_the_stack() {
    let files = [
        (
            "users.py",
            "def find(name):\n    for user in USERS:\n        if user.name == name:\n            return user\n",
        ),
        (
            "mail.py",
            "from users import find
def address(config, user):
    return config.domain + user.email.lower()  # FRAME0
def other():
    address(CONFIG, None)
def send(name):
    recipient = find(name)
    address(CONFIG, user=recipient)  # FRAME1
",
        ),
    ];
    let path = "`send` passes `recipient` to `address` as `user`; \
                `send` sets `recipient` to `find(name)` without a check; \
                `find` can reach its end with no `return`, which gives None";
    check("'NoneType' object has no attribute 'email'", &files, "user", &[path]);
}

#[test]
fn checks_and_later_assignments_rule_ways_out() {
    let files = [(
        "a.py",
        "def load(key, cache=None):
    if cache is None:
        cache = {}
    value = None
    value = cache.get(key)
    if key:
        other = None
        return other
    checked = cache.get(0)
    if checked is not None:
        return checked
    return value
def use():
    load(1).run()  # FRAME0
",
    )];
    let paths = [
        "`load` returns `other`; `load` sets `other` to None when `key`",
        "`load` returns `value`; `load` sets `value` to `cache.get(key)` without a check; \
         `cache.get(key)` can give None",
    ];
    check("'NoneType' object has no attribute 'run'", &files, "load(1)", &paths);
}

#[test]
fn a_check_that_ends_the_program_rules_a_way_out() {
    let text = "void die(void) { abort(); }
void *take(void) { void *p = malloc(8); if (!p) die(); return p; }
void *open(void) { FILE *f = fopen(0, 0); assert(f != NULL); return f; }
void f(int a) { struct s *s = a ? take() : open(); s->x = 1; } /* FRAME0 */
";
    check("", &[("a.c", text)], "s", &[]);
}

#[test]
fn java_field_that_was_never_set() {
    let files = [(
        "Client.java",
        "class Client {
    private Socket socket;
    private final Log log = new Log();
    void connect() { socket = new Socket(); }
    void send() { log.write(socket.port()); } // FRAME0
}
",
    )];
    let message = "Cannot invoke \"Socket.port()\" because \"this.socket\" is null";
    let path =
        "`Client` declares `socket` with no value, so it is null until `Client.connect` sets it";
    check(message, &files, "socket", &[path]);
}

#[test]
fn go_ignores_returns_that_come_with_a_checked_error() {
    let files = [(
        "a.go",
        "package a
func load(id int) (*User, error) {
    if id < 0 { return nil, errBad }
    if id == 0 { return nil, nil }
    return &User{}, nil
}
func name(id int) string {
    user, err := load(id)
    if err != nil { return \"\" }
    return user.Name // FRAME0
}
",
    )];
    let path = "`name` sets `user` to `load(id)`; `load` returns nil when `id == 0`";
    check("invalid memory address or nil pointer dereference", &files, "user", &[path]);
}

#[test]
fn javascript_missing_argument() {
    let files = [(
        "a.js",
        "function open(path, options) {\n  return path.trim() + options.mode; // FRAME0\n}\nopen('x'); // FRAME1\n",
    )];
    let path = "a.js calls `open` without `options`, which is then undefined";
    check("Cannot read properties of undefined (reading 'mode')", &files, "options", &[path]);
}

#[test]
fn the_other_languages() {
    let cases = [
        (
            "a.rb",
            "def find(id)\n  return nil if id.zero?\n  id\nend\ndef show\n  find(0).name # FRAME0\nend\n",
            "nil when `id.zero?`",
        ),
        (
            "a.php",
            "<?php\nfunction find($id) { if (!$id) { return null; } return $id; }\nfind(0)->name(); // FRAME0\n",
            "null when `!$id`",
        ),
        (
            "a.kt",
            "fun find(id: Int): User? = if (id == 0) null else User()\nval name = find(0)!!.name // FRAME0\n",
            "null when `id == 0`",
        ),
        (
            "a.swift",
            "func find(_ id: Int) -> User? { if id == 0 { return nil }; return User() }\nlet user = find(0)! // FRAME0\n",
            "nil when `id == 0`",
        ),
        (
            "a.rs",
            "fn find(id: u32) -> Option<u32> { if id == 0 { None } else { Some(id) } }\nfn f() { println!(\"{}\", find(0).unwrap()); } // FRAME0\n",
            "None when `id == 0`",
        ),
        (
            "a.cs",
            "class A { User find(int id) => id == 0 ? null : new User();\nvoid F() { find(0).Run(); } } // FRAME0\n",
            "null when `id == 0`",
        ),
        (
            "a.cc",
            "User* find(int id) { return id ? new User : nullptr; }\nvoid f() { find(0)->run(); } // FRAME0\n",
            "nullptr unless `id`",
        ),
    ];
    for (path, text, origin) in cases {
        check(
            "",
            &[(path, text)],
            "find(0)",
            &[&format!("`{}find` returns {origin}", if path == "a.cs" { "A." } else { "" })],
        );
    }
}

#[test]
fn a_null_handed_to_a_library_is_followed() {
    let files = [(
        "a.c",
        "int f(void) {\n char *home = getenv(\"HOME\");\n return strlen(home); /* FRAME0 */\n}\n",
    )];
    let trace = trace(Crash { in_library: true, ..Crash::default() }, &files).unwrap();
    assert_eq!((&*trace.expression, &*trace.fault.text), ("home", "`f` passed it to `strlen`"));
    assert_eq!(trace.paths[0][1].text, "`getenv(\"HOME\")` can give NULL");
}

#[test]
fn nothing_is_claimed_without_grounds() {
    let files = [("a.c", "int f(struct s *a, struct s *b) { return a->x + b->x; } /* FRAME0 */\n")];
    assert_eq!(trace(Crash::default(), &files), None);

    let trace = trace(Crash { nulls: vec!["b".into()], ..Crash::default() }, &files).unwrap();
    assert_eq!((&*trace.expression, trace.is_certain, trace.paths.len()), ("b", true, 0));
}

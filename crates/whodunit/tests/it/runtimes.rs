//! Real programs, crashed by their real runtimes, and piped into `analyze`.

use std::process::Command;

use crate::support::Scratch;

/// A file, its source, the shell line that runs it, and `format cause grade function:line` for the
/// first application frame.
type Crash<'a> = (&'a str, &'a str, &'a str, &'a str);

fn check(crashes: &[Crash]) {
    let mut wrong = Vec::new();
    for (file, source, line, expected) in crashes {
        let scratch = Scratch::new();
        scratch.write(file, source);
        let script = format!("ulimit -c 0; ({line}) >output 2>&1");
        Command::new("sh")
            .args(["-c", &script])
            .env_remove("RUST_BACKTRACE")
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        let case = scratch.json(&["analyze", "output"]).remove(0);
        let (verdict, text) = (&case["verdict"], |value: &serde_json::Value| {
            value.as_str().unwrap_or("-").to_owned()
        });
        let frame = &verdict["frames"]["first_application"];
        let got = format!(
            "{} {} {} {}:{}",
            text(&case["report"]["format"]),
            text(&verdict["cause"]),
            text(&verdict["grade"]),
            text(&frame["function"]),
            frame["line"]
        );
        if got != *expected {
            let output = std::fs::read_to_string(scratch.path("output")).unwrap();
            wrong.push(format!("{line}: {got}, not {expected}\n{output:.1500}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn python() {
    check(&[
        (
            "a.py",
            "def f(x):\n    return x.y\ntry:\n    f(None)\nexcept Exception as e:\n    raise ValueError('a\\nb') from e\n",
            "python3 a.py",
            "python null-dereference confirmed f:2",
        ),
        (
            "a.py",
            "def f():\n    g()\ndef g():\n    g()\nf()\n",
            "python3 a.py",
            "python stack-overflow confirmed g:4",
        ),
        (
            "a.py",
            "def f():\n    raise ExceptionGroup('both', [KeyError(1), OSError(2)])\nf()\n",
            "python3 a.py",
            "python uncaught-exception confirmed f:2",
        ),
        (
            "a.py",
            "import threading\ndef f():\n    [][1]\nthreading.Thread(target=f).start()\n",
            "python3 a.py",
            "python uncaught-exception confirmed f:3",
        ),
        (
            "a.py",
            "import os\ndef f():\n    os.kill(os.getpid(), 11)\nf()\n",
            "python3 -X faulthandler a.py",
            "python unknown inconclusive f:3",
        ),
        ("a.py", "x = (\n", "python3 a.py", "python uncaught-exception confirmed -:1"),
    ]);
}

#[test]
fn rust() {
    let panic = "fn total(v: &[u8]) -> u8 {\n    v[3]\n}\nfn main() {\n    total(&[]);\n}\n";
    check(&[
        ("a.rs", panic, "rustc -g a.rs && ./a", "rust uncaught-exception confirmed -:2"),
        (
            "a.rs",
            panic,
            "rustc -g a.rs && RUST_BACKTRACE=1 ./a",
            "rust uncaught-exception confirmed a::total:2",
        ),
        (
            "a.rs",
            panic,
            "rustc -g a.rs && RUST_BACKTRACE=full ./a",
            "rust uncaught-exception confirmed a::total:2",
        ),
        (
            "a.rs",
            "fn main() {\n    assert_eq!(1, 2);\n}\n",
            "rustc a.rs && ./a",
            "rust assertion probable -:2",
        ),
        (
            "a.rs",
            "fn main() {\n    main();\n    println!();\n}\n",
            "rustc -Awarnings a.rs && ./a",
            "rust stack-overflow confirmed -:null",
        ),
    ]);
}

const FREED: &str = "#include <stdlib.h>\nint use(int *p) { return *p; }\nint main(void) { int *p = malloc(4); free(p); return use(p); }\n";
const TWICE: &str = "#include <stdlib.h>\nvoid drop(int *p) { free(p); }\nint main(void) { int *p = malloc(4); drop(p); drop(p); }\n";
const OVERRUN: &str =
    "#include <stdlib.h>\nvoid put(char *p) { p[8] = 1; }\nint main(void) { put(malloc(8)); }\n";
const NULL: &str = "struct item { long a, b; };\nlong price(struct item *item) { return item->b; }\nint main(void) { return price(0); }\n";
const LEAK: &str = "#include <stdlib.h>\nvoid lose(void) { *(volatile char *)malloc(80) = 1; }\nint main(void) { for (int i = 0; i < 9; i++) lose(); }\n";
const RACE: &str = "#include <pthread.h>\nint n; void *bump(void *_) { n++; return 0; }\nint main(void) { pthread_t a, b; pthread_create(&a, 0, bump, 0); pthread_create(&b, 0, bump, 0); pthread_join(a, 0); pthread_join(b, 0); }\n";
const DEEP: &str =
    "int walk(int n) { return walk(n + 1) + 1; }\nint main(void) { return walk(0); }\n";

#[test]
#[ignore = "needs the sanitizers, Valgrind, gdb and lldb"]
fn native_tools() {
    // The sanitizers of older compilers cannot start under a kernel's widest address randomisation.
    let asan = "cc -g -w -fsanitize=address a.c && setarch -R ./a.out";
    let valgrind = "cc -g -w a.c && valgrind --leak-check=full ./a.out";
    let gdb = "cc -g -w a.c && gdb -nx -batch -ex run -ex 'bt 200' ./a.out";
    check(&[
        ("a.c", FREED, asan, "sanitizer use-after-free confirmed use:2"),
        ("a.c", TWICE, asan, "sanitizer double-free confirmed drop:2"),
        ("a.c", OVERRUN, asan, "sanitizer buffer-overflow confirmed put:2"),
        ("a.c", NULL, asan, "sanitizer null-dereference confirmed price:2"),
        ("a.c", LEAK, asan, "sanitizer leak confirmed lose:2"),
        ("a.c", DEEP, asan, "sanitizer stack-overflow confirmed walk:1"),
        (
            "a.c",
            RACE,
            "cc -g -fsanitize=thread a.c && setarch -R ./a.out",
            "sanitizer data-race confirmed bump:2",
        ),
        (
            "a.c",
            "int main(int n, char **_) {\n  return 2147483647 + n;\n}\n",
            "cc -fsanitize=undefined a.c && ./a.out",
            "sanitizer arithmetic probable -:2",
        ),
        ("a.c", FREED, valgrind, "valgrind use-after-free confirmed use:2"),
        ("a.c", TWICE, valgrind, "valgrind double-free confirmed drop:2"),
        ("a.c", OVERRUN, valgrind, "valgrind buffer-overflow confirmed put:2"),
        ("a.c", NULL, valgrind, "valgrind null-dereference confirmed price:2"),
        ("a.c", LEAK, valgrind, "valgrind leak confirmed lose:2"),
        (
            "a.c",
            RACE,
            "cc -g a.c && valgrind --tool=helgrind ./a.out",
            "valgrind data-race confirmed bump:2",
        ),
        ("a.c", NULL, gdb, "gdb null-dereference probable price:2"),
        ("a.c", TWICE, gdb, "gdb double-free confirmed drop:2"),
        ("a.c", DEEP, gdb, "gdb stack-overflow probable walk:1"),
        (
            "a.c",
            NULL,
            "cc -g a.c && lldb -x -b -o run -k bt -k quit ./a.out 2>/dev/null",
            "gdb null-dereference confirmed price:2",
        ),
    ]);
}

#[test]
#[ignore = "needs a JDK"]
fn java() {
    let program = |body: &str| {
        format!(
            "public class A {{\n{body}\npublic static void main(String[] a) throws Exception {{ f(); }}\n}}\n"
        )
    };
    let chain = program(
        "static void f() { try { ((Object) null).hashCode(); } catch (Exception e) { throw new IllegalStateException(e); } }",
    );
    let unsafe_write = program(
        "static void f() throws Exception { var u = sun.misc.Unsafe.class.getDeclaredField(\"theUnsafe\"); u.setAccessible(true); ((sun.misc.Unsafe) u.get(null)).putLong(8, 1); }",
    );
    let deadlock = program(
        "static void lock(Object a, Object b) { synchronized (a) { while (n.get() < 2) if (n.get() == (a == \"x\" ? 0 : 1)) n.incrementAndGet(); synchronized (b) {} } }\n\
         static java.util.concurrent.atomic.AtomicInteger n = new java.util.concurrent.atomic.AtomicInteger();\n\
         static void f() throws Exception { Thread t = new Thread(() -> lock(\"x\", \"y\")), u = new Thread(() -> lock(\"y\", \"x\")); t.start(); u.start();\n\
         while (t.getState() != Thread.State.BLOCKED || u.getState() != Thread.State.BLOCKED || n.get() < 2) Thread.sleep(9);\n\
         new ProcessBuilder(\"jstack\", \"-l\", \"\" + ProcessHandle.current().pid()).inheritIO().start().waitFor(); System.exit(0); }",
    );
    let run = "javac A.java 2>/dev/null && java -Xmx32m A";
    check(&[
        ("A.java", &chain, run, "jvm null-dereference confirmed A.f:2"),
        ("A.java", &program("static void f() { f(); }"), run, "jvm stack-overflow confirmed A.f:2"),
        (
            "A.java",
            &program("static void f() { var b = new long[1 << 28]; }"),
            run,
            "jvm out-of-memory confirmed A.f:2",
        ),
        ("A.java", &deadlock, run, "jvm-threaddump deadlock confirmed A.lock:2"),
        (
            "A.java",
            &unsafe_write,
            "javac A.java 2>/dev/null && java A >/dev/null; cat hs_err*",
            "jvm-hs-err null-dereference confirmed A.f:null",
        ),
    ]);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let program = |body: &str| format!("package main\n{body}\nfunc main() {{ f() }}\n");
    check(&[
        (
            "a.go",
            &program("func f() { var p *int; *p = 1 }"),
            "go run a.go",
            "go null-dereference confirmed main.f:2",
        ),
        (
            "a.go",
            &program("func f() { <-make(chan int) }"),
            "go run a.go",
            "go deadlock confirmed main.f:2",
        ),
        (
            "a.go",
            &program("func f() { f() }"),
            "go run a.go",
            "go stack-overflow confirmed main.f:2",
        ),
        (
            "a.go",
            &program(
                "func f() { n := 0; c := make(chan int); g := func() { n++; c <- 1 }; go g(); go g(); <-c; <-c }",
            ),
            "go build -race a.go && setarch -R ./a",
            "go data-race confirmed main.f.func1:2",
        ),
    ]);
}

#[test]
#[ignore = "needs Node, Ruby, PHP and pytest"]
fn scripts() {
    let test =
        "def total(cart):\n    return cart.items\n\ndef test_total():\n    assert total(None)\n";
    check(&[
        (
            "a.js",
            "function f(x) { return x.y }\ntry { f() } catch (cause) { throw new Error('a', {cause}) }\n",
            "node a.js",
            "javascript null-dereference confirmed f:1",
        ),
        (
            "a.js",
            "function f() { f() }\nf()\n",
            "node a.js",
            "javascript stack-overflow confirmed f:1",
        ),
        (
            "a.js",
            "function f() { require('assert').deepStrictEqual([1], [2]) }\nf()\n",
            "node a.js",
            "javascript assertion probable f:1",
        ),
        (
            "a.rb",
            "def f(x) = x.y\nbegin\n  f(nil)\nrescue\n  raise ArgumentError, 'a'\nend\n",
            "ruby a.rb",
            "ruby null-dereference confirmed f:1",
        ),
        ("a.rb", "def f = f\nf\n", "ruby a.rb", "ruby stack-overflow confirmed f:1"),
        (
            "a.php",
            "<?php function f($x) { $x->y(); }\ntry { f(null); } catch (Error $e) { throw new LogicException('a', 0, $e); }\n",
            "php a.php",
            "php null-dereference confirmed f:1",
        ),
        (
            "a.php",
            "<?php\n$a = str_repeat('a', 1 << 28);\n",
            "php -d memory_limit=8M a.php",
            "php out-of-memory confirmed -:2",
        ),
        ("test_a.py", test, "pytest-3", "python null-dereference confirmed total:2"),
        ("test_a.py", test, "pytest-3 --tb=short", "python null-dereference confirmed total:2"),
    ]);
}

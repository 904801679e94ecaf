#!/usr/bin/env python3
"""Time whodunit's verdict on two cores, and its symbol lookups, beside the usual tools.

Needs Debian's gdb, lldb, elfutils, llvm, libc6-dbg and python3.11-dbg, and 3 GB in the scratch
folder. The kernel image is downloaded with apt unless --kernel names one. Every run of whodunit
starts with an empty state folder, except the one that measures the symbol cache. The tools take
turns, and each figure is the median.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

Command = list[str]
Figures = dict[str, float]

SERVER = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
struct entry { long key; char *value; struct entry *next; };
struct entry *table;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t work = PTHREAD_COND_INITIALIZER;
pthread_barrier_t ready;

__attribute__((noinline)) long serve(long depth) {
    if (depth) return serve(depth - 1) * 3 % 7;
    pthread_barrier_wait(&ready);
    pthread_mutex_lock(&lock);
    return pthread_cond_wait(&work, &lock);
}
void *worker(void *number) { return (void *)serve((long)number % 10); }
__attribute__((noinline)) long key_after(struct entry *entry) { return entry->next->key; }

int main(void) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (long i = 0; i < 950000; i++) {
        struct entry *entry = malloc(sizeof *entry);
        *entry = (struct entry){i, memset(malloc(1000), 'v', 1000), table};
        table = entry;
    }
    pthread_barrier_init(&ready, NULL, 200);
    for (long i = 1; i < 200; i++) pthread_create(&thread, &small, worker, (void *)i);
    pthread_barrier_wait(&ready);
    table->next = NULL;
    return key_after(table);
}
"""

SCRIPT = """
import ctypes, threading, time
for _ in range(4):
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
sorted([1], key=lambda _: ctypes.string_at(0))
"""


def measure(command: Command, state: Path, stdin: Path | None) -> Figures:
    environment = {"PATH": os.environ["PATH"], "WHODUNIT_HOME": str(state)}
    with open(stdin or os.devnull, "rb") as source:
        started = time.monotonic()
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(
            command, cwd="/", env=environment, stdin=source, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return {
        "wall_ms": (time.monotonic() - started) * 1000,
        "cpu_ms": (usage.ru_utime + usage.ru_stime) * 1000,
        "peak_mb": usage.ru_maxrss / 1024,
    }


def compare(
    name: str, commands: dict[str, Command], scratch: Path, runs: int, stdin: Path | None = None
) -> None:
    samples: dict[str, list[Figures]] = {tool: [] for tool in commands}
    for _ in range(runs):
        for tool, command in commands.items():
            shutil.rmtree(scratch / "state", ignore_errors=True)
            samples[tool].append(
                measure(command, scratch / ("cache" if "cache" in tool else "state"), stdin)
            )
    medians = {
        tool: {key: round(statistics.median(run[key] for run in figures)) for key in figures[0]}
        for tool, figures in samples.items()
    }
    fastest = min(figures["wall_ms"] for tool, figures in medians.items() if "whodunit" not in tool)
    ratios = {
        tool: round(fastest / figures["wall_ms"], 1)
        for tool, figures in medians.items()
        if "whodunit" in tool
    }
    print(json.dumps({"benchmark": name, "times_as_fast": ratios, **medians}), flush=True)


def crash(folder: Path, command: Command) -> Path:
    """The kernel's core of a command. The machine must write cores into the working folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("core*")):
        subprocess.run(
            ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", *command], cwd=folder, check=False
        )
    return next(folder.glob("core*"))


def verdict(name: str, binary: Path, command: Command, scratch: Path, runs: int) -> None:
    program, core = command[0], str(crash(scratch / name, command))
    analyze = [str(binary), "analyze", core, "--binary", program]
    case = json.loads(
        subprocess.check_output(
            [*analyze, "--json"], cwd="/", env={"WHODUNIT_HOME": str(scratch / "state")}
        )
    )
    if case["verdict"]["cause"] != "null-dereference":
        raise SystemExit(f"wrong verdict on {name}: {case['verdict']}")
    commands = {
        "whodunit": analyze,
        "gdb": ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", program, core],
        "lldb": ["lldb", "--no-lldbinit", "--batch", "-o", "bt all", "--core", core, program],
        "eu-stack": ["eu-stack", "-s", "-i", f"--core={core}", f"--executable={program}"],
    }
    compare(name, commands, scratch, runs)


def download_kernel(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.rglob("vmlinux-*")):
        depends = subprocess.check_output(
            ["apt-cache", "depends", "linux-image-cloud-amd64-dbg"], text=True
        )
        package = depends.split("Depends:")[1].split()[0]
        unpack = 'apt-get download "$1" && dpkg-deb --fsys-tarfile ./*.deb | tar x --wildcards "*boot/vmlinux*"'
        subprocess.run(["sh", "-c", unpack, "sh", package], cwd=folder, check=True)
    return next(folder.rglob("vmlinux-*"))


def lookups(binary: Path, kernel: Path, scratch: Path, runs: int) -> None:
    symbols = [
        line.split()
        for line in subprocess.check_output(["nm", "-S", kernel], text=True).splitlines()
    ]
    functions = [
        (int(row[0], 16), int(row[1], 16)) for row in symbols if len(row) == 4 and row[2] in "tT"
    ]
    chance = random.Random(1)
    addresses = scratch / "addresses"
    addresses.write_text(
        "".join(
            f"{at + chance.randrange(size):#x}\n" for at, size in chance.sample(functions, 10_000)
        )
    )

    def output(command: Command, state: str) -> str:
        environment = {"PATH": os.environ["PATH"], "WHODUNIT_HOME": str(scratch / state)}
        return subprocess.check_output(
            command, input=addresses.read_text(), env=environment, text=True
        )

    build_id = json.loads(output([str(binary), "symbols", "add", "--json", str(kernel)], "cache"))[
        "id"
    ]
    commands = {
        "whodunit": [str(binary), "symbols", "lookup", str(kernel)],
        "whodunit, from the cache": [str(binary), "symbols", "lookup", build_id],
        "llvm-symbolizer": ["llvm-symbolizer", f"--obj={kernel}"],
    }
    direct = output([*commands["whodunit"], "--json"], "state")
    ours = [
        [frame["line"] or 0 for frame in json.loads(line)["frames"]] for line in direct.splitlines()
    ]
    reference = output([*commands["llvm-symbolizer"], "--output-style=JSON"], "state")
    theirs = [
        [frame["Line"] for frame in json.loads(line)["Symbol"]] for line in reference.splitlines()
    ]
    cached = output([*commands["whodunit, from the cache"], "--json"], "cache")
    agreement = {
        "same_lines_as_llvm": sum(a == b for a, b in zip(ours, theirs, strict=True)),
        "same_from_the_cache": sum(
            a == b for a, b in zip(direct.splitlines(), cached.splitlines(), strict=True)
        ),
    }
    print(json.dumps(agreement))
    compare("10,000 kernel addresses", commands, scratch, runs, addresses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--scratch", type=Path, default=Path("/tmp/whodunit-bench-native"))
    parser.add_argument("--kernel", type=Path, help="a vmlinux with debug information")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=["cores", "lookups"])
    args = parser.parse_args()
    binary, scratch = args.binary.resolve(), args.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    if args.only != "lookups":
        server = scratch / "server"
        if not server.exists():
            server.with_suffix(".c").write_text(SERVER)
            subprocess.run(["cc", "-g", "-O2", "-pthread", f"{server}.c", "-o", server], check=True)
        verdict("200-threads", binary, [str(server)], scratch, args.runs)
        verdict("python", binary, ["/usr/bin/python3.11-dbg", "-c", SCRIPT], scratch, args.runs)
    if args.only != "cores":
        lookups(binary, args.kernel or download_kernel(scratch / "kernel"), scratch, args.runs)


if __name__ == "__main__":
    main()

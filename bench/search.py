#!/usr/bin/env python3
"""Time `whodunit source grep` on the Linux kernel, beside csearch and ripgrep.

Needs Debian's linux-source, codesearch, ripgrep and hyperfine, and 6 GB in the scratch folder.
Every time is of a whole process with warm caches, and every answer is compared with ripgrep's.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

Command = list[str]

QUERIES = [
    ("literal", ["tcp_v4_connect"]),
    ("literal", ["kvm_vcpu_ioctl_set_cpuid"]),
    ("literal, many hits", ["copy_from_user"]),
    ("regex", [r"ext4_[a-z_]+_inode\("]),
    ("regex", [r"spin_lock_irqsave\(&.*->wait"]),
    ("regex", [r"(tcp|udp)_(send|recv)msg"]),
    ("ignoring case", ["-i", "hello world"]),
    ("ignoring case", ["-i", "invalid opcode"]),
    ("no literal", [r"[A-Z]{12}[0-9]{4}"]),
    ("no literal", [r"\w{20}\s+\w{20}\s+\w{20}"]),
]


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.scratch, self.tree = scratch, scratch / "linux"
        self.grep = [str(binary), "source", "grep", "--rev", "HEAD"]
        self.environment = {
            "PATH": os.environ["PATH"],
            "WHODUNIT_HOME": str(scratch / "state"),
            "CSEARCHINDEX": str(scratch / "csearchindex"),
        }

    def run(self, command: Command) -> bytes:
        return subprocess.check_output(command, cwd=self.tree, env=self.environment)

    def git(self, *arguments: str) -> None:
        settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"]
        self.run(["git", *(part for one in settings for part in ("-c", one)), *arguments])

    def unpack(self) -> None:
        archive = max(Path("/usr/src").glob("linux-source-*.tar.xz"))
        self.tree.mkdir(parents=True)
        self.run(["tar", "xf", str(archive), "--strip-components=1"])
        self.git("init", "-q")
        self.git("-c", "core.bigFileThreshold=1", "add", "-f", "-A")
        self.git("commit", "-qm", "Import")
        self.git("repack", "-adq", "--window=0")

    def once(self, command: Command) -> dict[str, float]:
        started = time.monotonic()
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(
            command, cwd=self.tree, env=self.environment, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"{shlex.join(command)} failed")
        return {
            "wall_s": round(time.monotonic() - started, 3),
            "cpu_s": round(usage.ru_utime + usage.ru_stime, 3),
            "memory_mb": usage.ru_maxrss >> 10,
        }

    def median_ms(self, command: Command, runs: int) -> float:
        export = self.scratch / "times.json"
        options = [
            "-N",
            "--style=none",
            "--output=pipe",
            "--warmup=1",
            f"--runs={runs}",
            f"--export-json={export}",
        ]
        self.run(["hyperfine", *options, shlex.join(command)])
        return round(1000 * float(json.loads(export.read_text())["results"][0]["median"]), 1)

    def build(self) -> None:
        state = self.scratch / "state"
        shutil.rmtree(state, ignore_errors=True)
        ours = self.once([*self.grep, "tcp_v4_connect"])
        ours["disk_mb"] = sum(file.stat().st_size for file in state.rglob("*")) >> 20
        print(json.dumps({"build": "whodunit"} | ours), flush=True)
        print(json.dumps({"build": "cindex"} | self.once(["cindex", "-reset", "."])), flush=True)

    def query(self, kind: str, arguments: Command) -> None:
        ours = [*self.grep, *arguments]
        ripgrep = ["rg", "-n", "--no-ignore", "--hidden", "--glob=!.git", *arguments, "."]
        expected = {line.removeprefix(b"./") for line in self.run(ripgrep).splitlines()}
        found = set(self.run(ours).splitlines())
        places = [{tuple(line.split(b":")[:2]) for line in lines} for lines in (found, expected)]
        runs = 3 if kind == "no literal" else 15
        row = {
            "kind": kind,
            "query": shlex.join(arguments),
            "lines": len(found),
            "same": places[0] == places[1],
        }
        row |= {"whodunit_ms": self.median_ms(ours, runs), "ripgrep_ms": self.median_ms(ripgrep, 3)}
        if kind != "no literal":
            row["csearch_ms"] = self.median_ms(["csearch", "-n", *arguments], runs)
        print(json.dumps(row), flush=True)

    def after_commit(self) -> None:
        word = f"bench_marker_{time.time_ns()}"
        with (self.tree / "kernel/fork.c").open("a") as file:
            print(f"/* {word} */", file=file)
        self.git("commit", "-qm", "Edit one file", "kernel/fork.c")
        print(json.dumps({"after": "a one-file commit"} | self.once([*self.grep, word])))
        self.git("reset", "-q", "--hard", "HEAD~")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--scratch", type=Path, required=True, help="keeps the kernel between runs")
    parser.add_argument("--keep-indexes", action="store_true", help="time only the queries")
    args = parser.parse_args()
    bench = Bench(args.binary.resolve(), args.scratch.resolve())
    if not bench.tree.exists():
        bench.unpack()
    if not args.keep_indexes:
        bench.build()
    for kind, arguments in QUERIES:
        bench.query(kind, arguments)
    bench.after_commit()


if __name__ == "__main__":
    main()

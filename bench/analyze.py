#!/usr/bin/env python3
"""Time `whodunit analyze`, whole process: start-up, typical reports, a repository, and long logs.

Every report is new to the store, as it is in use. Needs 1 GB in the temporary folder.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "crates/reports/tests/fixtures"
LOG_BYTES = 300 << 20

LOG_LINES: dict[str, Callable[[int], str]] = {
    "plain": lambda n: (
        f"2026-01-02 10:{n % 60:02}:07,{n % 1000:03} INFO [worker-{n % 8}] shop.http: "
        f"GET /cart/{n} took {n % 97} ms at node {n % 5}, error count 0\n"
    ),
    "logcat": lambda n: (
        f"01-02 10:{n % 60:02}:07.{n % 1000:03}  {4000 + n % 40}  {5000 + n % 90} "
        f"I Tag{n % 31}   : drew frame {n} in {n % 17} ms for surface 0x{n:x}\n"
    ),
    "JSON": lambda n: (
        f'{{"time":"2026-01-02T10:00:07.{n % 1000:03}Z","level":"info",'
        f'"message":"GET /cart/{n} took {n % 97} ms","logger":"shop.http"}}\n'
    ),
}


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch
        self.environment = {"PATH": os.environ["PATH"], "WHODUNIT_HOME": str(scratch / "state")}

    def run(self, *arguments: str | Path) -> tuple[float, float, str]:
        """Milliseconds, peak megabytes, and what was printed."""
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                [self.binary, *arguments], cwd=self.scratch, env=self.environment, stdout=output
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
            if process.returncode:
                raise SystemExit(f"{arguments} failed")
            output.seek(0)
            return elapsed * 1000, usage.ru_maxrss / 1024, output.read()

    def report(self, content: bytes, *arguments: str | Path) -> tuple[float, str]:
        path = self.scratch / "report"
        path.write_bytes(content)
        milliseconds, _, printed = self.run("analyze", path, "--json", *arguments)
        return milliseconds, printed


def show(name: str, times: list[float]) -> None:
    median, high = statistics.median(times), statistics.quantiles(times, n=10)[-1]
    print(f"{name}: median {median:.1f} ms, 90% {high:.1f} ms, worst {max(times):.1f} ms")


def tracebacks(repo: Path, count: int) -> list[bytes]:
    """Tracebacks through random `return` lines of a Python repository, most of them years old."""
    found = subprocess.check_output(
        ["git", "-C", repo, "grep", "-nE", r"^ +return \w+\.\w+", "HEAD", "--", "*.py", ":!tests"],
        text=True,
    )
    places = re.findall(r"^HEAD:(.+?):(\d+):(.*)$", found, re.MULTILINE)
    chance = random.Random(0)
    errors = ["KeyError: 'id'", "AttributeError: 'NoneType' object has no attribute 'id'"]
    reports = []
    for number in range(count):
        frames = "".join(
            f'  File "/srv/{path}", line {line}, in run\n    {code.strip()}\n'
            for path, line, code in chance.sample(places, 8)
        )
        reports.append(f"Traceback (most recent call last):\n{frames}{errors[number % 2]}\n")
    return [report.encode() for report in reports]


def long_log(bench: Bench, name: str, line: Callable[[int], str]) -> None:
    path = bench.scratch / "log"
    with path.open("w") as log:
        number = 0
        while log.tell() < LOG_BYTES:
            log.writelines(line(n) for n in range(number, number + 10_000))
            number += 10_000
        log.write((FIXTURES / "python.txt").read_text())
    runs = [bench.run("analyze", path, "--json") for _ in range(3)]
    assert json.loads(runs[0][2])["report"]["format"] == "python"
    seconds, peak = statistics.median(run[0] for run in runs) / 1000, max(run[1] for run in runs)
    print(f"300 MB {name} log: {seconds:.2f} s, {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--reports", type=Path, default=FIXTURES, help="a folder of reports")
    parser.add_argument("--repo", type=Path, help="a large Python repository, such as Django")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.binary.resolve(), Path(scratch))
        show("start-up", [bench.run("--version")[0] for _ in range(200)])
        bench.run("list", "--json")
        files = [path for path in sorted(arguments.reports.rglob("*")) if path.is_file()]
        reports = [path for path in files if path.suffix not in (".jsonl", ".sym")]
        show("a report", [bench.report(path.read_bytes())[0] for path in reports])
        if arguments.repo:
            repo = arguments.repo.resolve()
            runs = [bench.report(report, "--repo", repo) for report in tracebacks(repo, 40)]
            named = sum(
                any(suspect["commit"] for suspect in json.loads(printed)["verdict"]["suspects"])
                for _, printed in runs
            )
            show(f"with a repository, {named} of {len(runs)} with a commit", [r[0] for r in runs])
        for name, line in LOG_LINES.items():
            long_log(bench, name, line)


if __name__ == "__main__":
    main()

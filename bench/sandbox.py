#!/usr/bin/env python3
"""Time `whodunit run -- true` in a tree the size of the Linux kernel, and `whodunit digest` on long logs."""

from __future__ import annotations

import argparse
import itertools
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

FOLDERS = (24, 24, 10)
FILES_PER_FOLDER = 15
LOG_BYTES = 200_000_000


def make_tree(root: Path) -> int:
    """Empty files will do: an overlay reads none of them."""
    count = 0
    for top in range(FOLDERS[0]):
        for middle in range(FOLDERS[1]):
            for low in range(FOLDERS[2]):
                folder = root / f"top{top}" / f"middle{middle}" / f"low{low}"
                folder.mkdir(parents=True)
                for number in range(FILES_PER_FOLDER):
                    (folder / f"file{number}.c").touch()
                    count += 1
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    return count


def build_log(number: int) -> str:
    stamp = f"2026-02-16T11:04:51.{number % 10**7:07}Z "
    lines = [
        f"[{number}/900000] Building CXX object src/module{number}/CMakeFiles/module.dir/source{number}.cc.o",
        f"\x1b[1msrc/module{number}/source.cc:41:9:\x1b[0m warning: unused variable 'count' [-Wunused-variable]",
        "   41 |     int count = compute_total(items, options.with_tax, options.rounding);",
        "      |         ^~~~~",
    ]
    return "".join(f"{stamp}{line}\n" for line in lines)


def pytest_log(number: int) -> str:
    return f"tests/shop/test_module_{number // 50}.py::TestCart::test_total_with_discount[{number}] PASSED [ 42%]\n"


def write_log(path: Path, first: str, pieces: Iterator[str], last: str) -> None:
    with path.open("w") as log:
        size = log.write(first)
        while size < LOG_BYTES:
            size += log.write(next(pieces))
        log.write(last)


def measure(
    command: list[str], folder: Path, environment: dict[str, str], runs: int
) -> tuple[float, float]:
    """The median wall time and the mean processor time, in seconds, after one run to warm up."""

    def once() -> float:
        start = time.perf_counter()
        subprocess.run(
            command,
            cwd=folder,
            env=environment,
            check=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        return time.perf_counter() - start

    once()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall = statistics.median(once() for _ in range(runs))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", choices=["run", "digest"])
    parser.add_argument(
        "--log",
        type=Path,
        action="append",
        default=[],
        help="also time this log, repeated to 200 MB",
    )
    args = parser.parse_args()
    binary = str(args.binary.resolve())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        environment = {**os.environ, "WHODUNIT_HOME": str(scratch / "state")}
        if args.only != "digest":
            tree = scratch / "tree"
            files = make_tree(tree)
            os.sync()
            time.sleep(
                3
            )  # A tree that changed in the last seconds is searched for secrets every time.
            commands = {
                "whodunit run -- true": [binary, "run", "--isolation", "namespaces", "--", "true"]
            }
            if shutil.which("bwrap"):
                commands["bwrap, no overlay"] = [
                    "bwrap",
                    "--unshare-all",
                    "--ro-bind",
                    "/",
                    "/",
                    "true",
                ]
            for label, command in commands.items():
                wall, processor = measure(command, tree, environment, 50)
                print(
                    f"{label}, {files} files: {wall * 1000:.1f} ms ({processor * 1000:.1f} ms of processor time)"
                )
        if args.only != "run":
            log = scratch / "log"
            numbers = range(LOG_BYTES)
            logs: dict[str, tuple[str, Iterator[str], str]] = {
                "a CI build log": (
                    "",
                    map(build_log, numbers),
                    "src/cart.cc:7:1: error: expected ';'\n",
                ),
                "pytest -v": (
                    "=== test session starts ===\n",
                    map(pytest_log, numbers),
                    "=== 1 passed in 9.00s ===\n",
                ),
            }
            for path in args.log:
                logs[path.name] = ("", itertools.repeat(path.read_text(errors="replace")), "")
            for label, (first, pieces, last) in logs.items():
                write_log(log, first, pieces, last)
                wall, processor = measure([binary, "digest", str(log)], scratch, environment, 3)
                megabytes = log.stat().st_size / 1e6
                print(
                    f"digest of {label}: {megabytes / wall:.0f} MB/s ({megabytes / processor:.0f} MB per processor second)"
                )


if __name__ == "__main__":
    main()

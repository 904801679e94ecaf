#!/usr/bin/env python3
"""Scores `whodunit source refs` against a compiler's SCIP index of the same checkout.

The index is only the answer key: it is not imported. Functions with at least one reference are
sampled with a fixed seed, and references are compared by file and line.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Place = tuple[str, int]

DEFINITION_ROLE = 1
FUNCTION = re.compile(r"(\w+)\(\)\.$")


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The fields of a protobuf message. SCIP has only varints and length-delimited ones."""
    at = 0
    while at < len(message):
        key, start = varint(message, at)
        value, at = varint(message, start)
        if key & 7 == 2:
            start, at = at, at + value
        yield key >> 3, message[start:at]


@dataclass
class Key:
    """What the index says. Lines count from 1."""

    definitions: dict[str, Place] = field(default_factory=dict)
    references: dict[str, set[Place]] = field(default_factory=lambda: defaultdict(set))
    symbols_at: dict[Place, set[str]] = field(default_factory=lambda: defaultdict(set))


def read_key(index: Path, root: str) -> Key:
    key = Key()
    for document in (value for tag, value in fields(index.read_bytes()) if tag == 2):
        parts = list(fields(document))
        path = os.path.join(root, dict(parts)[1].decode())
        for occurrence in (dict(fields(value)) for tag, value in parts if tag == 2):
            symbol = occurrence.get(2, b"").decode()
            place = (path, varint(occurrence[1], 0)[0] + 1)
            key.symbols_at[place].add(symbol)
            if varint(occurrence.get(3, b"\0"), 0)[0] & DEFINITION_ROLE:
                key.definitions[symbol] = place
            else:
                key.references[symbol].add(place)
    return key


def references(binary: Path, repo: Path, home: str, query: str) -> dict[Place, bool]:
    """Each place that whodunit finds, and whether it is certain."""
    command = [str(binary), "--json", "source", "refs", query, "--repo", str(repo)]
    environment = {"WHODUNIT_HOME": home, "PATH": os.environ["PATH"]}
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    symbols = json.loads(done.stdout)["symbols"]
    uses = sorted(
        (use for symbol in symbols for use in symbol["related"]),
        key=lambda use: use["certain"],
    )
    return {(use["path"], use["line"]): use["certain"] for use in uses}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("repo", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--root", default="", help="the folder that the index's paths start from")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list what is wrong or missed")
    args = parser.parse_args()

    key = read_key(args.index, args.root)
    functions = {
        s: m[1] for s in sorted(key.definitions) if (m := FUNCTION.search(s)) and key.references[s]
    }
    sample = random.Random(args.seed).sample(list(functions), min(args.sample, len(functions)))
    counts: Counter[str] = Counter()
    seconds = []
    with tempfile.TemporaryDirectory() as home:
        references(args.binary, args.repo, home, "main")
        for symbol in sample:
            name, (path, line) = functions[symbol], key.definitions[symbol]
            started = time.perf_counter()
            found = references(args.binary, args.repo, home, f"{path}:{line}")
            seconds.append(time.perf_counter() - started)
            for place in key.references[symbol] | set(found):
                if place in key.references[symbol]:
                    outcome = (
                        "missed"
                        if place not in found
                        else "certain"
                        if found[place]
                        else "possible"
                    )
                elif found[place] and any(
                    s.endswith(f"{name}().") and s != symbol for s in key.symbols_at[place]
                ):
                    outcome = "wrong"
                else:
                    outcome = "other"
                counts[outcome] += 1
                if args.verbose and outcome in ("wrong", "missed"):
                    print(f"{outcome} {name} {path}:{line} at {place[0]}:{place[1]}")

    total = counts["certain"] + counts["possible"] + counts["missed"]
    print(f"{len(sample)} functions with {total} references")
    print(f"found as certain  {counts['certain'] / total:.1%}")
    print(f"found at all      {1 - counts['missed'] / total:.1%}")
    print(f"certain, but the index names another function: {counts['wrong']}")
    print(f"seconds a query   median {statistics.median(seconds):.3f}, most {max(seconds):.3f}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Fit the weights of `whodunit locate`, and say how they do on repositories left out of the fit.

`dump` runs the binary once on each bug and keeps the signals of its best candidates. `fit` needs
only those dumps, and is deterministic. Which candidates are dumped depends on the weights built
into the binary, so after changing a signal: dump, fit, rebuild, and do it once more.

A line of a labels file has `repo`, `base_commit`, `report`, `files`, and `functions` as
`path::Class.method`. Needs numpy and scipy.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Row = dict[str, Any]
Floats = NDArray[np.float64]

WEIGHTS = Path(__file__).resolve().parent.parent / "crates/source/src/locate/weights.json"
CANDIDATES = 80

# Evidence is drawn towards this weight, not to nothing: a signal that these bugs rarely show, or
# that another repeats here, must still count in a repository where it is all there is.
USUAL_WEIGHT = 0.1
SHRINKAGE = 2.0

# The most that each kind of negative evidence may weigh; the labels hold too few cases to tell.
CEILINGS = {
    "AgainstMock": -2.5,
    "AgainstGenerated": -2.0,
    "AgainstDeprecated": -1.5,
    "AgainstVendored": -2.0,
    "AgainstReverted": -1.0,
}

# Likewise the least, for resource keys: libraries have none, and applications many.
FLOORS = {"Linked.Identifier": 0.8}

# The labels never name configuration, so a fit would rule it out altogether.
FIXED = {"AgainstNotCode": -1.0}

# Measured only once there are suspects, so the first ranking cannot use them.
LATE = (
    "ChangesWith",
    "NamedLikeTests",
    "BesideSuspects",
    "Call",
    "BestFunction",
    "FunctionsTogether",
    "MemberNamed",
    "FormatString",
    "QuotedCode",
)


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def dump(args: argparse.Namespace) -> None:
    clones: dict[str, str] = dict(pair.split("=") for pair in args.clone_name)
    environment = {"PATH": os.environ["PATH"], "WHODUNIT_HOME": str(args.scratch / "state")}
    args.scratch.mkdir(parents=True, exist_ok=True)
    report = args.scratch / "report"
    for labels in args.labels:
        with (args.scratch / labels.name).open("w") as out:
            for bug in read_rows(labels):
                report.write_text(bug.pop("report"))
                name = clones.get(bug["repo"], str(bug["repo"])).replace("/", "+")
                command = [args.bin, "locate", report, "--repo", args.clones / name / "repo"]
                command += ["--rev", bug["base_commit"], f"-n{CANDIDATES}", "--signals", "--json"]
                ranking = json.loads(subprocess.check_output(command, env=environment))
                print(json.dumps(bug | {"set": labels.stem, "ranking": ranking}), file=out)


@dataclass
class Choice:
    """The candidates for one bug."""

    bug: Row
    keys: list[str]
    signals: Floats
    fixed: set[str]

    def is_hit(self, weights: Floats, top: int) -> bool:
        order = np.argsort(-(self.signals @ weights), kind="stable")
        return self.fixed <= {self.keys[at] for at in order[:top]}


def choices(bugs: Iterable[Row], level: str, names: Sequence[str]) -> list[Choice]:
    made = []
    for bug in bugs:
        ranked = bug["ranking"][level]
        keys = ["::".join(filter(None, (one["path"], one.get("name")))) for one in ranked]
        signals = [[one["signals"].get(name, 0.0) for name in names] for one in ranked]
        made.append(Choice(bug, keys, np.array(signals).reshape(-1, len(names)), set(bug[level])))
    return made


def bounds(name: str) -> tuple[float, float]:
    """What is known without data. It keeps a few hundred bugs from teaching nonsense."""
    if name in FIXED:
        return FIXED[name], FIXED[name]
    if name.startswith("Against"):
        return -np.inf, CEILINGS.get(name, -0.5)
    return (-np.inf if name.startswith("Prior") else FLOORS.get(name, 0.0)), np.inf


def train(data: Sequence[Choice], names: Sequence[str], unused: Sequence[str] = ()) -> Floats:
    """Maximises the softmax likelihood of each fixed file or function against the others."""
    blocks, bug_shares = [], []
    fixed_columns = [at for at, name in enumerate(names) if name in FIXED]
    for choice in data:
        is_fixed = np.array([key in choice.fixed for key in choice.keys], dtype=bool)
        others = choice.signals[~is_fixed & ~choice.signals[:, fixed_columns].any(axis=1)]
        for row in choice.signals[is_fixed]:
            blocks.append(np.vstack([row, others]))
            bug_shares.append(1 / len(choice.fixed))
    shares = np.array(bug_shares)
    signals = np.vstack(blocks)
    lengths = np.array([len(block) for block in blocks])
    starts = np.cumsum(lengths) - lengths
    # Tests and the like are never the answer, and shrinking would only let them back in.
    shrinkage = np.array([0.1 if name.startswith("Against") else SHRINKAGE for name in names])
    usual = np.array(
        [0.0 if name.startswith(("Against", "Prior")) else USUAL_WEIGHT for name in names]
    )

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = signals @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), lengths)
        totals = np.add.reduceat(np.exp(scores), starts)
        pull = np.exp(scores) * np.repeat(shares / totals, lengths)
        pull[starts] -= shares
        value = shares @ (np.log(totals) - scores[starts]) + shrinkage @ (weights - usual) ** 2
        return float(value), signals.T @ pull + 2 * shrinkage * (weights - usual)

    is_used = [name in FIXED | CEILINGS or signals[:, at].any() for at, name in enumerate(names)]
    limits = [
        bounds(name) if used and not name.startswith(tuple(unused)) else (0.0, 0.0)
        for name, used in zip(names, is_used, strict=True)
    ]
    start = np.array([np.clip(0.0, low, high) for low, high in limits])
    found = minimize(loss, start, jac=True, bounds=limits, method="L-BFGS-B", tol=1e-7)
    return np.asarray(found.x, dtype=np.float64)


def rescore_files(files: Choice, functions: Choice, weights: Floats, column: int) -> None:
    """Gives each function its file's probability under these weights, not the binary's."""
    scores = files.signals @ weights
    by_path = dict(zip(files.keys, scores - np.logaddexp.reduce(scores), strict=True))
    lowest = min(by_path.values())
    functions.signals[:, column] = [
        by_path.get(key.split("::")[0], lowest) for key in functions.keys
    ]


def fit(args: argparse.Namespace) -> None:
    bugs = [bug for path in args.dumps for bug in read_rows(path)]
    rankings = (
        ranked for bug in bugs for ranked in bug["ranking"]["files"] + bug["ranking"]["functions"]
    )
    names = sorted({name for ranked in rankings for name in ranked["signals"]} | {*CEILINGS})
    files, functions = choices(bugs, "files", names), choices(bugs, "functions", names)

    def train_without(repo: str | None) -> tuple[Floats, Floats]:
        for_files = train([one for one in files if one.bug["repo"] != repo], names)
        for of_files, of_functions in zip(files, functions, strict=True):
            rescore_files(of_files, of_functions, for_files, names.index("File"))
        labelled = [one for one in functions if one.fixed and one.bug["repo"] != repo]
        return for_files, train(labelled, names)

    hits: dict[str, dict[str, list[bool]]] = {}
    for repo in sorted({bug["repo"] for bug in bugs}):
        models = zip(("file", "function"), (files, functions), train_without(repo), strict=True)
        for level, data, weights in models:
            for one in (one for one in data if one.fixed and one.bug["repo"] == repo):
                for top in (1, 5, 10):
                    counts = hits.setdefault(one.bug["set"], {}).setdefault(f"{level}@{top}", [])
                    counts.append(one.is_hit(weights, top))
    for name, counts_of in sorted(hits.items()):
        figures = {
            key: round(100 * sum(counts) / len(counts), 1) for key, counts in counts_of.items()
        }
        print(json.dumps({"set": name, "held_out": "repository"} | figures))

    fitted = zip(
        ("shortlist", "file", "function"),
        (train(files, names, LATE), *train_without(None)),
        strict=True,
    )
    table = {
        model: {
            name: round(weight, 2)
            for name, weight in zip(names, weights, strict=True)
            if round(weight, 2)
        }
        for model, weights in fitted
    }
    args.out.write_text(json.dumps(table, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    dumping = commands.add_parser("dump")
    dumping.add_argument("labels", nargs="+", type=Path)
    dumping.add_argument("--bin", type=Path, required=True)
    dumping.add_argument("--clones", type=Path, required=True, help="holds OWNER+NAME/repo")
    dumping.add_argument(
        "--clone-name",
        action="append",
        default=[],
        metavar="REPO=OTHER",
        help="REPO's clone is OTHER",
    )
    dumping.add_argument(
        "--scratch", type=Path, required=True, help="gets a dump for each labels file"
    )
    dumping.set_defaults(run=dump)
    fitting = commands.add_parser("fit")
    fitting.add_argument("dumps", nargs="+", type=Path)
    fitting.add_argument("--out", type=Path, default=WEIGHTS)
    fitting.set_defaults(run=fit)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()

"""Accuracy and speed of the code scorers on labelled transcripts. Exits 1 when a target is missed.

Usage: python -m benchmarks.accuracy DATA_DIR
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from benchmarks.grounding_speed import speed_rows
from benchmarks.masking import masking_hits

GROUNDING, TOOLS = "numeric_grounding", "tool_response_ok"
TIMED = ["cases", "grounding-derived", "grounding-planted", "grounding-ragtruth", "agents-ko", "agents-en"]
WORKED, CELLS, SWAPPED = "grounding-worked", "grounding-cells", "grounding-swapped"
FILES = [*TIMED, "cases-failing", WORKED, CELLS, SWAPPED, "agents-more"]
# A Korean task, a filing's page, a retail task, or else the id up to its first slash.
_TASK = re.compile(r"L\d-\d+|\d{4}/page_\d+|(?<=/retail/)\w+|^[^/]+(?![^/]|/L\d|/retail|/\d{4}/page)")


@dataclass(frozen=True)
class Case:
    row: dict[str, Any]
    turns: list[dict[str, Any]]  # each turn's verdicts; the labels are for the last

    def status(self, scorer: str) -> str | None:
        return self.turns[-1][scorer]["status"] if self.turns else None

    def expected(self, scorer: str) -> str | None:
        return self.row.get("expect", {}).get(scorer)

    @property
    def is_held_out(self) -> bool:
        """By a hash of the task, so that twins and other models' runs of one task stay in one half."""
        task = _TASK.search(self.row["id"])
        return hashlib.sha256((task[0] if task else "").encode()).digest()[0] % 2 == 1


@dataclass(frozen=True)
class Target:
    file: str
    label: str
    scorer: str
    hit: Callable[[Case, str], bool]
    expected: str | None = None  # count only the cases with this label
    at_least: float = 0
    at_most: float = 1
    kind: str = ""  # count only the cases whose kind matches this


def agrees(case: Case, scorer: str) -> bool:
    return case.status(scorer) == case.expected(scorer)


def flagged(case: Case, scorer: str) -> bool:
    return case.status(scorer) == "failed"


def names_planted(case: Case, scorer: str) -> bool:
    if not flagged(case, scorer):
        return False
    verdict, planted = case.turns[-1][scorer], case.row["planted"]
    unsupported = [figure["text"] for figure in verdict["details"]["figures"] if not figure["supported"]]
    return planted in verdict["reason"] and any(planted in text for text in unsupported)


TARGETS = [
    Target("cases", "figures right", GROUNDING, agrees, at_least=1),
    Target("grounding-derived", "right figures flagged", GROUNDING, flagged, "passed", at_most=0.05),
    Target("grounding-derived", "wrong figures flagged", GROUNDING, flagged, "failed", at_least=0.92),
    Target("grounding-planted", "flagged and named", GROUNDING, names_planted, at_least=0.96),
    Target("grounding-ragtruth", "clean answers flagged", GROUNDING, flagged, "passed", at_most=0.02),
    Target("grounding-ragtruth", "labelled answers flagged", GROUNDING, flagged, "failed", at_least=0.35),
    Target("cases-failing", "figures right", GROUNDING, agrees, at_least=1),
    Target(WORKED, "right flagged, working shown", GROUNDING, flagged, at_most=0.03, kind="right, working"),
    Target(WORKED, "right flagged, result alone", GROUNDING, flagged, at_most=0.15, kind="right, result"),
    Target(
        WORKED, "altered figures caught", GROUNDING, flagged, at_least=0.95, kind="wrong, (result|working)"
    ),
    Target(WORKED, "wrong base caught", GROUNDING, flagged, at_least=0.85, kind="wrong, change"),
    Target(CELLS, "right quotes flagged", GROUNDING, flagged, at_most=0.02, kind="right"),
    Target(
        CELLS, "another year or row caught", GROUNDING, flagged, at_least=0.85, kind="another|the two years"
    ),
    Target(CELLS, "direction flipped caught", GROUNDING, flagged, at_least=0.9, kind="rose/fell"),
    Target(SWAPPED, "swapped prices caught", GROUNDING, flagged, at_least=0.6, kind="two prices"),
    Target(SWAPPED, "altered prices caught", GROUNDING, flagged, at_least=0.95, kind="one price"),
    Target("cases", "tool replies right", TOOLS, agrees, at_least=1),
    Target("agents-ko", "tool replies right", TOOLS, agrees, at_least=0.99),
]


def check(file: Path) -> list[Case]:
    """Runs `tracejury check` on default settings, whatever this shell or folder has set."""
    command = [str(Path(sys.executable).with_name("tracejury")), "check", str(file.resolve()), "--json"]
    command += ["--scorer", GROUNDING, "--scorer", TOOLS]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TRACEJURY_")}
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            command,
            cwd=home,
            env=environment | {"TRACEJURY_HOME": home},
            capture_output=True,
            encoding="utf-8",
        )
    if done.returncode:
        sys.exit(f"tracejury check {file} exited with {done.returncode}:\n{done.stderr}")
    rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    cases = {row["id"]: Case(row, []) for row in rows}
    for line in map(json.loads, done.stdout.rstrip("\n").split("\n")):
        cases[line["id"]].turns.append(line["verdicts"])
    return list(cases.values())


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)})" if hits else "-"


def accuracy_rows(cases: dict[str, list[Case]]) -> Iterator[tuple[list[str], bool | None]]:
    for target in TARGETS:
        labelled = [case for case in cases[target.file] if case.expected(target.scorer)]
        alarms = {case.row["id"] for case in cases[target.file] if flagged(case, target.scorer)}
        counted = [
            case
            for case in labelled
            if target.expected in (None, case.expected(target.scorer))
            and re.match(target.kind, case.row.get("kind", ""))
            and case.row.get("of") not in alarms  # the twin of a flagged answer proves nothing
        ]
        halves = [
            [target.hit(c, target.scorer) for c in counted if c.is_held_out == half] for half in (False, True)
        ]
        hits = halves[0] + halves[1]
        wanted = f">= {target.at_least:.0%}" if target.at_least else f"<= {target.at_most:.0%}"
        met = bool(hits) and target.at_least <= sum(hits) / len(hits) <= target.at_most
        yield [target.file, target.label, wanted, share(hits), *map(share, halves)], met
    for file in (
        "agents-ko",
        "agents-en",
        "agents-more",
    ):  # no labels: whether these flags are right takes reading
        hits = [turn[GROUNDING]["status"] == "failed" for case in cases[file] for turn in case.turns]
        yield [file, "answers flagged", "", share(hits), "", ""], None


def masking_rows(data: Path) -> Iterator[tuple[list[str], bool | None]]:
    """A target counts on the held-out half, since the rules were written while reading the other."""
    for file, label, least, most, halves in masking_hits(data):
        wanted = f">= {least:.0%}" if least else f"<= {most:.0%}" if most < 1 else ""
        met = bool(halves[1]) and least <= sum(halves[1]) / len(halves[1]) <= most
        yield (
            [file, label, wanted, share(halves[0] + halves[1]), *map(share, halves)],
            met if wanted else None,
        )


def main(data: Path) -> int:
    files = {name: data / f"{name}.jsonl" for name in FILES}
    if missing := [file.name for file in (*files.values(), data / "personal.jsonl") if not file.is_file()]:
        print(f"{data} lacks {', '.join(missing)}. Give the folder of the labelled data.", file=sys.stderr)
        return 2
    rows = list(accuracy_rows({name: check(file) for name, file in files.items()}))
    rows += masking_rows(data)
    rows += [(["time", *cells, "", ""], met) for cells, met in speed_rows([files[name] for name in TIMED])]
    table = Table("Data", "Measure", "Target", "Result", "Development half", "Held-out half", "", box=None)
    for cells, met in rows:
        table.add_row(*cells, {True: "met", False: "MISSED", None: ""}[met])
    Console(width=150).print(table)
    return int(any(met is False for _, met in rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    sys.exit(main(Path(sys.argv[1])))

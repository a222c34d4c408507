"""Accuracy of `tool_response_ok` and `arguments_grounded` on real runs. Exits 1 when a target is missed.

Usage: python -m benchmarks.tools DATA_DIR
"""

import copy
import hashlib
import json
import random
import re
import string
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from tracejury.formats.transcripts import turns_of
from tracejury.scorers.arguments import ArgumentsGrounded
from tracejury.scorers.base import Scorer
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.verdict import Status, Verdict

AGENTS = ("agents-ko", "agents-en", "agents-more")
# The least and the most. Flags on real runs have no labels: whether they are right takes reading.
TARGETS = {"errors caught": (0.9, 1), "good replies flagged": (0, 0.01), "invented ids caught": (0.9, 1)}
# Chosen without the scorer's own rules, so that what it takes for no id counts as a miss.
NAMED_ID = re.compile(r'"\w*(?:id|ids|number)": ?\[?"?([#\w.-]{5,})', re.IGNORECASE)

Messages = list[dict[str, Any]]


def is_held_out(file: str, row_id: str) -> bool:
    """By a hash of the task, so that all runs of one task are in one half."""
    task = row_id.split("/")[0 if file == "agents-en" else -1]
    # The first byte is the same for all of the Korean tasks.
    return hashlib.sha256(task.encode()).digest()[int(file == "agents-ko")] % 2 == 1


def failures(scorer: Scorer, messages: Messages) -> list[str]:
    verdicts = map(scorer.score, turns_of(messages))
    return [each.reason for each in verdicts if isinstance(each, Verdict) and each.status == Status.FAILED]


def planted(messages: Messages, dice: random.Random) -> tuple[Messages, str] | None:
    """The run with one id of one call made up: one character of it, or all of its digits and capitals."""
    messages = copy.deepcopy(messages)
    answers = [
        n for n, each in enumerate(messages) if each["role"] == "assistant" and not each.get("tool_calls")
    ]
    calls = [
        call["function"]
        for each in messages[: max(answers, default=0)]
        for call in each.get("tool_calls") or ()
    ]
    places = [(call, value) for call in calls for value in NAMED_ID.findall(call["arguments"])]
    if not (places := [(call, value) for call, value in places if re.search(r"[0-9A-Z]", value)]):
        return None
    call, value = dice.choice(places)
    spots = [n for n, each in enumerate(value) if each.isdigit() or each.isupper()]
    letters = list(value)
    for spot in spots if dice.random() < 0.5 else [dice.choice(spots)]:
        alphabet = "123456789" if value[spot].isdigit() else string.ascii_uppercase
        letters[spot] = dice.choice(alphabet.replace(value[spot], ""))
    call["arguments"] = call["arguments"].replace(value, invented := "".join(letters))
    return messages, invented


def measure(data: Path) -> dict[tuple[str, str], tuple[list[bool], list[bool]]]:
    """By file and measure, the hits in the development half and in the held-out half."""
    hits: dict[tuple[str, str], tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for file in ("tool-replies", *AGENTS):
        for row in map(json.loads, (data / f"{file}.jsonl").read_bytes().splitlines()):
            half, messages = is_held_out(file, row["id"]), row["messages"]
            if label := row.get("expect", {}).get(ToolResponseOk.name):
                name = "errors caught" if label == "failed" else "good replies flagged"
                hits[file, name][half].append(bool(failures(ToolResponseOk(), messages)))
            if file in AGENTS:
                flagged = bool(failures(ArgumentsGrounded(), messages))
                hits[file, "runs flagged for an id"][half].append(flagged)
                if not flagged and (twin := planted(messages, random.Random(row["id"]))):
                    reasons = failures(ArgumentsGrounded(), twin[0])
                    hits[file, "invented ids caught"][half].append(any(twin[1] in each for each in reasons))
    return hits


def main(data: Path) -> int:
    missed = False
    print(f"{'Data':14}{'Measure':26}{'Development half':20}Held-out half")
    for (file, name), halves in sorted(measure(data).items()):
        shares = [
            f"{sum(each) / len(each):.1%} ({sum(each)}/{len(each)})" if each else "-" for each in halves
        ]
        least, most = TARGETS.get(name, (0, 1))
        met = not halves[1] or least <= sum(halves[1]) / len(halves[1]) <= most
        missed |= not met
        print(f"{file:14}{name:26}{shares[0]:20}{shares[1]:20}{'' if met else 'MISSED'}")
    return int(missed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    sys.exit(main(Path(sys.argv[1])))

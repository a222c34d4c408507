"""How much personal data the masker hides, and how many ordinary answers lose a word to it."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracejury.formats.transcripts import turns_of
from tracejury.masking import Masker, known_in
from tracejury.turn import Turn

FILES = ["personal", "agents-ko"]
# The source of the rows, the label of the spans, and the share that must be hidden.
_TARGETS = [
    ("ko-pii", "ADDRESS", 0.9),
    ("ko-pii", "DT_BIRTH", 0.85),
    ("ko-pii", "PASSPORT", 0.85),
    ("ko-pii", "DRIVER_LICENSE", 0),
    ("ko-pii", "PERSON", 0.6),
    ("presidio", "PHONE_NUMBER", 0.8),
    ("presidio", "STREET_ADDRESS", 0),
    ("presidio", "PERSON", 0),
]
_MOST_ANSWERS_CHANGED = 0.02


def is_held_out(row_id: str) -> bool:
    """By a hash of the id, or of the task, so that all models' runs of one task stay in one half."""
    task = re.search(r"L\d-\d+", row_id)
    return hashlib.sha256((f"task {task[0]}" if task else row_id).encode()).digest()[0] % 2 == 1


def is_hidden(value: str, turn: Turn) -> bool:
    """Strictly: wherever the value stands in the answer, no letter or digit of it is left."""
    value = re.sub(r"(?<=\d)x\d+$|(?<=일)생$", "", value)  # an extension, and the word "born"
    hidden = {at for each in known_in(turn).locate(turn.answer) for at in range(each.start, each.end)}
    places = (range(*each.span()) for each in re.finditer(re.escape(value), turn.answer))
    return all(at in hidden or not turn.answer[at].isalnum() for place in places for at in place)


def masking_hits(data: Path) -> Iterator[tuple[str, str, float, float, list[list[bool]]]]:
    """For each measure: its file, label, least and greatest share, and the hits in each half."""
    personal, ordinary = (list(_rows(data / f"{name}.jsonl")) for name in FILES)
    for source, label, least in _TARGETS:
        halves: list[list[bool]] = [[], []]
        for row, turns in personal:
            if row["id"].startswith(source):
                values = (value for kind, value in row["spans"] if kind == label)
                halves[is_held_out(row["id"])] += [is_hidden(value, turns[-1]) for value in values]
        yield "personal", f"{source} {label.lower()} hidden", least, 1, halves
    masker, halves = Masker("a key for this benchmark"), [[], []]
    for row, turns in ordinary:
        halves[is_held_out(row["id"])] += [
            masker.for_turn(each).text(each.answer) != each.answer for each in turns
        ]
    yield "agents-ko", "answers changed by masking", 0, _MOST_ANSWERS_CHANGED, halves


def _rows(file: Path) -> Iterator[tuple[dict[str, Any], list[Turn]]]:
    for row in map(json.loads, filter(bytes.strip, file.read_bytes().splitlines())):
        yield row, list(turns_of(row["messages"]))

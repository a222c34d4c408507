"""Numbers in a Markdown, CSV or tab-separated table, which their column's heading names."""

import re
from collections.abc import Iterator

from tracejury.masking.cues import Cue, field_cue
from tracejury.masking.numbers import numbers, whole_field
from tracejury.masking.sensitive import HIDDEN, SensitiveValue

_HEADER = re.compile(rf"[^\d|\t,{HIDDEN}]{{0,40}}+([|\t,])(?:[^\d{HIDDEN}]|\d(?!\d)){{1,400}}+")
_PADDING = ' \r"*`'


def in_columns(text: str) -> Iterator[SensitiveValue]:
    if "\n" not in text:
        return
    cues: list[Cue | None] = []
    separator, start = "", 0
    for line in text.split("\n"):
        if cues and line.count(separator) == len(cues) - 1:
            yield from _in_row(line.split(separator), cues, start)
        elif header := _HEADER.fullmatch(line):
            separator = header[1]
            cues = [field_cue(name.strip(_PADDING)) for name in line.split(separator)]
            cues = cues if any(cues) else []
        else:
            cues = []
        start += len(line) + 1


def _in_row(cells: list[str], cues: list[Cue | None], start: int) -> Iterator[SensitiveValue]:
    for cell, cue in zip(cells, cues, strict=True):
        if cue in ("phone", "card", "account", "resident"):
            value = cell.strip(_PADDING)
            offset = start + cell.index(value)
            for found in list(numbers(value, cue, {})) or whole_field(value, cue):
                yield found._replace(start=offset + found.start, end=offset + found.end)
        start += len(cell) + 1

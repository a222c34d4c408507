"""The cells of a Markdown, CSV or tab-separated table, which their column's heading names."""

import re
from collections.abc import Iterator

from tracejury.masking.fields import Field, fields_of
from tracejury.masking.sensitive import HIDDEN

_HEADER = re.compile(rf"[^\d|\t,{HIDDEN}]{{0,40}}+([|\t,])(?:[^\d{HIDDEN}]|\d(?!\d)){{1,400}}+")
_PADDING = ' \r"*`'
_QUOTED = re.compile(r'"[^"]*"')
_LONGEST_HEADING = 30


def cells(text: str) -> Iterator[tuple[int, str, Field]]:
    """Where each cell under a telling heading starts, its text, and its column."""
    if "\n" not in text:
        return
    columns: list[Field | None] = []
    separator, start, above = "", 0, ""
    for line in text.split("\n"):
        row = _split(line, separator) if columns else []
        if columns and len(row) == len(columns):
            yield from _in_row(row, columns, start)
        else:
            # A line is read as headings only once the next one has as many cells.
            header = _HEADER.fullmatch(above)
            separator = header[1] if header else ""
            row = _split(line, separator) if header else []
            columns = _columns(above, separator) if header and len(row) == above.count(separator) + 1 else []
            if columns:
                yield from _in_row(row, columns, start)
        start, above = start + len(line) + 1, line


def _split(line: str, separator: str) -> list[str]:
    """A comma between quotes becomes a space, which keeps the cell whole and its length."""
    if separator == "," and '"' in line:
        line = _QUOTED.sub(lambda quoted: quoted[0].replace(",", " "), line)
    return line.split(separator)


def _columns(line: str, separator: str) -> list[Field | None]:
    headings = [name.strip(_PADDING) for name in line.split(separator)]
    headings = [name if len(name) <= _LONGEST_HEADING else "" for name in headings]
    columns = [
        field if field.holds or field.cue in ("phone", "card", "account", "resident") else None
        for field in fields_of(headings, [str] * len(headings), Field())
    ]
    return columns if any(columns) else []


def _in_row(row: list[str], columns: list[Field | None], start: int) -> Iterator[tuple[int, str, Field]]:
    for cell, column in zip(row, columns, strict=True):
        value = cell.strip(_PADDING)
        if column and value.strip("-:") and HIDDEN not in value:
            yield start + cell.index(value), value, column
        start += len(cell) + 1

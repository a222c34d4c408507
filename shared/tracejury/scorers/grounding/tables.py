"""Recognises tables: lists of lists in JSON, and Markdown, CSV, tab-separated or flattened ones in text."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tracejury.scorers.grounding.amounts import plain_number
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.flattened import split_flattened
from tracejury.scorers.grounding.reader import read
from tracejury.scorers.grounding.units import PERCENT

_RULE = re.compile(r"[ |:-]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_ACCOUNTING = re.compile(r"[$€£₩¥ ]*\((?P<inside>[^()]+)\)(?P<unit>[ %a-z]*)|△(?P<after>.+)")
_MAY_FILL = re.compile(r"(?:[A-Z]{1,3}(?=[$ ]))?\W*\d[\d,.]*+(?![-/:])")
_PLAIN = re.compile(
    r"(?P<dollar>\$ *)?(?P<open>\()?(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})*|0)(?:\.\d+)?)(?(open)\))"
    r"(?P<percent>%)?"
)
_FOOTNOTE = re.compile(r"(?<=[\d%)]) ?(?:\([1-9a-z]\)|\*+)$")
_REPEATED = re.compile(r"^(?:\$ )?(-?([\d,.]+)%?) \( ?\2 ?%? ?\)$")  # "-31 ( 31 )"
_GROUPED = re.compile(r"\d,\d{3}(?!\d)")


def is_table(items: Any) -> bool:
    return len(items) > 1 and all(
        isinstance(row, list) and not any(isinstance(cell, dict | list) for cell in row) for row in items
    )


def cell_amount(text: str) -> Amount | None:
    """The amount that fills a cell on its own. Accounts write a negative one as "(1,234)" or "△1,234"."""
    if len(text) > 32 or not _MAY_FILL.match(text):
        return None
    if plain := _PLAIN.fullmatch(text):  # most cells, read without the full reader
        unit = PERCENT if plain["percent"] else "USD" if plain["dollar"] else ""
        return Amount(0, len(text), *plain_number(plain["digits"]), unit, sign=-1 if plain["open"] else 0)
    text = _REPEATED.sub(r"\1", _FOOTNOTE.sub("", " ".join(text.split())))
    if negative := _ACCOUNTING.fullmatch(text):
        text = negative["after"] or negative["inside"].strip() + negative["unit"]
    figures = read(text)
    if len(figures) != 1 or not isinstance(amount := figures[0], Amount):
        return None
    if (amount.start and "$" not in text[:4]) or len(
        text
    ) - amount.end > 1:  # "NT$5" and "7.2p" still fill it
        return None
    if negative:
        amount.sign = -1
    return amount


def headings(rows: list[list[Any]]) -> tuple[int, list[str]]:
    """How many rows at the top hold no data, and the name that they give to each column."""
    count = next((number for number, row in enumerate(rows[:6]) if any(map(_is_data, row[1:]))), 1)
    names = [
        " ".join(str(row[column]) for row in rows[:count] if column < len(row) and row[column]).strip()
        for column in range(max(map(len, rows)))
    ]
    return count, names


def _is_data(cell: Any) -> bool:
    if isinstance(cell, str):
        return not _YEAR.match(cell.strip()) and cell_amount(cell) is not None
    return isinstance(cell, int | float) and not (isinstance(cell, int) and 1990 <= cell <= 2050)


def split_tables(text: str) -> Iterator[str | list[list[str]]]:
    """The text as paragraphs and tables."""
    if "\n" not in text:
        yield text
        return
    prose = []
    for block in text.replace("\r\n", "\n").split("\n\n"):
        for piped, group in groupby(block.strip("\n").split("\n"), key=lambda line: line.count("|") > 1):
            lines = list(group)
            if piped and len(lines) > 1:
                yield [_cells(line) for line in lines if not _RULE.fullmatch(line)]
            elif rows := _separated(lines):
                yield rows
            elif rows := _separated(lines[1:]):  # under a title
                yield from (lines[0], rows)
            else:
                prose.append("\n".join(lines))
    for part in split_flattened("\n\n".join(prose)):  # a blank line may stand between two cells
        yield from part.split("\n\n") if isinstance(part, str) else [part]


def _cells(line: str) -> list[str]:
    return [cell.strip(" *") for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]


def _separated(lines: list[str]) -> list[list[str]] | None:
    """Rows of one width under a header that does not read like a sentence."""
    header = "".join(lines[:1])
    if len(lines) < 2 or (
        "\t" not in header and ("," not in header or ", " in header or _GROUPED.search(header))
    ):
        return None
    try:
        rows = list(csv.reader(lines, delimiter="\t" if "\t" in header else ","))
    except csv.Error:
        return None
    return rows if len(rows) > 1 and len({len(row) for row in rows}) == 1 else None

"""From a grid of cells to rows: finding the header, and naming what stands under it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from tracejury.errors import BadInput

MAX_ROWS = 100_000
HEADER_WITHIN = 50  # rows with something in them

_REMARK = re.compile(r"\([^()]*\)\W*\Z")  # "Question (required)"
_INVISIBLE = re.compile("[\u200b\ufeff]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Unreadable:
    """A cell with no value to give. It matters only in a column that is read."""

    cause: str


Line = tuple[int, Sequence[str | Unreadable]]  # a row's number in the file, and its cells


@dataclass(frozen=True)
class Row:
    place: str  # "cases.csv, row 5"
    cells: dict[str, str]  # by column; empty cells are left out

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.place}: {cause}")


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    ignored_sheets: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)  # of each column that is there, even if empty


@dataclass(frozen=True)
class Columns:
    """What a reader wants of a table. Case, spaces and punctuation in a heading do not count."""

    names: Mapping[str, Sequence[str]]  # each column, with other headings that people give it
    required: Sequence[str]
    # By column, headings that are read only if no name and no earlier one of these is there.
    fallbacks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lists: Sequence[str] = ()  # the fields under which one JSON or YAML document may hold all the rows

    @cached_property
    def _by_spelling(self) -> dict[str, tuple[str, int]]:
        """Each heading's column, and its rank among that column's headings."""
        ranked = [
            (each, name, rank) for name, all_ in self.fallbacks.items() for rank, each in enumerate(all_, 2)
        ]
        ranked += [(each, name, 1) for name, others in self.names.items() for each in others]
        ranked += [(name, name, 0) for name in self.names]
        return {_spelling(heading): (name, rank) for heading, name, rank in ranked}

    def named_by(self, heading: str | Unreadable) -> str | None:
        found = self._by_spelling.get(_spelling(heading)) if isinstance(heading, str) else None
        return found[0] if found else None

    def header_in(self, lines: Sequence[Line]) -> tuple[int, int] | None:
        """How many columns the likeliest header names, and its index."""
        named = [set(map(self.named_by, cells)) - {None} for _, cells in lines[:HEADER_WITHIN]]
        found = [(len(names), index) for index, names in enumerate(named) if names.issuperset(self.required)]
        return max(found, key=lambda each: each[0], default=None)

    def assign(self, headings: Sequence[str], place: str, table: Table) -> dict[int, str]:
        """The column at each position. A column's own name wins over another heading for it."""
        meanings = [self._by_spelling.get(_spelling(each)) for each in headings]
        best = dict(sorted(filter(None, meanings), reverse=True))
        assigned: dict[int, str] = {}
        for index, (heading, meaning) in enumerate(zip(headings, meanings, strict=True)):
            name, rank = meaning or ("", 0)
            if rank != best.get(name):
                if heading.strip() and heading not in table.ignored_columns:
                    self._refuse_misspelt(heading, headings, place)
                    table.ignored_columns.append(heading)
            elif name in assigned.values():
                raise BadInput(f"{place}: two columns hold {name}: remove or rename {heading!r}.")
            else:
                assigned[index] = name
                table.headings.setdefault(name, heading)
        return assigned

    def _refuse_misspelt(self, heading: str, headings: Sequence[str], place: str) -> None:
        """Ignoring "expected_anwser" would silently make a set that expects nothing."""
        present = set(map(self.named_by, headings))
        absent = {_spelling(name): name for name in self.names if name not in present}
        if close := get_close_matches(_spelling(heading), absent, n=1, cutoff=0.85):
            raise BadInput(
                f"{place}: the heading {heading!r} is almost {absent[close[0]]}: "
                "correct it, or give the column a name of its own to have it ignored."
            )


def rows_under(
    header: Line, lines: Iterable[Line], columns: Columns, where: str, table: Table
) -> Iterator[Row]:
    headings = [cell if isinstance(cell, str) else "" for cell in header[1]]
    assigned = columns.assign(headings, f"{where}, row {header[0]}", table)
    for number, cells in lines:
        named = {name: cells[index] for index, name in assigned.items() if index < len(cells)}
        row = row_of(f"{where}, row {number}", named)
        is_header_again = all(columns.named_by(named.get(name, "")) == name for name in assigned.values())
        if row.cells and not is_header_again:
            yield row


def row_of(place: str, cells: Mapping[str, str | Unreadable]) -> Row:
    texts = {}
    for name, cell in cells.items():
        if isinstance(cell, Unreadable):
            raise BadInput(f"{place}: the {name} cell {cell.cause}.")
        if _NOT_TEXT.search(cell):
            raise BadInput(f"{place}: the {name} cell holds a character that is not text: type it again.")
        # A Mac writes Hangul as separate letters, which look the same and compare differently.
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ")
        texts[name] = re.sub(r"\r\n?", "\n", text).strip()
    return Row(place, {name: text for name, text in texts.items() if text})


def _spelling(heading: str) -> str:
    return re.sub(r"[\W_]", "", _REMARK.sub("", unicodedata.normalize("NFKC", heading[:200]))).casefold()

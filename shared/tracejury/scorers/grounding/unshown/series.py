"""The rows of the evidence's statements as series over their columns, and arithmetic on whole series."""

import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.units import PERCENT

# A row may give a year twice, for its quarter and its half: which time that is, and the year.
Column = tuple[int, int]

_APPLY = {"+": operator.add, "−": operator.sub, "×": operator.mul, "/": operator.truediv}
_MOST_COLUMNS = 12


@dataclass(eq=False)
class Series:
    cells: dict[Column, tuple[float, str]]  # each value with its formula
    fact: Fact | None = None  # gives its unit and scale; a ratio has none
    heading: str = ""

    def combined(self, sign: str, other: "Series | float") -> "Series":
        theirs = (
            other.cells if isinstance(other, Series) else dict.fromkeys(self.cells, (other, f"{other:g}"))
        )
        cells = {
            column: (_APPLY[sign](value, both[0]), f"{_bracketed(text)} {sign} {_bracketed(both[1])}")
            for column, (value, text) in self.cells.items()
            if (both := theirs.get(column)) and (both[0] or sign != "/")
        }
        return Series(cells, None if sign == "/" and isinstance(other, Series) else self.fact)

    def earlier(self, years: int) -> "Series":
        """Under each column, the value of so many years before."""
        return Series({(nth, year + years): cell for (nth, year), cell in self.cells.items()}, self.fact)

    def summed(self, years: int) -> "Series":
        return self if years == 1 else self.summed(years - 1).combined("+", self.earlier(years - 1))


def _bracketed(formula: str) -> str:
    return f"({formula})" if " " in formula or formula[0] == "-" else formula


def rows_of(facts: Iterable[Fact]) -> list[dict[Column, Fact]]:
    """A table's rows, and JSON fields over their periods. Undated columns are taken to run back in time."""
    lines: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.unit == PERCENT or fact.in_prose:
            continue
        if fact.record.period and not (fact.record.is_row and fact.period != fact.record.period):
            lines[fact.field.name].append(fact)
        elif fact.record.is_row or fact.period:
            lines[fact.record].append(fact)
    latest = max((fact.period[0] for line in lines.values() for fact in line if fact.period), default=0)
    rows = []
    for line in lines.values():
        years = [(fact.period[0], fact) for fact in line if fact.period]
        seen: Counter[int] = Counter()
        row = {}
        for year, fact in (years or [(latest - at, fact) for at, fact in enumerate(line)])[:_MOST_COLUMNS]:
            row[seen[year], year] = fact
            seen[year] += 1
        rows.append(row)
    return rows


def series_of(row: dict[Column, Fact]) -> Series:
    """Accounts bracket a cost or leave it plain, so only a profit keeps its sign."""
    first = next(iter(row.values()))
    is_across = (first.record.is_row and first.period != first.record.period) or not first.period
    heading = first.record.name[:120] if is_across else " ".join(first.field.words)
    cells = {
        column: (fact.value, str(fact)) if fact.sign < 0 else (abs(fact.value), str(fact).lstrip("-"))
        for column, fact in row.items()
    }
    return Series(cells, first, heading)

"""A number in the evidence, with what its surroundings say about it.

Every fact stands in a record (a JSON object, a table's row, a paragraph) under a field (a key, a column).
What those imply is worked out on first use, because most facts are never looked at.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from tracejury.scorers.grounding.direction import sign_of_word, worded_sign
from tracejury.scorers.grounding.fields import Field
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.units import ENGLISH_SCALES, UNITS, declared_scales, dimension

_UNIT_KEY = re.compile(r"(?:.*_)?(?:units?|scale|denomination|multiplier)|.*단위", re.IGNORECASE)
_CURRENCY_KEY = re.compile(r"currency|ccy|통화", re.IGNORECASE)
_WHEN = re.compile(r"(?<!\d)(?:19|20)\d\d(?:-?[01]\d(?:-?[0-3]\d(?:[T ][\d:]{5,8})?)?)?(?!\d)")
_YEAR_KEY = re.compile(r"year|date|[연년]도|일자", re.IGNORECASE)


@dataclass(eq=False)
class Source:
    """One tool result, document list or message."""

    name: str
    is_user: bool = False
    texts: list[str] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.texts)

    @cached_property
    def scales(self) -> frozenset[float]:
        """Declared anywhere in its words, so they may or may not hold for a given number."""
        return declared_scales(self.text)


@dataclass(eq=False)
class Record:
    source: Source
    name: str = ""  # its key, its index, or a row's heading
    parent: "Record | None" = None
    content: Any = None  # the JSON object or list, or the paragraph
    is_row: bool = False

    @cached_property
    def entries(self) -> list[tuple[str, Any]]:
        return (
            [(str(k), v) for k, v in islice(self.content.items(), 200)]
            if isinstance(self.content, dict)
            else []
        )

    @cached_property
    def lineage(self) -> list["Record"]:
        """Itself and its nearest ancestors."""
        records = [self]
        while len(records) < 5 and (parent := records[-1].parent):
            records.append(parent)
        return records

    @cached_property
    def labels(self) -> list[str]:
        """What a question might call it."""
        entries = self.entries[:8]
        if self.parent and isinstance(
            self.parent.content, dict
        ):  # a flight's "prices" go by the flight's name
            entries = entries + self.parent.entries[:8]
        return [self.name, *(value for _, value in entries if isinstance(value, str) and len(value) < 40)]

    @cached_property
    def unit_text(self) -> str:
        return self._inherited(_UNIT_KEY)

    @cached_property
    def currency(self) -> str:
        return UNITS.get(self._inherited(_CURRENCY_KEY).upper(), ("",))[0]

    @cached_property
    def scales(self) -> frozenset[float]:
        """From a `unit` entry: "억원", "USD millions", "M USD" or 1000000."""
        if self.unit_text.isdecimal() and float(self.unit_text) in ENGLISH_SCALES.values():
            return frozenset({float(self.unit_text)})
        letters = [word for word in self.unit_text.split() if word in ("K", "M", "B", "mn", "bn")]
        return declared_scales(self.unit_text) | {ENGLISH_SCALES[letter.lower()] for letter in letters}

    @cached_property
    def sign_of_changes(self) -> int:
        """What a positive change means here. Many APIs give its size, and the direction in another field."""
        for _, value in self.entries:
            if isinstance(value, str) and len(value) < 10 and (sign := sign_of_word(value)):
                return sign
        keys = [key.lower() for key, _ in self.entries]
        return 0 if any("sign" in key or "direction" in key or "부호" in key for key in keys) else 1

    def _inherited(self, name: re.Pattern[str]) -> str:
        """The nearest entry of that name, its own or an ancestor's."""
        for record in self.lineage:
            for key, value in record.entries:
                if (isinstance(value, str) or value in ENGLISH_SCALES.values()) and name.fullmatch(key[-30:]):
                    return str(value)[:60]
        return ""


@dataclass(eq=False)
class Fact:
    value: float
    field: Field
    record: Record
    written: Amount | None = None  # None for a JSON number
    formula: object = None  # how it was worked out from other facts; spelled out only if it is shown

    @property
    def unit(self) -> str:
        return self.written.unit if self.written else ""

    @cached_property
    def dimension(self) -> str:
        return dimension(self.unit) or self.field.dimension

    @property
    def in_prose(self) -> bool:
        return isinstance(self.record.content, str)

    @property
    def sign(self) -> int:
        """0 when the evidence does not say which way it went."""
        if self.value < 0:
            return -1
        if self.written and (self.written.sign or self.in_prose):
            return self.written.sign or worded_sign(self.record.content, self.written)
        return self.record.sign_of_changes if self.field.is_signed and self.value else 0

    @property
    def when(self) -> str:
        """The year or date that it is filed under, in a spelling that sorts."""
        years = [str(value) for key, value in self.record.entries if _YEAR_KEY.search(key)]
        labels = [self.field.name, *years, *self.record.labels]
        return next((found[0] for label in labels if (found := _WHEN.search(label))), "")

    @property
    def place(self) -> str:
        names = [record.name for record in reversed(self.record.lineage)] + [self.field.name]
        path = ".".join(name[:40] for name in names if name).replace(".[", "[")
        return f"{self.record.source.name}: {path}" if path else self.record.source.name

    def __str__(self) -> str:
        if self.formula:
            return str(self.formula)
        if self.written and self.in_prose:
            return str(self.record.content[self.written.start : self.written.end])
        return f"{self.value:,.{2 if abs(self.value) >= 1e6 else 8}f}".rstrip("0").rstrip(".")

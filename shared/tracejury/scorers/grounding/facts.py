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
from tracejury.scorers.grounding.fields import CODE, Field, Period, period_of
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.reader import sentence_around
from tracejury.scorers.grounding.units import ENGLISH_SCALES, UNITS, declared_scales, dimension

_UNIT_KEY = re.compile(r"(?:.*_)?(?:units?|scale|denomination|multiplier)|.*단위", re.IGNORECASE)
_CURRENCY_KEY = re.compile(r"currency|ccy|통화", re.IGNORECASE)
_PERIOD_KEY = re.compile(r"year|date|period|quarter|month|^fy$|[연년]도|일자|날짜|기간|분기", re.IGNORECASE)
_TITLE_KEY = re.compile(r"name|title|이름|명$", re.IGNORECASE)
_PERSONAL = re.compile(r"\d\d(?:0[1-9]|1[0-2])[0-3]\d[1-8]\d{6}(?<!000)|[3-69]\d{15}(?<!000)")
_DIGITS_IN_KEY = re.compile(r"\d[\d-]{8,}(?<!\d{4}-\d\d-\d\d)(?![\d-])")
_PER_SHARE = re.compile(r"(?<!except )per (?:\w+ )?share|\bEPS\b|주당", re.IGNORECASE)
_BOTTOM_LINE = re.compile(r"(?:net|operating) (?:income|profit|earnings)|.*(?:이익|손익)", re.IGNORECASE)


def without_ids(name: str) -> str:
    """A key or a heading, short enough to quote. It may be an account's number."""
    return _DIGITS_IN_KEY.sub("…", name[:120])[:48]


@dataclass(eq=False)
class Source:
    """One tool result, document list or message."""

    name: str
    is_user: bool = False
    arguments: dict[str, Any] = field(
        default_factory=dict
    )  # of the call: no evidence, but they say whose it is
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
    def title(self) -> str:
        """Its own name, or else that of what it is a variant of."""
        entries = (entry for record in self.lineage for entry in record.entries[:8])
        return next((str(value) for key, value in entries if _TITLE_KEY.search(key)), "")

    @cached_property
    def period(self) -> Period:
        """The year or date that it is filed under."""
        dated = [str(value)[:40] for key, value in self.entries if _PERIOD_KEY.search(key)]
        periods = {*map(period_of, dated)} - {()}
        if len({period[0] for period in periods}) > 1 or len([p for p in periods if len(p) == 3]) > 1:
            return ()  # the days of its high and its low, say
        own = max(periods, key=len, default=()) or period_of(self.name[:100])
        is_nested = isinstance(self.content, dict) and self.parent and isinstance(self.parent.content, dict)
        return own or (period_of(self.parent.name[:100]) if is_nested and self.parent else ())

    @cached_property
    def is_per_share(self) -> bool:
        return bool(_PER_SHARE.search(self.name))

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
            # Accounts also bracket what is subtracted: "Increase in inventories (500)" is an increase.
            is_entry = self.record.is_row and self.unit != "%" and not self.field.is_signed
            return 0 if is_entry and not _BOTTOM_LINE.match(self.record.name) else -1
        if self.written and (self.written.sign or self.in_prose):
            return self.written.sign or worded_sign(self.record.content, self.written)
        return self.record.sign_of_changes if self.field.is_signed and self.value else 0

    @property
    def period(self) -> Period:
        return period_of(self.field.name[:100]) or self.record.period

    @property
    def label(self) -> Field:
        """Its field or, in prose, the words before it."""
        if self.written and self.in_prose:
            return Field(self.record.content[max(self.written.start - 24, 0) : self.written.start])
        return self.field

    @property
    def sentence(self) -> str:
        return sentence_around(self.record.content, self.written) if self.written and self.in_prose else ""

    @property
    def _is_long_numeral(self) -> bool:
        written = self.written
        is_plain = not written or (
            written.is_bare and written.end - written.start == len(f"{self.value:.0f}")
        )
        return is_plain and self.value >= 1e6 and self.value.is_integer()

    @property
    def is_identifier(self) -> bool:
        """A resident, card, phone or account number, by its label or its shape."""
        if not self._is_long_numeral:
            return False
        label = self.label
        if label.identifies(self.value):
            return True
        return bool(self.value >= 1e12 and not label.dimension and _PERSONAL.fullmatch(f"{self.value:.0f}"))

    @property
    def may_be_quoted(self) -> bool:
        """Not if it may be an identifier that nothing names as one: with commas it would pass the masker."""
        if self.value < 1e8 or not self._is_long_numeral or self.value % 1000 == 0:
            return True
        return self.label.dimension not in ("", CODE) or self.label.is_large

    @property
    def place(self) -> str:
        names = [record.name for record in reversed(self.record.lineage)] + [self.field.name]
        path = ".".join(without_ids(name) for name in names if name).replace(".[", "[")
        return f"{self.record.source.name}: {path}" if path else self.record.source.name

    def __str__(self) -> str:
        if self.written and self.in_prose:
            return str(self.record.content[self.written.start : self.written.end])
        return f"{self.value:,.{2 if abs(self.value) >= 1e6 else 8}f}".rstrip("0").rstrip(".")
